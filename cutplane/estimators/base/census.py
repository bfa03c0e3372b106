"""The first pass over a source: it checks every row, profiles the columns, and draws a sample."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from cutplane.estimators.base.labels import checked_groups, checked_weights
from cutplane.schema.profile import Profile, added
from cutplane.solver.stream.hashing import row_hashes
from cutplane.sources import ArraySource, Chunk, Source
from cutplane.sources.sampling import Sampler

WORD = 2**64


class Census(NamedTuple):
    """Of some chunks."""

    rows: int
    checksum: int
    profile: Profile
    sample: Chunk


def take_census(source: Source, categorical: Collection[int], size: int, seed: int) -> Census:
    """Read every row once."""
    sampler = Sampler.of(source, size, seed)
    census = source.reduce(partial(_of_chunk, sampler, categorical), partial(_combined, sampler))
    if census is None:
        raise ValueError("X has no rows.")
    if not len(census.sample.y):
        raise ValueError("Every sample_weight is zero, so there are no rows to fit.")
    return census


def chunk_profile(categorical: Collection[int], chunk: Chunk) -> Profile:
    """Of a chunk of any kind."""
    X = chunk.X.toarray() if sp.issparse(chunk.X) else chunk.X
    if isinstance(X, np.ndarray) and X.dtype.kind not in "biuf":
        X = pd.DataFrame(X).infer_objects()
    return Profile.of(X, chunk.weights, categorical)


def checksum(chunk: Chunk) -> int:
    """Of the labels, the weights and the columns of numbers. It does not depend on the order of the rows."""
    codes, labels = pd.factorize(chunk.y)
    seeds = pd.util.hash_array(np.asarray(labels))[codes]
    if chunk.weights is not None:
        seeds ^= np.array(chunk.weights, dtype=np.float64).view(np.uint64)
    numbers = chunk.X.toarray() if sp.issparse(chunk.X) else chunk.X
    if isinstance(numbers, pd.DataFrame) or numbers.dtype.kind not in "biuf":
        frame = pd.DataFrame(numbers).select_dtypes(["number", "bool"], exclude="timedelta")
        numbers = frame.to_numpy(np.float64, na_value=np.nan)
    return int(row_hashes(numbers, seeds).sum())


def _of_chunk(sampler: Sampler, categorical: Collection[int], chunk: Chunk) -> Census | None:
    rows = len(chunk.y)
    if not rows:
        return None
    if pd.isna(chunk.y).any():
        raise ValueError(f"y contains NaN, in chunk {chunk.number}. Drop the rows that have no label.")
    try:
        checked_groups(chunk.origins, rows)
        weights = None if chunk.weights is None else checked_weights(chunk.weights, rows)
    except ValueError as error:
        raise ValueError(f"In chunk {chunk.number}: {error}") from error
    profile = ArraySource(chunk.X, None, weights).reduce(partial(chunk_profile, categorical), added)
    return Census(rows, checksum(chunk), profile, sampler.offered(chunk))


def _combined(sampler: Sampler, parts: list[Census | None]) -> Census | None:
    present = [part for part in parts if part is not None]
    if len(present) <= 1:
        return present[0] if present else None
    rows, checksums, profiles, samples = map(list, zip(*present, strict=True))
    return Census(sum(rows), sum(checksums) % WORD, added(profiles), sampler.combined(samples))
