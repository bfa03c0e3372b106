"""What a simulator returned, as arrays and as the cells of a CSV file."""

import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from cutplane.arrays import Floats
from cutplane.files import as_cell

Outputs = dict[str, Floats | str]

MOST_VALUES = 16_000  # from one call: each takes a column of the log, and a spreadsheet holds little more
LONGEST_TEXT = 10_000  # well within what a spreadsheet's cell holds
EMPTY = "[]"  # the cell of an array with no entries
ESCAPE = "output:"  # before a name that could be taken for another column's
ENTRY = re.compile(r"(.*?)((?:\[\d+\])*)$")


def outputs_of(answer: Mapping[Any, Any]) -> Outputs:
    """Copies of the numbers, as floats. Anything else is kept as text."""
    outputs = {str(name): _value_of(value) for name, value in answer.items()}
    size = sum(np.size(value) for value in outputs.values())
    if size > MOST_VALUES:
        raise ValueError(f"check returned {size:,} values, and the limit is {MOST_VALUES:,}. Return a summary of them.")
    return outputs


def _value_of(value: Any) -> Floats | str:
    if isinstance(value, str | bytes):
        return one_line(str(value))
    try:
        if np.asarray(value).dtype.kind in "biufO":
            return np.array(np.ma.asarray(value, dtype=np.float64).filled(np.nan))
    except (TypeError, ValueError, OverflowError):
        return one_line(str(value))
    return one_line(str(value))


def one_line(text: str) -> str:
    """A call takes one line of the log, so that a crash can tear only the last."""
    return " ".join(text[:LONGEST_TEXT].splitlines()).strip()


def stacked(calls: Sequence[Outputs]) -> dict[str, Any]:
    """Each output with a row for each call: floats with NaN for gaps, or objects if it is text or changes shape."""
    names = dict.fromkeys(name for outputs in calls for name in outputs)
    gap = np.array(np.nan)
    return {name: _stack([outputs.get(name, gap) for outputs in calls]) for name in names}


def is_gap(value: Floats | str) -> bool:
    """A single NaN, which stands for an array of any shape."""
    return not isinstance(value, str) and value.ndim == 0 and bool(np.isnan(value))


def _stack(values: list[Floats | str]) -> Any:
    shapes = {np.shape(value) for value in values if not is_gap(value)} or {()}
    if len(shapes) > 1 or any(isinstance(value, str) for value in values):
        objects = np.empty(len(values), dtype=object)
        for row, value in enumerate(values):
            objects[row] = None if is_gap(value) else value
        return objects
    shape = shapes.pop()
    return np.array([np.broadcast_to(value, shape) for value in values])


def cells_of(outputs: Outputs, taken: Sequence[str]) -> dict[str, str]:
    """A cell for each number, under headings such as ``voltage[3]``, none of which is among those taken."""
    cells = {}
    for name, value in outputs.items():
        is_plain = re.fullmatch(r"\w([\w ./%()-]*[\w%)])?", name) and name not in taken
        heading = name if is_plain else ESCAPE + quote(name, safe="")
        if isinstance(value, str):
            looks_like_text = isinstance(_read_cell(value), str) and value and not value.startswith("'")
            cells[heading] = as_cell(value) if looks_like_text else f"'{value}"
        elif value.size == 0:
            cells[heading] = EMPTY
        else:
            for place, entry in np.ndenumerate(value):
                cells[heading + "".join(f"[{index}]" for index in place)] = repr(float(entry))
    return cells


def outputs_in(cells: Mapping[str, str]) -> Outputs:
    """The reverse of `cells_of`. A blank cell is an output that the call did not give."""
    entries: dict[str, dict[tuple[int, ...], Any]] = {}
    for heading, cell in cells.items():
        if cell:
            name, indices = ENTRY.findall(heading)[0]
            if name.startswith(ESCAPE):
                name = unquote(name.removeprefix(ESCAPE))
            place = tuple(map(int, re.findall(r"\d+", indices)))
            entries.setdefault(name, {})[place] = _read_cell(cell)
    return {name: _assembled(values) for name, values in entries.items()}


def _read_cell(cell: str) -> Floats | str:
    if cell == EMPTY:
        return np.empty(0)
    try:
        return np.array(float(cell))
    except ValueError:
        return cell.removeprefix("'")


def _assembled(entries: dict[tuple[int, ...], Any]) -> Any:
    if () in entries:
        return entries[()]
    values = np.full(np.max(list(entries), axis=0) + 1, np.nan)
    for place, entry in entries.items():
        values[place] = entry
    return values
