"""The fixed inputs of the lifted QP, and its variables."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints, chunks, row_dots
from cutplane.solver.core.loop import Iterate
from cutplane.solver.core.rows import Rows
from cutplane.threads import in_parallel


@dataclass(frozen=True)
class LiftedIterate(Iterate):
    """Its weights are a table. The terms' multipliers are for the rows of the last solve, in order."""

    solved_rows: Ints
    term_multipliers: Floats

    def terms_of(self, rows: Ints) -> Floats:
        """``μ`` for these rows, and zero where the last solve did not have one."""
        found = np.zeros((len(rows), self.term_multipliers.shape[1]))
        _, mine, theirs = np.intersect1d(rows, self.solved_rows, assume_unique=True, return_indices=True)
        found[mine] = self.term_multipliers[theirs]
        return found


class LiftedData(NamedTuple):
    """Rows about their mean, with a last coordinate of 1; the inner ones first."""

    lifted: Floats
    sides: Floats  # y
    capacity: Floats
    signs: Any  # σ, as int8; for an inner row they mean nothing
    curvature: Floats  # the norms are half the sum of this times the squared table

    @classmethod
    def of(cls, rows: Rows, C: float, table: Floats, curvature: Floats) -> "LiftedData":
        """With the signs that the table gives each row."""
        lifted = np.column_stack([rows.X, np.ones(len(rows.X))])
        signs = np.empty((len(lifted), len(table) - 1), dtype=np.int8)
        for part in chunks(*signs.shape):
            signs[part] = np.where(lifted[part] @ table[1:].T < 0, -1, 1)
        return cls(lifted, 2.0 * rows.labels - 1, C * rows.costs, signs, curvature)

    def take(self, rows: Ints | slice) -> "LiftedData":
        """Some of the rows."""
        return LiftedData(self.lifted[rows], self.sides[rows], self.capacity[rows], self.signs[rows], self.curvature)

    def norms(self, table: Floats) -> float:
        """The objective without the slacks."""
        return float(np.vdot(self.curvature * table, table)) / 2

    def margins(self, table: Floats) -> Floats:
        """Of each row's most violated constraint."""
        margins = np.empty(len(self.lifted))

        def fill(part: slice) -> None:
            scores = self.lifted[part] @ table.T
            sides = self.sides[part]
            terms = scores[:, 1:]
            signs = np.where(sides[:, None] > 0, self.signs[part], np.sign(terms))
            margins[part] = sides * (scores[:, 0] + row_dots(signs, terms))

        in_parallel(fill, chunks(len(margins), len(table)))
        return margins


def about_the_mean(rows: Rows) -> Rows:
    """The same rows, with their weighted mean as the centre."""
    mean = np.average(rows.X, axis=0, weights=rows.copies)
    return rows._replace(X=rows.X - mean, centre=rows.centre + mean)


def curvature_of(rows: Rows, terms: int) -> Floats:
    """For rows about their mean. If they are all one point, the terms' biases need some curvature, and any will do."""
    curvature = np.ones((terms + 1, rows.X.shape[1] + 1))
    curvature[0] = 1 / terms
    curvature[0, -1] = 0.0
    mean_square = np.average(row_dots(rows.X, rows.X), weights=rows.copies)
    curvature[1:, -1] /= float(mean_square) or 1.0
    return curvature
