"""Limits on a simulator's outputs, and judging its answers by them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.arrays import Floats
from cutplane.probing.outputs import Outputs, is_gap, one_line, outputs_of
from cutplane.region.optimize.checked import verdict


class Call(NamedTuple):
    """One call. Its failure is why it gave no usable answer, or is empty if it gave one."""

    point: Floats
    accepted: bool
    outputs: Outputs
    failure: str = ""


class Specs:
    """Each named output's limits. An output keeps the shape that it first came in."""

    def __init__(self, specs: Any) -> None:
        if not (isinstance(specs, Mapping) and specs and all(isinstance(name, str) for name in specs)):
            raise ValueError(f"specs must be a dict of an output's name to (low, high); got {specs!r}.")
        self._limits = {name: _limits_of(name, ends) for name, ends in specs.items()}
        self._shapes: dict[str, tuple[int, ...]] = {}
        if not any(np.isfinite(ends).any() for ends in self._limits.values()):
            raise ValueError("specs sets no limit. Give at least one output a finite low or high.")

    def are_met(self, outputs: Outputs) -> bool:
        """Whether every named output is finite and within its limits. Outputs that cannot be judged are an error."""
        values = {name: self._checked(name, outputs) for name in self._limits}
        self._shapes |= {name: value.shape for name, value in values.items() if not is_gap(value)}
        for name, (low, high) in self._limits.items():
            value = values[name]
            is_met = np.isfinite(value) & (low <= value) & (value <= high)
            if not is_met.all():
                return False
        return True

    def excesses(self, calls: list[Call]) -> Floats:
        """How far each call is beyond each finite limit. NaN where it gave no finite number."""
        columns = []
        for name, (low, high) in self._limits.items():
            shape = self._shapes.get(name, low.shape)
            values = np.full((len(calls), *shape), np.nan)
            for row, call in enumerate(calls):
                if not call.failure:
                    values[row] = call.outputs[name]
            values[np.isinf(values)] = np.nan
            for limit, excess in (low, low - values), (high, values - high):
                is_limited = np.broadcast_to(np.isfinite(limit), shape).ravel()
                columns.append(excess.reshape(len(calls), is_limited.size)[:, is_limited])
        return np.hstack(columns)

    def _checked(self, name: str, outputs: Outputs) -> Floats:
        if name not in outputs:
            raise ValueError(f"specs names {name!r}, but the outputs are {list(outputs)}. Return it, or correct specs.")
        value = outputs[name]
        if isinstance(value, str):
            raise TypeError(f"The output {name!r} has limits, so it must be real numbers; got {value[:200]!r}.")
        if is_gap(value):
            return value
        if value.shape != self._shapes.get(name, value.shape):
            raise ValueError(
                f"The output {name!r} has shape {value.shape}, and had {self._shapes[name]} before. Keep to one shape."
            )
        shape = self._limits[name][0].shape
        trailing = value.shape[max(0, value.ndim - len(shape)) :]
        clashes = any(size not in (1, held) for size, held in zip(shape, trailing, strict=False))
        if len(trailing) < len(shape) or clashes:
            raise ValueError(
                f"The output {name!r} has shape {value.shape}, but its limits have {shape}. "
                "Give one limit for all its entries, or one for each."
            )
        return value


def _limits_of(name: str, ends: Any) -> tuple[Floats, Floats]:
    refusal = (
        f"specs[{name!r}] must be (low, high), each None, a number or an array of one shape, with no NaN "
        f"and low at most high; got {ends!r}."
    )
    if not isinstance(ends, tuple | list | np.ndarray):
        raise ValueError(refusal)
    try:
        low, high = ends
        low, high = np.broadcast_arrays(_limit(low, -np.inf), _limit(high, np.inf))
    except (TypeError, ValueError) as error:
        raise ValueError(refusal) from error
    if not ((low <= high) & (low < np.inf) & (high > -np.inf)).all():
        raise ValueError(refusal)
    return low, high


def _limit(end: Any, unlimited: float) -> Floats:
    entries = np.array(end, dtype=object)
    is_none = np.equal(entries, np.array(None))
    return np.where(is_none, unlimited, entries).astype(np.float64)


def unpacked(answer: Any) -> Outputs | bool:
    """A check's answer as outputs or a verdict, copied before the simulator can reuse its arrays."""
    if isinstance(answer, Mapping):
        return outputs_of(answer)
    if isinstance(answer, pd.Series) and answer.index.inferred_type == "string":
        return outputs_of(answer.to_dict())
    try:
        return verdict(answer)
    except (TypeError, ValueError):
        got = one_line(repr(answer))[:200]
        raise TypeError(f"check must return True or False, or with specs a dict of outputs; got {got}.") from None


def judged(answer: Outputs | bool, specs: Specs | None) -> bool:
    """Whether an unpacked answer is a pass."""
    if isinstance(answer, bool):
        if specs is not None:
            raise TypeError(f"With specs, check must return a dict of outputs; got {answer}.")
        return answer
    if specs is None:
        raise TypeError(f"check must return True or False; got a dict of {list(answer)}. Give specs to set its limits.")
    return specs.are_met(answer)


def reason_of(error: BaseException) -> str:
    """A failure in words, for the log."""
    return one_line(f"{type(error).__name__}: {error}")
