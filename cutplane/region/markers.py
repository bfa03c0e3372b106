"""Numbers, such as -999, that stand for a gap."""

import numpy as np

from cutplane.schema.cells import as_parsed
from cutplane.schema.columns import Column
from cutplane.schema.coordinates import Layout


def numeric_markers(column: Column) -> list[float]:
    """Those of its markers that a feature can hold."""
    return [float(each) for each in map(as_parsed, column.markers) if isinstance(each, int | float)]


def markers_as_gaps(given: dict[int, float], layout: Layout) -> dict[int, float]:
    """Values by feature, with NaN for each marker."""
    values = dict(given)
    for place in layout.numbers.tolist():
        feature = int(layout.starts[place])
        if given.get(feature) in numeric_markers(layout.columns[place]):
            values[feature] = np.nan
    return values
