"""A region agrees with its pipeline on awkward cells, or is refused by name."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import cutplane as cp
from cutplane.folding import trace as folding

pytestmark = pytest.mark.filterwarnings("ignore:Found unknown", "ignore:At C=", "error:The region could not be checked")
MARKER = -999.9
POINTS, LABELS = cp.datasets.make_ball(120)
NUMBERS = pd.DataFrame(POINTS, columns=["u", "v"])
MARKED = NUMBERS.assign(u=NUMBERS["u"].mask(NUMBERS.index % 5 == 0, MARKER))


def fitted(X, *steps):
    return make_pipeline(*steps, cp.PolytopeSolver(10, n_facets=3)).fit(X, LABELS)


def with_levels(levels, *steps):
    """The first level is the commonest, and the only one in the first class."""
    cells = [levels[row % len(levels) if label > 0 else 0] for row, label in enumerate(LABELS)]
    X = NUMBERS.assign(c=pd.Series(cells, dtype=object))
    return X, fitted(X, make_column_transformer((make_pipeline(*steps), ["c"]), remainder="passthrough"))


def holding(cell):
    return NUMBERS.assign(c=pd.Series([cell] * len(NUMBERS), dtype=object))


def assert_agrees(region, pipeline, X):
    np.testing.assert_allclose(region.violation(X), pipeline.decision_function(X), rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("container", [pd.DataFrame, np.asarray])
@pytest.mark.parametrize("trained_on", [np.float32, np.float64])
def test_a_marker_is_matched_in_the_tables_precision_after_saving(container, trained_on, tmp_path):
    pipeline = fitted(container(MARKED.astype(trained_on)), SimpleImputer(missing_values=MARKER))
    cp.region_of(pipeline).save(tmp_path / "m.json")
    region = cp.load(tmp_path / "m.json")
    assert_agrees(region, pipeline, container(MARKED))
    assert_agrees(region, pipeline, container(MARKED.astype(np.float32)))
    with pytest.warns(UserWarning, match="-999.9 rounded to float32"):
        assert_agrees(region, pipeline, container(MARKED.astype({"u": np.float32})))


@pytest.mark.parametrize(
    "make", [VarianceThreshold, lambda: SelectKBest(lambda X, y: X.std(axis=0), k=2).set_output(transform="pandas")]
)
def test_a_column_that_a_selector_drops_may_have_gaps_and_can_still_be_clipped(make):
    X = NUMBERS.assign(w=5.0)
    pipeline = fitted(X, make())
    region = cp.region_of(pipeline)
    assert_agrees(region, pipeline, X.assign(w=np.nan))
    assert region.clip(X.min() - 1, X.max() + 1).contains(X).tolist() == region.contains(X).tolist()


def test_a_step_that_works_in_place_passes_the_probes():
    pipeline = fitted(POINTS + 3, StandardScaler(copy=False))
    assert_agrees(cp.region_of(pipeline), pipeline, POINTS + 3)


class Squaring(VarianceThreshold):
    def transform(self, X):
        return super().transform(X) ** 2


class Rectifying(VarianceThreshold):
    def _transform(self, X):
        return np.abs(super()._transform(X))


class Doubling(Pipeline):
    def transform(self, X):
        return 2 * super().transform(X)


@pytest.mark.parametrize("step", [Squaring(), Rectifying(), Doubling([("fill", SimpleImputer())])], ids=range(3))
def test_a_subclass_that_transforms_differently_is_refused_by_name(step):
    with pytest.raises(ValueError, match=rf"\({type(step).__name__}\) cannot be folded"):
        cp.region_of(fitted(NUMBERS, step))


@pytest.mark.parametrize(
    ("second", "X"),
    [(("passthrough", ["u", "v"]), MARKED),
     ((SimpleImputer(missing_values=MARKER), ["v"]), MARKED.astype({"u": np.float32}))],
    ids=["filled and also kept", "one marker in two precisions"],
)  # fmt: skip
def test_probes_find_a_marker_that_the_region_would_miss(second, X):
    pipeline = fitted(X, make_column_transformer((SimpleImputer(missing_values=MARKER), ["u"]), second))
    with pytest.raises(ValueError, match=r"SimpleImputer.*column 'u' holds -999\.9"):
        cp.region_of(pipeline)


@pytest.mark.parametrize(
    ("fault", "cell"), [({"unknown": 0}, r"a \(unknown\)"), ({"fill": 2}, "nan"), ({"levels": tuple("acb")}, "c")]
)
def test_probes_find_a_category_that_is_folded_wrongly(monkeypatch, fault, cell):
    def faulty(*arguments):
        category, matrix = right(*arguments)
        return category._replace(**fault), matrix

    right = folding.category_of
    monkeypatch.setattr(folding, "category_of", faulty)
    _, pipeline = with_levels("abc", SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore"))
    with pytest.raises(ValueError, match=f"OneHotEncoder.*column 'c' holds {cell}"):
        cp.region_of(pipeline)


def test_the_text_nan_beside_gaps_is_refused():
    _, pipeline = with_levels(["nan", np.nan, "x"], OneHotEncoder(drop="first"))
    with pytest.raises(ValueError, match="'c' has both gaps and the text 'nan'"):
        cp.region_of(pipeline)


def test_the_text_nan_may_fill_the_gaps():
    imputer = SimpleImputer(strategy="constant", fill_value="nan")
    _, pipeline = with_levels([np.nan, "x"], imputer, OneHotEncoder(handle_unknown="ignore"))
    for cell in ("nan", np.nan):
        assert_agrees(cp.region_of(pipeline), pipeline, holding(cell))


@pytest.mark.parametrize("handling", ["warn", "ignore", "infrequent_if_exist"])
@pytest.mark.parametrize(("levels", "unknown"), [("abc", "z"), ([1, 2, 3], 9)])
def test_an_unknown_level_is_rare_only_if_the_encoder_says_so(handling, levels, unknown):
    _, pipeline = with_levels(levels, OneHotEncoder(handle_unknown=handling, max_categories=2))
    assert_agrees(cp.region_of(pipeline), pipeline, holding(unknown))


@pytest.mark.parametrize(
    ("level", "other", "cell"),
    [("1", "2", 1), (1, 2, "1"), (None, "x", np.nan), (np.nan, "x", None), (np.nan, "x", "nan"), ("True", "x", True)],
)
def test_a_level_in_another_type_is_unknown_with_a_warning(level, other, cell):
    X, pipeline = with_levels([level, other], OneHotEncoder(handle_unknown="ignore"))
    with warnings.catch_warnings(action="error"):
        region = cp.region_of(pipeline)
        assert_agrees(region, pipeline, X)
        assert_agrees(region, pipeline, holding("far from any level"))
    with pytest.warns(UserWarning, match=f"holds {cell!r}, which is not {level!r}"):
        assert_agrees(region, pipeline, holding(cell))
