"""Cross-validation along grids of C, in which a side that clearly loses is dropped early."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats
from cutplane.clock import Deadline
from cutplane.selection.splitting import Split

EXTENSIONS = 4  # of a default grid, by a decade each
DIGITS = 12  # scores that agree this far are a tie
CLEARLY_WORSE = 1.2  # a side is dropped if its loss on the first fold exceeds this many times the other's
SPARE_ROWS = 2  # by more than this many rows


class Path(NamedTuple):
    """What a walk along a grid of C holds fixed."""

    size: int | None  # the budget of facets, or the terms
    side: int  # the place of the inner class
    pieces: int = 1

    def rivals(self, other: "Path") -> bool:
        """Whether they differ in nothing but the side."""
        return self._replace(side=other.side) == other


class Trial(NamedTuple):
    """How one setting did on one fold."""

    score: float
    error: float
    facets: int
    finished: bool
    is_constant: bool = False  # it gave every held-out row one label


Task = tuple[Path, Sequence[float], Split]


class Race:
    """The trials so far: for each path and C, one for each fold that has run."""

    def __init__(self, run: Callable[[list[Task]], list[list[Trial]]], folds: list[Split]) -> None:
        self.trials: dict[Path, dict[float, list[Trial]]] = {}
        self.dropped: set[Path] = set()
        self._run = run
        self.folds = folds

    @property
    def finished(self) -> bool:
        """Whether every trial met its tolerance in time."""
        return all(trial.finished for by_c in self.trials.values() for folds in by_c.values() for trial in folds)

    def start(self, grids: dict[Path, list[float]], rows_worth: float) -> None:
        """Run the first fold, and then the others for the sides that are left. One row is worth this much score."""
        self._add(grids, self.folds[:1])
        self.dropped = {path for path in grids if self._is_losing(path, SPARE_ROWS * rows_worth)}
        left = {path: Cs for path, Cs in grids.items() if path not in self.dropped}
        self._add(left, self.folds[1:])

    def extend(self, further: Callable[[Sequence[float], Floats], list[float]], deadline: Deadline) -> None:
        """For each size's best side, add the values of C that ``further`` asks for, a few times over."""
        for _ in range(EXTENSIONS):
            if not deadline.seconds_left:
                return
            means = {path: self._means(path) for path in self.trials if path not in self.dropped}
            grids = {}
            for path, scores in means.items():
                best = max(other.max() for rival, other in means.items() if rival.rivals(path))
                tried = sorted(self.trials[path])
                # Until C is large enough to learn anything, the scores differ only by chance.
                telling = tried[-1], tried[scores.argmax()]
                is_too_low = any(trial.is_constant for C in telling for trial in self.trials[path][C])
                Cs = _higher(tried) if is_too_low else further(tried, scores.round(DIGITS))
                if Cs and scores.max() == best:
                    grids[path] = Cs
            self._add(grids, self.folds)

    def _add(self, grids: dict[Path, list[float]], folds: list[Split]) -> None:
        tasks: list[Task] = [(path, Cs, fold) for path, Cs in grids.items() for fold in folds]
        results = self._run(tasks) if tasks else []
        for (path, Cs, _), trials in zip(tasks, results, strict=True):
            for C, trial in zip(Cs, trials, strict=True):
                self.trials.setdefault(path, {}).setdefault(C, []).append(trial)

    def _means(self, path: Path) -> Floats:
        by_C = self.trials[path]
        scores = [[trial.score for trial in by_C[C]] for C in sorted(by_C)]
        return np.array([np.mean(each) for each in scores])

    def _is_losing(self, path: Path, spare: float) -> bool:
        """A loss is the distance from a perfect score: 1, or 0 for scores that are negated losses."""
        scores = self._means(path)
        best = max(self._means(rival).max() for rival in self.trials if rival.rivals(path))
        still_rising = len(scores) > 1 and scores[-1] > scores[:-1].max() + spare
        if still_rising or best > 1:  # above 1, no perfect score is known
            return False
        perfect = 1.0 if best > 0 else 0.0
        return bool(perfect - scores.max() > CLEARLY_WORSE * (perfect - best) + spare)


def beyond_the_ends(Cs: Sequence[float], scores: Floats) -> list[float]:
    """Further values of C, if the best of these rising ones is at an end or none is better than another."""
    if scores[0] > scores[1:].max(initial=-np.inf):
        return [Cs[0] / 10, Cs[0] / 10**0.5]
    # Scores on few rows are noisy, so one step without a gain does not show that they have stopped rising.
    rising = scores[-1] > scores[:-2].max(initial=-np.inf)
    if rising or np.ptp(scores) == 0:
        return _higher(Cs)
    return []


def _higher(Cs: Sequence[float]) -> list[float]:
    return [Cs[-1] * 10**0.5, Cs[-1] * 10]
