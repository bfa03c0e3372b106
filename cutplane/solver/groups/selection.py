"""Which of the constraints that bind, or nearly do, go into the working set."""

import contextlib
from typing import NamedTuple, Protocol

import numpy as np

from cutplane.arrays import Floats, Ints, chunks, row_dots
from cutplane.clock import OutOfTimeError
from cutplane.solver.core.coded import PIECE_ENTRIES, Coded
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.core.working_set import WorkingSet, keys_of, places_of
from cutplane.solver.groups.data import GroupData, GroupIterate
from cutplane.solver.groups.proximal_kernels import strongest_rivals
from cutplane.solver.groups.thresholds import COMPILED_GROUPS
from cutplane.solver.search import Searches
from cutplane.threads import in_parallel

NEW_RIVALS = 4  # for each row in a round
FEWEST_NEW = 1000  # a growing set may add this many constraints a round,
GROWTH = 0.5  # and this share of those it has
TIED_GROWTH = 0.125  # or this, where most of those that seem to bind are only tied
SEEDS = 20_000  # at the most: a model that gives a class up has all other rows on its margin
SEEDS_PER_ERROR = 10  # and this many more for each row with a margin below CLEAR_ERROR
CLEAR_ERROR = 0.9
ANCHORS = 10  # for each weight of a group
BALANCE_EVERY = 10  # rounds, where balancing the groups is slow


class Rivals(NamedTuple):
    """Each row's least margins, in rising order, and the groups that give them; -1 where there is none."""

    margins: Floats
    groups: Ints

    @classmethod
    def of(cls, data: GroupData, weights: Floats, biases: Floats, count: int, widest: float) -> "Rivals":
        """Up to ``count`` for each row, below the margin ``widest``."""
        margins = np.full((len(data.X), count), widest)
        groups = np.full((len(data.X), count), -1)
        if isinstance(data.X, Coded):
            table = np.column_stack([weights, biases])[1:] - np.r_[weights[0], biases[0]]

            def rank(rows: slice) -> None:
                strongest_rivals(
                    data.X[rows].scores(table), data.groups[rows], data.labels, margins[rows], groups[rows]
                )

            in_parallel(rank, chunks(len(data.X), data.X.row_size + len(table), PIECE_ENTRIES))
            return cls(margins, groups)
        own = data.own_scores(weights, biases)
        for label in range(data.labels[-1] + 1):
            rows = slice(*np.searchsorted(data.row_labels, [label, label + 1]))
            others = np.flatnonzero(data.labels != label)
            ranks = min(count, len(others))
            search = Searches(compiled=len(others) >= COMPILED_GROUPS).over(weights[others])
            search.set_offsets(-biases[others])
            scores, found = search.top(data.X[rows], ranks, own[rows] - widest)
            margins[rows, :ranks] = own[rows, None] - scores
            groups[rows, :ranks] = np.append(others, -1)[found]
        return cls(margins, groups)

    def near_the_least(self, shape: tuple[int, int], near: float) -> tuple[Ints, Floats]:
        """The keys and the margins of the constraints within ``near`` of their row's least margin."""
        wanted = (self.groups >= 0) & (self.margins <= self.margins[:, :1] + near)
        rows, ranks = np.nonzero(wanted)
        return keys_of(shape, rows, self.groups[rows, ranks]), self.margins[rows, ranks]


class Selection(Protocol):
    """A rule that suits a reduced solver."""

    near: float  # of the margin; constraints this close to binding join too, since the next solve may need them
    ranks: int  # of each row's rivals that it looks at
    balance_every: int  # rounds between lower bounds, unless one could end the fit

    def first(self, iterate: GroupIterate, rivals: Rivals, stop: StopRule) -> Ints:
        """The keys of the first working set."""

    def next(self, iterate: GroupIterate, rivals: Rivals, stop: StopRule) -> Ints:
        """The keys to add after a round."""

    def retain(self, pairs: WorkingSet) -> WorkingSet:
        """What the next round keeps."""


