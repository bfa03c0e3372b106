"""Learn a region from a table, and save it in the table's own units."""

import argparse
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from cutplane.arrays import Floats
from cutplane.cli.formats import add_format_arguments, format_of
from cutplane.cli.models import add_model_arguments, check_model_arguments, chosen, directions
from cutplane.cli.saved import check_output, find_label
from cutplane.estimators.base.inputs import check_magnitude, check_size
from cutplane.folding.regions import region_of
from cutplane.region.base import Region
from cutplane.region.io import storage
from cutplane.region.parts import features_of, form_of
from cutplane.region.polytope import Polytope
from cutplane.region.text import rules
from cutplane.schema.columns import Category
from cutplane.schema.features import Features
from cutplane.tables.cells import GAP_SPELLINGS
from cutplane.tables.opening import Table
from cutplane.tables.training import Roles, read_training, warn_of_near_misses

FEWEST_ROWS = 4  # of a class: one to hold out, and one for each fold
HELD_OUT = 0.25
SHOWN_NAMES = 12
PARTS = {"polytope": "facets", "union": "cells", "lifted": "terms"}
# Scripts may use these, though each also starts another flag.
ABBREVIATIONS = {"target": ["--t"], "inner": ["--in"], "decimal": ["--d", "--de", "--dec"]}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Whatever is not given is cross-validated."""
    parser.add_argument("file", type=Path, help="a table, or a file in LIBSVM format")
    parser.add_argument("--target", metavar="COL", help="the column of labels, by name or as #N; LIBSVM needs none")
    parser.add_argument("--inner", metavar="LABEL", help="the class inside; by default, whichever does better")
    add_model_arguments(parser)
    parser.add_argument("--ignore", action="append", default=[], metavar="COL", help="leave a column out; may repeat")
    parser.add_argument(
        "--category", action="append", default=[], metavar="COL", help="read numbers as levels; may repeat"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL.json")
    add_format_arguments(parser)
    for name, flags in ABBREVIATIONS.items():
        parser.add_argument(*flags, dest=name, default=argparse.SUPPRESS, help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> None:
    """Choose the settings on three quarters of the rows, measure on the rest, and save a fit to all of them."""
    check_output(arguments.output, arguments.file)
    check_model_arguments(arguments)
    roles = Roles(arguments.target, arguments.ignore, arguments.category)
    table = read_training(arguments.file, format_of(arguments), roles)
    X, y, inner = _task(table, arguments.inner)
    X_train, X_held, y_train, y_held = train_test_split(
        X, y, test_size=HELD_OUT, stratify=pd.factorize(y)[0], random_state=0
    )
    signs = directions(_feature_names(X), table.header, arguments)
    with warnings.catch_warnings(action="ignore"):  # the final fit gives the same ones
        encoders = [encoder.fit(X_train) for encoder in _encoders(X)]
        solver = chosen(_encoded(encoders, X_train), y_train, inner, signs, arguments)
        wrong = solver.predict(_encoded(encoders, X_held)) != y_held
    encoders = [encoder.fit(X) for encoder in _encoders(X)]
    named = pd.DataFrame(_encoded(encoders, X), columns=_feature_names(X))  # so that a warning can name a column
    final = clone(solver).fit(named, y)
    model = make_pipeline(*encoders, final)
    labels = list(final.classes_)
    first = inner
    if first is None and len(labels) == 2 and not arguments.union:
        first = final.inner_class_
    labels.sort(key=lambda label: label != first)
    with_regions = labels if len(labels) > 2 else labels[:1]
    regions = [region_of(model, label) for label in with_regions]
    features = _with_gap_markers(features_of(regions[0]))
    record = storage.Record([form_of(region) for region in regions], features, tuple(labels), table.target)
    storage.write(arguments.output, record)

    names = list(X.columns)
    if len(names) > SHOWN_NAMES:
        names[SHOWN_NAMES:] = ["..."]
    print(f"{len(y):,} rows; features: {', '.join(names)}")
    _print_model(final, regions, labels)
    for label in labels:
        mine = wrong[y_held == label]
        print(f"held-out error of class {label}: {mine.mean():.2%} ({mine.sum()} of {len(mine)})")
    print(f"Saved {arguments.output}, refitted on all rows.")


def _with_gap_markers(features: Features) -> Features:
    """So that the model also fills a category's gaps where another program has read the table."""
    if features.columns is None:
        return features
    markers = (None, *GAP_SPELLINGS)
    columns = (each._replace(markers=markers) if isinstance(each, Category) else each for each in features.columns)
    return features._replace(columns=tuple(columns))


