"""The steps of a fit that learns convex regions: one region for two classes, and one a class for more."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from cutplane.arrays import Floats, Ints, highest_scores
from cutplane.estimators.base.answers import answered
from cutplane.estimators.base.estimator import CertifiedClassifier, keep_input, record
from cutplane.estimators.base.importances import importances
from cutplane.estimators.base.labelled import Labelled
from cutplane.estimators.base.labels import inner_candidates
from cutplane.estimators.base.models import Learned, RegionModel
from cutplane.estimators.base.reports import poor_fit, second_inside, with_unfinished_pruning
from cutplane.estimators.base.shifts import judging_rows, region_shifts
from cutplane.region.classes import class_scores, winners
from cutplane.region.curved import CurvedRegion
from cutplane.region.form import Form
from cutplane.region.parts import AnyRegion, form_of, region_from
from cutplane.solver.core.fit import WarmStart
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.reduced import PACKAGES
from cutplane.solver.sides import does_better_inside, side_scores
from cutplane.threads import cores, in_parallel

SIDE_SHARES = 3  # choosing the side gets one in this many of the time

BySide = dict[int, Learned]  # by the place in ``classes_`` of the class inside
WarmStarts = Mapping[int, WarmStart | None]


class UnaskedSideError(ValueError, AttributeError):
    """The default put the second label inside, so the region is not the one that its user would assume."""


class WithRegions:
    """A mixin for the fitted ``_regions``: one for two classes, and else one for each."""

    classes_: Any
    _regions: list[AnyRegion]
    _is_side_unasked: bool

    @property
    def region_(self) -> Any:
        """The only region of a model of two classes."""
        check_is_fitted(self)
        if len(self._regions) > 1:
            raise AttributeError("The model has a region for each class. Use regions_, or region_of(model, label).")
        if self._is_side_unasked:
            first, second = self.classes_.tolist()
            raise UnaskedSideError(
                f"The region holds class {second!r}, which fits inside clearly better than the first label, {first!r}. "
                f"Ask for it by name, with region_of(model, {second!r}), or fit with inner={second!r}."
            )
        return self._regions[0]

    @property
    def regions_(self) -> list[Any]:
        """A region for each of ``classes_``, if there are more than two."""
        check_is_fitted(self)
        if len(self._regions) == 1:
            raise AttributeError("A model of two classes has one region. Use region_.")
        return self._regions


class RegionClassifier(WithRegions, CertifiedClassifier):
    """It predicts from its one region, or from each class's if there are more than two."""

    C: float
    inner: Any
    inner_class_: Any
    _warm: WarmStarts = MappingProxyType({})

    def _decide(self, X: Floats) -> Floats:
        """For two classes the margins are at ±1. For more, each class's violation is negated."""
        forms = [form_of(region) for region in self._regions]
        if len(forms) > 1:
            return class_scores(forms, X)
        violations = forms[0].violation(X)
        if self.inner_class_ == self.classes_[0]:
            return violations
        return np.where(violations == 0, np.finfo(float).tiny, -violations)  # the boundary is inside

    def _learn(self, model: RegionModel, data: Labelled, settings: Settings, stop: StopRule) -> list[Warning]:
        """The steps of a fit, for rows that are ready."""
        sides = choose_sides(self, model, data, settings, stop)
        is_warm = getattr(self, "warm_start", False)
        learned = learn_regions(model, data, sides, settings, stop, self._warm if is_warm else {})
        self._warm = warm_starts(learned)
        return [*keep_fit(self, model, data, learned, settings, stop), *package_gave_way(model, learned, settings)]


class PolytopeNames(WithRegions):
    """A mixin that makes ``polytope_`` and ``polytopes_`` other names for ``region_`` and ``regions_``."""

    @property
    def polytope_(self) -> Any:
        """The only region, if its facets are straight."""
        return _straight(self.region_)

    @property
    def polytopes_(self) -> list[Any]:
        """Each class's, if their facets are straight."""
        _straight(self.regions_[0])
        return self.regions_


def _straight(region: AnyRegion) -> AnyRegion:
    if isinstance(region, CurvedRegion):
        raise AttributeError("With n_pieces, the facets are curved and make no polytope. Use region_ or regions_.")
    return region


class PolytopeClassifier(PolytopeNames, RegionClassifier):
    """One whose regions are plain polytopes."""

    def apply(self, X: Any) -> Ints:
        """The facet of ``polytope_`` that scores highest at each row. It sorts the outer class into subtypes.

        For more than two classes there is a column for each of ``polytopes_``.
        """
        return answered(self, X, _deciding_facets, -1, "gets -1")


def _deciding_facets(estimator: WithRegions, X: Floats) -> Ints:
    facets = [highest_scores(X, *form_of(region).facets)[1] for region in regions_of(estimator)]
    return facets[0] if len(facets) == 1 else np.column_stack(facets)


def regions_of(estimator: WithRegions) -> list[AnyRegion]:
    """The only region, or each class's."""
    return estimator._regions


