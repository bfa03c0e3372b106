"""What each column of a table becomes. It is decided once, for fits, predictions and regions alike."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.arrays import Floats
from cutplane.messages import Message, Setting
from cutplane.schema import cells
from cutplane.schema.columns import BY_VALUE, Category, Column, Number, encoded_table
from cutplane.schema.coordinates import Layout
from cutplane.schema.dates import CLOCK_TIME, DATE
from cutplane.schema.profile import Counts, Profile

LARGEST_VALUE = 1e30  # squares of products of these still fit in float64
MOST_LEVELS = 255  # of a column; the others are pooled
FEWEST_ROWS = 5  # a level with fewer is pooled,
RARE_SHARE = 0.01  # unless it has this share of all the rows
MANY_LEVELS = 50  # more, with too few rows to each, name the rows and do not describe them
FEW_LEVELS = 5  # so do more than these,
UNIQUE_SHARE = 0.7  # if there is one for this share of the rows
MOSTLY = 0.9  # of a text column's rows are numbers, if it is one of numbers that was read badly
TRIED_LEVELS = 200  # the commonest, which show whether a column spells dates
POOLED = "(other)"
MISSING = "(missing)"
NAMES = "a different value every few rows"
EMPTY = "only gaps"


class Schema(NamedTuple):
    """The columns of a table that are used, and how."""

    columns: tuple[Column, ...]
    places: tuple[int, ...]  # of those among the table's
    left_out: dict[str, str]  # by name, what each other column holds
    names: tuple[str, ...] | None  # of all the table's columns
    width: int  # their number

    @classmethod
    def infer(cls, profile: Profile, names: Sequence[str] | None, categorical: Collection[int] = ()) -> "Schema":
        """The columns at these places are categories, whatever they hold. Gaps have a weight, and as yet no fill."""
        labels = [f"x{place}" for place in range(len(profile.lows))] if names is None else list(map(str, names))
        _check_numbers(profile, labels)
        columns: dict[int, Column] = {}
        left_out = {}
        for place, name in enumerate(labels):
            reason = _reason_to_leave_out(profile, place, name, place in categorical)
            if reason:
                left_out[name] = reason
                if names is None:
                    columns[place] = Number(name, ignored=True)
            elif place in profile.counts:
                columns[place] = _category(name, profile.counts[place], bool(profile.has_gaps[place]))
            else:
                columns[place] = Number(name, weighs_gaps=bool(profile.has_gaps[place]))
        if len(left_out) == len(labels):
            raise ValueError(Message("No column is left for the features. ", about_left_out(left_out)))
        return cls(
            tuple(columns.values()), tuple(columns), left_out, None if names is None else tuple(labels), len(labels)
        )

    @property
    def layout(self) -> Layout:
        """Of the coordinates."""
        return Layout.of(self.columns)

    def most_features(self, pieces: int) -> int:
        """The coordinates, if each number gets a curve of so many pieces."""
        layout = self.layout
        return layout.width + (pieces * len(layout.numbers) if pieces > 1 else 0)

    def encode(self, X: Any) -> Floats:
        """An array, with a column for each of ``columns``: numbers, or the positions of levels. A gap is NaN."""
        is_whole = len(self.columns) == X.shape[1]
        if isinstance(X, pd.DataFrame):
            if not (is_whole and self._are_numbers() and _has_one_type_of_number(X)):
                return encoded_table(self.columns, [X.iloc[:, place] for place in self.places])
            return X.to_numpy()
        if is_whole and self._are_numbers() and X.dtype.kind in "biuf":
            return X
        return encoded_table(self.columns, [cells.as_series(X[:, place]) for place in self.places])

    def _are_numbers(self) -> bool:
        return all(isinstance(column, Number) and not column.ignored for column in self.columns)


def categorical_places(given: Any, names: Sequence[str] | None, width: int) -> list[int]:
    """The columns that ``categorical_features`` lists by name, by position or as a mask."""
    keys = [] if given is None or isinstance(given, str) else np.asarray(given, dtype=object).tolist()
    if len(keys) == width and all(isinstance(key, bool | np.bool_) for key in keys):
        return np.flatnonzero(keys).tolist()
    places: dict[Any, int] = {place: place for place in range(width)}
    places |= {name: place for place, name in enumerate(() if names is None else names)}
    unknown = [key for key in keys if key not in places or isinstance(key, bool | np.bool_)]
    if unknown:
        columns = f"{width} columns without names" if names is None else f"the columns {list(names[:30])}"
        raise ValueError(Message(Setting("categorical_features"), f" lists {unknown[0]!r}, but X has {columns}."))
    return [places[key] for key in keys]


def about_left_out(reasons: dict[str, str], setting: str = "categorical_features") -> Message:
    """One notice for all these columns."""
    listed = ", ".join(f"{name!r} ({reason})" for name, reason in reasons.items())
    return Message(f"Left out: {listed}. To keep a column, name it in ", Setting(setting), ".")


def _has_one_type_of_number(X: pd.DataFrame) -> bool:
    first, *others = set(X.dtypes)
    return not others and isinstance(first, np.dtype) and first.kind in "biuf"


def _check_numbers(profile: Profile, names: list[str]) -> None:
    has_numbers = profile.lows <= profile.highs
    for place in profile.kinds:
        if has_numbers[place]:
            raise ValueError(
                f"Column {names[place]!r} holds numbers in some chunks and {profile.kinds[place]} in others. Give it "
                "one type, as with dtype= when it is read."
            )
    sizes = np.where(has_numbers, np.maximum(-profile.lows, profile.highs), 0.0)
    name = names[sizes.argmax()]
    if np.isinf(sizes.max()):
        raise ValueError(f"Column {name!r} of X contains infinity. Make it a gap, NaN, or drop those rows first.")
    if sizes.max() > LARGEST_VALUE:
        raise ValueError(
            f"Column {name!r} of X holds a value of magnitude {sizes.max():.3g}, and the limit is {LARGEST_VALUE:g}. "
            "Scale it, or look for a wrong entry."
        )


def _reason_to_leave_out(profile: Profile, place: int, name: str, is_wanted: bool) -> str | None:
    kind = profile.kinds.get(place, cells.NUMBERS)
    if kind == cells.NUMBERS:
        return EMPTY if profile.lows[place] > profile.highs[place] else None
    if kind != cells.LEVELS:
        return kind
    counts = profile.counts[place]
    if not counts.levels:
        return EMPTY
    if is_wanted:
        return None
    commonest = Counter(dict(counts.levels.most_common(TRIED_LEVELS)))
    for spelled, pattern in ((cells.DATES, DATE), (cells.CLOCK_TIMES, CLOCK_TIME)):
        if _share_like(commonest, pattern) > 1 / 2:
            return spelled
    levels = len(counts.levels) + counts.uncounted_levels
    rows = counts.filled
    are_names = levels > max(MANY_LEVELS, rows / FEWEST_ROWS) or levels > max(FEW_LEVELS, UNIQUE_SHARE * rows)
    if are_names or levels > MANY_LEVELS:
        _check_not_numbers(name, counts.levels)
    return NAMES if are_names else None


def _share_like(levels: Counter[Any], pattern: re.Pattern[str]) -> float:
    alike = (count for level, count in levels.items() if isinstance(level, str) and pattern.fullmatch(level))
    return sum(alike) / levels.total()


def _check_not_numbers(name: str, levels: Counter[Any]) -> None:
    """One stray word makes text of a whole column of measurements. Whole numbers alone may well be codes."""
    parsed = {level: cells.as_parsed(level) for level in levels}
    words = [level for level, value in parsed.items() if isinstance(value, str)]
    if sum(levels[word] for word in words) > (1 - MOSTLY) * levels.total():
        return
    has_fractions = any(value % 1 for value in parsed.values() if not isinstance(value, str))
    if 0 < len(words) <= FEW_LEVELS or has_fractions:
        among = f", and {words[0]!r} among them" if words else ""
        cause = f"Column {name!r} holds numbers that are typed as text or as levels{among}. Make numbers of them"
        raise ValueError(Message(cause, ", or name the column in ", Setting("categorical_features"), "."))


def _category(name: str, counts: Counts, has_gaps: bool) -> Category:
    spellings: dict[Any, Any] = {}
    rows: Counter[Any] = Counter()
    for level in sorted(counts.levels, key=str):
        rows[spellings.setdefault(cells.level_key(level), level)] += counts.levels[level]
    least = min(FEWEST_ROWS, RARE_SHARE * (rows.total() + counts.uncounted_rows))
    kept = [level for level, count in rows.most_common(MOST_LEVELS) if count >= least]
    levels = sorted(kept, key=lambda level: (isinstance(level, str), level))
    unknown = fill = None
    if len(kept) < len(rows):
        unknown = len(levels)
        levels.append(_unused(POOLED, levels))
    if has_gaps:
        fill = len(levels)
        levels.append(_unused(MISSING, levels))
    return Category(name, tuple(levels), None, fill, unknown, matching=BY_VALUE)


def _unused(name: str, levels: list[Any]) -> str:
    return _unused(f"({name})", levels) if name in levels else name
