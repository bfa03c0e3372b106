"""The regions in a model file."""

from os import PathLike
from typing import Any

from cutplane.region.io import storage
from cutplane.region.parts import AnyRegion, assembled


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
        if len(record.regions) > 1:
            raise ValueError(f"{path} holds a region for each class, so label must be one of {record.labels}.")
        return assembled(record.regions[0])
    by_text = {str(name): region for name, region in labelled_regions(record).items()}
    if str(label) not in by_text:
        raise ValueError(f"{path} holds no region for the label {label!r}, only for {list(by_text)[:30]}.")
    return by_text[str(label)]


def labelled_regions(record: storage.Record) -> dict[Any, AnyRegion]:
    """By label. Of two classes, the outer one has a region too if the inner one's is a union."""
    found = list(record.regions)
    form, features, _ = found[0]
    is_union = form.own.size and not form.facets.size  # what plain facets leave out is no such union
    if len(found) == 1 and is_union and record.labels:
        swapped = form._replace(own=form.rivals, rivals=form.own)
        other = 0 if features.classes is None or features.classes.inside else 1
        found.append(found[0]._replace(form=swapped, features=features.holding(other, record.labels[1])))
    return {parts.features.label: assembled(parts) for parts in found if parts.features.label is not None}
