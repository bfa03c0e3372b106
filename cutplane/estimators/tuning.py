"""What the estimators that tune themselves share: the folds, the search and the refit."""

from collections.abc import Sequence
from functools import partial
from numbers import Integral
from typing import Any, ClassVar

import joblib
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import check_scoring
from sklearn.model_selection import StratifiedKFold, check_cv
from sklearn.utils.validation import check_is_fitted

from cutplane.arrays import Floats, Ints
from cutplane.estimators.base import CertifiedClassifier
from cutplane.estimators.grid import DIGITS, Data, Fold, Path, Race, Task, Trial, beyond_the_ends, walk
from cutplane.estimators.inputs import inner_candidates, labelled_rows, training_data
from cutplane.estimators.parameters import COST, COUNT, RULES, Rule, list_of
from cutplane.estimators.reports import counted, false_inside
from cutplane.solver.core.rows import Rows, sort_keys
from cutplane.threads import cores, in_parallel, through_joblib


class TunedClassifier(CertifiedClassifier):
    """Subclasses give the sizes to compare, the default grid and the estimator, and may choose otherwise."""

    Cs: Any
    inner: Any
    cv: Any
    scoring: Any
    n_jobs: int | None
    class_weight: Any
    verbose: bool
    _size_name: ClassVar[str]
    _rules: ClassVar[dict[str, Rule]] = RULES | {
        "scoring": Rule(lambda value: isinstance(value, str | None) or callable(value), "None, one name or a callable"),
        "Cs": COUNT | list_of(COST),
    }

    def _sizes(self) -> list[int | None]:
        raise NotImplementedError

    def _default_grid(self, path: Path, rows: Rows) -> list[float]:
        raise NotImplementedError

    def _solver(self, path: Path) -> Any:
        """Unfitted, with every setting but C."""
        raise NotImplementedError

    def _check_sizes(self, classes: Any, sizes: Ints, features: int) -> None:
        """Refuse classes of these sizes, if the subclass has a limit."""

    def _chosen(self, ranked: Ints) -> int:
        """The row of ``cv_results_`` to refit, given all of them from the best down."""
        return int(ranked[0])

    def _further(self, Cs: Sequence[float], scores: Floats) -> list[float]:
        return beyond_the_ends(Cs, scores)

    def _fit_in_place(self, X: Any, y: Any, sample_weight: Any) -> list[Warning]:
        data = Data(*training_data(self, X, y, sample_weight))
        self.classes_, rows = labelled_rows(*data, self.class_weight, self._check_sizes)
        race = self._race(rows, data)
        settings = [(path, C) for path, by_c in race.trials.items() for C in sorted(by_c)]
        trials = [race.trials[path][C] for path, C in settings]
        self.cv_results_ = self._results(settings, trials)
        scores = self.cv_results_["mean_score"]
        ranked = np.lexsort([-scores.round(DIGITS), [path in race.dropped for path, _ in settings]])
        if np.isnan(scores[ranked[0]]):
            raise ValueError("scoring gave NaN for every setting. Does each fold hold every class?")

        chosen = self._chosen(ranked)
        path, self.C_ = settings[chosen]
        self.best_score_ = float(scores[chosen])
        self.best_estimator_ = self._refit_solver(path).set_params(C=self.C_, verbose=self.verbose)
        notices = self.best_estimator_._fit_quietly(X, y, sample_weight)
        self._adopt(self.best_estimator_)
        warned = any(isinstance(notice, ConvergenceWarning) for notice in notices)
        if not warned and not all(trial.finished for folds in trials for trial in folds):
            message = "Some fits in the folds stopped short of tol, so their scores are rough. Raise the limits."
            notices.append(ConvergenceWarning(message))
        return notices + false_inside(self.inner, self.classes_)

    def _refit_solver(self, path: Path) -> Any:
        return self._solver(path)

    def _race(self, rows: Rows, data: Data) -> Race:
        folds = self._folds(data)
        scorer = None if self.scoring is None else check_scoring(self, self.scoring)
        paths = [Path(size, side) for size in self._sizes() for side in inner_candidates(self.inner, self.classes_)]
        default = isinstance(self.Cs, Integral)
        grids = {
            path: self._default_grid(path, rows) if default else sorted(set(map(float, self.Cs))) for path in paths
        }
        race = Race(partial(self._run, data, scorer), folds)
        race.start(grids, self._rows_worth(data.take(folds[0][1])))
        if default:
            race.extend(self._further)
        return race

    def _run(self, data: Data, scorer: Any, tasks: list[Task]) -> list[list[Trial]]:
        """Annealed paths are too fine-grained to use threads inside, so without joblib each gets one."""
        solvers = [self._solver(path).set_params(random_state=self._path_seed()) for path, _, _ in tasks]
        calls = [(solver, Cs, data, fold, scorer) for solver, (_, Cs, fold) in zip(solvers, tasks, strict=True)]
        if joblib.effective_n_jobs(self.n_jobs) == 1 and all(path.size for path, _, _ in tasks):
            with cores.borrowed(), counted(len(calls), self.verbose, "cross-validating") as count:
                return in_parallel(lambda call: count(walk(*call)), calls)
        with counted(len(calls), self.verbose, "cross-validating") as count:
            return list(map(count, through_joblib([joblib.delayed(walk)(*call) for call in calls], self.n_jobs)))

    def _path_seed(self) -> int:
        """A generator must not be shared between threads."""
        seed = getattr(self, "random_state", 0)
        return int(seed) if isinstance(seed, Integral) else self._seed()

    def _rows_worth(self, held: Data) -> float:
        """How far one row can move a score. A user's score may weigh the classes alike."""
        _, labels = np.unique(held.y, return_inverse=True)
        sizes = np.maximum(np.bincount(labels, held.weights > 0), np.bincount(labels, held.weights))
        return 1 / max(1.0, sizes.sum() if self.scoring is None else sizes.min())

    def _results(self, settings: list[tuple[Path, float]], trials: list[list[Trial]]) -> dict[str, Any]:
        scores, errors, facets, _ = np.array([np.mean(folds, axis=0) for folds in trials]).T
        return {
            self._size_name: np.array([path.size for path, _ in settings]),
            "inner": np.array([self._label(path.side) for path, _ in settings]),
            "C": np.array([C for _, C in settings]),
            "mean_score": scores,
            "std_score": np.array([np.std([trial.score for trial in folds]) for folds in trials]),
            "mean_error": errors,
            "mean_facets": facets,
            "n_folds": np.array([len(folds) for folds in trials]),
        }

    def _folds(self, data: Data) -> list[Fold]:
        X, y, weights = data
        if not isinstance(self.cv, Integral):
            folds = list(check_cv(self.cv, y, classifier=True).split(X, y))
            for number, (train, test) in enumerate(folds):
                if len(np.unique(y[train])) < 2:
                    raise ValueError(f"Fold {number} of cv trains on only one class. Use a stratified splitter.")
                if not weights[test].any():
                    raise ValueError(f"Fold {number} of cv tests only on rows of weight zero. Leave those rows out.")
            return folds
        used = np.flatnonzero(weights > 0)
        labels, places, counts = np.unique(y[used], return_inverse=True, return_counts=True)
        keys = sort_keys(np.column_stack([places, X[used], weights[used]]))
        used = used[np.argsort(keys)]  # so that the folds do not depend on the order of the rows
        if counts.min() < 2:
            raise ValueError(f"Class {labels.tolist()[counts.argmin()]!r} has one row, too few to cross-validate.")
        splitter = StratifiedKFold(min(int(self.cv), counts.min()), shuffle=True, random_state=self._seed())
        return [(used[train], used[test]) for train, test in splitter.split(used, y[used])]

    def _label(self, side: int) -> Any:
        """With more than two classes each is inside its own region, so there is no side."""
        return self.classes_[side] if len(self.classes_) == 2 else None

    def _shared(self, *names: str) -> dict[str, Any]:
        """The settings that pass straight to the estimator."""
        common = "tol", "max_iter", "time_limit", "class_weight", "random_state"
        return {name: getattr(self, name) for name in (*common, *names)}

    def decision_function(self, X: Any) -> Floats:
        """That of ``best_estimator_``."""
        check_is_fitted(self)
        return self.best_estimator_.decision_function(X)
