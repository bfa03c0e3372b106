"""A region for each class: a point takes the label of the one that it violates least."""

from collections.abc import Sequence

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.region.base import Region


def class_scores(regions: Sequence[Region], X: Floats) -> Floats:
    """A column for each class, in which higher is better: its violation, negated."""
    return -np.column_stack([region._violation(X) for region in regions])


def winners(regions: Sequence[Region], X: Floats) -> Ints:
    """Each row's class. A tie goes to the first."""
    return class_scores(regions, X).argmax(axis=1)
