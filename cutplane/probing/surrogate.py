"""Gaussian processes that stand in for the simulator. Points are shares of the way along each bound, from 0 to 1."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.linalg
import scipy.optimize
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from cutplane.arrays import Bools, Floats, Ints, chunks
from cutplane.probing.codes import without_codes

MOST_KERNELS = 4  # tuning one is the main cost, so the limits that bind least share the last
MOST_TUNING_CALLS = 200  # a tuning step costs their cube
MOST_FITTED_CALLS = 1500  # and so does the one fit that follows
MOST_TUNING_STEPS = 30  # later ones hardly move the boundary
FEWEST_SOLVED = 3  # calls with numbers, below which only the verdicts are modelled
LINEAR_RANGE = 8.0  # in median excesses; beyond it an excess counts by its logarithm, which tames heavy tails

Objective = Callable[[Floats], tuple[float, Floats]]  # a loss and its gradient


class Process(NamedTuple):
    """One regressor, for one or more limits."""

    regressor: GaussianProcessRegressor
    means: Floats
    spreads: Floats
    rows: Ints  # the calls that it was fitted to

    def worst(self, points: Floats) -> Floats:
        """The highest of its limits' excesses."""
        worst = np.empty(len(points))
        for some in chunks(len(points), len(self.rows)):
            worst[some] = self._highest(self.regressor.predict(points[some]))
        return worst

    def held_out(self, calls: Floats) -> Floats:
        """The same at each call, had that call been left out: ``y - K⁻¹y / diag(K⁻¹)``."""
        identity = np.eye(len(self.rows))
        inverse = scipy.linalg.cho_solve((self.regressor.L_, True), identity)
        residuals = self.regressor.alpha_ / np.diag(inverse)[:, None]
        worst = self.worst(calls)
        worst[self.rows] = self._highest(self.regressor.y_train_ - residuals)
        return worst

    def _highest(self, standardised: Floats) -> Floats:
        by_limit = standardised.reshape(-1, len(self.means))
        return (by_limit * self.spreads + self.means).max(axis=1)


class Surrogate(NamedTuple):
    """A model of the worst excess over any limit, each in units of its own. At most zero is feasible."""

    processes: list[Process]
    calls: Floats
    seen: Floats  # the worst excess at each call

    @classmethod
    def fitted(cls, calls: Floats, excesses: Floats, accepted: Bools, rng: np.random.Generator) -> "Surrogate":
        """Calls that gave no numbers, or a code for failure, are modelled apart: as a limit that is met or not."""
        excesses = without_codes(excesses, accepted)
        explained = accepted | (excesses > 0).any(axis=1)
        solved = np.isfinite(excesses).all(axis=1) & explained
        if solved.sum() < FEWEST_SOLVED:
            solved = accepted
            targets = np.zeros((solved.sum(), 0))
        else:
            targets = _comparable(excesses[solved])
        seen = np.ones(len(calls))
        seen[solved] = targets.max(axis=1) if targets.size else -1.0
        rows = np.flatnonzero(solved)
        processes = [_process(calls, rows, targets[:, group], seen, rng) for group in _groups(targets)]
        if not (processes and solved.all()):
            failures = np.where(solved, -1.0, 1.0)[:, None]
            processes.append(_process(calls, np.arange(len(calls)), failures, seen, rng))
        return cls(processes, calls, seen)

    def worst(self, points: Floats) -> Floats:
        """At each point."""
        return np.max([process.worst(points) for process in self.processes], axis=0)

    def held_out(self) -> Floats:
        """At each call, from the other calls."""
        return np.max([process.held_out(self.calls) for process in self.processes], axis=0)


def _comparable(excesses: Floats) -> Floats:
    """The limits that come near binding, free of units and with their signs kept."""
    columns = []
    for excess in excesses.T:
        on_limit = excess == 0
        if excess.min() == excess.max() <= 0 or excess.max() == 0:
            continue
        typical = np.median(np.abs(excess[~on_limit]))
        column = np.arcsinh(excess / (LINEAR_RANGE * typical))
        if on_limit.sum() > 1:  # a flag or a clipped output rests on its limit, where any ripple would flip the verdict
            column[on_limit] = -np.median(column[column > 0])
        if column.max() + column.std() > 0:
            columns.append(column)
    return np.reshape(columns, (-1, len(excesses))).T


def _groups(targets: Floats) -> list[Ints]:
    """The limits that share each kernel. Those that are most often the worst get their own."""
    if not targets.size:
        return []
    times_worst = np.bincount(targets.argmax(axis=1), minlength=targets.shape[1])
    order = np.argsort(-times_worst, kind="stable")
    return np.split(order, range(1, min(MOST_KERNELS, len(order))))


def _process(calls: Floats, rows: Ints, targets: Floats, seen: Floats, rng: np.random.Generator) -> Process:
    means = targets.mean(axis=0)
    spreads = targets.std(axis=0)
    standardised = (targets - means) / np.where(spreads > 0, spreads, 1.0)
    amplitude = ConstantKernel(1.0, (1e-2, 1e3))
    smooth = amplitude * Matern(np.ones(calls.shape[1]), (2e-2, 1e2), nu=2.5)
    kernel = smooth + WhiteKernel(1e-2, (1e-6, 1.0))
    tuning = _most_telling(seen[rows], MOST_TUNING_CALLS, rng)
    optimizer = partial(_tune, values=standardised[tuning].size)
    with warnings.catch_warnings(action="ignore"):  # a length scale at its bound only means that an input is idle
        tuned = GaussianProcessRegressor(kernel, optimizer=optimizer).fit(calls[rows[tuning]], standardised[tuning])
    kept = _most_telling(seen[rows], MOST_FITTED_CALLS, rng)
    regressor = GaussianProcessRegressor(tuned.kernel_, optimizer=None).fit(calls[rows[kept]], standardised[kept])
    return Process(regressor, means, spreads, rows[kept])


def _most_telling(seen: Floats, count: int, rng: np.random.Generator) -> Ints:
    """At most so many calls: a quarter with the least excess, so that a rare success stays, and the rest at random."""
    order = np.argsort(seen, kind="stable")
    best = count // 4
    others = rng.permutation(order[best:])[: count - best]
    return np.sort(np.r_[order[:best], others])


def _tune(objective: Objective, start: Floats, bounds: Floats, values: int) -> tuple[Floats, float]:
    """By the loss for each value. With the total, the first step lands on the bounds, where all is called noise."""

    def mean_loss(settings: Floats) -> tuple[float, Floats]:
        loss, gradient = objective(settings)
        return loss / values, gradient / values

    options = {"maxiter": MOST_TUNING_STEPS, "ftol": 1e-4}
    result = scipy.optimize.minimize(mean_loss, start, method="L-BFGS-B", jac=True, bounds=bounds, options=options)
    return result.x, result.fun * values
