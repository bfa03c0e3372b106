"""The polytope classifier, with its settings chosen by cross-validation."""

import itertools
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from joblib import delayed
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import check_scoring
from sklearn.model_selection import StratifiedKFold, check_cv
from sklearn.utils.validation import check_is_fitted

from cutplane.arrays import Floats, Ints
from cutplane.estimators.base import MAX_ITER, CertifiedClassifier
from cutplane.estimators.grid import default_grid, extension, walk
from cutplane.estimators.inputs import inner_candidates, labelled_rows, training_data
from cutplane.estimators.parameters import COST, COUNT, RULES, Rule, list_of
from cutplane.estimators.polytope_solver import PolytopeSolver
from cutplane.estimators.reports import counted, false_inside
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.settings import Settings
from cutplane.solver.limits import check_sides
from cutplane.threads import through_joblib

EXTENSIONS = 4  # of a default grid, by a decade each
DIGITS = 12  # scores that agree this far are a tie, which goes to fewer facets and then to the smaller C

Family = tuple[int | None, int]  # a facet budget and the place of the inner class: what one path holds fixed


class PolytopeSolverCV(CertifiedClassifier):
    """Choose C, the inner class and the facet budget by cross-validation along warm-started paths, and refit.

    Parameters
    ----------
    Cs : int or list of float, default=7
        The values of C, or how many to spread over three decades. That default grid starts at 0.1 with a facet
        budget, and at the number of outer rows per inner row, or 1, without. It grows by up to four more decades
        while its best value is at an end.
    n_facets : int, None or a list of them, default=None
        The facet budgets to compare.
    inner : label, None or "auto", default="auto"
        ``"auto"`` compares both classes.
    cv : int, splitter or iterable of splits, default=3
        A number gives that many shuffled, stratified folds. For grouped rows, pass a splitter's list of splits.
    scoring : str or callable, optional
        As in scikit-learn. The default is accuracy. With uneven weights, a callable must take ``sample_weight``.
    n_jobs : int, optional
        Paths to run at once, through joblib.
    prune, tol, max_iter, time_limit, class_weight, random_state, verbose
        As for :class:`PolytopeSolver`. The limits apply to each fit.

    Attributes
    ----------
    C_, n_facets_, best_score_
        The chosen settings and their mean score.
    best_estimator_ : PolytopeSolver
        Refitted on all rows. Its attributes, such as ``polytope_`` and ``dual_gap_``, are also this estimator's.
    cv_results_ : dict of arrays
        For each setting: ``n_facets``, ``inner``, ``C``, ``mean_score``, ``std_score``, ``mean_error`` and
        ``mean_facets``, the number kept.
    facet_errors_ : dict
        For each facet budget, the cross-validated error of its best setting.
    """

    _rules: ClassVar[dict[str, Rule]] = RULES | {
        "scoring": Rule(lambda value: isinstance(value, str | None) or callable(value), "None, one name or a callable"),
        "Cs": COUNT | list_of(COST),
        "n_facets": RULES["n_facets"] | list_of(RULES["n_facets"]),
    }

    def __init__(
        self,
        Cs: Any = 7,
        *,
        n_facets: Any = None,
        inner: Any = "auto",
        cv: Any = 3,
        scoring: Any = None,
        n_jobs: int | None = None,
        prune: str | None = "inactive",
        tol: float = 1e-3,
        max_iter: int = MAX_ITER,
        time_limit: float | None = None,
        class_weight: Any = None,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.Cs = Cs
        self.n_facets = n_facets
        self.inner = inner
        self.cv = cv
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.prune = prune
        self.tol = tol
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.class_weight = class_weight
        self.random_state = random_state
        self.verbose = verbose

    def _fit_in_place(self, X: Any, y: Any, sample_weight: Any) -> list[Warning]:
        data = training_data(self, X, y, sample_weight)
        self.classes_, rows = labelled_rows(*data, self.class_weight, self._check_sizes)
        families = list(itertools.product(self._budgets(), inner_candidates(self.inner, self.classes_)))
        table = self._search(families, rows, data)
        settings = [(K, side, C) for K, side in families for C in sorted(table[K, side])]
        trials = np.array([table[K, side][C] for K, side, C in settings])  # settings, folds, fields of a Trial
        scores, errors, facets, optimal = trials.mean(axis=1).T
        ranked = np.argsort(-scores.round(DIGITS), kind="stable")
        if np.isnan(scores[ranked[0]]):
            raise ValueError("scoring gave NaN for every setting. Does each fold hold every class?")
        Ks, sides, Cs = zip(*settings, strict=True)
        self.cv_results_ = {
            "n_facets": np.array(Ks),
            "inner": np.array([self._label(side) for side in sides]),
            "C": np.array(Cs),
            "mean_score": scores,
            "std_score": trials[:, :, 0].std(axis=1),
            "mean_error": errors,
            "mean_facets": facets,
        }
        self.facet_errors_ = {K: next(float(errors[k]) for k in ranked if Ks[k] == K) for K, _ in families}
        (self.n_facets_, side, self.C_) = settings[ranked[0]]
        self.best_score_ = float(scores[ranked[0]])
        self.best_estimator_ = self._solver((self.n_facets_, side)).set_params(
            C=self.C_, prune=self.prune, verbose=self.verbose
        )
        notices = self.best_estimator_._fit_quietly(X, y, sample_weight)
        self._adopt(self.best_estimator_)
        if not any(isinstance(notice, ConvergenceWarning) for notice in notices) and optimal.min() < 1:
            message = "Some fits in the folds stopped short of tol, so their scores are rough. Raise the limits."
            notices.append(ConvergenceWarning(message))
        return notices + false_inside(self.inner, self.classes_)

    def _budgets(self) -> list[int | None]:
        budgets = set(self.n_facets) if np.ndim(self.n_facets) else {self.n_facets}
        return sorted(budgets, key=lambda K: K or np.inf)

    def _check_sizes(self, classes: Any, sizes: Ints, features: int) -> None:
        if not isinstance(self.cv, Integral):  # a splitter's folds may be of any size, so each fit checks its own
            return
        for K in self._budgets():  # our own folds train on half the rows at the least
            check_sides(inner_candidates(self.inner, classes), sizes // 2, features, K, Settings(1.0))

    def _search(self, families: list[Family], rows: Rows, data: Any) -> dict[Family, dict[float, Any]]:
        """For each family and C, every fold's trial."""
        folds = self._folds(*data)
        scorer = None if self.scoring is None else check_scoring(self, self.scoring)
        table: dict[Family, dict[float, Any]] = {family: {} for family in families}
        grids = {family: self._grid(family, rows) for family in families}
        for _ in range(1 + EXTENSIONS * isinstance(self.Cs, Integral)):
            paths = [
                delayed(walk)(self._solver(f), Cs, data, fold, scorer) for f, Cs in grids.items() for fold in folds
            ]
            results = iter(list(counted(through_joblib(paths, self.n_jobs), len(paths), self.verbose)))
            for family, Cs in grids.items():
                table[family].update(zip(Cs, zip(*itertools.islice(results, len(folds)), strict=True), strict=True))
            grids = {}
            for _, rivals in itertools.groupby(families, key=lambda family: family[0]):
                means = {f: np.array([table[f][C] for C in sorted(table[f])])[:, :, 0].mean(axis=1) for f in rivals}
                best = max(scores.max() for scores in means.values())
                for family, scores in means.items():
                    if scores.max() == best and (more := extension(sorted(table[family]), scores.round(DIGITS))):
                        grids[family] = more
        return table

    def _grid(self, family: Family, rows: Rows) -> list[float]:
        if not isinstance(self.Cs, Integral):
            return sorted(set(map(float, self.Cs)))
        inner = rows.labels == family[1]
        return default_grid(int(self.Cs), family[0], float(rows.copies[~inner].sum() / rows.costs[inner].sum()))

    def _folds(self, X: Floats, y: Any, weights: Floats) -> list[tuple[Ints, Ints]]:
        if not isinstance(self.cv, Integral):
            folds = list(check_cv(self.cv, y, classifier=True).split(X, y))
            for number, (train, _) in enumerate(folds):
                if len(np.unique(y[train])) < 2:
                    raise ValueError(f"Fold {number} of cv trains on only one class. Use a stratified splitter.")
            return folds
        used = np.flatnonzero(weights > 0)
        labels, counts = np.unique(y[used], return_counts=True)
        if counts.min() < 2:
            raise ValueError(f"Class {labels.tolist()[counts.argmin()]!r} has one row, too few to cross-validate.")
        splitter = StratifiedKFold(min(int(self.cv), counts.min()), shuffle=True, random_state=self._seed())
        return [(used[train], used[test]) for train, test in splitter.split(used, y[used])]

    def _label(self, side: int) -> Any:
        """With more than two classes each is inside its own polytope, so there is no side."""
        return self.classes_[side] if len(self.classes_) == 2 else None

    def _solver(self, family: Family) -> PolytopeSolver:
        shared = {
            name: getattr(self, name) for name in ("tol", "max_iter", "time_limit", "class_weight", "random_state")
        }
        return PolytopeSolver(n_facets=family[0], inner=self._label(family[1]), **shared)

    def decision_function(self, X: Any) -> Floats:
        """See :meth:`PolytopeSolver.decision_function`."""
        check_is_fitted(self)
        return self.best_estimator_.decision_function(X)

    def apply(self, X: Any) -> Ints:
        """See :meth:`PolytopeSolver.apply`."""
        check_is_fitted(self)
        return self.best_estimator_.apply(X)
