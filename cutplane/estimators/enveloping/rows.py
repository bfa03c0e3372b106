"""An envelope's rows: merged, with the wild ones marked, and dealt into two halves."""

from typing import NamedTuple

import numpy as np

from cutplane.arrays import Bools, Floats
from cutplane.estimators.base.basis import Moments, level_shares, with_fills, with_statistics
from cutplane.estimators.base.inputs import Given
from cutplane.estimators.base.labelled import column_notices
from cutplane.estimators.base.scaling import fence_of
from cutplane.schema.features import Extent, Features
from cutplane.solver.core.rows import distinct_rows

COMMON = 10.0  # times the usual weight: a row as heavy as this stands for a value that new rows will have too


class Unlabelled(NamedTuple):
    """Distinct encoded rows. Each has a weight in the half that is fitted, in the half that is held out, or in both."""

    table: Floats
    fitted: Floats
    held: Floats
    is_wild: Bools
    features: Features
    notices: list[Warning]

    @classmethod
    def of(cls, given: Given, rng: np.random.Generator) -> "Unlabelled":
        """Copies of a row stay together, or the held-out rows would flatter the envelope."""
        schema = given.schema
        source, copies, places = given.merged or distinct_rows(given.table, given.labels, given.weights)
        table = given.table[source].astype(np.float64)
        wild_cells = np.zeros(table.shape, dtype=bool)
        for place in schema.layout.numbers.tolist():
            wild_cells[:, place] = _are_wild(table[:, place], copies)
        is_wild = np.asarray(wild_cells.any(axis=1))
        is_wild &= not is_wild.all()
        tame, weights = table[~is_wild], copies[~is_wild]
        layout = with_fills(schema.layout, tame, weights)  # so that each fill is within the extent
        lows = np.nan_to_num(np.fmin.reduce(tame))
        highs = np.nan_to_num(np.fmax.reduce(tame))
        extent = Extent(lows, highs)
        moments = Moments.of(tame, layout, np.zeros(len(tame), dtype=np.int64), weights)
        features = Features.of_columns(layout.columns, schema.names is not None)
        features = with_statistics(features, moments, extent, level_shares(tame, layout, weights), fewest=0)
        held_shares = (rng.permutation(len(table)) % 2).astype(np.float64)
        held_shares[copies > COMMON * np.median(copies)] = 0.5
        if not (held_shares < 1)[~is_wild].any():
            held_shares[:] = 0.0
        counts = wild_cells[places[given.weights > 0]].sum(axis=0)
        notices = column_notices(schema, counts, "left outside")
        return cls(table, copies * (1 - held_shares), copies * held_shares, is_wild, features, notices)


def _are_wild(values: Floats, copies: Floats) -> Bools:
    is_known = ~np.isnan(values)
    if not is_known.any():
        return is_known
    median, fence = fence_of(values[is_known], copies[is_known])
    return np.abs(values - median) > fence
