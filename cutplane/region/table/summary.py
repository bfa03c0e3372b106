"""How many rows each rule of a region keeps out."""

from typing import Any

import numpy as np
import pandas as pd

from cutplane.arrays import Bools, Floats, Ints, chunks
from cutplane.region.form import Form, kind_of

MOST_LABELS = 1000  # each gets two columns, and more than this are measurements rather than classes


def summary(form: Form, X: Floats, y: Any) -> pd.DataFrame:
    """For rows that are already validated. The rule that keeps most out comes first."""
    codes, labels = _coded(y, X.shape[0])
    rules = _rules(form)
    keeps_out = np.zeros((len(rules), max(1, len(labels))), dtype=np.int64)
    alone = np.zeros_like(keeps_out)
    for rows in chunks(X.shape[0], max(1, len(rules))):
        broken = _broken(form, X[rows])
        breaks_one = broken.sum(axis=1) == 1
        for code in np.unique(codes[rows]):
            labelled = codes[rows] == code
            keeps_out[:, code] += broken[labelled].sum(axis=0)
            alone[:, code] += broken[labelled & breaks_one].sum(axis=0)
    columns = {"keeps_out": keeps_out.sum(axis=1), "alone": alone.sum(axis=1)}
    for heading, counts in (("keeps_out", keeps_out), ("alone", alone)):
        columns |= {f"{heading}[{label}]": counts[:, code] for code, label in enumerate(labels)}
    order = np.lexsort((-columns["alone"], -columns["keeps_out"]))
    return pd.DataFrame(columns, index=rules).iloc[order]


def _coded(y: Any, rows: int) -> tuple[Ints, list[str]]:
    """Each row's place among the sorted labels, and those as text."""
    if y is None:
        return np.zeros(rows, dtype=np.int64), []
    y = np.asarray(y, dtype=None if hasattr(y, "dtype") else object)
    if y.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"y must have one label for each of the {rows:,} rows; got the shape {y.shape}.")
    codes, labels = pd.factorize(y.ravel(), sort=True, use_na_sentinel=False)
    if len(labels) > MOST_LABELS:
        raise ValueError(f"y has {len(labels):,} different labels, and the limit is {MOST_LABELS:,}. Give classes.")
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
