"""What the formats share."""

import json
from typing import Any

from cutplane.region.polytope import Polytope


def check_polytope(polytope: Any) -> None:
    """Point the way for someone who passes the model instead."""
    if not isinstance(polytope, Polytope):
        raise TypeError(f"Expected a Polytope; got {type(polytope).__name__}. Use cutplane.polytope_of(model).")


def quoted(name: str) -> str:
    """A JSON string in ASCII that cannot end, nest or continue a comment in any of the formats."""
    return json.dumps(name).replace("*", r"\u002a").replace("??", r"?\u003f").replace("??", r"?\u003f")
