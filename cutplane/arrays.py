"""Array types, and the chunking that keeps a product of two long arrays out of memory."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

CHUNK_ENTRIES = 2**17  # 1 MiB of float64, which a core's own cache holds


def chunks(rows: int, width: int, entries: int = CHUNK_ENTRIES) -> Iterator[slice]:
    """Slices that cover ``range(rows)``, each with about ``entries / width`` rows."""
    step = max(1, entries // max(1, width))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def row_dots(left: Floats, right: Floats) -> Floats:
    """The dot product of each row of ``left`` with the same row of ``right``."""
    return np.einsum("ij,ij->i", left, right)


def highest_scores(X: Floats, weights: Floats, biases: Floats) -> tuple[Floats, Ints]:
    """For each row ``x``, the largest ``weights[g] @ x + biases[g]`` and the first ``g`` that attains it."""
    best = np.empty(X.shape[0])
    where = np.empty(X.shape[0], dtype=np.int64)
    for rows in chunks(X.shape[0], len(biases)):
        scores = X[rows] @ weights.T
        scores += biases
        where[rows] = scores.argmax(axis=1)
        best[rows] = scores[np.arange(len(scores)), where[rows]]
    return best, where