def choose_sides(
    estimator: RegionClassifier, model: RegionModel, data: Labelled, settings: Settings, stop: StopRule
) -> list[int]:
    """The classes that get a region. Where either of two may, both are tried, and their scores kept."""
    sides = inner_candidates(estimator.inner, data.classes)
    if len(data.classes) > 2:
        return list(range(len(data.classes)))
    if estimator.inner is None:
        earlier = list(estimator._warm) if getattr(estimator, "warm_start", False) else []
        if earlier == [1]:  # a path of C keeps its side
            return earlier
        return [int(does_better_inside(data.rows, 1, model.rough, settings, stop.share(SIDE_SHARES)))]
    if len(sides) == 1:
        return sides
    scores = side_scores(data.rows, model.rough, settings, stop.share(SIDE_SHARES))
    estimator.inner_scores_ = dict(zip(data.classes.tolist(), scores.tolist(), strict=True))
    return [int(scores.argmax())]


def learn_regions(
    model: RegionModel, data: Labelled, sides: list[int], settings: Settings, stop: StopRule, warm: WarmStarts
) -> BySide:
    """Solve for each of these classes against the rest. Several regions are then shifted and pruned together."""
    settings = settings._replace(siblings=len(sides))
    at_once = cores.count if model.is_annealed and data.stream is None else 1  # the others use threads within a fit

    def learn(done: int) -> Learned:
        side = sides[done]
        turns_left = math.ceil((len(sides) - done) / at_once)
        share = stop.share(turns_left).reporting_as(done, len(sides))
        return model.learn(data.one_against_rest(side), settings.with_inside(side), share, warm.get(side))

    turns = range(len(sides))
    learned = in_parallel(learn, turns) if at_once > 1 else list(map(learn, turns))
    if len(sides) > 1:
        forms, finished = reconciled(model, [each.form for each in learned], data, stop)
        learned = [Learned(each.fit, form, finished) for each, form in zip(learned, forms, strict=True)]
    return dict(zip(sides, learned, strict=True))


def reconciled(model: RegionModel, forms: list[Form], data: Labelled, stop: StopRule) -> tuple[list[Form], bool]:
    """As ``model.trimmed``, after several classes' regions have been shifted for accuracy."""
    if len(forms) > 1:
        shifts = region_shifts(forms, data, stop)
        forms = [form.raised(-shift) for form, shift in zip(forms, shifts, strict=True)]
    return model.trimmed(forms, data, stop)


def keep_regions(estimator: RegionClassifier, data: Labelled, forms: dict[int, Form]) -> None:
    """Set all that prediction needs. The forms are of the rows in ``data``, and the regions of raw rows."""
    keep_input(estimator, data)
    features = {side: data.features.holding(side, data.classes[side]) for side in forms}
    estimator._regions = [region_from(data.basis.raw_form(form), features[side]) for side, form in forms.items()]
    estimator._is_side_unasked = estimator.inner is None and list(forms) == [1]
    if len(forms) == 1:
        estimator.inner_class_ = data.classes[next(iter(forms))]


def keep_fit(
    estimator: RegionClassifier, model: RegionModel, data: Labelled, learned: BySide, settings: Settings, stop: StopRule
) -> list[Warning]:
    """Set the regions and their certificates. Returns the warnings that they call for."""
    notices = keep_solved(estimator, data, learned, stop)
    notices = notices or _poor_fit(estimator, model, data, learned, settings, stop)
    estimator.feature_importances_ = importances(map(form_of, estimator._regions), data, stop)
    return [*data.notices(), *notices, *(second_inside(data.classes) if estimator._is_side_unasked else ())]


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


def package_gave_way(model: RegionModel, learned: BySide, settings: Settings) -> list[Warning]:
    """A warning, if the QP package that was asked for did not serve throughout."""
    others = {each.fit.outcome.method for each in learned.values()} - {settings.qp_solver}
    if not model.is_annealed or settings.qp_solver not in PACKAGES or not others:
        return []
    message = (
        f"qp_solver={settings.qp_solver!r} was not honoured: with n_facets, a QP package serves only while the reduced "
        f"QP is small and has no signs or zeros. The method was: {min(others)}. The certificate holds all the same."
    )
    return [UserWarning(message)]


def warm_starts(learned: BySide) -> WarmStarts:
    """Where the next fit may start."""
    return {side: each.fit.warm for side, each in learned.items()}


def _poor_fit(
    estimator: RegionClassifier, model: RegionModel, data: Labelled, learned: BySide, settings: Settings, stop: StopRule
) -> list[Warning]:
    side, first = next(iter(learned.items()))

    def better_inside() -> int | None:
        was_tried = estimator.inner is None or hasattr(estimator, "inner_scores_")
        if len(learned) > 1 or was_tried or stop.expired:
            return None
        return 1 - side if does_better_inside(data.rows, 1 - side, model.rough, settings, stop) else None

    if first.fit.outside is not None and len(learned) == 1:  # the solver has made this pass already
        rows = data.rows.take(np.argsort(data.rows.labels != side, kind="stable"))
        right = first.fit.outside == (rows.labels != side)
        return poor_fit(estimator, rows, right, None if model.is_annealed else side, better_inside)
    rows = judging_rows(data, stop)
    X = data.points(rows)
    if len(learned) == 1:
        right = (first.form.violation(X) > 0) == (rows.labels != side)
    else:
        right = winners([each.form for each in learned.values()], X) == rows.labels
    return poor_fit(estimator, rows, right, None, better_inside)
