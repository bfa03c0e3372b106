"""The CSV file that keeps the calls.

Its columns are the features; then, once a call has failed or given outputs, FAILURE and the outputs; and last the
verdict. A line that a crash cut short therefore lacks its verdict, and is never read as a shorter number.
A point that failed has a second line if it was tried again, and that one counts.
"""

import csv
import io
import os
from collections.abc import Iterable, Sequence

import numpy as np

from cutplane.files import Where, as_cell, check_destination, naming, write_text
from cutplane.probing.outputs import cells_of, outputs_in
from cutplane.probing.specs import Call

VERDICT = "accepted"
FAILURE = "check_error"
SEPARATORS = ",;\t"  # a spreadsheet may have saved the file with another
ANSWERS = {"1": True, "true": True, "0": False, "false": False}

Rows = list[tuple[int, list[str]]]  # each with the number of its line


class Log:
    """A file of calls, whose features may be in any order."""

    def __init__(self, names: Sequence[str], path: Where) -> None:
        self.path = check_destination(path)
        self.was_there = self.path.exists()
        self._names = names
        self._order = list(range(len(names)))  # the feature in each column of the file
        self._separator = SEPARATORS[0]
        self._extras: list[str] = []  # the headings between the features and the verdict

    def read(self) -> list[Call]:
        """The calls so far. The file is left ready for the next."""
        text = self._text()
        if not text.strip():
            self._append([self._header()])
            return []
        calls = []
        _, rows = self._split(text)
        for line, cells in rows:
            try:
                calls.append(self._call_in(cells))
            except (ValueError, KeyError) as error:
                is_unfinished = line == text.count("\n") + 1
                lacks_verdict = len(cells) < len(self._header()) or not cells[-1]
                if is_unfinished and lacks_verdict:  # a crash cut it short
                    os.truncate(self.path, self.path.read_bytes().rindex(b"\n") + 1)
                    return calls
                between = f", {len(self._extras)} more cells" if self._extras else ""
                raise ValueError(
                    f"{self.path}, line {line}: expected {len(self._names)} numbers with decimal points{between} and "
                    f"then 1 or 0; got {cells[:20]}. Correct the line or delete it."
                ) from error
        if not text.endswith("\n"):
            self._append([[]])
        return calls

    def add(self, call: Call) -> None:
        """Put one call on disk."""
        cells = cells_of(call.outputs, [*self._names, FAILURE, VERDICT])
        if call.failure or cells:
            cells = {FAILURE: call.failure} | cells
        was_moved = not self.path.exists() or self.path.stat().st_size == 0
        if was_moved:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._append([self._header()])
        if not cells.keys() <= set(self._extras):
            self._widen(cells)
        extras = [cells.get(heading, "") for heading in self._extras]
        values = call.point[self._order].tolist()
        self._append([[*values, *extras, int(call.accepted)]])

    def _header(self) -> list[str]:
        return [*(as_cell(self._names[feature]) for feature in self._order), *self._extras, VERDICT]

    def _text(self) -> str:
        if not self.path.exists():
            return ""
        return self.path.read_text(encoding="utf-8-sig", errors="replace")  # a crash can tear a character too

    def _lines(self, rows: Iterable[Sequence[object]]) -> str:
        lines = io.StringIO()
        csv.writer(lines, delimiter=self._separator, lineterminator="\n").writerows(rows)
        return lines.getvalue().encode(errors="backslashreplace").decode()

    def _append(self, rows: Iterable[Sequence[object]]) -> None:
        with naming(self.path), self.path.open("a", encoding="utf-8", newline="") as file:
            file.write(self._lines(rows))
            file.flush()
            os.fsync(file.fileno())

    def _widen(self, headings: Iterable[str]) -> None:
        """Replace the file, all at once, by one that has these columns too."""
        above, rows = self._split(self._text())
        known = set(self._extras)
        added = [heading for heading in headings if heading not in known]
        self._extras += added
        blanks = [""] * len(added)
        widened = [[*cells[:-1], *blanks, cells[-1]] for _, cells in rows]
        preamble = [cells for _, cells in above]
        write_text(self.path, self._lines([*preamble, self._header(), *widened]))

    def _call_in(self, cells: list[str]) -> Call:
        size = len(self._names)
        values = np.asarray_chkfinite(cells[:size], dtype=np.float64).reshape(size)
        if len(cells) != size + len(self._extras) + 1:
            raise ValueError("The line does not match the header.")
        extras = dict(zip(self._extras, cells[size:-1], strict=True))
        failure = extras.pop(FAILURE, "")
        point = values[np.argsort(self._order)]
        accepted = ANSWERS[cells[-1].lower()]
        return Call(point, accepted, outputs_in(extras), failure)

    def _split(self, text: str) -> tuple[Rows, Rows]:
        """The rows above the header and those below. The file's layout is taken from it."""
        names = self._names
        places = {spelling.strip(): place for place, name in enumerate(names) for spelling in (name, as_cell(name))}
        places = {name.casefold(): place for name, place in places.items()} | places
        for separator in SEPARATORS:
            reader = csv.reader(io.StringIO(text), delimiter=separator)
            stripped = ([cell.strip() for cell in row] for row in reader)
            rows = [(reader.line_num, cells) for cells in stripped if any(cells)]
            for number, (_, header) in enumerate(rows):
                headings = header[:-1][: len(names)]
                order = [places.get(name, places.get(name.casefold(), -1)) for name in headings]
                extras = header[len(names) : -1]
                has_features = sorted(order) == list(range(len(names))) and extras[:1] in ([], [FAILURE])
                if has_features and header[-1].casefold() == VERDICT:
                    self._order = order
                    self._separator = separator
                    self._extras = extras
                    return rows[:number], rows[number + 1 :]
        raise ValueError(
            f"{self.path} is a log for other features: it starts with {text.strip().splitlines()[0][:200]!r}, and "
            f"these are {list(names)}, followed by {VERDICT!r}. Give another log."
        )
