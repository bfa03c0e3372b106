import numpy as np
import pytest

from cutplane.solver.search import COMPILED, IN_NUMPY


@pytest.mark.parametrize("searches", [IN_NUMPY, COMPILED])
@pytest.mark.parametrize(("points", "features"), [(3, 2), (1100, 1), (2000, 2), (1500, 4), (1300, 9), (700, 30)])
@pytest.mark.parametrize("count", [1, 5])
def test_search_agrees_with_sorting_every_score(points, features, count, searches):
    rng = np.random.default_rng(points)
    X, queries = rng.standard_t(2, (points, features)), rng.normal(size=(70, features))
    offsets, floors = np.maximum(0, (X**2).sum(axis=1) - 1) + rng.random(points), rng.normal(size=70)
    search = searches.over(X)
    search.set_offsets(offsets)
    scores, found = search.top(queries, count, floors)
    table = queries @ X.T - offsets
    expected = -np.sort(-np.c_[table, np.tile(floors[:, None], count)], axis=1)[:, :count]
    np.testing.assert_allclose(scores, expected, atol=1e-10)
    np.testing.assert_allclose(np.where(found < 0, floors[:, None], np.take_along_axis(table, found, 1)), expected)


@pytest.mark.parametrize("unit", [1e-25, 1, 1e25])
def test_scores_that_float32_cannot_tell_apart_are_ranked_exactly(unit):
    rng = np.random.default_rng(0)
    X, queries = unit * (1 + 1e-9 * rng.normal(size=(600, 8))), unit * rng.normal(size=(40, 8))
    search = COMPILED.over(X)
    search.set_offsets(np.zeros(600))
    assert (search.top(queries)[1][:, 0] == (queries @ X.T).argmax(axis=1)).all()
