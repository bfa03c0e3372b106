"""What every kind of region can do."""

import itertools
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from sklearn.datasets import make_blobs

import cutplane as cp
from cutplane.region.io import storage


def test_it_agrees_with_its_pipeline_in_raw_units(fitted):
    assert (fitted.region.contains(fitted.X.iloc[:, ::-1]) == (fitted.pipeline.predict(fitted.X) == fitted.label)).all()


def test_it_is_a_value_that_survives_a_file_and_a_pickle(fitted, tmp_path):
    region = fitted.region.clip({"speed": 0}, {})
    region.save(tmp_path / "m.json")
    assert {cp.load(tmp_path / "m.json"), pickle.loads(pickle.dumps(region))} == {region} != {fitted.region}
    assert type(cp.load(tmp_path / "m.json")) is type(region)
    assert json.loads((tmp_path / "m.json").read_text())["version"] == 3
    assert cp.load(tmp_path / "m.json").label == region.label == fitted.label
    assert "-1 speed <= 0" in repr(region)


def test_calibration_holds_for_the_whole_region(fitted):
    outer = fitted.X[~fitted.inside]
    assert 0.08 < fitted.region.calibrate(outer, 0.1).contains(outer).mean() < 0.1


def test_clip_and_intersection_take_some_features_by_name(fitted):
    slow = fitted.region.contains(fitted.X) & (fitted.X["speed"] <= 1500)
    limit = cp.Polytope([[1]], [1500], ["speed"])
    for region in (fitted.region.clip({}, {"speed": 1500}), fitted.region & limit, limit & fitted.region):
        assert (region.contains(fitted.X) == slow).all()
    with pytest.raises(ValueError, match="'sped' is no feature"):
        fitted.region.clip({"sped": 0}, {})


@pytest.mark.parametrize("key", ["speed", 0])
def test_fix_gives_the_region_over_the_other_features(fitted, key):
    fixed = fitted.region.fix({key: 1200})
    assert fixed.feature_names == ("oil temperature",)
    np.testing.assert_allclose(
        fixed.violation(fitted.X), fitted.region.violation(fitted.X.assign(speed=1200)), atol=1e-9
    )


def test_shrink_keeps_only_points_that_stay_inside_and_most_of_those(fitted):
    shaken = [fitted.X + np.multiply(signs, [40, 10]) for signs in itertools.product([-1, 0, 1], repeat=2)]
    stay = np.all([fitted.region.contains(X) for X in shaken], axis=0)
    kept = fitted.region.shrink({"speed": 40, "oil temperature": 10}).contains(fitted.X)
    assert not (kept & ~stay).any()
    assert kept.sum() > 0.9 * stay.sum()


@pytest.mark.parametrize("angle", np.arange(5) + 0.3)
def test_minimize_beats_every_point_of_a_grid_and_passes_contains(fitted, angle):
    region, cost = fitted.region.clip([900, 2600], [3300, 3400]), [np.cos(angle) / 2000, np.sin(angle) / 600]
    grid = np.dstack(np.meshgrid(np.linspace(900, 3300, 400), np.linspace(2600, 3400, 400))).reshape(-1, 2)
    best = region.minimize(cost)
    assert region.contains(best)
    assert region.contains(np.tile(best, (200, 1))).all()
    assert -1e-12 <= (grid[region.contains(grid)] @ cost).min() - best @ cost < 0.01


def test_minimize_on_a_box_with_no_width(fitted):
    region = fitted.region.clip([2000.1, 0], [2000.1, 4000])
    best = region.minimize({"oil temperature": 1})
    assert region.contains(best)
    assert best[0] == 2000.1


def test_minimize_gives_the_remedy_for_an_empty_or_unbounded_problem(fitted):
    with pytest.raises(ValueError, match=r"empty.*Loosen"):
        (fitted.region & cp.Polytope([[1, 0], [-1, 0]], [0, -1])).minimize([1, 1])
    with pytest.raises(ValueError, match=r"unbounded.*clip"):
        cp.Polytope([[1, 1]], [1]).minimize([1, 0])


def test_a_polytopes_optimum_is_scipys():
    rng = np.random.default_rng(0)
    A, b, cost = rng.normal(size=(80, 12)), rng.uniform(1, 2, 80), rng.normal(size=12)
    np.testing.assert_allclose(cp.Polytope(A, b).minimize(cost), linprog(cost, A, b, bounds=(None, None)).x, atol=1e-9)


def test_a_union_is_its_cells_and_its_classes_share_one_table_in_a_file(tmp_path):
    X, y = make_blobs(200, centers=4, cluster_std=0.8, random_state=0)
    model = cp.PolytopeUnion(n_facets=3).fit(pd.DataFrame(X, columns=["a", "b"]), y)
    regions = [cp.region_of(model, label) for label in range(4)]
    assert (np.any([cell.contains(X) for cell in regions[2].cells], axis=0) == regions[2].contains(X)).all()
    record = storage.Record([region._parts for region in regions], tuple("0123"))
    storage.write(tmp_path / "m.json", record)
    assert [cp.load(tmp_path / "m.json", label) for label in range(4)] == regions
    assert (tmp_path / "m.json").read_text().count('"others"') == 4
    for ask in (lambda: cp.load(tmp_path / "m.json"), lambda: cp.region_of(model)):
        with pytest.raises(ValueError, match="label must be one of"):
            ask()
    with pytest.raises(ValueError, match="Use region_of"):
        cp.polytope_of(model, 1)


@pytest.mark.parametrize("most", [3, 8, 24])
def test_a_checked_optimum_has_passed_its_check_within_the_budget(fitted, most):
    region, cost, accepted, calls = fitted.region.clip([0, 2400], [4095, 3600]), np.array([1.0, 1.0]), [], []
    hoped = region.minimize(cost)

    def check(x):
        calls.append(x.tolist())
        accepted.extend([x.tolist()] * bool(cost @ x > cost @ hoped + 60))
        x[:] = 0  # a careless simulator
        return calls[-1] in accepted

    best = region.minimize(cost, check=check, max_checks=most)
    assert best.tolist() == min(accepted, key=lambda x: cost @ x)
    assert region.contains(best)
    assert len(calls) <= most
    assert most < 24 or cost @ best < cost @ hoped + 70


def test_a_check_is_called_once_if_the_optimum_works_and_is_never_overruled(fitted):
    region, calls = fitted.region.clip(0, 4095), []
    assert (region.minimize([1, 1], check=lambda x: calls.append(x) or True) == region.minimize([1, 1])).all()
    assert len(calls) == 1
    with pytest.raises(ValueError, match="No point passed the check"):
        region.minimize([1, 1], check=lambda x: False)


def test_calibration_can_hold_the_box_unless_told_otherwise():
    line = cp.Polytope([[1.0, 1.0]], [1.0])
    outer = np.random.default_rng(0).uniform(1, 2, (200, 2))
    assert line.clip(0, 2).calibrate(outer, 0.05) == line.calibrate(outer, 0.05).clip(0, 2)
    assert line.clip(0, 2).calibrate(outer, 0.05, keep_box=False).contains([-0.5, 0])
