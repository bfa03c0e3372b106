"""What each column adds to a row's violation."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from cutplane.arrays import Floats, chunks
from cutplane.region.form import Form
from cutplane.schema.coordinates import Points
from cutplane.schema.features import Features

NO_EVIDENCE = 1.0  # the violation of a row that lacks it


def contributions(form: Form, features: Features, reference: Floats, points: Points) -> Floats:
    """A column for each raw column, measured from the reference point, and last the baseline that is left.

    A row without evidence owes its whole violation to the column that lacks it.
    """
    owners = features.layout.owners
    count = len(features.described())
    width = len(owners)
    row_starts = np.arange(width + 1)
    by_column = sp.csr_array((np.ones(width), owners, row_starts), (width, count))
    parts = np.empty((len(points.lacking), count + 1))
    for rows in chunks(len(parts), len(owners)):
        X = Points(points.values[rows], points.lacking[rows]).dense()
        weights, biases = form.slopes(X)
        parts[rows, :-1] = (weights * (X - reference)) @ by_column
        parts[rows, -1] = weights @ reference + biases
    unknown = np.flatnonzero(~points.is_known)
    parts[unknown] = 0.0
    parts[unknown, points.lacking[unknown]] = NO_EVIDENCE
    return parts


def contribution_table(parts: Floats, features: Features, X: Any) -> pd.DataFrame:
    """With the index of a pandas frame."""
    names = [column.name for column in features.described()]
    baseline = "baseline"
    while baseline in names:
        baseline += "_"
    return pd.DataFrame(parts, X.index if isinstance(X, pd.DataFrame) else None, [*names, baseline])
