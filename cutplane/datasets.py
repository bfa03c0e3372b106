"""Problems, shared by the tests, the docs and the benchmarks."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from cutplane.arrays import Floats, Ints


def make_ball(
    rows: int, features: int = 2, *, flipped: float = 0.0, inner_share: float = 0.5, seed: int = 0
) -> tuple[Floats, Ints]:
    """Uniform points in ``[-1, 1]^features``, labelled 0 inside a ball and 1 outside it.

    The ball holds ``inner_share`` of the rows. Each label is then flipped with probability ``flipped``.
    """
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (rows, features))
    distance = np.linalg.norm(X, axis=1)
    outside = distance > np.quantile(distance, inner_share)
    return X, (outside != (rng.random(rows) < flipped)).astype(np.int64)


def split_breast_cancer() -> tuple[Floats, Ints, Floats, Ints]:
    """The Wisconsin data that scikit-learn ships: rows and labels to fit, and then a quarter to test on."""
    from sklearn.datasets import load_breast_cancer

    X, X_test, y, y_test = train_test_split(*load_breast_cancer(return_X_y=True), random_state=0)
    return X, y, X_test, y_test


def load_penguins() -> pd.DataFrame:
    """344 real penguins of three species, with two categories and some gaps.

    Gorman, Williams and Fraser measured them at Palmer Station. Horst, Hill and Gorman published the table, under CC0.
    """
    return pd.read_csv(Path(__file__).with_name("penguins.csv"))
