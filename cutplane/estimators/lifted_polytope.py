"""The lifted polytope classifier."""

from typing import Any

from cutplane.arrays import Floats, Ints
from cutplane.estimators.base import MAX_ITER
from cutplane.estimators.regions import Learned, RegionClassifier
from cutplane.region.form import Form, Scores
from cutplane.region.lifted import LiftedRegion
from cutplane.solver.core.fit import Fit
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.limits import check_lifted
from cutplane.solver.models import Sketch, fit_lifted_polytope, sketch_lifted_polytope


class LiftedPolytope(RegionClassifier):
    """Learn a convex region ``s_0(x) + Σ |s_t(x)| <= 0``: up to 2^T facets from the weights of T + 1.

    It suits round regions, on which a few plain facets do badly. The signs that choose each outer row's facet are
    searched for, and the gap certifies the QP for the signs that were found. With more than two classes each gets a
    region, and the least violated one wins.

    Parameters
    ----------
    C : float, default=0.1
        The cost of a unit of slack. ``np.inf`` is the hard margin.
    n_terms : int, default=15
        The number of absolute values, T.
    tol : float, default=1e-2
        The relative duality gap at which to stop.
    inner, max_iter, time_limit, class_weight, warm_start, random_state, verbose
        As for :class:`PolytopeSolver`.

    Attributes
    ----------
    region_ : LiftedRegion
        For more than two classes, ``regions_`` lists one for each of ``classes_``.
    solution_ : LiftedSolution
        The certificate. For more than two classes, ``solutions_`` lists one for each.
    inner_class_, inner_scores_, objective_, dual_gap_, status_, method_, n_iter_, history_
        As for :class:`PolytopeSolver`.
    """

    def __init__(
        self,
        C: float = 0.1,
        *,
        n_terms: int = 15,
        inner: Any = None,
        tol: float = 1e-2,
        max_iter: int = MAX_ITER,
        time_limit: float | None = None,
        class_weight: Any = None,
        warm_start: bool = False,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.n_terms = n_terms
        self.inner = inner
        self.tol = tol
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.random_state = random_state
        self.verbose = verbose

    def _check_sizes(self, classes: Any, sizes: Ints, features: int) -> None:
        check_lifted(int(sizes.sum()), features, int(self.n_terms), 1 if len(sizes) == 2 else len(sizes))

    def _is_annealed(self) -> bool:
        return True

    def _learn(self, X: Floats, rows: Rows, side: int, settings: Settings, stop: StopRule) -> Learned:
        fit = fit_lifted_polytope(rows, int(self.n_terms), settings, stop, self._warm_start(side))
        return Learned(fit, self._region_of(fit.solution.weights, fit.solution.biases))

    def _trial_region(self, rows: Rows, settings: Settings, stop: StopRule) -> LiftedRegion:
        return self._region_of(*self._sketch(rows, settings)(settings.C, stop))

    def _sketch(self, rows: Rows, settings: Settings) -> Sketch:
        return sketch_lifted_polytope(rows, int(self.n_terms), settings)

    def _region_of(self, weights: Floats, biases: Floats) -> LiftedRegion:
        scores = Scores(weights, biases)
        features = self._features_of(weights.shape[1])
        form = Form.of(features.size, rivals=scores.take(slice(1)), terms=scores.take(slice(1, None)))
        return LiftedRegion._of(form, features)

    def _keep_regions(self, regions: list[LiftedRegion]) -> None:
        if len(regions) == 1:
            self.region_ = regions[0]
        else:
            self.regions_ = regions

    def _regions(self) -> list[LiftedRegion]:
        return [self.region_] if len(self.classes_) == 2 else self.regions_

    def _keep(self, fits: dict[int, Fit]) -> list[Warning]:
        self._keep_solutions(fits)
        return []
