"""The steps of a fit that learns convex regions: one region for two classes, and one a class for more."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from cutplane.arrays import Floats, Ints, highest_scores
from cutplane.estimators.base.estimator import CertifiedClassifier, chunk_by_chunk, keep_scaling, record
from cutplane.estimators.base.inputs import Labelled, inner_candidates, prediction_data
from cutplane.estimators.base.models import Learned, RegionModel
from cutplane.estimators.base.reports import false_inside, lost_class, scalers_for, with_unfinished_pruning
from cutplane.estimators.base.streaming import wild_notices
from cutplane.region.base import Region
from cutplane.region.classes import class_scores, winners
from cutplane.region.form import Form
from cutplane.region.parts import form_of, region_from
from cutplane.region.polytope import Polytope
from cutplane.solver.core.fit import WarmStart
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.sides import does_better_inside, side_scores
from cutplane.threads import cores, in_parallel

HURRIED_ROWS = 2000  # once time is up, a lost class is looked for on a sample
SIDE_SHARES = 3  # choosing the side gets one in this many of the time

BySide = dict[int, Learned]  # by the place in ``classes_`` of the class inside
WarmStarts = Mapping[int, WarmStart | None]


class RegionClassifier(CertifiedClassifier):
    """It predicts from ``region_``, or from ``regions_`` if there are more than two classes."""

    C: float
    inner: Any
    inner_class_: Any
    region_: Any
    regions_: Any
    _warm: WarmStarts = MappingProxyType({})

    @chunk_by_chunk
    def decision_function(self, X: Any) -> Floats:
        """For two classes, a score that is positive for ``classes_[1]``, whichever is inside; its margins are at ±1.

        For more, a column for each class: its region's violation, negated.
        """
        return region_scores(self, prediction_data(self, X))


class PolytopeNames:
    """A mixin that makes ``region_`` and ``regions_`` other names for ``polytope_`` and ``polytopes_``."""

    polytope_: Polytope
    polytopes_: list[Polytope]
    region_: Any = property(lambda self: self.polytope_, lambda self, region: setattr(self, "polytope_", region))
    regions_: Any = property(lambda self: self.polytopes_, lambda self, regions: setattr(self, "polytopes_", regions))


class PolytopeClassifier(PolytopeNames, RegionClassifier):
    """One whose regions are plain polytopes."""

    @chunk_by_chunk
    def apply(self, X: Any) -> Ints:
        """The facet of ``polytope_`` that scores highest at each row. It sorts the outer class into subtypes.

        For more than two classes there is a column for each of ``polytopes_``.
        """
        X = prediction_data(self, X)
        facets = [highest_scores(X, *form_of(region).facets)[1] for region in regions_of(self)]
        return facets[0] if len(facets) == 1 else np.column_stack(facets)


def regions_of(estimator: RegionClassifier) -> list[Region]:
    """The only region, or each class's."""
    return [estimator.region_] if len(estimator.classes_) == 2 else estimator.regions_


def region_scores(estimator: RegionClassifier, X: Floats) -> Floats:
    """The decision function, for rows that have been checked."""
    forms = [form_of(region) for region in regions_of(estimator)]
    if len(forms) > 1:
        return class_scores(forms, X)
    violations = forms[0].violation(X)
    if estimator.inner_class_ == estimator.classes_[0]:
        return violations
    return np.where(violations == 0, np.finfo(float).tiny, -violations)  # the boundary is inside


def choose_sides(
    estimator: RegionClassifier, model: RegionModel, data: Labelled, settings: Settings, stop: StopRule
) -> list[int]:
    """The classes that get a region. Where either of two may, both are tried, and their scores kept."""
    sides = inner_candidates(estimator.inner, data.classes)
    if len(data.classes) > 2:
        return list(range(len(data.classes)))
    if len(sides) == 1:
        return sides
    scores = side_scores(data.rows, model.rough, settings, stop.share(SIDE_SHARES))
    estimator.inner_scores_ = dict(zip(data.classes.tolist(), scores.tolist(), strict=True))
    return [int(scores.argmax())]


