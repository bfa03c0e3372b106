"""Pictures. Each function draws on the Axes ``ax``, or on a new one, and returns it. They need matplotlib."""

from cutplane.extras import needs

with needs("matplotlib", "plot"):
    from cutplane.plot.histograms import scores
    from cutplane.plot.histories import convergence, facet_errors, path
    from cutplane.plot.panels import curves
    from cutplane.plot.regions import cells, region

__all__ = ["cells", "convergence", "curves", "facet_errors", "path", "region", "scores"]
