"""Array types, their limits, and the chunking that keeps a product of two long arrays out of memory."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

MOST_ROWS = 10**7  # a fit takes about a kilobyte for each row
MOST_FEATURES = 10**5
MOST_ENTRIES = 2 * 10**8  # rows times features: 1.6 GB, of which a fit holds several copies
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


def is_too_large(rows: int, features: int) -> bool:
    """To be held as one dense array."""
    return rows > MOST_ROWS or features > MOST_FEATURES or int(rows) * int(features) > MOST_ENTRIES


def check_size(rows: int, features: int, name: str, advice: str = "") -> None:
    """Refuse an array that is too large, before it is made."""
    if is_too_large(rows, features):
        raise ValueError(
            f"{name} needs a dense array of {rows:,} by {features:,}. The limits are {MOST_ROWS:,} rows, "
            f"{MOST_FEATURES:,} features and {MOST_ENTRIES:,} entries.{advice}"
        )