def _print_model(final: Any, regions: Sequence[Region], labels: list[str]) -> None:
    forms = [form_of(region) for region in regions]
    for label, region, form in zip(labels, regions, forms, strict=False):
        text = rules(form.facets, features_of(region)) if isinstance(region, Polytope) else region
        print(f"class {label}: {text}")
    noun = PARTS[storage.kind_of(forms[0])]
    sizes = [form.own.size or form.terms.size or form.facets.size for form in forms]
    print(f"inner class: {labels[0] if len(regions) == 1 else 'each has its own region'}")
    print(f"C: {final.C:.4g}")
    print(f"{noun}: {', '.join(map(str, sizes))}")
    print(f"gap: {final.dual_gap_:.1e} ({final.status_})")


def _task(table: Table, inner: str | None) -> tuple[pd.DataFrame, Any, str | None]:
    """The rows in an order that does not depend on the file's. With ``--inner``, all other classes become one."""
    X, y = table.X, table.y
    check_size(len(X), len(_feature_names(X)), "With a feature for each level, the table")
    sortable = X.apply(lambda column: column if column.dtype != object else pd.factorize(column, sort=True)[0])
    check_magnitude(np.nan_to_num(sortable.to_numpy()), "The table")
    if inner is not None:
        labels = sorted(set(y))
        inner = find_label(labels, inner)
        warn_of_near_misses(table, inner)
        y = np.where(y == inner, y, f"not {inner}") if len(labels) > 2 else y
    classes, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    if len(classes) < 2:
        raise ValueError(f"Every row has the label {classes[0]!r}. A fit needs at least two classes.")
    if counts.min() < FEWEST_ROWS:
        raise ValueError(
            f"Class {classes[counts.argmin()]!r}, one of {len(classes)}, has only {counts.min()} of the "
            f"{FEWEST_ROWS} rows that a class needs. Correct that label, or check --target."
        )
    order = np.lexsort([codes, *sortable.to_numpy().T])
    return X.iloc[order], y[order], inner


def _encoders(X: pd.DataFrame) -> list[ColumnTransformer]:
    """The step that fills gaps, and gives the numbers and then an indicator for each level. Clean numbers need none."""
    numbers, texts = _by_kind(X)
    if not texts and X.notna().all(axis=None):
        return []
    levels = [sorted(X[name].dropna().unique()) for name in texts]  # the same for any part of the rows
    one_hot = OneHotEncoder(categories=levels, handle_unknown="ignore", sparse_output=False)
    for_numbers = SimpleImputer(strategy="median", keep_empty_features=True)
    for_texts = make_pipeline(SimpleImputer(strategy="most_frequent", keep_empty_features=True), one_hot)
    return [ColumnTransformer([("numbers", for_numbers, numbers), ("texts", for_texts, texts)])]


def _encoded(encoders: list[ColumnTransformer], X: pd.DataFrame) -> Floats:
    for encoder in encoders:
        X = encoder.transform(X)
    return np.asarray(X, dtype=np.float64)


def _feature_names(X: pd.DataFrame) -> list[str]:
    """In the encoder's order."""
    numbers, texts = _by_kind(X)
    return numbers + [f"{name}={level}" for name in texts for level in sorted(X[name].dropna().unique())]


def _by_kind(X: pd.DataFrame) -> tuple[list[str], list[str]]:
    is_text = X.dtypes == np.dtype(object)
    return X.columns[~is_text].tolist(), X.columns[is_text].tolist()
