import numpy as np
import pytest

from cutplane.datasets import make_ball


@pytest.fixture
def blobs():
    """Two overlapping classes of 20 rows."""
    y = np.repeat([0, 1], 20)
    return np.random.default_rng(0).normal(size=(40, 2)) + y[:, None], y


@pytest.fixture
def disc():
    return make_ball(300, flipped=0.03)
