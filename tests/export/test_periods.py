"""A region that holds in each of several periods."""

import cvxpy
import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest

from cutplane import Polytope, export
from cutplane.region.form import Form, Scores
from cutplane.region.parts import region_from
from cutplane.schema.columns import Category, Number
from cutplane.schema.features import Features

COSTS = np.array([[1, 2], [-1, -3], [1, -2]]) / [2000, 600]
TRIANGLE = Polytope([[1, 2]], [4], ["a", "b"]).clip(0, 9)


def least(cost, rules):
    return cvxpy.Problem(cvxpy.Minimize(cost), rules).solve(cvxpy.HIGHS)


@pytest.mark.parametrize("periods", [1, 2, 3])
def test_each_row_in_cvxpy_reaches_its_own_optimum(fitted, periods):
    region = fitted.region.clip([900, 2600], [3300, 3400])
    costs = COSTS[:periods]
    x = cvxpy.Variable((periods, 2))
    total = least(cvxpy.sum(cvxpy.multiply(costs, x)), export.to_cvxpy(region, x))
    assert total == pytest.approx(sum(cost @ region.minimize(cost) for cost in costs), abs=1e-3)


def test_each_block_in_pyomo_reaches_its_own_optimum(fitted):
    region = fitted.region.clip([900, 2600], [3300, 3400])
    names = region.feature_names
    model = pyo.ConcreteModel()
    model.x = pyo.Var(names[::-1], range(3))
    model.safe = pyo.Block(range(3), rule=lambda _, t: export.to_pyomo(region, model.x[:, t]))
    model.cost = pyo.Objective(expr=sum(COSTS[t, k] * model.x[names[k], t] for t, k in np.ndindex(3, 2)))
    pyo.SolverFactory("appsi_highs").solve(model)
    assert model.cost() == pytest.approx(sum(cost @ region.minimize(cost) for cost in COSTS), abs=1e-3)


@pytest.mark.parametrize(("b", "most"), [(1, [2, 2, 2]), ([0, 1, 2], [4, 2, 0]), (pd.Series([2, 1, 0]), [0, 2, 4])])
def test_a_dict_mixes_vectors_of_variables_with_data(b, most):
    a = cvxpy.Variable(3)
    least(-cvxpy.sum(a), export.to_cvxpy(TRIANGLE, {"b": b, "a": a}))
    np.testing.assert_allclose(a.value, most, atol=1e-6)


def test_each_period_has_whole_levels_of_its_own():
    features = Features.of_columns([Number("heat"), Category("oil", ("thin", "thick"))], named=True)
    region = region_from(Form.polytope(Scores(np.array([[1.0, 0, 2]]), np.array([-5.0]))), features).clip(0, 9)
    x = cvxpy.Variable((2, 3))
    least(-cvxpy.sum(x[:, 2]), [*export.to_cvxpy(region, x), x[:, 0] == [4, 2]])
    np.testing.assert_allclose(x.value[:, 2], [0, 1], atol=1e-6)


@pytest.mark.parametrize(
    ("x", "words"),
    [
        (cvxpy.Variable((2, 5)), r"\(periods, 2\)"),
        ({"a": cvxpy.Variable(3), "b": [1, 2]}, "one entry a period"),
        ({"a": cvxpy.Variable(2), "b": [1, np.nan]}, "'b' needs a finite number"),
        ([cvxpy.Variable(2), cvxpy.Variable(2)], "periods or features"),
    ],
)
def test_periods_that_do_not_line_up_are_refused(x, words):
    with pytest.raises(ValueError, match=words):
        export.to_cvxpy(TRIANGLE, x)
