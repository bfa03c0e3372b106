"""What the pictures share."""

import matplotlib.pyplot as plt
from matplotlib.axes import Axes


def axes(ax: Axes | None) -> Axes:
    """The caller's Axes, or a new figure's."""
    return plt.subplots(layout="constrained")[1] if ax is None else ax


def literal(text: object) -> str:
    """A name that matplotlib will not read as a formula."""
    return str(text).replace("$", r"\$")
