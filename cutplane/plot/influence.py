"""Which features matter most to a region, whatever their units."""

import numpy as np

from cutplane.arrays import Bools, Floats
from cutplane.region.base import Region
from cutplane.region.form import Scores
from cutplane.region.parts import features_of, form_of

ROWS_OF_A_VERDICT = 1000  # enough to rank features, and quick with thousands of facets
SHORTLIST = 24  # each feature that is tried costs a pass over those rows


def by_influence(shape: Region, rows: Floats, typical: Floats, candidates: Bools) -> list[int]:
    """The candidates that can move the violation, the most influential first.

    Each in turn is set to its typical value in every row. It counts by the verdicts that change, and among equals by
    how far the violation moves. Rows inside and outside weigh the same in all, so rare alarms are not outvoted.
    """
    samples = _samples(rows, violations(shape, rows) <= 0)
    distances = sum(np.abs(sample - typical).mean(axis=0) for sample in samples)
    reach = candidates * distances * _steepest(shape)
    leading = np.argsort(-reach, kind="stable")[:SHORTLIST]
    shortlist = [int(place) for place in leading if reach[place] > 0]

    def effect(place: int) -> list[float]:
        effects = [_effect(shape, sample, place, typical[place]) for sample in samples]
        return np.sum(effects, axis=0).tolist()

    return sorted(shortlist, key=effect, reverse=True)


def violations(shape: Region, rows: Floats) -> Floats:
    """At rows of features, for a region without gaps."""
    return form_of(shape).violation(features_of(shape).layout.with_hats(rows))


def _steepest(shape: Region) -> Floats:
    """The greatest slope of any score along each feature; for a curve, between its ends."""
    slopes = np.abs(Scores.stacked(form_of(shape)).weights).max(axis=0, initial=0.0)
    for _, feature, hats, curve in features_of(shape).layout.bends:
        slopes[feature] += slopes[hats].max() / np.ptp(curve.knots)
    return slopes[: features_of(shape).size]


def _samples(rows: Floats, inside: Bools) -> list[Floats]:
    """Some of the rows inside, and some of those outside."""
    rng = np.random.default_rng(0)
    sides = [np.flatnonzero(side) for side in (inside, ~inside) if side.any()]
    return [rows[rng.permutation(side)[:ROWS_OF_A_VERDICT]] for side in sides]


def _effect(shape: Region, rows: Floats, place: int, value: float) -> tuple[float, float]:
    """Of setting one feature to a value: the share of verdicts that change, and the mean change in the violation."""
    changed = rows.copy()
    changed[:, place] = value
    before = violations(shape, rows)
    after = violations(shape, changed)
    overturned = (before > 0) != (after > 0)
    moves = np.abs(after - before)
    return float(overturned.mean()), float(moves.mean())
