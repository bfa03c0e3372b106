"""Simulators that return numbers: a model of the numbers chooses the calls, and labels the points for the region."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from cutplane.arrays import Bools, Floats
from cutplane.probing.box import Box
from cutplane.probing.distilling import Teacher, conservative_region, plain_region, region_of_verdicts
from cutplane.probing.findings import Findings, if_few_accepted, without_boundary
from cutplane.probing.labelling import ModelledPoints, labelled_sample
from cutplane.probing.specs import Call, Specs
from cutplane.probing.surrogate import Surrogate
from cutplane.threads import cores

EXPLORING_SHARE = 0.3  # of the calls, which go to a Sobol sample
ROUNDS = 8  # of modelling and calling that follow it
POOL = 16_000  # labelled points, from which a round's calls are chosen
BAND = 0.2  # candidates for each feasible point of the pool, so the band is narrow beside the feasible set
SAMPLE = 60_000  # labelled points, for the region
FEWEST_LABELLED = 20  # of each label, below which there is no shape to fit
CAUTION = 0.8  # the quantile of the held-out errors by which a conservative region stays clear of the limits
MOST_GIVEN_UP = 0.3  # the share of the modelled set that this may cost; beside a jump, the errors are as tall as it
MOST_DOUBT = 0.15  # the share of the modelled set that held-out errors may overturn without a warning
MOST_MISFIT = 0.35  # 1 - intersection / union of the region and the modelled set, likewise


class Evidence(NamedTuple):
    """The calls so far."""

    X: Floats  # in raw units
    excesses: Floats  # calls by limits; at most zero is met, and NaN stands where a call gave no number
    accepted: Bools


def round_ends(n_calls: int, n_features: int) -> list[int]:
    """How many calls have been made by the end of each round. The first round is spread evenly."""
    first = min(n_calls, max(math.ceil(EXPLORING_SHARE * n_calls), n_features + 2))
    ends = np.linspace(first, n_calls, ROUNDS + 1).round()
    return np.unique(ends.astype(int)).tolist()


def next_points(evidence: Evidence, box: Box, count: int, rng: np.random.Generator) -> Floats:
    """At most so many points near the modelled boundary, best first; or, while none is feasible, of least excess."""
    if not (evidence.accepted.any() or np.isfinite(evidence.excesses).any()):
        return np.zeros((0, len(box.names)))
    with cores.borrowed():
        surrogate = _surrogate(evidence, box, rng)
        pool = labelled_sample(surrogate, POOL, rng)
    rarer = min(pool.inside.sum(), (~pool.inside).sum())
    if rarer < FEWEST_LABELLED:  # the model sees no boundary, and may be wrong, so the even spread goes on too
        count = math.ceil(count / 2)
        rarer = POOL // 4
    nearest_first = np.argsort(np.abs(pool.worst), kind="stable")
    band_size = max(2 * count, int(BAND * rarer))
    band = pool.points[nearest_first[:band_size]]
    return box.at(_spread_apart(band, surrogate.calls, count))


def modelled_region(
    evidence: Evidence, box: Box, solver: Any | None, conservative: bool, rng: np.random.Generator
) -> Findings:
    """The region of the points that the model accepts, of the solver's kind."""
    accepted = evidence.accepted
    if accepted.all() or not accepted.any():
        return without_boundary(accepted)
    with cores.borrowed():
        surrogate = _surrogate(evidence, box, rng)
        held_out = surrogate.held_out()
        sample = labelled_sample(surrogate, SAMPLE, rng)
    error = float(np.mean((held_out <= 0) != accepted))
    errors = _errors_near_boundary(surrogate.seen, held_out)
    notices = _doubts(sample, errors, error, accepted)
    cautious = _with_margin(sample, errors) if conservative else sample
    if min(cautious.inside.sum(), (~cautious.inside).sum()) < FEWEST_LABELLED:
        notices.append(
            "The model of the outputs is too unsure to place a boundary, so the region is fitted to the calls' "
            "verdicts alone. Raise n_calls, or narrow the bounds."
        )
        region = region_of_verdicts(box, solver, evidence.X, accepted, conservative)
    elif conservative:
        region = conservative_region(Teacher(surrogate, cautious, box), solver, evidence.X[~accepted], rng)
    else:
        region = plain_region(Teacher(surrogate, sample, box), solver, rng)
    region = region.clip(box.lower, box.upper)
    contained = region.contains(box.at(sample.points))
    if not (contained.any() or region.contains(evidence.X).any()):
        notices.append(
            "No region of the solver's kind holds feasible points and keeps the rejected calls out, so the region is "
            "None. Try solver=PolytopeUnion(1000, n_facets=16), or raise n_calls."
        )
        return Findings(None, error, notices)
    return Findings(region, error, notices + _misfit(contained, sample.inside, conservative))


