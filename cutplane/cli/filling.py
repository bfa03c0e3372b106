"""A sample's encoders, applied to every batch of a long table."""

import warnings
from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cutplane.arrays import Floats
from cutplane.cli.batches import Batch, Batches, every_row
from cutplane.cli.encoding import encoders_for, feature_names
from cutplane.region.text import counted

SHOWN_LEVELS = 3


class Filling(NamedTuple):
    """Fitted encoders, and what they learned. Applying that to a category's codes spares a look at each row's text."""

    encoders: list[Any]
    names: list[str]  # of the features
    medians: dict[str, float]
    commonest: dict[str, str]
    levels: dict[str, list[str]]

    @classmethod
    def of(cls, sample: pd.DataFrame) -> "Filling":
        """It fills gaps even if the sample has none, since other rows may."""
        texts = sample.select_dtypes(object)
        medians = sample.drop(columns=texts.columns).median().to_dict()
        commonest = {name: column.mode()[0] for name, column in texts.items()}
        levels = {name: sorted(column.dropna().unique()) for name, column in texts.items()}
        [encoder] = encoders_for(sample.reindex([*sample.index, -1]))  # the added row is all gaps
        # One row of the fillers teaches it the same as the sample would, without an indicator for each row and level.
        encoder.fit(pd.DataFrame([medians | commonest], columns=sample.columns).astype(sample.dtypes))
        return cls([encoder], feature_names(sample), medians, commonest, levels)

    def features(self, X: pd.DataFrame) -> Floats:
        """What the encoders would give for a batch. A level that the sample missed has no indicator."""
        blocks = [X[list(self.medians)].fillna(self.medians).to_numpy(dtype=np.float64)]
        for name, levels in self.levels.items():
            spellings = [*X[name].cat.categories, self.commonest[name]]  # a gap's code is -1
            places = pd.Index(levels).get_indexer(spellings)[X[name].cat.codes]
            blocks.append(places[:, None] == np.arange(len(levels)))
        return np.hstack(blocks)

    def checked(self, batches: Batches) -> "Filling":
        """Tell of the whole table's gaps and missed levels. As in memory, clean numbers get no encoder."""
        found = batches.each(self._unusual, every_row)
        gaps = pd.DataFrame([each for each, _ in found]).sum()
        for name, count in gaps[gaps > 0].items():
            filler = f"{self.medians[name]:.6g}" if name in self.medians else repr(self.commonest[name])
            warnings.warn(f"Column {name!r}: over all the rows, {filler} fills {counted(count, 'gap')}.", stacklevel=1)
        for name in self.levels:
            missed: Counter[str] = Counter()
            for _, by_column in found:
                missed.update(by_column[name])
            if missed:
                _warn_of_missed(name, missed)
        return self if self.levels or gaps.any() else self._replace(encoders=[])

    def _unusual(self, batch: Batch) -> tuple[Any, dict[str, dict[str, int]]]:
        missed = {}
        for name, levels in self.levels.items():
            counts = batch.X[name].value_counts()
            missed[name] = counts[~counts.index.isin(levels)].to_dict()
        return batch.X.isna().sum(), missed


def _warn_of_missed(name: str, missed: Counter[str]) -> None:
    examples = ", ".join(repr(level) for level, _ in missed.most_common(SHOWN_LEVELS))
    warnings.warn(
        f"Column {name!r}: the sample missed {counted(len(missed), 'level')} in {counted(missed.total(), 'row')}, "
        f"such as {examples}. Those rows are fitted with none of the column's levels.",
        stacklevel=1,
    )
