"""Regions from a simulator's numbers, against the true set."""

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor

from cutplane import LiftedPolytope, LiftedRegion, Polytope, PolytopeUnion, UnionRegion
from cutplane.probing import modelled
from cutplane.probing.box import Box
from cutplane.probing.surrogate import Surrogate

BOX = Box.of({"seconds": (1.7e9, 1.7e9 + 3600), "metres": (0, 1e-6)})
SHARES = np.random.default_rng(1).random((20_000, 2))


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(modelled, "POOL", 4000)
    monkeypatch.setattr(modelled, "SAMPLE", 4000)


def disc(shares, radius=0.3):
    return ((shares - 0.6) ** 2).sum(axis=1, keepdims=True) - radius**2


def evidence_of(simulate, shares):
    excesses = simulate(shares)
    return modelled.Evidence(BOX.at(shares), excesses, (excesses <= 0).all(axis=1))


def result_of(simulate, shares, solver=None, conservative=False):
    return modelled.modelled_region(evidence_of(simulate, shares), BOX, solver, conservative, np.random.default_rng(0))


def missed(region, simulate, shares=SHARES):
    inside = region.contains(BOX.at(shares))
    truth = (simulate(shares) <= 0).all(axis=1)
    return 1 - (inside & truth).sum() / (inside | truth).sum()


def test_the_calls_find_a_set_of_a_thousandth_of_the_box():
    def needle(shares):
        return disc(shares, 0.018)

    shares = SHARES[:12]
    rng = np.random.default_rng(0)
    for _ in range(5):
        points = modelled.next_points(evidence_of(needle, shares), BOX, 6, rng)
        shares = np.r_[shares, (points - BOX.lower) / (BOX.upper - BOX.lower)]
    assert missed(result_of(needle, shares).region, needle, 0.5 + 0.2 * SHARES) < 0.1


AWKWARD = {
    "no number": lambda shares: np.where(shares[:, :1] > 0.6, np.nan, disc(shares)),
    "a flag": lambda shares: 1.0 * (disc(shares) > 0),
    "constants": lambda shares: np.c_[disc(shares), np.zeros(len(shares)), -np.ones(len(shares))],
    "a pole": lambda shares: 1 / (shares.sum(axis=1, keepdims=True) + 1e-3) ** 4 - 2,
    "a hundred": lambda shares: disc(shares) * np.logspace(-6, 6, 100),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_outputs_are_followed(name):
    assert missed(result_of(AWKWARD[name], SHARES[:120]).region, AWKWARD[name]) < 0.25


@pytest.mark.parametrize(
    ("solver", "kind"),
    [(None, Polytope), (PolytopeUnion(1000, n_facets=4), UnionRegion), (LiftedPolytope(1000), LiftedRegion)],
)
def test_a_conservative_region_holds_no_rejected_call(solver, kind, monkeypatch):
    monkeypatch.setattr("cutplane.probing.distilling.CORNERS", 4)
    fluke = np.array([0.6, 0.8])

    def flaky(shares):
        return np.where((shares == fluke).all(axis=1, keepdims=True), np.nan, disc(shares))

    shares = np.r_[SHARES[:60], [fluke], fluke + 0.02 * (SHARES[:6] - 0.5)]
    region = result_of(flaky, shares, solver, conservative=True).region
    evidence = evidence_of(flaky, shares)
    assert isinstance(region, kind)
    assert not region.contains(evidence.X[~evidence.accepted]).any()
    assert np.mean(disc(SHARES[region.contains(BOX.at(SHARES))]) > 0) < 0.005


def test_held_out_excesses_match_a_refit_without_the_call():
    calls = SHARES[:20]
    excesses = np.sin(9 * calls[:, :1]) + calls[:, 1:]
    surrogate = Surrogate.fitted(calls, excesses, excesses[:, 0] <= 0, np.random.default_rng(0))
    (process,) = surrogate.processes
    refit = GaussianProcessRegressor(process.regressor.kernel_, optimizer=None)
    refit.fit(calls[1:], process.regressor.y_train_[1:])
    assert surrogate.held_out()[0] == pytest.approx(refit.predict(calls[:1]) * process.spreads + process.means)


def test_noise_is_not_trusted_and_a_smooth_output_is():
    noise = result_of(lambda shares: np.random.default_rng(0).normal(size=(len(shares), 1)), SHARES[:60])
    smooth = result_of(disc, SHARES[:60])
    assert noise.held_out_error > 0.3
    assert "Raise n_calls" in noise.notices[0]
    assert smooth.held_out_error < 0.05
    assert not smooth.notices


def test_a_handful_of_accepted_calls_is_named():
    assert "rests on only" in result_of(disc, SHARES[:15]).notices[0]


def test_a_set_in_two_parts_asks_for_a_union():
    result = result_of(lambda shares: 0.1 - (shares[:, :1] - 0.5) ** 2, SHARES[:60])
    assert "PolytopeUnion" in result.notices[-1]


@pytest.mark.parametrize("excess", [-1.0, 1.0, np.nan])
def test_one_verdict_throughout_gives_no_region(excess):
    def constant(shares):
        return np.full((len(shares), 1), excess)

    assert len(modelled.next_points(evidence_of(constant, SHARES[:10]), BOX, 4, np.random.default_rng(0))) <= 4
    assert result_of(constant, SHARES[:10]).region is None


def test_the_conservative_margin_gives_up_points_near_the_limit_and_gains_none():
    sample = modelled.ModelledPoints._make([np.linspace(-1, 1, 201)] * len(modelled.ModelledPoints._fields))
    cautious = modelled._with_margin(sample, np.full(10, 0.05))
    assert (cautious.inside <= sample.inside).all()
    assert cautious.inside.sum() == pytest.approx(sample.inside.sum() - 5, abs=1)
