"""What openpyxl leaves out when it streams a sheet: the merged cells, and the formulas that have no saved value."""

from collections.abc import Collection
from typing import Any, NamedTuple

from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries
from openpyxl.xml.constants import SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

CELL, FORMULA, VALUE, ROW, MERGED = (f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("c", "f", "v", "row", "mergeCell"))
NEVER_CALCULATED = 124519  # the version that XlsxWriter gives a workbook, in which it saves 0 for every formula


class Merge(NamedTuple):
    """Counted from 1, with both ends included."""

    left: int
    top: int
    right: int
    bottom: int


class Marks:
    """Of the rows below the line ``above``."""

    def __init__(self, page: Any, above: int) -> None:
        self._above = above
        self._unsaved: dict[int, str] = {}  # by column, the first such formula's cell
        self._zeros: dict[int, str] = {}
        self._has_results = getattr(page.parent.calculation, "calcId", None) != NEVER_CALCULATED
        merges = []
        with page._get_source() as source:  # noqa: SLF001
            for _, element in iterparse(source):
                if element.tag == MERGED:
                    merges.append(Merge(*range_boundaries(element.get("ref"))))
                elif element.tag == CELL and element.find(FORMULA) is not None:
                    self._note_formula(element)
                elif element.tag == ROW:
                    element.clear()
        below = [merge for merge in merges if merge.top > above]
        self._waiting = sorted(below, key=lambda merge: -merge.top)
        self._open: dict[Merge, Any] = {}  # with their values

    def _note_formula(self, cell: Any) -> None:
        value = cell.findtext(VALUE)
        name = cell.get("r", f"A{self._above + 1}")
        line, column = coordinate_to_tuple(name)
        is_empty_text = cell.get("t") in ("str", "inlineStr") and not value
        self._has_results |= is_empty_text or value not in (None, "", "0")
        if line > self._above and not is_empty_text and value in (None, "", "0"):
            (self._zeros if value else self._unsaved).setdefault(column - 1, name)

    def check_formulas(self, places: Collection[int]) -> None:
        """Refuse one without a value in these columns, which would be read as a gap or as 0."""
        unsaved = self._unsaved if self._has_results else self._zeros | self._unsaved
        for place, name in unsaved.items():
            if place in places:
                raise ValueError(
                    f"cell {name} holds a formula with no saved value, as programs write them. Open the workbook in a "
                    "spreadsheet, and save it"
                )

    def unmerged(self, line: int, values: list[Any]) -> list[Any]:
        """With a merged cell's value in all of its cells. Lines must come in order."""
        while self._waiting and self._waiting[-1].top <= line:
            merge = self._waiting.pop()
            has_value = merge.top == line and merge.left <= len(values)
            self._open[merge] = values[merge.left - 1] if has_value else None
        self._open = {merge: value for merge, value in self._open.items() if merge.bottom >= line}
        for merge, value in self._open.items():
            span = slice(merge.left - 1, merge.right)
            values[span] = [value] * len(values[span])
        return values
