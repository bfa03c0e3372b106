"""A search for good groups: soften the QP's maxima, minimise, and harden them again by steps.

At temperature T a label scores ``T log Σ exp(s_g / T)`` over its groups, and a row's slack is
``T log(1 + Σ exp((1 + s_g - own label's score) / T))`` over its rivals. Few rows are near enough the margin to matter,
and few groups score high enough on them, so each leg of the descent scores only those.
"""

import itertools
import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.clock import Deadline
from cutplane.solver.anneal.descent import Legs, Loss, Runner, Stage, WhitenedRows, descend, runner_of
from cutplane.solver.anneal.lbfgs import Walk
from cutplane.solver.anneal.thresholds import LISTED_GROUPS, WHITENED_FEATURES
from cutplane.solver.core.coded import Coded
from cutplane.solver.core.lanes import padded
from cutplane.solver.groups import soft_kernels
from cutplane.solver.groups.cone import Cone
from cutplane.solver.groups.data import Model
from cutplane.solver.groups.soft_kernels import BLOCK, Blocks, Cooled, Leads, Objective, Scratch
from cutplane.solver.groups.soft_rows import NO_CODES, CodedColumns, PlainColumns
from cutplane.threads import in_parallel

PIECE_PRODUCTS = 2**21  # multiplications in one thread's piece of work
MOST_PIECES = 8  # each has a gradient of its own to add up
CONE_PENALTY = 0.02  # in objectives; a higher one would slow the descent, and the QP makes the signs exact anyway
GREATEST_LAG = 5.0  # in temperatures: a group that stays further than this below mattering leaves a block's list


