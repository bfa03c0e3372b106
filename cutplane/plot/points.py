"""Rows as points. The colour is the class, and the marker is the verdict, which a projection cannot show."""

import math

import numpy as np
from matplotlib.axes import Axes

from cutplane.arrays import Bools, Floats
from cutplane.plot.classes import Colouring

MOST_POINTS = 5000  # shared among the classes; more only hide each other
FEWEST_OF_A_CLASS = 1000  # thinning leaves a class this many,
FEWEST_OF_A_VERDICT = 100  # and this many with each verdict, so that a few mistakes never vanish
RARE = 0.25  # a class with less than this share of the largest one's rows gets large markers
RARE_AREA = 24.0  # in square points, as are the next three
INK = 4000.0  # shared among the other classes' markers,
SMALLEST_AREA = 6.0  # within what can be seen,
LARGEST_AREA = 20.0  # and what stays below a rare class's
BAND = 1.6  # with one feature, the classes share this much of the blank axis, which runs from -1 to 1


def draw_points(ax: Axes, places: Floats, classes: Colouring, passed: Bools, verdicts: tuple[str, str]) -> None:
    """Dots for the rows that passed, and crosses for the others. The legend counts every row, drawn or not."""
    rng = np.random.default_rng(0)
    if places.shape[1] == 1:
        places = np.c_[places, _heights(classes, rng)]
    counts = classes.counts
    for place in classes.largest_first():
        share_drawn = max(MOST_POINTS / len(places), FEWEST_OF_A_CLASS / counts[place])
        is_rare = counts[place] < RARE * counts.max()
        for has_passed, verdict in zip((True, False), verdicts, strict=True):
            rows = np.flatnonzero((classes.codes == place) & (passed == has_passed))
            if not len(rows):
                continue
            label = f"{classes.names[place]}, {verdict}: {len(rows):,}"
            most = max(math.ceil(share_drawn * len(rows)), FEWEST_OF_A_VERDICT)
            if len(rows) > most:
                label += f"\n({most:,} drawn)"
                rows = rng.choice(rows, most, replace=False)
            area = RARE_AREA if is_rare else float(np.clip(INK / len(rows), SMALLEST_AREA, LARGEST_AREA))
            _scatter(ax, places[rows], f"C{place}", area, has_passed, label)


def _scatter(ax: Axes, places: Floats, color: str, area: float, has_passed: bool, label: str) -> None:
    across, up = places.T
    under_the_lines = 1.5
    if has_passed:
        rim = 0.4 if area >= LARGEST_AREA else 0.0  # it parts large dots, and would bleach a crowd of small ones
        ax.scatter(across, up, area, color, edgecolors="white", linewidths=rim, label=label, zorder=under_the_lines)
    else:
        stroke = math.sqrt(area) / 4
        ax.scatter(across, up, area, color, marker="x", linewidths=stroke, label=label, zorder=under_the_lines)


def _heights(classes: Colouring, rng: np.random.Generator) -> Floats:
    """A band for each class, with a gap between bands."""
    within = rng.uniform(0.1, 0.9, len(classes.codes))
    return BAND * ((classes.codes + within) / len(classes.names) - 0.5)
