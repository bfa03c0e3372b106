"""A folder whose files are the parts of one table."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
# These keep the files of deleted rows, and only their logs say which files count.
LOGS = {"Delta": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json*"}


class Part(NamedTuple):
    """One file."""

    path: Path
    keys: dict[str, str | None]  # the columns that its path gives, as in ``site=north``


def parts_of(path: Path) -> list[Part]:
    """In the order of their names, in which 2 comes before 10. A file is its own only part, wherever it lies."""
    if not path.is_dir():
        return [Part(path, {})]
    names = [file.relative_to(path).parts for file in path.rglob("*") if file.is_file()]
    shown = [name for name in names if not any(map(_is_hidden, name))]
    names = sorted(shown, key=_natural)
    folders = {name[:depth] for name in names for depth in range(len(name))}
    _check_plain(path, {path.joinpath(*folder) for folder in folders})
    parts = [Part(path.joinpath(*name), _keys(name[:-1])) for name in names]
    parts = [part for part in parts if part.path.stat().st_size]
    if not parts:
        raise ValueError("it is a folder with no Parquet or CSV files")
    return parts


def _is_hidden(step: str) -> bool:
    return step.startswith(("_", ".")) and "=" not in step


def _natural(name: Sequence[str]) -> list[Any]:
    key = []
    for step in name:
        runs = re.split(r"([0-9]+)", step)
        by_value = [int(run) if place % 2 else run for place, run in enumerate(runs)]
        key.append((by_value, runs))
    return key


def _keys(folders: Sequence[str]) -> dict[str, str | None]:
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
    return {name: None if value == NO_VALUE else value for name, value in pairs}


def _check_plain(path: Path, folders: set[Path]) -> None:
    """A partition, or Iceberg's ``data``, belongs to the table that it lies in."""
    top = path.resolve()
    while "=" in top.name or top.name == "data":
        top = top.parent
    for folder in {path, top, *folders}:
        for kind, log in LOGS.items():
            if any(folder.glob(log)):
                raise ValueError(
                    f"it holds files of a table in {kind}'s format, which keeps the rows that were deleted. Read it "
                    f"with {kind}'s own package, and save it as plain Parquet"
                )
