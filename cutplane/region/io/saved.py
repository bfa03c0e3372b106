"""The regions in a model file."""

from os import PathLike
from typing import Any

from cutplane.region.base import Region
from cutplane.region.io import storage
from cutplane.region.lifted import LiftedRegion
from cutplane.region.polytope import Polytope
from cutplane.region.union import UnionRegion

KINDS: dict[str, type[Region]] = {kind._kind: kind for kind in (Polytope, UnionRegion, LiftedRegion)}


def load(path: str | PathLike[str], label: Any = None) -> Any:
    """Read any region written by ``save`` or by ``cutplane fit``.

    Parameters
    ----------
    path : str or path
    label : optional
        The class whose region is wanted, which a file of several classes needs. It is compared as text.
    """
    record = storage.read(path)
    if label is None:
        if len(record.forms) > 1:
            raise ValueError(f"{path} holds a region for each class, so label must be one of {record.labels}.")
        return regions(record)[0]
    by_label = labelled_regions(record)
    if str(label) not in by_label:
        raise ValueError(f"{path} holds no region for the label {label!r}, only for {list(by_label)[:30]}.")
    return by_label[str(label)]


def regions(record: storage.Record) -> list[Region]:
    """Those that the file lists."""
    return [KINDS[storage.kind_of(form)]._of(form, record.features) for form in record.forms]


def labelled_regions(record: storage.Record) -> dict[str, Region]:
    """By label. Of two classes, the outer one has a region too if the inner one's is a union."""
    found = regions(record)
    if len(found) == 1 and isinstance(found[0], UnionRegion):
        found += found[0]._others()
    return dict(zip(record.labels or (), found, strict=False))
