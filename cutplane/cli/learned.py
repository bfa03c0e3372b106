"""The steps of ``fit`` that do not depend on how the rows are held: naming the classes, and making the model file."""

import argparse
from collections import Counter
from typing import Any, NamedTuple

from sklearn.pipeline import make_pipeline

from cutplane.cli.encoding import with_gap_markers
from cutplane.folding.regions import region_of
from cutplane.region.io import storage
from cutplane.region.parts import AnyRegion, parts_of
from cutplane.tables.opening import Table

FEWEST_ROWS = 4  # of a class: one to hold out, and one for each fold


class Learned(NamedTuple):
    """A fit, with its regions in the table's units."""

    estimator: Any
    labels: list[str]  # the inner one first
    regions: list[AnyRegion]  # one for two classes, and otherwise one for each


def classes_of(counts: Counter[str], inner: str | None) -> dict[str, str]:
    """The class of each label, given their counts of rows. With an inner one, all the others become one class."""
    merges = inner is not None and len(counts) > 2
    classes = {label: f"not {inner}" if merges and label != inner else label for label in counts}
    sizes: Counter[str] = Counter()
    for label, count in counts.items():
        sizes[classes[label]] += count
    rarest = min(sorted(sizes), key=sizes.__getitem__)
    if len(sizes) < 2:
        raise ValueError(f"Every row has the label {rarest!r}. A fit needs at least two classes.")
    if sizes[rarest] < FEWEST_ROWS:
        raise ValueError(
            f"Class {rarest!r}, one of {len(sizes)}, has only {sizes[rarest]} of the "
            f"{FEWEST_ROWS} rows that a class needs. Correct that label, or check --target."
        )
    return classes


def learned_from(final: Any, encoders: list[Any], inner: str | None) -> Learned:
    """Given a fitted estimator, and the fitted steps that made its features."""
    labels = list(final.classes_)
    first = inner
    if first is None and len(labels) == 2:
        first = getattr(final, "inner_class_", None)  # a union has none
    labels.sort(key=lambda label: label != first)
    with_regions = labels if len(labels) > 2 else labels[:1]
    model = make_pipeline(*encoders, final)
    return Learned(final, labels, [region_of(model, label) for label in with_regions])


def save(learned: Learned, table: Table, arguments: argparse.Namespace) -> None:
    """Write the model file."""
    regions = [parts_of(region) for region in learned.regions]
    regions = [parts._replace(features=with_gap_markers(parts.features, arguments.gaps)) for parts in regions]
    chose_side = arguments.inner is None and len(regions) == 1
    storage.write(arguments.output, storage.Record(regions, tuple(learned.labels), table.target, chose_side))
