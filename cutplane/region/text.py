"""Regions, and points' standing in them, in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.region.form import Scores
from cutplane.schema.columns import Column, Number
from cutplane.schema.features import Features

SHOWN_FACETS = 40
SHOWN_TERMS = 24
SHOWN_LEVELS = 12  # of one column, those of the greatest weight
RARE_SPREAD = 0.2  # of a flag that is set in 4% of the rows


def counted(count: int, noun: str) -> str:
    """Such as "1 facet" or "2 facets"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def shown(name: str) -> str:
    """A name fit for a formula: anything but a plain word is quoted."""
    return name if name.isidentifier() else repr(name)


def dimensions(features: Features) -> str:
    """The end of a heading, such as "in 2 dimensions, for class 'ok'"."""
    size = f"in {counted(features.size, 'dimension')}"
    return size if features.label is None else f"{size}, for class {features.label!r}"


def describe(facets: Scores, features: Features) -> str:
    """A polytope: a heading, and a line for each facet."""
    return "\n".join([_heading(facets, features), *facet_lines(facets, features)])


def annotated(facets: Scores, features: Features, order: Ints, notes: Sequence[str], digits: int) -> str:
    """The same with a note on each facet, and with the terms of every facet in this order of the columns."""
    lines = [_heading(facets, features)]
    for normal, bias, note in zip(*facets.take(slice(SHOWN_FACETS)), notes, strict=False):
        picked = order[np.isin(order, _all_that_fit(normal, features))]
        lines.append(f"  {_sum(normal, picked, features, digits)} <= {0.0 - bias:.{digits}g}  # {note}")
    return "\n".join([*lines, *_hidden(facets)])


def _heading(facets: Scores, features: Features) -> str:
    return f"Polytope with {counted(facets.size, 'facet')} {dimensions(features)}"


def effects(weights: Floats, features: Features) -> Floats:
    """For each column, how far it usually moves a score with these weights. A gap counts as a flag that is rare."""
    spreads = np.r_[features.spreads(), np.full(len(weights) - features.size, RARE_SPREAD)]
    squares = (weights * spreads) ** 2
    return np.sqrt(np.bincount(features.layout.owners, squares, len(features.described())))


def _all_that_fit(weights: Floats, features: Features) -> Ints:
    """The columns that have weight. Of too many, those with the greatest effect, in falling order of that."""
    used = np.unique(features.layout.owners[weights != 0])
    if len(used) <= SHOWN_TERMS:
        return used
    return used[np.argsort(-effects(weights, features)[used], kind="stable")[:SHOWN_TERMS]]


def facet_lines(facets: Scores, features: Features) -> list[str]:
    """The inequalities, to six digits."""
    first = zip(*facets.take(slice(SHOWN_FACETS)), strict=True)
    lines = [f"  {_sum(row, _all_that_fit(row, features), features)} <= {0.0 - bias:.6g}" for row, bias in first]
    return [*lines, *_hidden(facets)]


def _hidden(facets: Scores) -> list[str]:
    hidden = facets.size - SHOWN_FACETS
    return [f"  ... and {hidden:,} more"] if hidden > 0 else []


def within(core: str, facets: Scores, features: Features) -> str:
    """The text of a region's core, and then its plain facets, if it has any."""
    return "\n".join([f"{core}, within", *facet_lines(facets, features)]) if facets.size else core


def affine_text(weights: Floats, bias: float, features: Features) -> str:
    """Such as "2 x - 1"."""
    return f"{_sum(weights, _all_that_fit(weights, features), features)} {'-' if bias < 0 else '+'} {abs(bias):.6g}"


def _sum(weights: Floats, picked: Ints, features: Features, digits: int = 6) -> str:
    layout = features.layout
    owners = layout.owners
    terms = []
    for place in picked.tolist():
        terms += _terms(layout.columns[place], weights[owners == place], digits)
    if len(np.unique(owners[weights != 0])) > len(picked):
        terms.append("+ ...")
    text = " ".join(terms) or "+ 0"
    return text[0].strip("+") + text[2:]


def _terms(column: Column, weights: Floats, digits: int) -> list[str]:
    """Such as "- 2 heat" and "+ 1 missing(heat)", or "+ alloy{brass: 1, zinc: -2}"."""
    if isinstance(column, Number):
        names = shown(column.name), f"missing({shown(column.name)})"
        weighed = [(weight, name) for weight, name in zip(weights, names, strict=False) if weight]
        return [f"{'-' if weight < 0 else '+'} {abs(weight):.{digits}g} {name}" for weight, name in weighed]
    largest_first = np.argsort(-np.abs(weights), kind="stable")
    count = min(SHOWN_LEVELS, np.count_nonzero(weights))
    picked = np.sort(largest_first[:count])
    entries = [f"{shown(str(column.levels[column.shown[k]]))}: {weights[k]:.{digits}g}" for k in picked]
    more = ["..."] if np.count_nonzero(weights) > len(picked) else []
    return [f"+ {shown(column.name)}{{{', '.join(entries + more)}}}"]


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Why a point is outside a polytope.

    Attributes
    ----------
    facets : ndarray
        The violated facets, worst first. There are none if the point is inside.
    violations : ndarray
        ``A @ x - b`` for each of them.
    change, nearest : ndarray of shape (n_features,)
        The smallest allowed step that gets in, and where it ends. Both are None if there is none.
    row
        The changed point, in the form in which the point was given; None if no allowed change gets in.
    """

    facets: Ints
    violations: Floats
    change: Any
    nearest: Any
    row: Any
    _causes: tuple[str, ...]
    _changes: tuple[str, ...]

    def __repr__(self) -> str:
        if not len(self.facets) and self.row is None:
            return f"Outside: {self._causes[0]} has a gap or a value of which training gave no evidence."
        if not len(self.facets):
            return "Inside: no facet is violated."
        lines = [f"Outside: {counted(len(self.facets), 'facet')} violated."]
        lines += [f"  facet {k} by {v:.4g}" for k, v in zip(self.facets[:SHOWN_FACETS], self.violations, strict=False)]
        if self._causes:
            lines.append(f"What does most to keep it out: {', '.join(self._causes)}.")
        if self.row is None:
            return "\n".join([*lines, "No allowed change gets in."])
        return "\n".join([*lines, "The smallest change that gets in:", *(f"  {change}" for change in self._changes)])
