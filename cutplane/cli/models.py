"""The estimator that the flags of ``fit`` describe, with whatever they leave open cross-validated."""

import argparse
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.metrics import get_scorer

from cutplane.arrays import Floats
from cutplane.cli.saved import find_feature
from cutplane.cli.splitting import Split, Splitter
from cutplane.estimators.base.parameters import COUNT, RULES, check_parameters
from cutplane.estimators.lifted_cv import LiftedPolytopeCV
from cutplane.estimators.lifted_polytope import LiftedPolytope
from cutplane.estimators.polytope_cv import PolytopeSolverCV
from cutplane.estimators.polytope_solver import PolytopeSolver
from cutplane.estimators.polytope_union import PolytopeUnion
from cutplane.progress import counting_bar, stage

BUDGETS = (1, 2, 4, 8, 16, 32)
FIRST_BUDGET = 8  # at which the side and a rough C are chosen
ROUGH_CS = 4
REFINEMENT = 3.0  # the second stage tries the rough C divided and multiplied by this
UNION_CS = (0.1, 1.0, 10.0, 100.0)
UNION_BUDGETS = (2, 4, 8, 16)


class Tuning(NamedTuple):
    """The rows that settings are chosen on, and how they are split and scored."""

    X: Floats
    y: Any
    splitter: Splitter
    weights: Floats | None = None  # for a sample, the rows of the table that each stands for
    scoring: str | None = None


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    """Whatever is not given is cross-validated."""
    parser.add_argument("-C", type=float, metavar="X", help="the cost of slack; cross-validated by default")
    parser.add_argument("--facets", type=int, metavar="K", help="the most facets; cross-validated by default")
    parser.add_argument("--max-facet-features", type=int, metavar="M", help="the most features in any one facet")
    for flag, effect in [("--increasing", "never helps a point in"), ("--decreasing", "never takes a point out")]:
        parser.add_argument(flag, action="append", default=[], metavar="COL", help=f"more of this {effect}; may repeat")
    parser.add_argument("--class-weight", choices=["balanced"], help="make errors on a rare class cost more")
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument("--terms", type=int, metavar="T", help="for a round class: a sum of T absolute values")
    kinds.add_argument("--union", action="store_true", help="for classes that are not convex: up to K cells each")


def check_model_arguments(arguments: argparse.Namespace) -> None:
    """Before the table is read."""
    sizes = {"n_facets": arguments.facets, "max_facet_features": arguments.max_facet_features}
    sizes["n_terms"] = arguments.terms
    given = {name: value for name, value in {"C": arguments.C, **sizes}.items() if value is not None}
    check_parameters(given, RULES | dict.fromkeys(sizes, COUNT))  # whose words do not offer None
    directed = arguments.increasing or arguments.decreasing
    if (directed or arguments.max_facet_features) and (arguments.union or arguments.terms is not None):
        raise ValueError(
            "--increasing, --decreasing and --max-facet-features are for plain facets, not --union or --terms."
        )
    if directed and arguments.inner is None:
        raise ValueError("--increasing and --decreasing need --inner, to say which class is inside.")
    if arguments.terms is not None and arguments.facets is not None:
        raise ValueError("--terms and --facets are the sizes of two different models. Give one of them.")
    if np.isinf(arguments.C or 0) and arguments.facets is None and arguments.terms is None:
        raise ValueError("-C inf cannot be cross-validated, so it needs --facets.")


def chosen(rows: Tuning, inner: str | None, signs: Sequence[int], arguments: argparse.Namespace) -> Any:
    """Fitted. Each search has two stages, which take a fraction of the whole grid's time."""
    options: dict[str, Any] = {"class_weight": arguments.class_weight, "standardize": True}
    scoring = "balanced_accuracy" if arguments.class_weight else None  # or tuning would undo the weights
    rows = rows._replace(scoring=scoring)
    if arguments.union:
        return _union(rows, arguments.C, arguments.facets, **options)
    if arguments.terms:
        return _lifted(rows, inner, arguments.C, arguments.terms, **options)
    if any(signs):  # monotonic_cst speaks of the score of the label that sorts last
        options["monotonic_cst"] = [sign if inner == min(rows.y) else -sign for sign in signs]
    options["max_facet_features"] = arguments.max_facet_features
    return _polytope(rows, inner, arguments.C, arguments.facets, **options)


