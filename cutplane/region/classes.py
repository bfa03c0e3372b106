"""A region for each class: a point takes the label of the one that it violates least."""

from collections.abc import Sequence

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.region.form import Form


def class_scores(forms: Sequence[Form], X: Floats) -> Floats:
    """A column for each class, in which higher is better: its violation, negated."""
    return -np.column_stack([form.violation(X) for form in forms])


def winners(forms: Sequence[Form], X: Floats) -> Ints:
    """Each row's class. A tie goes to the first."""
    return class_scores(forms, X).argmax(axis=1)
