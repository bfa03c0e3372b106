"""Calls against error: `learn_region` beside a uniform sample, and beside a Gaussian process alone."""

import warnings
from collections.abc import Callable, Iterator

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

from benchmarks.harness import Options, Row
from cutplane import PolytopeSolver, learn_region
from cutplane.arrays import Bools, Floats

BOUNDS = dict.fromkeys(["heat", "catalyst", "time", "charge"], (-1.0, 1.0))
SPECS = {"yield": (0.7, None), "waste": (None, 0.15), "power": (None, 8.0)}
CALLS = (30, 100, 300)
SEEDS = 3
TEST_POINTS = 50_000

Judge = Callable[[Floats], Bools]


def reactor(x: Floats) -> dict[str, Floats]:
    """Feed to product to waste, for one point or a stack of them. Each input runs from -1 to 1."""
    heat, catalyst, time, charge = x.T
    making = 2.5 * np.exp(heat + 1.5 * catalyst)
    spoiling = 0.1 * np.exp(1.8 * heat + 0.7 * catalyst)
    hours = 1 + 0.6 * time
    feed = np.exp(-making * hours)
    product = making / (making - spoiling) * (np.exp(-spoiling * hours) - feed)
    return {"yield": product, "waste": 1 - feed - product, "power": making * (1 + 0.5 * charge)}


def meets(outputs: dict[str, Floats]) -> Bools:
    """Whether every spec is met."""
    met = [outputs[name] <= high if low is None else outputs[name] >= low for name, (low, high) in SPECS.items()]
    return np.all(met, axis=0)


def uniform(count: int, seed: int) -> Floats:
    """Random points within the bounds."""
    return np.random.default_rng(seed).uniform(-1, 1, (count, len(BOUNDS)))


def with_specs(calls: int, seed: int) -> Judge:
    """From the outputs."""
    return learn_region(
        reactor, BOUNDS, specs=SPECS, n_calls=calls, random_state=seed, conservative=False
    ).region.contains


def conservative(calls: int, seed: int) -> Judge:
    """The same, drawn in as it is by default."""
    return learn_region(reactor, BOUNDS, specs=SPECS, n_calls=calls, random_state=seed).region.contains


def yes_or_no(calls: int, seed: int) -> Judge:
    """From the verdicts."""
    return learn_region(
        lambda x: bool(meets(reactor(x))), BOUNDS, n_calls=calls, random_state=seed, conservative=False
    ).region.contains


def uniform_sample(calls: int, seed: int) -> Judge:
    """A polytope fitted to the verdicts at random points."""
    X = uniform(calls, seed)
    return PolytopeSolver(1000, n_facets=24, inner=True).fit(X, meets(reactor(X))).predict


def gaussian_process(calls: int, seed: int) -> Judge:
    """One for each output, fitted at random points. It gives no region."""
    X = uniform(calls, seed)
    kernel = ConstantKernel() * Matern(np.ones(len(BOUNDS)), (0.05, 200), nu=2.5)
    models = {
        name: GaussianProcessRegressor(kernel, alpha=1e-6, normalize_y=True, n_restarts_optimizer=2, random_state=seed)
        for name in SPECS
    }
    for name, values in reactor(X).items():
        models[name].fit(X, values)
    return lambda points: meets({name: model.predict(points) for name, model in models.items()})


def run(options: Options) -> Iterator[Row]:
    """The median over seeds of 100 (1 - intersection / union), against the true set."""
    points = uniform(TEST_POINTS, SEEDS)
    truth = meets(reactor(points))
    for calls in CALLS[:1] if options.quick else CALLS:
        row: Row = {"calls": calls}
        for method in (with_specs, *[conservative] * (not options.quick), yes_or_no, uniform_sample, gaussian_process):
            with warnings.catch_warnings(action="ignore"):  # the table shows how poor the small runs are
                guesses = [method(calls, seed)(points) for seed in range(1 if options.quick else SEEDS)]
            overlaps = [(guess & truth).sum() / (guess | truth).sum() for guess in guesses]
            row[method.__name__.replace("_", " ")] = 100 * (1 - float(np.median(overlaps)))
        yield row
