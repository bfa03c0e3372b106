"""Curves in a C type. Their knots move to values that the type has, and each facet is raised by what that can hide."""

from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats
from cutplane.export.c_numbers import FLOAT, INT16, inwards, literal, nearest
from cutplane.region.form import Form, Scores
from cutplane.schema.curves import Curve
from cutplane.schema.features import Features

HAT_COUNTS = 4096  # in int16, a hat that is 1
FLOAT_ROUNDINGS = 8  # in working out two hats

BEND = """\
/* Sets the hats of the two knots on either side of a value. The first knot has none. */
static void ${name}_bend($input value, const $input *knots, long pieces, $input *hats)
{
    long piece = 0;
    value = value < knots[0] ? knots[0] : value > knots[pieces] ? knots[pieces] : value;
    while (piece + 1 < pieces && value >= knots[piece + 1])
        piece++;
    hats[piece] = ($input)((($sum)value - knots[piece])$times_one / (($sum)knots[piece + 1] - knots[piece]));
    if (piece > 0)
        hats[piece - 1] = ($input)($one - hats[piece]);
}
"""


def words(dtype: str) -> dict[str, str]:
    """For ``BEND``."""
    return (
        {"one": str(HAT_COUNTS), "times_one": f" * {HAT_COUNTS}"} if dtype == "int16" else {"one": "1", "times_one": ""}
    )


class Typed(NamedTuple):
    """Regions whose knots and fences the type holds exactly."""

    forms: list[Form]
    features: Features


def in_type(forms: list[Form], features: Features, dtype: str, scale: Floats) -> Typed:
    """Several regions are only compared with each other, and are not raised."""
    layout = features.layout
    if dtype == "double" or not layout.bends:
        return Typed(forms, features)
    curves = {bend.place: _rounded(bend.curve, dtype, scale[bend.feature]) for bend in layout.bends}
    moved = []
    for form in forms:
        weights, biases = form.facets
        blocks = [weights[:, : layout.flags.stop]]
        for place, feature, hats, exact in layout.bends:
            curve = curves[place]
            heights = weights[:, hats] @ exact.hats(np.array(curve.knots)).T
            blocks.append(heights[:, 1:] - heights[:, :1])
            biases = biases + heights[:, 0]
            if len(forms) == 1:
                fill = np.nan_to_num(layout.fills[place], nan=exact.knots[0])
                values = np.r_[exact.knots, fill]
                given = np.r_[exact.knots, nearest(fill, dtype, scale[feature]) / scale[feature]]
                true_heights = weights[:, hats] @ exact.hats(values).T - heights[:, :1]
                hidden = true_heights - blocks[-1] @ curve.hats(given).T
                biases = biases + hidden.max(axis=1).clip(min=0.0) + _rounding(heights, dtype)
        moved.append(Form.polytope(Scores(np.column_stack(blocks), biases)))
    return Typed(moved, features._replace(columns=layout.with_curves(curves).columns))


def _rounded(curve: Curve, dtype: str, scale: float) -> Curve:
    knots = np.unique(nearest(np.array(curve.knots), dtype, scale))
    if len(knots) == 1:  # the type cannot tell them apart
        step = 1.0 if dtype == "int16" else float(np.spacing(np.float32(abs(knots[0]))))
        knots = np.sort(knots[0] + [0.0, -step if knots[0] > 0 else step])
    lows, highs = np.array([[curve.low], [curve.high]])
    [low], [high] = inwards(lows, highs, dtype, np.array([scale]))
    in_units = tuple((knots / scale).tolist())
    return Curve(in_units, float(low) / scale, float(high) / scale)


def _rounding(heights: Floats, dtype: str) -> Floats:
    """The most that inexact hats take from each facet."""
    if dtype == "int16":
        return np.abs(np.diff(heights)).max(axis=1) / HAT_COUNTS
    return FLOAT_ROUNDINGS * float(FLOAT.eps) * np.ptp(heights, axis=1)


def knot_table(features: Features, dtype: str, scale: Floats) -> Floats:
    """Every curve's knots, in the type's own units."""
    bends = features.layout.bends
    tables = [nearest(np.array(curve.knots), dtype, scale[feature]) for _, feature, _, curve in bends]
    return np.concatenate(tables)


def steps(features: Features, dtype: str, scale: Floats, input_type: str, refusal: int) -> list[str]:
    """Statements that test each fence, and set the hats in ``filled``. They are a template."""
    lines = []
    first = 0
    for _, feature, hats, curve in features.layout.bends:
        low, high = curve.low, curve.high
        if dtype == "int16":
            low, high = np.round(np.array([low, high]) * scale[feature])
        tests = [f"filled[{feature}] < {literal(low, input_type)}"] if dtype != "int16" or low > INT16.min else []
        tests += [f"filled[{feature}] > {literal(high, input_type)}"] if dtype != "int16" or high < INT16.max else []
        if dtype == "int16" and (low > INT16.max or high < INT16.min):  # no count is within the fences
            tests = ["1"]
        lines += [f"if ({' || '.join(tests)})", f"    return {refusal};"] if tests else []
        lines.append(
            f"${{name}}_bend(filled[{feature}], ${{name}}_knots + {first}, {curve.pieces}, filled + {hats.start});"
        )
        first += len(curve.knots)
    return lines
