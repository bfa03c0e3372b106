"""A region may fill gaps, and exported code does not. So the export says what its caller must fill in."""

import warnings
from typing import Any

from cutplane.schema.columns import Category
from cutplane.schema.features import Features

MOST_NAMED = 5  # columns in a warning; the file lists them all


def fills(features: Features) -> dict[str, dict[str, Any]]:
    """By column: the ``fill``, a number or a level, and the ``markers`` that count as gaps besides NaN."""
    found = {}
    for column in features.columns or ():
        if isinstance(column, Category):
            if column.fill is not None and column.fill in column.choices:
                found[column.name] = {"fill": column.levels[column.fill], "markers": list(column.markers)}
        elif column.fill is not None and not column.ignored:
            found[column.name] = {"fill": column.fill, "markers": list(column.markers)}
    return found


def warn_of_fills(names: list[str], where: str) -> None:
    """On behalf of a public function, if any column is filled."""
    if not names:
        return
    columns = str(names[:MOST_NAMED])
    if len(names) > MOST_NAMED:
        columns += f" and {len(names) - MOST_NAMED:,} more"
    message = (
        f"The region fills gaps in {columns}, but the exported code does not impute. Fill them before each call, with "
        f"the values in {where}."
    )
    warnings.warn(message, stacklevel=3)
