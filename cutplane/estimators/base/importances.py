"""How much each column matters to a model."""

from collections.abc import Iterable

import numpy as np

from cutplane.arrays import Floats
from cutplane.estimators.base.labelled import Labelled
from cutplane.region.form import Form
from cutplane.region.table.contributions import contributions
from cutplane.solver.core.stopping import StopRule

ROWS = 1000  # enough to rank the columns
HURRIED_ROWS = 50  # once time is up


def importances(forms: Iterable[Form], data: Labelled, stop: StopRule) -> Floats:
    """For each column of X, the mean size of its contribution at the training rows, as a share of all the columns'."""
    rows = data.rows.sample(HURRIED_ROWS if stop.expired else ROWS, np.random.default_rng(0))
    points = data.basis.layout.of_table(data.given.table[rows.source])
    mean = rows.copies @ points.values / rows.copies.sum()
    schema = data.given.schema
    sizes = np.zeros(schema.width)
    for form in forms:
        by_column = contributions(form, data.features, mean, points)[:, :-1]
        sizes[list(schema.places)] += rows.copies @ np.abs(by_column)
    return sizes / sizes.sum() if sizes.any() else np.full(schema.width, 1 / schema.width)
