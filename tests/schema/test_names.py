import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from cutplane import Polytope

REGION = Polytope([[1, 10]], [0], ["a", "^b$"])
COLUMNS = {"^b$": [1.0, 2.0], "a": [3.0, 4.0]}


@pytest.mark.parametrize(
    "X",
    [pa.table(COLUMNS), pa.record_batch(COLUMNS), pl.DataFrame(COLUMNS), pl.LazyFrame(COLUMNS), COLUMNS,
     pd.DataFrame({7: ["x", "y"]} | COLUMNS), pd.DataFrame([[3, 1], [4, 2]])],
    ids=lambda X: type(X).__name__,
)  # fmt: skip
def test_any_frame_with_a_string_label_goes_by_name(X):
    assert REGION.violation(X).tolist() == [13, 24]


def test_one_string_label_is_enough_to_ask_for_all_the_names():
    assert REGION.violation(pd.Series({0: 9, "^b$": 1, "a": 3})).tolist() == [13]
    with pytest.raises(ValueError, match=r"lacks the columns \['a'\]"):
        REGION.contains(pd.DataFrame(np.zeros((1, 2)), columns=[0, "^b$"]))
