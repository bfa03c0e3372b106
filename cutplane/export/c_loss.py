"""How much of a region rounded code loses. For int16, its points are turned into counts, and judged as the C would."""

import warnings
from typing import NamedTuple

import numpy as np

from cutplane.arrays import Bools, Floats
from cutplane.export.c_inputs import Inputs
from cutplane.export.c_numbers import FLOAT, INT16, INT_ALLOWANCE, Numbers
from cutplane.export.sampling import like_training, spread_through
from cutplane.messages import Message, Setting
from cutplane.region.base import Region
from cutplane.region.form import Form, Scores
from cutplane.region.geometry import shape
from cutplane.region.geometry.simplex import PrecisionError
from cutplane.region.optimize.extent import stated_box
from cutplane.region.optimize.levels import with_one_level_each
from cutplane.region.parts import assembled, features_of, form_of, parts_of
from cutplane.schema.features import Features

NOTICEABLE = 0.03  # a disc loses about this share when its radius is ten counts
SPREADS = 1.5  # the training rows reach at least about this far from their mean, even if they are uniform
HEADROOM = 2.0  # a suggested scale takes readings of this many times the largest one known
NAMED = 5  # features in one message
MOST_WEIGHTS = 5000  # with more, the LPs that tell whether a region is bounded would hold up the export
BEYOND_RANGE = 1024.0  # a bounded region is followed to this many times the range of int16


class Loss(NamedTuple):
    """Shares of a region."""

    total: float
    out_of_range: float  # the part of the total that no int16 can express


def check_loss(regions: list[Region], numbers: Numbers, inputs: Inputs, is_chosen: bool) -> None:
    """On behalf of a public function, warn if the counts do not do a region justice. Raise if no scale was chosen."""
    try:
        loss = (_curved_loss if inputs.features.is_curved else _straight_loss)(regions, numbers, inputs)
    except PrecisionError:
        message = "The share of the region that int16 loses could not be measured. Test the code at this scale."
        warnings.warn(message, stacklevel=3)
        return
    features = inputs.features
    scale = inputs.scale[: features.size]
    fault: str | None = _about_blur(regions, scale)
    if fault is None and loss.total >= NOTICEABLE:
        fault = _about_loss(loss, features, scale)
    if fault is None:
        return
    suggested = _suggested_scale(regions[0])
    is_news = (features.vector(suggested, 1.0, "scale") != scale).any()
    advice = Message(". Try ", Setting("scale", suggested), ", or use ") if is_news else ". Or use "
    whole = Message(fault, advice, Setting("dtype", "float"), ".")
    if not is_chosen:
        raise ValueError(whole)
    warnings.warn(whole, stacklevel=3)


def _about_loss(loss: Loss, features: Features, scale: Floats) -> Message:
    share = f"int16 loses about {loss.total:.0%} of the region: "
    if loss.out_of_range <= loss.total / 2:
        advice = ", the counts per unit, and clip the region to the readings' range"
        return Message(share, "the counts are too coarse. Raise ", Setting("scale"), advice)
    subject = "it"
    if features.extent is not None:
        reach = np.abs(features.extent).max(axis=0) * scale
        subject = repr(features.labels[reach.argmax()]) if reach.max() > INT16.max else subject
    return Message(share, f"{subject} reaches beyond 32,767 counts. Lower ", Setting("scale"), ", the counts per unit")


def _about_blur(regions: list[Region], scale: Floats) -> str | None:
    """Of features that matter, and whose readings mostly round to one count. That would let outsiders in."""
    features = features_of(regions[0])
    if features.training is None or features.extent is None:
        return None
    ends = np.array(features.extent) * scale
    are_whole = (ends == ends.round()).all(axis=0)
    are_counts = are_whole & (np.ptp(ends, axis=0) != 1)  # between two neighbours, only a flag is whole
    is_blurred = (features.spreads() * scale < 1) & ~are_counts & ~_are_flags(features)
    swings = np.abs(_scores_of(regions).weights[:, : features.size]) * features.spreads()
    matters = (swings > NOTICEABLE * swings.sum(axis=1, keepdims=True)).any(axis=0)
    for bend in features.layout.bends:
        matters[features.layout.starts[bend.place]] = True
    names = [repr(features.labels[place]) for place in np.flatnonzero(is_blurred & matters)]
    if not names:
        return None
    return f"int16 loses {', '.join(names[:NAMED])}: a count is too coarse for the training rows' spread"


def _scores_of(regions: list[Region]) -> Scores:
    return Scores.stacked([part for region in regions for part in form_of(region)])


def check_float(regions: list[Region], roundings: int) -> None:
    """On behalf of a public function, warn if the allowance for rounding is a noticeable part of a score's spread."""
    features = features_of(regions[0])
    if features.training is None:
        return
    weights = np.abs(_scores_of(regions).weights[:, : features.size])
    allowances = roundings * float(FLOAT.eps) * weights * np.abs(features.training.means)
    is_lost = allowances.sum(axis=1) > NOTICEABLE * (weights @ features.spreads())
    if is_lost.any():
        name = features.labels[allowances[is_lost].sum(axis=0).argmax()]
        cause = f"float loses much of the region: {name!r} lies far from zero for its spread."
        advice = " Subtract an offset from it before the fit, or use "
        warnings.warn(Message(cause, advice, Setting("dtype", "double"), "."), stacklevel=3)


