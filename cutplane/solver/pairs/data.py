"""The fixed inputs of the pair QP."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints, chunks, row_dots
from cutplane.solver.core.loop import Iterate
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.working_set import WorkingSet


@dataclass(frozen=True)
class PairIterate(Iterate):
    """The inner rows' slacks are the multipliers of their capacities in the dual."""

    slacks: Floats

    @property
    def normals(self) -> Floats:
        """Each ``u_j``."""
        return self.weights[1:] - self.weights[0]


class PairData(NamedTuple):
    """The rows of each class. A row's capacity is the cost of its slack, and caps the sum of its multipliers."""

    outer: Floats
    inner: Floats
    copies: Floats
    outer_capacity: Floats
    inner_capacity: Floats

    @classmethod
    def of(cls, rows: Rows, C: float) -> "PairData":
        """From rows labelled 0 (inner, first) and 1 (outer)."""
        inner_count = int((rows.labels == 0).sum())
        inner = slice(None, inner_count)
        outer = slice(inner_count, None)
        capacity = C * rows.costs
        return cls(rows.X[outer], rows.X[inner], rows.copies[outer], capacity[outer], capacity[inner])

    @property
    def shape(self) -> tuple[int, int]:
        """The size of the table of pairs."""
        return len(self.outer), len(self.inner)

    def cold_start(self, keys: Ints | None = None) -> PairIterate:
        """These pairs, if any, with everything at zero."""
        pairs = WorkingSet.empty(self.shape) if keys is None else WorkingSet.of(self.shape, keys)
        facets, features = self.outer.shape
        weights = np.zeros((facets + 1, features))
        return PairIterate(pairs, weights, np.zeros(len(self.inner)))

    def facets(self, which: Ints) -> "PairData":
        """The problem with only some of the outer rows."""
        return PairData(
            self.outer[which], self.inner, self.copies[which], self.outer_capacity[which], self.inner_capacity
        )

    def weights(self, pairs: WorkingSet) -> Floats:
        """``w_0 = -Σ t_j w_j``, and below it each ``w_j = Σ_i β_ij (p_j - n_i) / t_j``."""
        weights = np.empty((len(self.outer) + 1, self.outer.shape[1]))
        totals = np.multiply(pairs.row_sums[:, None], self.outer, out=weights[1:])
        totals -= pairs.matrix @ self.inner
        weights[0] = -np.ones(len(totals)) @ totals
        totals /= self.copies[:, None]
        return weights

    def norms(self, weights: Floats) -> float:
        """``½‖w_0‖² + ½ Σ t_j ‖w_j‖²``."""
        shared, own = weights[0], weights[1:]
        return float(shared @ shared + self.copies @ row_dots(own, own)) / 2

    def scores(self, pairs: WorkingSet, normals: Floats, slacks: Floats) -> Floats:
        """``u_j·n_i - ξ_i`` for each pair. A facet's highest score is its most violated constraint."""
        scores = np.empty(len(pairs))
        for part in chunks(len(pairs), normals.shape[1]):
            rows, columns = pairs.rows[part], pairs.columns[part]
            products = row_dots(normals.take(rows, axis=0), self.inner.take(columns, axis=0))
            scores[part] = products - slacks.take(columns)
        return scores
