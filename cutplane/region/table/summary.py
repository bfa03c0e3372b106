"""How many rows each rule of a region keeps out."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.arrays import Bools, Floats, Ints, chunks
from cutplane.region.form import Form, kind_of
from cutplane.schema.features import Features
from cutplane.sources import with_labels

HEADINGS = "keeps_out", "alone"
MOST_LABELS = 1000  # each gets two columns, and more than this are measurements rather than classes


def summary(form: Form, features: Features, X: Any, y: Any) -> pd.DataFrame:
    """The rule that keeps most out comes first."""
    rules = _rules(form)
    parts = with_labels(partial(_counts, form, features, len(rules)), X, y)
    codes, labels = _coded([label for part in parts for label in part.labels])
    totals = np.zeros((len(labels), 2, len(rules)), dtype=np.int64)
    np.add.at(totals, codes, np.concatenate([part.counts for part in parts]))
    columns = dict(zip(HEADINGS, totals.sum(axis=0), strict=True))
    for place, heading in enumerate(HEADINGS if y is not None else ()):
        columns |= {f"{heading}[{label}]": totals[code, place] for code, label in enumerate(labels)}
    order = np.lexsort((-columns["alone"], -columns["keeps_out"]))
    return pd.DataFrame(columns, index=rules).iloc[order]


class _RuleCounts(NamedTuple):
    labels: list[Any]
    counts: Ints  # by label, heading and rule


def _counts(form: Form, features: Features, rules: int, X: Any, y: Any) -> _RuleCounts:
    points = features.points(X)
    X = points.values
    dtype = None if hasattr(y, "dtype") else object
    y = np.zeros(X.shape[0]) if y is None else np.asarray(y, dtype=dtype)
    if y.shape not in ((X.shape[0],), (X.shape[0], 1)):
        raise ValueError(f"y must have one label for each of the {X.shape[0]:,} rows; got the shape {y.shape}.")
    codes, labels = pd.factorize(y.ravel(), use_na_sentinel=False)
    _check_count(len(labels))
    counts = np.zeros((len(labels), 2, rules), dtype=np.int64)
    for rows in chunks(X.shape[0], max(1, rules)):
        broken = _broken(form, X[rows]) & points.is_known[rows, None]
        breaks_one = broken.sum(axis=1) == 1
        for code in np.unique(codes[rows]):
            labelled = codes[rows] == code
            counts[code, 0] += broken[labelled].sum(axis=0)
            counts[code, 1] += broken[labelled & breaks_one].sum(axis=0)
    return _RuleCounts(labels.tolist(), counts)


def _check_count(labels: int) -> None:
    if labels > MOST_LABELS:
        raise ValueError(f"y has {labels:,} different labels, and the limit is {MOST_LABELS:,}. Give classes.")


def _coded(y: list[Any]) -> tuple[Ints, list[str]]:
    """Each one's place among the sorted labels, and those as text."""
    codes, labels = pd.factorize(np.array(y, dtype=object), sort=True, use_na_sentinel=False)
    _check_count(len(labels))
    texts = [str(label) for label in labels]
    if len(set(texts)) < len(texts):
        raise ValueError(f"y has different labels that read alike, among {list(labels[:30])}. Give them one type.")
    return codes, texts


def _rules(form: Form) -> pd.Index:
    """The plain facets, and then the core's rules."""
    kind = kind_of(form)
    if kind == "polytope":
        return pd.RangeIndex(form.facets.size, name="facet")
    core = "rival" if kind == "union" else "formula"
    parts = ["facet"] * form.facets.size + [core] * form.rivals.size
    numbers = [*range(form.facets.size), *range(form.rivals.size)]
    return pd.MultiIndex.from_arrays([parts, numbers], names=["part", "score"])


def _broken(form: Form, X: Floats) -> Bools:
    """A column for each rule."""
    facets = X @ form.facets.weights.T + form.facets.biases
    core = X @ form.rivals.weights.T + form.rivals.biases
    core += form.terms.absolute_sum(X)[:, None]
    if form.own.size:
        core -= form.own.highest(X)[:, None]
    return np.c_[facets > 0, core > 0]
