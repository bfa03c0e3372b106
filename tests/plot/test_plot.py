from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

from cutplane import Polytope, PolytopeSolver, PolytopeSolverCV, PolytopeUnion, fit_path, plot


@pytest.fixture
def ax():
    return Figure().subplots()


def drawn(ax, label):
    return np.array(next(lines for lines in ax.collections if lines.get_label() == label).get_segments())


def test_a_slice_draws_its_boundary_and_margins_where_they_are(ax):
    region = Polytope(np.r_[2 * np.eye(3), [[-1, -1, -1]]], [4, 4, 4, 2], ["a", "$b_$", "c"])
    assert plot.region(region, [[-9, -9, -9], [9, 9, 9]], features=["c", 1], at=[0.5, 0, 0], ax=ax) is ax
    for label, levels in [("boundary", {0}), ("margins", {-1, 1})]:
        c, b = drawn(ax, label).reshape(-1, 2).T
        assert set(region.violation(np.c_[np.full(len(b), 0.5), b, c]).round(9)) == levels
    ax.figure.draw_without_rendering()


def test_solid_borders_part_the_classes_and_dashed_ones_do_not(disc, ax):
    union = PolytopeUnion(100, n_facets=5).fit(*disc)
    plot.cells(union, *disc, ax=ax)
    for label, differ in [("between classes", True), ("within a class", False)]:
        ends = drawn(ax, label)
        across = 1e-6 * (ends[:, 1] - ends[:, 0]) @ [[0, 1], [-1, 0]]
        sides = [union.predict(ends.mean(axis=1) + sign * across) for sign in (1, -1)]
        assert ((sides[0] != sides[1]) == differ).all()


def test_curves_show_the_models_own_figures(disc):
    steps, search = (
        fit_path(PolytopeSolver(), *disc, [10, 100]),
        PolytopeSolverCV([10], n_facets=[2, None], inner=0).fit(*disc),
    )
    first, second, third = Figure().subplots(3)
    assert list(plot.convergence(steps[0], ax=first).lines[0].get_ydata()) == [state.gap for state in steps[0].history_]
    assert list(plot.path(steps, ax=second).lines[0].get_ydata()) == [step.objective_ for step in steps]
    assert plot.facet_errors(search, ax=third).lines[0].get_ydata()[1] == 100 * search.facet_errors_[None]


@pytest.mark.parametrize("with_data", [False, True])
def test_every_kind_of_region_has_its_boundary_drawn_where_it_is(fitted, ax, with_data):
    plot.region(fitted.region, fitted.X if with_data else None, ax=ax)
    boundary = next(lines for lines in ax.collections if lines.get_label() == "boundary").get_segments()
    assert np.abs(fitted.region.violation(np.concatenate(boundary))).max() < 0.5


def test_control_characters_in_names_and_labels_leave_the_svg_well_formed(ax, tmp_path):
    region = Polytope([[1, 1, 1]], [1], ["a\x00", "b\x1b--", "site=\x0b\uffff"])
    plot.region(region, [[0, 0, 0], [2, 2, 2]], ["in\x01", "out"], ax=ax)
    ax.figure.savefig(tmp_path / "region.svg")
    assert ElementTree.parse(tmp_path / "region.svg").getroot().tag.endswith("svg")
    assert ax.get_xlabel() == r"a\x00"
