"""How the chunks of a stream reach the solver."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from cutplane.arrays import Floats, Ints
from cutplane.estimators.base.basis import Basis
from cutplane.estimators.base.census import checksum
from cutplane.schema.inference import Schema
from cutplane.solver.stream.hashing import row_hashes
from cutplane.solver.stream.stream import Block
from cutplane.sources import Chunk
from cutplane.sources.rows import cut, rows_per_chunk


@dataclass
class ChunkReader:
    """Turns chunks into the solver's blocks. Their tally is two checksums, and then each column's wild values."""

    schema: Schema | None  # None if the chunks are encoded already
    places: dict[Any, int]  # of each label among the classes; to Python, but not to pandas, True is 1
    class_factors: Floats
    basis: Basis
    centre: Floats
    checksums: list[int]  # the census's, and after the first pass also that of the categories' codes
    wild_counts: Any = ()

    def blocks(self, chunk: Chunk) -> Iterator[Block]:
        """Each of a bounded size."""
        step = rows_per_chunk(np.empty((0, len(self.centre))))
        for start in range(0, len(chunk.y), step):
            X, y = (cut(part, start, start + step) for part in (chunk.X, chunk.y))
            weights = np.ones(len(y)) if chunk.weights is None else chunk.weights[start : start + step]
            codes, names = pd.factorize(y)
            labels = np.array([self.places.get(name, 0) for name in names.tolist()])[codes]
            table = X.toarray() if sp.issparse(X) else X
            table = table if self.schema is None else self.schema.encode(table)
            used = slice(None) if weights.all() else weights > 0
            block = self._block(table[used], labels[used], weights[used])
            if self.schema is not None:
                codes = table[:, self.basis.layout.categories]
                block.tally[0] = checksum(Chunk(0, X, y, None if chunk.weights is None else weights))
                block.tally[1] = row_hashes(codes, labels).sum() if codes.size else 0
            yield block

    def _block(self, table: Floats, labels: Ints, weights: Floats) -> Block:
        tally = np.zeros(2 + table.shape[1], dtype=np.uint64)
        costs = weights * self.class_factors[labels]
        if self.basis.scaling is not None:
            factors, tally[2:] = self.basis.scaling.discounts(table, labels)
            costs *= factors
        X = self.basis.points(table)
        X -= self.centre
        return Block(X, labels, costs, tally)

    def audit(self, tally: Any) -> None:
        """Compare a pass with the earlier ones."""
        if tally is None or tally[: len(self.checksums)].tolist() != self.checksums:
            raise ValueError(
                "The data changed between two passes over it, so no model can be certified. Fit data that stays as it "
                "is: seed whatever is random in it, or persist it or write it to files first."
            )
        self.checksums = tally[:2].tolist()
        self.wild_counts = tally[2:].astype(np.int64)
