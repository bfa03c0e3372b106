"""What a family hands back, and what one fit hands to the next."""

from typing import Any, NamedTuple

from cutplane.arrays import Bools, Ints
from cutplane.solver.core.loop import Outcome


class WarmStart(NamedTuple):
    """The last iterate of a fit. Any start leads to the same optimum, but one from other rows is of no help."""

    fingerprint: bytes  # of the rows
    C: float
    iterate: Any  # of the family's own kind

    @classmethod
    def of(cls, outcome: Outcome, C: float, fingerprint: bytes = b"") -> "WarmStart":
        """From the end of a solve, without what can be worked out again."""
        iterate = outcome.iterate
        return cls(fingerprint, C, iterate.with_pairs(iterate.pairs.bare()))


class Fit(NamedTuple):
    """A solved QP."""

    outcome: Outcome
    search: str  # how the violated constraints, or the groups, were found, in words
    warm: WarmStart | None = None
    solution: Any = None  # for users, where the family has one: a dataclass with weights and biases
    outside: Bools | None = None  # for a polytope, if there was time to see: whether it cuts off each row
    deciding: Ints | None = None  # and the facet that scores highest there; of a stream, each such facet once
    cutting: Ints | None = None  # for a stream, the facets that score highest at some row that is cut off

    @property
    def method(self) -> str:
        """What ran, in words."""
        return f"search: {self.search}; reduced QP: {self.outcome.method}"
