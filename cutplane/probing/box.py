"""The bounds of the search, and fitting a solver within them."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.stats import qmc
from sklearn.base import clone

from cutplane.arrays import Bools, Floats
from cutplane.estimators.base.tuning import TunedClassifier
from cutplane.folding.regions import region_of
from cutplane.folding.trace import steps_of
from cutplane.region.base import Region
from cutplane.region.parts import features_of, form_of, region_from
from cutplane.schema.features import Features

FEWEST_ANSWERS = 3  # of each kind, below which a solver that cross-validates could not run


class Box(NamedTuple):
    """The bounds. Models are fitted with each feature running from -1 to 1."""

    names: tuple[str, ...]
    lower: Floats
    upper: Floats

    @classmethod
    def of(cls, bounds: Any) -> "Box":
        """With the bounds checked."""
        if not (isinstance(bounds, Mapping) and bounds and all(isinstance(name, str) for name in bounds)):
            raise ValueError(f"bounds must be a dict of name to (low, high); got {bounds!r}.")
        for name, ends in bounds.items():
            is_pair = np.shape(ends) == (2,) and np.asarray(ends).dtype.kind in "iuf"
            if not (is_pair and -np.inf < ends[0] < ends[1] < np.inf):
                raise ValueError(f"bounds[{name!r}] must be (low, high), both finite and low the less; got {ends!r}.")
        lower, upper = np.array(list(bounds.values()), dtype=np.float64).T
        return cls(tuple(bounds), lower, upper)

    def at(self, shares: Floats) -> Floats:
        """The points that lie these shares of the way along each feature."""
        return np.clip(self.lower + shares * (self.upper - self.lower), self.lower, self.upper)

    def holds(self, points: Floats) -> Bools:
        """Whether each is within the bounds."""
        is_within = (self.lower <= points) & (points <= self.upper)
        return np.asarray(is_within.all(axis=-1))

    def even_sample(self, seed: int, count: int) -> Floats:
        """The first so many points of one Sobol sequence."""
        sequence = qmc.Sobol(len(self.names), rng=seed)
        exponent = math.ceil(math.log2(count))
        return self.at(sequence.random_base2(exponent)[:count])

    def described(self, point: Floats) -> dict[str, float]:
        """For a message."""
        return dict(zip(self.names, point.tolist(), strict=True))

    def fit(self, solver: Any, X: Floats, y: Bools) -> Region:
        """The region of the accepted points, in raw units and not yet clipped."""
        factors = 2 / (self.upper - self.lower)
        shifts = -1 - self.lower * factors
        model = clone(solver)
        sides = [name for name in model.get_params() if name.split("__")[-1] == "inner"]
        model.set_params(**dict.fromkeys(sides, True))
        unasked = [
            name for name, value in model.get_params().items() if name.endswith("standardize") and value == "auto"
        ]
        model.set_params(**dict.fromkeys(unasked, False))  # the box is the scale, however the calls crowd
        model.fit(pd.DataFrame(X * factors + shifts, columns=self.names), y)
        region = region_of(model, True)
        if features_of(region).is_curved:
            raise ValueError("learn_region takes no solver with n_pieces. For a set that is not convex, use a union.")
        scaled = form_of(region)
        return region_from(scaled.substituted(sp.diags_array(factors), shifts), Features(len(factors), self.names))


def too_few_for_folds(solver: Any, accepted: Bools) -> bool:
    """Whether the solver cross-validates, and one answer is too rare for that."""
    _, last = steps_of("", solver)[-1]
    return isinstance(last, TunedClassifier) and bool(np.bincount(accepted).min() < FEWEST_ANSWERS)
