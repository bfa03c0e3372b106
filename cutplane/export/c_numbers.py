"""A region's numbers in a C type, scaled so that nothing overflows. The code then allows for their rounding.

Only a score's sign matters, so each may be scaled, as long as all that are compared or added share one scale.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Floats
from cutplane.messages import Message, Setting
from cutplane.region.form import Form, Scores
from cutplane.region.geometry import shape

FLOAT = np.finfo(np.float32)
INT16 = np.iinfo(np.int16)
LARGEST_SUM = int(np.iinfo(np.int32).max)
FLOAT_HEADROOM = 8.0  # for the bias, the allowance for rounding, and the difference of two scores
INT_ALLOWANCE = 2  # beyond half the inputs' magnitudes: for the bias's rounding, and for halving an odd sum
LEAST_REACH = 256.0  # keeps the scale so low that the rounding of float64 counts for nothing


class Numbers(NamedTuple):
    """What goes into the tables."""

    forms: list[Form]
    box: tuple[Floats, Floats] | None = None  # tested first, and exactly
    origin: Floats | None = None  # then taken from the features, since small ones need less allowance for rounding

    def over(self, coordinates: slice) -> "Numbers":
        """With all others at zero."""
        box = self.box and (self.box[0][coordinates], self.box[1][coordinates])
        origin = None if self.origin is None else self.origin[coordinates]
        return Numbers([form.over(coordinates) for form in self.forms], box, origin)


def for_contains(form: Form, dtype: str, per_unit: Floats) -> Numbers:
    """For inputs of so many counts per unit. Each facet has a scale of its own, and the core another."""
    if dtype == "double":
        return Numbers([form])
    weights, biases = form.facets
    sides = form.facets.are_sides()
    lower, upper = inwards(*shape.box(weights[sides], -biases[sides]), dtype, per_unit)
    if (lower > upper).any():  # no value of the type is in the box
        return Numbers([Form.polytope(Scores.constant(form.features, 1.0))])
    origin = np.clip(0.0, lower, upper) * (dtype == "int16")  # the box's nearest point to zero
    reach = np.maximum(np.abs(lower - origin), np.abs(upper - origin))
    form = _in_counts(form, per_unit).substituted(sp.eye_array(form.features), origin)
    facets = form.facets.take(~sides & (weights.any(axis=1) | (biases > 0)))
    facet_scales = _scales(_sizes(facets, reach, dtype), 1, reach, dtype)
    core_scale = _scales(_core_size(form, reach, dtype), 2 + form.terms.size, reach, dtype)
    core = [_rounded(part, core_scale, dtype) for part in form[1:]]
    rounded = Form(_rounded(facets, facet_scales, dtype), *core)
    box = (lower, upper) if sides.any() else None
    return Numbers([rounded], box, origin if origin.any() else None)


def for_classify(forms: list[Form], dtype: str, per_unit: Floats) -> Numbers:
    """Violations are compared, so everything has one scale."""
    if dtype == "double":
        return Numbers(forms)
    forms = [_in_counts(form, per_unit) for form in forms]
    unbounded = np.full(forms[0].features, np.inf)
    reach = -inwards(-unbounded, unbounded, dtype, per_unit)[0]
    cores = [_core_size(form, reach, dtype) for form in forms]
    facets = [_sizes(form.facets, reach, dtype).max(initial=0) for form in forms]
    largest = max(cores + facets)
    scale = _scales(largest, 2 + max(form.terms.size for form in forms), reach, dtype)
    return Numbers([Form(*(_rounded(part, scale, dtype) for part in form)) for form in forms])


def _in_counts(form: Form, per_unit: Floats) -> Form:
    return Form(*(Scores(part.weights / per_unit, part.biases) for part in form))


def inwards(lower: Floats, upper: Floats, dtype: str, per_unit: Floats) -> tuple[Floats, Floats]:
    """The least and the greatest value of the type within the bounds."""
    if dtype == "int16":
        least = -_count_below(-lower, per_unit)
        greatest = _count_below(upper, per_unit)
        return np.maximum(least, INT16.min), np.minimum(greatest, INT16.max)
    return -_float_below(-lower), _float_below(upper)


def nearest(values: Any, dtype: str, per_unit: float) -> Any:
    """The type's nearest values; for int16, in counts."""
    if dtype == "int16":
        return np.clip(np.round(values * per_unit), -INT16.max, INT16.max)
    if dtype == "float":
        return _as_float(values).astype(np.float64)
    return values


def _count_below(values: Floats, per_unit: Floats) -> Floats:
    """The greatest count with ``count / per_unit <= value``. The product alone could be rounded across a count."""
    with np.errstate(over="ignore"):
        rounded = np.round(values * per_unit)
    return np.where(rounded / per_unit > values, rounded - 1, rounded)


def _as_float(values: Any) -> Any:
    """The nearest finite values in 32 bits."""
    largest = float(FLOAT.max)
    return np.clip(values, -largest, largest).astype(np.float32)


def _float_below(values: Floats) -> Floats:
    rounded = _as_float(values)
    with np.errstate(over="ignore"):
        below = np.where(rounded > values, np.nextafter(rounded, np.float32(-np.inf)), rounded)
    return below.astype(np.float64)


def _sizes(scores: Scores, reach: Floats, dtype: str) -> Floats:
    """The most that each score's terms can add up to. Floats get no more room for a box, and do not need it."""
    if dtype == "float":
        bias_shares = np.abs(scores.biases) / float(FLOAT.max)
        return np.abs(scores.weights).sum(axis=1) + bias_shares
    return np.abs(scores.weights) @ np.maximum(reach, LEAST_REACH) + np.abs(scores.biases)


def _core_size(form: Form, reach: Floats, dtype: str) -> float:
    rivals, own, terms = (_sizes(part, reach, dtype) for part in form[1:])
    return float(rivals.max(initial=0.0) + own.max(initial=0.0) + terms.sum())


def _scales(sizes: Floats | float, added: int, reach: Floats, dtype: str) -> Floats:
    """For sums of so many scores, whose terms come to ``sizes``."""
    sizes = np.where(np.greater(sizes, 0), sizes, 1.0)
    if dtype == "float":
        return 2.0 ** -np.ceil(np.log2(FLOAT_HEADROOM * sizes))
    for_rounding = added * (reach.sum() + 2 * INT_ALLOWANCE)
    if for_rounding > LARGEST_SUM / 2:
        cause = "The region has too many features and terms for 32-bit sums."
        raise ValueError(Message(cause, " Use ", Setting("dtype", "float"), "."))
    return (LARGEST_SUM - for_rounding) / sizes


def _rounded(scores: Scores, scales: Floats, dtype: str) -> Scores:
    weights, biases = scores.weights * np.reshape(scales, (-1, 1)), scores.biases * scales
    if dtype == "int16":
        return Scores(weights.round(), biases.round())
    if ((weights != 0) & (np.abs(weights) < FLOAT.tiny)).any():
        cause = "The region's weights differ too much in size for float."
        raise ValueError(Message(cause, " Use ", Setting("dtype", "double"), ", or other units."))
    weights = weights.astype(np.float32).astype(np.float64)
    biases = biases.astype(np.float32).astype(np.float64)
    return Scores(weights, biases)


def literal(value: float, c_type: str) -> str:
    """As C writes it."""
    if c_type == "float":
        return np.format_float_scientific(np.float32(value), trim="0") + "f"
    return repr(float(value)) if c_type == "double" else str(int(value))
