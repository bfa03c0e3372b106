"""A budget for false alarms: a boundary placed on inner rows that neither the fit nor the held-out figures use."""

import math
import warnings
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import scipy.stats

from cutplane.messages import Message, Setting
from cutplane.region.parts import AnyRegion
from cutplane.sources import Chunk, MappedSource
from cutplane.sources.sampling import sample_of
from cutplane.workflow.purposes import PARTS, Division, Purpose

CONFIDENCE = 0.95
MOST_ENTRIES = 2 * 10**7  # of the rows that are calibrated on


def check_rate(rate: Any, inner: Any) -> None:
    """Before the table is read."""
    if rate is not None and not (isinstance(rate, Real) and 0 < float(rate) < 1):
        raise ValueError(
            Message(Setting("false_alarms"), f" must be a share between 0 and 1, such as 0.05 for 5%; got {rate}.")
        )
    if rate is not None and inner is None:
        needs = Message(Setting("false_alarms"), " needs ", Setting("inner"))
        raise ValueError(Message(needs, ", to say which class should raise no alarm."))


def rows_aside(division: Division, width: int, rate: float) -> pd.DataFrame:
    """The rows to calibrate on, of so many features. Copies count once, since they are no new evidence."""
    aside = division.of(Purpose.ASIDE)
    sample = sample_of(MappedSource(aside, _unweighted, aside.template), MOST_ENTRIES // width)
    X = sample.X[~sample.origins["keys"].duplicated().to_numpy()]
    needed = np.ceil(math.log1p(-CONFIDENCE) / math.log1p(-rate))
    if len(X) >= needed:
        return X
    remedy = "Add rows"
    if len(X):
        least_rate = math.ceil(1e4 * (1 - (1 - CONFIDENCE) ** (1 / len(X)))) / 1e4
        remedy += f", or raise the rate to {least_rate:g}"
    cause = (
        f" needs {needed:,.0f} rows of class {division.plan.inner!r} that the fit does not see, and {len(X):,} can be "
        f"set aside. That takes at least {needed * PARTS:,.0f} such rows in the table. {remedy}."
    )
    raise ValueError(Message(Setting("false_alarms", rate), cause))


def _unweighted(chunk: Chunk) -> Chunk:
    return chunk._replace(weights=None)


def calibrated(region: AnyRegion, X_inner: pd.DataFrame, rate: float) -> AnyRegion:
    """With its boundary moved to meet the rate."""
    with warnings.catch_warnings(action="ignore"):  # the labels say that these are the right rows
        return region.calibrate_inner(X_inner, rate, CONFIDENCE)


def claim(rate: float, inner: Any, counts: pd.DataFrame, is_random: bool, is_weighted: bool) -> str:
    """What is known of the false alarms, given the held-out rows' confusion table, without weights."""
    rows = int(counts.loc[inner].sum())
    alarms = rows - int(counts.loc[inner, inner])
    start = f"calibrated: at most {100 * rate:g}% of class {inner}"
    if scipy.stats.binom.sf(alarms - 1, rows, rate) < 1 - CONFIDENCE:
        cause = f"{alarms / rows:.1%} of the held-out inner rows raise an alarm, above "
        reason = ". The rate holds only for rows like those set aside, and these may differ, by drift or by group."
        warnings.warn(Message(cause, Setting("false_alarms", rate), reason), stacklevel=1)
        return f"{start} among the rows set aside raises an alarm, but {alarms / rows:.1%} of the held-out ones do"
    if not is_random:
        return f"{start} among the rows set aside raises an alarm; new groups or later rows may raise more"
    return f"{start} raises an alarm, with {CONFIDENCE:.0%} confidence{', counting rows and not weights' * is_weighted}"