def _surrogate(evidence: Evidence, box: Box, rng: np.random.Generator) -> Surrogate:
    shares = (evidence.X - box.lower) / (box.upper - box.lower)
    return Surrogate.fitted(shares, evidence.excesses, evidence.accepted, rng)


def _spread_apart(candidates: Floats, calls: Floats, count: int) -> Floats:
    """Each in turn is the farthest from the calls, and from those chosen before it."""
    distances, _ = KDTree(calls).query(candidates)
    chosen = []
    for _ in range(min(count, len(candidates))):
        chosen.append(distances.argmax())
        to_latest = np.linalg.norm(candidates - candidates[chosen[-1]], axis=1)
        distances = np.minimum(distances, to_latest)
    return candidates[chosen]


def _errors_near_boundary(seen: Floats, held_out: Floats) -> Floats:
    """The sizes of the held-out errors, at the half of the calls that are nearest to a limit."""
    near = np.abs(seen) <= np.median(np.abs(seen))
    return np.abs(seen - held_out)[near]


def _with_margin(sample: ModelledPoints, errors: Floats) -> ModelledPoints:
    """Points that an ordinary error would put outside are labelled as outside."""
    if not sample.inside.any():
        return sample
    depths = -sample.worst[sample.inside]
    margin = min(np.quantile(errors, CAUTION), np.quantile(depths, MOST_GIVEN_UP))
    return sample._replace(worst=sample.worst + margin)


def _doubts(sample: ModelledPoints, errors: Floats, error: float, accepted: Bools) -> list[str]:
    """Calls on the boundary are misjudged even by a good model, so its errors are set against the set's depth."""
    notices = if_few_accepted(accepted)
    depths = -sample.worst[sample.inside]
    if depths.size:
        larger = 1 - np.searchsorted(np.sort(errors), depths) / len(errors)
        doubt = larger.mean() / 2  # an error is as likely to point inwards
        if doubt > MOST_DOUBT:
            notices.append(
                f"The model of the outputs misjudges {error:.0%} of held-out calls, and errors of that size could "
                f"overturn {doubt:.0%} of the region, so do not trust it yet. Raise n_calls, or narrow the bounds."
            )
    return notices


def _misfit(contained: Bools, feasible: Bools, conservative: bool) -> list[str]:
    misfit = 1 - (contained & feasible).sum() / max(1, (contained | feasible).sum())
    allowed = 2 * MOST_MISFIT if conservative else MOST_MISFIT  # a conservative region gives up volume on purpose
    if misfit <= allowed or not feasible.any():
        return []
    return [
        f"The region and the set that the model of the outputs accepts differ in {misfit:.0%} of their volume. Try "
        "solver=PolytopeUnion(1000, n_facets=16) if that set is not convex, or "
        "solver=LiftedPolytope(1000) if it is round."
    ]


class OutputSearch(NamedTuple):
    """Chooses the calls by a model of their outputs."""

    box: Box
    solver: Any
    conservative: bool
    n_calls: int
    start: Floats
    specs: Specs

    def round_ends(self, calls: list[Call]) -> list[int]:
        """How many calls have been made by the end of each round."""
        ends = round_ends(self.n_calls, len(self.box.names))
        return sorted({max(end, len(self.start)) for end in ends})

    def next_points(self, calls: list[Call], count: int, rng: np.random.Generator) -> Floats:
        """The points of the round that follows these calls."""
        return next_points(self._evidence(calls), self.box, count, rng)

    def result(self, calls: list[Call], rng: np.random.Generator) -> Findings:
        """The region, and how far it can be trusted."""
        return modelled_region(self._evidence(calls), self.box, self.solver, self.conservative, rng)

    def _evidence(self, calls: list[Call]) -> Evidence:
        """Sorted, because a log has parallel calls in the order in which they ended."""
        calls = sorted(calls, key=lambda call: call.point.tolist())
        X = np.array([call.point for call in calls])
        return Evidence(X, self.specs.excesses(calls), np.array([call.accepted for call in calls]))
