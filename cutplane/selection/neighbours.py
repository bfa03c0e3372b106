"""Whether a table's neighbouring rows are so alike that a random split would test on near copies of training rows."""

from typing import Any

import numpy as np
import pandas as pd

from cutplane.arrays import Floats

FEWEST_ROWS = 50  # with fewer, chance alone could reach the correlation below
MOST_ROWS = 20_000  # which is plenty for a correlation
ALIKE = 0.45  # a correlation with the next row; rows that come in pairs of near copies give 0.5
ALIKE_SHARE = 1 / 3  # of the columns; a batch number or a year among many others does little harm


def have_alike_neighbours(X: pd.DataFrame, y: Any) -> bool:
    """Rows are compared within their class, so a file that is merely sorted by its label passes. Copies count once."""
    is_first = ~X.duplicated().to_numpy()
    numbers = X.select_dtypes("number", exclude="timedelta")[is_first].astype(np.float64)
    if len(numbers) < FEWEST_ROWS or numbers.empty:
        return False
    correlations = _correlations([rows for _, rows in numbers.groupby(np.asarray(y)[is_first])])
    return bool((correlations > ALIKE).sum() >= max(1, ALIKE_SHARE * len(correlations)))


def _correlations(classes: list[pd.DataFrame]) -> Floats:
    """Of each row's rank with the next one's, for each column that is neither constant nor sorted."""
    ranks = [rows.rank(pct=True).fillna(0.5).to_numpy() for rows in classes]
    filled = (rows.ffill().bfill().fillna(0) for rows in classes)
    steps = [np.diff(rows.to_numpy(), axis=0) for rows in filled]
    never_fall = np.all([(each >= 0).all(axis=0) for each in steps], axis=0)
    never_rise = np.all([(each <= 0).all(axis=0) for each in steps], axis=0)
    has_sorted_column = bool((never_fall != never_rise).any())
    # Sorting by one column gives a trend to those that go with it, which says nothing of the rows' origin.
    degree = 1 if has_sorted_column else 0
    residuals = [_without_trend(each[:, ~(never_fall | never_rise)], degree) for each in ranks]
    with_next = (each[1:] * each[:-1] for each in residuals)
    products = np.sum([each.sum(axis=0) for each in with_next], axis=0)
    squares = np.sum([(each**2).sum(axis=0) for each in residuals], axis=0)
    return products / np.maximum(squares, np.finfo(float).eps)


def _without_trend(values: Floats, degree: int) -> Floats:
    powers = np.vander(np.linspace(-1, 1, len(values)), degree + 1)
    return values - powers @ (np.linalg.pinv(powers) @ values)
