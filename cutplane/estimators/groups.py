"""What the classifiers that score groups share: a point takes the label of its highest group."""

from typing import Any

import numpy as np

from cutplane.arrays import Floats, Ints, chunks
from cutplane.estimators.base import CertifiedClassifier
from cutplane.estimators.inputs import labelled_rows, prediction_data, training_data
from cutplane.estimators.reports import lost_class
from cutplane.region.form import Form, Scores
from cutplane.region.union import UnionRegion
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.limits import check_union
from cutplane.solver.models import fit_union


class GroupClassifier(CertifiedClassifier):
    """Subclasses say how many groups each class gets."""

    C: float
    class_weight: Any

    def _fit_groups(self, X: Any, y: Any, weights: Any, per_class: int | None, stop: StopRule) -> list[Warning]:
        settings = Settings(float(self.C), seed=self._seed())

        def check(_: Any, sizes: Ints, features: int) -> None:
            check_union(sizes, features, per_class, settings)

        self.classes_, rows = labelled_rows(*training_data(self, X, y, weights), self.class_weight, check)
        self._note_features(rows)
        fit = fit_union(rows, per_class, settings, stop)
        self.solution_ = fit.solution
        self._group_labels = rows.labels[np.unique(fit.solution.groups, return_index=True)[1]]
        lost = lost_class(rows, fit.outcome.certificate.primal.slacks < 1, self.classes_, self.C)
        return self._record([fit], stop, rows.X) or (lost if per_class != 1 else [])

    def _regions(self) -> list[UnionRegion]:
        """One for each class."""
        scores = Scores(self.solution_.weights, self.solution_.biases)
        features = self._features_of(scores.weights.shape[1])
        owned = (self._group_labels == label for label in range(len(self.classes_)))
        forms = (Form.of(features.size, own=scores.take(own), rivals=scores.take(~own)) for own in owned)
        return [UnionRegion._of(form, features) for form in forms]

    def decision_function(self, X: Any) -> Floats:
        """Each class's highest score; for two classes, the second's less the first's."""
        X = prediction_data(self, X)
        starts = np.searchsorted(self._group_labels, np.arange(len(self.classes_)))
        best = np.empty((X.shape[0], len(starts)))
        for rows in chunks(X.shape[0], len(self._group_labels)):
            best[rows] = np.maximum.reduceat(X[rows] @ self.solution_.weights.T + self.solution_.biases, starts, axis=1)
        return best[:, 1] - best[:, 0] if len(starts) == 2 else best
