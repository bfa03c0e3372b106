"""The way into a region for the rest of cutplane: what it is made of, and a region made of those.

A ``Form`` is its formula, and ``Features`` are its coordinates. Neither is public.
"""

from cutplane.region.base import Region
from cutplane.region.curved import CurvedRegion
from cutplane.region.form import Form, Parts
from cutplane.region.lifted import LiftedRegion
from cutplane.region.polytope import Polytope
from cutplane.region.union import UnionRegion
from cutplane.schema.features import Features

AnyRegion = Polytope | UnionRegion | LiftedRegion | CurvedRegion
KINDS: dict[str, type[AnyRegion]] = {
    "polytope": Polytope,
    "union": UnionRegion,
    "lifted": LiftedRegion,
    "curved": CurvedRegion,
}


def form_of(region: Region) -> Form:
    """Its formula."""
    return region._form


def features_of(region: Region) -> Features:
    """Its coordinates."""
    return region._features


def parts_of(region: Region) -> Parts:
    """Both, and which facets are hard limits."""
    return region._parts


def assembled(parts: Parts) -> AnyRegion:
    """The region of the kind that these parts make."""
    return KINDS[parts.kind]._of(parts)


def region_from(form: Form, features: Features) -> AnyRegion:
    """The same, without hard limits."""
    return assembled(Parts.learned(form, features))
