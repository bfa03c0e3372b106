"""The clock is replaced by one that ticks at each look, so that nothing here depends on the machine."""

import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning

from cutplane import PolytopeSolver, PolytopeSolverCV, fit_table
from cutplane.clock import OutOfTimeError
from cutplane.datasets import make_ball
from cutplane.estimators import polytope_solver
from cutplane.solver import plan
from cutplane.solver.core import stopping
from cutplane.solver.pairs import problem

X, Y = make_ball(1500, 3)


@pytest.fixture
def ticks(monkeypatch):
    """Each look at the clock takes a hundredth of a second."""
    looks = itertools.count()
    monkeypatch.setattr("cutplane.clock.time.perf_counter", lambda: next(looks) / 100)
    return lambda: next(looks) / 100


def test_without_time_for_the_last_pass_nothing_is_claimed(monkeypatch):
    highest = problem.highest_facets

    def too_slow(primal, rows, searches, deadline):
        if isinstance(deadline, stopping.StopRule):
            raise OutOfTimeError
        return highest(primal, rows, searches, deadline)

    monkeypatch.setattr(problem, "highest_facets", too_slow)
    monkeypatch.setattr(stopping.StopRule, "check", lambda _, history: "time_limit" if len(history) > 5 else None)
    with pytest.warns(ConvergenceWarning):
        model = PolytopeSolver(100, inner=0, time_limit=100).fit(X, Y)
    assert (model.status_, model.dual_gap_) == ("time_limit", 1.0)
    assert np.isnan(model.objective_)
    assert model.score(X, Y) > 0.9


@pytest.mark.filterwarnings("ignore")
def test_one_limit_covers_a_search_and_its_refit(ticks):
    def spent(**options):
        before = ticks()
        model = PolytopeSolverCV(n_facets=[2, 4, 8], inner=0, **options).fit(X, Y)
        return ticks() - before, model

    whole, _ = spent(time_limit=1e6)
    seconds, model = spent(time_limit=whole / 2)
    assert seconds < 0.625 * whole
    assert model.best_estimator_.time_limit == whole / 2
    assert model.score(X, Y) > 0.75


@pytest.mark.filterwarnings("ignore")
def test_a_table_that_runs_out_of_time_still_gives_a_model():
    model = fit_table(pd.DataFrame(X, columns=list("abc")).assign(y=Y), "y", time_limit=1e-3)
    assert "time_limit" in str(model.report)
    assert len(model.regions) == 1


def test_a_long_fit_says_so_before_it_solves(monkeypatch):
    assert (
        plan.likely_seconds(np.array([190_000, 65_000]), 17, None)
        > 60
        > plan.likely_seconds(np.array([190_000, 65_000]), 17, 8)
    )
    monkeypatch.setattr(polytope_solver, "likely_seconds", lambda *_: 600.0)
    with warnings.catch_warnings(action="error"):
        PolytopeSolver(100, inner=0, time_limit=50).fit(X, Y)
        monkeypatch.setattr(PolytopeSolver, "_learn", None)
        with pytest.raises(UserWarning, match=r"10 min.*n_facets=8"):
            PolytopeSolver().fit(X, Y)
