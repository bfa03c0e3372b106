"""The polytope classifier."""

import math
import warnings
from typing import Any, Self

import numpy as np

from cutplane.estimators.base import knowledge
from cutplane.estimators.base.estimator import (
    MAX_ITER,
    fitting,
    solving,
)
from cutplane.estimators.base.inputs import Streaming, training_input
from cutplane.estimators.base.labelled import Labelled, labelled
from cutplane.estimators.base.models import Facets, size_check
from cutplane.estimators.base.parameters import draw_seed
from cutplane.estimators.base.regions import (
    PolytopeClassifier,
)
from cutplane.estimators.base.reports import long_fit
from cutplane.solver.core.coded import Coded
from cutplane.solver.core.settings import Settings
from cutplane.solver.plan import likely_seconds

LONG_SECONDS = 60


class PolytopeSolver(PolytopeClassifier):
    """Learn a convex region that holds one class and keeps the other out, with a large margin.

    With more than two classes each gets a polytope, and the least violated one wins. Each class is then balanced
    against the rest, and the polytopes are shifted for training accuracy. The gap certifies the QPs before that shift.

    Parameters
    ----------
    C : float, default=10.0
        The cost of a unit of slack. ``np.inf`` is the hard margin.
    n_facets : int, optional
        The most facets to use. By default every outer row has its own, which is the paper's model. With a budget
        the rows' facets are searched for, and the gap certifies the QP for the grouping that was found.
    n_pieces : int, default=1
        Above 1, each facet bends along each column of numbers, in up to so many straight pieces; 8 is a good choice.
        That is usually more accurate, but ``region_`` is then a :class:`CurvedRegion`, which need not be convex.
    inner : label or "auto", optional
        The class inside. By default it is ``classes_[0]``, unless a quick trial shows that the other is clearly
        better. The region must then be asked for by its label. ``"auto"`` takes whichever does better on a sample.
    init : {"nearest", "anneal", "kmeans", "greedy"}, default="nearest"
        How the first working set is found, which does not change the optimum. With ``n_facets`` it is how the
        groups are found: by annealing (``"anneal"``, or the default), by k-means, or by greedy cuts.
    qp_solver : {"auto", "quadprog", "compiled", "highs"}, default="auto"
        The method for the reduced QP. With ``n_facets``, the two packages serve only while that QP is small, and
        the fit warns if the one that you named had to give way.
    working_set : bool, default=True
        False builds every constraint at once, as a baseline for small problems.
    prune : {"inactive", "redundant", "cover"} or None, default="inactive"
        Keep the facets that score highest at some training row and keep one out, those that bound the region, few
        that make the same training predictions, or all.
    tol : float, default=1e-3
        The relative duality gap at which to stop.
    max_iter : int, default=1000
        The most rounds of the working-set loop.
    time_limit : float, optional
        Seconds after which to return the best model so far, with its gap. If a last pass over the constraints would
        take too long, ``objective_`` is NaN and the gap is 1.
    class_weight : dict or "balanced", optional
        Factors on each class's slack costs.
    warm_start : bool, default=False
        Start from the last fit, if that had the same rows and weights.
    random_state : int, RandomState or None, default=0
    verbose : bool, default=False
        Show a progress bar with the gap, on a terminal or in a notebook.
    monotonic_cst : list, or dict by feature name, optional
        As in scikit-learn: 1 where ``decision_function`` must never fall as the feature rises, -1 where it must never
        rise, and 0 for no constraint. The signs hold exactly in every facet, and the gap covers them. It needs
        ``n_facets`` and two classes.
    max_facet_features : int, optional
        The most columns that a facet weighs. The gap certifies the QP for the columns that were chosen. It needs
        ``n_facets``.
    standardize : bool or "auto", default="auto"
        Centre and scale each feature, ignoring far values, and discount the rows that hold wild ones, with a warning.
        ``"auto"`` does so unless, flags and constants apart, the standard deviations all lie between 0.1 and 10 and
        within a factor of 4 of each other.
        The region and the predictions are in raw units; ``objective_`` and ``solution_`` are for the scaled rows.
    categorical_features : "from_dtype", or a list of names or positions, default="from_dtype"
        Text and categoricals are always categories. The columns that are listed are too, even if they hold numbers, or
        would be left out as dates or IDs.

    Attributes
    ----------
    polytope_ : Polytope
        The region. For more than two classes, ``polytopes_`` lists one for each of ``classes_``. They are also
        ``region_`` and ``regions_``, as in every estimator that has regions.
    feature_importances_ : ndarray of shape (n_features,)
        For each column of X, the mean size of its contribution at the training rows. They sum to 1.
    inner_class_ : label
    inner_scores_ : dict
        With ``inner="auto"``, the held-out accuracy with each label inside.
    objective_, dual_gap_ : float
        The QP's value at the model before pruning, and how far above the optimum that can be, as a share of it.
    status_ : {"optimal", "max_iter", "time_limit", "stalled", "solver_failed"}
    method_ : str
        Which search and which method for the reduced QP ran, in words.
    n_iter_ : int
    history_ : list of named tuples
        For each round: ``number``, ``primal``, ``dual``, ``gap``, ``pairs``, ``facets`` and ``seconds``.
    solution_ : Solution or StreamedSolution
        The certificate. For more than two classes, ``solutions_`` lists one for each.
    center_, scale_ : ndarray of shape (n_features,)
        If the fit standardized, the scaled rows are ``(X - center_) / scale_``.
    """

    def __init__(
        self,
        C: float = 10.0,
        *,
        n_facets: int | None = None,
        n_pieces: int = 1,
        inner: Any = None,
        init: str = "nearest",
        qp_solver: str = "auto",
        working_set: bool = True,
        prune: str | None = "inactive",
        tol: float = 1e-3,
        max_iter: int = MAX_ITER,
        time_limit: float | None = None,
        class_weight: Any = None,
        warm_start: bool = False,
        random_state: Any = 0,
        verbose: bool = False,
        monotonic_cst: Any = None,
        max_facet_features: int | None = None,
        standardize: bool | str = "auto",
        categorical_features: Any = "from_dtype",
    ) -> None:
        self.C = C
        self.n_facets = n_facets
        self.n_pieces = n_pieces
        self.inner = inner
        self.init = init
        self.qp_solver = qp_solver
        self.working_set = working_set
        self.prune = prune
        self.tol = tol
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.random_state = random_state
        self.verbose = verbose
        self.monotonic_cst = monotonic_cst
        self.max_facet_features = max_facet_features
        self.standardize = standardize
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model. If this fails or is interrupted, the estimator is left as it was.

        Parameters
        ----------
        X : frame, array-like, sparse matrix or Dask collection of shape (n_samples, n_features)
            A frame of pandas, Polars, Arrow or Dask may hold text, flags, durations and gaps.
            With ``n_facets``, any number of rows are read a chunk at a time.
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional
            A row of weight ``t`` means exactly ``t`` copies of it.
        """
        with fitting(self) as notices, solving(self) as stop:
            given = training_input(self, X, y, sample_weight, self._streaming())
            knowledge.check_applies(self, [self.n_facets], given)
            model = Facets(self.n_facets, self.prune)
            settings = knowledge.restricted(self._settings(), self, given.schema, given.schema.layout)
            data = labelled(self, given, size_check(model, self.inner, settings), int(self.n_pieces))
            settings = knowledge.restricted(settings, self, given.schema, data.basis.layout)
            self._warn_if_long(data)
            notices += self._learn(model, data, settings, stop)
        return self

    def _warn_if_long(self, data: Labelled) -> None:
        sizes = np.bincount(data.rows.labels)
        if data.given.unread is not None:
            sizes = sizes * data.given.unread.rows // sizes.sum()
        X = data.rows.X
        seconds = likely_seconds(sizes, X.row_size if isinstance(X, Coded) else X.shape[1], self.n_facets)
        if min(seconds, self.time_limit or math.inf) > LONG_SECONDS:
            warnings.warn(long_fit(seconds, self.n_facets), stacklevel=3)

    def _streaming(self) -> Streaming:
        if self.n_facets is None or math.isinf(self.C) or not self.working_set:
            return Streaming.NEVER
        return Streaming.IF_NEEDED if self.prune == "cover" else Streaming.IF_FASTER

    def _settings(self) -> Settings:
        if self.init == "anneal" and self.n_facets is None:
            raise ValueError("init 'anneal' searches for groups, so it needs n_facets.")
        return Settings(float(self.C), self.init, self.qp_solver, self.working_set, draw_seed(self.random_state))
