"""A second row of headings, such as units or a survey's "Response", which must not be taken for data."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cutplane.messages import Message, Setting
from cutplane.tables import cells

COMPARED_ROWS = 1000
ROWS_PER_LEVEL = 10  # in a column whose levels are as common as this, a lone one stands out
FEWEST_LONE = 2  # where no column holds numbers


def check_first_row(
    frame: pd.DataFrame, numbers: Sequence[int], texts: Sequence[int], notation: cells.Notation
) -> None:
    """Refuse it if it has words and no number above columns of numbers, or only levels that no other row has."""
    head = frame.head(COMPARED_ROWS)
    if len(head) > 1 and (_stands_above_numbers(head, numbers, notation) if numbers else _has_lone_levels(head, texts)):
        firsts = [_first_text(head[place]) for place in (numbers or texts)[:4]]
        shown = [text.strip()[: cells.SHOWN_LENGTH] for text in firsts]
        cause = (
            f"line {head.index[0]} holds {shown}, and seems to be a second row of headings. Delete it, or skip it with "
        )
        raise ValueError(Message(cause, Setting("skip_rows", 1), ", which counts the rows below the header"))


def _first_text(column: pd.Series) -> str:
    return cells.as_text(column.iloc[0])


def _stands_above_numbers(head: pd.DataFrame, numbers: Sequence[int], notation: cells.Notation) -> bool:
    has_a_word = False
    for place in numbers:
        values, words, _ = cells.parsed(head[place], notation)
        bare = _first_text(head[place]).strip(" -+<>$€£")
        is_slip = words[0] and bare[:1].isdigit()
        if is_slip or not np.isnan(values[0]):
            return False
        has_a_word |= bool(words[0] and not words[-1])
    return has_a_word


def _has_lone_levels(head: pd.DataFrame, texts: Sequence[int]) -> bool:
    are_lone = []
    for place in texts:
        codes, levels = cells.distinct(head[place])
        if levels[codes[0]].strip() and len(levels) * ROWS_PER_LEVEL <= len(head):
            are_lone.append((codes == codes[0]).sum() == 1)
    return len(are_lone) >= FEWEST_LONE and all(are_lone)
