"""The C that makes a row ready to be scored: it fills and flags gaps, finds unknown levels, and sets the hats."""

from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats
from cutplane.export import c_curves, gaps
from cutplane.export.c_numbers import INT16, literal, nearest
from cutplane.export.gaps import Fill, Levels
from cutplane.region.form import Form, Scores
from cutplane.schema.features import Features


class Inputs(NamedTuple):
    """For one C type. Fills and markers are in that type's own units."""

    dtype: str
    fills: list[Fill]
    refused: list[tuple[int, float]]  # each feature without a fill, and a marker of its gaps
    levels: list[Levels]
    scale: Floats  # the counts per unit of each coordinate
    features: Features  # with the knots that the type has

    @classmethod
    def of(cls, forms: list[Form], features: Features, dtype: str, scale: Floats) -> tuple["Inputs", list[Form]]:
        """With the forms, over the coordinates that this code makes."""

        def in_type(value: float, feature: int) -> float:
            if dtype == "int16":
                return float(np.round(value * scale[feature]))
            with np.errstate(over="ignore"):
                return float(np.float32(value)) if dtype == "float" else value

        def rounded(fill: Fill) -> float:
            return float(nearest(fill.value, dtype, scale[fill.feature])) / scale[fill.feature]

        forms, features = c_curves.in_type(forms, features, dtype, scale)
        forms, fills = gaps.with_rounded_fills(forms, gaps.fills_of(features), rounded)
        too_large = INT16.max + 1 if dtype == "int16" else np.inf
        typed = []
        for fill in fills:
            markers = [in_type(marker, fill.feature) for marker in fill.markers]
            markers = [marker for marker in markers if abs(marker) < too_large]
            typed.append(fill._replace(value=in_type(fill.value, fill.feature), markers=markers))
        refused = [(feature, in_type(marker, feature)) for feature, marker in gaps.unfilled_markers(features)]
        refused = [(feature, marker) for feature, marker in refused if abs(marker) < too_large]
        padded = np.r_[scale, np.ones(forms[0].features - features.size)]
        if dtype == "int16":
            padded[features.layout.flags.stop : features.width] = c_curves.HAT_COUNTS
        return cls(dtype, typed, refused, gaps.levels_of(features), padded, features), forms

    def bounded(self, form: Form, features: Features) -> Form:
        """With indicators, flags and hats from 0 to 1, or most of the 32 bits would be kept for values of 32,767."""
        is_bounded = np.ones(form.features, dtype=bool)
        is_bounded[: features.size] = features.indicators
        each = np.eye(form.features)[is_bounded]
        biases = np.repeat([-1.0, 0.0], len(each))
        return form.with_facets(Scores(np.r_[each, -each], biases))

    def comment(self) -> list[str]:
        """How to give a gap, and an unknown level."""
        lines = []
        gap = "-32768" if self.dtype == "int16" else "NaN"
        if self.fills:
            lines.append(f"For a gap, give {gap} in: {', '.join(f'x[{fill.feature}]' for fill in self.fills)}.")
        if self.levels:
            lines.append("For a level that is not listed, set none of its category's indicators.")
        return lines

    def steps(self, input_type: str, refusal: int) -> str:
        """Statements that point ``x`` at the coordinates. They are a template."""
        lines = []
        for feature, marker in self.refused:
            lines += [f"if (x[{feature}] == {literal(marker, input_type)})", f"    return {refusal};"]
        for feature, value, markers, flag in self.fills:
            tests = [f"x[{feature}] == INT16_MIN" if self.dtype == "int16" else f"${{name}}_is_gap(x + {feature})"]
            tests += [f"x[{feature}] == {literal(marker, input_type)}" for marker in markers]
            lines.append(f"if ({' || '.join(tests)}) {{")
            lines.append(f"    filled[{feature}] = {literal(value, input_type)};")
            lines += [] if flag is None else [f"    filled[{flag}] = 1;"]
            lines.append("}")
        if self.fills and self.dtype == "int16":  # a gap that is left has no fill
            lines += ["for (long k = 0; k < ${NAME}_FEATURES; k++)", "    if (filled[k] == INT16_MIN)"]
            lines.append(f"        return {refusal};")
        for features, pooled in self.levels:
            lines.append(f"if (!${{name}}_is_any_set(x + {features.start}, {features.stop - features.start}))")
            lines.append(f"    return {refusal};" if pooled is None else f"    filled[{pooled}] = 1;")
        lines += c_curves.steps(self.features, self.dtype, self.scale, input_type, refusal)
        if not lines and len(self.scale) == self.features.size:
            return ""
        copying = [
            "$input filled[$width];",
            "for (long k = 0; k < $width; k++)",
            "    filled[k] = k < ${NAME}_FEATURES ? x[k] : 0;",
        ]
        return "".join(f"    {line}\n" for line in [*copying, *lines, "x = filled;"])
