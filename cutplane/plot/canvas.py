"""What the pictures share."""

import math
import re

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

# No font draws these, and XML forbids most of them. A line break is kept.
UNDRAWABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
LEGEND_ROWS = 24  # as many as fit beside a figure of the usual height


def axes(ax: Axes | None) -> Axes:
    """The caller's Axes, or a new figure's."""
    return plt.subplots(layout="constrained")[1] if ax is None else ax


def literal(text: object) -> str:
    """A name that matplotlib will not read as a formula, with control characters spelled out as in Python."""
    visible = UNDRAWABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))
    return visible.replace("$", r"\$")


def legend_beside(ax: Axes) -> None:
    """A legend that hides nothing, if there is anything to name."""
    _, labels = ax.get_legend_handles_labels()
    if labels:
        lines = sum(label.count("\n") + 1 for label in labels)
        columns = math.ceil(lines / LEGEND_ROWS)
        ax.legend(loc="upper left", bbox_to_anchor=(1.01, 1), fontsize="small", frameon=False, ncols=columns)
