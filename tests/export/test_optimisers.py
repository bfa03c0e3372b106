"""Each form of a region is solved, and compared with ``minimize``."""

import cvxpy
import highspy
import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest

from cutplane import Polytope, UnionRegion, export


def from_file(region, cost, path):
    getattr(export, f"to_{path.suffix[1:]}")(region, path)
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("mip_rel_gap", 0.0)
    highs.readModel(str(path))
    highs.changeColsCost(len(cost), np.arange(len(cost)), cost)
    highs.run()
    return highs.getObjectiveValue()


def from_cvxpy(region, cost):
    x = cvxpy.Variable(len(cost))
    return cvxpy.Problem(cvxpy.Minimize(cost @ x), export.to_cvxpy(region, x)).solve(cvxpy.HIGHS, mip_rel_gap=0.0)


def from_pyomo(region, cost):
    model = pyo.ConcreteModel()
    model.x = pyo.Var(region.feature_names[::-1])
    model.region = export.to_pyomo(region, model.x)
    model.cost = pyo.Objective(expr=sum(c * model.x[name] for name, c in zip(region.feature_names, cost, strict=True)))
    pyo.SolverFactory("appsi_highs").solve(model, options={"mip_rel_gap": 0.0})
    return pyo.value(model.cost)


def optima(region, cost, folder):
    files = [from_file(region, cost, folder / f"region.{suffix}") for suffix in ("lp", "mps")]
    return [*files, from_cvxpy(region, cost), from_pyomo(region, cost)]


@pytest.mark.parametrize("cost", [np.array([1.0, 2.0]), np.array([-1.0, 0.5])], ids=str)
def test_every_form_has_the_optimum_of_minimize(fitted, cost, tmp_path):
    region = fitted.region.clip([1700, 2900], [4000, 3600])  # a corner of this box is within the disc
    assert optima(region, cost, tmp_path) == pytest.approx([cost @ region.minimize(cost)] * 4, abs=1e-3)


def test_a_union_takes_its_bounds_from_any_facets_and_says_when_it_has_none(fitted, tmp_path):
    triangle, cost = Polytope([[-1, 0], [0, -1], [1, 3]], [-1700, -2900, 16000]), np.array([1.0, 2.0])
    assert from_cvxpy(fitted.region & triangle, cost) == pytest.approx(cost @ (fitted.region & triangle).minimize(cost))
    if isinstance(fitted.region, UnionRegion):
        with pytest.raises(ValueError, match=r"needs bounds.*\['oil temperature'\].*clip"):
            export.to_mps(fitted.region.clip({"speed": 0}, {"speed": 4095}), tmp_path / "region.mps")


def test_a_series_of_pyomo_variables_is_matched_by_name():
    model = pyo.ConcreteModel()
    model.x = pyo.Var(["a", "b"], initialize={"a": 1, "b": 10})
    variables = pd.Series({name: model.x[name] for name in "ba"})
    model.region = export.to_pyomo(Polytope([[1, 2]], [1], ["a", "b"]), variables)
    assert pyo.value(model.region.facets[1].body) == 21
