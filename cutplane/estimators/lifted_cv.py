"""The lifted polytope, with its settings chosen by cross-validation."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.estimators.base.estimator import (
    MAX_ITER,
)
from cutplane.estimators.base.inputs import Given
from cutplane.estimators.base.models import Terms
from cutplane.estimators.base.tuning import TunedClassifier
from cutplane.estimators.lifted_polytope import LiftedPolytope
from cutplane.selection.race import Path, beyond_the_ends
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.settings import Settings

EXPONENTS = -2.0, 0.0  # of the default grid's ends


class LiftedPolytopeCV(TunedClassifier):
    """Choose C and the inner class by cross-validation, as :class:`PolytopeSolverCV` does, and refit.

    Scores are usually flat over a wide range of C, and a smaller C finds better signs. So it takes the smallest C whose
    score is within one standard error of the best.

    Parameters
    ----------
    Cs : int or list of float, default=5
        The values of C, or how many to spread from 0.01 to 1. That default grid grows by up to four decades while its
        best value is at the top.
    n_terms, tol
        As for :class:`LiftedPolytope`.
    inner, cv, scoring, n_jobs, max_iter, time_limit, class_weight, random_state, verbose
        As for :class:`PolytopeSolverCV`.
    standardize, categorical_features
        As for :class:`PolytopeSolverCV`.

    Attributes
    ----------
    C_, best_score_
        The chosen C and its mean score.
    best_params_ : dict
        The chosen ``C``, ``n_terms`` and ``inner``, as :class:`LiftedPolytope` takes them.
    best_estimator_ : LiftedPolytope
        Refitted on all rows. Its attributes, such as ``region_`` and ``dual_gap_``, are also this estimator's.
    cv_results_ : dict of arrays
        For each setting: ``n_terms``, ``inner``, ``C``, ``mean_score``, ``std_score``, ``mean_error`` and ``n_folds``.
    """

    _size_name = "n_terms"

    def __init__(
        self,
        Cs: Any = 5,
        *,
        n_terms: int = 15,
        inner: Any = "auto",
        cv: Any = 3,
        scoring: Any = None,
        n_jobs: int | None = None,
        tol: float = 1e-2,
        max_iter: int = MAX_ITER,
        time_limit: float | None = None,
        class_weight: Any = None,
        random_state: Any = 0,
        verbose: bool = False,
        standardize: bool | str = "auto",
        categorical_features: Any = "from_dtype",
    ) -> None:
        self.Cs = Cs
        self.n_terms = n_terms
        self.inner = inner
        self.cv = cv
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.tol = tol
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.class_weight = class_weight
        self.random_state = random_state
        self.verbose = verbose
        self.standardize = standardize
        self.categorical_features = categorical_features

    def _sizes(self, given: Given) -> list[int | None]:
        return [self.n_terms]

    def _model(self, size: int | None) -> Terms:
        return Terms(int(self.n_terms))

    def _check_sizes(self, sizes: list[int | None], classes: Any, counts: Ints, features: int) -> None:
        """The refit has this size whatever the folds choose."""
        self._model(None).check_sizes([0], counts, features, Settings(1.0))

    def _default_grid(self, path: Path, rows: Rows) -> list[float]:
        if self.Cs > 1:
            return np.logspace(*EXPONENTS, int(self.Cs)).tolist()
        return [LiftedPolytope().C]

    def _further(self, Cs: Sequence[float], scores: Floats) -> list[float]:
        return [C for C in beyond_the_ends(Cs, scores) if Cs[-1] < C]

    def _solver(self, path: Path) -> LiftedPolytope:
        return LiftedPolytope(inner=self._label(path.side), **self._shared("n_terms"))

    def _chosen(self, ranked: Ints) -> int:
        results = self.cv_results_
        del results["mean_facets"]
        best = ranked[0]
        standard_error = results["std_score"][best] / np.sqrt(max(1, results["n_folds"][best] - 1))
        near = results["mean_score"] >= results["mean_score"][best] - standard_error
        return int(np.argmax(near & (results["inner"] == results["inner"][best])))  # each side's rows rise in C
