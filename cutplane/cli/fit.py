"""Learn a region from a table, and save it in the table's own units."""

import argparse
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from cutplane.arrays import Ints
from cutplane.cli import alarms
from cutplane.cli.encoding import encoded, encoders_for, feature_names, with_gap_markers
from cutplane.cli.formats import add_format_arguments, format_of
from cutplane.cli.models import Tuning, add_model_arguments, check_model_arguments, chosen, directions
from cutplane.cli.reporting import outcomes_of, print_held_out, print_model, print_table
from cutplane.cli.saved import check_output, find_label
from cutplane.cli.splitting import Splitter
from cutplane.estimators.base.inputs import check_magnitude, check_size
from cutplane.folding.regions import region_of
from cutplane.progress import stage
from cutplane.region.io import storage
from cutplane.region.parts import AnyRegion, features_of, form_of
from cutplane.tables.layout import Roles
from cutplane.tables.neighbours import warn_of_alike_neighbours
from cutplane.tables.opening import Table
from cutplane.tables.training import read_training, warn_of_near_misses

FEWEST_ROWS = 4  # of a class: one to hold out, and one for each fold
# Scripts may use these, though each also starts another flag.
ABBREVIATIONS: list[tuple[str, type, list[str]]] = [
    ("target", str, ["--t"]),
    ("inner", str, ["--in"]),
    ("decimal", str, ["--d", "--de", "--dec"]),
    ("facets", int, ["--f", "--fa"]),
]


class Task(NamedTuple):
    """The rows to learn from, and how they may be split."""

    X: pd.DataFrame
    y: Any
    inner: str | None
    splitter: Splitter


class Learned(NamedTuple):
    """A fit, with its regions in the table's units."""

    estimator: Any
    labels: list[str]  # the inner one first
    regions: list[AnyRegion]  # one for two classes, and otherwise one for each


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
    parser.add_argument(
        "--gaps", action="append", metavar="WORD", help="a marker of gaps, in place of NA, ? and the like; may repeat"
    )
    parser.add_argument("--skip-unlabelled", action="store_true", help="leave out the rows that have no label")
    parser.add_argument("--group", metavar="COL", help="keep rows with the same value on one side of every split")
    parser.add_argument("--time", metavar="COL", help="test on later rows than are learned from; '#0' is file order")
    parser.add_argument(
        "--false-alarms", type=float, metavar="RATE", help="turn away at most this share of the --inner class"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL.json")
    add_format_arguments(parser)
    for name, kind, flags in ABBREVIATIONS:
        parser.add_argument(*flags, dest=name, type=kind, default=argparse.SUPPRESS, help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> None:
    """Hold some rows out, choose the settings on the rest, and save a region."""
    check_output(arguments.output, arguments.file)
    check_model_arguments(arguments)
    alarms.check_rate(arguments)
    roles = Roles(**{name: getattr(arguments, name) for name in Roles._fields})
    table = read_training(arguments.file, format_of(arguments), roles)
    task = _task(table, arguments.inner)
    if task.splitter.is_random:
        warn_of_alike_neighbours(table)
    route = _refit_on_all_rows if arguments.false_alarms is None else _fit_and_calibrate
    route(table, task, arguments)


def _refit_on_all_rows(table: Table, task: Task, arguments: argparse.Namespace) -> None:
    """The held-out figures are those of a trial fit with the same settings."""
    train, held = task.splitter.hold_out(task.y)
    with warnings.catch_warnings(action="ignore"):  # the final fit gives the same ones
        encoders, solver = _tuned(table, task, train, arguments)
        predicted = solver.predict(encoded(encoders, task.X.iloc[held]))
    learned = _learned(solver, task, np.arange(len(task.y)), arguments)
    _save(learned, table, arguments)
    print_table(len(task.y), task.X.columns)
    print_model(learned.estimator, learned.regions, learned.labels, lambda count: [count(task.X, task.y)])
    print_held_out(outcomes_of(task.y[held], predicted), learned.labels)
    print(f"Saved {arguments.output}, refitted on all rows.")


def _fit_and_calibrate(table: Table, task: Task, arguments: argparse.Namespace) -> None:
    """The held-out figures are those of the saved region itself."""
    X, y, inner, splitter = task
    rate = arguments.false_alarms
    assert inner is not None
    rest, held = splitter.hold_out(y)
    train, aside = alarms.set_aside(y, rest, splitter, inner, rate)
    with warnings.catch_warnings(action="ignore"):  # the final fit gives the same ones
        _, solver = _tuned(table, task, train, arguments)
    learned = _learned(solver, task, train, arguments)
    region = alarms.calibrated(learned.regions[0], X.iloc[aside], rate)
    _save(learned._replace(regions=[region]), table, arguments)
    with warnings.catch_warnings(action="ignore"):  # reading the table has told of its gaps
        inside = region.contains(X.iloc[held])
    outcomes = outcomes_of(y[held], np.where(inside, *learned.labels))
    alarms.warn_if_exceeded(outcomes, inner, rate)
    print_table(len(y), X.columns)
    print_model(learned.estimator, [region], learned.labels, lambda count: [count(X.iloc[train], y[train])])
    print_held_out(outcomes, learned.labels)
    alarms.print_calibration(arguments, inner, len(train), len(aside))


def _tuned(table: Table, task: Task, rows: Ints, arguments: argparse.Namespace) -> tuple[list[Any], Any]:
    """The encoders and the chosen estimator, fitted to these rows alone."""
    signs = directions(feature_names(task.X), table.header, arguments)
    X = task.X.iloc[rows]
    encoders = [encoder.fit(X) for encoder in encoders_for(task.X)]
    tuning = Tuning(encoded(encoders, X), task.y[rows], task.splitter.take(rows))
    return encoders, chosen(tuning, task.inner, signs, arguments)


def _learned(solver: Any, task: Task, rows: Ints, arguments: argparse.Namespace) -> Learned:
    X = task.X.iloc[rows]
    encoders = [encoder.fit(X) for encoder in encoders_for(task.X)]
    named = pd.DataFrame(encoded(encoders, X), columns=feature_names(task.X))  # so that a warning can name a column
    with stage("final fit"):
        final = clone(solver).fit(named, task.y[rows])
    labels = list(final.classes_)
    first = task.inner
    if first is None and len(labels) == 2 and not arguments.union:
        first = final.inner_class_
    labels.sort(key=lambda label: label != first)
    with_regions = labels if len(labels) > 2 else labels[:1]
    model = make_pipeline(*encoders, final)
    return Learned(final, labels, [region_of(model, label) for label in with_regions])


def _save(learned: Learned, table: Table, arguments: argparse.Namespace) -> None:
    forms = [form_of(region) for region in learned.regions]
    features = with_gap_markers(features_of(learned.regions[0]), arguments.gaps)
    storage.write(arguments.output, storage.Record(forms, features, tuple(learned.labels), table.target))


def _task(table: Table, inner: str | None) -> Task:
    """The rows in an order that does not depend on the file's. With ``--inner``, all other classes become one."""
    X, y = table.X, table.y
    check_size(len(X), len(feature_names(X)), "With a feature for each level, the table")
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
    return Task(X.iloc[order], y[order], inner, Splitter(table.groups, table.times).take(order))
