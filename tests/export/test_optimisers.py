"""Each form of a region is solved, and compared with ``minimize``."""

import cvxpy
import highspy
import numpy as np
import pandas as pd
import pyomo.environ as pyo
import pytest
from pyomo import gdp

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
            export.to_mps(fitted.region.clip({"speed": 0}, {"speed": 4095}), tmp_path / "region.mps", extrapolate=True)


def test_a_series_of_pyomo_variables_is_matched_by_name():
    model = pyo.ConcreteModel()
    model.x = pyo.Var(["a", "b"], initialize={"a": 1, "b": 10})
    variables = pd.Series({name: model.x[name] for name in "ba"})
    model.region = export.to_pyomo(Polytope([[1, 2]], [1], ["a", "b"]), variables)
    assert pyo.value(model.region.facets[1].body) == 21


def greatest(model, variable):
    model.del_component("goal")
    model.goal = pyo.Objective(expr=variable, sense=pyo.maximize)
    results = pyo.SolverFactory("appsi_highs").solve(model, load_solutions=False, options={"mip_rel_gap": 0.0})
    if not pyo.check_optimal_termination(results):
        return None
    model.solutions.load_from(results)
    return variable.value


def greatest_in_a_disjunction(region, transformation, second=None):
    """Of the first feature, in the region or at most 1."""
    model = pyo.ConcreteModel()
    model.x = pyo.Var(range(2), bounds=(0, 5000))
    model.on, model.off = gdp.Disjunct(), gdp.Disjunct()
    model.on.region = export.to_pyomo(region, [model.x[0], model.x[1] if second is None else second])
    model.off.low = pyo.Constraint(expr=model.x[0] <= 1)
    model.either = gdp.Disjunction(expr=[model.on, model.off])
    pyo.TransformationFactory(transformation).apply_to(model)
    return greatest(model, model.x[0])


@pytest.mark.parametrize("transformation", ["gdp.bigm", "gdp.hull"])
def test_a_region_can_be_one_side_of_a_disjunction(fitted, transformation):
    region = fitted.region.clip([100, 2900], [4000, 3100])
    assert greatest_in_a_disjunction(region, transformation) == pytest.approx(region.minimize([-1, 0])[0], abs=1e-2)
    assert greatest_in_a_disjunction(region, transformation, second=5.0) == pytest.approx(1)


@pytest.mark.parametrize("kind", ["float", "numpy", "param", "mutable param"])
@pytest.mark.parametrize(("value", "expected"), [(3, 2), (0, 4), (4.5, None)])
def test_a_constant_may_stand_for_a_pyomo_variable(kind, value, expected):
    model = pyo.ConcreteModel()
    model.x = pyo.Var()
    model.fixed = pyo.Param(initialize=value)
    model.mutable = pyo.Param(initialize=1, mutable=True)
    constants = {"float": value, "numpy": np.float32(value), "param": model.fixed, "mutable param": model.mutable}
    model.region = export.to_pyomo(Polytope([[1, 1]], [5]).clip(0, 4), [model.x, constants[kind]])
    model.mutable.value = value
    assert greatest(model, model.x) == pytest.approx(expected)


@pytest.mark.parametrize(("rows", "first"), [(["b", "a"], "a"), ([1, 2], 1)])
def test_a_slice_of_a_pyomo_variable_is_matched_like_a_whole_one(rows, first):
    model = pyo.ConcreteModel()
    model.P = pyo.Var(rows, range(3), bounds=(0, None))
    model.region = export.to_pyomo(Polytope([[1, 2]], [6], ["a", "b"]), model.P[:, 1])
    assert greatest(model, model.P[first, 1]) == pytest.approx(6)


def test_cvxpy_takes_a_dict_by_name_with_constants_in_it():
    region, a = Polytope([[1, 2]], [7], ["a", "b"]), cvxpy.Variable()
    constraints = export.to_cvxpy(region, {"b": 1.5, "other": 0, "a": a})
    assert cvxpy.Problem(cvxpy.Maximize(a), constraints).solve(cvxpy.HIGHS) == pytest.approx(4)
    with pytest.raises(ValueError, match=r"lacks the features \['b'\]"):
        export.to_cvxpy(region, {"a": a})
    with pytest.raises(ValueError, match="'b' needs a variable"):
        export.to_cvxpy(region, {"a": a, "b": np.nan})
