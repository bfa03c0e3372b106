"""One block of rows against a model, compiled. No BLAS is called, so every worker rounds alike."""

from typing import NamedTuple

from cutplane.arrays import Floats, Ints
from cutplane.solver.core.jit import kernel, step

TILE = 128  # rows that are scored together, so that every loop runs along a vector
LOWEST = -1e308
SCATTER = 0x2545F4914F6CDD1D  # odd, and mixes a key's bits into the middle of the product


class Tables(NamedTuple):
    """A row for each group, with its weights and then its bias."""

    scores: Floats
    grouping: Floats  # a row of the data is in the group of its own label that scores highest here
    labels: Ints


class Standing(NamedTuple):
    """For each row."""

    groups: Ints
    rivals: Ints  # the strongest
    shortfalls: Floats  # of the margin against that rival; the slack, where it is positive


class Tile(NamedTuple):
    """Scratch. ``columns`` has a line for each feature, and the others an entry for each row."""

    columns: Floats
    labels: Ints
    line: Floats
    own: Floats
    grouping: Floats
    rival: Floats
    ally: Floats  # the best score of the row's own label
    groups: Ints
    rivals: Ints
    allies: Ints


@step
def _load(X: Floats, labels: Ints, first: int, tile: Tile) -> None:
    for place in range(TILE):
        row = min(first + place, len(X) - 1)
        tile.labels[place] = labels[row]
        for axis in range(X.shape[1]):
            tile.columns[axis, place] = X[row, axis]
    for place in range(TILE):
        tile.grouping[place] = LOWEST
        tile.rival[place] = LOWEST
        tile.ally[place] = LOWEST


@step
def _score(coefficients: Floats, columns: Floats, line: Floats) -> None:
    bias = coefficients[len(columns)]
    for place in range(len(line)):
        line[place] = bias
    for axis in range(len(columns)):
        weight = coefficients[axis]
        column = columns[axis]
        for place in range(len(line)):
            line[place] += weight * column[place]


@step
def _keep_best(line: Floats, labels: Ints, label: int, own: bool, group: int, best: Floats, groups: Ints) -> None:
    """For the rows of this label if ``own``, and else for the others."""
    for place in range(len(line)):
        better = ((labels[place] == label) == own) & (line[place] > best[place])
        best[place] = line[place] if better else best[place]
        groups[place] = group if better else groups[place]


@step
def _copy_where(line: Floats, groups: Ints, group: int, own: Floats) -> None:
    for place in range(len(line)):
        own[place] = line[place] if groups[place] == group else own[place]


@kernel
def stand(X: Floats, labels: Ints, tables: Tables, tile: Tile, standing: Standing, leads: Ints) -> None:
    """Fill in ``standing``. Count in ``leads`` each row's best group on either side, and then the better of the two."""
    for first in range(0, len(X), TILE):
        _load(X, labels, first, tile)
        for group in range(len(tables.labels)):
            label = tables.labels[group]
            _score(tables.grouping[group], tile.columns, tile.line)
            _keep_best(tile.line, tile.labels, label, True, group, tile.grouping, tile.groups)
            _score(tables.scores[group], tile.columns, tile.line)
            _copy_where(tile.line, tile.groups, group, tile.own)
            _keep_best(tile.line, tile.labels, label, True, group, tile.ally, tile.allies)
            _keep_best(tile.line, tile.labels, label, False, group, tile.rival, tile.rivals)
        for place in range(min(TILE, len(X) - first)):
            standing.groups[first + place] = tile.groups[place]
            standing.rivals[first + place] = tile.rivals[place]
            standing.shortfalls[first + place] = 1 + tile.rival[place] - tile.own[place]
            is_right = tile.ally[place] >= tile.rival[place]
            leads[0, tile.allies[place]] += 1
            leads[0, tile.rivals[place]] += 1
            leads[1, tile.allies[place] if is_right else tile.rivals[place]] += 1


class Partition(NamedTuple):
    """A row's cell is given by its group, its rival, the band of its shortfall, and its sides of some planes.

    Each two groups that meet have their own planes. Those come in sets, among which rows take turns.
    """

    edges: Floats  # of the bands, rising
    meetings: Ints  # sorted, each the lower of two groups times the number of groups, plus the higher
    planes: Floats  # meetings and one more for any other, by sets, by planes, by weights and a bias


class Bins(NamedTuple):
    """A hash table of cells. The last two have room for every row, and fill up from the start."""

    slots: Ints  # a power of two of them, each -1 or a place among the cells
    keys: Ints
    sums: Floats  # of each cost times its row, and last of the costs


@step
def _key(x: Floats, row: int, standing: Standing, groups: int, partition: Partition) -> int:
    group = standing.groups[row]
    rival = standing.rivals[row]
    edges = partition.edges
    _, sets, bits, _ = partition.planes.shape
    band = 0
    for edge in range(len(edges)):
        band += standing.shortfalls[row] > edges[edge]
    turn = row % sets
    key = ((group * groups + rival) * (len(edges) + 1) + band) * sets + turn
    meeting = min(group, rival) * groups + max(group, rival)
    planes = partition.planes[_place(partition.meetings, meeting), turn]
    for bit in range(bits):
        height = planes[bit, len(x)]
        for axis in range(len(x)):
            height += planes[bit, axis] * x[axis]
        key = 2 * key + (height > 0)
    return key


@step
def _place(meetings: Ints, meeting: int) -> int:
    """By bisection; past the end if it is not there."""
    low = 0
    count = len(meetings)
    while count > 1:
        half = count // 2
        low += half * (meetings[low + half] <= meeting)
        count -= half
    return low if meetings[low] == meeting else len(meetings)


@kernel
def sum_cells(
    X: Floats, costs: Floats, standing: Standing, groups: int, partition: Partition, bins: Bins, places: Ints
) -> int:
    """Add each row to its cell, and note which that is. Returns the number of cells."""
    count = 0
    mask = len(bins.slots) - 1
    for row in range(len(X)):
        x = X[row]
        key = _key(x, row, standing, groups, partition)
        slot = (key * SCATTER >> 32) & mask
        while bins.slots[slot] >= 0 and bins.keys[bins.slots[slot]] != key:
            slot = (slot + 1) & mask
        if bins.slots[slot] < 0:
            bins.slots[slot] = count
            bins.keys[count] = key
            for axis in range(len(x) + 1):
                bins.sums[count, axis] = 0.0
            count += 1
        places[row] = bins.slots[slot]
        sums = bins.sums[places[row]]
        for axis in range(len(x)):
            sums[axis] += costs[row] * x[axis]
        sums[len(x)] += costs[row]
    return count
