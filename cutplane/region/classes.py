"""A polytope for each class: a point takes the label of the one that it violates least."""

from collections.abc import Sequence

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.region.polytope import Polytope, largest_excess


def class_scores(regions: Sequence[Polytope], X: Floats) -> Floats:
    """A column for each class, in which higher is better: its violation, negated."""
    return -np.column_stack([largest_excess(region, X) for region in regions])


def winners(regions: Sequence[Polytope], X: Floats) -> Ints:
    """Each row's class. A tie goes to the first."""
    return class_scores(regions, X).argmax(axis=1)
