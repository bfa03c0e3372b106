"""The calls so far, and the CSV file that keeps them."""

import csv
import io
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cutplane.arrays import Bools, Floats
from cutplane.files import Where, as_cell, check_destination

VERDICT = "accepted"
SEPARATORS = ",;\t"  # a spreadsheet may have saved the file with another
ANSWERS = {"1": True, "true": True, "0": False, "false": False}


class Calls:
    """Points in the order of the features' names, and what the check said of each."""

    def __init__(self, names: Sequence[str], path: Where | None) -> None:
        self._points: list[Floats] = []
        self._answers: list[bool] = []
        self._size = len(names)
        self._order = list(range(len(names)))  # the feature in each column of the file
        self._separator = SEPARATORS[0]
        self._path = None if path is None else check_destination(path)
        if self._path is None:
            return
        text = self._path.read_text(encoding="utf-8-sig") if self._path.exists() else ""
        if text.strip():
            self._read(self._path, text, names)
        else:
            self._append([*map(as_cell, names), VERDICT])

    def __len__(self) -> int:
        return len(self._answers)

    @property
    def X(self) -> Floats:
        """The points."""
        return np.reshape(self._points, (-1, self._size))

    @property
    def y(self) -> Bools:
        """The answers."""
        return np.array(self._answers, dtype=bool)

    @property
    def has_both_answers(self) -> bool:
        """Whether there is a boundary to learn."""
        return len(set(self._answers)) == 2

    def add(self, point: Floats, answer: bool) -> None:
        """Keep one call, on disk before anything else happens."""
        self._append([*point[self._order].tolist(), int(answer)])
        self._points.append(point)
        self._answers.append(answer)

    def new_among(self, points: Floats) -> Floats:
        """Those that have not been called, each once, in their order."""
        seen = {point.tobytes() for point in self._points}
        fresh = {point.tobytes(): point for point in points if point.tobytes() not in seen}
        return np.reshape(list(fresh.values()), (-1, self._size))

    def keep_within(self, lower: Floats, upper: Floats) -> int:
        """Set aside the calls beyond these bounds, and count them. They stay in the file."""
        within = ((lower <= self.X) & (upper >= self.X)).all(axis=1)
        self._points = list(self.X[within])
        self._answers = self.y[within].tolist()
        return int((~within).sum())

    def sort_from(self, first: int) -> None:
        """Calls that ran at once arrive in any order, so give the latest ones a fixed one."""
        latest = list(zip(self._points[first:], self._answers[first:], strict=True))
        latest.sort(key=lambda call: call[0].tolist())
        self._points[first:] = [point for point, _ in latest]
        self._answers[first:] = [answer for _, answer in latest]

    def _append(self, cells: Sequence[object]) -> None:
        if self._path is not None:
            with self._path.open("a", encoding="utf-8", newline="") as file:
                csv.writer(file, delimiter=self._separator, lineterminator="\n").writerow(cells)
                file.flush()
                os.fsync(file.fileno())

    def _read(self, path: Path, text: str, names: Sequence[str]) -> None:
        rows = self._rows_below_header(path, text, names)
        for line, cells in rows:
            try:
                values = np.array(cells[:-1], dtype=np.float64).reshape(self._size)
                answer = ANSWERS[cells[-1].lower()]
                np.asarray_chkfinite(values)
            except (ValueError, KeyError) as error:
                is_unfinished = line == text.count("\n") + 1
                if is_unfinished and sum(map(bool, cells)) <= self._size:  # a crash cut it short
                    os.truncate(path, path.read_bytes().rindex(b"\n") + 1)
                    return
                raise ValueError(
                    f"{path}, line {line}: expected {self._size} numbers with decimal points and then 1 or 0; "
                    f"got {cells}. Correct the line or delete it."
                ) from error
            self._points.append(values[np.argsort(self._order)])
            self._answers.append(answer)
        if not text.endswith("\n"):
            self._append([])

    def _rows_below_header(self, path: Path, text: str, names: Sequence[str]) -> list[tuple[int, list[str]]]:
        places = {spelling.strip(): place for place, name in enumerate(names) for spelling in (name, as_cell(name))}
        places = {name.casefold(): place for name, place in places.items()} | places
        for separator in SEPARATORS:
            reader = csv.reader(io.StringIO(text), delimiter=separator)
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader if any(map(str.strip, row))]
            for number, (_, header) in enumerate(rows):
                order = [places.get(name, places.get(name.casefold(), -1)) for name in header[:-1]]
                if sorted(order) == self._order and header[-1].casefold() == VERDICT:
                    self._order = order
                    self._separator = separator
                    return rows[number + 1 :]
        raise ValueError(
            f"{path} is a log for other features: it starts with {text.strip().splitlines()[0][:200]!r}, and these are "
            f"{list(names)}, followed by {VERDICT!r}. Give another log."
        )
