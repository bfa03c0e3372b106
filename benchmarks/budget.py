"""Small regions beside other classifiers: error, bytes, and the time to fit, to predict and to solve an LP."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC, LinearSVC

from benchmarks.data import Split, binary
from benchmarks.harness import Options, Row, seconds
from cutplane import LiftedPolytopeCV, PolytopeSolverCV, region_of
from cutplane.arrays import Floats, chunks
from cutplane.datasets import make_ball
from cutplane.region.parts import form_of

SETS = ("skin", "shuttle", "magic", "grid_stability", "letter", "htru2", "occupancy", "mammography", "ringnorm")
TUNING_ROWS = 6000  # the SVM's C is chosen by 3-fold cross-validation on this many rows
CS = (1.0, 10.0, 100.0)


def run(options: Options) -> Iterator[Row]:
    """The fit time is that of one fit at the chosen settings."""
    splits = {name: split for name in SETS if (split := binary(options, name))}
    for name, split in (splits or {"ball": Split.of(*make_ball(300 if options.quick else 10_000, 4))}).items():
        few = split.X[:TUNING_ROWS], split.y[:TUNING_ROWS]
        rbf = GridSearchCV(SVC(), {"C": CS}, cv=3)
        seconds(rbf.fit, *few)
        searches = {f"{K} facets": PolytopeSolverCV(n_facets=K) for K in (8, 32)}
        searches["31 terms"] = LiftedPolytopeCV(n_terms=31)
        for search in searches.values():
            seconds(search.fit, split.X, split.y)
        models = {label: search.best_estimator_ for label, search in searches.items()}
        units = round(32 * (split.X.shape[1] + 1) / (split.X.shape[1] + 2))  # as many weights as 32 facets
        models |= {"LinearSVC": LinearSVC(), "MLP": MLPClassifier((units,), random_state=0)}
        for label, model in (models | {"RBF SVC": rbf.best_estimator_}).items():
            fit = seconds(model.fit, split.X, split.y)
            row = {"set": name, "model": label, "bytes": 8 * _numbers(model), "fit s": fit}
            yield row | _predictions(model.predict, split) | (_lp(model, split) if label in searches else {})
        yield row | {"model": "RBF SVC in NumPy"} | _predictions(partial(_numpy_rbf, model, split.X.var()), split)


def _lp(model: Any, split: Split) -> Row:
    """Within the box of the training rows, with its answer verified."""
    region = region_of(model).clip(split.X.min(axis=0), split.X.max(axis=0))
    return {"LP ms": 1e3 * seconds(region.minimize, np.ones(split.X.shape[1]), repeats=3)}


def _predictions(predict: Any, split: Split) -> Row:
    elapsed = seconds(predict, split.X_test, repeats=3)
    return {
        "error %": 100 * np.mean(predict(split.X_test) != split.y_test),
        "predict ns/row": 1e9 * elapsed / len(split.X_test),
    }


def _numbers(model: Any) -> int:
    """How many float64 values prediction needs."""
    if hasattr(model, "inner_class_"):
        return sum(array.size for part in form_of(region_of(model)) for array in part)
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
