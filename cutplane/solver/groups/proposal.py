"""Proposing groups under a budget, which is the one part of a fit that is not convex."""

import numpy as np

from cutplane.arrays import Floats, Ints, highest_scores, row_dots
from cutplane.solver.anneal.descent import Annealing
from cutplane.solver.core import clusters
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.groups.data import Model
from cutplane.solver.groups.soft import SoftObjective

TEMPERATURES = (1.0, 0.6)  # in margins; the QP itself is the last, cold step
LEAST_TILT_SPAN = 0.01  # of the rows' variance: keeps a tilt finite where the target is its parent's mean
REVIVAL_ROWS = 20  # of those with the greatest loss, for each dead group


def annealed(
    rows: Rows, C: float, budgets: Ints, warm: Model | None, plan: Annealing, rng: np.random.Generator, stop: StopRule
) -> Model:
    """The best of a few starts, with up to ``budgets[label]`` groups for each label."""
    rows = rows.sample(plan.rows, rng)
    objective = SoftObjective(rows, C, plan.whitened_features)
    results = []
    for _ in range(plan.starts if warm is None and budgets.max() > 1 else 1):
        model = _first_model(rows, budgets, rng, stop.share(3)) if warm is None else warm
        value = np.inf
        for temperature in TEMPERATURES:
            if stop.expired:
                break
            norm_factor = (
                temperature / TEMPERATURES[-1] if warm is None else 1.0
            )  # a wide margin first finds better groups
            model, value = objective.minimise(_revived(rows, model, budgets, rng, stop), temperature, norm_factor, stop)
        results.append((value, model))
        if stop.expired:
            break
    return min(results, key=lambda result: result[0])[1]


def clustered(rows: Rows, budgets: Ints, init: str, rng: np.random.Generator, stop: StopRule) -> Model:
    """The nearest-centre rule for clusters of each label, by k-means or by greedy cuts."""
    parts = []
    for label, budget in enumerate(budgets):
        X = rows.X[rows.labels == label]
        copies = rows.copies[rows.labels == label]
        if init == "greedy" and budget > 1:
            groups = clusters.greedy_cuts(X, rows.X[rows.labels != label], budget, rng, stop)
        else:
            groups = clusters.kmeans(X, copies, budget, rng, stop)
        parts.append(clusters.means(X, copies, groups))
    centres = np.concatenate(parts) / _spread(rows)
    labels = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return Model(centres / _spread(rows), -row_dots(centres, centres) / 2, labels)


def assigned(rows: Rows, model: Model) -> tuple[Ints, Model]:
    """Give each row to the best group of its label, and drop the groups that get none."""
    groups = _own_scores(rows, model)[1]
    kept = np.unique(groups)
    return clusters.renumber(groups), Model(model.weights[kept], model.biases[kept], model.labels[kept])


def _spread(rows: Rows) -> float:
    return float(np.sqrt(rows.X.var(axis=0).mean())) or 1.0


def _first_model(rows: Rows, budgets: Ints, rng: np.random.Generator, stop: StopRule) -> Model:
    """For a polytope, facets that face k-means clusters of the outer rows' directions from the inner mean."""
    if len(budgets) > 2 or budgets[0] > 1:
        return clustered(rows, budgets, "kmeans", rng, stop)
    inner = rows.labels == 0
    middle = np.average(rows.X[inner], axis=0, weights=rows.copies[inner])
    ways = clusters.directions(rows.X[~inner] - middle)
    copies = rows.copies[~inner]
    normals = clusters.directions(clusters.means(ways, copies, clusters.kmeans(ways, copies, budgets[1], rng, stop)))
    weights = np.r_[np.zeros((1, len(middle))), normals / _spread(rows)]
    labels = np.minimum(np.arange(len(weights)), 1)
    return Model(weights - weights.mean(axis=0), -weights @ middle - labels, labels)


def _own_scores(rows: Rows, model: Model) -> tuple[Floats, Ints]:
    scores = np.empty(len(rows.X))
    groups = np.empty(len(rows.X), dtype=np.int64)
    for label in range(model.labels[-1] + 1):
        mine = rows.labels == label
        own = model.span(label)
        scores[mine], best = highest_scores(rows.X[mine], model.weights[own], model.biases[own])
        groups[mine] = own.start + best
    return scores, groups


def _revived(rows: Rows, model: Model, budgets: Ints, rng: np.random.Generator, stop: StopRule) -> Model:
    """Replace the groups that have no rows. Each new one is a live one, tilted towards rows of great loss."""
    groups, model = assigned(rows, model)
    own = _own_scores(rows, model)[0]
    means = clusters.means(rows.X, rows.copies, groups)
    parts = [model]
    for label, dead in enumerate(budgets - np.bincount(model.labels)):
        if dead <= 0:
            continue
        mine = np.flatnonzero(rows.labels == label)
        rivals = model.labels != label
        span = model.span(label)
        loss = highest_scores(rows.X[mine], model.weights[rivals], model.biases[rivals])[0] - own[mine]
        worst = mine[np.argsort(-loss, kind="stable")[: max(dead, min(REVIVAL_ROWS * dead, len(mine) // 4))]]
        X = rows.X[worst]
        copies = rows.copies[worst]
        targets = clusters.means(X, copies, clusters.kmeans(X, copies, dead, rng, stop))
        parents = span.start + highest_scores(targets, model.weights[span], model.biases[span])[1]
        ways = targets - means[parents]
        tilts = 2 * ways / (row_dots(ways, ways) + LEAST_TILT_SPAN * _spread(rows) ** 2)[:, None]
        biases = model.biases[parents] + 0.5 - row_dots(tilts, targets)  # half a margin ahead at the target
        parts.append(Model(model.weights[parents] + tilts, biases, model.labels[parents]))
    weights, biases, labels = (np.concatenate(field) for field in zip(*parts, strict=True))
    order = np.argsort(labels, kind="stable")
    return Model(weights[order], biases[order], labels[order])
