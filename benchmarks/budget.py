"""Small regions beside other classifiers: error, bytes, and the time to fit, to predict and to solve an LP."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from interpret.glassbox import ExplainableBoostingClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.data import Split, binaries
from benchmarks.harness import Options, Row, seconds
from cutplane import LiftedPolytopeCV, PolytopeSolverCV, region_of
from cutplane.arrays import Floats, chunks
from cutplane.datasets import make_ball
from cutplane.region.parts import parts_of

SETS = (
    "skin",
    "shuttle",
    "magic",
    "grid_stability",
    "letter",
    "htru2",
    "occupancy",
    "mammography",
    "ringnorm",
    "banana",
)
TUNING_ROWS = 6000  # the SVM's C is chosen by 3-fold cross-validation on this many rows
CS = (1.0, 10.0, 100.0)
BAGS = 2  # one for each core; its default of 14 takes seven times as long
LEAVES = 32  # a tree that takes about the bytes of 8 facets in ten features


def run(options: Options) -> Iterator[Row]:
    """The fit time is that of one fit at the chosen settings."""
    splits = binaries(options, SETS) or {"ball": Split.of(*make_ball(300 if options.quick else 10_000, 4))}
    for name, split in splits.items():
        regions, rivals = _regions(split), _rivals(split, options.quick)
        rows = {}
        for label, model in (regions | rivals).items():
            fit = seconds(model.fit, split.X, split.y)
            rows[label] = {"set": name, "model": label, "bytes": 8 * _numbers(model), "fit s": fit}
            lp = _lp(model, split) if label in regions else {}
            yield rows[label] | _predictions(model.predict, split) | lp
        in_numpy = partial(_numpy_rbf, rivals["RBF SVC"], split.X.var())
        yield rows["RBF SVC"] | {"model": "RBF SVC in NumPy"} | _predictions(in_numpy, split)


def _regions(split: Split) -> dict[str, Any]:
    """Our models, at the settings that they choose for themselves."""
    searches = {f"{K} facets": PolytopeSolverCV(n_facets=K) for K in (8, 32)}
    searches["8 curved facets"] = PolytopeSolverCV(n_facets=8, n_pieces=8)
    searches["31 terms"] = LiftedPolytopeCV(n_terms=31)
    for search in searches.values():
        seconds(search.fit, split.X, split.y)
    return {label: search.best_estimator_ for label, search in searches.items()}


def _rivals(split: Split, quick: bool) -> dict[str, Any]:
    """Only the RBF SVM is tuned."""
    rbf = GridSearchCV(SVC(), {"C": CS}, cv=3)
    seconds(rbf.fit, split.X[:TUNING_ROWS], split.y[:TUNING_ROWS])
    features = split.X.shape[1]
    units = round(32 * (features + 1) / (features + 2))  # as many weights as 32 facets
    return {
        "LinearSVC": LinearSVC(),
        "MLP": MLPClassifier((units,), random_state=0),
        "small tree": DecisionTreeClassifier(max_leaf_nodes=LEAVES, random_state=0),
        "boosted trees": HistGradientBoostingClassifier(random_state=0),
        "EBM": ExplainableBoostingClassifier(
            outer_bags=BAGS, max_rounds=20 if quick else 50_000, n_jobs=1 if quick else 2
        ),
        "RBF SVC": rbf.best_estimator_,
    }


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
        form, features, _ = parts_of(region_of(model))
        knots = sum(len(bend.curve.knots) + 2 for bend in features.layout.bends)
        return knots + sum(array.size for part in form for array in part)
    if isinstance(model, ExplainableBoostingClassifier):
        cuts = sum(len(each) for levels in model.bins_ for each in levels)
        return cuts + sum(scores.size for scores in model.term_scores_)
    if isinstance(model, DecisionTreeClassifier):
        return _tree_numbers(model.get_n_leaves())
    if isinstance(model, HistGradientBoostingClassifier):
        # The trees are private, so each counts as full. On the real sets that is right to within 2%.
        return model.n_iter_ * _tree_numbers(model.max_leaf_nodes)
    if isinstance(model, SVC):
        return model.support_vectors_.size + model.dual_coef_.size + 2
    parts = [model.coef_, model.intercept_] if isinstance(model, LinearSVC) else model.coefs_ + model.intercepts_
    return sum(part.size for part in parts)


def _tree_numbers(leaves: int) -> int:
    """A leaf holds its value. A split holds its threshold, and its feature and children packed into one more number."""
    splits = leaves - 1
    return leaves + 2 * splits


def _numpy_rbf(model: SVC, variance: float, X: Floats) -> Floats:
    """The same model with the exponent as one matrix product, in cache-sized blocks."""
    gamma, vectors = 1 / (X.shape[1] * variance), model.support_vectors_
    right = gamma * np.vstack([2 * vectors.T, -(vectors**2).sum(axis=1), -np.ones(len(vectors))])
    left, scores = np.c_[X, np.ones(len(X)), (X**2).sum(axis=1)], np.empty(len(X))
    for rows in chunks(len(X), len(vectors)):
        scores[rows] = np.exp(left[rows] @ right) @ model.dual_coef_[0]
    return model.classes_[(scores + model.intercept_[0] > 0).astype(int)]
