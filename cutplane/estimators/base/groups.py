"""What the classifiers that score groups share: a point takes the label of its highest group."""

from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from cutplane.arrays import Floats, Ints, chunks
from cutplane.estimators.base.estimator import CertifiedClassifier, keep_input, record
from cutplane.estimators.base.importances import importances
from cutplane.estimators.base.inputs import Streaming, training_input
from cutplane.estimators.base.labelled import Labelled, labelled
from cutplane.estimators.base.parameters import draw_seed
from cutplane.estimators.base.reports import below_guess_warning, poor_fit
from cutplane.estimators.base.shifts import class_shifts, judging_rows
from cutplane.region.form import Form, Scores
from cutplane.region.parts import AnyRegion, form_of, region_from
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.limits import check_union
from cutplane.solver.models import fit_union, stream_union


class GroupClassifier(CertifiedClassifier):
    """Subclasses say how many groups each class gets."""

    C: float
    _shifts_classes: ClassVar[bool] = False

    def _fit_groups(self, X: Any, y: Any, weights: Any, per_class: int | None, stop: StopRule) -> list[Warning]:
        settings = Settings(float(self.C), seed=draw_seed(getattr(self, "random_state", 0)))

        def check(_: Any, sizes: Ints, features: int) -> None:
            check_union(sizes, features, per_class, settings)

        data = labelled(self, training_input(self, X, y, weights, self._streaming()), check)
        notices = self._learn_groups(data, per_class, settings, stop)
        self.feature_importances_ = importances(map(form_of, self.regions_), data, stop)
        return [*data.notices(), *notices]

    def _learn_groups(self, data: Labelled, per_class: int | None, settings: Settings, stop: StopRule) -> list[Warning]:
        rows = data.rows
        if data.stream is None:
            fit = fit_union(rows, per_class, settings, stop)
        else:
            assert per_class is not None
            fit = stream_union(data.stream, per_class, settings, stop)
        self.solution_ = fit.solution
        keep_input(self, data)
        self._group_labels = rows.labels if fit.warm is None else fit.warm.iterate.labels
        scores = Scores(fit.solution.weights, fit.solution.biases)
        judged = judging_rows(data, stop)
        by_class = _best_by_class(scores, self._group_labels, data.points(judged))
        shifts = np.zeros(len(self.classes_))
        if self._shifts_classes and len(shifts) > 2:
            shifts = class_shifts(by_class, judged)
        scores = scores.raised(shifts[self._group_labels])
        self._scores = data.basis.raw_scores(scores)
        right = (by_class + shifts).argmax(axis=1) == judged.labels
        judge = below_guess_warning if per_class == 1 else poor_fit
        return record(self, [fit], stop, rows.X) or judge(self, judged, right)

    def _streaming(self) -> Streaming:
        return Streaming.NEVER

    @property
    def regions_(self) -> list[AnyRegion]:
        """A :class:`UnionRegion` for each of ``classes_``."""
        check_is_fitted(self)
        scores = self._scores
        features = self._features
        regions = []
        for label, name in enumerate(self.classes_):
            is_own = self._group_labels == label
            form = Form.of(features.width, own=scores.take(is_own), rivals=scores.take(~is_own))
            regions.append(region_from(form, features.holding(label, name)))
        return regions

    def _decide(self, X: Floats) -> Floats:
        """Each class's highest score; for two classes, the second's less the first's."""
        best = _best_by_class(self._scores, self._group_labels, X)
        return best[:, 1] - best[:, 0] if best.shape[1] == 2 else best


def _best_by_class(scores: Scores, labels: Ints, X: Floats) -> Floats:
    """A column for each label: the highest score among its groups."""
    starts = np.searchsorted(labels, np.arange(labels[-1] + 1))
    best = np.empty((X.shape[0], len(starts)))
    for rows in chunks(X.shape[0], len(labels)):
        best[rows] = np.maximum.reduceat(X[rows] @ scores.weights.T + scores.biases, starts, axis=1)
    return best
