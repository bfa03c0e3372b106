"""``fit --false-alarms``: a boundary placed on inner rows that neither the fit nor the held-out figures use."""

import argparse
import math
import warnings
from typing import Any

import numpy as np
import pandas as pd
import scipy.stats

from cutplane.arrays import Ints
from cutplane.cli.reporting import Outcomes
from cutplane.cli.splitting import HELD_OUT, Split, Splitter
from cutplane.region.parts import AnyRegion

CONFIDENCE = 0.95
SET_ASIDE = HELD_OUT / (1 - HELD_OUT)  # of the rows that are not held out, which makes it as many again


def check_rate(arguments: argparse.Namespace) -> None:
    """Before the table is read."""
    rate = arguments.false_alarms
    if rate is None:
        return
    if not 0 < rate < 1:
        raise ValueError(f"--false-alarms must be a share between 0 and 1, such as 0.05 for 5%; got {rate:g}.")
    if arguments.inner is None:
        raise ValueError("--false-alarms needs --inner, to say which class should raise no alarm.")


def set_aside(y: Any, rows: Ints, splitter: Splitter, inner: str, rate: float) -> Split:
    """Of these rows, those to fit, and the inner ones to calibrate on."""
    fitted, aside = (rows[part] for part in splitter.take(rows).hold_out(y[rows], SET_ASIDE))
    is_inner = y[aside] == inner
    if splitter.is_random:  # the outer rows are often scarce, and they say nothing about the inner ones set aside
        fitted = np.r_[fitted, aside[~is_inner]]
    check_enough(int(is_inner.sum()), inner, rate)
    return fitted, aside[is_inner]


def check_enough(count: int, inner: str, rate: float) -> None:
    """Of the inner rows that are set aside."""
    needed = np.ceil(math.log1p(-CONFIDENCE) / math.log1p(-rate))
    if count >= needed:
        return
    remedy = "Add rows"
    if count:
        least_rate = math.ceil(1e4 * (1 - (1 - CONFIDENCE) ** (1 / count))) / 1e4
        remedy += f", or raise the rate to {least_rate:g}"
    raise ValueError(
        f"--false-alarms {rate:g} needs {needed:,.0f} rows of class {inner!r} that the fit does not see, and "
        f"{count:,} can be set aside. That takes at least {needed / HELD_OUT:,.0f} such rows in the table. {remedy}."
    )


def calibrated(region: AnyRegion, X_inner: pd.DataFrame, rate: float) -> AnyRegion:
    """With its boundary moved to meet the rate."""
    with warnings.catch_warnings(action="ignore"):  # the labels say that these are the right rows
        return region.calibrate_inner(X_inner, rate, CONFIDENCE, keep_box=False)


def print_calibration(arguments: argparse.Namespace, inner: str, fitted: int, aside: int) -> None:
    """Given the counts of rows that the saved region was fitted and calibrated on."""
    percent = 100 * arguments.false_alarms
    print(f"calibrated: at most {percent:g}% of class {inner} raises an alarm, with {CONFIDENCE:.0%} confidence")
    print(f"Saved {arguments.output}, fitted on {fitted:,} rows and calibrated on {aside:,} others.")


def warn_if_exceeded(outcomes: Outcomes, inner: str, rate: float) -> None:
    """Given what the held-out rows are called. An excess that chance explains is passed over."""
    rows = sum(count for (label, _), count in outcomes.items() if label == inner)
    alarms = rows - outcomes[inner, inner]
    if scipy.stats.binom.sf(alarms - 1, rows, rate) < 1 - CONFIDENCE:
        warnings.warn(
            f"{alarms / rows:.1%} of the held-out inner rows raise an alarm, above --false-alarms {rate:g}. The rate "
            "holds only for rows like those it was calibrated on, and these may differ, by drift or by group.",
            stacklevel=1,
        )
