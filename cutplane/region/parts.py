"""The way into a region for the rest of cutplane: what it is made of, and a region made of those.

A ``Form`` is its formula, and ``Features`` are its coordinates. Neither is public.
"""

from cutplane.region.base import Region
from cutplane.region.form import Form, kind_of
from cutplane.region.lifted import LiftedRegion
from cutplane.region.polytope import Polytope
from cutplane.region.union import UnionRegion
from cutplane.schema.features import Features

AnyRegion = Polytope | UnionRegion | LiftedRegion
KINDS: dict[str, type[AnyRegion]] = {"polytope": Polytope, "union": UnionRegion, "lifted": LiftedRegion}


def form_of(region: Region) -> Form:
    """Its formula."""
    return region._form


def features_of(region: Region) -> Features:
    """Its coordinates."""
    return region._features


def region_from(form: Form, features: Features) -> AnyRegion:
    """Of the kind that the form is."""
    return KINDS[kind_of(form)]._of(form, features)
