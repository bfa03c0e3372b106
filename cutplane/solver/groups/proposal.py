"""Proposing groups under a budget, which is the one part of a fit that is not convex."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints, highest_scores, row_dots
from cutplane.solver.anneal.descent import Annealing, Stage, WhitenedRows
from cutplane.solver.core import clusters
from cutplane.solver.core.coded import Coded, dense
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.groups.cone import Restrictions
from cutplane.solver.groups.data import Model
from cutplane.solver.groups.soft import SoftObjective
from cutplane.threads import in_parallel

# The QP itself is the last, cold stage. A wide margin at first finds better groups.
COLD_START: tuple[Stage, ...] = (Stage(1.0, 200, norm_factor=1 / 0.6), Stage(0.6, 200))
MULTICLASS_START = (Stage(1.0, 200, norm_factor=4.0), Stage(0.6, 200))  # a still wider one pays only there
WARM_START = (Stage(1.0, 200), Stage(0.6, 200))
# For many rows, cooling is far cheaper than the regrouping that it saves.
COOLING = (Stage(0.3, 20, leg=20), Stage(0.15, 20, leg=20))
CURVED_COOLING = (Stage(0.6, 40, leg=20), *COOLING)  # curves have more to learn from the rows that a sample lacks
# A sketch only has to rank settings, and has no QP to follow it.
FIRST_SKETCH = (Stage(1.0, 44, leg=22), Stage(0.3, 44, leg=22))
NEXT_SKETCH = (Stage(0.3, 36, leg=36),)

THINNING_STEPS = 30  # after each time that some features are taken from every facet
KEPT_SHARE = 0.75  # of a facet's features, each time
EXCHANGES = 2  # then a facet takes some features back and loses as many again, which undoes early mistakes
EXCHANGE_STAGES = 3

CLUSTERING_SHARES = 3  # the first model gets one in this many of the time left
REVIVAL_ROWS = 20  # of those with the greatest loss, for each dead group
REVIVAL_SHARE = 0.25  # but no more of the label's rows than this
LEAST_TILT_SPAN = 0.01  # of the rows' variance: keeps a tilt finite where the target is its parent's mean
SPREAD_ROWS = 1000  # of coded rows, which are written out to find their spread
HEAD_START = 0.5  # in margins: a revived group's lead over its parent at its target


class GroupSearch(NamedTuple):
    """For up to ``budgets[label]`` groups of each label."""

    rows: Rows
    budgets: Ints
    plan: Annealing
    restrictions: Restrictions | None
    rng: np.random.Generator
    spread: float  # of the rows

    @classmethod
    def of(cls, rows: Rows, budgets: Ints, plan: Annealing, settings: Settings) -> "GroupSearch":
        """On a sample of the rows, if there are many."""
        rng = np.random.default_rng(settings.seed)
        sample = rows.sample(plan.rows, rng)
        return cls(sample, budgets, plan, Restrictions.of(rows, settings), rng, _spread(sample))

    def annealed(self, C: float, start: Model | None, stages: Sequence[Stage], stop: StopRule) -> Model:
        """From this model, or else the best of a few starts."""
        objective = SoftObjective(WhitenedRows(self.rows, C, self.rng), self.plan.compiled)
        lloyd_steps = clusters.LLOYD_STEPS if start is None else 0  # a path revives the same spare groups at every C

        def anneal(rng: np.random.Generator) -> tuple[float, Model]:
            model = start or _first_model(self, rng, stop.share(CLUSTERING_SHARES))
            value = np.inf
            for stage, restrictions in self._schedule(stages, start):
                if not stop.expired:
                    model = _revived(self, model, lloyd_steps, rng, stop)
                    cone = restrictions and restrictions.cone(model.weights)
                    model, value = objective.minimise(model, stage, stop, cone)
            if self.restrictions:
                model = model._replace(weights=self.restrictions.cone(model.weights).project(model.weights))
            return value, model

        starts = self.plan.starts if start is None and self.budgets.max() > 1 else 1
        annealed = in_parallel(anneal, self.rng.spawn(starts))
        _, best = min(annealed, key=lambda result: result[0])
        return best

    def _schedule(self, stages: Sequence[Stage], start: Model | None) -> list[tuple[Stage, Restrictions | None]]:
        """A cold start has every feature in its first stage, and loses them by degrees before its second."""
        if self.restrictions is None or start is not None:
            return [(stage, self.restrictions) for stage in stages]
        dense, *thinner = self.restrictions.by_stages(KEPT_SHARE)
        exchange = [dense, *thinner][-EXCHANGE_STAGES:] if thinner else []
        thinning = [(stages[0]._replace(steps=THINNING_STEPS), each) for each in thinner + EXCHANGES * exchange]
        cooling = [(stage, self.restrictions) for stage in stages[1:]]
        return [(stages[0], dense), *thinning, *cooling]


def clustered(rows: Rows, budgets: Ints, init: str, rng: np.random.Generator, stop: StopRule) -> Model:
    """The nearest-centre rule for clusters of each label, by k-means or by greedy cuts."""
    parts = []
    for label, budget in enumerate(budgets):
        mine = rows.span(label)
        if init == "greedy" and budget > 1:
            groups = clusters.greedy_cuts(rows.X[mine], rows.X[rows.labels != label], budget, rng, stop)
        else:
            groups = clusters.kmeans(rows.X[mine], rows.copies[mine], budget, rng, stop)
        parts.append(clusters.means(rows.X[mine], rows.copies[mine], groups))
    spread = _spread(rows)
    centres = np.concatenate(parts) / spread
    labels = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return Model(centres / spread, -row_dots(centres, centres) / 2, labels)


def assigned(rows: Rows, model: Model) -> tuple[Ints, Model]:
    """Give each row to the best group of its label, and drop the groups that get none."""
    groups = np.empty(len(rows.X), dtype=np.int64)
    for label in range(model.labels[-1] + 1):
        mine, own = rows.span(label), model.span(label)
        _, highest = highest_scores(rows.X[mine], model.weights[own], model.biases[own])
        groups[mine] = own.start + highest
    kept = np.flatnonzero(np.bincount(groups))
    used = Model(model.weights[kept], model.biases[kept], model.labels[kept])
    return clusters.renumber(groups), used


def _spread(rows: Rows) -> float:
    """By weight, so that a discounted wild row has no say."""
    if isinstance(rows.X, Coded):
        step = 1 + len(rows.X) // SPREAD_ROWS
        rows = rows.take(np.arange(0, len(rows.X), step)).dense()
    offsets = rows.X - np.average(rows.X, axis=0, weights=rows.copies)
    variances = np.average(offsets**2, axis=0, weights=rows.copies)
    return float(np.sqrt(variances.mean())) or 1.0


def _first_model(search: GroupSearch, rng: np.random.Generator, stop: StopRule) -> Model:
    """For a polytope, facets that face k-means clusters of the outer rows' directions from the inner mean."""
    rows = search.rows
    budgets = search.budgets
    if len(budgets) > 2 or budgets[0] > 1:
        return clustered(rows, budgets, "kmeans", rng, stop)
    inner, outer = rows.span(0), rows.span(1)
    middle = clusters.mean(rows.X[inner], rows.copies[inner])
    few = outer.start + clusters.sample(outer.stop - outer.start, clusters.ROWS_PER_CENTRE * budgets[1], rng)
    directions = clusters.directions(dense(rows.X[few]) - middle)
    groups = clusters.kmeans(directions, rows.copies[few], budgets[1], rng, stop)
    normals = clusters.directions(clusters.means(directions, rows.copies[few], groups))
    weights = np.r_[np.zeros((1, len(middle))), normals / search.spread]
    labels = np.minimum(np.arange(len(weights)), 1)
    return Model(weights - weights.mean(axis=0), -weights @ middle - labels, labels)


