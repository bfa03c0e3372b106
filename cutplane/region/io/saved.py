"""The regions in a model file."""

from os import PathLike
from typing import Any

from cutplane.region.io import storage
from cutplane.region.parts import AnyRegion, region_from


def load(path: str | PathLike[str], label: Any = None) -> AnyRegion:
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


def regions(record: storage.Record) -> list[AnyRegion]:
    """Those that the file lists."""
    if len(record.forms) == 1:
        return [region_from(record.forms[0], record.features)]
    return [region_from(form, record.features.holding(place)) for place, form in enumerate(record.forms)]


def labelled_regions(record: storage.Record) -> dict[str, AnyRegion]:
    """By label. Of two classes, the outer one has a region too if the inner one's is a union."""
    found = regions(record)
    form = record.forms[0]
    if len(found) == 1 and form.own.size and not form.facets.size:  # what plain facets leave out is no such union
        swapped = form._replace(own=form.rivals, rivals=form.own)
        classes = record.features.classes
        other = 0 if classes is None or classes.inside else 1
        found.append(region_from(swapped, record.features.holding(other)))
    return dict(zip(record.labels or (), found, strict=False))
