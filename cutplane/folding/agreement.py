"""A check of a folding: the same probe rows go through the pipeline's own steps and through the folded map.

The probes hold numbers of both signs, each level, an unknown level and each kind of gap. A row that either side refuses
cannot be answered wrongly, so only the rows that both answer are compared.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from cutplane.arrays import Floats
from cutplane.folding.encoders import REJECTIONS, unknown_level
from cutplane.folding.trace import Folding, RawColumn
from cutplane.schema.columns import Category

TOLERANCE = 1e-5  # of an output's terms: steps that were fitted on float32 round at 1e-7, many times over
SCALES = 1.0, -1.0, 1e3, -1e3  # of the numbers: a bend or a clip should not lie beyond all of them
BATCH = 256  # rows at a time, since a category has as many probes as indicators

Probe = dict[int, Any]  # by raw column, the cells that differ from an ordinary row's


def check_agreement(steps: list[tuple[str, Any]], folding: Folding) -> None:
    """Raise, naming the column and its steps, unless the folded map does what the steps do."""
    comparison = _Comparison(steps, folding)
    try:
        with warnings.catch_warnings(action="ignore"):  # about the probes' unknown levels
            comparison.run()
    except _NoAnswer as error:
        message = f"The region could not be checked against its pipeline, which refuses made-up rows: {error}"
        warnings.warn(f"{message}\nCompare region.contains with the pipeline's predict on your own rows.", stacklevel=3)


class _NoAnswer(Exception):
    """The pipeline or the region refuses a table."""


class _Comparison:
    def __init__(self, steps: list[tuple[str, Any]], folding: Folding) -> None:
        self._steps = steps
        self._folding = folding
        self._numbers = np.random.default_rng(0).uniform(0.1, 0.9, len(folding.raw))

    def run(self) -> None:
        if not self._agree([{}]):
            raise self._refusal({})
        probes = list(self._probes())
        for start in range(0, len(probes), BATCH):
            batch = probes[start : start + BATCH]
            if not self._pass(batch):
                for probe in batch:
                    self._narrow(probe)

    def _probes(self) -> Iterator[Probe]:
        """Each changes many columns at once, so that a wide table needs no more of them than a narrow one."""
        raw = self._folding.raw
        numbers = [place for place, column in enumerate(raw) if column.category is None]
        for scale in SCALES:
            yield {place: scale * (1 + self._numbers[place]) for place in numbers}
        probes: dict[int, Probe] = {}
        for place, column in enumerate(raw):
            for row, cell in enumerate(_special_cells(column)):
                probes.setdefault(row, {})[place] = cell
        yield from probes.values()

    def _pass(self, probes: list[Probe]) -> bool:
        try:
            return self._agree(probes)
        except _NoAnswer:
            return False

    def _narrow(self, probe: Probe) -> None:
        """Halve a probe that is refused or answered wrongly, to find the cell that is the cause."""
        try:
            if self._agree([probe]):
                return
            differs = True
        except _NoAnswer:
            differs = False
        if len(probe) > 1:
            cells = list(probe.items())
            self._narrow(dict(cells[::2]))
            self._narrow(dict(cells[1::2]))
        if differs:
            raise self._refusal(probe)

    def _agree(self, probes: list[Probe]) -> bool:
        table = self._table(probes)
        try:
            points = self._folding.features.points(table)
            expected = self._transformed(table.copy())  # a step may work in place
        except REJECTIONS as error:
            raise _NoAnswer(error) from error
        if not (np.isfinite(expected).all() and points.is_known.all()):
            raise _NoAnswer("its steps give a value that is not finite.")
        features = points.dense()
        matrix, shifts = self._folding.mapping
        outputs = features @ matrix.T + shifts
        sizes = np.abs(features) @ abs(matrix).T + np.abs(shifts) + 1
        if outputs.shape != expected.shape:
            return False
        return bool((np.abs(outputs - expected) <= TOLERANCE * sizes).all())

    def _transformed(self, table: Any) -> Floats:
        for _, step in self._steps:
            table = step.transform(table)
        return np.asarray(table.toarray() if sp.issparse(table) else table, dtype=np.float64)

    def _table(self, probes: list[Probe]) -> Any:
        """In the kind of container that the steps were fitted on."""
        columns = {}
        for place, column in enumerate(self._folding.raw):
            usual = self._numbers[place] if column.category is None else column.category.values[0]
            columns[column.name] = _typed([probe.get(place, usual) for probe in probes], column)
        if hasattr(self._steps[0][1], "feature_names_in_"):
            return pd.DataFrame({name: pd.Series(cells, dtype=cells.dtype) for name, cells in columns.items()})
        return np.column_stack(list(columns.values()))

    def _refusal(self, probe: Probe) -> ValueError:
        steps = self._folding.readers
        where = "on a row of ordinary values"
        if len(probe) == 1:
            [(place, cell)] = probe.items()
            steps = [reader for reader in steps if place in reader.columns]
            where = f"where the column {self._folding.raw[place].name!r} holds {cell}"
        names = ", ".join(reader.title for reader in steps)
        return ValueError(
            f"The steps {names} cannot be folded into the region, which would differ from the pipeline {where}. "
            "Transform the table first, and take the region of the last step alone."
        )


def _special_cells(column: RawColumn) -> list[Any]:
    """Its markers of gaps, and those of its levels, gaps and unknown levels that a region has an answer for."""
    cells = list(column.markers)
    category = column.category
    if category is None:
        return cells
    cells += category.values
    if category.unknown is not None:
        cells.append(unknown_level(category.values))
        if not column.markers:  # an imputer refuses NaN unless that is its marker
            cells.append(np.nan)
        if _has_words(category):
            cells.append(None)
    return cells


def _has_words(category: Category) -> bool:
    return any(isinstance(value, str | None) for value in category.values)


def _typed(cells: list[Any], column: RawColumn) -> Any:
    has_words = column.category is not None and _has_words(column.category)
    if has_words or any(isinstance(cell, str | None) for cell in cells):
        return np.array(cells, dtype=object)
    return np.array(cells, dtype=column.dtype)
