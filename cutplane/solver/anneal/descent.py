"""How much annealing a fit gets."""

from typing import NamedTuple


class Annealing(NamedTuple):
    """Its sizes, which ``plan`` sets."""

    rows: int  # it runs on a sample of at most this many
    starts: int
    whitened_features: int  # up to this many, every principal axis is found
