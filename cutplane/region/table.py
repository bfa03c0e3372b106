"""A region's weights as a DataFrame."""

import numpy as np
import pandas as pd

from cutplane.arrays import Floats
from cutplane.region.form import Scores
from cutplane.schema.features import Features


def weight_table(weights: Floats, constants: Floats, features: Features, heading: str) -> pd.DataFrame:
    """A column for each feature, and then the constants, under a heading that no feature has."""
    while heading in features.labels:
        heading += "_"
    return pd.DataFrame(np.c_[weights, constants], columns=[*features.labels, heading])


def score_table(features: Features, **parts: Scores) -> pd.DataFrame:
    """A row for each score, indexed by its part and its number within that."""
    tables = {part: weight_table(*scores, features, "bias") for part, scores in parts.items() if scores.size}
    return pd.concat(tables, names=["part", "score"])
