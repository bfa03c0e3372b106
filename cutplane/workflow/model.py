"""A model of a table: its regions, their labels, and the file that holds them."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cutplane.arrays import Ints
from cutplane.files import Where
from cutplane.region.io import storage
from cutplane.region.io.saved import labelled_regions
from cutplane.region.parts import AnyRegion
from cutplane.schema.coordinates import warn_of_lacking
from cutplane.sources import by_chunks
from cutplane.tables.delimited import caseless
from cutplane.tables.matching import read_rows
from cutplane.tables.opening import Format
from cutplane.tables.writing import Verdicts, write_verdicts
from cutplane.workflow.classes import SIDES
from cutplane.workflow.columns import as_list
from cutplane.workflow.report import Report
from cutplane.workflow.verdicts import verdicts_of


class TableModel:
    """It comes from :func:`fit_table`, or from :meth:`load`.

    Attributes
    ----------
    report : Report or None
        A model file does not keep it.
    """

    def __init__(self, record: storage.Record, report: Report | None = None) -> None:
        self._record = record
        self.report = report

    @classmethod
    def load(cls, path: Where) -> "TableModel":
        """Read any model file. A region that was saved alone has the labels "inside" and "outside"."""
        return cls(storage.read(path))

    def save(self, path: Where) -> None:
        """Write the model file. An existing file is replaced whole or not at all."""
        storage.write(path, self._record)

    @property
    def regions(self) -> dict[Any, AnyRegion]:
        """By label. Of two classes only the inner one has a region, unless they are unions."""
        return labelled_regions(self._record)

    def predict(self, data: Any, **file_format: Any) -> Any:
        """The label of each row of a frame, a Dask frame or a file. A row without evidence gets None.

        Columns are matched by name. A file is read with the options of :func:`fit_table`, such as ``decimal``.
        """
        judge = partial(verdicts_of, self._record)
        if isinstance(data, str | os.PathLike):
            parts = read_rows(self._features, Path(data), Format(**file_format))
            judged = [judge(part.X) for part in parts]
        else:
            judged = by_chunks(judge, data)
        self._warn(np.concatenate([each.lacking for each in judged]))
        chosen = np.concatenate([each.chosen for each in judged])
        labels = np.array([*self._labels, None], dtype=object)
        is_plain = chosen.min(initial=0) >= 0 and not isinstance(labels[0], str)
        return (np.array(self._labels) if is_plain else labels)[chosen]

    def predict_file(self, path: Where, output: Where | None, *, keep: Sequence[str] = (), **file_format: Any) -> None:
        """Write each row's label, violation and line, and the columns in ``keep``, in constant memory.

        ``output`` is a CSV or Parquet file, or None for standard output. Nothing is given out until the last row has
        been read. With a region for each class, the violation is that of the least violated one.
        """
        verdicts = self._verdicts(Path(path), Format(**file_format), as_list(keep))
        write_verdicts(verdicts, None if output is None else Path(output))

    def _verdicts(self, path: Path, file_format: Format, keep: Sequence[str]) -> Iterator[Verdicts]:
        labels = np.array([*map(str, self._labels), None], dtype=object)
        lacking = [np.zeros(0, dtype=np.int64)]
        for part in read_rows(self._features, path, file_format, keep=keep):
            judged = verdicts_of(self._record, part.X)
            lacking.append(judged.lacking[judged.lacking >= 0])
            names = [column.name or asked for column, asked in zip(part.kept, keep, strict=True)]
            header = _distinct([self._record.target or "label", "violation", "line"], names)
            violations = 0.0 - judged.scores.max(axis=1)
            yield Verdicts(header, labels[judged.chosen].tolist(), violations, part.lines, part.kept)
        self._warn(np.concatenate(lacking))

    @property
    def _features(self) -> Any:
        return self._record.regions[0].features

    @property
    def _labels(self) -> Sequence[Any]:
        return self._record.labels or SIDES

    def _warn(self, lacking: Ints) -> None:
        warn_of_lacking(lacking, self._features.described(), "gets no label", stacklevel=3)


def _distinct(own: list[str], kept: list[str]) -> list[str]:
    """A kept column gives way to one of the same name, as when the true label is kept beside the predicted one."""
    header = list(own)
    for name in kept:
        distinct = name
        while caseless(distinct) in map(caseless, header):
            distinct += "_input"
        header.append(distinct)
    return header
