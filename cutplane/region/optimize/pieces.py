"""A curved region as a MILP, in the incremental form, which needs no big M.

A curved feature is its first edge, plus a *share* from 0 to 1 of each stretch to the next edge. A binary between each
two shares lets the second start only once the first is full. All facets use the same shares.
"""

from typing import NamedTuple

import numpy as np
import scipy.linalg

from cutplane.arrays import Bools, Floats
from cutplane.region.form import Form, Parts, Scores
from cutplane.region.optimize.extent import stated_box
from cutplane.region.optimize.milp import solve_milp
from cutplane.region.optimize.ranges import Ranges
from cutplane.region.rounding import rounding_error
from cutplane.schema.coordinates import Bend

CLEARANCE = 1e-9  # of a facet's heights: how far inside an optimum stays, so that rounding cannot put it out
FLAT = 1e-13  # of the same: a smaller rise is the rounding of none, which a solver could not take


class Stretches(NamedTuple):
    """Of a region without gaps. The MILP's variables are its features, then the shares, and then the binaries."""

    parts: Parts  # without the bounds that the edges keep to already
    edges: list[Floats]  # of each curve: the ends of its allowed range, and the knots between them

    @classmethod
    def of(cls, parts: Parts) -> "Stretches":
        """Only as many as the region's box leaves."""
        facets = parts.form.facets
        low, high = stated_box(facets, parts.features.size)
        is_bound = np.count_nonzero(facets.weights, axis=1) == 1
        is_kept = np.ones(facets.size, dtype=bool)
        edges = []
        for _, feature, _, curve in parts.features.layout.bends:
            within_box = np.clip([curve.low, *curve.knots, curve.high], low[feature], high[feature])
            edges.append(np.unique(within_box.clip(curve.low, curve.high)))
            if max(low[feature], curve.low) <= min(high[feature], curve.high):
                is_kept &= ~(is_bound & (facets.weights[:, feature] != 0))
        return cls(parts.keeping(is_kept), edges)

    @property
    def names(self) -> tuple[str, ...]:
        """Of the shares and the binaries."""
        counts = [(bend.feature, len(edges) - 1) for bend, edges in self._curves()]
        shares = [f"share{feature}_{k}" for feature, count in counts for k in range(count)]
        return (*shares, *(f"past{feature}_{k}" for feature, count in counts for k in range(count - 1)))

    @property
    def binary(self) -> Bools:
        """Which variables are."""
        are_binary = [name.startswith("past") for name in self.names]
        return np.r_[self.parts.features.indicators, are_binary].astype(bool)

    def _curves(self) -> list[tuple[Bend, Floats]]:
        return list(zip(self.parts.features.layout.bends, self.edges, strict=True))

    def coordinates(self) -> Scores:
        """Each of the region's coordinates, as a function of the variables. A curved feature goes by its shares."""
        features = self.parts.features
        matrix = np.zeros((features.width, len(self.binary)))
        matrix[: features.size, : features.size] = np.eye(features.size)
        origin = np.zeros(features.width)
        first = features.size
        for (_, feature, hats, curve), edges in self._curves():
            own = np.r_[feature, hats]
            at_edges = np.c_[edges, curve.hats(edges)]
            matrix[feature, feature] = 0.0
            matrix[own, first : first + len(edges) - 1] = np.diff(at_edges, axis=0).T
            origin[own] = at_edges[0]
            first += len(edges) - 1
        return Scores(matrix, origin)

    def rows(self, clearances: Floats | float = 0.0) -> Scores:
        """The facets, and the order of the shares. Each must be at most zero."""
        facets = self.parts.form.substituted(*self.coordinates()).facets.raised(clearances)
        on_shares = facets.weights[:, self.parts.features.size :]
        on_shares[np.abs(on_shares) < FLAT * self._heights()[:, None]] = 0.0
        return Scores.stacked([facets, self._order()])

    def links(self) -> Scores:
        """Each curved feature is what its shares add up to."""
        curved = [bend.feature for bend, _ in self._curves()]
        weights, biases = self.coordinates().take(curved)
        weights[np.arange(len(curved)), curved] = -1.0
        return Scores(np.r_[weights, -weights], np.r_[biases, -biases])

    def _order(self) -> Scores:
        """``1 >= share_0 >= past_0 >= share_1 >= ... >= 0`` for each curve."""
        counts = [len(edges) - 1 for edges in self.edges if len(edges) > 1]
        if not counts:
            return Scores.none(len(self.binary))
        chains = [_chain(2 * count - 1) for count in counts]
        on_shares = scipy.linalg.block_diag(*(chain[:, ::2] for chain in chains))
        on_binaries = scipy.linalg.block_diag(*(chain[:, 1::2] for chain in chains))
        on_features = np.zeros((len(on_shares), self.parts.features.size))
        biases = np.concatenate([-np.eye(2 * count)[0] for count in counts])
        return Scores(np.c_[on_features, on_shares, on_binaries], biases)

    def _heights(self) -> Floats:
        on_hats = self.parts.form.facets.weights[:, self.parts.features.size :]
        return np.abs(on_hats).sum(axis=1)

    def _clearances(self) -> Floats:
        """For each facet, more than any straight piece of it can differ from it by rounding."""
        weights = self.parts.form.facets.weights
        steepness = np.zeros(len(weights))
        for (_, _, hats, curve), _ in self._curves():
            slopes = np.diff(weights[:, hats], prepend=0.0) / np.diff(curve.knots)
            sizes = np.full(curve.pieces, np.abs(curve.knots).max())
            steepness += rounding_error(slopes, np.zeros(len(slopes)), sizes)
        return CLEARANCE * self._heights() + steepness

    def best_cell(self, cost: Floats, more: Scores | None = None) -> "Cell | None":
        """Where the least cost is, if there is any point. The cost and more rows may use more variables, at the end."""
        extra = len(cost) - len(self.binary)
        weights, biases = self.rows(2 * self._clearances())
        own = Scores(np.pad(weights, [(0, 0), (0, extra)]), biases)
        rows = own if more is None else Scores.stacked([own, more])
        is_used = np.ones(len(cost), dtype=bool)
        is_used[[bend.feature for bend, _ in self._curves()]] = False
        binary = np.pad(self.binary, (0, extra))
        solved: Floats | None = np.zeros(0)
        if is_used.any():
            solved = solve_milp(rows.weights[:, is_used], -rows.biases, binary[is_used], cost[is_used])
        if solved is None:
            return None
        variables = np.zeros(len(cost))
        variables[is_used] = solved
        return self._cell(variables[: len(self.binary)])

    def _cell(self, variables: Floats) -> "Cell":
        features = self.parts.features
        matrix = np.eye(features.width, features.size)
        origin = np.zeros(features.width)
        box = Ranges.unbounded(features.size)
        first = features.size + sum(len(edges) - 1 for edges in self.edges)
        for (_, feature, hats, curve), edges in self._curves():
            count = max(0, len(edges) - 2)
            passed = round(variables[first : first + count].sum())
            first += count
            ends = edges[passed : passed + 2]
            at_ends = curve.hats(ends)
            if len(ends) == 2:
                matrix[hats, feature] = (at_ends[1] - at_ends[0]) / (ends[1] - ends[0])
            origin[hats] = at_ends[0] - matrix[hats, feature] * ends[0]
            box.low[feature], box.high[feature] = ends[0], ends[-1]
        facets = self.parts.form.substituted(matrix, origin).facets.raised(self._clearances())
        weights, biases = self.coordinates().take(slice(features.size))
        return Cell(Form.polytope(facets).with_facets(box.facets()), weights @ variables + biases)


def _chain(length: int) -> Floats:
    """Rows that give the first of so many variables, then each less the one before it, and then minus the last."""
    return np.eye(length + 1, length) - np.eye(length + 1, length, -1)


class Cell(NamedTuple):
    """One stretch of each curve, within which the region is a polytope in its features."""

    form: Form
    point: Floats  # the MILP's, whose numbers are right only to its tolerance
