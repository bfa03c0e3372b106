"""A fit always ends, and says how."""

import numpy as np
import pytest
from oracle import recomputed_gap
from sklearn.exceptions import ConvergenceWarning

from cutplane import KernelPolytope, PolytopeSolver, PolytopeSolverCV, PolytopeUnion
from cutplane.backends.quadprog import QPError
from cutplane.datasets import make_ball
from cutplane.solver.core.rows import Rows, distinct_counts
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.reduced import PACKAGES


@pytest.mark.parametrize("qp_solver", ["quadprog", "compiled", "highs"])
@pytest.mark.parametrize("limit", [{"max_iter": 1}, {"time_limit": 1e-9}], ids=str)
def test_a_limit_gives_a_certified_model_and_one_warning(disc, limit, qp_solver):
    with pytest.warns(ConvergenceWarning, match=rf"gap \d.*Raise {next(iter(limit))}") as caught:
        model = PolytopeSolver(100, qp_solver=qp_solver, **limit).fit(*disc)
    assert len(caught) == 1
    assert model.status_ in limit
    assert recomputed_gap(model, *disc) > model.tol


def test_a_tolerance_beyond_rounding_ends(blobs):
    with pytest.warns(ConvergenceWarning, match="Raise tol"):
        assert PolytopeSolver(100, qp_solver="compiled", tol=1e-17).fit(*blobs).status_ == "stalled"


def test_a_failing_package_is_named(blobs, monkeypatch):
    def fail(program, seconds):
        raise QPError("no answer")

    monkeypatch.setitem(PACKAGES, "highs", fail)
    with pytest.warns(ConvergenceWarning, match="no answer.*another qp_solver"):
        assert PolytopeSolver(qp_solver="highs").fit(*blobs).status_ == "solver_failed"


def test_history_has_monotone_bounds(disc):
    model = PolytopeSolver(100).fit(*disc)
    assert [state.number for state in model.history_] == list(range(1, model.n_iter_ + 1))
    assert (np.diff([state.primal for state in model.history_]) <= 0).all()
    assert (np.diff([state.dual for state in model.history_]) >= 0).all()
    assert model.history_[-1].dual <= model.objective_ <= model.history_[-1].primal * (1 + 1e-12)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (PolytopeSolver(working_set=False), r"225,000,000 constraints.*working_set=True"),
        (PolytopeSolver(working_set=False, inner="auto"), "full QP"),
        (PolytopeSolver(working_set=False, n_facets=8), "full QP"),
        (PolytopeSolver(n_facets=6000), "6,001 groups"),
        (PolytopeUnion(n_facets=3000), "6,000 groups"),
        (PolytopeSolverCV(n_facets=[4, 6000]), "6,001 groups"),
        (KernelPolytope(n_facets=6000), "6,001 groups"),
        (KernelPolytope(n_components=10_000), "Nystroem"),
    ],
    ids=str,
)
def test_a_problem_past_a_limit_is_refused_before_its_rows_are_sorted(model, message, monkeypatch):
    monkeypatch.delattr(Rows, "merge")
    with pytest.raises(ValueError, match=message):
        model.fit(*make_ball(30_000))


def test_a_splitters_small_folds_are_judged_by_their_own_size():
    fold = np.arange(40), np.arange(40, 80)
    search = PolytopeSolverCV([10], n_facets=[2, 10**6], inner=0, cv=[fold], scoring=lambda fit, *_: -fit.n_facets)
    assert search.fit(*make_ball(24_000)).n_facets_ == 2


def test_copies_and_rows_of_no_weight_do_not_count_towards_a_limit():
    X, y = make_ball(20_040)
    X[:20_000], y[:20_000] = np.tile(X[-40:], (500, 1)), np.tile(y[-40:], 500)
    X[:10_000] += np.arange(10_000)[:, None]
    assert PolytopeSolver(working_set=False).fit(X, y, np.arange(len(X)) >= 10_000).status_ == "optimal"


@pytest.mark.parametrize("order", "CF")
def test_the_quick_count_of_distinct_rows_agrees_with_the_merge(order):
    rng = np.random.default_rng(0)
    X = np.asarray(rng.integers(0, 4, (20_000, 4)) * rng.choice([-1.0, 1.0], (20_000, 4)), order=order)
    labels, weights = rng.integers(0, 4, len(X)), rng.integers(0, 2, len(X)).astype(float)
    expected = np.bincount(Rows.merge(X, labels, weights).labels)
    np.testing.assert_array_equal(distinct_counts(X, labels, weights), expected)


def test_an_interrupted_fit_leaves_the_earlier_model(disc, monkeypatch):
    model = PolytopeSolver(100).fit(*disc)
    before = model.decision_function(disc[0])

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(StopRule, "check", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(*make_ball(200, 3))
    np.testing.assert_array_equal(model.decision_function(disc[0]), before)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_verbose_shows_the_gap_on_a_terminal_only(disc, capsys, monkeypatch, is_terminal):
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    if is_terminal:
        monkeypatch.setenv("FORCE_COLOR", "1")
    PolytopeSolver(100, verbose=True).fit(*disc)
    shown = capsys.readouterr().err
    assert "gap" in shown if is_terminal else not shown
