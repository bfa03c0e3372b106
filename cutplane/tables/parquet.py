"""A Parquet file, or a folder of them, read by Arrow."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from cutplane.extras import needs
from cutplane.tables.delimited import Sheet, tidy
from cutplane.tables.records import frame_rows

with needs("pyarrow", "tables"):
    import pyarrow as pa
    import pyarrow.dataset as ds

UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")  # as pandas and Dask store one
BUFFER_BYTES = 2**18  # for each column, so that a large row group is not held whole


def parquet_sheet(path: Path, no_header: bool) -> Sheet:
    """A folder's files follow each other in the order of their names, and ``site=north`` in a path is a column."""
    try:
        dataset = _dataset(path.absolute())
    except pa.ArrowException as error:
        raise ValueError(f"it cannot be read as Parquet: {error}") from error
    fields = [field for field in dataset.schema if not UNNAMED_INDEX.fullmatch(field.name)]
    names = [field.name for field in fields]
    if not names:
        raise ValueError("it has no columns")
    header = [f"#{k + 1}" if no_header else tidy(name) for k, name in enumerate(names)]
    return Sheet(header, lambda _: _frames(dataset, names), [field.type for field in fields])


def _dataset(path: Path) -> Any:
    found = ds.dataset(path, format="parquet", partitioning="hive")
    schemas = {part.path: part.physical_schema for part in found.get_fragments()}
    if not schemas:
        raise ValueError("it is a folder with no Parquet files")
    schema = pa.unify_schemas(list(schemas.values()), promote_options="permissive")
    for file, own in schemas.items():
        missing = [name for name in schema.names if name not in own.names and not UNNAMED_INDEX.fullmatch(name)]
        if missing:  # Arrow would fill it with gaps
            raise ValueError(f"{Path(file).name} lacks the column {missing[0]!r}. Keep one table in a folder")
    # A folder's name is text, and Arrow's guess would turn 007 into 7.
    keys = [pa.field(name, pa.string()) for name in found.schema.names if name not in schema.names]
    partitioning = ds.partitioning(pa.schema(keys), flavor="hive")
    return ds.dataset(path, pa.schema([*schema, *keys]), format="parquet", partitioning=partitioning)


def _frames(dataset: Any, names: list[str]) -> Iterator[pd.DataFrame]:
    options = ds.ParquetFragmentScanOptions(pre_buffer=False, use_buffered_stream=True, buffer_size=BUFFER_BYTES)
    above = 0
    for part in dataset.get_fragments():
        try:
            for group in part.split_by_row_group():  # Arrow would read ahead of a slow consumer without bound
                batches = group.to_batches(
                    dataset.schema, names, batch_size=frame_rows(len(names)), fragment_scan_options=options
                )
                for batch in filter(len, batches):
                    frame = batch.to_pandas(ignore_metadata=True, integer_object_nulls=True)
                    frame.columns = range(len(names))
                    frame.index = range(above + 1, above + 1 + len(frame))
                    above += len(frame)
                    yield frame
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"{Path(part.path).name} cannot be read as Parquet: {error}") from error
