"""Ways to split rows into a few groups."""

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Floats, Ints, highest_scores, row_dots
from cutplane.clock import Deadline
from cutplane.solver.core.coded import Coded, dense

ROWS_PER_CENTRE = 200  # k-means needs no more
FEWEST_CENTRES = 8  # whatever the time limit
LLOYD_STEPS = 8  # the groups are only a start, so they need not settle
SMALL_ENTRIES = 20_000  # up to here, making a sparse matrix takes longer than summing without one
CUT_ROWS = 4000  # rows of each class on which candidate cuts are compared
CUT_CANDIDATES = 48
CUT_SPREADS = (0.5, 0.25, 0.12, 0.06)  # how far each pass of the search turns the best normal so far
CUT_INNER_SHARE = 0.99  # a cut keeps this much of the inner class, so that a few stray rows cannot block it


def renumber(groups: Ints) -> Ints:
    """The same groups, numbered from zero without gaps."""
    return (np.bincount(groups) > 0).cumsum()[groups] - 1


def sums(values: Floats, groups: Ints, count: int = 0) -> Floats:
    """The total of ``values`` in each group."""
    return np.bincount(groups, values, count).astype(np.float64, copy=False)


def means(X: Floats | Coded, weights: Floats, groups: Ints) -> Floats:
    """Each group's weighted mean."""
    if isinstance(X, Coded):
        return X.sums(weights, groups, groups.max() + 1) / sums(weights, groups)[:, None]
    if X.size <= SMALL_ENTRIES:
        cells = groups[:, None] * X.shape[1] + np.arange(X.shape[1])
        totals = sums((X * weights[:, None]).ravel(), cells.ravel())
        return totals.reshape(-1, X.shape[1]) / sums(weights, groups)[:, None]
    members = sp.csr_array((weights, groups, np.arange(len(X) + 1)))
    return members.T @ X / sums(weights, groups)[:, None]


def mean(X: Floats | Coded, weights: Floats) -> Floats:
    """Of all the rows."""
    if isinstance(X, Coded):
        return means(X, weights, np.zeros(len(X), dtype=np.int64))[0]
    return np.average(X, axis=0, weights=weights)


def sample(rows: int, most: int, rng: np.random.Generator) -> Ints:
    """Up to ``most`` different indices below ``rows``, in order."""
    return np.arange(rows) if rows <= most else np.sort(rng.choice(rows, most, replace=False))


def kmeans(
    X: Floats, weights: Floats, count: int, rng: np.random.Generator, deadline: Deadline, steps: int = LLOYD_STEPS
) -> Ints:
    """Up to ``count`` groups by Lloyd's method. (scikit-learn's depends on the threads, and has no time limit.)"""
    few = sample(len(X), ROWS_PER_CENTRE * count, rng)
    points = dense(X[few])
    weights = weights[few]
    centres = _spread_centres(points, weights, min(count, len(few)), rng, deadline)
    for _ in range(steps if count > 1 else 0):
        if not deadline.seconds_left:
            break
        earlier, centres = centres, means(points, weights, _nearest(points, centres))
        if np.array_equal(earlier, centres):
            break
    return _nearest(X, centres)


def _spread_centres(X: Floats, weights: Floats, count: int, rng: np.random.Generator, deadline: Deadline) -> Floats:
    """Greedy k-means++: each centre is the best of a few rows, drawn by their squared distance from the others."""
    # scikit-learn's kmeans_plusplus has no time limit, and takes 2.6 to 9 times as long for up to 16 centres.
    lengths = row_dots(X, X)
    distances = np.full(len(X), np.inf)
    chances = weights
    chosen: list[int] = []
    while len(chosen) < count and chances.any() and (len(chosen) < FEWEST_CENTRES or deadline.seconds_left):
        totals = chances.cumsum()
        tries = 2 + int(np.log(count)) if chosen else 1
        drawn = np.searchsorted(totals, rng.random(tries) * totals[-1])
        to_drawn = lengths[drawn, None] - 2 * X[drawn] @ X.T + lengths
        reach = np.clip(to_drawn, 0.0, distances)
        best = (reach @ weights).argmin()
        chosen.append(drawn[best])
        distances = reach[best]
        chances = weights * distances
    return X[chosen]


def _nearest(X: Floats, centres: Floats) -> Ints:
    return renumber(highest_scores(X, centres, -row_dots(centres, centres) / 2)[1])


def greedy_cuts(outer: Floats, inner: Floats, count: int, rng: np.random.Generator, deadline: Deadline) -> Ints:
    """Up to ``count`` groups: cut off as many outer rows as one hyperplane can, make them a group, and repeat."""
    inner = inner[sample(len(inner), CUT_ROWS, rng)]
    groups = np.full(len(outer), -1)
    normals = []
    bounds = []
    for group in range(count):
        left = np.flatnonzero(groups < 0)
        if not len(left) or (group and not deadline.seconds_left):
            break
        normal, bound = _best_cut(outer[left[sample(len(left), CUT_ROWS, rng)]], inner, rng)
        normals.append(normal)
        bounds.append(bound)
        groups[left[outer[left] @ normal > bound]] = group
    nearest_cut = highest_scores(outer, np.array(normals), -np.array(bounds))[1]
    return renumber(np.where(groups < 0, nearest_cut, groups))


def _best_cut(outer: Floats, inner: Floats, rng: np.random.Generator) -> tuple[Floats, float]:
    """A random search over normals, since the exact maximum is NP-hard."""
    drawn = outer[sample(len(outer), CUT_CANDIDATES, rng)]
    targets = np.r_[drawn, [outer.mean(axis=0)]]
    normals = targets - inner.mean(axis=0)
    for spread in CUT_SPREADS:
        normals = directions(normals)
        bounds = np.quantile(normals @ inner.T, CUT_INNER_SHARE, axis=1, method="higher")
        best = (outer @ normals.T > bounds).sum(axis=0).argmax()
        cut = normals[best], float(bounds[best])
        turns = spread * directions(rng.normal(size=(CUT_CANDIDATES, outer.shape[1])))
        normals = np.r_[[cut[0]], cut[0] + turns]
    return cut


def directions(vectors: Floats) -> Floats:
    """Each row scaled to length 1; a zero row stays zero."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1.0)
