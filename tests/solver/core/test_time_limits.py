"""Time limits, on a clock that the tests wind."""

import itertools
import time

import numpy as np
import pytest
from oracle import recomputed_gap
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import cutplane as cp
from cutplane.clock import clock
from cutplane.datasets import make_ball
from cutplane.solver.core import jit, loop
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.search import Search

X, Y = make_ball(400, 3, flipped=0.03)


@pytest.fixture
def now(monkeypatch):
    """The time, which stands still until it is set."""
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: 1e6 + now[0])
    return now


def after_solves(monkeypatch, action):
    solve = loop.solve

    def watched(problem, reduced, iterate, stop, **options):
        outcome = solve(problem, reduced, iterate, stop, **options)
        action(stop)
        return outcome

    monkeypatch.setattr(loop, "solve", watched)


@pytest.mark.parametrize("rounds", [1, 3])
@pytest.mark.parametrize(
    ("model", "constraints"),
    [(cp.PolytopeSolver(100, inner=0), 200**2), (cp.NaivePolytope(inner=0), 200**2), (cp.PolytopeUnion(), 2 * 200**2)],
    ids=repr,
)
def test_at_most_one_pass_follows_the_limit(model, constraints, rounds, now, monkeypatch):
    top, checked, count, scored = Search.top, loop._checked, itertools.count(1), []

    def run_out(*arguments):
        now[0] += 10.5 * (next(count) == rounds)
        return checked(*arguments)

    def counted(search, queries, *arguments, **options):
        result = top(search, queries, *arguments, **options)
        scored.append(len(queries) * search.size * (now[0] > 0))
        return result

    monkeypatch.setattr(loop, "_checked", run_out)
    monkeypatch.setattr(Search, "top", counted)
    with pytest.warns(ConvergenceWarning, match="10 s time limit"):
        model = clone(model).set_params(time_limit=10, tol=1e-9).fit(X, Y)
    assert (model.status_, model.n_iter_) == ("time_limit", rounds)
    assert sum(scored) <= 1.1 * constraints
    if hasattr(model, "solution_"):
        assert recomputed_gap(model, X, Y) > 0


@pytest.mark.parametrize("model", [cp.PolytopeSolver(100), cp.SupportVectorClassifier()], ids=repr)
def test_several_solves_share_the_limit(model, now, monkeypatch):
    left = []

    def spend_ten(stop):
        left.append(stop.seconds_left)
        now[0] += 10

    after_solves(monkeypatch, spend_ten)
    clone(model).set_params(time_limit=90).fit(X, np.where(X[:, 0] > 0.6, 2, Y))
    assert left == pytest.approx([30, 40, 70])


def test_the_search_for_groups_leaves_half_the_time(now, monkeypatch):
    from cutplane.solver.groups import proposal

    annealed, left = proposal.GroupSearch.annealed, []
    monkeypatch.setattr(
        proposal.GroupSearch, "annealed", lambda *given: left.append(given[-1].seconds_left) or annealed(*given)
    )
    cp.PolytopeSolver(n_facets=4, inner=0, time_limit=90).fit(X, Y)
    assert left == pytest.approx([45])


@pytest.mark.parametrize("mode", ["inactive", "redundant", "cover"])
def test_pruning_that_is_cut_short_keeps_more_facets_and_says_so(mode, now, monkeypatch):
    whole, pruned = (cp.PolytopeSolver(100, prune=each).fit(X[:150], Y[:150]) for each in (None, mode))
    after_solves(monkeypatch, lambda _: now.__setitem__(0, 99))
    with pytest.warns(ConvergenceWarning, match="Pruning was cut short"):
        model = cp.PolytopeSolver(100, inner=0, prune=mode, time_limit=10).fit(X[:150], Y[:150])
    assert model.status_ == "optimal"
    assert model.polytope_.n_facets > pruned.polytope_.n_facets
    assert (model.predict(X) == whole.predict(X)).all()


def test_compiling_does_not_use_up_the_limit(now, monkeypatch):
    def slow(function, arguments):
        now[0] += 50
        return function

    monkeypatch.setattr(jit, "_compile", slow)
    monkeypatch.setattr(clock, "_stopped_for", 0.0)
    stop = StopRule(1e-3, 1, time_limit=10)
    jit.kernel(abs)(-1)
    now[0] += 4
    assert stop.seconds_left == pytest.approx(6)


def test_a_preliminary_solve_is_on_the_same_clock(now):
    stop = StopRule(1e-3, 100, time_limit=10)
    now[0] += 4
    assert stop.rough(0.1, 5).seconds_left == pytest.approx(6)
