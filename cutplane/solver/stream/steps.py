"""How far to go towards the optimum of the cells' QP, which overshoots since a mean hides its rows' spread."""

from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints, row_dots
from cutplane.solver.core.certificate import best_scale
from cutplane.solver.core.rows import Rows
from cutplane.solver.groups.data import GroupData
from cutplane.solver.groups.problem import NARROWEST_START
from cutplane.solver.stream.kernels import Tables
from cutplane.solver.stream.passes import standing_of

LENGTHS = 2.0 ** -np.arange(0, 7, 0.5)  # never zero: a short step that fails still cuts the next cells where it matters


class Slacks(NamedTuple):
    """What some rows' slacks cost, along a line of models."""

    X: Floats
    labels: Ints
    costs: Floats

    def at(self, tables: Tables) -> float:
        """Their total."""
        return float(self.costs @ standing_of(self.X, self.labels, tables).shortfalls.clip(min=0.0))

    def tangent(self, tables: Tables, direction: Floats) -> tuple[float, float]:
        """Their total, and its slope."""
        groups, rivals, shortfalls = standing_of(self.X, self.labels, tables)
        short = np.flatnonzero(shortfalls > 0)
        changes = direction[rivals[short]] - direction[groups[short]]
        rises = row_dots(self.X[short], changes[:, :-1]) + changes[:, -1]
        return float(self.costs[short] @ shortfalls[short]), float(self.costs[short] @ rises)


def tightened(table: Floats, labels: Ints, sample: Rows, C: float) -> Floats:
    """At the scale that suits the sample. Annealing leaves the margins too narrow or too wide."""
    margins = 1 - standing_of(sample.X, sample.labels, Tables(table, table, labels)).shortfalls
    norms = float((table[:, :-1] ** 2).sum()) / 2
    return table * best_scale(norms, 0.0, margins, C * sample.costs, NARROWEST_START)


def step_towards(target: Floats, tables: Tables, cells: GroupData, sample: Rows, C: float) -> Floats:
    """The best model on the way, by the cells' slope, which is exact, and the curvature of the sample or the cells."""
    direction = target - tables.scores
    on_cells = Slacks(cells.X, cells.row_labels, cells.capacity)
    on_sample = Slacks(sample.X, sample.labels, C * sample.costs)
    cells_start, cells_slope = on_cells.tangent(tables, direction)
    sample_start, sample_slope = on_sample.tangent(tables, direction)
    best = tables.scores
    least = np.inf
    for length in LENGTHS:
        moved = tables._replace(scores=tables.scores + length * direction)
        cells_bend = on_cells.at(moved) - cells_start - length * cells_slope
        sample_bend = on_sample.at(moved) - sample_start - length * sample_slope
        value = cells.norms(moved.scores[:, :-1]) + length * cells_slope + max(cells_bend, sample_bend)
        if value >= least:  # it is convex
            break
        best = moved.scores
        least = value
    return best
