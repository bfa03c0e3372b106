"""A plain region, fitted to the points that a surrogate has labelled."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Bools, Floats, Ints
from cutplane.estimators.polytope_solver import PolytopeSolver
from cutplane.folding.trace import steps_of
from cutplane.probing.box import Box, too_few_for_folds
from cutplane.probing.caution import cut_off, raised
from cutplane.probing.corners import corners_of
from cutplane.probing.labelling import ModelledPoints
from cutplane.probing.surrogate import Surrogate
from cutplane.region.base import Region

C = 1000.0  # the labels are free of noise, and many
C_FOR_CALLS = 1e4  # calls are few, and one may be all there is of its label
FACETS_PER_FEATURE = 8
FACETS = (16, 64)  # the fewest and the most by default
NEAR_ROWS = 12_000  # nearest the boundary, where the labels keep their true proportion
OTHER_ROWS = 3000  # of each label, which hold the rest of the shape
ROWS_WITHOUT_BUDGET = 300  # of each label, for a solver that gives every row a facet or a cell
REFITS = 2  # of a conservative region, each with the corners that the surrogate rejected
CORNERS = 100  # tried each time
STOPS = 24  # on the way from a corner to a point inside
CORNERS_LEFT = 2  # that the surrogate may still reject; chasing the last ones costs much volume
DRAWINGS = 6  # in, after each of which the region has other corners
LEAST_DRAWING = 0.1  # in margins
ENOUGH_KEPT = 0.6  # of the modelled set; a region that keeps less gets twice the facets,
MOST_FACETS = 128  # up to so many,
WORTH_DOUBLING = 1.1  # while that multiplies what it keeps by this much
VOLUME_LEFT = 0.002  # the same, for a conservative region's volume
CLEARANCE = 1e-3  # in margins, by which a rejected call is kept out, so that no rounding lets it in


class Teacher(NamedTuple):
    """What a region is fitted to."""

    surrogate: Surrogate
    sample: ModelledPoints
    box: Box


def plain_region(teacher: Teacher, solver: Any | None, rng: np.random.Generator) -> Region:
    """As close to the surrogate's set as the solver's kind allows; in raw units, and not yet clipped."""
    points, inside = _training_rows(teacher.sample, solver, rng)
    return _fitted(teacher.box, solver, teacher.box.at(points), inside)


def conservative_region(teacher: Teacher, solver: Any | None, rejected: Floats, rng: np.random.Generator) -> Region:
    """Drawn in until nearly all of it is modelled as feasible, and it holds none of the rejected calls."""
    if solver is not None:
        return _clear_of(_inscribed(teacher, solver, rng), rejected)
    feasible = teacher.box.at(teacher.sample.points[teacher.sample.inside])
    facets = _usual_facets(teacher.box)
    region = _inscribed(teacher, PolytopeSolver(C, n_facets=facets), rng)
    kept = region.contains(feasible).mean()
    while kept < ENOUGH_KEPT and 2 * facets <= MOST_FACETS:
        facets *= 2
        finer = _inscribed(teacher, PolytopeSolver(C, n_facets=facets), rng)
        if finer.contains(feasible).mean() <= WORTH_DOUBLING * kept:
            break
        region = finer
        kept = region.contains(feasible).mean()
    return cut_off(region, teacher.box, feasible, rejected)


def _inscribed(teacher: Teacher, solver: Any, rng: np.random.Generator) -> Region:
    """A region whose volume and whose corners are nearly all modelled as feasible."""
    points, inside = _training_rows(teacher.sample, solver, rng)
    X = teacher.box.at(points)
    region = _fitted(teacher.box, solver, X, inside)
    for _ in range(REFITS):
        ways = _overhangs(teacher, region, rng)
        overhangs = np.concatenate([X[:0], *ways])
        X = np.r_[X, overhangs]
        inside = np.r_[inside, np.zeros(len(overhangs), dtype=bool)]
        region = _fitted(teacher.box, solver, X, inside)
    region = raised(region, max(0.0, _shift_for_volume(teacher, region)))
    for _ in range(DRAWINGS):
        ways = _overhangs(teacher, region, rng)
        depths = sorted((-region.violation(way).min() for way in ways), reverse=True)
        if len(depths) <= CORNERS_LEFT:
            break
        region = raised(region, max(depths[CORNERS_LEFT], LEAST_DRAWING))
    return region


def region_of_verdicts(box: Box, solver: Any | None, X: Floats, accepted: Bools, conservative: bool) -> Region:
    """Fitted to the calls themselves, for when the surrogate draws no boundary."""
    if solver is None or too_few_for_folds(solver, accepted):
        solver = PolytopeSolver(C_FOR_CALLS, n_facets=FACETS[0])
    with warnings.catch_warnings(action="ignore"):  # the caller gives one that names the cause
        region = box.fit(solver, X, accepted)
    return _clear_of(region, X[~accepted]) if conservative else region


def _clear_of(region: Region, rejected: Floats) -> Region:
    return raised(region, max(0.0, CLEARANCE - region.violation(rejected).min()))


def _usual_facets(box: Box) -> int:
    return int(np.clip(FACETS_PER_FEATURE * len(box.names), *FACETS))


def _training_rows(sample: ModelledPoints, solver: Any | None, rng: np.random.Generator) -> tuple[Floats, Bools]:
    """A band about the boundary, and some of the rest."""
    order = np.argsort(np.abs(sample.worst), kind="stable")
    rest = rng.permutation(order[NEAR_ROWS:])
    rows = np.r_[order[:NEAR_ROWS], _of_each_label(rest, sample.inside, OTHER_ROWS)]
    _, last = steps_of("", solver)[-1]
    if getattr(last, "n_facets", 0) is None:
        rows = _of_each_label(rng.permutation(rows), sample.inside, ROWS_WITHOUT_BUDGET)
    return sample.points[rows], sample.inside[rows]


def _of_each_label(rows: Ints, inside: Bools, count: int) -> Ints:
    inner = rows[inside[rows]]
    outer = rows[~inside[rows]]
    return np.r_[inner[:count], outer[:count]]


def _fitted(box: Box, solver: Any | None, X: Floats, inside: Bools) -> Region:
    """Scaled to the feasible points, since a small set in the whole box would need a far larger C."""
    if solver is None:
        solver = PolytopeSolver(C, n_facets=_usual_facets(box))
    feasible = X[inside]
    around = Box(box.names, feasible.min(axis=0), feasible.max(axis=0))
    # Its warnings speak of rows that the user never gave. The fit is judged later.
    with warnings.catch_warnings(action="ignore"):
        return around.fit(solver, X, inside)


def _overhangs(teacher: Teacher, region: Region, rng: np.random.Generator) -> list[Floats]:
    """For each corner that the surrogate rejects, the points that it rejects on the way in from there."""
    surrogate, sample, box = teacher
    spans = box.upper - box.lower
    feasible = sample.points[sample.inside]
    stops = np.linspace(0, 1, STOPS)[:, None] ** 2
    ways = []
    corners = corners_of(region, box, spans * feasible.std(axis=0), CORNERS, rng)
    for corner in (corners - box.lower) / spans:
        nearest = feasible[np.linalg.norm(feasible - corner, axis=1).argmin()]
        way = corner + stops * (nearest - corner)
        is_outside = surrogate.worst(way) > 0
        if is_outside[0]:
            ways.append(box.at(way[is_outside]))
    return ways


def _shift_for_volume(teacher: Teacher, region: Region) -> float:
    """The least rise in the violation that leaves few enough infeasible points inside."""
    violations = region.violation(teacher.box.at(teacher.sample.points))
    order = np.argsort(violations)
    infeasible_so_far = np.cumsum(~teacher.sample.inside[order])
    shares = infeasible_so_far / np.arange(1, len(order) + 1)
    return float(-violations[order[shares <= VOLUME_LEFT]].max(initial=violations.min()))
