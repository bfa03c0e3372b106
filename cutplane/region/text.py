"""Regions, and points' standing in them, in words."""

from dataclasses import dataclass

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.region.features import Features
from cutplane.region.form import Scores

SHOWN_FACETS = 40
SHOWN_TERMS = 24


def counted(count: int, noun: str) -> str:
    """Such as "1 facet" or "2 facets"."""
    return f"{count} {noun}{'s' * (count != 1)}"


def shown_names(features: Features) -> tuple[str, ...]:
    """Names fit for a formula: anything but a plain word is quoted."""
    return tuple(name if name.isidentifier() else repr(name) for name in features.labels)


def describe(facets: Scores, features: Features) -> str:
    """A polytope: a heading, and a line for each facet."""
    heading = f"Polytope with {counted(facets.size, 'facet')} in {counted(features.size, 'dimension')}"
    return "\n".join([heading, *facet_lines(facets, features)])


def facet_lines(facets: Scores, features: Features) -> list[str]:
    """The inequalities, to six digits."""
    names = shown_names(features)
    shown = zip(*facets.take(slice(SHOWN_FACETS)), strict=True)
    lines = [f"  {_sum(normal, names)} <= {0.0 - bias:.6g}" for normal, bias in shown]
    return lines + [f"  ... and {facets.size - SHOWN_FACETS:,} more"] * (facets.size > SHOWN_FACETS)


def affine_text(weights: Floats, bias: float, features: Features) -> str:
    """Such as "2 x - 1"."""
    return f"{_sum(weights, shown_names(features))} {'-' if bias < 0 else '+'} {abs(bias):.6g}"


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
