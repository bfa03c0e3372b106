"""The classical support vector machines, against LIBSVM."""

import tracemalloc

import numpy as np
import pytest
import scipy.special
from oracle import minimise
from sklearn.datasets import make_blobs
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures
from sklearn.svm import SVC, SVR

from cutplane import SupportVectorClassifier, SupportVectorRegressor
from cutplane.solver.svm import thresholds

KERNELS = pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])


@KERNELS
@pytest.mark.parametrize("stored", [0, 5000])
def test_the_classifier_matches_libsvm_and_its_attributes_give_its_scores(disc, kernel, stored, monkeypatch):
    monkeypatch.setattr(thresholds, "STORED_ROWS", stored)
    X, y, weights = disc[0] + 1, disc[1] & (disc[0][:, 0] > -0.3) | (disc[0][:, 0] > 0.3), 1 + np.arange(300) % 3
    ours = SupportVectorClassifier(2, kernel=kernel, gamma=0.7, tol=1e-8).fit(X, y, weights)
    theirs = SVC(C=2, kernel=kernel, gamma=0.7, coef0=1, tol=1e-8).fit(X, y, weights)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=5e-3)
    K = pairwise_kernels(X, X[ours.support_], metric=kernel, filter_params=True, gamma=0.7)
    np.testing.assert_allclose(K @ ours.dual_coef_[0] + ours.intercept_, ours.decision_function(X), atol=1e-8)


@KERNELS
def test_the_regressor_matches_libsvm(disc, kernel):
    X, y = disc[0], 50 + np.sin(3 * disc[0][:, 0]) + disc[1]
    ours, theirs = SupportVectorRegressor(kernel=kernel, tol=1e-8), SVR(kernel=kernel, coef0=1, tol=1e-8)
    np.testing.assert_allclose(ours.fit(X, y).predict(X), theirs.fit(X, y).predict(X), atol=5e-3)


def test_both_multiclass_schemes_match_scikit_learn():
    X, y = make_blobs(200, centers=4, cluster_std=2.0, random_state=0)
    reference = SVC(tol=1e-7, break_ties=True)
    for scheme, theirs in [("ovo", reference), ("ova", OneVsRestClassifier(reference))]:
        ours = SupportVectorClassifier(multi_class=scheme, gamma=0.1, tol=1e-8).fit(X, y)
        reference.set_params(gamma=0.1)
        np.testing.assert_allclose(ours.decision_function(X), theirs.fit(X, y).decision_function(X), atol=5e-3)


def test_a_condorcet_cycle_goes_to_the_largest_summed_score():
    X, y = make_blobs(60, centers=3, cluster_std=2.0, random_state=0)
    model = SupportVectorClassifier(kernel="linear").fit(X, y)
    probes = np.random.default_rng(0).uniform(X.min(axis=0), X.max(axis=0), (200_000, 2))
    cycles = probes[(model.votes(probes) == 1).all(axis=1)]
    a, b, c = (cycles @ model.coef_.T + model.intercept_).T
    assert len(cycles)
    assert (model.predict(cycles) == np.argmax([-a - b, a - c, b + c], axis=0)).all()


@pytest.mark.parametrize("budget", [26.0, 35.0, 55.0])
def test_a_budget_gives_the_widest_margin_that_meets_it(blobs, budget):
    (X, y), weights = blobs, 1.0 + np.arange(40) % 2
    model = SupportVectorClassifier(kernel="linear", budget=budget, tol=1e-6).fit(X, y, weights)
    signs, eye = 2.0 * y - 1, np.eye(40)
    A = np.r_[np.c_[signs[:, None] * X, signs, eye], np.c_[np.zeros((40, 3)), eye], [np.r_[0, 0, 0, -weights]]]
    truth = minimise(np.diag(np.r_[1.0, 1, np.zeros(41)]), np.zeros(43), A, np.r_[np.ones(40), np.zeros(40), -budget])
    assert model.margin_ == pytest.approx((2 * truth.obj_val) ** -0.5, rel=1e-5)
    assert weights @ np.maximum(0, 1 - signs * model.decision_function(X)) <= budget * (1 + 1e-9)


@pytest.mark.parametrize(("budget", "reason"), [(0, "too small"), (3, "too small"), (40, "w = 0")])
def test_an_impossible_budget_gives_the_valid_interval(blobs, budget, reason):
    X, y = blobs
    signs, eye = 2.0 * y - 1, np.eye(40)
    A = np.r_[np.c_[signs[:, None] * X, signs, eye], np.c_[np.zeros((40, 3)), eye]]
    least = minimise(np.zeros((43, 43)), np.r_[0, 0, 0, np.ones(40)], A, np.r_[np.ones(40), np.zeros(40)]).obj_val
    with pytest.raises(ValueError, match=rf"{reason}.*\[{least:.6g}, 40\)"):
        SupportVectorClassifier(kernel="linear", budget=budget).fit(X, y)


def test_scaled_polynomial_features_equal_the_polynomial_kernel(disc):
    (X, y), expand = disc, PolynomialFeatures(3).fit(disc[0])
    powers = np.c_[expand.powers_, 3 - expand.powers_.sum(axis=1)]
    scales = np.sqrt(
        6 / scipy.special.factorial(powers).prod(axis=1) * (np.array([0.5, 0.5, 2]) ** powers).prod(axis=1)
    )
    linear = SupportVectorClassifier(kernel="linear", tol=1e-9, standardize=False)
    explicit = make_pipeline(expand, FunctionTransformer(lambda Z: Z * scales), linear).fit(X, y)
    implicit = SupportVectorClassifier(kernel="poly", gamma=0.5, coef0=2, tol=1e-9).fit(X, y)
    np.testing.assert_allclose(explicit.decision_function(X), implicit.decision_function(X), atol=1e-3)


def test_a_linear_machine_keeps_few_support_vectors(disc):
    X, y = disc[0], disc[0][:, 0] > 0.2 * disc[1]
    model = SupportVectorClassifier(kernel="linear").fit(X, y)
    assert "interior point" in model.method_
    assert sorted(model.support_) == sorted(SVC(kernel="linear", tol=1e-8).fit(X, y).support_)


def test_one_against_one_prediction_never_holds_every_machines_score(monkeypatch):
    X, y = make_blobs(90, centers=30, random_state=0)
    model, probes = SupportVectorClassifier().fit(X, y), np.tile(X, (100, 1))
    monkeypatch.setattr("cutplane.estimators.base.machines.SCORED_ENTRIES", 2**16)
    tracemalloc.start()
    labels = model.predict(probes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(probes) * 435 * 8 / 3
    assert (labels == np.tile(SVC(break_ties=True).fit(X, y).predict(X), 100)).mean() > 0.95
