"""What the estimators that tune themselves share: the folds, the search and the refit."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self

import joblib
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import check_scoring

from cutplane.arrays import Floats, Ints
from cutplane.estimators.base import knowledge
from cutplane.estimators.base.estimator import CertifiedClassifier, adopt, fitting
from cutplane.estimators.base.inputs import Given, Streaming, training_input
from cutplane.estimators.base.labelled import Labelled, labelled
from cutplane.estimators.base.labels import inner_candidates
from cutplane.estimators.base.parameters import COST, COUNT, RULES, Rule, draw_seed, list_of
from cutplane.estimators.base.regions import WithRegions
from cutplane.estimators.base.trials import Candidate, walk
from cutplane.progress import counting_bar
from cutplane.selection.folds import folds_of
from cutplane.selection.race import DIGITS, Path, Race, Task, Trial, beyond_the_ends
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule
from cutplane.sources import Chunk
from cutplane.threads import cores, in_parallel, through_joblib

SEARCH_SHARES = 2  # the search gets one in this many of the time,
BATCH_SHARES = 2  # and each of its batches one in this many of what is left
USUAL_FOLDS = 3
TUNING_RULES = RULES | {
    "scoring": Rule(lambda value: isinstance(value, str | None) or callable(value), "None, one name or a callable"),
    "Cs": COUNT | list_of(COST),
    "n_facets": RULES["n_facets"] | list_of(RULES["n_facets"]),
    "n_pieces": RULES["n_pieces"] | list_of(RULES["n_pieces"]),
}
ByPieces = dict[int, Labelled]


class TunedClassifier(WithRegions, CertifiedClassifier):
    """Subclasses give the sizes to compare, the default grid and the candidates, and make the final choice."""

    Cs: Any
    inner: Any
    cv: Any
    scoring: Any
    n_jobs: int | None
    random_state: Any
    _size_name: ClassVar[str]
    __metadata_request__fit: ClassVar = {"groups": True}  # unasked, as scikit-learn's group splitters do

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search, and refit on all the rows.

        Parameters
        ----------
        X, y, sample_weight
            As for :meth:`PolytopeSolver.fit`.
        groups : array-like of shape (n_samples,), optional
            A label for each row, such as its patient or its machine. A number for ``cv`` then keeps each group in one
            fold, and a splitter is given them. Metadata routing delivers them without a request.
        """
        with fitting(self, TUNING_RULES) as notices:
            stop = StopRule(self.tol, self.max_iter, self.time_limit)
            best, is_finished = self._search(X, y, sample_weight, groups, stop.share(SEARCH_SHARES))
            adopt(self, best.set_params(time_limit=stop.limit_left).fit(X, y, sample_weight))
            self.best_estimator_ = best.set_params(time_limit=self.time_limit)
            if self.status_ == "optimal" and not is_finished:
                message = "Some fits in the folds stopped short of tol, so their scores are rough. Raise the limits."
                notices.append(ConvergenceWarning(message))
        return self

    def _search(self, X: Any, y: Any, sample_weight: Any, groups: Any, stop: StopRule) -> tuple[Any, bool]:
        """The best estimator, unfitted, and whether every trial finished. A stream is searched on its sample."""
        with counting_bar(self._count_tasks(), self.verbose, "cross-validating") as count:
            with cores.borrowed():
                given = training_input(self, X, y, sample_weight, self._streaming(), groups)
                if given.unread is not None and not (isinstance(self.cv, Integral) or hasattr(self.cv, "split")):
                    raise ValueError("This many rows are searched on a sample, so cv must be a number or a splitter.")
                sizes = self._sizes(given)
                check = partial(self._check_sizes, sizes)
                in_memory = given._replace(unread=None)
                data = {pieces: labelled(self, in_memory, check, pieces) for pieces in self._pieces()}
            self.classes_ = data[min(data)].classes
            rows = Chunk(0, given.table, given.classes[given.labels], given.weights, given.groups)
            folds = folds_of(self.cv, rows, draw_seed(self.random_state))
            race = Race(partial(self._run, data, stop, count), folds)
            self._race(race, sizes, data, stop)
        path = self._choose(race)
        return self._solver(path).set_params(C=self.C_, verbose=self.verbose), race.finished

    def _streaming(self) -> Streaming:
        return Streaming.NEVER

    def _sizes(self, given: Given) -> list[int | None]:
        """The facet budgets, or the counts of terms, to compare."""
        raise NotImplementedError

    def _pieces(self) -> list[int]:
        """The numbers of pieces to compare."""
        return sorted(set(np.ravel(getattr(self, "n_pieces", 1)).tolist()))

    def _default_grid(self, path: Path, rows: Rows) -> list[float]:
        raise NotImplementedError

    def _further(self, Cs: Sequence[float], scores: Floats) -> list[float]:
        return beyond_the_ends(Cs, scores)

    def _solver(self, path: Path) -> Any:
        """Unfitted, with every setting but C."""
        raise NotImplementedError

    def _model(self, size: int | None) -> Any:
        """What the folds learn."""
        raise NotImplementedError

    def _chosen(self, ranked: Ints) -> int:
        """The row of ``cv_results_`` to refit, given all of them from the best down."""
        raise NotImplementedError

    def _check_sizes(self, sizes: list[int | None], classes: Any, counts: Ints, features: int) -> None:
        """Our own folds train on half the rows at the least. A splitter's may be smaller, so each checks its own."""
        if isinstance(self.cv, Integral):
            for size in sizes:
                self._model(size).check_sizes(
                    inner_candidates(self.inner, classes), counts // 2, features, Settings(1.0)
                )

    def _choose(self, race: Race) -> Path:
        """Set ``cv_results_`` and the attributes that describe its best row."""
        settings = [(path, C) for path, by_c in race.trials.items() for C in sorted(by_c)]
        self.cv_results_ = self._results(settings, [race.trials[path][C] for path, C in settings])
        scores = self.cv_results_["mean_score"]
        was_dropped = [path in race.dropped for path, _ in settings]
        ranked = np.lexsort([-scores.round(DIGITS), was_dropped])
        if np.isnan(scores[ranked[0]]):
            raise ValueError("scoring gave NaN for every setting. Does each fold hold every class?")
        chosen = self._chosen(ranked)
        path, self.C_ = settings[chosen]
        self.best_score_ = float(scores[chosen])
        self.best_params_ = {"C": self.C_, self._size_name: path.size, "inner": self._label(path.side)}
        if hasattr(self, "n_pieces"):
            self.cv_results_["n_pieces"] = np.array([each.pieces for each, _ in settings])
            self.n_pieces_ = self.best_params_["n_pieces"] = path.pieces
        return path

    def _count_tasks(self) -> int:
        """Roughly how many paths will be walked, over all the folds."""
        sizes = np.size(getattr(self, self._size_name)) * len(self._pieces())
        folds = int(self.cv) if isinstance(self.cv, Integral) else USUAL_FOLDS
        return sizes * (folds + 1)

    def _race(self, race: Race, sizes: list[int | None], data: ByPieces, stop: StopRule) -> None:
        sides = inner_candidates(self.inner, self.classes_)
        paths = [Path(size, side, pieces) for pieces in data for size in sizes for side in sides]
        first = data[min(data)]
        default = isinstance(self.Cs, Integral)
        grids = {
            path: self._default_grid(path, first.rows) if default else sorted(set(map(float, self.Cs)))
            for path in paths
        }
        race.start(grids, self._rows_worth(first.given, race.folds[0][1]))
        if default:
            race.extend(self._further, stop)

    def _run(self, data: ByPieces, stop: StopRule, count: Callable[[Any], Any], tasks: list[Task]) -> list[list[Trial]]:
        """Annealed paths are too fine-grained to use threads inside, so without joblib each gets one."""
        scorer = None if self.scoring is None else check_scoring(self, self.scoring)
        workers = joblib.effective_n_jobs(self.n_jobs)
        is_threaded = workers == 1 and all(path.size for path, _, _ in tasks)
        with cores.borrowed() if is_threaded else nullcontext():
            turns = math.ceil(len(tasks) / (cores.count if is_threaded else workers))
            seconds = stop.share(BATCH_SHARES * turns).limit_left
            calls = [
                (self._candidate(path, data[path.pieces]), Cs, data[path.pieces], fold, scorer, seconds)
                for path, Cs, fold in tasks
            ]
            if is_threaded:
                return in_parallel(lambda call: count(walk(*call)), calls)
            walks = through_joblib([joblib.delayed(walk)(*call) for call in calls], self.n_jobs)
            return list(map(count, walks))

    def _candidate(self, path: Path, data: Labelled) -> Candidate:
        settings = Settings(1.0, seed=draw_seed(self.random_state))
        settings = knowledge.restricted(settings, self, data.given.schema, data.basis.layout)
        return Candidate(self._solver(path), self._model(path.size), settings)

    def _rows_worth(self, given: Given, held: Ints) -> float:
        """How far one row can move a score. A user's score may weigh the classes alike."""
        _, labels = np.unique(given.labels[held], return_inverse=True)
        weights = given.weights[held]
        sizes = np.maximum(np.bincount(labels, weights > 0), np.bincount(labels, weights))
        return 1 / max(1.0, sizes.sum() if self.scoring is None else sizes.min())

    def _results(self, settings: list[tuple[Path, float]], trials: list[list[Trial]]) -> dict[str, Any]:
        means = np.array([np.mean(folds, axis=0) for folds in trials])
        scores, errors, facets, *_ = means.T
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

    def _label(self, side: int) -> Any:
        """With more than two classes each is inside its own region, so there is no side."""
        return self.classes_[side] if len(self.classes_) == 2 else None

    def _shared(self, *names: str) -> dict[str, Any]:
        """The settings that pass straight to the estimator."""
        common = "tol", "max_iter", "time_limit", "class_weight", "random_state", "standardize", "categorical_features"
        return {name: getattr(self, name) for name in (*common, *names)}

    def _decide(self, X: Floats) -> Floats:
        return self.best_estimator_._decide(X)


def best_settings(search: TunedClassifier, X: Any, y: Any, sample_weight: Any) -> Any:
    """The estimator that the search would refit, without that refit."""
    with fitting(search, TUNING_RULES):
        stop = StopRule(search.tol, search.max_iter, search.time_limit)
        best, _ = search._search(X, y, sample_weight, None, stop)
        return best
