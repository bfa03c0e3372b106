"""Calibration with wild rows, and with limits that should not move."""

import pickle

import numpy as np
import pytest

from cutplane import Polytope
from cutplane.region.form import Form, Scores
from cutplane.region.parts import region_from
from cutplane.schema.features import Features

SIDES = np.array([[1.0, 1], [1, -1], [-1, 1], [-1, -1]])
DIAMOND = Polytope(SIDES, np.ones(4))
SHAPES = [
    DIAMOND,
    region_from(
        Form.of(2, rivals=Scores(np.zeros((1, 2)), -np.ones(1)), terms=Scores(np.eye(2), np.zeros(2))), Features(2)
    ),
    region_from(Form.of(2, rivals=Scores(SIDES, np.zeros(4)), own=Scores(np.zeros((1, 2)), np.ones(1))), Features(2)),
]
OUTER = np.random.default_rng(0).uniform(1, 3, (300, 2))


@pytest.mark.parametrize("region", SHAPES, ids=["polytope", "lifted", "union"])
@pytest.mark.parametrize("fill", [1e20, -1e300])
def test_a_fill_value_counts_as_any_other_far_row(region, fill):
    far = OUTER.copy()
    far[:40, 0] = 100
    filled = OUTER.copy()
    filled[:40, 0] = fill
    ninth_nearest = np.sort(far.sum(axis=1))[8]  # P(Binomial(300, 0.05) <= 8) = 0.034, and for 9 it is 0.065
    calibrated = region.calibrate(filled, 0.05)
    assert calibrated.violation([0, 0]) == pytest.approx(-ninth_nearest, abs=1e-12)
    assert calibrated.contains(filled).sum() == 8


@pytest.mark.parametrize(
    "derive",
    [
        lambda region: region,
        lambda region: region.clip(-9, 9).shrink(0.1).fix({}),
        lambda region: pickle.loads(pickle.dumps(region)),
    ],
)
def test_a_limit_from_an_intersection_stays_put(derive):
    limited = derive(DIAMOND & Polytope([[1, 2]], [0.5]))
    moved = limited.calibrate(OUTER, 0.05).b != limited.b
    assert moved[: DIAMOND.n_facets].all()
    assert not moved[DIAMOND.n_facets :].any()
    assert (limited.calibrate(OUTER, 0.05, keep_box=False).b != limited.b).all()
