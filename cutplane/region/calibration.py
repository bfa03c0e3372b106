"""A boundary moved to a guaranteed rate of errors, on outsiders or on insiders."""

import math
from numbers import Real

import numpy as np
import scipy.stats

from cutplane.arrays import Bools, Floats
from cutplane.region.form import Form
from cutplane.schema.coordinates import Points
from cutplane.schema.features import Features

NO_FACET = "The region has no facet to move. Hard limits, from clip and &, move only with keep_box=False."
LEAN = 0.5  # a fit favours its commoner class, and may hold up to about 3/4 of a very rare one's rows on the wrong side


def excluding(form: Form, held: Bools, outsiders: Floats, rate: float, confidence: float) -> Form:
    """The widest shift of all but the ``held`` facets that admits at most ``rate`` of future outsiders."""
    admitted = _allowed_errors(len(outsiders), rate, confidence, "outer")
    moving = form._replace(facets=form.facets.take(~held))
    first_refused = float(np.partition(moving.least_violation(outsiders), admitted)[admitted])
    if not np.isfinite(first_refused):
        raise ValueError(NO_FACET)
    shift = math.nextafter(first_refused - moving.relative_rounding * abs(first_refused), -math.inf)
    return _widened(form, held, shift)


def including(form: Form, held: Bools, points: Points, rate: float, confidence: float) -> Form:
    """The tightest such shift that turns away at most ``rate`` of future insiders, counting those that ``held`` do."""
    insiders = points.dense()
    refused = _allowed_errors(len(insiders), rate, confidence, "inner")
    beyond_limits = (form.facets.take(held).highest(insiders) > 0) | ~points.is_known
    if beyond_limits.sum() > refused:
        cause, remedy = "The region's hard limits", "Widen the limits, raise the rate, or pass keep_box=False"
        if np.count_nonzero(~points.is_known) > refused:
            cause, remedy = "Gaps and levels that the fit did not see", "Fit on rows that have them, or raise the rate"
        raise ValueError(
            f"{cause} alone turn away {beyond_limits.sum():,} of the {len(insiders):,} rows, and a rate of {rate:g} "
            f"allows {refused:,}. {remedy}."
        )
    moving = form._replace(facets=form.facets.take(~held))
    violations = np.where(beyond_limits, np.inf, moving.greatest_violation(insiders))
    last_admitted = -float(np.partition(-violations, refused)[refused])
    if not np.isfinite(last_admitted):
        raise ValueError(NO_FACET)
    shift = math.nextafter(last_admitted + moving.relative_rounding * abs(last_admitted), math.inf)
    return _widened(form, held, shift)


def _widened(form: Form, held: Bools, shift: float) -> Form:
    facets = form.facets.raised(np.where(held, 0.0, -shift))
    return form._replace(facets=facets, rivals=form.rivals.raised(-shift))


def _allowed_errors(rows: int, rate: float, confidence: float, side: str) -> int:
    """The most rows that a threshold may get wrong.

    One that errs on k of n has a true rate above ``rate`` with probability at most ``P(Binomial(n, rate) <= k)``.
    That holds for any one function of a row, such as its violation less its own rounding.
    """
    for name, value in (("rate", rate), ("confidence", confidence)):
        if not (isinstance(value, Real) and 0 < value < 1):
            raise ValueError(f"{name} must be a number between 0 and 1; got {value!r}.")
    chances = scipy.stats.binom.cdf(np.arange(rows), rows, rate)
    allowed = int((chances <= 1 - confidence).sum()) - 1
    if allowed < 0:
        needed = max(rows + 1, math.ceil(math.log1p(-confidence) / math.log1p(-rate)))
        raise ValueError(
            f"A rate of {rate:g} with confidence {confidence:g} needs at least {needed} {side} rows; got {rows}."
        )
    return allowed


def doubt_about_outsiders(inside: Bools, features: Features, rate: float) -> str | None:
    """A warning's text, if rows with these verdicts look like the inner class."""
    share = inside.mean()
    if share <= max(_telling_share(features), rate):
        return None
    return (
        f"{share:.0%} of the rows given to calibrate are inside the region, so they look like the inner class. "
        "calibrate takes outsiders, and moves the boundary to keep them out. To limit the insiders that are turned "
        "away (false alarms), use calibrate_inner."
    )


def doubt_about_insiders(inside: Bools, features: Features, rate: float) -> str | None:
    """The same, if they look like the outer class."""
    share = 1 - inside.mean()
    if share <= max(1 - _telling_share(features), rate):
        return None
    return (
        f"{share:.0%} of the rows given to calibrate_inner are outside the region, so they look like the outer class. "
        "calibrate_inner takes insiders, and moves the boundary to let them in. To limit the outsiders that get in, "
        "use calibrate."
    )


def _telling_share(features: Features) -> float:
    """The inner class is expected to have more than this share of its rows inside, and the outer class less."""
    if features.classes is None:
        return 0.5
    return 0.5 + LEAN * (features.classes.inner_share - 0.5)
