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
from cutplane.cli.models import add_model_arguments, check_model_arguments, chosen
from cutplane.cli.saved import check_output, find_label
from cutplane.cli.tables import Table, add_format_arguments, read_table
from cutplane.estimators.inputs import check_magnitude
from cutplane.estimators.units import region_of
from cutplane.region import storage
from cutplane.region.features import Features

FEWEST_ROWS = 4  # of a class: one to hold out, and one for each fold


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Whatever is not given is cross-validated."""
    parser.add_argument("file", type=Path, help="a table with a header, or a file in LIBSVM format")
    parser.add_argument("--target", metavar="COL", help="the column of labels; LIBSVM files need none")
    parser.add_argument("--inner", metavar="LABEL", help="the class inside; by default, whichever does better")
    add_model_arguments(parser)
    parser.add_argument("--ignore", action="append", default=[], metavar="COL", help="leave a column out; may repeat")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL.json")
    add_format_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    """Choose the settings on three quarters of the rows, measure on the rest, and save a fit to all of them."""
    check_output(arguments.output, arguments.file)
    check_model_arguments(arguments)
    table = read_table(arguments.file, arguments, target=arguments.target, names=None, needs_labels=True)
    X, y, inner = _task(table, arguments.inner)
    X_train, X_held, y_train, y_held = train_test_split(
        X, y, test_size=0.25, stratify=pd.factorize(y)[0], random_state=0
    )
    scaler = StandardScaler().fit(X_train)
    with warnings.catch_warnings(action="ignore"):  # the final fit gives the same ones
        solver = chosen(scaler.transform(X_train), y_train, inner, table.names, arguments)
    wrong = solver.predict(scaler.transform(X_held)) != y_held
    model = make_pipeline(StandardScaler(), clone(solver)).fit(X, y)
    final = model[-1]
    first = inner or getattr(final, "inner_class_", final.classes_[0])
    labels = sorted(final.classes_, key=lambda label: label != first)
    regions = [region_of(model, label) for label in (labels if len(labels) > 2 else labels[:1])]
    features = Features(len(table.names), table.names)
    storage.write(arguments.output, storage.Record([r._form for r in regions], features, tuple(labels), table.target))

    print(f"{len(y):,} rows; features: {', '.join(table.names[:12])}{', ...' * (len(table.names) > 12)}")
    print(f"inner class: {labels[0] if len(regions) == 1 else 'each has its own region'}\nC: {final.C:.4g}")
    sizes = [region._form.own.size or region._form.terms.size or region._form.facets.size for region in regions]
    print(f"{'cells' if arguments.union else 'terms' if arguments.terms else 'facets'}: {', '.join(map(str, sizes))}")
    print(f"gap: {final.dual_gap_:.1e} ({final.status_})")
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
