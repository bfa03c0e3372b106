"""What the classifiers that learn convex regions share: one region for two classes, and one a class for more."""

import copy
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.estimators.base import CertifiedClassifier
from cutplane.estimators.inputs import inner_candidates, labelled_rows, prediction_data, training_data
from cutplane.estimators.reports import false_inside, lost_class, with_unfinished_pruning
from cutplane.region.classes import class_scores, winners
from cutplane.solver.core.fit import Fit, WarmStart
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.models import Sketch
from cutplane.solver.sides import side_scores
from cutplane.threads import cores, in_parallel

HURRIED_ROWS = 2000  # once time is up, a lost class is looked for on a sample
SIDE_SHARES = 3  # choosing the side gets one in this many of the time


class Learned(NamedTuple):
    """One class's region."""

    fit: Fit
    region: Any
    pruned: bool = True  # False if the time limit cut that short
    unpruned: Any = None  # kept only where reconciling the classes needs it


class RegionClassifier(CertifiedClassifier):
    """Subclasses say how one region is learned, and under which names the regions are kept."""

    C: float
    inner: Any
    class_weight: Any

    def _settings(self, features: int) -> Settings:
        return Settings(float(self.C), seed=self._seed())

    def _learn(self, X: Floats, rows: Rows, side: int, settings: Settings, stop: StopRule) -> Learned:
        """The region around the rows labelled 0, which are the class ``side``. X holds the caller's own rows."""
        raise NotImplementedError

    def _trial_region(self, rows: Rows, settings: Settings, stop: StopRule) -> Any:
        """A rough one, to judge the side by."""
        raise NotImplementedError

    def _keep_regions(self, regions: list[Any]) -> None:
        raise NotImplementedError

    def _regions(self) -> list[Any]:
        raise NotImplementedError

    def _is_annealed(self) -> bool:
        return False

    def _sketch(self, rows: Rows, settings: Settings) -> Sketch:
        """For an annealed model."""
        raise NotImplementedError

    def _region_of(self, weights: Floats, biases: Floats) -> Any:
        """From the solver's scores, in the caller's coordinates."""
        raise NotImplementedError

    def _check_sizes(self, classes: Any, sizes: Ints, features: int) -> None:
        """Refuse classes of these sizes, if the subclass has a limit."""

    def _reconciled(self, learned: list[Learned], X: Floats, stop: StopRule) -> list[Learned]:
        """Several classes' regions, once they can be seen together."""
        return learned

    def _keep(self, fits: dict[int, Fit]) -> list[Warning]:
        """Note whatever else the subclass wants from the fits, which are listed by their inner class."""
        return []

    def _keep_solutions(self, fits: dict[int, Fit]) -> None:
        """And what a warm start needs."""
        self._warm = {side: fit.warm for side, fit in fits.items()}
        solutions = [fit.solution for fit in fits.values()]
        self.__dict__.update({"solution_": solutions[0]} if len(fits) == 1 else {"solutions_": solutions})

    def _warm_start(self, side: int | None) -> WarmStart | None:
        return getattr(self, "_warm", {}).get(side) if getattr(self, "warm_start", False) else None

    def _fit(self, X: Any, y: Any, sample_weight: Any, stop: StopRule) -> list[Warning]:
        X, y, weights = training_data(self, X, y, sample_weight)
        self.classes_, rows = labelled_rows(X, y, weights, self.class_weight, self._check_sizes)
        self._note_features(rows)
        settings = self._settings(X.shape[1])
        sides = self._sides(rows, settings, stop)
        settings = settings._replace(siblings=len(sides))
        at_once = cores.count if self._is_annealed() else 1  # the other models use the threads within one fit

        def learn(done: int) -> Learned:
            side = sides[done]
            share = stop.share(math.ceil((len(sides) - done) / at_once))
            return self._learn(X, rows.one_against_rest(side), side, settings.with_inside(side), share)

        turns = range(len(sides))
        learned = in_parallel(learn, turns) if at_once > 1 else list(map(learn, turns))
        if len(sides) == 1:
            self.inner_class_ = self.classes_[sides[0]]
        else:
            learned = self._reconciled(learned, X[rows.source], stop)
        self._keep_regions([each.region for each in learned])
        fits = [each.fit for each in learned]
        remarks = self._keep(dict(zip(sides, fits, strict=True)))

        notices = self._record(fits, stop, rows.X)
        if not all(each.pruned for each in learned):
            notices = with_unfinished_pruning(notices, stop)
        notices = notices or self._lost_class(X, rows, sides[0], fits[0], stop)
        return notices + remarks + false_inside(self.inner, self.classes_)

    def _sides(self, rows: Rows, settings: Settings, stop: StopRule) -> list[int]:
        sides = inner_candidates(self.inner, self.classes_)
        if len(self.classes_) > 2:
            return list(range(len(self.classes_)))
        if len(sides) == 1:
            return sides
        scores = side_scores(rows, self._trial_region, settings, stop.share(SIDE_SHARES))
        self.inner_scores_ = dict(zip(self.classes_.tolist(), scores.tolist(), strict=True))
        return [int(scores.argmax())]

    def _lost_class(self, X: Floats, rows: Rows, side: int, fit: Fit, stop: StopRule) -> list[Warning]:
        if fit.outside is not None and len(self.classes_) == 2:  # the solver has made this pass already
            rows = rows.take(np.argsort(rows.labels != side, kind="stable"))
            right = fit.outside == (rows.labels != side)
            return lost_class(rows, right, self.classes_, self.C, None if self._is_annealed() else side)
        if stop.expired:
            rows = rows.sample(HURRIED_ROWS, np.random.default_rng(0))
        if len(self.classes_) == 2:
            right = (self._regions()[0]._violation(X[rows.source]) > 0) == (rows.labels != side)
        else:
            right = winners(self._regions(), X[rows.source]) == rows.labels
        return lost_class(rows, right, self.classes_, self.C)

    def _trial_path(self, X: Floats, y: Any, weights: Floats, Cs: Sequence[float]) -> Iterator[tuple[Self, bool]]:
        """For cross-validation: an estimator that predicts at each C, and whether it was finished in time."""
        if not self._is_annealed():
            step = self
            for C in Cs:
                step, _ = step._next_step(C, X, y, weights)
                yield step, step.status_ == "optimal"
            return
        classes, rows = labelled_rows(X, y, weights, self.class_weight, self._check_sizes)
        sides = inner_candidates(self.inner, classes) if len(classes) == 2 else range(len(classes))
        settings = self._settings(X.shape[1])
        sketches = [self._sketch(rows.one_against_rest(side), settings.with_inside(side)) for side in sides]
        for C in Cs:
            stop = StopRule(self.tol, self.max_iter, self.time_limit)
            step = copy.copy(self).set_params(C=C)
            step.classes_ = classes
            step.n_features_in_ = X.shape[1]
            if len(classes) == 2:
                step.inner_class_ = classes[sides[0]]
            with cores.borrowed():
                scores = [sketch(C, stop.share(len(sides) - done)) for done, sketch in enumerate(sketches)]
            step._keep_regions([self._region_of(*each) for each in scores])
            yield step, not stop.expired

    def _next_step(self, C: float, X: Any, y: Any, sample_weight: Any) -> tuple[Self, list[Warning]]:
        """A copy, fitted at C from where this one stands, and its warnings."""
        step = copy.copy(self).set_params(C=C, warm_start=True)
        notices = step._fit_quietly(X, y, sample_weight)
        return step.set_params(warm_start=self.get_params()["warm_start"]), notices

    def _size(self) -> int:
        """The facets, or the terms, of all the regions."""
        return sum(region._form.terms.size or region._form.facets.size for region in self._regions())

    def decision_function(self, X: Any) -> Floats:
        """For two classes, a score that is positive for ``classes_[1]``, whichever is inside; its margins are at ±1.

        For more, a column for each class: its region's violation, negated.
        """
        X = prediction_data(self, X)
        if len(self.classes_) > 2:
            return class_scores(self._regions(), X)
        violations = self._regions()[0]._violation(X)
        if self.inner_class_ == self.classes_[0]:
            return violations
        return np.where(violations == 0, np.finfo(float).tiny, -violations)  # the boundary is inside