def learn_regions(
    model: RegionModel, data: Labelled, sides: list[int], settings: Settings, stop: StopRule, warm: WarmStarts
) -> BySide:
    """Solve for each of these classes against the rest, and prune."""
    settings = settings._replace(siblings=len(sides))
    at_once = cores.count if model.is_annealed and data.stream is None else 1  # the others use threads within a fit

    def learn(done: int) -> Learned:
        side = sides[done]
        share = stop.share(math.ceil((len(sides) - done) / at_once))
        return model.learn(data.one_against_rest(side), settings.with_inside(side), share, warm.get(side))

    turns = range(len(sides))
    learned = in_parallel(learn, turns) if at_once > 1 else list(map(learn, turns))
    if len(sides) > 1:
        learned = model.reconciled(learned, data, stop)
    return dict(zip(sides, learned, strict=True))


def keep_regions(estimator: RegionClassifier, data: Labelled, forms: dict[int, Form]) -> None:
    """Set all that prediction needs. The forms are of the rows in ``data``, and the regions of raw rows."""
    estimator.classes_ = data.classes
    keep_scaling(estimator, data.scaling)
    if data.scaling is not None:
        forms = {side: data.scaling.raw_form(form) for side, form in forms.items()}
    regions = [region_from(form, data.features.holding(side)) for side, form in forms.items()]
    if len(regions) > 1:
        estimator.regions_ = regions
        return
    estimator.region_ = regions[0]
    estimator.inner_class_ = data.classes[next(iter(forms))]


def keep_fit(
    estimator: RegionClassifier, model: RegionModel, data: Labelled, learned: BySide, settings: Settings, stop: StopRule
) -> list[Warning]:
    """Set the regions and their certificates. Returns the warnings that they call for."""
    notices = keep_solved(estimator, data, learned, stop)
    notices = notices or _lost_class(estimator, model, data, learned, settings, stop)
    return [*wild_notices(data), *notices, *false_inside(estimator.inner, data.classes)]


def keep_solved(estimator: RegionClassifier, data: Labelled, learned: BySide, stop: StopRule) -> list[Warning]:
    """The same without judging the model, so the only warning is of what a limit cut short."""
    keep_regions(estimator, data, {side: each.form for side, each in learned.items()})
    fits = [each.fit for each in learned.values()]
    solutions = [fit.solution for fit in fits if fit.solution is not None]
    if len(solutions) == 1:
        estimator.solution_ = solutions[0]
    elif solutions:
        estimator.solutions_ = solutions
    notices = record(estimator, fits, stop, data.rows.X)
    if not all(each.pruned for each in learned.values()):
        notices = with_unfinished_pruning(notices, stop)
    return notices


def warm_starts(learned: BySide) -> WarmStarts:
    """Where the next fit may start."""
    return {side: each.fit.warm for side, each in learned.items()}


def _lost_class(
    estimator: RegionClassifier, model: RegionModel, data: Labelled, learned: BySide, settings: Settings, stop: StopRule
) -> list[Warning]:
    scalers = scalers_for(estimator)
    rows = data.rows
    side, first = next(iter(learned.items()))

    def quickly(rows: Rows, settings: Settings, stop: StopRule) -> Form:
        if model.is_annealed:
            return model.sketch(rows, settings)(settings.C, stop)
        return model.rough(rows, settings, stop)

    def better_inside() -> int | None:
        if len(learned) > 1 or hasattr(estimator, "inner_scores_") or stop.expired:
            return None
        other = 1 - side
        return other if does_better_inside(data.rows, other, first.form, quickly, settings, stop) else None

    if first.fit.outside is not None and len(learned) == 1:  # the solver has made this pass already
        rows = rows.take(np.argsort(rows.labels != side, kind="stable"))
        right = first.fit.outside == (rows.labels != side)
        outweighed = None if model.is_annealed else side
        return lost_class(rows, right, data.classes, estimator.C, outweighed, scalers, better_inside)
    if stop.expired:
        rows = rows.sample(HURRIED_ROWS, np.random.default_rng(0))
    X = data.X[rows.source]
    if len(learned) == 1:
        right = (first.form.violation(X) > 0) == (rows.labels != side)
    else:
        right = winners([each.form for each in learned.values()], X) == rows.labels
    return lost_class(rows, right, data.classes, estimator.C, None, scalers, better_inside)
