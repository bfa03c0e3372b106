"""A region's weights as a DataFrame, and as a table in a notebook."""

import html

import numpy as np
import pandas as pd

from cutplane.arrays import Floats
from cutplane.region.form import Scores
from cutplane.schema.features import Features

SHOWN_ROWS = 40  # about a screenful
SHOWN_COLUMNS = 24  # likewise
NAME_LENGTH = 40  # a longer heading would push the other columns out of sight


def weight_table(weights: Floats, constants: Floats, features: Features, heading: str) -> pd.DataFrame:
    """A column for each feature, weighed gap and knot, and then the constants, under a heading of their own."""
    layout = features.layout
    names = [*features.labels, *(f"missing({layout.columns[place].name})" for place in layout.weighed)]
    names += [f"{features.labels[bend.feature]}@{knot:.6g}" for bend in layout.bends for knot in bend.curve.knots[1:]]
    while heading in names:
        heading += "_"
    return pd.DataFrame(np.c_[weights, constants], columns=[*names, heading])


def score_table(features: Features, **parts: Scores) -> pd.DataFrame:
    """A row for each score, indexed by its part and its number within that."""
    tables = {part: weight_table(*scores, features, "bias") for part, scores in parts.items() if scores.size}
    return pd.concat(tables, names=["part", "score"])


def html_table(table: pd.DataFrame, kind: str, features: Features, inside: str) -> str:
    """The ends of a large table, and all of a small one. pandas escapes the names."""
    body = table.rename(columns=_cut).to_html(
        max_rows=SHOWN_ROWS,
        max_cols=SHOWN_COLUMNS,
        float_format="{:.6g}".format,
        show_dimensions="truncate",
        classes=["tex2jax_ignore", "mathjax_ignore"],  # or a notebook would typeset a name with dollar signs
    )
    holding = "" if features.label is None else f" for class {html.escape(repr(features.label), quote=False)}"
    return f'<div><p class="tex2jax_ignore mathjax_ignore">{kind}{holding}: inside, {inside}.</p>{body}</div>'


def _cut(name: str) -> str:
    """From the middle, since the levels of one category differ only at the end."""
    if len(name) <= NAME_LENGTH:
        return name
    half = NAME_LENGTH // 2
    return f"{name[: half - 1]}…{name[-half:]}"
