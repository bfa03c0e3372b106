"""Geometry against rational arithmetic, on degenerate regions in mixed units."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linprog

from cutplane import Polytope
from cutplane.region.geometry import simplex, verified


def solved(rows):
    """Gauss-Jordan elimination on [A | b], or None if A is singular."""
    rows = [[Fraction(int(entry)) for entry in row] for row in rows]
    for k in range(len(rows)):
        pivot = next((row for row in rows[k:] if row[k]), None)
        if pivot is None:
            return None
        rows.pop(k + rows[k:].index(pivot))
        rows = [[a - row[k] / pivot[k] * p for a, p in zip(row, pivot, strict=True)] for row in rows]
        rows.insert(k, [p / pivot[k] for p in pivot])
    return tuple(row[-1] for row in rows)


def true_vertices(table):
    points = {solved(rows) for rows in itertools.combinations(table, table.shape[1] - 1)} - {None}
    whole = table.astype(int).astype(object)
    return {point for point in points if (whole[:, :-1] @ np.array(point) <= whole[:, -1]).all()}


def small_region(seed):
    rng = np.random.default_rng(seed)
    features, facets = 1 + seed % 3, rng.integers(1, 5)
    A, b = rng.integers(-3, 4, (facets, features)), rng.integers(-1, 5, facets)
    if seed % 4 == 0:  # an equality
        A, b = np.r_[A, -3 * A[:1]], np.r_[b, -3 * b[:1]]
    whole = Polytope(A, b).clip(0, rng.integers(0 if seed % 5 == 0 else 1, 4, features))
    return whole, 10.0 ** rng.integers(-7, 8, features), 10.0 ** rng.integers(-5, 6, whole.n_facets)


def check_small_region(seed):
    whole, units, factors = small_region(seed)
    table = np.c_[whole.A, whole.b]
    truth = true_vertices(table)
    region = Polytope(whole.A / units * factors[:, None], whole.b * factors)
    corners = region.vertices() / units
    assert region.is_empty() == (not truth)
    assert len(corners) == len(truth)
    assert all(np.abs(corners - np.array(point, dtype=float)).max(axis=1).min() < 1e-9 for point in truth)
    bounding = region.without_redundant()
    kept = [np.flatnonzero((row == np.c_[region.A, region.b]).all(axis=1))[0] for row in np.c_[bounding.A, bounding.b]]
    assert bounding.is_bounded()
    assert true_vertices(table[kept]) == truth
    for facet in kept if truth else []:
        others = [k for k in kept if k != facet]
        reach = linprog(-whole.A[facet], whole.A[kept], whole.b[kept] + ~np.isin(kept, others), bounds=(None, None))
        assert -reach.fun > whole.b[facet] + 1e-6


@pytest.mark.parametrize("seeds", np.arange(90).reshape(3, -1), ids=range(3))
def test_small_regions_in_mixed_units(seeds):
    for seed in seeds:
        check_small_region(seed)


def test_a_wrong_answer_from_highs_is_not_believed(monkeypatch):
    rng = np.random.default_rng(0)
    monkeypatch.setattr(verified.LinearProgram, "point", property(lambda lp: rng.normal(size=len(lp.columns))))
    monkeypatch.setattr(
        verified.LinearProgram, "multipliers", property(lambda lp: rng.normal(size=lp.highs.getNumRow()))
    )
    for seed in range(1, 30, 2):
        check_small_region(seed)


@pytest.mark.parametrize("seed", range(5))
def test_the_exact_simplex_matches_scipy(seed):
    rng = np.random.default_rng(seed)
    A, b, gain = rng.normal(size=(6 + 3 * seed, 4)), rng.uniform(1, 2, 6 + 3 * seed), rng.normal(size=4)
    truth, found = linprog(-gain, A, b, bounds=(None, None)), simplex.maximise_exactly(A, b, gain, np.zeros(4))
    assert (found is None) == (truth.status == 3)
    if found:
        np.testing.assert_allclose(np.r_[found], np.r_[truth.x, -truth.ineqlin.marginals], atol=1e-9)


def test_a_box_with_a_needless_facet_keeps_its_four_sides():
    assert Polytope([[-2, 1]], [2]).clip(0, [1, 2]).without_redundant() == Polytope(np.zeros((0, 2)), []).clip(
        0, [1, 2]
    )


def test_a_segment_has_two_vertices():
    assert sorted(Polytope([[1, 1], [-1, -1]], [1, -1]).clip(0, 1).vertices().tolist()) == [[0, 1], [1, 0]]


@pytest.mark.parametrize("seed", range(5))
def test_a_region_holds_its_own_vertices_together_and_singly(seed):
    rng = np.random.default_rng(seed)
    region = Polytope(rng.normal(size=(9, 3)) / [1e-5, 1, 1e6], rng.uniform(0.5, 2, 9)).clip(-3e6, 3e6)
    corners = region.vertices()
    assert region.contains(corners).all()
    assert all(region.contains(corner) for corner in corners)


def test_a_wide_box_survives_among_many_facets():
    angles = np.linspace(0.1, 3, 300)
    region = Polytope(np.c_[np.cos(angles), np.sin(angles)], np.ones(300)).clip(-1e17, 1e17)
    assert region.without_redundant().is_bounded()
