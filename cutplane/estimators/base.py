"""What all estimators share: a fit that either completes or changes nothing, and reports how it ended."""

import copy
import warnings
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state

from cutplane.arrays import Floats
from cutplane.estimators.parameters import RULES, Rule, check_parameters
from cutplane.estimators.reports import progress_bar, unfinished_message
from cutplane.region.features import Features, Training
from cutplane.solver.core.fit import Fit
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.stopping import StopRule
from cutplane.threads import cores

MAX_ITER = 1000  # rounds; most fits take a few dozen


class CertifiedEstimator(BaseEstimator):
    """Subclasses write ``_fit``, which runs on a copy and returns its warnings."""

    tol: float
    max_iter: int
    time_limit: float | None
    _rules: ClassVar[dict[str, Rule]] = RULES

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model. If this fails or is interrupted, the estimator is left as it was.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional
            A row of weight ``t`` means exactly ``t`` copies of it.
        """
        for notice in self._fit_quietly(X, y, sample_weight):
            warnings.warn(notice, stacklevel=2)
        return self

    def _fit_quietly(self, X: Any, y: Any, sample_weight: Any) -> list[Warning]:
        check_parameters(self.get_params(deep=False), self._rules)
        draft = copy.copy(self)
        draft.__dict__ = {name: value for name, value in vars(self).items() if not name.endswith("_")}
        notices = draft._fit_in_place(X, y, sample_weight)
        self.__dict__ = draft.__dict__
        return notices

    def _fit_in_place(self, X: Any, y: Any, sample_weight: Any) -> list[Warning]:
        with cores.borrowed(), progress_bar(getattr(self, "verbose", False), self.tol) as report:
            return self._fit(X, y, sample_weight, StopRule(self.tol, self.max_iter, self.time_limit, report))

    def _fit(self, X: Any, y: Any, sample_weight: Any, stop: StopRule) -> list[Warning]:
        raise NotImplementedError

    def _record(self, fits: Sequence[Fit], stop: StopRule, X: Floats) -> list[Warning]:
        """Set the attributes that describe the solve. Several QPs add up, and the worst one gives the status."""
        outcomes = [fit.outcome for fit in fits]
        worst = max(outcomes, key=lambda outcome: outcome.certificate.gap)
        self.objective_ = sum(outcome.certificate.primal.value for outcome in outcomes)
        self.dual_gap_ = worst.certificate.gap
        self.status_ = worst.status
        self.history_ = [state for outcome in outcomes for state in outcome.history]
        self.n_iter_ = max(len(outcome.history) for outcome in outcomes)
        self.method_ = " | ".join(dict.fromkeys(fit.method for fit in fits))
        return [] if worst.status == "optimal" else [ConvergenceWarning(unfinished_message(worst, stop, X))]

    def _note_features(self, rows: Rows) -> None:
        """What a region keeps of the training rows, to put its weightiest terms first."""
        means = np.average(rows.X, axis=0, weights=rows.copies)
        spreads = np.sqrt(np.average((rows.X - means) ** 2, axis=0, weights=rows.copies))
        self._training = Training(means + rows.centre, spreads)

    def _features_of(self, size: int) -> Features:
        features = Features.named(size, getattr(self, "feature_names_in_", None))
        return features._replace(training=getattr(self, "_training", None))

    def _adopt(self, fitted: "CertifiedEstimator", *except_for: str) -> None:
        """Take over the fitted attributes of an estimator that this one wraps."""
        self.__dict__.update({k: v for k, v in vars(fitted).items() if k.endswith("_") and k not in except_for})

    def _seed(self) -> int:
        return int(check_random_state(getattr(self, "random_state", 0)).randint(2**31))

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = dict(vars(self))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """The last iterate can be as large as the data, so it is pickled only if a warm start is wanted."""
        state = dict(super().__getstate__())
        if not getattr(self, "warm_start", False):
            state.pop("_warm", None)
        return state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class CertifiedClassifier(ClassifierMixin, CertifiedEstimator):
    """Subclasses also write ``decision_function``."""

    classes_: Any

    def decision_function(self, X: Any) -> Floats:
        """For two classes, a score that is positive for ``classes_[1]``. For more, a column for each class."""
        raise NotImplementedError

    def predict(self, X: Any) -> Any:
        """The label of each row."""
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)]
