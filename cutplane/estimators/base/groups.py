"""What the classifiers that score groups share: a point takes the label of its highest group."""

from typing import Any

import numpy as np

from cutplane.arrays import Floats, Ints, chunks, highest_scores
from cutplane.estimators.base.estimator import CertifiedClassifier, chunk_by_chunk, draw_seed, keep_scaling, record
from cutplane.estimators.base.inputs import feature_names, prediction_data
from cutplane.estimators.base.reports import lost_class, scalers_for
from cutplane.estimators.base.scaling import Scaling
from cutplane.estimators.base.streaming import Streaming, labelled_input, training_input, wild_notices
from cutplane.region.form import Form, Scores
from cutplane.region.parts import AnyRegion, region_from
from cutplane.schema.features import Classes, Features
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.limits import check_union
from cutplane.solver.models import fit_union, stream_union


class GroupClassifier(CertifiedClassifier):
    """Subclasses say how many groups each class gets."""

    C: float
    _scaling: Scaling | None = None
    _class_statistics: Classes | None = None

    def _fit_groups(self, X: Any, y: Any, weights: Any, per_class: int | None, stop: StopRule) -> list[Warning]:
        settings = Settings(float(self.C), seed=draw_seed(getattr(self, "random_state", 0)))

        def check(_: Any, sizes: Ints, features: int) -> None:
            check_union(sizes, features, per_class, settings)

        data = labelled_input(self, training_input(self, X, y, weights, self._streaming()), check)
        rows = data.rows
        if data.stream is None:
            fit = fit_union(rows, per_class, settings, stop)
        else:
            assert per_class is not None
            fit = stream_union(data.stream, per_class, settings, stop)
        self.solution_ = fit.solution
        self.classes_ = data.classes
        self._training = data.features.training
        self._class_statistics = data.features.classes
        self._scaling = data.scaling
        keep_scaling(self, data.scaling)
        self._group_labels = rows.labels if fit.warm is None else fit.warm.iterate.labels
        notices = record(self, [fit], stop, rows.X)
        if not notices and per_class != 1:
            _, _, group_weights, biases, slacks = fit.outcome.certificate.primal
            right = slacks < 1
            if data.stream is not None:  # it keeps no slacks, so its sample is scored
                right = self._group_labels[highest_scores(rows.X, group_weights, biases)[1]] == rows.labels
            notices = lost_class(rows, right, self.classes_, self.C, scalers=scalers_for(self))
        return [*wild_notices(data), *notices]

    def _streaming(self) -> Streaming:
        return Streaming.NEVER

    def _raw_scores(self) -> Scores:
        """Each group's score, as a function of raw rows."""
        scores = Scores(self.solution_.weights, self.solution_.biases)
        return scores if self._scaling is None else self._scaling.raw_scores(scores)

    @property
    def regions_(self) -> list[AnyRegion]:
        """A :class:`UnionRegion` for each of ``classes_``."""
        scores = self._raw_scores()
        features = Features.named(self.n_features_in_, feature_names(self))
        features = features._replace(training=self._training, classes=self._class_statistics)
        owned = (self._group_labels == label for label in range(len(self.classes_)))
        forms = (Form.of(features.size, own=scores.take(own), rivals=scores.take(~own)) for own in owned)
        return [region_from(form, features.holding(label)) for label, form in enumerate(forms)]

    @chunk_by_chunk
    def decision_function(self, X: Any) -> Floats:
        """Each class's highest score; for two classes, the second's less the first's."""
        X = prediction_data(self, X)
        starts = np.searchsorted(self._group_labels, np.arange(len(self.classes_)))
        weights, biases = self._raw_scores()
        best = np.empty((X.shape[0], len(starts)))
        for rows in chunks(X.shape[0], len(self._group_labels)):
            scores = X[rows] @ weights.T + biases
            best[rows] = np.maximum.reduceat(scores, starts, axis=1)
        return best[:, 1] - best[:, 0] if len(starts) == 2 else best
