"""An optimum that a simulator has accepted. An LP ends on a corner, which is where a learned region is worst."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cutplane.arrays import Floats
from cutplane.region.form import Form
from cutplane.region.geometry import shape
from cutplane.region.geometry.verified import natural_units
from cutplane.region.optimize import optimum
from cutplane.region.optimize.optimum import Cheapest

RETREATS = (0.03, 0.06, 0.12, 0.24, 0.48, 1.0)  # shares of the way to the centre, tried in turn
HURRIED_GROWTH = 3.0  # of that share, where too few checks are left to try them all
BISECTIONS = 4
ACTIVE = 1e-6  # a facet binds if it has less than this share of the room that it has at the centre


def verdict(answer: Any) -> bool:
    """What a check said. A residual or a None would be true or false by accident, so it is refused."""
    value = np.asarray(answer)
    if value.size != 1 or value.dtype.kind not in "biuf" or value.item() not in (0, 1):
        raise TypeError(f"check must return True or False; got {answer!r}.")
    return bool(value.item())


class _OutOfChecksError(Exception):
    pass


class _Trials:
    """Calls the check, never twice at one point, and keeps the cheapest point that passed."""

    def __init__(self, form: Form, cost: Floats, check: Callable[[Floats], Any], most: int) -> None:
        self.best: Floats | None = None
        self.answers: dict[bytes, bool] = {}
        self._form = form
        self._cost = cost
        self._check = check
        self._most = most

    @property
    def left(self) -> int:
        return self._most - len(self.answers)

    def improves(self, point: Floats) -> bool:
        return self.best is None or bool(self._cost @ point < self._cost @ self.best)

    def passes(self, point: Floats) -> bool:
        if self._form.violation(point[None])[0] > 0:
            return False
        if point.tobytes() not in self.answers:
            if not self.left:
                raise _OutOfChecksError
            self.answers[point.tobytes()] = verdict(self._check(point.copy()))
        if self.answers[point.tobytes()] and self.improves(point):
            self.best = point
        return self.answers[point.tobytes()]


def cheapest_accepted(
    form: Form, pieces: list[Cheapest], cost: Floats, check: Callable[[Floats], Any], most: int
) -> Floats:
    """Work through the convex pieces, cheapest first, while the checks last and a piece could still do better."""
    trials = _Trials(form, cost, check, most)
    try:
        for start in pieces:
            if trials.improves(start.point):
                _tighten(form, start, cost, trials)
    except _OutOfChecksError:
        pass
    if trials.best is None:
        remedy = "Learn the region" if trials.left else "Raise max_checks, or learn the region"
        raise ValueError(
            f"No point passed the check in {len(trials.answers)} calls, from the region's optimum towards its centre. "
            f"{remedy} from more points."
        )
    return trials.best


def _tighten(form: Form, start: Cheapest, cost: Floats, trials: _Trials) -> None:
    """Retreat to a point that works, move the binding facets to pass through it, and solve again."""
    point, piece = start
    centre = _centre(piece)
    for _ in range(trials.left):
        works = _retreat(point, centre, trials)
        if works is None or works is point:
            return
        piece = _through(piece, point, works, centre)
        again = optimum.solve_piece(form, piece, cost)
        if again is None or not trials.improves(again):
            return
        point = again


def _retreat(point: Floats, centre: Floats, trials: _Trials) -> Floats | None:
    """The point itself if it works; or else about the nearest that does, on the way to the centre."""
    if trials.passes(point):
        return point
    failed = 0.0
    for share in RETREATS:
        if trials.best is None and trials.left < len(RETREATS):  # with few checks, spread them over the whole way
            share = max(share, HURRIED_GROWTH ** (1 - trials.left))
        if trials.passes(point + share * (centre - point)):
            break
        failed = share
    else:
        return None
    for _ in range(BISECTIONS):
        middle = (failed + share) / 2
        failed, share = (failed, middle) if trials.passes(point + middle * (centre - point)) else (middle, share)
    return point + share * (centre - point)


def _centre(piece: Form) -> Floats:
    """The deepest point, with each feature measured by the width of its box, if it has one."""
    A, b = piece.inequalities()
    lower, upper = shape.box(A, b)
    widths = upper - lower
    units = np.where(np.isfinite(widths) & (widths > 0), widths, natural_units(A, b))
    return shape.interior(A, b, units).point[: piece.features]


def _through(piece: Form, failed: Floats, works: Floats, centre: Floats) -> Form:
    """Bounds on one feature were most likely given and not learned, so they move only if nothing else binds."""

    def excess(x: Floats) -> Floats:
        terms = piece.terms.absolute_sum(x[None])
        return np.r_[
            piece.facets.weights @ x + piece.facets.biases, piece.rivals.weights @ x + piece.rivals.biases + terms
        ]

    binding = (excess(failed) > ACTIVE * excess(centre)) & (excess(works) < 0)
    learned = np.r_[np.count_nonzero(piece.facets.weights, axis=1) > 1, np.ones(piece.rivals.size, dtype=bool)]
    moved = binding & learned if (binding & learned).any() else binding
    on_facets, on_rivals = np.split(-excess(works) * moved, [piece.facets.size])
    return piece._replace(facets=piece.facets.raised(on_facets), rivals=piece.rivals.raised(on_rivals))
