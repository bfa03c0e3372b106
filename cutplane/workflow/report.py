"""What a fit of a table found, and how it did on rows that it had not seen."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from cutplane.arrays import Floats
from cutplane.region.form import Parts
from cutplane.region.io.storage import Record
from cutplane.region.parts import assembled
from cutplane.region.rules import Counted, rules
from cutplane.region.text import counted
from cutplane.schema.columns import Category, Column
from cutplane.sources import Chunk, Source, each_chunk
from cutplane.sources.sampling import Sampler
from cutplane.workflow.classes import SIDES
from cutplane.workflow.verdicts import verdicts_of

SHOWN_NAMES = 12
SHOWN_CLASSES = 30
RANKED_SCORES = 10**6  # for the AUC; a sample of so many gives it to three digits
PARTS = {"polytope": "facets", "curved": "facets", "union": "cells", "lifted": "terms"}
NO_VERDICT = "(no verdict)"


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The figures of :func:`fit_table`, on held-out rows and by their weights. Print it for the rules and the settings.

    Attributes
    ----------
    confusion : DataFrame
        A row for each true class, and a column for each predicted one. Rows without evidence, if there are any, have
        a last column, and count as errors.
    error : float
        The share that is wrong.
    baseline_error : float
        The same for always guessing the commonest class.
    auc : float
        With more than two classes, the mean over each against the rest. It is NaN if only one class is held out.
    """

    confusion: pd.DataFrame
    error: float
    baseline_error: float
    auc: float
    _text: str

    def __repr__(self) -> str:
        return self._text


class Tested(NamedTuple):
    """Of some held-out rows."""

    tallies: Floats  # by count and by weight, true class, and predicted class or last none
    scores: Chunk  # a sample


def tested(record: Record, held: Source) -> Tested:
    """The classes are in the order of the record's labels."""
    sampler = Sampler.of(held, RANKED_SCORES // len(record.regions))
    return held.reduce(partial(_tested, record, sampler), partial(_combined, sampler))


def _tested(record: Record, sampler: Sampler, chunk: Chunk) -> Tested:
    labels = list(record.labels or ())
    chosen, scores, _ = verdicts_of(record, chunk.X)
    places = np.array([labels.index(label) for label in chunk.y.categories])
    true = places[chunk.y.codes]
    shape = len(labels), len(labels) + 1
    cells = np.ravel_multi_index((true, chosen), shape, mode="wrap")
    tallies = [np.bincount(cells, weights, np.prod(shape)) for weights in (None, chunk.weights)]
    sample = sampler.offered(Chunk(chunk.number, scores, true, chunk.weights))
    return Tested(np.reshape(tallies, (2, *shape)), sample)


def _combined(sampler: Sampler, parts: list[Tested]) -> Tested:
    tallies = np.sum([part.tallies for part in parts], axis=0)
    return Tested(tallies, sampler.combined([part.scores for part in parts]))


def confusion_table(tally: Floats, labels: Any) -> pd.DataFrame:
    """From one of the tallies."""
    true = pd.Index(labels, name="true")
    predicted = pd.Index([*labels, NO_VERDICT], name="predicted")
    table = pd.DataFrame(tally, true, predicted)
    return table if tally[:, -1].any() else table.iloc[:, :-1]


def report_of(held: Tested, labels: Any, manner: str, before: list[str], after: list[str]) -> Report:
    """With these lines around the figures."""
    counts, weights = held.tallies
    confusion = confusion_table(weights, labels)
    error = float(1 - np.trace(weights) / weights.sum())
    baseline_error = float(1 - weights.sum(axis=1).max() / weights.sum())
    _, scores, true, shares, _ = held.scores
    judged = [place for place in range(scores.shape[1]) if 0 < np.mean(true == place) < 1]
    aucs = [roc_auc_score(true == place, scores[:, place], sample_weight=shares) for place in judged]
    auc = float(np.mean(aucs)) if aucs else np.nan
    lines = [f"held out: {counts.sum():,.0f} of the rows, {manner}"]
    if labels is SIDES:
        lines.append(f"held-out rows left outside: {error:.2%}")
    else:
        absent = [label for label, row in zip(labels, counts, strict=True) if not row.any()]
        lines += [
            confusion.to_string(max_rows=SHOWN_CLASSES, max_cols=SHOWN_CLASSES, float_format="{:.6g}".format),
            f"held-out error: {error:.2%}",
            f"error of a constant guess: {baseline_error:.2%}",
            f"AUC: {auc:.3f}" if aucs else "AUC: unknown",
            *(f"No row of class {label} is held out." for label in absent),
        ]
    return Report(confusion, error, baseline_error, auc, "\n".join([*before, *lines, *after]))


def about_model(record: Record, estimator: Any, rows: int, fitted: Source) -> list[str]:
    """The table's size, the rules and the settings. The rules' counts and digits are for the fitted rows."""
    names = [_about_column(column) for column in record.regions[0].features.described()]
    if len(names) > SHOWN_NAMES:
        names[SHOWN_NAMES:] = ["..."]
    size = f"{rows:,} rows; features: {', '.join(names)}"
    if record.labels is SIDES:
        return [size, str(estimator.region_), f"coverage: {estimator.coverage:g}"]
    labels = record.labels or ()
    forms = [parts.form for parts in record.regions]
    sizes = [form.own.size or form.terms.size or form.facets.size for form in forms]
    return [
        size,
        *_texts(record.regions, fitted),
        f"inner class: {labels[0] if len(forms) == 1 else 'each has its own region'}",
        f"C: {estimator.C:.4g}",
        f"{PARTS[record.regions[0].kind]}: {', '.join(map(str, sizes))}",
        f"gap: {estimator.dual_gap_:.1e} ({estimator.status_})",
    ]


def _about_column(column: Column) -> str:
    if isinstance(column, Category):
        return f"{column.name} ({counted(len(column.levels), 'level')})"
    return f"{column.name} (with gaps)" if column.weighs_gaps else column.name


def _texts(regions: list[Parts], fitted: Source) -> list[str]:
    if regions[0].kind != "polytope":
        return [str(assembled(parts)) for parts in regions]
    return rules(regions, lambda task: each_chunk(fitted, partial(_on_rows, task)))


def _on_rows(task: Any, chunk: Chunk) -> Any:
    return task(Counted(chunk.X, chunk.y))
