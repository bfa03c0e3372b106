"""Moving any point into a region, until a check accepts it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from cutplane.arrays import Floats
from cutplane.region.form import Form, Scores
from cutplane.region.geometry import shape
from cutplane.region.geometry.projection import nearest_points
from cutplane.region.optimize import checked, levels
from cutplane.region.optimize.ranges import Ranges, box_in_piece
from cutplane.schema.features import Features

PRECISION = 1e-4  # bisection ends within this share of the distance that is left to the deep point
WHOLE = 1e-5  # MILP solvers leave a binary variable up to this far from 0 or 1
ON_A_FACET = 1e-7  # an optimiser's answer is on a facet if it is within this share of the facet's terms
WINDOW = 2.0  # an unbounded piece is cut off at this multiple of the reach that first meets it


def retreat(form: Form, features: Features, x: Floats, check: Callable[[Floats], Any], most: int) -> Floats:
    """``x``, or the nearest accepted point on the way into a convex piece. The nearest piece is tried first."""
    held = features.indicators
    x = _with_whole_levels(x, features)
    trials = checked.Checks(check, most)
    if trials.passes(x):
        return x
    if held.all():
        raise ValueError("The point failed the check, and there is no number to move: categories keep their levels.")
    numbers = levels.holding(form, x, held) if held.any() else form
    spreads = np.zeros(features.size) if features.training is None else features.training.spreads
    is_empty = True
    for deep in _deep_points(numbers, x[~held], spreads[~held]):
        is_empty = False
        target = x.copy()
        target[~held] = deep
        with suppress(checked.OutOfChecksError):
            _approach(x, target, trials)
        if trials.best is not None:
            return trials.best
        if not trials.left:
            break
    if is_empty:
        where = " at the point's levels" if held.any() else ""
        raise ValueError(
            f"The point failed the check, and the region is empty{where}, so there is nowhere to retreat to. Loosen "
            "what was added to it: the box, the fixed values, the tolerances or the calibrated rate."
        )
    raise ValueError(trials.none_passed("from x towards a point deep inside the region"))


def _with_whole_levels(x: Floats, features: Features) -> Floats:
    rounded = np.where(features.indicators, x.round() + 0.0, x)
    rules = levels.with_one_level_each(Form.of(features.size), features)
    are_whole = np.abs(rounded - x).max() <= WHOLE
    if not are_whole or rules.violation(rounded[None])[0] > 0:
        raise ValueError(f"x must have one whole level of each category, which retreat keeps; got {x}.")
    return rounded


def _approach(x: Floats, target: Floats, trials: checked.Checks) -> None:
    """Each point that passes is nearer to ``x`` than the one before."""
    shares = checked.bracket(x, target, trials)
    while shares is not None and shares.passed - shares.failed > PRECISION * (1 - shares.failed):
        halved = checked.bisected(x, target, shares, trials)
        if halved == shares:  # no number lies between them
            return
        shares = halved


def _deep_points(form: Form, x: Floats, spreads: Floats) -> Iterator[Floats]:
    """For each piece that is not empty, nearest first: the middle of its largest box, or a flat piece's centre."""
    pieces = [piece for piece in form.convex_pieces() if not shape.is_empty(*piece.inequalities())]
    if not pieces:
        return
    scales = _scales(form, pieces, x, spreads)
    if len(pieces) > 1:
        pieces.sort(key=lambda piece: (_distance(piece, x, scales), piece.core(x[None])[0]))
    for piece in pieces:
        bounded = piece if shape.is_bounded(*piece.inequalities()) else _near(piece, x, scales)
        box = box_in_piece(form, bounded)
        yield checked.centre_of(bounded) if box is None else box.middle


def _scales(form: Form, pieces: list[Form], x: Floats, spreads: Floats) -> Floats:
    """A length in each feature's own units: its box's width, its spread in training, or the way to a typical facet."""
    lower, upper = shape.box(form.facets.weights, -form.facets.biases)
    weights, biases = Scores.stacked([form.facets, form.terms, *(piece.rivals for piece in pieces)])
    gaps = np.abs(weights @ x + biases)
    apart = gaps > ON_A_FACET * (np.abs(weights) @ np.abs(x) + np.abs(biases))
    scales = np.ones(len(x))
    for axis, column in enumerate(np.abs(weights.T)):
        crossed = apart & (column > 0)
        to_a_facet = np.median(gaps[crossed] / column[crossed]) if crossed.any() else 0.0
        choices = (upper[axis] - lower[axis], spreads[axis], to_a_facet, abs(x[axis]))
        scales[axis] = next((length for length in choices if 0 < length < np.inf), 1.0)
    return scales


def _distance(cell: Form, x: Floats, scales: Floats) -> float:
    if cell.violation(x[None])[0] <= 0:
        return 0.0
    A, b = cell.inequalities()
    start = x / scales
    nearest = nearest_points(A * scales, b, start[None])[0]
    return float(np.linalg.norm(nearest - start))


def _near(piece: Form, x: Floats, scales: Floats) -> Form:
    """The part of an unbounded piece that is around ``x``."""

    def within(reach: float) -> Form:
        return piece.with_facets(Ranges(x - reach * scales, x + reach * scales).facets())

    reach = 1.0
    while shape.is_empty(*within(reach).inequalities()):
        reach *= 2
    return within(WINDOW * reach)
