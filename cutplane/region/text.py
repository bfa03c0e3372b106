"""Regions, and points' standing in them, in words."""

from dataclasses import dataclass

import numpy as np

from cutplane.arrays import Floats, Ints

SHOWN_FACETS = 40
SHOWN_TERMS = 24


def axis_names(names: tuple[str, ...] | None, features: int) -> tuple[str, ...]:
    """The features' names; without any, x0, x1 and so on."""
    return names or tuple(f"x{axis}" for axis in range(features))


def shown_names(names: tuple[str, ...] | None, features: int) -> tuple[str, ...]:
    """Names fit for a formula: anything but a plain word is quoted."""
    return tuple(name if name.isidentifier() else repr(name) for name in axis_names(names, features))


def describe(A: Floats, b: Floats, names: tuple[str, ...]) -> str:
    """A heading, and a line for each facet."""
    lines = [f"Polytope with {len(b)} facet{'s' * (len(b) != 1)} in {len(names)} dimension{'s' * (len(names) != 1)}"]
    lines += [f"  {_sum(normal, names)} <= {bound:.6g}" for normal, bound in zip(A[:SHOWN_FACETS], b, strict=False)]
    return "\n".join(lines + [f"  ... and {len(b) - SHOWN_FACETS:,} more"] * (len(b) > SHOWN_FACETS))


def _sum(normal: Floats, names: tuple[str, ...]) -> str:
    used = np.flatnonzero(normal)
    terms = [f"{'-' if normal[k] < 0 else '+'} {abs(normal[k]):.6g} {names[k]}" for k in used[:SHOWN_TERMS]]
    text = " ".join(terms + ["+ ..."] * (len(used) > SHOWN_TERMS)) or "+ 0"
    return text[0].strip("+") + text[2:]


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
        The shortest step that gets in, and where it ends.
    """

    facets: Ints
    violations: Floats
    change: Floats
    nearest: Floats
    _names: tuple[str, ...]

    def __repr__(self) -> str:
        if not len(self.facets):
            return "Inside: no facet is violated."
        lines = [f"Outside: {len(self.facets)} facet{'s' * (len(self.facets) != 1)} violated."]
        lines += [f"  facet {k} by {v:.4g}" for k, v in zip(self.facets[:SHOWN_FACETS], self.violations, strict=False)]
        lines += ["The smallest change that gets in:"]
        moved = np.flatnonzero(self.change)
        return "\n".join(lines + [f"  {self._names[k]} {self.change[k]:+.4g}, to {self.nearest[k]:.6g}" for k in moved])
