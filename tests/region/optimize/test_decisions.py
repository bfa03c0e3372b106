"""Ranges that can be signed, and points that a check has accepted."""

import itertools

import cvxpy
import numpy as np
import pandas as pd
import pytest

from cutplane import Polytope
from cutplane.region.form import Form, Scores
from cutplane.region.parts import region_from
from cutplane.schema.columns import Category, Number
from cutplane.schema.features import Features

SQUARE = Polytope([[1, 1]], [9], ["a", "b"]).clip(-1, 1)


def ends_of(region):
    ends = np.array(list(region.largest_box().values()))
    assert region.contains(np.array(list(itertools.product(*ends)))).all()
    return ends


def random_facets(seed):
    rng = np.random.default_rng(seed)
    return np.r_[rng.normal(size=(12, 4)), np.eye(4), -np.eye(4)], rng.uniform(0.5, 2, 20)


def two_stripes(unit=1.0):
    """-5 <= x0 <= -1 or 2 <= x0 <= 5, with x1 from 0 to 1."""
    own = Scores(np.array([[-1 / unit, 0], [1 / unit, 0]]), np.array([-1.0, -2.0]))
    form = Form.of(2, own=own, rivals=Scores(np.zeros((1, 2)), np.zeros(1)))
    return region_from(form, Features(2)).clip([-5 * unit, 0], [5 * unit, 1])


@pytest.mark.parametrize("seed", range(3))
def test_the_box_has_clarabels_volume_and_follows_units_and_offsets(seed):
    A, b = random_facets(seed)
    low, high = cvxpy.Variable(4), cvxpy.Variable(4)
    goal = cvxpy.Maximize(cvxpy.sum(cvxpy.log(high - low)))
    best = cvxpy.Problem(goal, [A.clip(0) @ high + A.clip(None, 0) @ low <= b]).solve(cvxpy.CLARABEL)
    ends = ends_of(Polytope(A, b))
    assert np.log(np.ptp(ends, axis=1)).sum() == pytest.approx(best, abs=1e-6)
    units, offsets = np.array([1e-9, 60, 1e9, 1]), np.array([0, 1.7e9, 0, -273])
    moved = ends_of(Polytope(A / units, b + A / units @ offsets))
    np.testing.assert_allclose((moved.T - offsets) / units, ends.T, atol=1e-4)


def test_stated_bounds_come_back_exactly():
    assert SQUARE.largest_box() == {"a": (-1, 1), "b": (-1, 1)}


@pytest.mark.parametrize("rows", [2, 3])
def test_a_slanted_strip_has_a_largest_box_although_it_has_no_end(rows):
    ends = ends_of(Polytope([[1, -1], [-1, 1], [-1, 0]][:rows], [1, 1, 0][:rows]))
    np.testing.assert_allclose(np.ptp(ends, axis=1), 1, rtol=1e-6)
    assert np.abs(ends).max() < 20


def test_a_lifted_box_uses_the_room_that_its_terms_leave_each_other():
    square = Form.lifted(Scores(np.array([[0, 0], [1, 1], [1, -1.0]]), np.array([-2, 0, 0.0])))
    np.testing.assert_allclose(ends_of(region_from(square, Features(2))), [[-1, 1], [-1, 1]], atol=1e-6)


def test_a_unions_box_is_in_its_roomiest_cell():
    np.testing.assert_allclose(ends_of(two_stripes()), [[-5, -1], [0, 1]], atol=1e-6)


@pytest.mark.parametrize(
    ("region", "words"),
    [
        (Polytope([[1, 1]], [1]), "any size.*clip"),
        (Polytope([[1, 0], [-1, 0]], [1, 1]), "any size.*clip"),
        (Polytope(np.zeros((0, 2)), []), "any size.*clip"),
        (SQUARE.clip(2, 3), "empty"),
        (SQUARE.clip({"a": 1}, {}), "flat.*fix"),
    ],
)
def test_a_region_without_a_largest_box_says_why(region, words):
    with pytest.raises(ValueError, match=words):
        region.largest_box()


