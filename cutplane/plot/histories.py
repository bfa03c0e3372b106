"""Curves that describe a fit, a path or a search."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from sklearn.utils.validation import check_is_fitted

from cutplane.estimators.base.trials import size_of
from cutplane.plot.canvas import axes


def convergence(model: Any, *, ax: Axes | None = None) -> Axes:
    """The gap, and on a second axis the size of the working set, by round."""
    check_is_fitted(model)
    ax = axes(ax)
    rounds = range(1, len(model.history_) + 1)
    ax.semilogy(rounds, [max(state.gap, 1e-16) for state in model.history_], "o-", color="C0")
    ax.axhline(model.tol, color="C0", linestyle=":", label="tol")
    ax.set_xlabel("round")
    ax.set_ylabel("duality gap", color="C0")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(loc="lower left")
    _second_curve(ax, rounds, [state.pairs for state in model.history_], "constraints in the working set")
    return ax


def path(steps: Sequence[Any], X: Any = None, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """For the result of ``fit_path``: the error on X and y, or else the objective, and the facets kept, against C."""
    ax = axes(ax)
    Cs = [step.C for step in steps]
    if X is None:
        ax.loglog(Cs, [step.objective_ for step in steps], "o-", color="C0")
    else:
        errors = [100 * (1 - step.score(X, y)) for step in steps]
        ax.semilogx(Cs, errors, "o-", color="C0")
    ax.set_xlabel("C")
    ax.set_ylabel("objective" if X is None else "error, %", color="C0")
    _second_curve(ax, Cs, [size_of(step) for step in steps], "facets kept")
    return ax


def facet_errors(search: Any, *, ax: Axes | None = None) -> Axes:
    """For a fitted ``PolytopeSolverCV``: the cross-validated error against the facet budget. Look for the knee."""
    check_is_fitted(search)
    ax = axes(ax)
    budgets = list(search.facet_errors_)
    errors = [100 * error for error in search.facet_errors_.values()]
    chosen = budgets.index(search.n_facets_)
    ax.plot(errors, "o-")
    ax.plot(chosen, errors[chosen], "o", markersize=14, fillstyle="none", color="C1", label="chosen")
    ax.set_xticks(range(len(budgets)), [str(budget or "one a row") for budget in budgets])
    ax.set(xlabel="facets", ylabel="cross-validated error, %", ylim=(0, None))
    ax.legend()
    return ax


def _second_curve(ax: Axes, places: Sequence[float], counts: Sequence[int], label: str) -> None:
    twin = ax.twinx()
    twin.plot(places, counts, "s--", color="C1", markersize=4)
    twin.set_ylabel(label, color="C1")
    twin.set_ylim(0, 1.05 * max(*counts, 1))
    twin.yaxis.set_major_locator(MaxNLocator(integer=True))
