"""A search for good groups: soften the QP's maxima, minimise, and harden them again by steps.

At temperature T a label scores ``T log Σ exp(s_g / T)`` over its groups, and a row's slack is
``T log(1 + Σ exp((1 + s_g - own label's score) / T))`` over its rivals.
"""

from typing import Any

import numpy as np
import scipy.optimize

from cutplane.arrays import Floats, Ints, chunks
from cutplane.solver.anneal.whitening import Whitening
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.groups.data import Model
from cutplane.threads import in_parallel

STEPS = 200  # of L-BFGS at each temperature
WINDOW = 10  # or until this many steps together gain less than this share
SETTLED = 1.5e-3
PIECE_SCORES = 2**17
FAINTEST = -30.0  # lower exponents would only make slow, subnormal numbers


class SoftObjective:
    """Works in whitened coordinates and in float32: it only proposes groups, and the QP then judges them."""

    def __init__(self, rows: Rows, C: float, whitened_features: int) -> None:
        self._total = C * rows.costs.sum()
        shares = rows.costs / rows.costs.sum()
        self._whitening = Whitening.of(rows.X, shares, self._total, whitened_features)
        self._mean = self._whitening.mean
        whitened = self._whitening.apply(rows.X - self._mean)
        self._lifted = np.c_[whitened, np.ones(len(shares))].astype(np.float32)
        self._shares = shares.astype(np.float32)
        self._labels = rows.labels

    def minimise(self, model: Model, temperature: float, norm_factor: float, stop: StopRule) -> tuple[Model, float]:
        """A better model, and its soft objective, with the norms multiplied by ``norm_factor``."""
        pieces = [
            (model.span(label), rows, np.ascontiguousarray(self._lifted[rows].T))
            for label in range(model.labels[-1] + 1)
            for rows in _pieces(self._labels, label, len(model.labels))
        ]
        ridge = norm_factor / self._total
        values = []

        def evaluate(flat: Floats) -> tuple[float, Floats]:
            table = flat.reshape(len(model.labels), -1)
            cooled: Any = (table / temperature).astype(np.float32)
            jobs = [(cooled, own, columns, self._shares[rows], 1 / temperature) for own, rows, columns in pieces]
            many = len(self._labels) * len(table) > 2 * PIECE_SCORES
            parts = in_parallel(lambda job: _soft_loss(*job), jobs) if many else [_soft_loss(*job) for job in jobs]
            weights = self._whitening.apply(table[:, :-1])
            value = ridge * (weights**2).sum() / 2 + temperature * sum(loss for loss, _ in parts)
            pull = np.c_[ridge * self._whitening.apply(weights), np.zeros(len(table))]
            return float(np.log(value)), (pull + sum(slope for _, slope in parts)).ravel() / value

        def check(intermediate_result: scipy.optimize.OptimizeResult) -> None:
            values.append(intermediate_result.fun)
            if stop.expired or (len(values) > WINDOW and values[-1 - WINDOW] - values[-1] < SETTLED):
                raise StopIteration

        start = np.c_[self._whitening.undo(model.weights), model.biases + model.weights @ self._mean].ravel()
        options = {"maxiter": STEPS, "maxfun": 2 * STEPS, "ftol": 1e-7, "gtol": 0.0}
        result = scipy.optimize.minimize(evaluate, start, jac=True, method="L-BFGS-B", options=options, callback=check)
        table = result.x.reshape(len(model.labels), -1)
        weights = self._whitening.apply(table[:, :-1])
        return Model(weights, table[:, -1] - weights @ self._mean, model.labels), float(
            np.exp(result.fun) * self._total
        )


def _pieces(labels: Ints, label: int, groups: int) -> list[slice]:
    first, end = np.searchsorted(labels, [label, label + 1]).tolist()
    return [slice(first + part.start, first + part.stop) for part in chunks(end - first, groups, PIECE_SCORES)]


def _soft_loss(table: Floats, own: slice, columns: Floats, shares: Floats, margin: float) -> tuple[float, Floats]:
    """The slacks of some rows of one label, and their gradient, in units of the temperature."""
    scores = table @ columns
    mine = scores[own].copy()
    top = mine.max(axis=0)
    mine = np.exp(np.maximum(mine - top, FAINTEST))
    mine_total = mine.sum(axis=0)
    level = top + np.log(mine_total) - margin  # a rival that scores this much is just on the margin
    scores[own] = -np.inf
    peak = np.maximum(scores.max(axis=0), level)
    scores -= peak
    np.exp(np.maximum(scores, FAINTEST, out=scores), out=scores)
    rivals = scores.sum(axis=0)
    none = np.exp(np.maximum(level - peak, FAINTEST))
    scores[own] = mine * (-rivals / mine_total)
    slacks = peak - level + np.log1p(rivals + (none - 1))
    return float(shares.astype(np.float64) @ slacks), scores @ (columns * (shares / (rivals + none))).T
