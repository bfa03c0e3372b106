"""What the formats share."""

import json
from typing import Any

from cutplane.region.base import Region
from cutplane.region.form import Parts
from cutplane.region.optimize import linear_model


def check_region(region: Any) -> None:
    """Point the way for someone who passes the model instead."""
    if not isinstance(region, Region):
        raise TypeError(f"Expected a region; got {type(region).__name__}. Use cutplane.region_of(model).")


def rows_of(parts: Parts) -> linear_model.LinearModel:
    """A region's inequalities, scaled for a solver."""
    return linear_model.of(parts).rescaled()


def about_label(region: Region) -> list[str]:
    """The line that names its class in a file, if it has one."""
    return [] if region.label is None else [f"The class inside is {quoted(region.label)}."]


def quoted(value: Any) -> str:
    """JSON in ASCII that cannot end, nest or continue a comment in any of the formats."""
    text = json.dumps(value, default=str).replace("*", r"\u002a")
    while "??" in text:  # a trigraph could continue a comment
        text = text.replace("??", r"?\u003f")
    return text
