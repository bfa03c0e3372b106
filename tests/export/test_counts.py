"""int16 inputs at a scale, and the warning when they lose the region."""

import ast
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from test_firmware import answers, compiled

import cutplane as cp
from cutplane import export

ANGLES = np.arange(16) * np.pi / 8
NORMALS = np.c_[np.cos(ANGLES), np.sin(ANGLES)]


def disc(radius, centre=(0, 0)):
    return cp.Polytope(NORMALS, radius + NORMALS @ centre, ["a", "b"])


def accepted(folder, region, counts, **options):
    library = compiled(folder, [export.to_c(region, dtype="int16", **options)])
    return answers(library.cutplane_contains, np.asarray(counts, dtype=np.int16)) == 1


@pytest.mark.filterwarnings("error")
def test_scaled_counts_keep_the_region_and_let_in_no_outsider(fitted, tmp_path):
    region = fitted.region.clip([500.3, 0], [3500, 4095])
    counts = (fitted.X.to_numpy() * [0.25, 7]).round()
    got = accepted(tmp_path, region, counts, scale={"oil temperature": 7, "speed": 0.25})
    inside = region.contains(counts / [0.25, 7])
    assert not (got & ~inside).any()
    assert got.sum() >= 0.99 * inside.sum() > 0


@pytest.mark.filterwarnings("ignore:int16 loses")
@pytest.mark.parametrize(
    ("low", "high", "scale"), [(-2.5, 3.5, 1), (-3.2, 2.7, 1), (0.07, 0.29, 100), (0, np.nextafter(0.05, 0), 100)]
)
def test_the_box_is_exact_to_the_count(low, high, scale, tmp_path):
    region = cp.Polytope(np.zeros((0, 1)), []).clip(low, high)
    counts = np.arange(-40, 40)[:, None]
    units = counts[:, 0] / scale
    assert accepted(tmp_path, region, counts, scale=scale).tolist() == ((low <= units) & (units <= high)).tolist()


@pytest.mark.filterwarnings("ignore:int16 loses")
def test_the_allowance_covers_weights_that_are_all_rounded_down(tmp_path):
    """The last weight takes up the 32 bits, so each of the others, 0.49 at that scale, is rounded to nothing."""
    weights = np.r_[np.full(8, 0.49 / 65_532), 1.0]
    region = cp.Polytope([weights], [1.5])
    counts = np.c_[np.tile(np.arange(0, 32_768, 64)[:, None], 8), np.zeros(512)]
    got = accepted(tmp_path, region, counts)
    inside = region.contains(counts)
    assert not (got & ~inside).any()
    assert got.any()
    assert not inside.all()


@pytest.mark.parametrize(
    ("region", "scale", "remedy"),
    [
        (disc(0.7), None, "Raise scale"),
        (disc(0.3), None, "Raise scale"),
        (disc(0.7), {"a": 1000}, "Raise scale"),
        (disc(0.7), 1e5, "Lower scale"),
        (disc(500, (1.7e9, 0)), None, "Lower scale"),
        ({"left": disc(0.3, (-0.4, 0)), "right": disc(0.3, (0.4, 0))}, None, "Raise scale"),
    ],
)
def test_a_noticeable_loss_is_warned_of_with_its_remedy(region, scale, remedy):
    with pytest.warns(UserWarning, match=remedy):
        export.to_c(region, dtype="int16", scale=scale or 1)
    if scale is None:
        with pytest.raises(ValueError, match=remedy):
            export.to_c(region, dtype="int16")


@pytest.mark.filterwarnings("error")
def test_the_scale_that_the_error_suggests_keeps_a_learned_region():
    X, y = cp.datasets.make_ball(600)
    region = cp.PolytopeSolver(n_facets=6, inner=0).fit(X * [0.01, 4e4], y).region_
    with pytest.raises(ValueError, match="Try scale=") as caught:
        export.to_c(region, dtype="int16")
    suggested = ast.literal_eval(re.search(r"scale=(\{.*\})", str(caught.value))[1])
    assert suggested == {"x0": 1e6, "x1": 0.1}
    export.to_c(region, dtype="int16", scale=suggested)


def test_the_share_in_the_warning_is_what_the_code_loses(tmp_path):
    region = disc(15, (30_000, -30_000))
    counts = np.random.default_rng(0).integers(-16, 17, (4000, 2)) + np.array([30_000, -30_000])
    with pytest.warns(UserWarning, match="int16 loses") as caught:
        got = accepted(tmp_path, region, counts, scale=1)
    stated = float(str(caught[0].message).split()[3].strip("%")) / 100
    assert stated == pytest.approx(1 - got.sum() / region.contains(counts).sum(), abs=0.04)


@pytest.mark.parametrize(
    "region", [disc(0.7), disc(-1), cp.Polytope([[1, 2]], [0.3]), {0: disc(0.3, (-0.4, 0)), 1: disc(0.3, (0.4, 0))}]
)
def test_a_scale_that_serves_is_not_warned_of(region):
    with warnings.catch_warnings(action="error"):
        export.to_c(region, dtype="int16", scale=1000)


def test_classify_takes_scaled_counts(tmp_path):
    regions = {"left": disc(0.3, (-0.1, 0)), "right": disc(0.3, (0.7, 0))}
    library = compiled(tmp_path, [export.to_c(regions, dtype="int16", scale=[1000, 200])])
    assert answers(library.cutplane_classify, np.array([[290, 0], [310, 0]], dtype=np.int16)).tolist() == [0, 1]


@pytest.mark.parametrize("scale", [0, -1, np.nan, np.inf, [1, 2, 3]])
def test_a_bad_scale_is_refused(scale):
    with pytest.raises(ValueError, match="scale must"):
        export.to_c_header(disc(1), dtype="int16", scale=scale)


def test_scale_is_only_for_int16():
    with pytest.raises(ValueError, match="scale is for int16"):
        export.to_c(disc(1), dtype="float", scale=10)


def test_a_feature_that_would_round_away_is_named():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"heat": rng.normal(0, 100, 2000), "rain": rng.exponential(0.05, 2000)})
    region = cp.PolytopeSolver(1, n_facets=1, inner=0).fit(X, 1 * (X.heat + 1000 * X.rain > 300)).region_
    region = region.clip([-3e4, 0], [3e4, 0.4])
    for write in (export.to_c, export.to_c_header):
        with pytest.raises(ValueError, match=r"'rain'.*Try scale="):
            write(region, dtype="int16")
    with pytest.warns(UserWarning, match="'heat' reaches beyond"):
        export.to_c(region, dtype="int16", scale=1000)
