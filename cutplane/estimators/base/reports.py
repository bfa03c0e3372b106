"""The warnings that a fit ends with."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from cutplane.arrays import Bools, Floats
from cutplane.messages import Message, Phrase, Remedies, Setting
from cutplane.solver.core.loop import Outcome
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.stopping import StopRule

UNEVEN_SCALES = 1e3  # features whose spreads differ by more than this, or are this far from 1, slow a fit down
SMALL_SCALE = 0.1  # features that all spread less than this need a far larger C than usual
RARE = 0.6  # a class that weighs less than this share of the largest

SCALER: Phrase = ("put a ", Setting("StandardScaler"), " in front")
STANDARDIZE: Phrase = ("pass ", Setting("standardize", True))
BALANCED = Setting("class_weight", "balanced")


def scalers_for(estimator: Any) -> list[Phrase]:
    """The ways to scale this estimator's features. There are none left if it scales them itself."""
    parameters = estimator.get_params(deep=False)
    if "standardize" not in parameters:
        return [SCALER]
    return [] if parameters["standardize"] else [STANDARDIZE, SCALER]


def unfinished_message(outcome: Outcome, stop: StopRule, X: Floats, scalers: Sequence[Phrase] = (SCALER,)) -> Message:
    """Why a fit stopped short of its tolerance, and what to do about it."""
    rounds = Setting("max_iter", stop.max_iter, otherwise=f"the limit of {stop.max_iter} rounds")
    endings: dict[str, tuple[str, Phrase]] = {
        "max_iter": (Message("at ", rounds), ["raise ", Setting("max_iter")]),
        "time_limit": (f"at the {stop.time_limit or 0:g} s time limit", ["raise ", Setting("time_limit")]),
        "stalled": ("when the gap no longer fell,", ["raise ", Setting("tol")]),
        "solver_failed": (f"when the QP solver failed ({outcome.failure})", ["try another ", Setting("qp_solver")]),
    }
    place, remedy = endings[outcome.status]
    gap = f" with gap {outcome.certificate.gap:.1e} (tol {stop.tol:.0e}). The model is the best one found."
    remedies: list[Phrase] = [remedy, ["lower ", Setting("C")]]
    if scalers:
        remedies.append([Setting("scale the features")])
    return Message("Stopped ", place, gap, Remedies(*remedies), _about_scale(X, 0.0, scalers))


def lost_class(
    rows: Rows,
    right: Bools,
    classes: Any,
    C: float,
    outweighed: int | None = None,
    scalers: Sequence[Phrase] = (SCALER,),
    better_inside: Callable[[], int | None] = lambda: None,
) -> list[Warning]:
    """A warning, if the model gets most of some class's own training rows wrong. The likeliest remedy comes first.

    ``outweighed`` is the inner class of a model with a facet for each outer row, whose norms only a large C outweighs.
    ``better_inside`` gives the place of a class that should be inside instead. It costs a fit, so it is asked last.
    """
    kept = np.bincount(rows.labels, rows.copies * right) / np.bincount(rows.labels, rows.copies)
    lost = kept.argmin()
    if kept[lost] >= 0.5:
        return []
    cause = (
        f"At C={C:g} the model keeps only {kept[lost]:.0%} of the training rows of class {classes.tolist()[lost]!r}."
    )
    larger: Phrase = ["use a larger ", Setting("C")]
    tuned: Phrase = ["try PolytopeSolverCV with ", Setting("scoring", "balanced_accuracy")]
    advice = Message(Remedies([*larger, " or ", BALANCED], tuned))
    costs = np.bincount(rows.labels, rows.costs)
    if costs[lost] < RARE * costs.max() and lost != outweighed:
        advice = Message(
            " That class is rare, so use ", BALANCED, " first.", Remedies(["failing that, ", *larger], tuned)
        )
    other = better_inside()
    if other is not None:
        inner = Setting("inner", classes.tolist()[other])
        cause = Message(cause, " The wrong class seems to be inside the region, so pass ", inner, " first.")
        advice = Message(Remedies(["failing that, ", *larger, " or ", BALANCED]))
    return [UserWarning(Message(cause, _about_scale(rows.X, SMALL_SCALE, scalers), advice))]


def _about_scale(X: Floats, small: float, scalers: Sequence[Phrase]) -> str:
    """A sentence, if the features' scale is likely to be the trouble: if it is very uneven, or all are this small."""
    spreads = X.std(axis=0)
    spreads = spreads[spreads > 0]
    if not len(spreads) or not scalers:
        return ""
    uneven = max(spreads.max(), 1.0) > UNEVEN_SCALES * min(spreads.min(), 1.0)
    if spreads.max() >= small and not uneven:
        return ""
    cause = (
        f" The likely cause is feature scale: standard deviations run from {spreads.min():.1e} to {spreads.max():.1e}."
    )
    return Message(cause, Remedies(*scalers, ["look for extreme values"]))


def with_unfinished_pruning(notices: list[Warning], stop: StopRule) -> list[Warning]:
    """One warning for all that the time limit cut short."""
    message = " Pruning was cut short, so the region may keep facets that it does not need."
    if notices:
        return [ConvergenceWarning(Message(notices[0].args[0], message))]
    return [ConvergenceWarning(f"The solve finished within the {stop.time_limit:g} s time limit.{message} Raise it.")]


def false_inside(inner: Any, classes: Any) -> list[Warning]:
    """A warning, if the default has put the label False inside."""
    if inner is not None or not all(isinstance(label, bool | np.bool_) for label in classes):
        return []
    message = (
        "The labels are True and False, and by default the first class, False, is inside the region. Pass inner=True "
        "for a region where the label holds, or inner=False to keep this one."
    )
    return [UserWarning(message)]
