"""Polytopes with few facets beside other classifiers: error, bytes, and the time to fit and to predict."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC, LinearSVC

from benchmarks.data import Split, binary
from benchmarks.harness import Options, Row, seconds
from cutplane import PolytopeSolver, PolytopeSolverCV
from cutplane.arrays import Floats, chunks
from cutplane.datasets import make_ball

SETS = ("skin", "shuttle", "magic", "grid_stability", "letter", "htru2", "occupancy", "mammography", "ringnorm")
TUNING_ROWS = 6000  # every model's C is chosen by 3-fold cross-validation on this many rows
CS = (1.0, 10.0, 100.0)


def run(options: Options) -> Iterator[Row]:
    """The fit time is that of one fit at the chosen settings."""
    splits = {name: split for name in SETS if (split := binary(options, name))}
    for name, split in (splits or {"ball": Split.of(*make_ball(300 if options.quick else 10_000, 4))}).items():
        few = split.X[:TUNING_ROWS], split.y[:TUNING_ROWS]
        tuned = PolytopeSolverCV((0.1, *CS), n_facets=8)
        rbf = GridSearchCV(SVC(), {"C": CS}, cv=3)
        seconds(tuned.fit, *few), seconds(rbf.fit, *few)
        models = {f"{K} facets": PolytopeSolver(tuned.C_, n_facets=K, inner=tuned.inner_class_) for K in (8, 32)}
        models |= {"LinearSVC": LinearSVC(), "MLP, 32 units": MLPClassifier((32,), random_state=0)}
        for label, model in (models | {"RBF SVC": rbf.best_estimator_}).items():
            fit = seconds(model.fit, split.X, split.y)
            row = {"set": name, "model": label, "bytes": 8 * _numbers(model), "fit s": fit}
            yield row | _predictions(model.predict, split)
        yield row | {"model": "RBF SVC in NumPy"} | _predictions(partial(_numpy_rbf, model, split.X.var()), split)


def _predictions(predict: Any, split: Split) -> Row:
    elapsed = seconds(predict, split.X_test, repeats=3)
    return {
        "error %": 100 * np.mean(predict(split.X_test) != split.y_test),
        "predict ns/row": 1e9 * elapsed / len(split.X_test),
    }


def _numbers(model: Any) -> int:
    """How many float64 values prediction needs."""
    if isinstance(model, PolytopeSolver):
        return model.polytope_.A.size + model.polytope_.n_facets
    if isinstance(model, SVC):
        return model.support_vectors_.size + model.dual_coef_.size + 2
    parts = [model.coef_, model.intercept_] if isinstance(model, LinearSVC) else model.coefs_ + model.intercepts_
    return sum(part.size for part in parts)


def _numpy_rbf(model: SVC, variance: float, X: Floats) -> Floats:
    """The same model with the exponent as one matrix product, in cache-sized blocks."""
    gamma, vectors = 1 / (X.shape[1] * variance), model.support_vectors_
    right = gamma * np.vstack([2 * vectors.T, -(vectors**2).sum(axis=1), -np.ones(len(vectors))])
    left, scores = np.c_[X, np.ones(len(X)), (X**2).sum(axis=1)], np.empty(len(X))
    for rows in chunks(len(X), len(vectors)):
        scores[rows] = np.exp(left[rows] @ right) @ model.dual_coef_[0]
    return model.classes_[(scores + model.intercept_[0] > 0).astype(int)]
