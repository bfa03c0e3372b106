"""An optimum that a simulator has accepted. An LP ends on a corner, which is where a learned region is worst."""

from collections.abc import Callable
from typing import Any, NamedTuple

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


class OutOfChecksError(Exception):
    """The check may not be called again."""


class Checks:
    """Calls the check, never twice at one point, and keeps the latest point that passed."""

    def __init__(self, check: Callable[[Floats], Any], most: int) -> None:
        self.best: Floats | None = None
        self._answers: dict[bytes, bool] = {}
        self._check = check
        self._most = most

    @property
    def left(self) -> int:
        """How many calls may still be made."""
        return self._most - len(self._answers)

    def improves(self, point: Floats) -> bool:
        """Whether to keep this point if it passes."""
        return True

    def passes(self, point: Floats) -> bool:
        """What the check says."""
        if point.tobytes() not in self._answers:
            if not self.left:
                raise OutOfChecksError
            self._answers[point.tobytes()] = verdict(self._check(point.copy()))
        if self._answers[point.tobytes()] and self.improves(point):
            self.best = point
        return self._answers[point.tobytes()]

    def none_passed(self, way: str) -> str:
        """The message for a search that found nothing."""
        remedy = "Learn the region" if self.left else "Raise max_checks, or learn the region"
        return f"No point passed the check in {len(self._answers)} calls, {way}. {remedy} from more points."


class _Trials(Checks):
    """Tries only points of the region, and keeps the cheapest that passed."""

    def __init__(self, form: Form, cost: Floats, check: Callable[[Floats], Any], most: int) -> None:
        super().__init__(check, most)
        self._form = form
        self._cost = cost

    def improves(self, point: Floats) -> bool:
        return self.best is None or bool(self._cost @ point < self._cost @ self.best)

    def passes(self, point: Floats) -> bool:
        return bool(self._form.violation(point[None])[0] <= 0) and super().passes(point)


class Shares(NamedTuple):
    """Of the way from a point to a centre: one that failed the check, and a greater one that passed."""

    failed: float
    passed: float


def cheapest_accepted(
    form: Form, pieces: list[Cheapest], cost: Floats, check: Callable[[Floats], Any], most: int
) -> Floats:
    """Work through the convex pieces, cheapest first, while the checks last and a piece could still do better."""
    trials = _Trials(form, cost, check, most)
    try:
        for start in pieces:
            if trials.improves(start.point):
                _tighten(form, start, cost, trials)
    except OutOfChecksError:
        pass
    if trials.best is None:
        raise ValueError(trials.none_passed("from the region's optimum towards its centre"))
    return trials.best


def _tighten(form: Form, start: Cheapest, cost: Floats, trials: _Trials) -> None:
    """Retreat to a point that works, move the binding facets to pass through it, and solve again."""
    point, piece = start
    centre = centre_of(piece)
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
    shares = bracket(point, centre, trials)
    if shares is None:
        return None
    for _ in range(BISECTIONS):
        shares = bisected(point, centre, shares, trials)
    return point + shares.passed * (centre - point)


def bracket(point: Floats, centre: Floats, trials: Checks) -> Shares | None:
    """Take growing steps from a point that failed, until one passes; None if even the centre fails."""
    failed = 0.0
    for share in RETREATS:
        if trials.best is None and trials.left < len(RETREATS):  # with few checks, spread them over the whole way
            share = max(share, HURRIED_GROWTH ** (1 - trials.left))
        if trials.passes(point + share * (centre - point)):
            return Shares(failed, share)
        failed = share
    return None


def bisected(point: Floats, centre: Floats, shares: Shares, trials: Checks) -> Shares:
    """Half as far apart, for one call."""
    middle = (shares.failed + shares.passed) / 2
    if trials.passes(point + middle * (centre - point)):
        return Shares(shares.failed, middle)
    return Shares(middle, shares.passed)


def centre_of(piece: Form) -> Floats:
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
    is_slanted = np.count_nonzero(piece.facets.weights, axis=1) > 1
    learned = np.r_[is_slanted, np.ones(piece.rivals.size, dtype=bool)]
    moved = binding & learned if (binding & learned).any() else binding
    on_facets, on_rivals = np.split(-excess(works) * moved, [piece.facets.size])
    return piece._replace(facets=piece.facets.raised(on_facets), rivals=piece.rivals.raised(on_rivals))
