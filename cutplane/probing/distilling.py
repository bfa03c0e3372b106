"""A plain region, fitted to the points that a surrogate has labelled."""

import contextlib
import warnings
from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Bools, Floats, Ints
from cutplane.estimators.polytope_solver import PolytopeSolver
from cutplane.folding.trace import steps_of
from cutplane.probing.box import Box, too_few_for_folds
from cutplane.probing.labelling import Labelled
from cutplane.probing.surrogate import Surrogate
from cutplane.region.base import Region
from cutplane.region.parts import features_of, form_of, region_from

C = 1000.0  # the labels are free of noise, and many
C_FOR_CALLS = 1e4  # calls are few, and one may be all there is of its label
FACETS_PER_FEATURE = 8
FACETS = (16, 64)  # the fewest and the most by default
NEAR_ROWS = 12_000  # nearest the boundary, where the labels keep their true proportion
OTHER_ROWS = 3000  # of each label, which hold the rest of the shape
ROWS_WITHOUT_BUDGET = 300  # of each label, for a solver that gives every row a facet or a cell
REFITS = 2  # of a conservative region, each with the corners that the surrogate rejected
CORNERS = 80  # tried each time; each takes an LP
STOPS = 12  # on the way from a corner to a point inside
CORNERS_LEFT = 0.1  # the share that the surrogate may still reject; chasing the last ones costs much volume
VOLUME_LEFT = 0.002  # the same, for a conservative region's volume
CLEARANCE = 1e-3  # in margins, by which a rejected call is kept out, so that no rounding lets it in


class Teacher(NamedTuple):
    """What a region is fitted to."""

    surrogate: Surrogate
    sample: Labelled
    box: Box


def plain_region(teacher: Teacher, solver: Any | None, rng: np.random.Generator) -> Region:
    """As close to the surrogate's set as the solver's kind allows; in raw units, and not yet clipped."""
    points, inside = _training_rows(teacher.sample, solver, rng)
    return _fitted(teacher.box, solver, teacher.box.at(points), inside)


def conservative_region(teacher: Teacher, solver: Any | None, rejected: Floats, rng: np.random.Generator) -> Region:
    """Drawn in until nearly all of it is modelled as feasible, and it holds none of the rejected calls."""
    box = teacher.box
    points, inside = _training_rows(teacher.sample, solver, rng)
    X = box.at(points)
    region = _fitted(box, solver, X, inside)
    for _ in range(REFITS):
        overhangs = np.concatenate([np.zeros((0, X.shape[1])), *_overhangs(teacher, region, rng)])
        X = np.r_[X, overhangs]
        inside = np.r_[inside, np.zeros(len(overhangs), dtype=bool)]
        region = _fitted(box, solver, X, inside)

    depths = sorted((-region.violation(way).min() for way in _overhangs(teacher, region, rng)), reverse=True)
    for_corners = max(depths[int(CORNERS_LEFT * CORNERS) :], default=0.0)
    return _drawn_in(region, rejected, max(0.0, for_corners, _shift_for_volume(teacher, region)))


def region_of_verdicts(box: Box, solver: Any | None, X: Floats, accepted: Bools, conservative: bool) -> Region:
    """Fitted to the calls themselves, for when the surrogate draws no boundary."""
    if solver is None or too_few_for_folds(solver, accepted):
        solver = PolytopeSolver(C_FOR_CALLS, n_facets=FACETS[0])
    with warnings.catch_warnings(action="ignore"):  # the caller gives one that names the cause
        region = box.fit(solver, X, accepted)
    return _drawn_in(region, X[~accepted], 0.0) if conservative else region


def _drawn_in(region: Region, rejected: Floats, least: float) -> Region:
    """The whole boundary moves, so the solver's kind, signs and zeros are kept."""
    shift = max(least, CLEARANCE - region.violation(rejected).min())
    return region_from(form_of(region).raised(shift), features_of(region))


def _training_rows(sample: Labelled, solver: Any | None, rng: np.random.Generator) -> tuple[Floats, Bools]:
    """A band about the boundary, and some of the rest."""
    order = np.argsort(np.abs(sample.worst), kind="stable")
    rest = rng.permutation(order[NEAR_ROWS:])
    rows = np.r_[order[:NEAR_ROWS], _of_each_label(rest, sample.inside, OTHER_ROWS)]
    _, last = steps_of("", solver)[-1]
    if getattr(last, "n_facets", 0) is None:
        rows = _of_each_label(rng.permutation(rows), sample.inside, ROWS_WITHOUT_BUDGET)
    return sample.points[rows], sample.inside[rows]


def _of_each_label(rows: Ints, inside: Bools, count: int) -> Ints:
    return np.r_[rows[inside[rows]][:count], rows[~inside[rows]][:count]]


def _fitted(box: Box, solver: Any | None, X: Floats, inside: Bools) -> Region:
    """Scaled to the feasible points, since a small set in the whole box would need a far larger C."""
    if solver is None:
        solver = PolytopeSolver(C, n_facets=int(np.clip(FACETS_PER_FEATURE * X.shape[1], *FACETS)))
    around = box._replace(lower=X[inside].min(axis=0), upper=X[inside].max(axis=0))
    # Its warnings speak of rows that the user never gave. The fit is judged later.
    with warnings.catch_warnings(action="ignore"):
        return around.fit(solver, X, inside)


def _overhangs(teacher: Teacher, region: Region, rng: np.random.Generator) -> list[Floats]:
    """For each corner that the surrogate rejects, the points that it rejects on the way in from there."""
    surrogate, sample, box = teacher
    spans = box.upper - box.lower
    feasible = sample.points[sample.inside]
    clipped = region.clip(box.lower, box.upper)
    stops = np.linspace(0, 1, STOPS)[:, None] ** 2
    ways = []
    with contextlib.suppress(ValueError):  # an empty region has no corner
        for direction in rng.normal(size=(CORNERS, len(spans))):
            corner = (clipped.minimize(direction / (spans * feasible.std(axis=0))) - box.lower) / spans
            nearest = feasible[np.linalg.norm(feasible - corner, axis=1).argmin()]
            way = corner + stops * (nearest - corner)
            outside = surrogate.worst(way) > 0
            if outside[0]:
                ways.append(box.at(way[outside]))
    return ways


def _shift_for_volume(teacher: Teacher, region: Region) -> float:
    """The least rise in the violation that leaves few enough infeasible points inside."""
    violations = region.violation(teacher.box.at(teacher.sample.points))
    order = np.argsort(violations)
    shares = np.cumsum(~teacher.sample.inside[order]) / np.arange(1, len(order) + 1)
    return float(-violations[order[shares <= VOLUME_LEFT]].max(initial=violations.min()))
