"""What each row is for. It has one purpose, so no row that is fitted is calibrated or tested on."""

import enum
import warnings
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.messages import Message, Setting
from cutplane.selection import copies
from cutplane.selection.neighbours import have_alike_neighbours
from cutplane.selection.splitting import Divide, Origins
from cutplane.sources import Chunk, MappedSource, Source, each_chunk
from cutplane.sources.sampling import sample_of
from cutplane.tables.keys import FILE_ORDER
from cutplane.workflow.classes import Labelling
from cutplane.workflow.reading import Input
from cutplane.workflow.survey import Survey

PARTS = 4  # one is held out, and one may be set aside
SAMPLE_ROWS = 100_000
SAMPLE_CELLS = 2 * 10**7
MOST_COMPARED = 10**7  # rows whose keys are held at once, to find copies on both sides of a split
ALIKE_NEIGHBOURS = Message(
    "Neighbouring rows are much alike, so a random split would flatter the model. The last rows of each class are held "
    "out instead. For a recording, ",
    Setting("time"),
    " can do better, and so can ",
    Setting("group"),
    " for several rows from each machine or person.",
)


class Purpose(enum.IntEnum):
    """Of a row."""

    UNUSED = 0  # it would tie the other rows together
    FITTED = 1
    ASIDE = 2  # to calibrate on
    HELD = 3


class Plan(NamedTuple):
    """A rule that gives any row its purpose, wherever its chunk is read."""

    parted: copies.Keys  # the labels whose copies need not stay together
    holding_out: Divide
    setting_aside: Divide | None = None  # of the rows that are left
    inner: Any = None
    seen: copies.Keys = None  # of rows that are learned from and have copies elsewhere

    def origins(self, chunk: Chunk) -> pd.DataFrame:
        """With the keys of copies."""
        keys = copies.row_keys(copies.keys_by_column(chunk.X, chunk.y), self.parted, chunk.number)
        return chunk.origins.assign(keys=keys)

    def purposes(self, origins: Origins, y: Any) -> Any:
        """Of each of these rows."""
        rest, held = self.holding_out.sides(origins)
        purposes = np.select([held, rest], [Purpose.HELD, Purpose.FITTED], Purpose.UNUSED)
        if self.setting_aside is not None:
            fitted, aside = self.setting_aside.sides(origins)
            aside &= np.asarray(y == self.inner)
            if not origins.is_random:  # or else the outer rows, which are often scarce, say nothing of those aside
                purposes[rest & ~fitted] = Purpose.UNUSED
            purposes[rest & aside] = Purpose.ASIDE
        if self.seen is not None:
            is_seen = pd.Index(origins.keys).isin(self.seen)
            purposes[(purposes > Purpose.FITTED) & is_seen] = Purpose.UNUSED
        return purposes

    def chosen(self, purpose: Purpose, chunk: Chunk) -> Chunk:
        """Its rows that have this purpose, with their keys."""
        chunk = chunk._replace(origins=self.origins(chunk))
        purposes = self.purposes(Origins.of(chunk.origins), chunk.y)
        return chunk.take(np.flatnonzero(purposes == purpose))


class Division(NamedTuple):
    """A table's rows, in their classes and with only their features."""

    every: Source
    plan: Plan
    sample: Chunk  # of the rows that are fitted
    manner: str  # of the split, in words

    @property
    def is_random(self) -> bool:
        """Whether the split ignores groups and time."""
        return Origins.of(self.sample.origins).is_random

    def of(self, purpose: Purpose) -> Source:
        """The rows that have it."""
        return MappedSource(self.every, partial(self.plan.chosen, purpose), self.every.template)


def divided(table: Input, survey: Survey, labelling: Labelling, features: list[str], sets_aside: bool) -> Division:
    """The split is found on a sample, which is all the rows unless there are very many."""
    starts, manner = _order(table, survey, labelling, features)
    sizes = [survey.counts[number].total() if number in survey.counts else 0 for number in range(table.source.n_chunks)]
    ready = partial(_ready, features, labelling, starts)
    every = MappedSource(table.source, ready, table.source.template[features], sizes)
    sample = sample_of(every, min(SAMPLE_ROWS, SAMPLE_CELLS // len(features)))
    parted = copies.parted_labels(copies.keys_by_column(sample.X, sample.y), 2 * PARTS)
    plan = Plan(parted, Divide(PARTS))
    sample = sample._replace(origins=plan.origins(sample))
    origins = Origins.of(sample.origins)
    plan = plan._replace(holding_out=Divide.of(origins, sample.y, PARTS))
    if sets_aside:
        rest = plan.holding_out.sides(origins)[0]
        setting_aside = Divide.of(origins.take(rest), sample.y[rest], PARTS - 1)
        plan = plan._replace(setting_aside=setting_aside, inner=labelling.inner)
    if not origins.is_random and sum(sizes) <= MOST_COMPARED:
        by_chunk = each_chunk(every, partial(_keys_by_side, plan))
        fitted, others = map(np.concatenate, zip(*by_chunk, strict=True))
        seen = pd.Index(others).isin(fitted)
        plan = plan._replace(seen=None if seen.all() else others[seen])
    is_fitted = plan.purposes(origins, sample.y) == Purpose.FITTED
    return Division(every, plan, sample.take(np.flatnonzero(is_fitted)), manner)


def _keys_by_side(plan: Plan, chunk: Chunk) -> tuple[Any, Any]:
    origins = Origins.of(plan.origins(chunk))
    purposes = plan.purposes(origins, chunk.y)
    return origins.keys[purposes == Purpose.FITTED], origins.keys[purposes > Purpose.FITTED]


def _order(table: Input, survey: Survey, labelling: Labelling, features: list[str]) -> tuple[Any, str]:
    """If file order stands for time, the rows before each chunk, by class or in all; and the split in words."""
    roles = table.roles
    counts = np.zeros((table.source.n_chunks + 1, len(labelling.classes)))
    for number, labels in survey.counts.items():
        counts[number + 1] = labelling.sizes(labels)
    starts = counts.cumsum(axis=0)
    if roles.time is not None:
        manner = "the latest" if roles.group is None else "the latest of the last groups"
        return starts.sum(axis=1, keepdims=True) if roles.time == FILE_ORDER else None, manner
    if roles.group is not None:
        return None, "whole groups"
    if have_alike_neighbours(survey.head.X[features], survey.head.y):
        warnings.warn(ALIKE_NEIGHBOURS, stacklevel=1)
        return starts, "the last of each class"
    return None, "at random"


def _ready(features: list[str], labelling: Labelling, starts: Any, chunk: Chunk) -> Chunk:
    y = labelling.of_labels(chunk.y)
    origins = chunk.origins
    if starts is not None:
        lanes = y.codes if starts.shape[1] > 1 else np.zeros(len(y), dtype=int)
        within_chunk = pd.Series(lanes).groupby(lanes).cumcount().to_numpy()
        positions = starts[chunk.number, lanes] + within_chunk
        origins = origins.assign(times=(positions + 0.5) / starts[-1, lanes])
    return chunk._replace(X=chunk.X[features], y=y, origins=origins)
