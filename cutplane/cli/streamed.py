"""``fit`` for a long table: the settings are chosen on a sample, and the fits and the figures cover every row."""

import argparse
import warnings
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from cutplane.arrays import Bools
from cutplane.cli import alarms
from cutplane.cli.batches import Batch, Batches, Choice, every_row, put_away
from cutplane.cli.encoding import encoded
from cutplane.cli.filling import Filling
from cutplane.cli.learned import Learned, classes_of, learned_from, save
from cutplane.cli.models import Tuning, chosen, directions
from cutplane.cli.reporting import Outcomes, outcomes_of, print_held_out, print_model, print_table
from cutplane.cli.saved import find_label
from cutplane.cli.splitting import HELD_OUT, Divide
from cutplane.progress import stage
from cutplane.region.parts import AnyRegion
from cutplane.solver.stream.thresholds import SAMPLE_ENTRIES
from cutplane.sources.rows import rows_per_chunk
from cutplane.sources.stored import Store
from cutplane.tables.long import SAMPLE_ROWS, LongTable
from cutplane.tables.opening import Table
from cutplane.tables.training import warn_of_near_misses

HELD_PART = 0
ASIDE_PART = 1


class Task(NamedTuple):
    """The rows to learn from, and what makes them features."""

    table: Table  # a sample
    batches: Batches
    filling: Filling
    inner: str | None
    signs: list[int]

    @property
    def sample_rows(self) -> int:
        """How many to search on."""
        return min(SAMPLE_ROWS, SAMPLE_ENTRIES // len(self.filling.names))


class Sides(NamedTuple):
    """Each method marks those of a batch's rows that serve one purpose."""

    holding_out: Divide
    setting_aside: Divide | None = None  # of the rows that are left
    inner: str | None = None

    def held(self, batch: Batch) -> Bools:
        """For the held-out figures."""
        return self.holding_out.sides(batch.splitter, batch.parts)[1]

    def aside(self, batch: Batch) -> Bools:
        """To calibrate on."""
        assert self.setting_aside is not None
        rest = self.holding_out.sides(batch.splitter, batch.parts)[0]
        return rest & self.setting_aside.sides(batch.splitter, batch.parts)[1] & (batch.y == self.inner)

    def train(self, batch: Batch) -> Bools:
        """To learn from."""
        rest = self.holding_out.sides(batch.splitter, batch.parts)[0]
        if self.setting_aside is None:
            return rest
        if batch.splitter.is_random:  # as in alarms.set_aside, only inner rows are kept from the fit
            return rest & ~self.aside(batch)
        return rest & self.setting_aside.sides(batch.splitter, batch.parts)[0]


def fit_streamed(long: LongTable, store: Store, arguments: argparse.Namespace) -> None:
    """Put the rows away in the store, fit them, save the model and report on it."""
    filling = Filling.of(long.sample.X)
    signs = directions(filling.names, long.sample.header, arguments)
    with stage("reading every row"):
        batches = put_away(long.pieces, store, rows_per_chunk(np.empty((0, len(filling.names)))))
    inner = arguments.inner
    if inner is not None:
        inner = find_label(sorted(batches.counts), inner)
        warn_of_near_misses(batches.counts, inner, long.sample)
    batches = batches._replace(classes=classes_of(batches.counts, inner))
    filling = filling.checked(batches)
    task = Task(long.sample, batches, filling, inner, signs)
    route = _refit_on_all_rows if arguments.false_alarms is None else _fit_and_calibrate
    route(task, batches.sample(task.sample_rows), arguments)


def _refit_on_all_rows(task: Task, sample: Batch, arguments: argparse.Namespace) -> None:
    """The held-out figures are those of a trial fit to all the other rows."""
    sides = Sides(Divide.of(sample.splitter, np.asarray(sample.y), HELD_OUT, HELD_PART))
    with warnings.catch_warnings(action="ignore"):  # the final fit gives the same ones
        solver = _tuned(task, sample, sides.train, arguments)
        trial = _fitted(solver, task, sides.train, "trial fit in passes")
        outcomes = task.batches.each(partial(_outcomes, trial, task.filling), sides.held)
    learned = learned_from(_fitted(solver, task, every_row, "final fit"), task.filling.encoders, task.inner)
    save(learned, task.table, arguments)
    _print_fit(task, learned, every_row)
    print_held_out(sum(outcomes, Counter()), learned.labels)
    print(f"Saved {arguments.output}, refitted on all rows.")


def _fit_and_calibrate(task: Task, sample: Batch, arguments: argparse.Namespace) -> None:
    """The held-out figures are those of the saved region itself."""
    batches, inner, rate = task.batches, task.inner, arguments.false_alarms
    assert inner is not None
    sides = Sides(Divide.of(sample.splitter, np.asarray(sample.y), HELD_OUT, HELD_PART))
    rest = sample.take(sides.train(sample))
    sides = Sides(sides.holding_out, Divide.of(rest.splitter, np.asarray(rest.y), alarms.SET_ASIDE, ASIDE_PART), inner)
    aside = batches.at_most(SAMPLE_ENTRIES // len(task.filling.names), sides.aside)
    alarms.check_enough(len(aside), inner, rate)
    with warnings.catch_warnings(action="ignore"):  # the final fit gives the same ones
        solver = _tuned(task, sample, sides.train, arguments)
    learned = learned_from(_fitted(solver, task, sides.train, "final fit"), task.filling.encoders, inner)
    region = alarms.calibrated(learned.regions[0], aside, rate)
    learned = learned._replace(regions=[region])
    save(learned, task.table, arguments)
    with warnings.catch_warnings(action="ignore"):  # gaps and missed levels have had their notices
        outcomes: Outcomes = sum(batches.each(partial(_verdicts, region, learned.labels), sides.held), Counter())
    alarms.warn_if_exceeded(outcomes, inner, rate)
    _print_fit(task, learned, sides.train)
    print_held_out(outcomes, learned.labels)
    alarms.print_calibration(arguments, inner, batches.tally(sides.train).total(), len(aside))


def _tuned(task: Task, sample: Batch, train: Choice, arguments: argparse.Namespace) -> Any:
    """The sample is weighted to stand for all the rows, since the best C depends on how many there are."""
    rows = sample.take(train(sample))
    y = np.asarray(rows.y)
    sampled = Counter(y)
    counts = task.batches.tally(train)
    weights = np.array([counts[label] / sampled[label] for label in y])
    tuning = Tuning(encoded(task.filling.encoders, rows.X), y, rows.splitter.renumbered(), weights)
    return chosen(tuning, task.inner, task.signs, arguments)


def _fitted(solver: Any, task: Task, choice: Choice, name: str) -> Any:
    source = task.batches.source(choice, task.filling.features, task.filling.names)
    with stage(name):
        return clone(solver).fit(source, None)


def _print_fit(task: Task, learned: Learned, fitted: Choice) -> None:
    def over_rows(function: Callable[[pd.DataFrame, Any], Any]) -> list[Any]:
        with warnings.catch_warnings(action="ignore"):  # gaps and missed levels have had their notices
            return task.batches.each(partial(_on_rows, function), fitted)

    print_table(task.batches.counts.total(), task.table.X.columns)
    print_model(learned.estimator, learned.regions, learned.labels, over_rows)


def _on_rows(function: Callable[[pd.DataFrame, Any], Any], batch: Batch) -> Any:
    return function(batch.X, batch.y)


def _outcomes(model: Any, filling: Filling, batch: Batch) -> Outcomes:
    return outcomes_of(batch.y, model.predict(pd.DataFrame(filling.features(batch.X), columns=filling.names)))


def _verdicts(region: AnyRegion, labels: list[str], batch: Batch) -> Outcomes:
    return outcomes_of(batch.y, np.where(region.contains(batch.X), *labels))
