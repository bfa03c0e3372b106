import numpy as np
import pytest
from oracle import recomputed_gap

from cutplane import PolytopeSolver, fit_path
from cutplane.datasets import make_ball


@pytest.mark.parametrize("rows", [60, 600])
@pytest.mark.parametrize("Cs", [[10, 100, 1000], [1000, 10]])
def test_each_step_is_certified_and_matches_a_cold_fit(rows, Cs):
    X, y = make_ball(rows, flipped=0.03)
    solver = PolytopeSolver(tol=1e-4)
    steps = fit_path(solver, X, y, Cs)
    assert [step.get_params() for step in steps] == [solver.get_params() | {"C": C} for C in Cs]
    assert not hasattr(solver, "polytope_")
    for step in steps:
        assert recomputed_gap(step, X, y) <= 1e-4
        assert step.objective_ == pytest.approx(PolytopeSolver(step.C, tol=1e-4).fit(X, y).objective_, rel=1e-4)


def test_a_warm_start_saves_rounds():
    X, y = make_ball(3000, 3, flipped=0.03)
    model = PolytopeSolver(100, warm_start=True).fit(X, y)
    cold = model.n_iter_
    assert model.set_params(C=130).fit(X, y).n_iter_ < cold / 2


@pytest.mark.parametrize(
    "change", [lambda X, y: (X[::-1] * 2, y), lambda X, y: (X[50:], y[50:]), lambda X, y: (X, 1 - y)]
)
@pytest.mark.filterwarnings("ignore:At C=")
def test_a_warm_start_on_changed_data_gives_that_datas_optimum(disc, change):
    X, y = change(*disc)
    assert recomputed_gap(PolytopeSolver(100, warm_start=True).fit(*disc).fit(X, y), X, y) <= 1e-3


def test_a_bad_c_is_refused_before_any_step(disc):
    with pytest.raises(ValueError, match="C must be"):
        fit_path(PolytopeSolver(), *disc, [1.0, np.nan])
