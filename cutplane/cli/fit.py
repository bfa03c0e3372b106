"""Learn a region from a table, and save it in the table's own units."""

import argparse
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cutplane.arrays import Floats
from cutplane.cli.saved import check_output, find_label
from cutplane.cli.tables import Table, add_format_arguments, read_table
from cutplane.estimators.inputs import check_magnitude
from cutplane.estimators.parameters import RULES, check_parameters
from cutplane.estimators.polytope_cv import PolytopeSolverCV
from cutplane.estimators.polytope_solver import PolytopeSolver
from cutplane.estimators.units import polytope_of
from cutplane.region import storage

BUDGETS = (1, 2, 4, 8, 16, 32)
FIRST_BUDGET = 8  # at which the side and a rough C are chosen
FEWEST_ROWS = 4  # of a class: one to hold out, and one for each fold


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Whatever is not given is cross-validated."""
    parser.add_argument("file", type=Path, help="a table with a header, or a file in LIBSVM format")
    parser.add_argument("--target", metavar="COL", help="the column of labels; LIBSVM files need none")
    parser.add_argument("--inner", metavar="LABEL", help="the class inside; by default, whichever does better")
    parser.add_argument("-C", type=float, metavar="X", help="the cost of slack; cross-validated by default")
    parser.add_argument("--facets", type=int, metavar="K", help="the most facets; cross-validated by default")
    parser.add_argument("--ignore", action="append", default=[], metavar="COL", help="leave a column out; may repeat")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL.json")
    add_format_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    """Choose the settings on three quarters of the rows, measure on the rest, and save a fit to all of them."""
    check_output(arguments.output, arguments.file)
    check_parameters({"n_facets": arguments.facets} | ({} if arguments.C is None else {"C": arguments.C}), RULES)
    table = read_table(arguments.file, arguments, target=arguments.target, names=None, needs_labels=True)
    X, y, inner = _task(table, arguments.inner)
    X_train, X_held, y_train, y_held = train_test_split(
        X, y, test_size=0.25, stratify=pd.factorize(y)[0], random_state=0
    )
    scaler = StandardScaler().fit(X_train)
    with warnings.catch_warnings(action="ignore"):  # the final fit gives the same ones
        solver = _chosen(scaler.transform(X_train), y_train, inner, arguments.C, arguments.facets)
    wrong = solver.predict(scaler.transform(X_held)) != y_held
    model = make_pipeline(StandardScaler(), clone(solver)).fit(X, y)
    final = model[-1]
    labels = sorted(final.classes_, key=lambda label: label != getattr(final, "inner_class_", label))
    regions = [polytope_of(model, label) for label in (labels if len(labels) > 2 else labels[:1])]
    storage.write(
        arguments.output, storage.Record([(r.A, r.b) for r in regions], table.names, tuple(labels), table.target)
    )

    print(f"{len(y):,} rows; features: {', '.join(table.names[:12])}{', ...' * (len(table.names) > 12)}")
    print(f"inner class: {labels[0] if len(regions) == 1 else 'each has its own polytope'}\nC: {final.C:.4g}")
    print(
        f"facets: {', '.join(str(region.n_facets) for region in regions)}\ngap: {final.dual_gap_:.1e} ({final.status_})"
    )
    for label in labels:
        mine = wrong[y_held == label]
        print(f"held-out error of class {label}: {mine.mean():.2%} ({mine.sum()} of {len(mine)})")
    print(f"Saved {arguments.output}, refitted on all rows.")


def _task(table: Table, inner: str | None) -> tuple[Floats, Any, str | None]:
    """The rows in an order that does not depend on the file's. With ``--inner``, all other classes become one."""
    check_magnitude(table.X, "The table")
    y = table.y
    labels = sorted(set(table.y))
    if inner is not None:
        inner = find_label(labels, inner)
        y = np.where(y == inner, y, f"not {inner}") if len(labels) > 2 else y
    classes, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    if len(classes) < 2:
        raise ValueError(f"Every row has the label {classes[0]!r}. A fit needs at least two classes.")
    if counts.min() < FEWEST_ROWS:
        raise ValueError(
            f"Class {classes[counts.argmin()]!r}, one of {len(classes)}, has only {counts.min()} of the "
            f"{FEWEST_ROWS} rows that a class needs. Correct that label, or check --target."
        )
    order = np.lexsort([codes, *table.X.T])
    return table.X[order], y[order], inner


def _chosen(X: Floats, y: Any, inner: str | None, C: float | None, facets: int | None) -> PolytopeSolver:
    """Search in two stages, which takes a fraction of the whole grid's time."""
    if C is not None and facets is not None and (inner is not None or np.isinf(C)):
        return PolytopeSolver(C, n_facets=facets, inner=inner or "auto", verbose=True).fit(X, y)
    if C is not None and np.isinf(C):
        raise ValueError("-C inf cannot be cross-validated, so it needs --facets.")
    search = PolytopeSolverCV(
        4 if C is None else [C], n_facets=facets or FIRST_BUDGET, inner=inner or "auto", verbose=True
    )
    search.fit(X, y)
    if facets is None:
        Cs = [search.C_ / 3, search.C_ * 3] if C is None else [C]
        search.set_params(Cs=Cs, n_facets=BUDGETS, inner=getattr(search, "inner_class_", None)).fit(X, y)
    return search.best_estimator_
