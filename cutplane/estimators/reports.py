"""What a fit tells its user: a progress bar while it runs, and warnings when it ends."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from cutplane.arrays import Bools, Floats
from cutplane.solver.core.loop import Outcome
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.stopping import Round, StopRule

UNEVEN_SCALES = 1e3  # features whose spreads differ by more than this, or are this far from 1, slow a fit down
SMALL_SCALE = 0.1  # features that all spread less than this need a far larger C than usual
RARE = 0.6  # a class that weighs less than this share of the largest


@contextmanager
def progress_bar(shown: bool, tol: float) -> Iterator[Callable[[Round], None]]:
    """A reporter for the loop. The bar fills as the gap falls from 1 to ``tol``, on a log scale."""
    if not shown:
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    with Progress("{task.description}", BarColumn(20), TimeElapsedColumn(), console=Console(stderr=True)) as bar:
        task = bar.add_task("starting", total=1.0)

        def report(state: Round) -> None:
            text = f"round {state.number}  gap {state.gap:.1e}  {state.pairs:,} constraints"
            bar.update(task, description=text, completed=math.log(max(state.gap, tol)) / math.log(tol))

        yield report


@contextmanager
def counted(total: int, shown: bool, description: str) -> Iterator[Callable[[Any], Any]]:
    """A function that passes its argument on, and moves a bar by one."""
    if not shown:
        yield lambda result: result
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True)) as bar:
        task = bar.add_task(description, total=total)

        def count(result: Any) -> Any:
            bar.advance(task)
            return result

        yield count


def unfinished_message(outcome: Outcome, stop: StopRule, X: Floats) -> str:
    """Why a fit stopped short of its tolerance, and what to do about it."""
    place, remedy = {
        "max_iter": (f"at max_iter={stop.max_iter}", "Raise max_iter"),
        "time_limit": (f"at the {stop.time_limit or 0:g} s time limit", "Raise time_limit"),
        "stalled": ("when the gap no longer fell,", "Raise tol"),
        "solver_failed": (f"when the QP solver failed ({outcome.failure})", "Try another qp_solver"),
    }[outcome.status]
    message = (
        f"Stopped {place} with gap {outcome.certificate.gap:.1e} (tol {stop.tol:.0e}). "
        f"The model is the best one found. {remedy}, lower C, or scale the features."
    )
    return message + _about_scale(X, 0.0)


def lost_class(rows: Rows, right: Bools, classes: Any, C: float, outweighed: int | None = None) -> list[Warning]:
    """A warning, if the model gets most of some class's own training rows wrong. The likeliest remedy comes first.

    ``outweighed`` is the inner class of a model with a facet for each outer row, whose norms only a large C outweighs.
    """
    kept = np.bincount(rows.labels, rows.copies * right) / np.bincount(rows.labels, rows.copies)
    lost = kept.argmin()
    if kept[lost] >= 0.5:
        return []
    costs = np.bincount(rows.labels, rows.costs)
    remedies = "Use a larger C or class_weight='balanced'"
    if costs[lost] < RARE * costs.max() and lost != outweighed:
        remedies = "That class is rare, so use class_weight='balanced' first. Failing that, use a larger C"
    message = (
        f"At C={C:g} the model keeps only {kept[lost]:.0%} of the training rows of class {classes.tolist()[lost]!r}."
        f"{_about_scale(rows.X, SMALL_SCALE)} {remedies}, or try PolytopeSolverCV with scoring='balanced_accuracy'."
    )
    return [UserWarning(message)]


def _about_scale(X: Floats, small: float) -> str:
    """A sentence, if the features' scale is likely to be the trouble: if it is very uneven, or all are this small."""
    spreads = X.std(axis=0)
    spreads = spreads[spreads > 0]
    if not len(spreads) or (
        spreads.max() >= small and max(spreads.max(), 1.0) <= UNEVEN_SCALES * min(spreads.min(), 1.0)
    ):
        return ""
    return (
        f" The likely cause is feature scale: standard deviations run from {spreads.min():.1e} to "
        f"{spreads.max():.1e}. Put a StandardScaler in front."
    )


def with_unfinished_pruning(notices: list[Warning], stop: StopRule) -> list[Warning]:
    """One warning for all that the time limit cut short."""
    message = "Pruning was cut short, so the region may keep facets that it does not need."
    if notices:
        return [ConvergenceWarning(f"{notices[0]} {message}")]
    return [ConvergenceWarning(f"The solve finished within the {stop.time_limit:g} s time limit. {message} Raise it.")]


def false_inside(inner: Any, classes: Any) -> list[Warning]:
    """A warning, if the default has put the label False inside."""
    if inner is not None or not all(isinstance(label, bool | np.bool_) for label in classes):
        return []
    message = (
        "The labels are True and False, and by default the first class, False, is inside the region. Pass inner=True "
        "for a region where the label holds, or inner=False to keep this one."
    )
    return [UserWarning(message)]