def _suggested_scale(region: Region) -> dict[str, float]:
    """For each number, the greatest power of ten at which its bounds or its training range fit, with room to spare."""
    features = features_of(region)
    facets = form_of(region).facets
    reach = np.abs(stated_box(facets, features.size)).max(axis=0)
    if features.extent is not None:
        trained_reach = np.abs(features.extent).max(axis=0)
        reach = np.where(np.isfinite(reach), reach, trained_reach)
    reach = np.where(np.isfinite(reach) & (reach > 0), reach, features.spreads() * HEADROOM)
    scales = 10.0 ** np.floor(np.log10(INT16.max / (HEADROOM * reach)))
    numbers = np.flatnonzero(~_are_flags(features))
    return {features.labels[place]: float(scales[place]) for place in numbers}


def _straight_loss(regions: list[Region], numbers: Numbers, inputs: Inputs) -> Loss:
    regions = [assembled(parts_of(region).without_gaps()) for region in regions]
    size = inputs.features.size
    of_features = numbers.over(slice(size))
    return max(_loss(region, regions, of_features, inputs.scale[:size]) for region in regions)


def _curved_loss(regions: list[Region], numbers: Numbers, inputs: Inputs) -> Loss:
    """Among points that are spread along each column as the training rows were."""
    features = features_of(regions[0])
    rng = np.random.default_rng(0)
    points = like_training(features, rng)
    exact = features.layout.with_hats(points)
    if len(regions) == 1:
        is_inside = form_of(regions[0]).violation(exact) <= 0
        points, exact = points[is_inside], exact[is_inside]
    if not len(points):
        return Loss(0.0, 0.0)
    scale = inputs.scale[: features.size]
    either_way = np.floor(points * scale + rng.random(points.shape))
    counts = np.where(_are_flags(features), points * scale, either_way)
    out_of_range = ((counts < INT16.min) | (counts > INT16.max)).any(axis=1)
    typed = inputs.features.layout.with_hats(counts / scale)
    added_flags = len(inputs.scale) - typed.shape[1]
    typed = np.pad(typed, [(0, 0), (0, added_flags)]) * inputs.scale
    lost = out_of_range | _misjudged(exact, typed.round(), regions, numbers)
    return Loss(float(lost.mean()), float(out_of_range.mean()))


def _loss(region: Region, regions: list[Region], numbers: Numbers, scale: Floats) -> Loss:
    """The worse of the losses over the whole region, and over the part where it was trained."""
    features = features_of(region)
    form = with_one_level_each(form_of(region), features)
    weighed = _scores_of(regions).weights.any(axis=0)
    rounded = weighed & ~_are_flags(features)
    if not rounded.any():
        return Loss(0.0, 0.0)
    rng = np.random.default_rng(0)
    boxes = _boxes(form, features, scale)
    samples = [spread_through(form, lower, upper, np.flatnonzero(rounded), rng) for lower, upper in boxes]
    losses = []
    for points in filter(len, samples):
        counts = points * scale * weighed
        either_way = np.floor(counts + rng.random(counts.shape))  # a reading may be rounded up or down
        counts = np.where(rounded, either_way, counts)
        out_of_range = ((counts < INT16.min) | (counts > INT16.max)).any(axis=1)
        lost = out_of_range | _misjudged(points, counts, regions, numbers)
        losses.append(Loss(float(lost.mean()), float(out_of_range.mean())))
    if losses:
        return max(losses)
    is_empty = all(shape.is_empty(*piece.inequalities()) for piece in form.convex_pieces())
    return Loss(0.0, 0.0) if is_empty else Loss(1.0, 1.0)


def _are_flags(features: Features) -> Bools:
    """Which features are only ever 0 or 1, and so need no rounding. Their variance is ``mean * (1 - mean)``."""
    if features.training is None:
        return features.indicators
    means, spreads = features.training
    of_a_flag = np.sqrt(np.clip(means, 0, 1) * np.clip(1 - means, 0, 1))
    return features.indicators | ((spreads > 0) & np.isclose(spreads, of_a_flag, rtol=1e-9, atol=0))


def _boxes(form: Form, features: Features, scale: Floats) -> list[tuple[Floats, Floats]]:
    """Where to look. An unbounded region has no volume to take a share of, so it is cut at the range of int16."""
    reach = INT16.max / scale
    if _has_bounded_facets(form):
        reach = BEYOND_RANGE * reach
    boxes = [(-reach, reach)]
    if features.training is not None:
        means = features.training.means
        reach = SPREADS * features.spreads()
        boxes.append((means - reach, means + reach))
    return boxes


def _has_bounded_facets(form: Form) -> bool:
    """Whether the plain facets are known to close the region."""
    A, b = form.facets.weights, -form.facets.biases
    if np.isfinite(shape.box(A, b)).all():
        return True
    return A.size <= MOST_WEIGHTS and shape.is_bounded(A, b)


def _misjudged(points: Floats, counts: Floats, regions: list[Region], numbers: Numbers) -> Bools:
    """Which points of a region the code refuses, or gives to another class than the regions themselves do."""
    if len(regions) > 1:
        right = np.argmin([form_of(region).violation(points) for region in regions], axis=0)
        return np.argmin([_violation(form, counts) for form in numbers.forms], axis=0) != right
    moved = counts if numbers.origin is None else counts - numbers.origin
    refused = _violation(numbers.forms[0], moved) > 0
    if numbers.box is not None:
        lower, upper = numbers.box
        refused |= ((counts < lower) | (counts > upper)).any(axis=1)
    return refused


def _violation(form: Form, counts: Floats) -> Floats:
    """With the code's allowance for the rounding of the weights."""
    error = np.abs(counts).sum(axis=1) // 2 + INT_ALLOWANCE
    violation = form.facets.highest(counts) + error
    if form.rivals.size:
        scores_added = 1 + min(form.own.size, 1) + form.terms.size
        return np.maximum(violation, form.core(counts) + scores_added * error)
    if form.own.size:  # a union's classes are compared by their own scores alone
        return error - form.own.highest(counts)
    return violation
