"""The warnings that a fit ends with."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from cutplane.arrays import Bools, Floats
from cutplane.messages import Message, Phrase, Remedies, Setting
from cutplane.solver.core.coded import dense
from cutplane.solver.core.loop import Outcome
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.stopping import StopRule

UNEVEN_SCALES = 1e3  # features whose spreads differ by more than this, or are this far from 1, slow a fit down
SMALL_SCALE = 0.1  # features that all spread less than this need a far larger C than usual
SPREAD_ROWS = 10_000
ROUNDING = 1e-9  # of a share of the rows
RARE = 0.6  # a class that weighs less than this share of the largest

BALANCED = Setting("class_weight", "balanced")


def unfinished_message(outcome: Outcome, stop: StopRule, X: Floats, is_unscaled: bool) -> Message:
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
    remedies = Remedies(remedy, ["lower ", Setting("C")])
    return Message("Stopped ", place, gap, remedies, _about_scale(X, 0.0) if is_unscaled else "")


def poor_fit(
    estimator: Any,
    rows: Rows,
    right: Bools,
    outweighed: int | None = None,
    better_inside: Callable[[], int | None] = lambda: None,
) -> list[Warning]:
    """A warning, if the model loses to a constant guess or loses most of a class, on its own training rows.

    The likeliest remedy comes first. ``outweighed`` is the inner class of a model with a facet for each outer row,
    whose norms only a large C outweighs. ``better_inside`` gives the place of a class that should be inside instead.
    It costs a fit, so it is asked last.
    """
    labels = estimator.classes_.tolist()
    kept = np.bincount(rows.labels, rows.copies * right) / np.bincount(rows.labels, rows.copies)
    lost = kept.argmin()
    cause = below_guess(estimator, rows, right)
    if kept[lost] >= 0.5 and not cause:
        return []
    if kept[lost] < 0.5:
        cause += f"At C={estimator.C:g} the model keeps only {kept[lost]:.0%} of the training rows of class "
        cause += f"{labels[lost]!r}."
    cause = cause.strip()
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
        inner = Setting("inner", labels[other])
        cause = Message(cause, " The wrong class seems to be inside the region, so pass ", inner, " first.")
        advice = Message(Remedies(["failing that, ", *larger, " or ", BALANCED]))
    scale = _about_scale(rows.X, SMALL_SCALE) if estimator.standardize is False else ""
    return [UserWarning(Message(cause, scale, advice))]


def below_guess(estimator: Any, rows: Rows, right: Bools) -> str:
    """A sentence, if always guessing the commonest class gets more right. Class weights ask for another measure."""
    sizes = np.bincount(rows.labels, rows.copies)
    accuracy = float(rows.copies @ right / sizes.sum())
    guessed = sizes.max() / sizes.sum()
    if accuracy >= guessed - ROUNDING or not np.allclose(rows.costs, rows.copies):
        return ""
    commonest = estimator.classes_.tolist()[sizes.argmax()]
    return (
        f"The model does worse on its own training rows than always guessing {commonest!r}: {1 - accuracy:.2%} errors "
        f"against {1 - guessed:.2%}. "
    )


def below_guess_warning(estimator: Any, rows: Rows, right: Bools) -> list[Warning]:
    """The same as a warning."""
    cause = below_guess(estimator, rows, right).strip()
    remedies = Remedies(["try another ", Setting("C")], ["a model that can bend more"])
    return [UserWarning(Message(cause, remedies))] if cause else []


def _about_scale(X: Floats, small: float) -> str:
    """A sentence, if the features' scale is likely to be the trouble: if it is very uneven, or all are this small."""
    spreads = dense(X[:: 1 + len(X) // SPREAD_ROWS]).std(axis=0)
    spreads = spreads[spreads > 0]
    if not len(spreads):
        return ""
    uneven = max(spreads.max(), 1.0) > UNEVEN_SCALES * min(spreads.min(), 1.0)
    if spreads.max() >= small and not uneven:
        return ""
    cause = (
        f" The likely cause is feature scale: standard deviations run from {spreads.min():.1e} to {spreads.max():.1e}."
    )
    return Message(cause, Remedies(["pass ", Setting("standardize", "auto")], ["look for extreme values"]))


def with_unfinished_pruning(notices: list[Warning], stop: StopRule) -> list[Warning]:
    """One warning for all that the time limit cut short."""
    message = " Pruning was cut short, so the region may keep facets that it does not need."
    if notices:
        return [ConvergenceWarning(Message(notices[0].args[0], message))]
    return [ConvergenceWarning(f"The solve finished within the {stop.time_limit:g} s time limit.{message} Raise it.")]


def second_inside(classes: Any) -> list[Warning]:
    """The notice that the default has put the second label inside."""
    first, second = classes.tolist()
    cause = f"Class {second!r} is inside the region, since it fits there clearly better than {first!r}."
    return [UserWarning(Message(cause, " To settle that yourself, pass ", Setting("inner", second), "."))]


def long_fit(seconds: float, n_facets: int | None) -> Warning:
    """The notice at the start of one."""
    cause = f"This fit may take {round(seconds / 60)} min or so on two cores"
    limit: Phrase = ["set ", Setting("time_limit")]
    if n_facets is None:
        quicker: Phrase = ["for a far quicker one, pass ", Setting("n_facets", 8)]
        return UserWarning(Message(cause, ", since every outer row gets a facet.", Remedies(quicker, limit)))
    return UserWarning(Message(cause, ".", Remedies(["for a quicker one, lower ", Setting("n_facets")], limit)))
