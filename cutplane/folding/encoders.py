"""What a fitted ``OneHotEncoder`` does to one column."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.preprocessing import OneHotEncoder

from cutplane.schema.columns import NAN_LEVEL, NO_LEVEL, Category

REJECTIONS = ValueError, TypeError  # how scikit-learn's steps refuse a table


def refusal(name: str, step: Any, reason: str = "") -> ValueError:
    """For a step that is not affine in a table's numbers and indicators."""
    allowed = (
        "only scalers without clipping, SimpleImputer, OneHotEncoder, PCA, feature selectors and ColumnTransformer can"
    )
    return ValueError(f"Step {name!r} ({type(step).__name__}) cannot be folded into the region: {reason or allowed}.")


def category_of(name: str, step: OneHotEncoder, place: int, column: str, gap: Any) -> tuple[Category, Any]:
    """Its description, and the matrix from an indicator for each level to the encoder's outputs.

    ``gap`` is what an earlier imputer did to the column, if any.
    """
    levels = [level.item() if isinstance(level, np.generic) else level for level in step.categories_[place]]
    if not all(isinstance(level, str | int | float | None) for level in levels):
        raise refusal(name, step, f"the levels of {column!r} are neither text nor numbers")
    if NAN_LEVEL in levels and _position(levels, np.nan) is not None:
        reason = f"{column!r} has both gaps and the text {NAN_LEVEL!r}. Fill the gaps, or rename that level"
        raise refusal(name, step, reason)
    infrequent = getattr(step, "infrequent_categories_", None)
    merged = infrequent[place] if infrequent else None
    rare = np.array([merged is not None and _position(list(merged), level) is not None for level in levels])
    outputs = np.where(rare, (~rare).sum(), (~rare).cumsum() - 1)  # the rare levels share the last one
    inputs = np.arange(len(levels))
    matrix = sp.csr_array((np.ones(len(levels)), (outputs, inputs)))
    dropped = None if step.drop_idx_ is None or step.drop_idx_[place] is None else int(step.drop_idx_[place])
    if dropped is not None:
        matrix = matrix[np.delete(np.arange(matrix.shape[0]), outputs[dropped])]

    unknown = None if step.handle_unknown == "error" else NO_LEVEL
    if unknown is not None and rare.any() and _takes_unknown_as(step, place, levels, levels[rare.argmax()]):
        unknown = int(rare.argmax())
    fill = _position(levels, np.nan)
    if gap is not None:
        if fill is not None:
            raise refusal(name, step, f"{column!r} has two kinds of gap, of which only one is filled")
        fill = _position(levels, gap.fill)
    named = tuple(NAN_LEVEL if level != level else level for level in levels)
    markers = gap.markers if gap else ()
    if fill is not None and levels[fill] == NAN_LEVEL:  # tells this text from the name of a level of gaps
        markers += (NAN_LEVEL,)
    return Category(column, named, dropped, fill, unknown, markers), matrix


def unknown_level(levels: Sequence[Any]) -> Any:
    """A value of their type that is none of them."""
    if any(isinstance(level, str) for level in levels):
        return max((level for level in levels if isinstance(level, str)), key=len) + " (unknown)"
    return next(number for number in range(len(levels) + 1) if number not in levels)


def _takes_unknown_as(step: OneHotEncoder, place: int, levels: list[Any], rare: Any) -> bool:
    """Whether an unknown level counts as this rare one."""
    if step.handle_unknown != "warn":
        return bool(step.handle_unknown == "infrequent_if_exist")
    # What "warn" does depends on the version of scikit-learn, so the encoder is asked.
    columns = [pd.Series(each[[0, 0]], dtype=each.dtype) for each in step.categories_]
    columns[place] = pd.Series([rare, unknown_level(levels)], dtype=object)
    table = pd.concat(columns, axis=1, keys=getattr(step, "feature_names_in_", None))
    with warnings.catch_warnings(action="ignore"):
        outputs = step.transform(table)
    first, second = outputs.toarray() if sp.issparse(outputs) else np.asarray(outputs)
    return bool((first == second).all())


def _position(levels: list[Any], value: Any) -> int | None:
    alike = (level == value or (level != level and value != value) for level in levels)
    return next((place for place, same in enumerate(alike) if same), None)
