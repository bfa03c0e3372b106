"""Encoded rows made ready for the solver, once: merged, sorted, filled and scaled."""

import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints, check_size
from cutplane.estimators.base.basis import Basis, Moments, level_shares, with_fills, with_statistics
from cutplane.estimators.base.coding import coded
from cutplane.estimators.base.inputs import STREAMED_MODELS, Given
from cutplane.estimators.base.knots import with_knots
from cutplane.estimators.base.labels import check_magnitude, class_factors
from cutplane.estimators.base.scaling import Scaling, has_common_scale, wild_warning
from cutplane.estimators.base.streaming import ChunkReader
from cutplane.schema.coordinates import Layout
from cutplane.schema.features import Extent, Features
from cutplane.schema.inference import Schema, about_left_out
from cutplane.solver.core.clusters import mean, sums
from cutplane.solver.core.coded import Coded
from cutplane.solver.core.rows import Rows, distinct_counts, distinct_rows
from cutplane.solver.stream.stream import Stream
from cutplane.sources.rows import picked

CENTRE_ROWS = 10_000

SizeCheck = Callable[[Any, Ints, int], None]  # it gets the classes, their counts of rows and the number of features


class Labelled(NamedTuple):
    """A classifier's training data."""

    given: Given
    classes: Any  # those that have weight
    rows: Rows  # their sources are places in ``given``
    places: Ints  # of each given row among the rows
    basis: Basis
    features: Features  # with their means and spreads, in raw units
    wild_counts: Any = ()  # of the cells of each column
    stream: Stream | None = None  # if there is one, the rows are only its sample

    def points(self, rows: Rows | None = None) -> Any:
        """The rows, or these of them, in the solver's coordinates but not centred."""
        rows = rows or self.rows
        if isinstance(rows.X, Coded):
            return rows.X + rows.centre
        return self.basis.points(self.given.table[rows.source])

    def notices(self) -> list[Warning]:
        """About columns that are left out, and about wild values. A stream's are counted as it is read."""
        reader = self.stream and self.stream.reader
        counts = reader.wild_counts if isinstance(reader, ChunkReader) else self.wild_counts
        return column_notices(self.given.schema, counts)

    def fold(self, train: Ints) -> "Labelled":
        """Only these of the given rows, in the same coordinates."""
        weights = self.given.weights
        trained = sums(weights[train], self.places[train], len(self.rows.X))
        shares = trained / _totals(weights, self.places)
        rows = self.rows._replace(copies=self.rows.copies * shares, costs=self.rows.costs * shares)
        rows = rows.take(np.flatnonzero(shares))
        present, labels = np.unique(rows.labels, return_inverse=True)
        return self._replace(classes=self.classes[present], rows=rows._replace(labels=labels), stream=None)

    def one_against_rest(self, inner: int) -> "Labelled":
        """With the label 0 for the class ``inner``, whose rows come first, and 1 for all others.

        Among several classes the two sides are balanced, or a class that overlaps the rest would be given up. The
        factors are the square roots of those that would make the sides equal, which cost accuracy on distinct classes.
        """
        rows = self.rows.one_against_rest(inner)
        stream = self.stream and self.stream.one_against_rest(inner)
        if len(self.classes) > 2:
            by_count = rows.copies.sum() / (2 * sums(rows.copies, rows.labels))
            by_cost = rows.costs.sum() / (2 * sums(rows.costs, rows.labels))
            factors = np.sqrt(min(by_count, by_cost, key=np.max))  # so that class weights are not undone, or doubled
            rows = rows.reweighted(factors)
            stream = stream and stream.reweighted(factors)
        return self._replace(rows=rows, stream=stream)


def labelled(estimator: Any, given: Given, check: SizeCheck | None = None, pieces: int = 1) -> Labelled:
    """For a classifier. ``check`` runs before anything is copied or sorted."""
    totals = _totals(given.weights, given.labels)
    classes = given.classes[totals > 0]
    if len(classes) < 2:
        reason = "" if given.weights.all() else " among the rows of positive weight"
        raise ValueError(f"y holds only one class{reason}: {classes.tolist()[0]!r}. A fit needs at least two.")
    renumbered = ((totals > 0).cumsum() - 1).clip(min=0)
    labels = renumbered[given.labels]
    if check is not None:
        _check_counts(check, classes, given, labels, pieces)
    data = prepared(estimator, given, classes, labels, pieces)
    factors = class_factors(estimator.class_weight, classes.tolist(), totals[totals > 0], given.classes)
    rows = data.rows.reweighted(factors)
    if given.unread is None:
        return data._replace(rows=rows)
    source, _, checksum, indices = given.unread
    schema = given.schema if indices is None else None
    spellings = given.classes.tolist() if indices is None else range(len(given.classes))
    places = dict(zip(spellings, renumbered.tolist(), strict=True))
    reader = ChunkReader(schema, places, factors, data.basis, rows.centre, [checksum])
    stream = Stream(source, reader, rows, np.arange(len(classes)), indices)
    return data._replace(rows=rows, stream=stream)


