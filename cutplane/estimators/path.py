"""Fits along a schedule of C."""

import copy
from collections.abc import Iterable
from typing import Any, TypeVar

from sklearn.base import clone

from cutplane.estimators.base.parameters import RULES, check_parameters
from cutplane.estimators.lifted_polytope import LiftedPolytope
from cutplane.estimators.polytope_solver import PolytopeSolver

Solver = TypeVar("Solver", PolytopeSolver, LiftedPolytope)


def fit_path(solver: Solver, X: Any, y: Any, Cs: Iterable[float], *, sample_weight: Any = None) -> list[Solver]:
    """Fit a copy of ``solver`` at each C, starting each from the last. Every step has its own certificate.

    Parameters
    ----------
    solver : PolytopeSolver or LiftedPolytope
        It gives every setting but C, and is not changed. Its limits apply to each step.
    X, y, sample_weight
        As for ``fit``.
    Cs : iterable of float
        In the order in which to fit them. Rising order, coarse to fine, is the fastest.
    """
    if not isinstance(solver, PolytopeSolver | LiftedPolytope):
        raise TypeError(
            f"solver must be a PolytopeSolver or a LiftedPolytope; got {type(solver).__name__}. Transform X beforehand."
        )
    Cs = list(Cs)
    for C in Cs:
        check_parameters({"C": C}, RULES)
    steps = [clone(solver)]
    for C in Cs:
        step = copy.copy(steps[-1]).set_params(C=C, warm_start=True)
        step.fit(X, y, sample_weight)
        steps.append(step.set_params(warm_start=solver.warm_start))
    return steps[1:]
