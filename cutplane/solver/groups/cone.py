"""Known signs and chosen zeros of a polytope's normals ``w_g - w_0``. Together they make a cone of weights.

The dual keeps its form, with the weights that the multipliers give projected onto the cone.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Bools, Floats, Ints
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.settings import Settings


class Cone(NamedTuple):
    """``signs * normals >= 0``, and ``normals[zeros] == 0``."""

    signs: Floats  # for each feature: -1, 0 or 1
    zeros: Bools  # facets by features
    spreads: Floats  # the features' standard deviations, by which a normal's entries are compared

    def forbidden(self, normals: Floats) -> Bools:
        """The entries that would have to become zero."""
        return self.zeros | (self.signs * normals < 0)

    def project(self, weights: Floats) -> Floats:
        """The nearest weights in the cone, in which the signs and the zeros hold exactly.

        For each feature, ``w_0`` is pooled with the facets that would be forbidden against their mean. That is Newton's
        method on a convex sum, so it ends within a step for each facet.
        """
        shared = weights[0]
        pooled = self.forbidden(weights[1:] - shared)
        for _ in range(len(weights)):
            pooled_sum = weights[0] + (weights[1:] * pooled).sum(axis=0)
            shared = pooled_sum / (1 + pooled.sum(axis=0))
            earlier, pooled = pooled, self.forbidden(weights[1:] - shared)
            if (earlier == pooled).all():
                break
        return np.vstack([shared, np.where(pooled, shared, weights[1:])])

    def sign_rows(self) -> sp.csr_array:
        """A row over ``w_0, b_0, w_1, b_1, ...`` for each entry that may be of one sign; it must not be negative."""
        facets, features = np.nonzero((self.signs != 0) & ~self.zeros)
        width = len(self.signs) + 1
        signed_spreads = self.signs[features] * self.spreads[features]
        entries = np.outer(signed_spreads, [-1, 1]).ravel()
        places = np.c_[features, (facets + 1) * width + features].ravel()
        starts = 2 * np.arange(len(facets) + 1)
        variables = (len(self.zeros) + 1) * width
        return sp.csr_array((entries, places, starts), shape=(len(facets), variables))

    def ties(self) -> sp.csr_array:
        """The same variables from those that are free: an entry that is zero shares its variable with ``w_0``."""
        groups = len(self.zeros) + 1
        width = len(self.signs) + 1
        places = np.arange(groups * width).reshape(groups, width)
        of_weights = places[:, :-1]
        of_weights[1:] = np.where(self.zeros, of_weights[0], of_weights[1:])
        free = np.unique(places.ravel(), return_inverse=True)[1]
        one_a_row = np.arange(len(free) + 1)
        return sp.csr_array((np.ones(len(free)), free, one_a_row))

    def inside(self, weights: Floats, depth: float) -> Floats:
        """Weights whose sign rows are all at least ``depth``."""
        weights = self.project(weights)
        weights[1:] += depth * self.signs / self.spreads * ~self.zeros
        return weights


class Restrictions(NamedTuple):
    """What a user has asked of every facet."""

    signs: Floats
    most_features: int  # which counts columns
    spreads: Floats
    owners: Ints  # the column of each feature

    @classmethod
    def of(cls, rows: Rows, settings: Settings) -> "Restrictions | None":
        """None if nothing has been asked."""
        features = rows.X.shape[1]
        signs = np.array(settings.signs or np.zeros(features), dtype=np.float64)
        owners = np.array(settings.owners or range(features))
        columns = int(owners.max()) + 1
        most = min(columns, settings.most_features or columns)
        if most == columns and not signs.any():
            return None
        spreads = rows.X.std(axis=0)
        return cls(signs, most, np.where(spreads > 0, spreads, 1.0), owners)

    def cone(self, weights: Floats) -> Cone:
        """In which each facet keeps the features that count most in these weights."""
        normals = weights[1:] - weights[0]
        sizes = np.abs(normals) * self.spreads
        sizes[self.signs * normals < 0] = 0.0
        by_column = np.array([np.bincount(self.owners, squares) for squares in sizes**2])
        ranks = np.argsort(np.argsort(-by_column, axis=1, kind="stable"), axis=1)
        return Cone(self.signs, ranks[:, self.owners] >= self.most_features, self.spreads)

    def by_stages(self, kept_share: float) -> list["Restrictions"]:
        """Ever fewer features, each time keeping this share, down to the number that was asked for."""
        counts = [int(self.owners.max()) + 1]
        while counts[-1] > self.most_features:
            counts.append(max(self.most_features, int(kept_share * counts[-1])))
        return [self._replace(most_features=count) for count in counts]