class SoftObjective:
    """For one set of rows, at one C."""

    def __init__(self, rows: WhitenedRows, compiled: bool = True) -> None:
        self._rows = rows
        self._is_coded = isinstance(rows.X, Coded)
        self._compiled = compiled or self._is_coded
        self._columns = CodedColumns(rows) if self._is_coded else PlainColumns(rows)
        self._squared = rows.whitening.squared()
        self._all = self._arranged(np.arange(len(rows.labels)), rows.shares)

    def minimise(self, model: Model, stage: Stage, stop: Deadline, cone: Cone | None = None) -> tuple[Model, float]:
        """A better model, and its soft objective. A penalty keeps it near the cone."""
        rows = self._rows
        ridge = stage.norm_factor / rows.total_cost
        places, columns, shares, block_labels = self._all
        everything = _listing_all(columns, shares, block_labels, model.labels)
        depths = np.full(len(rows.labels), np.inf)

        def norms(table: Floats) -> tuple[float, Floats]:
            gradient = np.zeros(table.shape)
            gradient[:, :-1] = ridge * self._squared.apply(table[:, :-1])
            return float(np.vdot(table, gradient)) / 2, gradient

        def leg_near(table: Floats) -> Runner:
            found = _survey(everything, self._columns.cooled(table / stage.temperature), stage.temperature)
            # A row that has mattered stays, or the descent would go back and forth.
            np.minimum(depths, found.leads.ravel()[places] - 1 / stage.temperature, out=depths)
            closest = found.closest.reshape(2, -1)[:, places]
            return leg_over(self._short_lists(table, model.labels, depths, closest, stage.temperature), table)

        def leg_over(blocks: Blocks, table: Floats) -> Runner:
            is_plain = cone is None and not self._is_coded and table.shape[1] <= WHITENED_FEATURES
            if is_plain and _count_pieces(blocks) == 1:
                return partial(_run_compiled, blocks, ridge * self._curvature, stage.temperature)
            return leg_in_python(_loss(blocks, self._columns, len(table), stage.temperature), table)

        def leg_in_python(loss: Loss, table: Floats) -> Runner:
            if cone is not None:
                loss = self._penalised(loss, cone, loss(table)[0] + norms(table)[0])
            return runner_of(loss, norms, table.shape, stop)

        if self._compiled:
            legs = Legs(leg_near, partial(leg_over, everything))
        else:
            every_row = partial(leg_in_python, _loss_in_numpy(rows, model.labels, stage.temperature))
            legs = Legs(every_row, every_row)
        table, value = descend(rows.table(model.weights, model.biases), legs, stage, stop)
        return Model(*rows.plain(table), model.labels), value * rows.total_cost

    @cached_property
    def _curvature(self) -> Floats:
        """Of a score's norm, in its whitened weights and its bias."""
        features = len(self._squared.mean)
        curvature = np.zeros((features + 1, features + 1))
        curvature[:-1, :-1] = self._squared.apply(np.eye(features))
        return curvature

    def _penalised(self, loss: Loss, cone: Cone, objective: float) -> Loss:
        """Add the squares of the forbidden entries, each in margins for a standard deviation of its feature."""
        whitening = self._rows.whitening
        penalties = CONE_PENALTY * objective * cone.spreads**2

        def penalised(table: Floats) -> tuple[float, Floats]:
            value, gradient = loss(table)
            normals = whitening.apply(table[1:, :-1] - table[0, :-1])
            slopes = penalties * normals * cone.forbidden(normals)
            whitened = whitening.apply(slopes)
            gradient[1:, :-1] += whitened
            gradient[0, :-1] -= whitened.sum(axis=0)
            return value + float(np.vdot(slopes, normals)) / 2, gradient

        return penalised

    def _short_lists(self, table: Floats, labels: Ints, depths: Floats, closest: Any, temperature: float) -> Blocks:
        """The rows that matter, in blocks of like ones, each with the groups that matter to it."""
        chosen, shares = self._rows.sample(depths)
        if len(labels) <= LISTED_GROUPS:
            return _listing_all(*self._arranged(chosen, shares)[1:], labels)
        meetings = closest[0, chosen].astype(np.int64) * len(labels) + closest[1, chosen]
        order = np.argsort(meetings, kind="stable")
        blocks = _listing_all(*self._arranged(chosen[order], shares[order])[1:], labels)
        cooled = self._columns.cooled(table / temperature)
        lags = _survey(blocks, cooled, temperature).lags.reshape(-1, len(labels))
        own = np.arange(len(labels)) < blocks.own_counts[:, None]
        nearest_rival = np.where(own, np.inf, lags).min(axis=1, keepdims=True)
        listed = ~(lags > GREATEST_LAG + np.where(own, 0.0, nearest_rival))
        starts = np.r_[0, listed.sum(axis=1).cumsum()]
        return blocks._replace(
            starts=starts, own_counts=(listed & own).sum(axis=1), groups=blocks.groups[listed.ravel()]
        )

    def _arranged(self, chosen: Ints, shares: Floats) -> tuple[Ints, Any, Any, Ints]:
        """For rows sorted by label: their places in the blocks, the blocks' columns and shares, and their labels."""
        labels = self._rows.labels[chosen]
        sizes = np.bincount(labels)
        counts = -(-sizes // BLOCK)
        padding = counts * BLOCK - sizes
        places = np.arange(len(chosen)) + (padding.cumsum() - padding)[labels]
        sources = np.full(counts.sum() * BLOCK, -1)
        sources[places] = np.arange(len(chosen))
        sources = np.maximum.accumulate(sources)  # the padding repeats its label's last row, with no share
        padded_shares = np.zeros(len(sources), dtype=np.float32)
        padded_shares[places] = shares
        block_labels = np.repeat(np.arange(len(sizes)), counts)
        return places, self._columns.in_blocks(chosen[sources]), padded_shares.reshape(-1, BLOCK), block_labels


def _listing_all(columns: Any, shares: Any, block_labels: Ints, labels: Ints) -> Blocks:
    own = block_labels[:, None] == labels
    groups = np.argsort(~own, axis=1, kind="stable")
    return Blocks(
        columns[0],
        columns[1],
        columns[2],
        shares,
        len(labels) * np.arange(len(own) + 1),
        own.sum(axis=1),
        groups.ravel(),
    )


def _count_pieces(blocks: Blocks) -> int:
    row_work = blocks.columns[0].size + 2 * blocks.codes[0].size
    work = len(blocks.groups) * row_work
    return min(MOST_PIECES, 1 << int(math.log2(max(1.0, work / PIECE_PRODUCTS))))


def _over_pieces(blocks: Blocks, groups: int) -> Callable[[Callable[[int, int, Scratch], Any]], list[Any]]:
    """A way to run a task on runs of blocks of about equal work, each with its scratch space."""
    count = _count_pieces(blocks)
    if count == 1:
        space = _scratch(blocks, groups)
        return lambda task: [task(0, len(blocks.shares), space)]
    even_ends = np.linspace(0, len(blocks.groups), count + 1)
    ends = np.searchsorted(blocks.starts, even_ends).tolist()
    pieces = [(first, end, _scratch(blocks, groups)) for first, end in itertools.pairwise(ends)]
    return lambda task: in_parallel(lambda piece: task(*piece), pieces)


def _scratch(blocks: Blocks, groups: int) -> Scratch:
    longest = np.diff(blocks.starts).max()
    shapes = [(longest, BLOCK), BLOCK, BLOCK, BLOCK, BLOCK, (BLOCK, padded(groups - 1))]
    return Scratch(*(np.empty(shape, dtype=np.float32) for shape in shapes))


def _survey(blocks: Blocks, cooled: Cooled, temperature: float) -> Leads:
    shape = blocks.shares.shape
    found = Leads(
        leads=np.zeros(shape, dtype=np.float32),
        closest=np.zeros((2, *shape), dtype=np.float32),
        lags=np.zeros(len(blocks.groups), dtype=np.float32),
    )
    margin = np.float32(1 / temperature)
    _over_pieces(blocks, len(cooled.table))(
        lambda first, end, space: soft_kernels.survey(blocks, first, end, cooled, margin, space, found)
    )
    return found


def _run_compiled(blocks: Blocks, curvature: Floats, temperature: float, walk: Walk) -> None:
    table = walk.trial.reshape(-1, len(curvature))
    gradient = walk.trial_gradient.reshape(table.shape)
    objective = Objective(float(temperature), curvature, table, gradient, Cooled(table.astype(np.float32), NO_CODES))
    soft_kernels.run_leg(blocks, objective, _scratch(blocks, len(table)), walk)


def _loss_in_numpy(rows: WhitenedRows, labels: Ints, temperature: float) -> Loss:
    """For so few rows that compiling would take far longer than the fit."""
    columns = np.ascontiguousarray(rows.lifted.T, dtype=np.float64)
    own = labels[:, None] == rows.labels

    def loss(table: Floats) -> tuple[float, Floats]:
        scores = table @ columns / temperature
        own_peak = np.where(own, scores, -np.inf).max(axis=0)
        own_terms = np.exp(np.minimum(scores - own_peak, 0.0)) * own
        own_total = own_terms.sum(axis=0)
        shortfalls = scores - (own_peak + np.log(own_total) - 1 / temperature)
        peak = np.where(own, 0.0, shortfalls).max(axis=0)
        rival_terms = np.exp(np.minimum(shortfalls - peak, 0.0)) * ~own
        rival_total = rival_terms.sum(axis=0)
        total = rival_total + np.exp(-peak)
        slopes = (rival_terms - own_terms * (rival_total / own_total)) * (rows.shares / total)
        return temperature * float(rows.shares @ (peak + np.log(total))), slopes @ columns.T

    return loss


def _loss(blocks: Blocks, columns: PlainColumns | CodedColumns, groups: int, temperature: float) -> Loss:
    run = _over_pieces(blocks, groups)
    margin = np.float32(1 / temperature)

    def loss(table: Floats) -> tuple[float, Floats]:
        cooled = columns.cooled(table / temperature)

        def piece(first: int, end: int, space: Scratch) -> tuple[float, Cooled]:
            gradient = Cooled(np.zeros(cooled.table.shape), np.zeros_like(cooled.by_code))
            return soft_kernels.soft_loss(blocks, first, end, cooled, margin, space, gradient), gradient

        slacks, gradients = zip(*run(piece), strict=True)
        total = Cooled(*map(sum, zip(*gradients, strict=True)))
        return temperature * sum(slacks), columns.gradient(total)

    return loss