def directions(names: Sequence[str], header: Sequence[str], arguments: argparse.Namespace) -> list[int]:
    """For each feature, the sign that the flags give its effect on the violation, or 0."""
    signs = [0] * len(names)
    for sign, columns in [(1, arguments.increasing), (-1, arguments.decreasing)]:
        for column in columns:
            place = find_feature(names, column, header)
            if signs[place] == -sign:
                raise ValueError(f"{column!r} cannot be both --increasing and --decreasing.")
            signs[place] = sign
    return signs


def _polytope(rows: Tuning, inner: str | None, C: float | None, facets: int | None, **options: Any) -> Any:
    options |= {"inner": inner or "auto", "verbose": True}
    if C is not None and facets is not None and (inner is not None or np.isinf(C)):
        return _fitted(PolytopeSolver(C, n_facets=facets, **options), rows)
    search = PolytopeSolverCV(ROUGH_CS if C is None else [C], n_facets=facets or FIRST_BUDGET, **options)
    is_open = {"side": inner is None and len(set(rows.y)) == 2, "C": C is None}
    _search(search, rows, " and ".join(name for name in is_open if is_open[name]) or "settings")
    if facets is None:
        Cs = [search.C_ / REFINEMENT, search.C_ * REFINEMENT] if C is None else [C]
        side = search.inner_class_ if len(search.classes_) == 2 else None
        _search(search.set_params(Cs=Cs, n_facets=BUDGETS, inner=side), rows, "facets")
    return search.best_estimator_


def _lifted(rows: Tuning, inner: str | None, C: float | None, terms: int, **options: Any) -> Any:
    options |= {"n_terms": terms, "inner": inner or "auto", "verbose": True}
    if C is None:
        return _search(LiftedPolytopeCV(**options), rows, "C").best_estimator_
    return _fitted(LiftedPolytope(C, **options), rows)


def _union(rows: Tuning, C: float | None, facets: int | None, **options: Any) -> Any:
    model = PolytopeUnion(C or 1.0, n_facets=facets or FIRST_BUDGET, **options)
    if C is None:
        model.set_params(C=_best_value(model, rows, "C", UNION_CS, "C"))
    if facets is None:
        model.set_params(n_facets=_best_value(model, rows, "n_facets", UNION_BUDGETS, "cells"))
    return _fitted(model.set_params(verbose=True), rows)


def _fitted(model: Any, rows: Tuning) -> Any:
    with stage("trial fit"):
        return model.fit(rows.X, rows.y, rows.weights)


def _search(search: Any, rows: Tuning, subject: str) -> Any:
    search.set_params(scoring=rows.scoring)
    groups = None
    if not rows.splitter.is_random:
        search.set_params(cv=rows.splitter.folds(rows.y))
        # Given groups, a search keeps every row of a long table, where a sample would not match these folds.
        groups = rows.splitter.times if rows.splitter.groups is None else rows.splitter.groups
    with stage(f"choosing {subject}"):
        return search.fit(rows.X, rows.y, sample_weight=rows.weights, groups=groups)


def _best_value(model: Any, rows: Tuning, name: str, values: Sequence[float], subject: str) -> float:
    folds = rows.splitter.folds(rows.y)
    means = []
    with stage(f"choosing {subject}"), counting_bar(len(values), True, "cross-validating") as count:
        for value in values:
            trial = clone(model).set_params(**{name: value})
            means.append(count(np.mean([_score(trial, rows, fold) for fold in folds])))
    return values[int(np.argmax(means))]


def _score(model: Any, rows: Tuning, fold: Split) -> float:
    train, test = fold
    weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
    model.fit(rows.X[train], rows.y[train], weights[train])
    return get_scorer(rows.scoring or "accuracy")(model, rows.X[test], rows.y[test], sample_weight=weights[test])