def _revived(search: GroupSearch, model: Model, steps: int, rng: np.random.Generator, stop: StopRule) -> Model:
    """Replace the groups that have no rows. Each new one is a live one, tilted towards rows of great loss."""
    rows = search.rows
    groups, model = assigned(rows, model)
    dead = search.budgets - np.bincount(model.labels)
    if dead.max() <= 0:
        return model
    means = clusters.means(rows.X, rows.copies, groups)
    least_span = LEAST_TILT_SPAN * search.spread**2
    parts = [model]
    for label in np.flatnonzero(dead > 0).tolist():
        targets = _worst_served(rows, model, label, dead[label], steps, rng, stop)
        own = model.span(label)
        parents = own.start + highest_scores(targets, model.weights[own], model.biases[own])[1]
        spans = targets - means[parents]
        tilts = 2 * spans / (row_dots(spans, spans) + least_span)[:, None]
        biases = model.biases[parents] + HEAD_START - row_dots(tilts, targets)
        parts.append(Model(model.weights[parents] + tilts, biases, model.labels[parents]))
    weights, biases, labels = (np.concatenate(field) for field in zip(*parts, strict=True))
    order = np.argsort(labels, kind="stable")
    return Model(weights[order], biases[order], labels[order])


def _worst_served(
    rows: Rows, model: Model, label: int, count: int, steps: int, rng: np.random.Generator, stop: StopRule
) -> Floats:
    """Up to ``count`` centres of the label's rows of greatest loss, after so many steps of k-means."""
    mine = rows.span(label)
    own = model.labels == label
    own_scores, _ = highest_scores(rows.X[mine], model.weights[own], model.biases[own])
    rival_scores, _ = highest_scores(rows.X[mine], model.weights[~own], model.biases[~own])
    wanted = max(count, min(REVIVAL_ROWS * count, int(REVIVAL_SHARE * len(own_scores))))
    worst = mine.start + np.argsort(own_scores - rival_scores, kind="stable")[:wanted]
    groups = clusters.kmeans(rows.X[worst], rows.copies[worst], count, rng, stop, steps)
    return clusters.means(rows.X[worst], rows.copies[worst], groups)
