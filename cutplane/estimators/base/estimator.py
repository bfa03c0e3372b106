"""What all estimators share: a fit that either completes or changes nothing, and reports how it ended."""

import copy
import dataclasses
import functools
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self, TypeVar, cast

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from cutplane.arrays import Floats
from cutplane.estimators.base.parameters import RULES, Rule, check_parameters
from cutplane.estimators.base.reports import unfinished_message
from cutplane.estimators.base.scaling import Scaling
from cutplane.progress import gap_bar, say_compiling
from cutplane.solver.core import jit
from cutplane.solver.core.fit import Fit
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.solution import Solution
from cutplane.sources import Chunk, by_chunks, is_lazy, joined, lazy_source
from cutplane.threads import cores

MAX_ITER = 1000  # rounds; most fits take a few dozen
PRIVATE_RESULTS = "_regions", "_is_side_unasked"
CALLER = 4  # frames above `fitting`: itself, contextlib, `fit`, and the code that called that

Method = TypeVar("Method", bound=Callable[[Any, Any], Any])

jit.before_compiling.append(say_compiling)


def chunk_by_chunk(method: Method) -> Method:
    """Let a method that answers for each row take long or lazy input, with no whole copy."""

    @functools.wraps(method)
    def answer(self: Any, X: Any) -> Any:
        if is_lazy(X):
            check_is_fitted(self)
            self = _for_travel(self)
        return by_chunks(functools.partial(method, self), X)

    return cast(Method, answer)


def _for_travel(estimator: Any) -> Any:
    """A copy without its multipliers, which may be as large as the data that it was fitted on."""
    light = copy.copy(estimator)
    vars(light).pop("solutions_", None)
    if isinstance(getattr(light, "solution_", None), Solution):
        light.solution_ = dataclasses.replace(light.solution_, rows=None, groups=None, multipliers=None)
    return light


class CertifiedEstimator(BaseEstimator):
    """Each one's ``fit`` runs its steps inside :func:`fitting` and :func:`solving`."""

    tol: float
    max_iter: int
    time_limit: float | None
    verbose: bool
    standardize: bool | str
    objective_: float
    dual_gap_: float
    status_: str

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
    """Subclasses write ``decision_function``."""

    classes_: Any
    class_weight: Any

    def decision_function(self, X: Any) -> Floats:
        """For two classes, a score that is positive for ``classes_[1]``. For more, a column for each class."""
        raise NotImplementedError

    @chunk_by_chunk
    def predict(self, X: Any) -> Any:
        """The label of each row."""
        return labels_by(self, self.decision_function(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows, by weight, that get their own label."""
        if not is_lazy(X, y, sample_weight):
            return float(super().score(X, y, sample_weight))
        check_is_fitted(self)
        tallies = lazy_source(X, y, sample_weight).reduce(functools.partial(_tally, _for_travel(self)), joined)
        if not tallies:
            raise ValueError("X has no rows.")
        right, total = np.sum(tallies, axis=0)
        return float(right / total)


def _tally(classifier: CertifiedClassifier, chunk: Chunk) -> list[tuple[float, float]]:
    """The weight that is right, and all of it. A shuffle's order changes, so X and y are read together."""
    if not len(chunk.y):
        return []
    weights = np.ones(len(chunk.y)) if chunk.weights is None else chunk.weights
    right = accuracy_score(chunk.y, classifier.predict(chunk.X), normalize=False, sample_weight=weights)
    return [(right, weights.sum())]


def labels_by(classifier: CertifiedClassifier, scores: Floats) -> Any:
    """The label that each row's decision function stands for."""
    places = (scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)
    return classifier.classes_[places]


@contextmanager
def fitting(estimator: CertifiedEstimator, rules: dict[str, Rule] = RULES) -> Iterator[list[Warning]]:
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
    estimator.objective_ = sum(outcome.certificate.primal.value for outcome in outcomes)
    estimator.dual_gap_ = worst.certificate.gap
    estimator.status_ = worst.status
    estimator.history_ = [state for outcome in outcomes for state in outcome.history]
    estimator.n_iter_ = max(len(outcome.history) for outcome in outcomes)
    estimator.method_ = " | ".join(dict.fromkeys(fit.method for fit in fits))
    if worst.status == "optimal":
        return []
    return [ConvergenceWarning(unfinished_message(worst, stop, X, estimator.standardize is False))]


def keep_scaling(estimator: CertifiedEstimator, scaling: Scaling | None) -> None:
    """Set the attributes that describe the scaling, if there is one."""
    if scaling is not None:
        estimator.center_ = scaling.centre
        estimator.scale_ = scaling.scale


def adopt(estimator: CertifiedEstimator, wrapped: CertifiedEstimator, *except_for: str) -> None:
    """Take over the fitted attributes of an estimator that this one wraps."""
    for name, value in vars(wrapped).items():
        if (name.endswith("_") or name in PRIVATE_RESULTS) and name not in except_for:
            setattr(estimator, name, value)


def draw_seed(random_state: Any) -> int:
    """From scikit-learn's ``random_state``."""
    return int(check_random_state(random_state).randint(2**31))
