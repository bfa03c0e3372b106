"""The kernel polytope and the naive one."""

import numpy as np
import pytest
from oracle import optimum, paper_groups
from sklearn.datasets import make_moons
from sklearn.metrics.pairwise import pairwise_kernels

from cutplane import KernelPolytope, NaivePolytope
from cutplane.datasets import make_ball

pytestmark = pytest.mark.filterwarnings("ignore:At C=")


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_a_small_kernel_polytope_is_exact(blobs, kernel):
    X, y = blobs[0][5:35], blobs[1][5:35]
    model = KernelPolytope(10, kernel=kernel, gamma=0.5, tol=1e-5).fit(X, y)
    values, vectors = np.linalg.eigh(pairwise_kernels(X, metric=kernel, filter_params=True, gamma=0.5))
    features = (vectors * np.sqrt(np.abs(values)))[:, values > 1e-10]
    assert model.feature_map_ == "exact"
    assert model.objective_ == pytest.approx(optimum(features, y, paper_groups(y), 10), rel=2e-5)
    assert (y[model.solution_.rows] == (model.solution_.groups > 0)).all()


def test_a_large_one_is_approximate_and_follows_a_curved_class():
    model = KernelPolytope(100, n_components=60).fit(*make_moons(1200, noise=0.1, random_state=0))
    assert model.feature_map_ == "nystroem"
    assert model.score(*make_moons(500, noise=0.1, random_state=1)) > 0.98


@pytest.mark.parametrize(("rows", "outer_weight"), [(40, 1.0), (40, 7.5), (40, 100.0), (160, 1.0), (160, 7.5)])
def test_the_naive_polytope_is_one_svm_for_each_outer_row(rows, outer_weight):
    X, y = make_ball(rows, flipped=0.1)
    model = NaivePolytope(4, class_weight={1: outer_weight}, tol=1e-5, prune=None).fit(X, y)
    alone = np.r_[np.zeros((y == 0).sum(), dtype=int), 1]
    costs = np.where(alone, 4 * outer_weight, 4)
    parts = [2 * optimum(np.r_[X[y == 0], [point]], alone, alone, costs / 2) for point in X[y == 1]]
    assert model.objective_ == pytest.approx(sum(parts), rel=2e-5)
    assert model.polytope_.n_facets == y.sum()
