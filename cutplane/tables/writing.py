"""Writing the verdicts on a table's rows as CSV or Parquet, whole or not at all."""

import csv
import itertools
import shutil
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

import pandas as pd

from cutplane.arrays import Floats
from cutplane.extras import needs
from cutplane.files import as_cell, replacing
from cutplane.tables.cells import is_nested
from cutplane.tables.opening import EXCEL_SUFFIXES, OPENERS, PARQUET_SUFFIXES, plain_suffix

SPOOLED_BYTES = 2**24  # of output that is held in memory; more waits in a temporary file
TAB_SUFFIXES = (".tsv", ".tab")
UNWRITTEN_SUFFIXES = (*EXCEL_SUFFIXES, ".xls", ".zip", ".zst", ".feather", ".json")  # CSV so named would mislead


class CopiedColumn(NamedTuple):
    """Some cells of a column that is copied from the input."""

    name: str
    values: pd.Series  # as the file has them: in Arrow's own type, if it is Parquet
    plain: pd.Series | None = None  # if so, the same in pandas' types, which print as people expect


class Verdicts(NamedTuple):
    """Those of some rows."""

    header: Sequence[str]
    labels: Sequence[str | None]  # None for no verdict
    violations: Floats
    lines: Sequence[int]  # none for a file in LIBSVM format
    kept: Sequence[CopiedColumn]


def write_verdicts(parts: Iterable[Verdicts], path: Path | None) -> None:
    """In the format that the file's name gives, or else as CSV. Without a file, on standard output."""
    if path is None:
        with tempfile.SpooledTemporaryFile(
            SPOOLED_BYTES, "w+", encoding="utf-8", errors="surrogatepass", newline=""
        ) as spool:
            _write_csv(parts, spool, ",")
            spool.seek(0)
            shutil.copyfileobj(spool, sys.stdout)
        return
    suffix = path.suffix.lower()
    if suffix in UNWRITTEN_SUFFIXES:
        raise ValueError(f"Cannot write {path}: only CSV and Parquet are written. End its name in .csv or .parquet.")
    with replacing(path) as draft:
        if suffix in PARQUET_SUFFIXES:
            _write_parquet(parts, draft)
        else:
            with OPENERS.get(suffix, open)(draft, "wt", encoding="utf-8", newline="") as file:
                _write_csv(parts, file, "\t" if plain_suffix(path) in TAB_SUFFIXES else ",")


class _Echo:
    """In place of a file, so that ``csv.writer`` returns each row."""

    def write(self, text: str) -> str:
        return text


def _write_csv(parts: Iterable[Verdicts], file: IO[str], separator: str) -> None:
    for number, part in enumerate(parts):
        if number == 0:
            file.write(separator.join(_fields(part.header, separator)) + "\n")
        lines = part.lines if len(part.lines) else itertools.repeat("")
        verdicts = zip(_fields(part.labels, separator), part.violations.tolist(), lines, strict=False)
        rows = [f"{label}{separator}{violation:.6g}{separator}{line}" for label, violation, line in verdicts]
        kept = [_fields(_texts(column), separator) for column in part.kept]
        if kept:
            rows = list(map(separator.join, zip(rows, *kept, strict=True)))
        file.write("\n".join(rows) + "\n")


def _fields(texts: Sequence[Any], separator: str) -> list[str]:
    """Quoted as CSV needs, and never a formula."""
    writer = csv.writer(_Echo(), delimiter=separator)

    def quoted(text: str) -> str:
        return writer.writerow([as_cell(text)]).removesuffix("\r\n")

    field_of = {text: quoted(text) if text else "" for text in set(texts)}
    return [field_of[text] for text in texts]


def _texts(column: CopiedColumn) -> list[str]:
    is_zoned = getattr(getattr(column.values.dtype, "pyarrow_dtype", None), "tz", None)
    values = column.values
    if column.plain is not None and not is_zoned and not is_nested(column.plain):  # NumPy would abridge a list
        values = column.plain
    cells = zip(values.array, values.isna(), strict=True)
    return ["" if is_gap else str(value) for value, is_gap in cells]


def _write_parquet(parts: Iterable[Verdicts], path: Path) -> None:
    with needs("pyarrow", "tables"):
        import pyarrow as pa
        import pyarrow.parquet as pq

    def copied(column: CopiedColumn) -> Any:
        if column.plain is None:
            return pa.array(_texts(column), pa.string())
        return pa.array(column.values)

    def as_table(part: Verdicts) -> Any:
        if len(set(part.header)) < len(part.header):
            raise ValueError(f"Parquet cannot hold two columns called {part.header[0]!r}. Write CSV.")
        labels = pa.array(part.labels, pa.string())
        lines = part.lines if len(part.lines) else [None] * len(labels)
        own = [labels, pa.array(part.violations), pa.array(lines, pa.int64())]
        return pa.table([*own, *map(copied, part.kept)], names=part.header)

    tables = map(as_table, parts)
    first = next(tables)
    with pq.ParquetWriter(path, first.schema) as writer:
        for table in itertools.chain([first], tables):
            writer.write_table(table)
