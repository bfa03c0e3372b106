"""A long table's rows, put away in batches so that each pass over them is quick."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.arrays import Bools, Floats, Ints
from cutplane.cli.splitting import PARTS, Splitter
from cutplane.estimators.base.inputs import check_magnitude
from cutplane.sources import Chunk
from cutplane.sources.stored import Store, StoredSource
from cutplane.tables.opening import Table

FEWEST_SAMPLED = 2000  # of a rare class, if it has so many
MOST_LABELS = 5000  # more are surely measurements, and counting them would take memory that grows with the rows


class CannotStreamError(ValueError):
    """The cause is such that a table within the limits may yet be fitted in memory."""

    def __init__(self, cause: str, features: int = 1) -> None:
        super().__init__(f"This table's size, or --scheduler, calls for a streamed fit, but {cause}.")
        self.features = features  # as far as is known


class Batch(NamedTuple):
    """Some neighbouring rows."""

    number: int
    X: pd.DataFrame  # numbers, and text as categoricals
    y: pd.Categorical
    splitter: Splitter
    parts: Ints  # each class's rows are dealt out evenly, at random, to this many PARTS

    def take(self, rows: Bools) -> "Batch":
        """Those that are marked."""
        places = np.flatnonzero(rows)
        return Batch(self.number, self.X.iloc[places], self.y[places], self.splitter.take(places), self.parts[places])


Choice = Callable[[Batch], Bools]  # marks some of a batch's rows; it must pickle


class Batches(NamedTuple):
    """All the rows of a table."""

    store: Store
    counts: Counter[str]  # of each label in the file
    classes: dict[str, str]  # the class of each of those

    def each(self, task: Callable[[Batch], Any], choice: Choice) -> list[Any]:
        """The task's result for the chosen rows of each batch that has any."""
        return self.store.reduce(partial(_on_chosen, task, choice, self.classes), _added)

    def tally(self, choice: Choice) -> Counter[str]:
        """The chosen rows of each class."""
        return sum(self.each(_class_counts, choice), Counter())

    def sample(self, size: int) -> Batch:
        """About so many rows, drawn at random, with more of any rare class."""
        counts = self.tally(every_row)
        fewest = min(FEWEST_SAMPLED, size / len(counts))
        chances = {label: max(size / counts.total(), fewest / count) for label, count in counts.items()}
        drawn = self.each(partial(_drawn, chances), every_row)
        X = pd.concat([_with_text(batch.X) for batch in drawn], ignore_index=True)
        y = pd.Categorical(np.concatenate([np.asarray(batch.y) for batch in drawn]))
        keys = zip(*(batch.splitter for batch in drawn), strict=True)
        splitter = Splitter(*(None if each[0] is None else np.concatenate(each) for each in keys))
        return Batch(0, X, y, splitter, np.concatenate([batch.parts for batch in drawn]))

    def at_most(self, size: int, choice: Choice) -> pd.DataFrame:
        """The chosen rows, or about so many of them, drawn at random."""
        count = self.tally(choice).total()
        if not count:
            return pd.DataFrame()
        drawn = self.each(partial(_drawn, dict.fromkeys(self.classes.values(), size / count)), choice)
        return pd.concat([_with_text(batch.X) for batch in drawn], ignore_index=True)

    def source(self, choice: Choice, features: Callable[[pd.DataFrame], Floats], names: list[str]) -> StoredSource:
        """The chosen rows, for an estimator."""
        sizes = self.store.reduce(partial(_size, choice, self.classes), _added)
        template = pd.DataFrame(columns=names, dtype=np.float64)
        return StoredSource(self.store, partial(_chunk, features, choice, self.classes), template, sizes)


def put_away(tables: Iterable[Table], store: Store, batch_rows: int) -> Batches:
    """The tables are the pieces of one, in order."""
    counts: Counter[str] = Counter()
    number = 0
    for table in tables:
        for start in range(0, len(table.X), batch_rows):
            rows = np.arange(start, min(start + batch_rows, len(table.X)))
            X = table.X.iloc[rows].reset_index(drop=True)
            texts = X.columns[X.dtypes == np.dtype(object)]
            check_magnitude(np.append(X.drop(columns=texts).fillna(0), 0), "The table")
            y = pd.Categorical(table.y[rows])
            parts = _dealt(y, counts, np.random.default_rng([0, number]))
            splitter = Splitter(table.groups, table.times).take(rows)
            store.add(Batch(number, X.astype(dict.fromkeys(texts, "category")), y, splitter, parts))
            counts.update(y.value_counts().to_dict())
            if len(counts) > MOST_LABELS:
                raise CannotStreamError(f"it has more than {MOST_LABELS:,} different labels. Check --target")
            number += 1
    return Batches(store, counts, {label: label for label in counts})


def every_row(batch: Batch) -> Bools:
    """The choice that leaves nothing out."""
    return np.ones(len(batch.y), dtype=bool)


def _dealt(y: pd.Categorical, before: Counter[str], rng: np.random.Generator) -> Ints:
    """The deal of each class goes on from where the batch before left it."""
    order = rng.permutation(len(y))
    turns = np.empty(len(y), dtype=np.int64)
    turns[order] = pd.Series(order).groupby(y.codes[order]).cumcount()
    starts = np.array([before[label] for label in y.categories])
    return ((starts[y.codes] + turns) % PARTS).astype(np.int8)


def _drawn(chances: dict[str, float], batch: Batch) -> Batch:
    by_code: Floats = np.array([chances[label] for label in batch.y.categories])
    draws = np.random.default_rng([1, batch.number]).random(len(batch.y))
    return batch.take(draws < by_code[batch.y.codes])


def _with_text(X: pd.DataFrame) -> pd.DataFrame:
    return X.astype(dict.fromkeys(X.select_dtypes("category"), object))


def _class_counts(batch: Batch) -> Counter[str]:
    return Counter(batch.y.value_counts().to_dict())


def _chosen(choice: Choice, classes: dict[str, str], batch: Batch) -> Batch:
    codes, names = pd.factorize(batch.y.categories.map(classes))
    batch = batch._replace(y=pd.Categorical.from_codes(codes[batch.y.codes], names))
    rows = choice(batch)
    return batch if rows.all() else batch.take(rows)


def _on_chosen(task: Callable[[Batch], Any], choice: Choice, classes: dict[str, str], batch: Batch) -> list[Any]:
    rows = _chosen(choice, classes, batch)
    return [task(rows)] if len(rows.y) else []


def _size(choice: Choice, classes: dict[str, str], batch: Batch) -> list[int]:
    return [len(_chosen(choice, classes, batch).y)]


def _chunk(features: Callable[[pd.DataFrame], Floats], choice: Choice, classes: dict[str, str], batch: Batch) -> Chunk:
    rows = _chosen(choice, classes, batch)
    return Chunk(batch.number, features(rows.X), np.asarray(rows.y), None)


def _added(results: list[Any]) -> Any:
    return reduce(add, results)
