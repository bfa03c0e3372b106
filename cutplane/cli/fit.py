"""Learn a region from a table, and save it in the table's own units."""

import argparse
import warnings
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from cutplane.arrays import Ints
from cutplane.cli import alarms
from cutplane.cli.encoding import encoded, encoders_for, feature_names
from cutplane.cli.formats import FILE_HELP, add_format_arguments, format_of
from cutplane.cli.learned import Learned, classes_of, learned_from, save
from cutplane.cli.models import Tuning, add_model_arguments, check_model_arguments, chosen, directions
from cutplane.cli.reporting import outcomes_of, print_held_out, print_model, print_table
from cutplane.cli.routes import fit_by_size
from cutplane.cli.saved import MODEL, check_output, check_own, find_label
from cutplane.cli.splitting import Splitter
from cutplane.estimators.base.inputs import check_magnitude, check_size
from cutplane.progress import stage
from cutplane.tables.layout import Roles
from cutplane.tables.long import Reading
from cutplane.tables.neighbours import warn_of_alike_neighbours
from cutplane.tables.opening import Table
from cutplane.tables.training import warn_of_near_misses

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


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Whatever is not given is cross-validated."""
    parser.add_argument("file", type=Path, help=f"a table: {FILE_HELP}")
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
    parser.add_argument("--scheduler", metavar="ADDRESS", help="stream the rows on this Dask cluster")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL.json")
    add_format_arguments(parser)
    for name, kind, flags in ABBREVIATIONS:
        parser.add_argument(*flags, dest=name, type=kind, default=argparse.SUPPRESS, help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> None:
    """Hold some rows out, choose the settings on the rest, and save a region."""
    check_output(arguments.output, arguments.file)
    check_own(arguments.output, MODEL, "Give -o another name.")
    check_model_arguments(arguments)
    alarms.check_rate(arguments)
    roles = Roles(**{name: getattr(arguments, name) for name in Roles._fields})
    reading = Reading(arguments.file, format_of(arguments), roles)
    fit_by_size(reading, arguments, lambda table: _fit_in_memory(table, arguments))


def _fit_in_memory(table: Table, arguments: argparse.Namespace) -> None:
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
    learned = _learned(solver, task, np.arange(len(task.y)))
    save(learned, table, arguments)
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
    learned = _learned(solver, task, train)
    region = alarms.calibrated(learned.regions[0], X.iloc[aside], rate)
    save(learned._replace(regions=[region]), table, arguments)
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


def _learned(solver: Any, task: Task, rows: Ints) -> Learned:
    X = task.X.iloc[rows]
    encoders = [encoder.fit(X) for encoder in encoders_for(task.X)]
    named = pd.DataFrame(encoded(encoders, X), columns=feature_names(task.X))  # so that a warning can name a column
    with stage("final fit"):
        final = clone(solver).fit(named, task.y[rows])
    return learned_from(final, encoders, task.inner)


def _task(table: Table, inner: str | None) -> Task:
    """The rows in an order that does not depend on the file's. With ``--inner``, all other classes become one."""
    X, y = table.X, table.y
    check_size(len(X), len(feature_names(X)), "With a feature for each level, the table")
    sortable = X.apply(lambda column: column if column.dtype != object else pd.factorize(column, sort=True)[0])
    check_magnitude(np.nan_to_num(sortable.to_numpy()), "The table")
    counts = Counter(y)
    if inner is not None:
        inner = find_label(sorted(counts), inner)
        warn_of_near_misses(Counter(table.y), inner, table)
    y = pd.Series(y).map(classes_of(counts, inner)).to_numpy()
    codes = pd.factorize(y, sort=True)[0]
    order = np.lexsort([codes, *sortable.to_numpy().T])
    return Task(X.iloc[order], y[order], inner, Splitter(table.groups, table.times).take(order))
