"""What ``fit`` prints: the rules, the settings, and the figures on held-out rows."""

import warnings
from collections.abc import Sequence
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


def print_table(rows: int, columns: Sequence[str]) -> None:
    """Its size, and its first features."""
    names = list(columns)
    if len(names) > SHOWN_NAMES:
        names[SHOWN_NAMES:] = ["..."]
    print(f"{rows:,} rows; features: {', '.join(names)}")


def print_model(final: Any, regions: Sequence[AnyRegion], labels: Sequence[str], X: pd.DataFrame, y: Any) -> None:
    """The counts and the digits are those for the rows of ``X``, which it was fitted to."""
    forms = [form_of(region) for region in regions]
    kind = kind_of(forms[0])
    texts = _rules(regions, labels, X, y) if kind == "polytope" else list(map(str, regions))
    for label, text in zip(labels, texts, strict=False):
        print(f"class {label}: {text}")
    sizes = [form.own.size or form.terms.size or form.facets.size for form in forms]
    print(f"inner class: {labels[0] if len(regions) == 1 else 'each has its own region'}")
    print(f"C: {final.C:.4g}")
    print(f"{PARTS[kind]}: {', '.join(map(str, sizes))}")
    print(f"gap: {final.dual_gap_:.1e} ({final.status_})")


def print_held_out(y: Any, predicted: Any, labels: Sequence[str]) -> None:
    """A class's false alarms are the rows of other classes that are given its label."""
    for label in labels:
        if label not in y:
            warnings.warn(f"No row of class {label!r} is held out, so its error is unknown.", stacklevel=1)
        print(f"held-out error of class {label}: {_share(predicted[y == label] != label)}")
    for label in labels:
        called = predicted == label
        recall = _share(called[y == label])
        print(f"held-out rows called {label}: recall {recall}, false alarms {_share(called[y != label])}")


def _share(hits: Any) -> str:
    share = f"{hits.mean():.2%}" if len(hits) else "unknown"
    return f"{share} ({hits.sum()} of {len(hits)})"


def _rules(regions: Sequence[AnyRegion], labels: Sequence[str], X: pd.DataFrame, y: Any) -> list[str]:
    features = features_of(regions[0])
    exact = [form_of(region).facets for region in regions]
    digits = _fewest_digits(exact, features.dense_rows(X))
    effects = np.abs(Scores.stacked(exact).weights * features.spreads()).sum(axis=0)
    term_order = np.argsort(-effects, kind="stable")
    texts = []
    for region, facets, label in zip(regions, exact, labels, strict=False):
        summary = region.summary(X, y)
        counts = zip(summary["keeps_out"], summary[f"keeps_out[{label}]"], summary["alone"], strict=True)
        notes = [f"keeps out {count:,} ({own:,} of class {label}), {alone:,} alone" for count, own, alone in counts]
        in_order = _rounded(facets, digits).take(summary.index.to_numpy())
        texts.append(rules(in_order, features, term_order, notes, max(digits, PLAIN_DIGITS)))
    return texts


def _fewest_digits(polytopes: Sequence[Scores], X: Floats) -> int:
    verdicts = _verdicts(polytopes, X)
    for digits in range(1, EXACT_DIGITS):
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
