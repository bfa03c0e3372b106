"""The augmented Lagrangian of the group QP, for coded rows.

It keeps a working set of its own, which it screens anew whenever the model has moved far enough to need that. A rare
level's weight can move by many margins in one round, and a fixed set would lack the rows that stop it.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy.linalg

from cutplane.arrays import Floats, Ints, chunks
from cutplane.solver.core.coded import MOST_PIECES, Coded
from cutplane.solver.core.coded_kernels import TILE
from cutplane.solver.core.interior import DIAGONAL_SHIFT
from cutplane.solver.core.working_set import WorkingSet, keys_of
from cutplane.solver.groups import proximal_kernels
from cutplane.solver.groups.data import GroupData
from cutplane.solver.groups.proposal import COOLING
from cutplane.solver.groups.proximal_kernels import Entries, EntryScratch, Screen
from cutplane.threads import in_parallel

IMBALANCE_COST = 10.0  # of a unit of a bias's gradient, squared: about a row's squared length
NEAR = 0.5  # in margins: a constraint that is no further from binding is in the working set,
DRIFT = 2.0  # which holds until some probe's scores have moved this far against each other
SCREENED_PAIRS = 2**21  # in one piece, which must have room for them all
FAINT_MULTIPLIER = 0.01  # of a row's capacity: the annealed model's smaller slopes are not worth keeping
STRAY_ROWS = 5.0  # each weight is given the curvature of so many rows, since a step may bring a rare level's into play
BLOCK_ENTRIES = 20  # a group with more for each weight,
FEWEST_BLOCK_ENTRIES = 20_000  # and more than this, is judged on evenly spaced ones


class Evaluation(NamedTuple):
    """Of the augmented Lagrangian."""

    value: float
    gradient: Floats
    rounding_gap: float  # the part of the duality gap that only a new round can close
    decrement: float = 0.0  # what a Newton step would gain

    @property
    def gap(self) -> float:
        """Roughly the whole duality gap."""
        imbalances = self.gradient[:, -1]
        from_biases = np.abs(imbalances).sum() / 2 + IMBALANCE_COST * imbalances @ imbalances / 2
        from_weights = (self.gradient[:, :-1] ** 2).sum() / 2
        return self.rounding_gap + float(from_weights + from_biases)


class Lagrangian:
    """About these multipliers. Without any, it takes the slopes of the annealed table, which nearly balance."""

    def __init__(self, data: GroupData, probes: Coded, centres: WorkingSet, table: Floats, temperature: float) -> None:
        self._data = data
        self._X: Coded = data.X
        self._probes = probes
        self._centres = centres
        self._temperature = temperature
        self._to_cells = self._X.lift.T.tocsr()
        self._screen(table)
        if not centres.multipliers.any():
            self._centres = self._slopes(table)

    def _slopes(self, table: Floats) -> WorkingSet:
        arguments = self._by_cell(table), COOLING[-1].temperature, FAINT_MULTIPLIER
        in_parallel(lambda piece: proximal_kernels.soft_multipliers(self._X.store, piece, *arguments), self._pieces)
        return self._pairs(lambda piece: piece.centres)

    def _by_cell(self, table: Floats) -> Floats:
        return np.ascontiguousarray((self._to_cells @ (table - table[0]).T).T)

    def _screen(self, table: Floats) -> None:
        data, centres = self._data, self._centres
        lanes = self._X.in_lanes(table[1:] - table[0]).astype(np.float32)
        last = centres.starts, centres.columns, centres.multipliers
        given = Screen(self._X.places, data.groups, data.capacity, data.labels, *last, lanes, NEAR)

        def of_piece(rows: slice) -> Entries:
            count = rows.stop - rows.start + 1
            by_row = [np.empty(count, dtype) for dtype in (np.int64, np.float64, np.int64)]
            entries = count * len(table)
            by_entry = [np.empty(entries, dtype) for dtype in (np.int64, np.int64, np.float64, np.float64)]
            found = Entries._make(by_row + by_entry)
            tile = np.empty((TILE, lanes.shape[1]), dtype=np.float32)
            scratch = tile, np.zeros(len(table))
            used = proximal_kernels.screen(self._X.store, given, rows.start, rows.stop, *scratch, found)
            lengths = used, used, used + 1, *[found.starts[used]] * 4
            return Entries._make(part[:length] for part, length in zip(found, lengths, strict=True))

        size = min(self._X.pieces()[0].stop, 1 + SCREENED_PAIRS // len(table))
        self._pieces = in_parallel(of_piece, chunks(len(self._X), 1, size))
        self._screened = table

    def at(self, table: Floats) -> Evaluation:
        """It also leaves the multipliers that this table gives."""
        moves = self._probes.scores(table - self._screened)[:, : len(table)]
        if np.ptp(moves, axis=1).max() > DRIFT:
            self._screen(table)
        by_cell = self._by_cell(table)

        def of_run(pieces: list[Entries]) -> tuple[float, float, Floats]:
            gradient = np.zeros(by_cell.shape)
            entries = TILE * len(table)
            tile = EntryScratch(factors=np.empty(entries), busy=np.empty(entries, dtype=np.int64))
            arguments = by_cell, self._temperature, tile, gradient
            value, gap = np.sum(
                [proximal_kernels.evaluate(self._X.store, piece, *arguments) for piece in pieces], axis=0
            )
            return value, gap, gradient

        run_length = -(-len(self._pieces) // MOST_PIECES)
        runs = [self._pieces[run] for run in chunks(len(self._pieces), 1, run_length)]
        values, gaps, gradients = zip(*in_parallel(of_run, runs), strict=True)
        gradient = (self._X.lift @ np.sum(gradients, axis=0).T).T
        gradient[0] = -gradient.sum(axis=0)
        weights = table[:, :-1] - table[:, :-1].mean(axis=0)
        gradient[:, :-1] += weights
        return Evaluation(sum(values) + self._data.norms(weights), gradient, sum(gaps))

    def multipliers(self) -> WorkingSet:
        """The positive ones, at the last evaluation."""
        return self._pairs(lambda piece: piece.pushes)

    def _pairs(self, shares_of: Callable[[Entries], Floats]) -> WorkingSet:
        """The rivals that take a positive share of their row's capacity."""

        def of_piece(piece: Entries) -> tuple[Ints, Floats]:
            shares = shares_of(piece)
            is_kept = shares > 0
            is_kept[piece.starts[:-1]] = False
            kept = np.flatnonzero(is_kept)
            rows = piece.rows.repeat(np.diff(piece.starts))[kept]
            keys = keys_of(self._data.shape, rows, piece.groups[kept])
            return keys, shares[kept] * self._data.capacity[rows]

        found = in_parallel(of_piece, self._pieces)
        return WorkingSet(self._data.shape, *map(np.concatenate, zip(*found, strict=True)))

    def factors(self) -> list[Floats | None]:
        """The Cholesky factor of each group's block there. A first group that has its label to itself stays put."""
        labels = self._data.labels
        first = int(labels[1] != labels[0])

        def bending(piece: Entries) -> tuple[Ints, Ints, Floats]:
            weights = np.empty(len(piece.groups))
            proximal_kernels.curvatures(piece, self._temperature, weights)
            kept = np.flatnonzero((weights > 0) & (piece.groups >= first))
            return piece.groups[kept], piece.places[kept], weights[kept]

        groups, places, weights = map(np.concatenate, zip(*in_parallel(bending, self._pieces), strict=True))
        order = np.argsort(groups.astype(np.int16), kind="stable")
        ends = np.bincount(groups, minlength=len(labels)).cumsum()
        by_group = np.split(order, ends[:-1])
        capacity = self._data.capacity
        stray = STRAY_ROWS * float(np.median(capacity[:: 1 + len(capacity) // TILE])) / self._temperature

        def factor(mine: Ints) -> Floats:
            step = 1 + len(mine) // max(FEWEST_BLOCK_ENTRIES, BLOCK_ENTRIES * self._X.shape[1])
            sampled = mine[::step]
            block = replace(self._X, places=places[sampled]).gram(step * weights[sampled])
            diagonal = np.einsum("ii->i", block)
            diagonal += 1.0 + stray + DIAGONAL_SHIFT * diagonal.sum()
            return scipy.linalg.cholesky(block, check_finite=False)

        return [*[None] * first, *in_parallel(factor, by_group[first:])]
