"""What ``fit`` prints: the rules, the settings, and the figures on held-out rows."""

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from cutplane.arrays import Floats, Ints
from cutplane.region.classes import class_scores
from cutplane.region.form import Form, Scores, kind_of
from cutplane.region.parts import AnyRegion, features_of, form_of
from cutplane.region.text import rules

SHOWN_NAMES = 12
PARTS = {"polytope": "facets", "union": "cells", "lifted": "terms"}
EXACT_DIGITS = 17  # which give back any float
PLAIN_DIGITS = 6  # a rounded number is written with room for these, so that 200 is not 2e+02

Outcomes = Counter[tuple[str, str]]  # how many rows have each true label and each predicted one
# Given a function of rows and their labels, which must pickle: its result for each piece of a table.
OverRows = Callable[[Callable[[pd.DataFrame, Any], Any]], list[Any]]


def print_table(rows: int, columns: Sequence[str]) -> None:
    """Its size, and its first features."""
    names = list(columns)
    if len(names) > SHOWN_NAMES:
        names[SHOWN_NAMES:] = ["..."]
    print(f"{rows:,} rows; features: {', '.join(names)}")


def print_model(final: Any, regions: Sequence[AnyRegion], labels: Sequence[str], over_rows: OverRows) -> None:
    """The counts and the digits are those for the rows that it was fitted to."""
    forms = [form_of(region) for region in regions]
    kind = kind_of(forms[0])
    texts = _rules(regions, labels, over_rows) if kind == "polytope" else list(map(str, regions))
    for label, text in zip(labels, texts, strict=False):
        print(f"class {label}: {text}")
    sizes = [form.own.size or form.terms.size or form.facets.size for form in forms]
    print(f"inner class: {labels[0] if len(regions) == 1 else 'each has its own region'}")
    print(f"C: {final.C:.4g}")
    print(f"{PARTS[kind]}: {', '.join(map(str, sizes))}")
    print(f"gap: {final.dual_gap_:.1e} ({final.status_})")


def outcomes_of(y: Any, predicted: Any) -> Outcomes:
    """Those of different rows add up."""
    pairs = pd.DataFrame({"label": y, "called": predicted})
    return Counter(pairs.groupby(["label", "called"], observed=True).size().to_dict())


def print_held_out(outcomes: Outcomes, labels: Sequence[str]) -> None:
    """A class's false alarms are the rows of other classes that are given its label."""
    rows: Counter[str] = Counter()
    called: Counter[str] = Counter()
    for (label, predicted), count in outcomes.items():
        rows[label] += count
        called[predicted] += count
    for label in labels:
        if not rows[label]:
            warnings.warn(f"No row of class {label!r} is held out, so its error is unknown.", stacklevel=1)
        print(f"held-out error of class {label}: {_share(rows[label] - outcomes[label, label], rows[label])}")
    for label in labels:
        right = outcomes[label, label]
        false_alarms = _share(called[label] - right, rows.total() - rows[label])
        print(f"held-out rows called {label}: recall {_share(right, rows[label])}, false alarms {false_alarms}")


def _share(hits: int, rows: int) -> str:
    share = f"{hits / rows:.2%}" if rows else "unknown"
    return f"{share} ({hits} of {rows})"


def _rules(regions: Sequence[AnyRegion], labels: Sequence[str], over_rows: OverRows) -> list[str]:
    features = features_of(regions[0])
    exact = [form_of(region).facets for region in regions]
    needed = {1}
    while True:  # what suits one piece of the rows may not suit another that needed fewer
        needed = set(over_rows(partial(_fewest_digits, regions, max(needed))))
        if len(needed) == 1:
            break
    digits = max(needed)
    effects = np.abs(Scores.stacked(exact).weights * features.spreads()).sum(axis=0)
    term_order = np.argsort(-effects, kind="stable")
    texts = []
    for region, facets, label in zip(regions, exact, labels, strict=False):
        summary = pd.concat(over_rows(partial(_facet_counts, region, label))).groupby(level=0).sum()
        summary = summary.sort_values(["keeps_out", "alone"], ascending=False)
        counts = summary.itertuples(index=False)
        notes = [f"keeps out {count:,} ({own:,} of class {label}), {alone:,} alone" for count, own, alone in counts]
        in_order = _rounded(facets, digits).take(summary.index.to_numpy())
        texts.append(rules(in_order, features, term_order, notes, max(digits, PLAIN_DIGITS)))
    return texts


def _facet_counts(region: AnyRegion, label: str, X: pd.DataFrame, y: Any) -> pd.DataFrame:
    columns = ["keeps_out", "keeps_out[True]", "alone"]
    return region.summary(X, np.asarray(y == label)).reindex(columns=columns, fill_value=0)


def _fewest_digits(regions: Sequence[AnyRegion], least: int, rows: pd.DataFrame, y: Any) -> int:
    polytopes = [form_of(region).facets for region in regions]
    X = features_of(regions[0]).dense_rows(rows)
    verdicts = _verdicts(polytopes, X)
    for digits in range(least, EXACT_DIGITS):
        if np.array_equal(_verdicts([_rounded(facets, digits) for facets in polytopes], X), verdicts):
            return digits
    return EXACT_DIGITS


def _verdicts(polytopes: Sequence[Scores], X: Floats) -> Ints:
    """Whether each row is in each polytope, and then the class that it is given."""
    scores = class_scores([Form.polytope(facets) for facets in polytopes], X)
    return np.c_[scores >= 0, scores.argmax(axis=1)]


def _rounded(facets: Scores, digits: int) -> Scores:
    """Through text, so that these are the numbers that a reader sees."""
    return Scores(*(np.char.mod(f"%.{digits}g", values).astype(np.float64) for values in facets))