def prepared(estimator: Any, given: Given, classes: Any, labels: Ints, pieces: int = 1) -> Labelled:
    """Rows merge only if they have the same label in ``given``. Wild values are judged by these ``labels``."""
    schema = given.schema
    source, copies, places = given.merged or distinct_rows(given.table, given.labels, given.weights)
    table = picked(given.table, source)
    own = labels[source]
    layout = with_fills(schema.layout, table, copies)
    moments = plain = Moments.of(table, layout, own, copies)
    ends = np.array(given.profile[-2:])[:, list(schema.places)]
    extent = Extent(*np.nan_to_num(ends, posinf=0, neginf=0))
    if pieces > 1:
        layout = with_knots(layout, table, own, copies, extent, pieces)
    scaling = None
    counts: Any = ()
    weights = copies
    if _standardizes(estimator.standardize, moments, layout):
        scaling = Scaling.of(table, layout.numbers, own, copies, extent)
        weights = copies * scaling.discounts(table, own).factors
        extent = scaling.tame_extent(table, own, extent)
    if (weights != copies).any():
        assert scaling is not None
        moments = Moments.of(table, layout, own, weights)
        if np.isfinite(getattr(estimator, "C", 1.0)):  # or else there is no slack to discount
            used = slice(None) if given.weights.all() else given.weights > 0
            counts = scaling.discounts(given.table[used], labels[used]).counts  # with repeated rows
            copies = weights
    features = Features.of_columns(layout.columns, schema.names is not None)
    shares = level_shares(table, layout, weights)
    features = with_statistics(features, moments, extent, shares, fewest=np.bincount(own).min())
    basis = Basis(layout, scaling)
    if scaling is not None:
        check_magnitude((np.array(extent) - scaling.centre) / scaling.scale, "X, once standardized,")
    if given.is_coded:
        X = coded(table, basis, moments.means, plain.spreads)
        step = 1 + len(X) // CENTRE_ROWS
        centre = mean(X[::step], copies[::step])
        rows = Rows(X + -centre, own, copies, copies, source, centre)
    else:
        check_size(len(table), layout.width, "X", STREAMED_MODELS)
        points = basis.points(table)
        check_magnitude(points, "X, once standardized,")
        rows = Rows.centred(points, own, copies, source)
    return Labelled(given, classes, rows, places, basis, features, counts)


def column_notices(schema: Schema, wild_counts: Any, fate: str = "discounted") -> list[Warning]:
    """About the columns that are left out, and those that have wild cells."""
    left_out = [UserWarning(about_left_out(schema.left_out))] if schema.left_out else []
    names = schema.names and [column.name for column in schema.columns]
    return [*left_out, *wild_warning(wild_counts, names, fate)]


def _totals(weights: Floats, places: Ints) -> Floats:
    """Sums of floats depend on their order, and these must not depend on that of the rows."""
    by_size = np.argsort(weights) if np.ptp(weights) else slice(None)
    return sums(weights[by_size], places[by_size])


def _standardizes(setting: bool | str, moments: Moments, layout: Layout) -> bool:
    """What ``standardize`` comes to for these rows. Ramps have no units, so the numbers beside them must have none."""
    if setting != "auto":
        return bool(setting)
    return bool(layout.bends) or not has_common_scale(
        moments.spreads[layout.numbers], moments.are_flags[layout.numbers]
    )


def _check_counts(check: SizeCheck, classes: Any, given: Given, labels: Ints, pieces: int) -> None:
    """Copies of a row count once, but finding them takes time that only a problem past a limit needs to spend."""
    width = given.schema.most_features(pieces)
    with contextlib.suppress(ValueError):
        return check(classes, np.bincount(labels[given.weights > 0]), width)
    return check(classes, distinct_counts(given.table, labels, given.weights), width)
