"""A region takes the raw rows of its pipeline, gaps and text included."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler

import cutplane as cp

pytestmark = pytest.mark.filterwarnings("ignore:Found unknown", "ignore:At C=")
NUMBERS, TEXTS = ["age", "hours", "debt"], ["job", "sex"]


def numbers():
    return make_pipeline(SimpleImputer(), StandardScaler())


def texts(imputer=None, **options):
    encoder = OneHotEncoder(**{"handle_unknown": "ignore"} | options)
    return make_pipeline(imputer or SimpleImputer(strategy="most_frequent"), encoder)


def both(for_numbers=None, for_texts=None, **options):
    return ColumnTransformer([("n", for_numbers or numbers(), NUMBERS), ("t", for_texts or texts(), TEXTS)], **options)


ENCODERS = {
    "plain": both(),
    "dropped": both(for_texts=texts(drop="first")),
    "binary": both(for_texts=texts(drop="if_binary")),
    "rare": both(for_texts=texts(max_categories=3, drop="first", handle_unknown="infrequent_if_exist")),
    "constant fill": both(for_texts=texts(SimpleImputer(strategy="constant", fill_value="none"))),
    "gaps as a level": both(for_texts=OneHotEncoder(handle_unknown="ignore")),
    "scaled, then filled": both(make_pipeline(StandardScaler(), SimpleImputer(strategy="median"))),
    "weighted": both(transformer_weights={"t": 3}),
    "selected": make_pipeline(both(sparse_threshold=0), SelectKBest(k=5), PCA(4, whiten=True)),
    "by position": make_column_transformer((numbers(), slice(0, 3)), (texts(), [3, -2]), ("passthrough", [6])),
    "remainder": make_column_transformer(
        (texts(), TEXTS),
        ("drop", ["note"]),
        (numbers(), make_column_selector("age|hours|debt")),
        remainder="passthrough",
    ),
    "numbers as levels": make_column_transformer((numbers(), NUMBERS), (OneHotEncoder(drop="first"), ["floor"])),
}


@pytest.mark.parametrize("name", ENCODERS)
def test_the_saved_region_gives_the_pipelines_score_on_every_raw_row(people, name, tmp_path):
    X, y = people
    if name == "by position":
        X = X[[*NUMBERS, "job", "note", "sex", "floor"]]
    pipeline = make_pipeline(ENCODERS[name], cp.PolytopeSolver(1, n_facets=3)).fit(X[:300], y[:300])
    region = cp.polytope_of(pipeline)
    region.save(tmp_path / "m.json")
    X = X.assign(job=X["job"].mask(X.index % 17 == 0, "never seen"))
    assert cp.load(tmp_path / "m.json") == region
    assert "note" not in region.feature_names
    np.testing.assert_allclose(
        cp.load(tmp_path / "m.json").violation(X.iloc[:, ::-1]), pipeline.decision_function(X), atol=1e-9
    )
    np.testing.assert_allclose(region.violation(X.iloc[17].to_dict()), pipeline.decision_function(X[17:18]), atol=1e-9)


def test_other_containers_and_a_marker_for_gaps(people):
    X, y = people[0][[*NUMBERS, *TEXTS]].fillna({"job": "?", "sex": "?"}), people[1]
    encoder = make_column_transformer(
        (numbers(), [0, 1, 2]), (texts(SimpleImputer(missing_values="?", strategy="most_frequent")), [3, 4])
    )
    for train, test in [(X.to_numpy(), X.to_numpy().tolist()), (X, pl.from_pandas(X))]:
        pipeline = make_pipeline(encoder, cp.LiftedPolytope(n_terms=2)).fit(train, y)
        np.testing.assert_allclose(cp.region_of(pipeline).violation(test), pipeline.decision_function(train), atol=1e-9)


def test_what_the_pipeline_refuses_is_in_no_region(people):
    X, y = people[0].dropna(), people[1][people[0].notna().all(axis=1)]
    region = cp.polytope_of(
        make_pipeline(both(StandardScaler(), OneHotEncoder()), cp.PolytopeSolver(n_facets=2)).fit(X, y)
    )
    for change, words in [({"job": "pilot"}, "in column 'job'"), ({"age": np.nan}, "in column 'age'")]:
        with pytest.warns(UserWarning, match=words):
            assert not region.contains(X.assign(**change)).any()


@pytest.mark.parametrize(
    ("encoder", "words"),
    [(both(for_texts=OrdinalEncoder(encoded_missing_value=-1)), "'t' .OrdinalEncoder"),
     (both(make_pipeline(numbers(), FunctionTransformer(np.abs))), "'functiontransformer'"),
     (both(for_texts=make_pipeline(SimpleImputer(strategy="constant", add_indicator=True), OneHotEncoder())),
      "of gaps"),
     (both(for_texts="passthrough"), "'.*' as a category")],
    ids=range(4),
)  # fmt: skip
def test_any_other_step_is_refused_by_name(people, encoder, words):
    with pytest.raises(ValueError, match=words):
        cp.region_of(make_pipeline(encoder, cp.PolytopeSolver(n_facets=2)).fit(*people))


def test_printing_keeps_the_terms_that_matter():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 30)) * np.r_[np.full(29, 1e-3), 1e6]).add_prefix("c")
    pipeline = make_pipeline(StandardScaler(), cp.PolytopeSolver(n_facets=1)).fit(X, 1 * (X["c29"] > 0))
    region = cp.polytope_of(pipeline)
    assert repr(region).splitlines()[1].split()[1] == "c29"
    assert region.to_frame().to_numpy().tolist() == np.c_[region.A, region.b].tolist()
    assert list(region.to_frame())[-2:] == ["c29", "bound"]


@pytest.mark.parametrize(
    ("unit", "share", "lead"),
    [(1, 0.1, "That class is rare.*balanced"), (1, 0.5, "Use a larger C"), (1e-4, 0.5, "The likely cause")],
)
def test_the_lost_class_warning_leads_with_the_remedy_that_fits(unit, share, lead):
    X, y = cp.datasets.make_ball(400, inner_share=1 - share)
    with pytest.warns(UserWarning, match=rf"of class \d\. {lead}"):
        cp.PolytopeSolver(1e-4, n_facets=4, standardize=False).fit(X * unit, y)


def test_a_raw_array_as_wide_as_the_features_is_still_read_as_raw(people):
    X, y = people
    X = X[["age", "hours", "debt"]].fillna(0).assign(hours=1 + (X["hours"] > X["hours"].median()))
    encoder = make_column_transformer((StandardScaler(), ["age"]), (OneHotEncoder(), ["hours"]))
    pipeline = make_pipeline(encoder, cp.PolytopeSolver(10, n_facets=2)).fit(X, y)
    assert cp.region_of(pipeline).violation(X.to_numpy()) == pytest.approx(pipeline.decision_function(X))


def test_a_level_in_another_spelling_is_unknown_with_a_warning(people):
    X, y = people
    pipeline = make_pipeline(both(), cp.PolytopeSolver(1, n_facets=2)).fit(X, y)
    padded = X[:5].assign(job=" Cook")
    with pytest.warns(UserWarning, match="' Cook', which is not 'cook'"):
        assert cp.region_of(pipeline).violation(padded) == pytest.approx(pipeline.decision_function(padded))


@pytest.mark.parametrize(
    "numbers",
    [make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), StandardScaler(), "passthrough"],
    ids=["indicators", "scaled gaps", "raw gaps"],
)
def test_the_weights_of_gaps_are_folded(people, numbers, tmp_path):
    X, y = people
    y = np.where(X["age"].isna(), 1, y)
    encoder = both(numbers, make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()))
    pipeline = make_pipeline(encoder, cp.PolytopeSolver(n_facets=3, inner=0)).fit(X, y)
    cp.region_of(pipeline).save(tmp_path / "m.json")
    region = cp.load(tmp_path / "m.json")
    np.testing.assert_allclose(region.violation(X), pipeline.decision_function(X), atol=1e-9)
    assert not region.contains(X[X["age"].isna()]).any()
