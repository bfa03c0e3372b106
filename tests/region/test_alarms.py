"""A budget for false alarms, counts by facet, and tables in a notebook."""

import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from cutplane import Polytope, PolytopeSolver
from cutplane.region.form import Form, Scores
from cutplane.region.parts import region_from
from cutplane.schema.features import Features

SIDES = np.array([[1.0, 1], [1, -1], [-1, 1], [-1, -1]])
DIAMONDS = {
    "polytope": Form.polytope(Scores(SIDES, -np.ones(4))),
    "lifted": Form.of(2, rivals=Scores(np.zeros((1, 2)), -np.ones(1)), terms=Scores(np.eye(2), np.zeros(2))),
    "union": Form.of(2, rivals=Scores(SIDES, np.zeros(4)), own=Scores(np.zeros((1, 2)), np.ones(1))),
}
INNER = np.random.default_rng(0).normal(0, 0.4, (300, 2))


@pytest.fixture(params=DIAMONDS)
def diamond(request):
    return region_from(DIAMONDS[request.param], Features(2, ("<b>&", "a" * 500 + "end")))


def test_calibrate_inner_turns_away_the_binomial_number_despite_a_fill_value(diamond):
    rows = np.r_[INNER[1:], [[1e300, 0]]]
    ninth_farthest = np.sort(np.abs(rows).sum(axis=1))[-9]  # P(Binomial(300, 0.05) <= 8) = 0.034; for 9, 0.065
    calibrated = diamond.calibrate_inner(rows, 0.05)
    assert calibrated.violation([0, 0]) == pytest.approx(-ninth_farthest, abs=1e-12)
    assert (~calibrated.contains(rows)).sum() == 8


def test_tied_insiders_all_stay_inside(diamond):
    for row in INNER[:40] / 3:
        assert diamond.calibrate_inner(np.tile(row, (60, 1)), 0.05).contains(row)


def test_rows_beyond_a_kept_box_count_against_the_rate(diamond):
    low = np.sort(INNER[:, 0])[5]
    calibrated = diamond.clip({0: low}, {}).calibrate_inner(INNER, 0.05, keep_box=True)
    assert (~calibrated.contains(INNER)).sum() == 8
    assert not calibrated.contains(INNER[INNER[:, 0] < low]).any()
    with pytest.raises(ValueError, match="limits alone turn away"):
        diamond.clip(-0.5, 0.5).calibrate_inner(INNER, 0.05, keep_box=True)
    with pytest.raises(ValueError, match="at least 59 inner rows"):
        diamond.calibrate_inner(INNER[:58], 0.05)


def test_rows_of_the_other_class_get_a_warning_that_names_the_other_method(diamond):
    with pytest.warns(UserWarning, match="use calibrate_inner"):
        diamond.calibrate(INNER, 0.05)
    with pytest.warns(UserWarning, match=r"use calibrate\."):
        diamond.calibrate_inner(INNER + 2, 0.05)


def test_a_rare_class_that_is_mostly_missed_is_not_taken_for_the_inner_one():
    X = np.random.default_rng(0).normal(size=(1000, 1))
    region = PolytopeSolver(10, n_facets=1, inner=False).fit(X, X[:, 0] > 1.7).region_
    failures = np.repeat([[0.0], [5.0]], [60, 40], axis=0)
    with warnings.catch_warnings(action="error"):
        region.calibrate(failures, 0.1)
    with pytest.warns(UserWarning, match="look like the outer class"):
        region.calibrate_inner(failures, 0.1)


@pytest.mark.parametrize("container", [np.array, sp.csr_array])
def test_summary_counts_by_facet_and_label(container):
    X = container([[0.0, 0], [1, 1], [2, 0], [2, 2], [0, 2], [0, 3]])
    table = Polytope([[-1, 0], [1, 0], [0, 1]], [9, 1, 1]).summary(X, list("aabbab"))
    assert table.index.tolist() == [2, 1, 0]
    assert table.to_dict("list") == {
        "keeps_out": [3, 2, 0],
        "alone": [2, 1, 0],
        "keeps_out[a]": [1, 0, 0],
        "keeps_out[b]": [2, 2, 0],
        "alone[a]": [1, 0, 0],
        "alone[b]": [1, 1, 0],
    }


def test_every_kind_has_a_summary(diamond):
    X = 3 * INNER
    broken = np.c_[X @ SIDES.T > 1, X[:, 0] > 0.5]
    if "Lifted" in type(diamond).__name__:
        broken = np.c_[broken[:, :4].any(axis=1), broken[:, 4]]
    table = diamond.clip({}, {0: 0.5}).summary(pd.DataFrame(X, columns=diamond.feature_names))
    assert table["keeps_out"].tolist() == sorted(broken.sum(axis=0), reverse=True)
    assert table["alone"].sum() == (broken.sum(axis=1) == 1).sum()
    assert not diamond.summary(X[:0], []).to_numpy().any()
    with pytest.raises(ValueError, match="one label for each of the 300 rows"):
        diamond.summary(X, [0, 1])


def test_a_notebook_gets_names_escaped_and_cut(diamond):
    page = diamond._repr_html_()
    assert "&lt;b&gt;&amp;" in page
    assert "<b>" not in page
    assert "aend<" in page
    assert "a" * 50 not in page


def test_a_notebook_gets_only_the_ends_of_a_large_table():
    names = [f"{'a' * 30}{k}{'b' * 30}" for k in range(100)]
    assert Polytope(np.ones((500, 100)), np.ones(500), names)._repr_html_().count("<td") < 1100
