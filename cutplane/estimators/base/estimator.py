"""What all estimators share: a fit that either completes or changes nothing, and reports how it ended."""

import functools
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from cutplane.arrays import Floats, Ints
from cutplane.estimators.base.answers import answered, for_travel
from cutplane.estimators.base.labelled import Labelled
from cutplane.estimators.base.parameters import RULES, Rule, check_parameters
from cutplane.estimators.base.reports import unfinished_message
from cutplane.progress import gap_bar, say_compiling
from cutplane.schema.coordinates import Layout
from cutplane.schema.features import Features
from cutplane.schema.inference import Schema
from cutplane.solver.core import jit
from cutplane.solver.core.fit import Fit
from cutplane.solver.core.stopping import StopRule
from cutplane.sources import Chunk, each_chunk, is_lazy, lazy_source
from cutplane.threads import cores

MAX_ITER = 1000  # rounds; most fits take a few dozen
PRIVATE_RESULTS = "_regions", "_is_side_unasked", "_schema", "_layout", "_features", "_rarest"
CALLER = 4  # frames above `fitting`: itself, contextlib, `fit`, and the code that called that


jit.before_compiling.append(say_compiling)


class TableEstimator(BaseEstimator):
    """One that takes raw tables. Its ``fit`` runs its steps inside :func:`fitting`."""

    _schema: Schema | None
    _layout: Layout
    _features: Features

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
        tags.input_tags.allow_nan = True
        return tags


class CertifiedEstimator(TableEstimator):
    """One whose steps also run inside :func:`solving`."""

    tol: float
    max_iter: int
    time_limit: float | None
    verbose: bool
    standardize: bool | str
    objective_: float
    dual_gap_: float
    status_: str


class CertifiedClassifier(ClassifierMixin, CertifiedEstimator):
    """Subclasses write ``_decide``. A row without evidence gets the class that was rarest in training."""

    classes_: Any
    class_weight: Any
    _rarest: int

    def _decide(self, X: Floats) -> Floats:
        """The decision function, for rows in the region's coordinates."""
        raise NotImplementedError

    def decision_function(self, X: Any) -> Floats:
        """For two classes, a score that is positive for ``classes_[1]``. For more, a column for each class."""
        check_is_fitted(self)
        blank = np.where(np.arange(len(self.classes_)) == self._rarest, 1.0, -1.0)
        blank_answer = blank[1] if len(blank) == 2 else blank
        return answered(self, X, type(self)._decide, blank_answer, self._about_rarest())

    def predict(self, X: Any) -> Any:
        """The label of each row."""
        check_is_fitted(self)
        return self.classes_[answered(self, X, winners_by, self._rarest, self._about_rarest())]

    def _about_rarest(self) -> str:
        return f"gets the rarest class, {self.classes_.tolist()[self._rarest]!r}"

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows, by weight, that get their own label."""
        if not is_lazy(X, y, sample_weight):
            return float(super().score(X, y, sample_weight))
        check_is_fitted(self)
        tallies = each_chunk(lazy_source(X, y, sample_weight), functools.partial(_tally, for_travel(self)))
        if not tallies:
            raise ValueError("X has no rows.")
        right, total = np.sum(tallies, axis=0)
        return float(right / total)


def _tally(classifier: CertifiedClassifier, chunk: Chunk) -> tuple[float, float]:
    """The weight that is right, and all of it. A shuffle's order changes, so X and y are read together."""
    weights = np.ones(len(chunk.y)) if chunk.weights is None else chunk.weights
    predicted = classifier.predict(chunk.X)
    right = accuracy_score(np.asarray(chunk.y), predicted, normalize=False, sample_weight=weights)
    return right, weights.sum()


def winners_by(classifier: CertifiedClassifier, X: Floats) -> Ints:
    """The place of each row's class, for rows in the region's coordinates."""
    scores = classifier._decide(X)
    return (scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)


@contextmanager
def fitting(estimator: TableEstimator, rules: dict[str, Rule] = RULES) -> Iterator[list[Warning]]:
    """Check the parameters and clear the last fit, which comes back after any error. Yields the warnings to give."""
    check_parameters(estimator.get_params(deep=False), rules)
    before = estimator.__dict__
    notices: list[Warning] = []
    try:
        estimator.__dict__ = {name: value for name, value in before.items() if not name.endswith("_")}
        yield notices
    except BaseException:
        estimator.__dict__ = before
        raise
    for notice in notices:
        warnings.warn(notice, stacklevel=CALLER)


@contextmanager
def solving(estimator: CertifiedEstimator) -> Iterator[StopRule]:
    """Take the cores, show the progress bar if one is wanted, and start the clock."""
    with cores.borrowed(), gap_bar(estimator.verbose, estimator.tol) as report:
        yield StopRule(estimator.tol, estimator.max_iter, estimator.time_limit, report)


def record(estimator: CertifiedEstimator, fits: Sequence[Fit], stop: StopRule, X: Floats) -> list[Warning]:
    """Set the attributes that describe the solve. Several QPs add up, and the worst one gives the status."""
    outcomes = [fit.outcome for fit in fits]
    worst = max(outcomes, key=lambda outcome: outcome.certificate.gap)
    objective = sum(outcome.certificate.primal.value for outcome in outcomes)
    estimator.objective_ = objective if np.isfinite(objective) else np.nan
    estimator.dual_gap_ = worst.certificate.gap
    estimator.status_ = worst.status
    estimator.history_ = [state for outcome in outcomes for state in outcome.history]
    estimator.n_iter_ = max(len(outcome.history) for outcome in outcomes)
    estimator.method_ = " | ".join(dict.fromkeys(fit.method for fit in fits))
    if worst.status == "optimal":
        return []
    return [ConvergenceWarning(unfinished_message(worst, stop, X, estimator.standardize is False))]


def keep_input(estimator: CertifiedEstimator, data: Labelled) -> None:
    """Set what turns raw rows into coordinates, and a classifier's classes."""
    estimator._schema = data.given.schema
    estimator._layout = data.basis.layout
    estimator._features = data.features
    if data.basis.scaling is not None:
        estimator.center_ = data.basis.centre
        estimator.scale_ = data.basis.scale
    if isinstance(estimator, CertifiedClassifier):
        estimator.classes_ = data.classes
        estimator._rarest = int(np.bincount(data.rows.labels, data.rows.copies).argmin())


def adopt(estimator: CertifiedEstimator, wrapped: CertifiedEstimator, *except_for: str) -> None:
    """Take over the fitted attributes of an estimator that this one wraps."""
    for name, value in vars(wrapped).items():
        if (name.endswith("_") or name in PRIVATE_RESULTS) and name not in except_for:
            setattr(estimator, name, value)
