"""One pass over a stream: a map that sums each chunk's slacks and cells, and a reduce that adds those up."""

import copy
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Floats, Ints
from cutplane.solver.stream import kernels
from cutplane.solver.stream.kernels import TILE, Bins, Partition, Standing, Tables, Tile
from cutplane.solver.stream.stream import Block, Reader, Stream
from cutplane.sources import Chunk, joined


class Totals(NamedTuple):
    """Of some rows, at C = 1."""

    slack: float  # the sum of each one's cost times its slack
    keys: Ints  # of their cells
    sums: Floats  # for each cell: of each cost times its row, and last of the costs
    leads: Ints  # for each group, the rows at which it is the best of their own or their rival groups; and best of all
    tally: Any


class Pass(NamedTuple):
    """All that a worker needs."""

    reader: Reader
    labels: Ints
    factors: tuple[float, ...] | None
    tables: Tables
    partition: Partition

    def totals(self, chunk: Chunk) -> Totals | None:
        """None if it has no rows."""
        return _added([totals for _, _, _, totals in self._sorted(chunk)])

    def shares(self, keys: Ints, costs: Floats, multipliers: sp.csr_array, chunk: Chunk) -> list[Any]:
        """For each block: its rows' groups, their parts of these cells' multipliers, and its tally."""
        parts = []
        for block, groups, places, totals in self._sorted(chunk):
            cells = np.searchsorted(keys, totals.keys).clip(max=len(keys) - 1)[places]
            members = block.costs / costs[cells], cells, np.arange(len(cells) + 1)
            membership = sp.csr_array(members, shape=(len(cells), len(keys)))
            parts.append((groups, membership @ multipliers, block.tally))
        return parts

    def _sorted(self, chunk: Chunk) -> Iterator[tuple[Block, Ints, Ints, Totals]]:
        """Each block, with its rows' groups, their places among its cells, and its totals."""
        tables = copy.deepcopy(self.tables)  # what has travelled may be read-only, which numba compiles anew
        partition = copy.deepcopy(self.partition)
        for block in self.reader.blocks(chunk):
            if self.factors is not None:
                factors = np.take(self.factors, self.labels[block.labels])
                block = block._replace(costs=block.costs * factors)
            rows, features = block.X.shape
            leads = np.zeros((2, len(tables.labels)), dtype=np.int64)
            standing = standing_of(block.X, self.labels[block.labels], tables, leads)
            slots = np.full(2 ** (rows.bit_length() + 1), -1, dtype=np.int32)
            sums = np.empty((rows, features + 1))
            bins = Bins(slots, np.empty(rows, dtype=np.int64), sums)
            places = np.empty(rows, dtype=np.int64)
            count = kernels.sum_cells(block.X, block.costs, standing, len(tables.labels), partition, bins, places)
            slack = float((block.costs * standing.shortfalls.clip(min=0.0)).sum())
            totals = Totals(slack, bins.keys[:count], bins.sums[:count], leads, block.tally)
            yield block, standing.groups, places, totals


def standing_of(X: Floats, labels: Ints, tables: Tables, leads: Ints | None = None) -> Standing:
    """Each row's group, strongest rival and shortfall."""
    rows, features = X.shape
    standing = Standing(
        groups=np.empty(rows, dtype=np.int64),
        rivals=np.empty(rows, dtype=np.int64),
        shortfalls=np.empty(rows),
    )
    names = np.zeros((4, TILE), dtype=np.int64)
    scores = np.zeros((5, TILE))
    tile = Tile(np.empty((features, TILE)), names[0], *scores, *names[1:])
    leads = np.zeros((2, len(tables.labels)), dtype=np.int64) if leads is None else leads
    kernels.stand(X, labels, tables, tile, standing, leads)
    return standing


def sum_up(stream: Stream, tables: Tables, partition: Partition) -> Totals:
    """Read every row once. The cells come sorted by their keys, and so by their groups."""
    task = Pass(stream.reader, stream.labels, stream.factors, tables, partition)
    totals = stream.source.reduce(task.totals, _added)
    stream.reader.audit(totals and totals.tally)
    assert totals is not None
    return totals


def share_out(
    stream: Stream, tables: Tables, partition: Partition, totals: Totals, multipliers: sp.csr_array
) -> tuple[Ints, sp.csr_array]:
    """Each row's group, and its cell's multipliers in proportion to its cost. They are feasible, and of equal value."""
    task = Pass(stream.reader, stream.labels, stream.factors, tables, partition).shares
    costs = totals.sums[:, -1]
    parts = stream.source.reduce(partial(task, totals.keys, costs, multipliers), joined)
    groups, shares, tallies = zip(*parts, strict=True)
    stream.reader.audit(np.sum(tallies, axis=0))
    return np.concatenate(groups), sp.vstack(shares, format="csr")


def _added(parts: list[Totals | None]) -> Totals | None:
    present = [part for part in parts if part is not None]
    if not present:
        return None
    slacks, keys, sums, leads, tallies = zip(*present, strict=True)
    cells, places = np.unique(np.concatenate(keys), return_inverse=True)
    count = len(places)
    one_a_column = np.arange(count + 1)
    members = sp.csc_array((np.ones(count), places, one_a_column), shape=(len(cells), count))
    cell_sums = members @ np.concatenate(sums)
    return Totals(sum(slacks), cells, cell_sums, np.sum(leads, axis=0), np.sum(tallies, axis=0))