def test_every_learned_kind_gives_a_box_and_repairs_a_point(fitted):
    region = fitted.region.clip([900, 2600], [3300, 3400])
    area = np.ptp(ends_of(region), axis=1).prod()
    boxes = np.random.default_rng(0).uniform([900, 2600], [3300, 3400], (20_000, 2, 2))
    corners = [np.c_[boxes[:, i, 0], boxes[:, j, 1]] for i in (0, 1) for j in (0, 1)]
    for cell in getattr(region, "cells", [region]):
        fits = np.all([cell.contains(corner) for corner in corners], axis=0)
        assert (np.ptp(boxes[fits], axis=1).prod(axis=1) <= area).all()
    for each in (region, fitted.region):
        for _, x in fitted.X[~fitted.region.contains(fitted.X)][:2].iterrows():
            found = each.retreat(x[::-1], each.contains)
            assert each.contains(found)
            assert not each.contains(found + 0.05 * (x - found))


@pytest.mark.parametrize("x", [[0.9, 0.9], [400, 400], {"b": 1, "a": 1}, {0: 1, 1: 1}, pd.Series({"b": 2, "a": 2})])
def test_retreat_stops_where_the_way_in_meets_the_true_boundary(x):
    found = SQUARE.retreat(x, lambda point: point @ point <= 0.5)
    assert found @ found <= 0.5
    np.testing.assert_allclose(found, 0.5, atol=3e-3)


def test_an_accepted_point_is_returned_after_one_call_even_from_outside():
    assert SQUARE.retreat([7, 8], lambda point: True, max_checks=1).tolist() == [7, 8]


@pytest.mark.parametrize("most", [2, 3, 8])
def test_retreat_keeps_to_its_calls_and_returns_one_that_passed(most):
    calls = []

    def check(point):
        calls.append(point.tolist())
        return point[0] < 0.1

    found = SQUARE.retreat([1, 1], check, max_checks=most)
    assert len(calls) <= most
    assert found.tolist() in calls
    assert found[0] < 0.1


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_retreat_enters_the_nearest_cell_in_any_units(unit):
    region = two_stripes(unit)
    np.testing.assert_allclose(region.retreat([unit, 1], region.contains), [2 * unit, 0.8], rtol=1e-3)
    assert region.retreat([unit, 1], lambda point: point[0] < -unit)[0] == pytest.approx(-unit, rel=1e-3)


def test_retreat_works_in_flat_and_unbounded_regions():
    balanced = Polytope([[1, 1], [-1, -1]], [1, -1]).clip(0, 1)
    np.testing.assert_allclose(balanced.retreat([1, 0], lambda point: point[0] < 0.8), [0.8, 0.2], atol=1e-3)
    assert Polytope([[1, 1]], [2]).retreat([1, 1], lambda point: point.sum() < 1.9).sum() > 1.89


def test_categories_keep_their_levels_and_are_fixed_for_a_box():
    features = Features.of_columns([Number("heat"), Category("oil", ("thin", "thick"))], named=True)
    region = region_from(Form.polytope(Scores(np.array([[1.0, 0, 2]]), np.array([-5.0]))), features).clip(0, 9)
    np.testing.assert_allclose(region.retreat({"heat": 8, "oil": "thick"}, region.contains), [3, 0, 1], atol=1e-3)
    assert region.fix({"oil": "thick"}).largest_box() == {"heat": (0, 3)}
    with pytest.raises(ValueError, match="fix"):
        region.largest_box()
    with pytest.raises(ValueError, match="whole level"):
        region.retreat([1, 0.5, 0.5], region.contains)


def test_retreat_names_what_went_wrong():
    with pytest.raises(ValueError, match="No point passed the check in 7 calls"):
        SQUARE.retreat([1, 1], lambda point: False)
    with pytest.raises(ValueError, match="empty"):
        SQUARE.clip(2, 3).retreat([1, 1], lambda point: False)
    with pytest.raises(TypeError, match="True or False"):
        SQUARE.retreat([1, 1], lambda point: 0.3)
    with pytest.raises(ValueError, match="one point"):
        SQUARE.retreat(np.eye(2), lambda point: True)
    with pytest.raises(ValueError, match="has a gap"):
        SQUARE.retreat([1, np.nan], lambda point: True)
