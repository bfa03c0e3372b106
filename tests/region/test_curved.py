import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

import cutplane as cp

pytestmark = pytest.mark.filterwarnings("ignore:.*no evidence")
AXIS = np.linspace(0, 1, 151)


def grid(alloy):
    heat, flow = np.meshgrid(700 + 600 * AXIS, 0.006 * AXIS)
    return pd.DataFrame({"heat": heat.ravel(), "flow": flow.ravel(), "alloy": alloy})


def test_it_is_saved_and_pickled_whole(bent, tmp_path):
    region, X, _ = bent
    region.save(tmp_path / "m.json")
    for copy in (cp.load(tmp_path / "m.json"), pickle.loads(pickle.dumps(region))):
        assert isinstance(copy, cp.CurvedRegion)
        assert copy == region
        assert (copy.violation(X) == region.violation(X)).all()
    with pytest.raises(ValueError, match="not a plain polytope"):
        cp.Polytope.load(tmp_path / "m.json")
    content = json.loads((tmp_path / "m.json").read_text())
    content["columns"][0]["curve"]["knots"].reverse()
    (tmp_path / "m.json").write_text(json.dumps(content))
    with pytest.raises(ValueError, match="knots must rise"):
        cp.load(tmp_path / "m.json")


def test_clip_fix_and_intersection(bent):
    region, X, _ = bent
    X = X.dropna()
    inside = region.contains(X)
    assert (
        region.clip({"heat": 900}, {"flow": 0.004}).contains(X) == inside & (X.heat >= 900) & (X.flow <= 0.004)
    ).all()
    limit = cp.Polytope([[1, 1e5]], [1300], ["heat", "flow"])
    for both in (region & limit, limit & region):
        assert (both.contains(X) == inside & (X.heat + 1e5 * X.flow <= 1300)).all()
    for held in ({"heat": 1010.0}, {"flow": np.nan, "alloy": "zinc"}):
        np.testing.assert_allclose(region.fix(held).violation(X), region.violation(X.assign(**held)), atol=1e-9)
    assert not region.fix({"heat": -1e6}).contains(X).any()


def test_contributions_summary_and_calibration(bent):
    region, X, y = bent
    np.testing.assert_allclose(region.contributions(X).sum(axis=1), region.violation(X), atol=1e-9)
    assert region.summary(X)["keeps_out"].sum() >= (~region.contains(X)).sum() > 0
    assert 0 < region.calibrate(X[y == 1], 0.2).contains(X[y == 1]).mean() < 0.2
    assert 0.8 < region.calibrate_inner(X[y == 0], 0.2).contains(X[y == 0]).mean() < 0.9
    assert "flow rises" in str(region)


@pytest.mark.parametrize("seed", range(5))
def test_no_point_of_a_grid_is_cheaper(bent, seed):
    region = bent[0].clip({"heat": 700, "flow": 0}, {"heat": 1300, "flow": 0.006})
    cost = np.random.default_rng(seed).normal(size=4) / [600, 0.006, 5, 5]
    best = region.minimize(cost)
    points = pd.concat([grid("brass"), grid("zinc")])
    least = (pd.get_dummies(points[region.contains(points)]).to_numpy(float) @ cost).min()
    assert region.contains(best).all()
    assert least - 0.05 < cost @ best <= least + 1e-6


def test_a_check_draws_the_optimum_in(bent):
    region = bent[0]
    best = region.minimize({"flow": -1}, check=lambda x: region.violation(x)[0] < -0.7)
    assert -0.8 < region.violation(best)[0] < -0.7
    with pytest.raises(ValueError, match="No point passed"):
        region.minimize({"flow": -1}, check=lambda x: False)
    with pytest.raises(ValueError, match="empty"):
        region.clip({"heat": 1e7}, None).minimize({"flow": 1})


@pytest.mark.parametrize("fixed", [(), ["flow"], ["alloy", "heat"]])
def test_advice_gets_in_and_is_short(bent, fixed):
    region = bent[0]
    point = {"heat": 920.0, "flow": 0.003, "alloy": "brass"}
    advice = region.explain(point, fixed=fixed)
    assert len(advice.facets)
    assert region.contains(advice.row).all()
    assert all(advice.row[name] == point[name] for name in fixed)
    assert np.abs(advice.change[:2] / [600, 0.006]).sum() < 0.3


@pytest.mark.parametrize(
    "call", [lambda r: r.shrink(1), lambda r: r.largest_box(), lambda r: r.retreat([0], bool), lambda r: r & r]
)
def test_what_cannot_be_right_is_refused(bent, call):
    with pytest.raises((ValueError, TypeError), match=r"needs straight facets|must be a Polytope"):
        call(bent[0])


def test_holding_every_curve_leaves_a_polytope(bent):
    region, X, _ = bent
    held = {"heat": 1010.0, "flow": 0.003}
    left = region.fix(held)
    assert type(left) is cp.Polytope
    np.testing.assert_allclose(left.violation(X), region.violation(X.assign(**held)), atol=1e-9)


@pytest.mark.parametrize("n_pieces", [1, 4])
def test_fix_takes_a_marker_for_a_gap(bent, n_pieces):
    X = bent[1][["heat", "flow"]].fillna(-999)
    solver = cp.PolytopeSolver(1, n_facets=1, n_pieces=n_pieces)
    region = cp.region_of(make_pipeline(SimpleImputer(missing_values=-999), solver).fit(X, bent[2]))
    np.testing.assert_allclose(
        region.fix({"flow": -999}).violation(X), region.violation(X.assign(flow=-999)), atol=1e-9
    )
