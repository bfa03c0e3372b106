"""The paper's four experiments, on generated data of the same kind, and its facet counts over many seeds."""

from collections.abc import Iterator
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_moons
from sklearn.svm import SVC

from benchmarks.harness import Options, Row
from cutplane import PolytopeSolver, PolytopeUnion, plot
from cutplane.arrays import Floats, Ints
from cutplane.datasets import make_ball

DISC_ROWS, DISC_C = 100, 1e4


def run(options: Options) -> Iterator[Row]:
    """The median and the range over the seeds. Size is the count of facets or of support vectors."""
    _draw(options)
    models = {
        f"polytope, prune={mode!r}": partial(PolytopeSolver, DISC_C, prune=mode)
        for mode in ("inactive", "redundant", "cover")
    }
    models |= {f"Gaussian SVM, gamma={gamma}": partial(SVC, C=DISC_C, gamma=gamma) for gamma in (100, "scale")}
    test, seeds = make_ball(20_000, seed=10**6), range(2 if options.quick else 100)
    for name, make in models.items():
        fits = [make().fit(*make_ball(DISC_ROWS, seed=seed)) for seed in seeds]
        sizes = [len(fit.support_) if isinstance(fit, SVC) else fit.polytope_.n_facets for fit in fits]
        error = 100 * np.median([1 - fit.score(*test) for fit in fits])
        yield {
            "model": name,
            "seeds": len(seeds),
            "size": np.median(sizes),
            "least": min(sizes),
            "most": max(sizes),
            "error %": error,
        }


def _draw(options: Options) -> None:
    figure, axes = plt.subplots(2, 3, figsize=(12, 7.5), layout="constrained")
    (simple, disc, svm), (moons, board, key) = axes
    X, y = _triangle()
    plot.region(PolytopeSolver(10).fit(X, y), X, y, ax=simple).set_title("a convex class, C = 10")
    X, y = make_ball(DISC_ROWS)
    model = PolytopeSolver(DISC_C, prune="cover").fit(X, y)
    plot.region(model, X, y, ax=disc).set_title(f"a disc, C = 10⁴: {model.polytope_.n_facets} facets")
    rival, grid = SVC(C=DISC_C, gamma=100).fit(X, y), np.mgrid[-1.15:1.15:200j, -1.15:1.15:200j]
    svm.contour(*grid, rival.decision_function(grid.reshape(2, -1).T).reshape(200, 200), [0], colors="black")
    svm.scatter(*X.T, s=18, c=np.where(y, "C1", "C0"))
    svm.set_title(f"Gaussian SVM, γ = 100:\n{len(rival.support_)} support vectors")
    for ax, name, (X, y) in [
        (moons, "two moons", make_moons(60, noise=0.08, random_state=0)),
        (board, "four squares", _squares()),
    ]:
        plot.cells(PolytopeUnion(100).fit(X, y), X, y, ax=ax).set_title(f"{name}, one group a row, C = 100")
    entries = {
        label: handle for ax in (simple, moons) for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    for ax in (simple, disc, moons, board):
        ax.get_legend().remove()
    key.legend(entries.values(), entries, loc="center", frameon=False)
    key.axis("off")
    figure.savefig(options.out / "paper.png", dpi=85)


def _triangle() -> tuple[Floats, Ints]:
    """Rows within a triangle, and rows well outside it."""
    X = np.random.default_rng(0).uniform(-4, 4, (110, 2))
    reach = (X @ np.array([[0, -1], [0.87, 0.5], [-0.87, 0.5]]).T).max(axis=1)
    clear = (reach < 1.5) | ((reach > 2.4) & (reach < 3.3))
    return X[clear], (reach[clear] > 2).astype(np.int64)


def _squares() -> tuple[Floats, Ints]:
    X = np.random.default_rng(0).uniform(-2, 2, (80, 2))
    X = X[np.abs(X).min(axis=1) > 0.2]
    return X, (X.prod(axis=1) > 0).astype(np.int64)
