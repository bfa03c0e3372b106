"""Advice, optima and exports over a table with categories."""

import itertools

import cvxpy
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import cutplane as cp

NUMBERS, TEXTS = ["age", "hours", "debt"], ["job", "sex"]


def learned(people, solver, drop):
    texts = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(drop=drop))
    encoder = make_column_transformer((make_pipeline(SimpleImputer(), StandardScaler()), NUMBERS), (texts, TEXTS))
    return cp.region_of(make_pipeline(encoder, solver).fit(*people), 0)


@pytest.fixture(scope="module", params=[None, "first"])
def region(people, request):
    return learned(people, cp.PolytopeSolver(1, n_facets=3), request.param)


@pytest.mark.parametrize("fixed", [["age", "sex"], NUMBERS])
def test_advice_keeps_fixed_columns_switches_whole_categories_and_gets_in(people, region, fixed):
    X = people[0]
    possible = 0
    for _, row in X[~region.contains(X)][:12].iterrows():
        why = region.explain(row, fixed=fixed)
        choices = pd.DataFrame(itertools.product(*(X[name].dropna().unique() for name in TEXTS)), columns=TEXTS)
        if why.row is None:
            assert "No allowed change gets in" in str(why)
            assert not region.contains(choices.assign(**row[NUMBERS])).any()
            continue
        possible += 1
        assert region.contains(why.row)
        assert why.row[[*fixed, "note"]].equals(row[[*fixed, "note"]])
        assert all(why.row[name] in set(choices[name]) or pd.isna(row[name]) for name in TEXTS)
    assert possible


def test_the_row_comes_back_in_the_form_it_was_given_and_the_cause_is_named(people, region):
    row = people[0].dropna()[:1].assign(debt=9e4)
    assert "keep it out: debt" in str(region.explain(row))
    for given in (row, row.iloc[0], row.iloc[0].to_dict(), row[[*NUMBERS, *TEXTS]].iloc[0].tolist()):
        changed = region.explain(given).row
        assert type(changed) is type(given)
        assert region.contains(changed).all()


def test_fixed_features_in_a_plain_polytope():
    region = cp.Polytope([[1, 1]], [1])
    assert region.explain([2, 2], fixed=[0]).row == pytest.approx([2, -1])
    assert region.explain(np.array([2.0, 2]), fixed=[0, 1]).row is None


@pytest.mark.parametrize("drop", [None, "first"])
@pytest.mark.parametrize(
    "solver",
    [cp.PolytopeSolver(1, n_facets=3), cp.PolytopeUnion(1, n_facets=2), cp.LiftedPolytope(1, n_terms=2)],
    ids=repr,
)
def test_an_optimum_sets_whole_categories(people, solver, drop):
    region = learned(people, solver, drop).clip(dict.fromkeys(NUMBERS, 0), {"age": 90, "hours": 80, "debt": 9e4})
    wish = {"debt": -1e-4, "age": 0.01}
    cost = np.array([wish.get(name, 0.2 * ("=" in name)) for name in region.feature_names])
    best = region.minimize(cost, check=lambda x: len(x) == len(cost))
    assert region.contains(best)
    assert set(best[3:]) <= {0, 1}
    each = []
    for job, sex in itertools.product(*(people[0][name].dropna().unique() for name in TEXTS)):
        levels = sum(0.2 for name in (f"job={job}", f"sex={sex}") if name in region.feature_names)
        each.append(levels + cost[:3] @ region.fix({"job": job, "sex": sex}).minimize(cost[:3]))
    x = cvxpy.Variable(len(cost))
    exported = cvxpy.Problem(cvxpy.Minimize(cost @ x), cp.export.to_cvxpy(region, x)).solve(
        cvxpy.HIGHS, mip_rel_gap=0.0
    )
    assert [cost @ best, exported] == pytest.approx([min(each)] * 2, abs=1e-5)


def test_advice_never_asks_for_a_gap():
    X = pd.DataFrame({"size": np.arange(60.0), "kind": pd.Series(["a", "b", np.nan] * 20, dtype=object)})
    encoder = make_column_transformer((StandardScaler(), ["size"]), (OneHotEncoder(), ["kind"]))
    region = cp.region_of(make_pipeline(encoder, cp.PolytopeSolver(10, n_facets=1)).fit(X, 1 * X["kind"].notna()))
    assert region.explain({"size": 5, "kind": "a"}, fixed=["size"]).row is None


def test_indicators_are_never_treated_as_plain_numbers(people, region):
    X = people[0]
    anything = cp.Polytope(np.zeros((0, len(region.feature_names))), [], region.feature_names)
    assert (anything & region) == region
    in_box = X[(X[NUMBERS] >= 2).all(axis=1)]
    assert (region.clip(2, 1e9).contains(in_box) == region.contains(in_box)).all()
    with pytest.raises(ValueError, match="fractions of a category"):
        region.project(X)
