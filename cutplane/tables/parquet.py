"""A Parquet file, or a folder of them, read by Arrow."""

import base64
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import pandas as pd

from cutplane.extras import needs
from cutplane.tables.delimited import Sheet, tidy
from cutplane.tables.folders import Part
from cutplane.tables.records import Request, frame_rows

with needs("pyarrow", "tables"):
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")  # as pandas and Dask store one
BUFFER_BYTES = 2**18  # for each column, so that a large row group is not held whole


def parquet_sheet(parts: Sequence[Part], no_header: bool) -> Sheet:
    """A column that a path gives is text, since a guess would turn 007 into 7."""
    by_part = list(map(_types, parts))
    names = list(dict.fromkeys(name for types in by_part for name in types))
    if not names:
        raise ValueError("it has no columns")
    for part, types in zip(parts, by_part, strict=True):
        missing = [name for name in names if name not in types and name not in part.keys]
        if missing:
            raise ValueError(f"{part.path.name} lacks the column {missing[0]!r}. Keep one table in a folder")
    fields = []
    for name in names:
        own_types = [types[name] for types in by_part if name in types]
        fields.append(pa.field(name, _common(own_types)))
    keys = dict.fromkeys(name for part in parts for name in part.keys if name not in names)
    fields += [pa.field(name, pa.string()) for name in keys]
    header = [f"#{k + 1}" if no_header else tidy(field.name) for k, field in enumerate(fields)]
    return Sheet(header, partial(_frames, parts, fields), is_typed=True)


@contextmanager
def _opened(part: Part) -> Iterator[Any]:
    try:
        with pq.ParquetFile(part.path, buffer_size=BUFFER_BYTES, pre_buffer=False) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{part.path.name} cannot be read as Parquet: {error}") from error


def _types(part: Part) -> dict[str, Any]:
    """Arrow reads a categorical of numbers as plain numbers, though the file notes what it was."""
    with _opened(part) as file:
        schema = file.schema_arrow
        noted = (file.metadata.metadata or {}).get(b"ARROW:schema")
        written = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(noted))) if noted else schema
    if len(set(schema.names)) < len(schema.names):
        raise ValueError(f"{part.path.name} has two columns of one name")
    levels = {field.name for field in written if pa.types.is_dictionary(field.type)}
    types = {field.name: _of_values(field.type) for field in schema if not UNNAMED_INDEX.fullmatch(field.name)}
    return {name: pa.dictionary(pa.int32(), each) if name in levels else each for name, each in types.items()}


def _of_values(arrow_type: Any) -> Any:
    return arrow_type.value_type if pa.types.is_dictionary(arrow_type) else arrow_type


def _common(types: list[Any]) -> Any:
    """A type that holds them all, or else text. It is a categorical if one of them is."""
    try:
        schemas = [pa.schema({"": each}) for each in dict.fromkeys(map(_of_values, types))]
        common = pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pa.ArrowException:
        common = pa.string()
    is_levels = any(map(pa.types.is_dictionary, types)) and not pa.types.is_null(common)
    return pa.dictionary(pa.int32(), common) if is_levels else common


def _frames(parts: Sequence[Part], fields: list[Any], request: Request) -> Iterator[pd.DataFrame]:
    above = 0
    wanted = {place: fields[place] for place in (*request.used, *request.verbatim)}
    for part in parts:
        with _opened(part) as file:
            names = [field.name for field in wanted.values() if field.name in file.schema_arrow.names]
            for batch in filter(len, _batches(file, names or file.schema_arrow.names[:1])):
                arrays = {place: _column(batch, field, part) for place, field in wanted.items()}
                columns = {place: _as_pandas(arrays[place], fields[place].type) for place in wanted}
                columns |= {~place: pd.arrays.ArrowExtensionArray(arrays[place]) for place in request.verbatim}
                lines = range(above + 1, above + 1 + len(batch))
                yield pd.DataFrame(columns, copy=False).set_axis(lines)
                above += len(batch)


def _batches(file: Any, names: list[str]) -> Iterator[Any]:
    """A row group at a time, since Arrow would read ahead of a slow consumer without bound."""
    for group in range(file.num_row_groups):
        yield from file.iter_batches(frame_rows(len(names)), [group], names)


def _column(batch: Any, field: Any, part: Part) -> Any:
    """In the type of the column's values."""
    wanted = _of_values(field.type)
    if field.name not in batch.schema.names:
        from_path = part.keys.get(field.name)
        return pa.array([from_path] * len(batch), pa.string()).cast(wanted)
    column = batch.column(field.name)
    if pa.types.is_floating(column.type) and not pa.types.is_floating(wanted):  # or NaN would become the text "nan"
        column = pc.if_else(pc.is_nan(column), None, column)
    if column.null_count == len(column):
        return pa.nulls(len(column), wanted)
    return column.cast(wanted, safe=False)


def _as_pandas(column: Any, arrow_type: Any) -> pd.Series:
    """Python has no nanoseconds in a clock time, and no room for a zone on the last day of 9999."""
    if pa.types.is_time(column.type):
        column = column.cast(pa.string())
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp(column.type.unit))
    if pa.types.is_dictionary(arrow_type) and not pa.types.is_floating(column.type):
        column = column.dictionary_encode()
    series = column.to_pandas(integer_object_nulls=True)
    return series.astype("category") if pa.types.is_dictionary(arrow_type) else series
