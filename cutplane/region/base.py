"""What every kind of region can do."""

import warnings
from collections.abc import Callable, Mapping
from functools import partial
from numbers import Integral
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from cutplane.arrays import Bools, Floats, Ints
from cutplane.region import calibration
from cutplane.region.form import Form, Parts, Scores
from cutplane.region.intersection import intersection
from cutplane.region.io import storage
from cutplane.region.markers import markers_as_gaps
from cutplane.region.optimize import extent, ranges, repair
from cutplane.region.optimize.blame import typical_insider
from cutplane.region.optimize.cheapest import cheapest
from cutplane.region.table.contributions import NO_EVIDENCE, contribution_table, contributions
from cutplane.region.table.summary import summary
from cutplane.schema.coordinates import Points, warn_of_lacking
from cutplane.schema.features import Features
from cutplane.sources import by_chunks


class Region:
    """A set of points that never changes. It may be unbounded or empty."""

    __slots__ = ("_features", "_form", "_held")
    _features: Features
    _form: Form
    _held: Bools

    def __init__(self) -> None:
        raise TypeError(f"A {type(self).__name__} comes from cutplane.region_of(model) or cutplane.load(path).")

    @classmethod
    def _of(cls, parts: Parts) -> Self:
        region = object.__new__(cls)
        region._set(parts)
        return region

    @property
    def _parts(self) -> Parts:
        return Parts(self._form, self._features, self._held)

    def _set(self, given: Parts) -> None:
        as_floats = partial(np.array, dtype=np.float64, order="C")
        parts = [Scores(as_floats(weights), as_floats(biases)) for weights, biases in given.form]
        for array in (array for part in parts for array in part):
            if not np.isfinite(array).all():
                raise ValueError("A and b must be finite, but they hold NaN or infinity.")
            array.flags.writeable = False
        self._form = Form(*parts)
        self._features = given.features
        self._held = given.held

    @property
    def label(self) -> Any:
        """The class inside, or None if the region was not learned from labels."""
        return self._features.label

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """The names of the coordinates, if known."""
        return self._features.names

    def violation(self, X: Any) -> Floats:
        """For each row, positive outside and at most zero inside. A polytope's is ``max(A @ x - b)``.

        A row with a gap or a level of which training gave no evidence is in no region: its violation is 1.
        """
        if self._features.is_ready(X):
            return self._form.violation(X[None] if X.ndim == 1 else X)
        return self._answers(self._violations, X)

    def contains(self, X: Any) -> Bools:
        """Whether each row is in the region. The boundary is inside, and a row without evidence is not."""
        if self._features.is_ready(X):
            return self._form.violation(X[None] if X.ndim == 1 else X) <= 0
        return self._answers(self._violations, X) <= 0

    def contributions(self, X: Any) -> pd.DataFrame:
        """What each raw column adds to each row's violation, and last a ``baseline``. A row's add up to its violation.

        They are the terms of the facet that decides the row, each measured from the typical insider. The baseline is
        that facet's value at the typical insider.
        """
        reference = typical_insider(self._form.facets, self._features)
        parts = self._answers(partial(contributions, self._form, self._features, reference), X)
        return contribution_table(parts, self._features, X)

    def _violations(self, points: Points) -> Floats:
        return np.where(points.is_known, self._form.violation(points.values), NO_EVIDENCE)

    def _answers(self, answer: Callable[[Points], Floats], X: Any) -> Floats:
        answers, lacking = zip(*by_chunks(partial(_with_lacking, answer, self._features), X), strict=True)
        warn_of_lacking(np.concatenate(lacking), self._features.described(), "is outside", stacklevel=3)
        return np.concatenate(answers)

    def calibrate(self, X_outer: Any, rate: float, confidence: float = 0.95, *, keep_box: bool = True) -> Self:
        """Move the learned boundary, in or out, until at most ``rate`` of outsiders get in, with the given confidence.

        The bound is exact (binomial). It holds if the rows of ``X_outer`` took no part in the fit, and are drawn
        independently from the same source as later outsiders.

        Hard limits, from :meth:`clip` and ``&``, stay where they are. With ``keep_box=False`` they move too.

        A warning says so if the rows look like insiders, which are for :meth:`calibrate_inner`.
        """
        points = self._features.points(X_outer).dense()
        form = calibration.excluding(self._form, self._held & keep_box, points, rate, confidence)
        doubt = calibration.doubt_about_outsiders(self._form.violation(points) <= 0, self._features, rate)
        if doubt:
            warnings.warn(doubt, stacklevel=2)
        return self._of(self._parts._replace(form=form))

    def calibrate_inner(self, X_inner: Any, rate: float, confidence: float = 0.95, *, keep_box: bool = True) -> Self:
        """Move the learned boundary until at most ``rate`` of insiders are turned away, with the given confidence.

        This is a budget for false alarms. The exact bound, its conditions and ``keep_box`` are as for
        :meth:`calibrate`. Rows beyond a hard limit count against the rate; a ``ValueError`` says so if they alone
        exceed it. A warning says so if the rows look like outsiders.
        """
        points = self._features.points(X_inner)
        form = calibration.including(self._form, self._held & keep_box, points, rate, confidence)
        doubt = calibration.doubt_about_insiders(self._violations(points) <= 0, self._features, rate)
        if doubt:
            warnings.warn(doubt, stacklevel=2)
        return self._of(self._parts._replace(form=form))

    def summary(self, X: Any, y: Any = None) -> pd.DataFrame:
        """How many rows each facet ``keeps_out``, and how many it ``alone`` does. The busiest facet comes first.

        With ``y``, each label gets the columns ``keeps_out[label]`` and ``alone[label]``. A polytope's index is the
        facet's number. A union has a row for each ``rival``, which keeps out the points where it beats every own
        score, and a lifted region has one for its whole ``formula``. Both have a row for each added ``facet``.
        """
        return summary(self._form, self._features, X, y)

    def clip(self, lower: Any, upper: Any) -> Self:
        """The part within a box. A bound is one number, one a feature, or a dict that names some of the features."""
        lower = self._bounds(lower, -np.inf, "lower")
        upper = self._bounds(upper, np.inf, "upper")
        if not ((lower <= upper) & (lower < np.inf) & (upper > -np.inf)).all():
            raise ValueError(f"Each lower bound must be a number at most its upper bound; got {lower} and {upper}.")
        return self._of(self._parts.limited(ranges.Ranges(lower, upper).facets()))

    def _bounds(self, given: Any, none: float, what: str) -> Floats:
        """One number for all is not meant for a category's indicators."""
        bounds = self._features.vector(given, none, what)
        return np.where(self._features.indicators, none, bounds) if np.isscalar(given) else bounds

    def __and__(self, other: Any) -> "Region":
        """The part that is also in a polytope. If both have names, the polytope may use any of this one's features.

        The polytope's facets become hard limits.
        """
        if not isinstance(other, Region):
            return NotImplemented
        if "polytope" not in (self._parts.kind, other._parts.kind):
            raise TypeError(f"One side of & must be a Polytope; got {type(self).__name__} and {type(other).__name__}.")
        kind = type(other) if self._parts.kind == "polytope" else type(self)
        return kind._of(intersection(self._parts, other._parts))

    def fix(self, values: Mapping[Any, Any]) -> Self:
        """The region over the other features, with these held at their values. Keys are names or indices.

        A category is given by its name and a level.
        """
        layout = self._features.layout
        given = markers_as_gaps(self._features.encoded_values(values), layout)
        free = [place for place in range(self._features.size) if place not in given]
        if not free:
            raise ValueError("fix must leave a feature free. To test one point, use contains.")
        point = self._features.vector(given, 0.0, "values")
        is_held = np.isin(layout.owners, layout.owners[list(given)])
        points = None if np.isinf(point).any() else layout.of_features(point[None])
        has_no_fill = np.isnan(layout.fills)[layout.owners[: len(point)]]
        if points is None or np.isnan(point[has_no_fill]).any():
            raise ValueError(f"fix takes finite values, or NaN where gaps have a fill; got {dict(values)}.")
        form = self._form.substituted(
            sp.eye_array(layout.width, format="csc")[:, ~is_held], points.dense()[0] * is_held
        )
        needed = form.facets.weights.any(axis=1) | (form.facets.biases > 0)
        parts = Parts(form, self._features.without(given), self._held).keeping(needed)
        for _, feature, _, curve in layout.bends:
            if feature in given and (point[feature] < curve.low or point[feature] > curve.high):
                parts = parts.limited(Scores.constant(len(free), 1.0))  # no point has evidence
        return self._of(parts)

    def shrink(self, tolerances: Any) -> Self:
        """Only the points that stay inside when each feature is off by up to its tolerance.

        Tolerances are given as for :meth:`clip`. The result is exact for a polytope, and cautious otherwise.
        """
        tolerances = self._features.vector(tolerances, 0.0, "tolerances")
        if not (np.isfinite(tolerances) & (tolerances >= 0)).all():
            raise ValueError(f"Each tolerance must be a finite number from 0 up; got {tolerances}.")
        of_numbers = self._features.padded(tolerances * ~self._features.indicators)
        return self._of(self._parts._replace(form=self._form.shrunk(of_numbers)))

    def minimize(
        self,
        cost: Any,
        *,
        check: Callable[[Floats], Any] | None = None,
        max_checks: int = 24,
        extrapolate: bool = False,
    ) -> Floats:
        """A point of the region with the least ``cost @ x``. It passes :meth:`contains`.

        ``cost`` has a number for each feature, or is a dict that names some of them. A ``ValueError`` gives the remedy
        if the region is empty or the cost has no least value.

        The point keeps to the range of the training rows, on each side that you have not bounded. A feature that you
        have bounded wholly beyond that range is exempt. ``extrapolate=True`` lifts the range for all.

        With ``check``, a function from a point to True or False, the result is the cheapest point found that it has
        accepted, in at most ``max_checks`` calls. If none passed, a ``ValueError`` says so.
        """
        cost = self._features.vector(cost, 0.0, "cost")
        if not np.isfinite(cost).all():
            raise ValueError(f"cost must be finite; got {cost}.")
        _check_max_checks(max_checks)
        searched = extent.for_optima(self._parts, extrapolate)
        with extent.naming_the_range(self._parts, searched):
            return cheapest(searched, cost, check, int(max_checks))

    def retreat(self, x: Any, check: Callable[[Floats], Any], *, max_checks: int = 24) -> Floats:
        """``x`` if ``check`` accepts it, or else the nearest accepted point found on the way into the region.

        ``x`` is one point, inside or outside: an array, a dict or a Series. ``check`` is a function from an array in
        the features' order to True or False, and is called at most ``max_checks`` times. The way leads to the middle
        of the largest box in the region, or in a union's nearest cell. Categories keep their levels.

        The result has always passed the check. If no point did, a ``ValueError`` says so.
        """
        if not callable(check):
            raise TypeError(f"check must be a function from a point to True or False; got {check!r}.")
        _check_max_checks(max_checks)
        return repair.retreat(
            self._parts.without_gaps().form, self._features, self._one_point(x), check, int(max_checks)
        )

    def _one_point(self, x: Any) -> Floats:
        if isinstance(x, Mapping) and not (self._features.names_among(x) and any(isinstance(key, str) for key in x)):
            x = self._features.vector(x, np.nan, "x")
            if not np.isfinite(x).all():
                raise ValueError(f"x must give each feature a finite value; got {x}.")
        points = self._features.dense_rows(x)
        if len(points) != 1:
            raise ValueError(f"x must be one point; got {len(points)} rows. Call retreat for each of them.")
        return points[0]

    def largest_box(self, *, extrapolate: bool = False) -> dict[Any, tuple[float, float]]:
        """A range ``(low, high)`` for each feature, by name or else by index, such that every combination is inside.

        The box has the greatest volume, so it follows any change of units, and its middle is a natural set point.
        It is exact for a polytope, and cautious otherwise: a union's lies in one cell. Hold categories with
        :meth:`fix` first. A ``ValueError`` gives the remedy if the region is empty or flat, or boxes of any size fit.

        It keeps to the training range as :meth:`minimize` does, so a feature that never varied has its one value.
        """
        if self._features.indicators.any():
            raise ValueError(
                "largest_box gives ranges, and a category has none. Hold each category with fix({name: level}) first."
            )
        searched = extent.for_optima(self._parts, extrapolate)
        with extent.naming_the_range(self._parts, searched):
            box = extent.largest_box(searched.form, None if extrapolate else extent.trusted_box(self._parts))
        ends = zip(box.low.tolist(), box.high.tolist(), strict=True)
        return dict(zip(self.feature_names or range(self._features.size), ends, strict=True))

    def save(self, path: str | PathLike[str]) -> None:
        """Write a JSON file, exact to the bit. An existing file is replaced whole or not at all."""
        storage.write(path, storage.Record([self._parts]))

    def __eq__(self, other: object) -> bool:
        """Whether the inequalities and names are the same, in the same order."""
        if not isinstance(other, Region):
            return NotImplemented
        return self._features.equals(other._features) and all(map(Scores.equals, self._form, other._form))

    def __hash__(self) -> int:
        biases = np.concatenate([part.biases for part in self._form])
        return hash((tuple(biases), self._features.names))

    def __getstate__(self) -> dict[str, Any]:
        return {"parts": self._parts}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set(state["parts"])


def _with_lacking(answer: Callable[[Points], Floats], features: Features, X: Any) -> tuple[Floats, Ints]:
    points = features.points(X)
    return answer(points), points.lacking


def _check_max_checks(max_checks: Any) -> None:
    if not (isinstance(max_checks, Integral) and int(max_checks) >= 1):
        raise ValueError(f"max_checks must be a whole number from 1 up; got {max_checks!r}.")
