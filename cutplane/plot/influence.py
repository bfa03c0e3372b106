"""Which features matter most to a region, whatever their units."""

import numpy as np

from cutplane.arrays import Bools, Floats
from cutplane.region.form import Form, Scores

ROWS_OF_A_VERDICT = 1000  # enough to rank features, and quick with thousands of facets
SHORTLIST = 24  # each feature that is tried costs a pass over those rows


def by_influence(form: Form, rows: Floats, typical: Floats, candidates: Bools) -> list[int]:
    """The candidates that can move the violation, the most influential first.

    Each in turn is set to its typical value in every row. It counts by the verdicts that change, and among equals by
    how far the violation moves. Rows inside and outside weigh the same in all, so rare alarms are not outvoted.
    """
    samples = _samples(rows, form.violation(rows) <= 0)
    distances = np.sum([np.abs(sample - typical).mean(axis=0) for sample in samples], axis=0)
    reach = candidates * distances * np.abs(Scores.stacked(form).weights).max(axis=0, initial=0.0)
    shortlist = [int(place) for place in np.argsort(-reach, kind="stable")[:SHORTLIST] if reach[place] > 0]

    def effect(place: int) -> list[float]:
        return np.sum([_effect(form, sample, place, typical[place]) for sample in samples], axis=0).tolist()

    return sorted(shortlist, key=effect, reverse=True)


def _samples(rows: Floats, inside: Bools) -> list[Floats]:
    """Some of the rows inside, and some of those outside."""
    rng = np.random.default_rng(0)
    sides = [np.flatnonzero(side) for side in (inside, ~inside) if side.any()]
    return [rows[rng.permutation(side)[:ROWS_OF_A_VERDICT]] for side in sides]


def _effect(form: Form, rows: Floats, place: int, value: float) -> tuple[float, float]:
    """Of setting one feature to a value: the share of verdicts that change, and the mean change in the violation."""
    changed = rows.copy()
    changed[:, place] = value
    before = form.violation(rows)
    after = form.violation(changed)
    return float(np.mean((before > 0) != (after > 0))), float(np.abs(after - before).mean())
