"""How a pass cuts the rows into cells.

The bound is tight when a cell's rows are on the same side of the hinge against the same rival, also at the optimum.
Bands of the shortfall keep that true when a facet shifts, and planes across the facet when it tilts.
"""

import math

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.solver.core.rows import Rows
from cutplane.solver.stream.kernels import Partition, Standing
from cutplane.solver.stream.thresholds import FIRST_CELLS

WIDEST_BAND = 0.5  # in margins
BAND_RATIO = 0.3  # each band towards the hinge is this much narrower
MOST_BANDS = 8  # on each side
NEAR_ROWS = 20  # for each feature: the fewest sampled rows that show how a facet extends
MOST_NEAR_ROWS = 4000
FEWEST_PLANES = 3
PLANE_ENTRIES = 10**7  # of all the planes; beyond this the rarer meetings of two groups share one set
KEY_BITS = 62


def partition_for(
    sample: Rows, standing: Standing, table: Floats, tol: float, finer: int, rng: np.random.Generator
) -> Partition:
    """For the model ``table``, at which the sample has this standing. ``finer`` adds so many planes to each set."""
    count, width = table.shape
    edges = _edges(tol)
    lower = np.minimum(standing.groups, standing.rivals)
    meetings = lower * count + np.maximum(standing.groups, standing.rivals)
    known, sizes = np.unique(meetings, return_counts=True)
    sets, bits = _shape(len(known) * 2 * (len(edges) + 1), width - 1, finer)
    bits = min(bits, KEY_BITS - (count**2 * (len(edges) + 1) * sets).bit_length())
    commonest = np.argsort(-sizes, kind="stable")[: 1 + PLANE_ENTRIES // (sets * bits * width)]
    known = known[np.sort(commonest)]

    distances = np.abs(standing.shortfalls)
    order = np.argsort(meetings.astype(np.min_scalar_type(count**2)), kind="stable")
    starts, ends = np.searchsorted(meetings[order], [known, known + 1])
    planes = []
    for meeting, start, end in zip(known, starts, ends, strict=True):
        near = _nearest(order[start:end], distances, width - 1)
        one, other = divmod(meeting, count)
        normal = table[one, :-1] - table[other, :-1]
        planes.append(_planes(sample.take(near), normal, sets * bits, rng))
    anywhere = _nearest(order, distances, width - 1)
    planes.append(_planes(sample.take(anywhere), np.zeros(width - 1), sets * bits, rng))
    dealt = np.reshape(planes, (len(planes), bits, sets, width)).swapaxes(1, 2)  # so that each set has a leading axis
    return Partition(edges, known, np.ascontiguousarray(dealt))


def groups_of(keys: Ints, partition: Partition, count: int) -> Ints:
    """The group of each of these cells, among so many."""
    _, sets, bits, _ = partition.planes.shape
    return (keys >> bits) // (sets * (len(partition.edges) + 1) * count)


def _edges(tol: float) -> Floats:
    """A band of width w costs the bound about w², so the narrowest goes with the root of the tolerance."""
    bands = 1 + int(math.log(math.sqrt(tol) / WIDEST_BAND, BAND_RATIO))
    above = WIDEST_BAND * BAND_RATIO ** np.arange(np.clip(bands, 2, MOST_BANDS))
    return np.r_[-above, 0.0, above[::-1]]


def _shape(slabs: int, features: int, finer: int) -> tuple[int, int]:
    """How many sets of planes, and how many planes in each, to cut so many slabs by. The sets cover every axis."""
    axes = max(1, features - 1)
    bits = FEWEST_PLANES
    while slabs * math.ceil(axes / (bits + 1)) * 2 ** (bits + 1) <= FIRST_CELLS:
        bits += 1
    bits += finer
    return math.ceil(axes / bits), bits


def _nearest(rows: Ints, distances: Floats, features: int) -> Ints:
    """Those in the bands about the hinge, or the nearest to it if too few are."""
    fewest = NEAR_ROWS * features
    near = rows[distances[rows] < WIDEST_BAND]
    if len(near) < fewest:
        return rows[np.argsort(distances[rows], kind="stable")[:fewest]]
    return near[:: 1 + len(near) // max(fewest, MOST_NEAR_ROWS)]


def _planes(rows: Rows, normal: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Through the rows' mean, across their principal axes within the facet. Any more go through rows, at random."""
    shares = rows.costs / rows.costs.sum()
    mean = shares @ rows.X
    offsets = rows.X - mean
    covariance = offsets.T * shares @ offsets
    along = covariance @ normal
    if normal @ along > 0:  # the bands tell this direction
        covariance -= np.outer(along, along) / (normal @ along)
    _, vectors = np.linalg.eigh(covariance)
    axis_count = min(count, max(1, len(mean) - 1))
    axes = vectors.T[::-1][:axis_count]
    more = count - len(axes)
    spreads = (offsets @ axes.T).std(axis=0)
    spreads = np.where(spreads > 0, spreads, 1.0)
    directions = np.r_[axes, rng.normal(size=(more, len(axes))) / spreads @ axes]
    between = rows.X[rng.integers(len(shares), size=(2, more))]
    ways = rng.random((more, 1))
    at_the_mean = np.tile(mean, (len(axes), 1))
    between_rows = ways * between[0] + (1 - ways) * between[1]
    points = np.r_[at_the_mean, between_rows]
    return np.c_[directions, -(directions * points).sum(axis=1)]
