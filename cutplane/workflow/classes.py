"""The classes that a table's labels stand for."""

import difflib
import re
import warnings
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.estimators.base.labels import coded_labels
from cutplane.messages import Message, Setting
from cutplane.schema.cells import level_key
from cutplane.tables.cells import meaning
from cutplane.tables.delimited import caseless
from cutplane.workflow.survey import Survey

SIDES = "inside", "outside"  # the labels of a region that holds no class
FEWEST_ROWS = 4  # of a class: one to hold out, and one for each fold
ALIKE = 0.75  # two labels this similar, of which one is at most
RARE = 0.1  # this share of the other, may be one label mistyped


class Labelling(NamedTuple):
    """With an inner class, all the others become one."""

    classes: Any  # in order
    places: dict[Any, int]  # of each label among those
    inner: Any  # a class, or None

    @classmethod
    def of(cls, survey: Survey, inner: Any, is_file: bool) -> "Labelling":
        """It warns of a label that may be the inner one mistyped."""
        counts = survey.totals
        names = _typed(list(counts)) if is_file else {label: label for label in counts}
        if inner is not None:
            inner = find_label(sorted(counts, key=str), inner)
            _warn_of_near_misses(survey, inner, "on line" if is_file else "in row")
            if len(counts) > 2:
                names = {label: str(inner) if label == inner else f"not {inner}" for label in counts}
        classes, places = coded_labels(np.array(list(names.values()), dtype=object))
        _check_sizes(classes.tolist(), np.bincount(places, list(counts.values())).astype(int))
        place_of = dict(zip(counts, places.tolist(), strict=True))
        return cls(classes, place_of, names.get(inner))

    @classmethod
    def of_one_class(cls, survey: Survey) -> "Labelling":
        """For an envelope, whose rows all belong inside."""
        if survey.totals.total() < FEWEST_ROWS:
            raise ValueError(f"An envelope needs at least {FEWEST_ROWS} rows; got {survey.totals.total()}.")
        classes = np.array([SIDES[0]], dtype=object)
        return cls(classes, dict.fromkeys(survey.totals, 0), None)

    def of_labels(self, y: Any) -> pd.Categorical:
        """The class of each."""
        codes, labels = pd.factorize(y)
        places = np.array([self.places[label] for label in labels.tolist()], dtype=np.int16)
        return pd.Categorical.from_codes(places[codes], self.classes, validate=False)

    def sizes(self, counts: Counter[Any]) -> Any:
        """The rows of each class, from those of each label."""
        places = [self.places[label] for label in counts]
        return np.bincount(places, list(counts.values()), len(self.classes))


def find_label(labels: list[Any], inner: Any) -> Any:
    """The label that ``inner`` means, in any letter case or spelling of a number."""
    found = [label for label in labels if label == inner] or [
        label for label in labels if meaning(str(label)) == meaning(str(inner))
    ]
    if not found:
        raise ValueError(Message(Setting("inner"), f" must be one of {labels[:30]}; got {inner!r}."))
    return found[0]


def _typed(labels: list[str]) -> dict[str, Any]:
    """A file's labels are whole numbers, or True and False, if each is written as Python would write it."""
    values = {label: level_key(label) for label in labels}
    is_exact = all(str(value) == label for label, value in values.items())
    is_one_type = len(set(map(type, values.values()))) == 1
    are_short = max(map(len, labels)) < 16
    return values if is_exact and is_one_type and are_short else {label: label for label in labels}


def _check_sizes(classes: list[Any], sizes: Any) -> None:
    rarest = classes[sizes.argmin()]
    if len(classes) < 2:
        raise ValueError(f"Every row has the label {rarest!r}. A fit needs at least two classes.")
    if sizes.min() < FEWEST_ROWS:
        cause = (
            f"Class {rarest!r}, one of {len(classes)}, has only {sizes.min()} of the {FEWEST_ROWS} rows that a class"
        )
        remedy = Message(
            " needs. Correct that label, or check ", Setting("target"), ". A measurement needs a threshold."
        )
        raise ValueError(Message(cause, remedy))


def _warn_of_near_misses(survey: Survey, inner: Any, where: str) -> None:
    counts = survey.totals
    for label, count in counts.items():
        is_rare = count <= max(1, RARE * counts[inner])
        if is_rare and label != inner and _are_alike(str(label), str(inner)):
            place = f"{where} {survey.first_rows[label]}"
            warnings.warn(f"The label {label!r} {place} is not {inner!r}, so it counts as outside.", stacklevel=1)


def _are_alike(label: str, inner: str) -> bool:
    if isinstance(meaning(label), float):
        return False
    one, other = (re.sub(r"[\W_]", "", caseless(text)) for text in (label, inner))
    return sorted(one) == sorted(other) or difflib.SequenceMatcher(None, one, other).ratio() >= ALIKE
