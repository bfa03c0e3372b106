"""Pictures of more than two features, and of rare classes, tell the truth."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from cutplane import Polytope, PolytopeSolver, PolytopeUnion, plot, region_of
from cutplane.cli import main

NAMES = list("abcde")
A = np.array([[0.1, 0, 2, 0.2, 1], [0, 0.1, -1, 0, 2]])
REGION = Polytope(A, [5, 5], NAMES)
X = np.random.default_rng(0).normal(size=(3000, 5))
OUTSIDE = (X @ A.T > 5).any(axis=1)
Y = np.where(OUTSIDE ^ (np.arange(3000) < 10), "failure", "ok")


@pytest.fixture
def ax():
    return Figure().subplots()


def markers(ax):
    return {each.get_label().split(":")[0]: each for each in ax.collections if isinstance(each, PathCollection)}


def lines(ax, label):
    drawn = [each for each in ax.collections if isinstance(each, LineCollection) and each.get_label() == label]
    return np.concatenate(drawn[0].get_segments())


def test_each_row_is_marked_by_its_verdict_in_all_features(ax):
    drawn = markers(plot.region(REGION, X, Y, ax=ax))
    for label in ("ok", "failure"):
        for verdict, rows in [("inside", ~OUTSIDE), ("outside", OUTSIDE)]:
            expected = X[rows & (label == Y), :2]
            if len(expected):
                assert np.array_equal(drawn[f"class {label}, {verdict}"].get_offsets(), expected)
    dot, cross = (drawn[f"class failure, {verdict}"].get_paths()[0] for verdict in ("inside", "outside"))
    assert len(dot.vertices) != len(cross.vertices)


def test_a_rare_class_is_drawn_whole_large_and_on_top(ax):
    rows = np.random.default_rng(1).normal(size=(100_000, 5)) / 4
    rows[:20, 2] = 9
    common, rare = markers(plot.region(REGION, rows, np.arange(len(rows)) >= 20, ax=ax)).values()
    assert len(rare.get_offsets()) == 20
    assert len(common.get_offsets()) <= 5000
    assert rare.get_sizes()[0] >= 3 * common.get_sizes()[0]
    assert "99,980" in common.get_label()


@pytest.mark.parametrize("units", [np.ones(5), np.array([1e-9, 1e9, 1e9, 1e-6, 1e-9])])
def test_auto_finds_the_features_that_matter_in_any_units(ax, units):
    plot.region(Polytope(A / units, [5, 5], NAMES), X * units, features="auto", ax=ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("c", "e")


@pytest.mark.parametrize("at", [{"d": 3}, {3: 3}, pd.Series({"d": 3}), pd.DataFrame({"d": [3]})])
def test_at_may_name_only_some_features(ax, at):
    c, e = lines(plot.region(REGION, X, features=["c", "e"], at=at, ax=ax), "boundary").T
    a, b = np.median(X[~OUTSIDE, :2], axis=0)
    on_boundary = np.column_stack(np.broadcast_arrays(a, b, c, 3, e))
    assert np.allclose((on_boundary @ A.T).max(axis=1), 5)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"at": {"z": 1}}, "'z' is no feature"),
        ({"at": {"d": np.nan}}, "finite"),
        ({"features": "ab"}, "'auto', or two of"),
        ({"y": Y[1:]}, "one label for each"),
    ],
)
def test_bad_arguments_are_named(ax, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        plot.region(REGION, X, ax=ax, **arguments)


def test_a_slice_holds_categories_at_real_levels(people):
    table, y = people
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    encoder = make_column_transformer((numbers, ["age", "debt"]), (OneHotEncoder(), ["job"]))
    region = region_of(make_pipeline(encoder, PolytopeSolver(100, n_facets=2)).fit(table, y))
    commonest = table["job"][region.contains(table)].mode()[0]
    for at, job in [(None, commonest), ({"job": "smith"}, "smith")]:
        ax = plot.region(region, table, y, features="auto", at=at, ax=Figure().subplots())
        corners = pd.DataFrame(lines(ax, "boundary"), columns=[ax.get_xlabel(), ax.get_ylabel()])
        rows = table[: len(corners)].assign(job=job, age=corners["age"], debt=corners["debt"])
        assert np.allclose(region.violation(rows), 0)
        assert f"job = {job}" in ax.get_title()


def test_the_bounds_from_clip_have_no_margins(fitted, ax):
    low, high = np.array([1000, 2700]), np.array([3900, 3550])
    points = lines(plot.region(fitted.region.clip(low, high), fitted.X, ax=ax), "margins")
    assert np.allclose(np.abs(fitted.region.violation(points)), 1, atol=0.2)
    assert ((low - 1e-6 <= points) & (points <= high + 1e-6)).all()


def test_without_data_an_unbounded_region_is_cut_among_its_training_rows(ax):
    model = make_pipeline(StandardScaler(), PolytopeSolver(1000, n_facets=2, inner=False)).fit(X + 100, OUTSIDE)
    plot.region(model, features="auto", ax=ax)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("x2", "x4")
    assert np.abs(lines(ax, "boundary") - 100).max() < 4


def test_without_data_the_view_reaches_a_boundary_far_from_most_rows(ax):
    rows = np.r_[X[:1000, :2], [[30, 0], [31, 1], [32, -1]]]
    model = PolytopeSolver(1000, n_facets=1, inner=False).fit(rows, rows[:, 0] > 20)
    assert lines(plot.region(model, ax=ax), "boundary")[:, 0].min() > 5


@pytest.mark.parametrize("outlier", [0, 1e6])
def test_the_bars_right_of_the_boundary_are_the_share_outside(ax, outlier):
    rows = np.r_[X, [[0, 0, 2.5, 0, 0], [0, 0, outlier, 0, 0]]]  # the first of these is on the boundary
    labels = np.r_[Y, ["ok", "ok"]]
    plot.scores(REGION, rows, labels, ax=ax)
    for label in ("ok", "failure"):
        percents, edges, _ = next(bars for bars in ax.patches if label in bars.get_label()).get_data()
        share = (rows[labels == label] @ A.T > 5).any(axis=1).mean()
        assert percents[edges[:-1] >= 0].sum() == pytest.approx(100 * share)
        assert percents.sum() == pytest.approx(100)
    assert ax.get_xscale() == ("asinh" if outlier else "linear")


def test_every_kind_of_region_has_its_scores_counted(fitted, ax):
    plot.scores(fitted.region, fitted.X, ax=ax)
    assert f"{(~fitted.region.contains(fitted.X)).sum():,} of 3,000" in ax.get_legend().get_texts()[0].get_text()


def test_several_classes_are_marked_by_their_predictions(ax):
    flowers, species = load_iris(return_X_y=True)
    species[:3] = 2  # so that some predictions are wrong
    union = PolytopeUnion(5, n_facets=3).fit(flowers, species)
    drawn = markers(plot.cells(union, flowers, species, ax=ax))
    wrong = (union.predict(flowers) != species).sum()
    assert sum(len(each.get_offsets()) for name, each in drawn.items() if "wrong" in name) == wrong > 0
    legend = plot.scores(union, flowers, species, ax=Figure().subplots()).get_legend().get_texts()
    assert sum(int(text.get_text().split()[2]) for text in legend[:3]) == wrong
    with pytest.raises(ValueError, match=r"region_of\(model, label\)"):
        plot.region(union, flowers, ax=ax)


@pytest.mark.parametrize(("flags", "shown"), [([], "ce"), (["--features", "a", "d"], "ad")])
def test_the_command_chooses_its_axes_unless_told(tmp_path, monkeypatch, flags, shown):
    monkeypatch.chdir(tmp_path)
    REGION.save("model.json")
    pd.DataFrame(X[:500], columns=NAMES).to_csv("rows.csv", index=False)
    assert main(["plot", "model.json", "rows.csv", "-o", "model.svg", *flags]) == 0
    picture = (tmp_path / "model.svg").read_text()
    assert "".join(name for name in NAMES if f"<!-- {name} -->" in picture) == shown
