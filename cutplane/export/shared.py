"""What the formats share."""

import json
from typing import Any

from cutplane.region.base import Region
from cutplane.region.optimize import linear_model
from cutplane.region.parts import features_of, form_of


def check_region(region: Any) -> None:
    """Point the way for someone who passes the model instead."""
    if not isinstance(region, Region):
        raise TypeError(f"Expected a region; got {type(region).__name__}. Use cutplane.region_of(model).")


def rows_of(region: Region) -> linear_model.LinearModel:
    """Its inequalities, scaled for a solver."""
    return linear_model.of(form_of(region), features_of(region)).rescaled()


def quoted(value: Any) -> str:
    """JSON in ASCII that cannot end, nest or continue a comment in any of the formats."""
    return json.dumps(value, default=str).replace("*", r"\u002a").replace("??", r"?\u003f").replace("??", r"?\u003f")
