"""Optima in awkward units and at degenerate corners, against SciPy on the same problem in plain units."""

import itertools

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.datasets import load_breast_cancer, load_digits

from cutplane import LiftedRegion, Polytope, UnionRegion
from cutplane.region.form import Form, Scores
from cutplane.region.optimize import milp
from cutplane.region.parts import region_from
from cutplane.schema.columns import Category, Number
from cutplane.schema.features import Features

KINDS = [Polytope, LiftedRegion, UnionRegion]
TABLE = Features.of_columns([*map(Number, "tuv"), Category("c", tuple("xyz")), Category("d", tuple("pqr"))], True)
CHOICES = [np.r_[pair] for pair in itertools.product(np.eye(3), repeat=2)]


def random_form(kind, features, rng, size=4):
    """In standard units, around the origin."""

    def scores(count, bias):
        return Scores(rng.normal(size=(count, features)), bias + 0.3 * rng.normal(size=count))

    if kind is Polytope:
        return Form.of(features, facets=scores(2 * size, -2.0))
    if kind is LiftedRegion:
        return Form.of(features, rivals=scores(1, -2.0 * size), terms=scores(size, 0.0))
    return Form.of(features, rivals=scores(size, -2.0), own=scores(2, 0.0))


def in_units(kind, form, features, offsets, spreads):
    return region_from(form.substituted(np.diag(1 / spreads), -offsets / spreads), features)


def least(form, cost, bounds):
    """By SciPy; infinite if there is no point."""
    extra = form.terms.size
    free = [(None, None)] * extra
    results = [
        linprog(np.r_[cost, np.zeros(extra)], *piece.inequalities(), bounds=[*bounds, *free])
        for piece in form.convex_pieces()
    ]
    return min((result.fun for result in results if result.status == 0), default=np.inf)


def check_levels(kind, seed, offset, spread, dear=0.0, width=3.0):
    rng = np.random.default_rng(seed)
    form = random_form(kind, TABLE.size, rng)
    offsets = np.r_[offset, np.zeros(8)]
    spreads = np.r_[spread, np.ones(8)]
    region = in_units(kind, form, TABLE, offsets, spreads)
    region = region.clip(offsets - width * spreads, offsets + width * spreads)
    cost = rng.normal(size=TABLE.size)
    cost[0] *= seed % 2
    cost[3] += dear
    box = [(-width, width)] * 3
    numbers_only = np.r_[cost[:3], np.zeros(6)]
    truth = min(least(form, numbers_only, [*box, *np.c_[each, each]]) + cost[3:] @ each for each in CHOICES)
    best = region.minimize(cost / spreads)
    assert region.violation(best)[0] <= 0
    assert cost @ ((best - offsets) / spreads) == pytest.approx(truth, abs=1e-6 + 1e-12 * offset / spread, rel=1e-12)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("offset", "spread", "dear"),
    [(1.7e9, 1e3, 0), (1.7e9, 10, 0), (1.7e18, 1e14, 0), (0, 1e-12, 0), (0, 1, 1e7), (0, 1, 1e18)],
)
def test_the_cheapest_levels_are_found_in_any_units_and_at_any_price(kind, offset, spread, dear):
    for seed in range(2):
        check_levels(kind, seed, offset, spread, dear)


@pytest.mark.parametrize(("kind", "seed"), [(LiftedRegion, 3), (UnionRegion, 3)])
def test_an_optimum_at_the_far_end_of_a_wide_box_loses_only_rounding(kind, seed):
    check_levels(kind, seed, 0, 1, width=1e8)


def check_table(kind, X, seed, costs, constant_weight=0.0):
    rng = np.random.default_rng(seed)
    varies = np.ptp(X, axis=0) > 0
    means = X.mean(axis=0)
    spreads = np.where(varies, X.std(axis=0), 1.0)
    form = random_form(kind, len(means), rng, size=15)
    form = form.substituted(np.diag(np.where(varies, 1.0, constant_weight)), np.zeros(len(means)))
    region = in_units(kind, form, Features(len(means)), means, spreads).clip(X.min(axis=0), X.max(axis=0))
    bounds = np.transpose((np.array([X.min(axis=0), X.max(axis=0)]) - means) / spreads)
    for cost in [*np.eye(len(means))[varies][:costs], rng.normal(size=len(means))]:
        best = region.minimize(cost / spreads)
        assert region.contains(best)
        assert cost @ ((best - means) / spreads) == pytest.approx(least(form, cost, bounds), abs=1e-6)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("load", "constant_weight"), [(load_breast_cancer, 0), (load_digits, 1e-134)])
def test_a_degenerate_corner_among_many_features_gets_its_answer(kind, load, constant_weight):
    check_table(kind, load().data, 0, 3, constant_weight)


@pytest.mark.parametrize("kind", KINDS)
def test_a_constant_column_with_a_tiny_weight_does_no_harm(kind):
    rng = np.random.default_rng(1)
    X = rng.exponential(3, (200, 40)).round() * 10.0 ** rng.integers(-12, 8, 40)
    X[:, :2] = [7.3, 0]
    check_table(kind, X, 1, 1, 1e-134)


def test_levels_that_only_pass_within_the_solvers_tolerance_are_not_believed():
    A = np.array([[1.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0, 0.0, -1.0]])
    best = milp.solve_milp(A, np.array([2 - 1e-11, 1, 0]), np.array([True, True, False]), np.array([-2.0, -1.0, -1.0]))
    assert best.tolist() == [1, 0, 1]


def test_a_region_with_only_fractions_of_levels_is_empty_and_not_unbounded():
    anything = region_from(Form.of(TABLE.size), TABLE)
    with pytest.raises(ValueError, match="unbounded"):
        anything.minimize({"t": 1})
    with pytest.raises(ValueError, match="empty"):
        anything.clip({"c=x": 0.2}, {"c=x": 0.8}).minimize({"t": 1})


def test_a_number_may_be_tied_to_a_level():
    tied = region_from(Form.of(TABLE.size), TABLE).clip(0, 5) & Polytope([[1, -2], [-1, 2]], [1, -1], ["t", "c=x"])
    assert tied.minimize({"t": -1})[[0, 3]].tolist() == [3, 1]
    assert tied.minimize({"t": 1})[[0, 3]].tolist() == [1, 0]
