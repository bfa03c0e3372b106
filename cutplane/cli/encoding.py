"""A table's columns as the features of a fit: gaps filled, and an indicator for each level of a category."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from cutplane.arrays import Floats
from cutplane.schema.features import Features
from cutplane.tables.cells import GAP_SPELLINGS
from cutplane.tables.delimited import tidy


def encoders_for(X: pd.DataFrame) -> list[ColumnTransformer]:
    """The step that fills gaps, and gives the numbers and then an indicator for each level. Clean numbers need none."""
    numbers, texts = _by_kind(X)
    if not texts and X.notna().all(axis=None):
        return []
    levels = [sorted(X[name].dropna().unique()) for name in texts]  # the same for any part of the rows
    one_hot = OneHotEncoder(categories=levels, handle_unknown="ignore", sparse_output=False)
    for_numbers = SimpleImputer(strategy="median", keep_empty_features=True)
    for_texts = make_pipeline(SimpleImputer(strategy="most_frequent", keep_empty_features=True), one_hot)
    return [ColumnTransformer([("numbers", for_numbers, numbers), ("texts", for_texts, texts)])]


def encoded(encoders: list[ColumnTransformer], X: pd.DataFrame) -> Floats:
    """The rows as those fitted steps give them."""
    for encoder in encoders:
        X = encoder.transform(X)
    return np.asarray(X, dtype=np.float64)


def feature_names(X: pd.DataFrame) -> list[str]:
    """In the encoder's order."""
    numbers, texts = _by_kind(X)
    return numbers + [f"{name}={level}" for name in texts for level in sorted(X[name].dropna().unique())]


def _by_kind(X: pd.DataFrame) -> tuple[list[str], list[str]]:
    is_text = X.dtypes == np.dtype(object)
    return X.columns[~is_text].tolist(), X.columns[is_text].tolist()


def with_gap_markers(features: Features, gaps: Sequence[str] | None = None) -> Features:
    """So that the model knows its gaps in any table, whoever reads it. ``gaps`` replaces the usual markers."""
    if features.columns is None and gaps is None:
        return features
    words = GAP_SPELLINGS if gaps is None else map(tidy, gaps)
    markers = tuple(dict.fromkeys([None, "", *words]))
    return features._replace(columns=tuple(column._replace(markers=markers) for column in features.described()))
