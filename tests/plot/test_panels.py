import matplotlib.pyplot as plt
import numpy as np
import pytest

from cutplane import plot


@pytest.fixture(autouse=True)
def closed():
    yield
    plt.close("all")


@pytest.mark.parametrize("with_rows", [True, False])
def test_a_panel_shows_each_facets_curve(bent, with_rows):
    region, X, _ = bent
    panels = {ax.get_xlabel(): ax for ax in plot.curves(region, X if with_rows else None).axes}
    drawn = np.array([line.get_ydata() for line in panels["heat"].lines])
    np.testing.assert_allclose(drawn[:, 1:] - drawn[:, :1], region.to_frame().filter(like="heat@"), atol=1e-9)
    assert panels["heat"].collections


def test_the_boundary_that_is_drawn_is_the_regions(bent):
    ax = plot.region(bent[0], features=("heat", "flow"), at={"alloy": "zinc"})
    [boundary] = [each for each in ax.collections if each.get_label() == "boundary"]
    points = np.concatenate(boundary.get_segments())
    assert np.abs(bent[0].fix({"alloy": "zinc"}).violation(points)).max() < 0.1
