"""The class that a model file gives each row."""

from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.region.classes import class_scores
from cutplane.region.io.storage import Record
from cutplane.region.table.contributions import NO_EVIDENCE


class Judged(NamedTuple):
    """Of some rows."""

    chosen: Ints  # a place among the labels, or -1 for no verdict
    scores: Floats  # for each region, its violation negated
    lacking: Ints  # the column without evidence, or -1


def verdicts_of(record: Record, X: Any) -> Judged:
    """With one region, the first label is inside. With more, the least violated one wins."""
    points = record.regions[0].features.points(X)
    scores = class_scores([parts.form for parts in record.regions], points.values)
    scores[~points.is_known] = -NO_EVIDENCE
    if len(record.regions) > 1:
        chosen = scores.argmax(axis=1)
    else:
        is_outside = scores[:, 0] < 0
        chosen = is_outside.astype(np.int64)
    return Judged(np.where(points.is_known, chosen, -1), scores, points.lacking)