class Growing:
    """For exact solves. Nothing leaves, so one stray solve must not bring in every constraint."""

    near = 0.4
    ranks = NEW_RIVALS
    balance_every = 3

    def __init__(self, data: GroupData) -> None:
        self._data = data
        self.tied = False  # whether far more rows are on the margin than a solve needs; only an exact one ends that
        self._seen = WorkingSet.empty(data.shape)

    def untied(self, _: GroupIterate) -> bool:
        """Whether most of the constraints that seem to bind really do."""
        return not self.tied

    def first(self, iterate: GroupIterate, rivals: Rivals, stop: StopRule) -> Ints:
        """The constraints that nearly bind, and for each group some more that hold it in place."""
        keys, margins = rivals.near_the_least(self._data.shape, self.near)
        most = SEEDS + SEEDS_PER_ERROR * int((rivals.margins[:, 0] < CLEAR_ERROR).sum())
        self.tied = len(keys) > most
        if self.tied:
            keys = keys[np.argsort(margins, kind="stable")[:most]]
        keys = self._noted(keys, iterate, stop)
        return keys if stop.expired else np.r_[keys, self._anchors(iterate)]

    def next(self, iterate: GroupIterate, rivals: Rivals, stop: StopRule) -> Ints:
        """The most violated of the new constraints."""
        keys, margins = rivals.near_the_least(self._data.shape, self.near)
        new = np.flatnonzero(~np.isin(keys, self._seen.keys, assume_unique=True))
        most = FEWEST_NEW + int((TIED_GROWTH if self.tied else GROWTH) * len(self._seen))
        worst = np.argsort(margins[new], kind="stable")[:most]
        return self._noted(keys[new[worst]], iterate, stop)

    def retain(self, pairs: WorkingSet) -> WorkingSet:
        """Everything."""
        return pairs

    def _noted(self, keys: Ints, iterate: GroupIterate, stop: StopRule) -> Ints:
        if self._data.has_a_group_a_row:
            keys = _with_each_groups_worst(self._data, keys, iterate, self.near, stop)
        self._seen = self._seen.add(keys)
        return keys

    def _anchors(self, iterate: GroupIterate) -> Ints:
        """Of the rows clear of the margin, those that a turn of each group would upset first."""
        data = self._data
        strongest = Rivals.of(data, iterate.weights, iterate.biases, 1, np.inf)
        margins = strongest.margins[:, 0]
        rivals = strongest.groups[:, 0]
        clear = np.flatnonzero(margins > 1 + self.near)
        lengths = np.linalg.norm(data.X[clear], axis=1)
        leverage = lengths + lengths.mean() if lengths.any() else 1.0
        clear = clear[np.argsort(margins[clear] / leverage, kind="stable")]
        keys = []
        for groups in (data.groups, rivals):
            ranked = clear[np.argsort(groups[clear], kind="stable")]
            ranks = np.arange(len(ranked)) - np.searchsorted(groups[ranked], groups[ranked])
            anchors = ranked[ranks < ANCHORS * (data.X.shape[1] + 1)]
            keys.append(keys_of(data.shape, anchors, rivals[anchors]))
        return np.concatenate(keys)


class Trimmed:
    """For a method of small steps, which needs less warning. Idle constraints leave."""

    near = 0.05
    ranks = NEW_RIVALS
    balance_every = BALANCE_EVERY

    def __init__(self, data: GroupData) -> None:
        self._data = data

    def next(self, iterate: GroupIterate, rivals: Rivals, stop: StopRule) -> Ints:
        """Each row's strongest rivals, and each group's worst rows."""
        keys, _ = rivals.near_the_least(self._data.shape, self.near)
        return _with_each_groups_worst(self._data, keys, iterate, self.near, stop)

    first = next

    def retain(self, pairs: WorkingSet) -> WorkingSet:
        """The constraints with a positive multiplier."""
        return pairs.drop_idle()


class Unselected:
    """For a method that finds its own constraints."""

    near = 0.0
    ranks = 1
    balance_every = 3

    def next(self, iterate: GroupIterate, rivals: Rivals, stop: StopRule) -> Ints:
        """None."""
        return np.zeros(0, dtype=np.int64)

    first = next

    def retain(self, pairs: WorkingSet) -> WorkingSet:
        """The constraints with a positive multiplier."""
        return pairs.drop_idle()


def _with_each_groups_worst(data: GroupData, keys: Ints, iterate: GroupIterate, near: float, stop: StopRule) -> Ints:
    """Add the rows that each group upsets most; and with a group for each row, each constraint's mirror image.

    Rows alone would all name the same few rivals, and biases meet constraints that form no cycle at no cost.
    """
    pairs = iterate.pairs
    weights = iterate.weights
    biases = iterate.biases
    rival_scores = row_dots(data.X[pairs.rows], weights[pairs.columns]) + biases[pairs.columns]
    highest_held = pairs.reduce_rows(np.maximum, rival_scores, -np.inf)
    tolerated = np.maximum(data.own_scores(weights, biases) - 1, highest_held)
    with contextlib.suppress(OutOfTimeError):
        for label in range(data.labels[-1] + 1):
            mine = np.flatnonzero(data.labels == label)
            others = np.flatnonzero(data.row_labels != label)
            search = Searches(compiled=len(mine) >= COMPILED_GROUPS).over(data.X[others])
            search.set_offsets(tolerated[others])
            floors = -biases[mine] - near
            _, found = search.top(weights[mine], min(NEW_RIVALS, len(others)), floors, stop)
            candidates = keys_of(data.shape, others[found], mine[:, None])
            keys = np.r_[keys, candidates[found >= 0]]
    if not data.has_a_group_a_row:
        return keys
    rows, groups = places_of(data.shape, keys)
    return np.r_[keys, keys_of(data.shape, groups, rows)]
