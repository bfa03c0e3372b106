"""The region that a picture is of."""

from typing import Any

from cutplane.estimators.base.groups import GroupClassifier
from cutplane.folding.regions import region_of
from cutplane.folding.trace import steps_of
from cutplane.region.base import Region


def has_many_regions(model: Any) -> bool:
    """Whether it has more than two classes, so that no one region gives its verdicts."""
    return len(getattr(model, "classes_", ())) > 2


def region_to_draw(model: Any) -> Region:
    """A region itself, or a model's. A union of two classes is told by its first class's."""
    if isinstance(model, Region):
        return model
    _, last = steps_of("", model)[-1]
    if has_many_regions(model):
        raise ValueError(
            "The model has a region for each class. To draw one, pass cutplane.region_of(model, label), "
            f"with a label from {model.classes_.tolist()[:30]}."
        )
    if isinstance(last, GroupClassifier) and hasattr(last, "classes_"):
        return region_of(model, last.classes_.tolist()[0])
    return region_of(model)
