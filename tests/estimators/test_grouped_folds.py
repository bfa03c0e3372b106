"""Cross-validation that keeps groups of rows together."""

import numpy as np
import pytest
import sklearn
from sklearn.model_selection import GroupKFold, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cutplane import LiftedPolytopeCV, PolytopeSolverCV, datasets
from cutplane.selection.folds import folds_of
from cutplane.sources import Chunk

X, y = datasets.make_ball(180)
GROUPS = np.arange(180) // 15


def search(**options):
    return PolytopeSolverCV([10], n_facets=3, inner=0, **options)


def held_out(estimator, rows=X, **arguments):
    """The rows of X that each fold was scored on."""
    seen = []

    def scorer(_, part, labels, sample_weight=None):
        seen.append(np.flatnonzero(np.isin(X[:, 0], part[:, 0])))
        return 1.0

    estimator.set_params(scoring=scorer).fit(rows, y, **arguments)
    return sorted(seen, key=list)  # folds run on threads


@pytest.mark.parametrize("estimator", [search(), search(cv=GroupKFold(3)), LiftedPolytopeCV([1], n_terms=3, inner=0)])
def test_each_group_is_tested_in_one_fold(estimator):
    folds = held_out(estimator, groups=[f"machine {group}" for group in GROUPS])
    assert len(folds) == 3
    assert sorted(group for fold in folds for group in set(GROUPS[fold])) == list(range(12))


def test_rows_of_no_weight_are_in_no_fold_and_few_groups_give_fewer_folds():
    folds = held_out(search(), groups=GROUPS // 4, sample_weight=GROUPS < 8)
    assert sorted(fold.tolist() for fold in folds) == [list(range(60)), list(range(60, 120))]


def test_many_groups_share_out_a_rare_class_in_any_order_of_the_rows():
    groups = np.arange(9000) // 2
    labels = np.isin(groups, [0, 1000, 2000])

    def split(order):
        folds = folds_of(3, Chunk(0, order[:, None], labels[order], np.ones(9000), groups[order]), 0)
        return [sorted(order[test]) for _, test in folds]

    folds = split(np.arange(9000))
    assert [labels[fold].sum() for fold in folds] == [2, 2, 2]
    assert sum(len(set(groups[fold])) for fold in folds) == 4500
    assert folds == split(np.random.default_rng(0).permutation(9000))


@pytest.mark.parametrize("asks", [False, True])
def test_groups_are_routed_through_a_pipeline_and_cross_validate(asks):
    with sklearn.config_context(enable_metadata_routing=True):
        last = search(cv=GroupKFold(2))  # which raises without groups
        pipeline = make_pipeline(StandardScaler(), last.set_fit_request(groups=True) if asks else last)
        results = cross_validate(pipeline, X, y, cv=GroupKFold(2), params={"groups": GROUPS}, error_score="raise")
    assert results["test_score"].min() > 0.7


@pytest.mark.parametrize(
    ("cv", "groups", "cause"),
    [
        (3, GROUPS[1:], "groups has shape"),
        (3, ["a", "b"] * 89 + ["a", np.nan], "missing at row 179"),
        (3, y, "only one of the groups"),
        (list(KFold(5).split(X)), GROUPS, "splits one of the groups"),
    ],
)
def test_groups_that_cannot_be_honoured_are_refused(cv, groups, cause):
    with pytest.raises(ValueError, match=cause):
        search(cv=cv).fit(X, y, groups=groups)


def test_dask_input_keeps_its_groups_even_when_it_is_streamed(monkeypatch):
    da = pytest.importorskip("dask.array")
    lazily = held_out(search(), da.from_array(X, chunks=(50, 2)), groups=da.from_array(GROUPS, chunks=70))
    assert [fold.tolist() for fold in lazily] == [fold.tolist() for fold in held_out(search(), groups=GROUPS)]
    monkeypatch.setattr("cutplane.solver.stream.thresholds.LOADED_ROWS", 10)
    monkeypatch.setattr("cutplane.solver.stream.thresholds.SAMPLE_ROWS", 90)
    sampled = held_out(search(), da.from_array(X, chunks=(50, 2)), groups=da.from_array(GROUPS, chunks=70))
    assert sum(map(len, sampled)) == 90
    assert sorted(group for fold in sampled for group in set(GROUPS[fold])) == list(range(12))
