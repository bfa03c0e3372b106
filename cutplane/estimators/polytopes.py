"""What the classifiers that learn polytopes share: one polytope for two classes, and one a class for more."""

from typing import Any

import numpy as np

from cutplane.arrays import Floats, Ints, highest_scores
from cutplane.estimators.base import CertifiedClassifier
from cutplane.estimators.inputs import inner_candidates, labelled_rows, prediction_data, training_data
from cutplane.estimators.reports import false_inside, lost_class, with_unfinished_pruning
from cutplane.region.classes import class_scores, winners
from cutplane.region.polytope import Polytope, largest_excess
from cutplane.region.pruning import keep, keep_winners, needed_facets
from cutplane.region.redundancy import Selection
from cutplane.solver.core.fit import Fit
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.stopping import StopRule

HURRIED_ROWS = 2000  # once time is up, a lost class is looked for on a sample


class PolytopeClassifier(CertifiedClassifier):
    """Subclasses write ``_solve``, and ``_side_scores`` for ``inner="auto"``."""

    C: float
    inner: Any
    prune: str | None
    class_weight: Any

    def _solve(self, rows: Rows, side: int, stop: StopRule) -> Fit:
        raise NotImplementedError

    def _side_scores(self, rows: Rows, stop: StopRule) -> Floats:
        raise NotImplementedError

    def _check_sizes(self, classes: Any, sizes: Ints, features: int) -> None:
        """Refuse classes of these sizes, if the subclass has a limit."""

    def _keep(self, fits: dict[int, Fit]) -> list[Warning]:
        """Note whatever else the subclass wants from the fits, which are listed by their inner class."""
        return []

    def _fit(self, X: Any, y: Any, sample_weight: Any, stop: StopRule) -> list[Warning]:
        X, y, weights = training_data(self, X, y, sample_weight)
        self.classes_, rows = labelled_rows(X, y, weights, self.class_weight, self._check_sizes)
        sides = self._sides(rows, stop)
        fits = {}
        regions = []
        pruned = True
        for done, side in enumerate(sides):
            share = stop.share(len(sides) - done)
            arranged = rows.one_against_rest(side)
            fits[side] = self._solve(arranged, side, share)
            region, finished = self._region(fits[side], X[arranged.source], rows.centre, self.prune, share)
            regions.append(region)
            pruned &= finished
        remarks = self._keep(fits)
        if len(sides) == 1:
            self.inner_class_ = self.classes_[side]
            self.polytope_ = regions[0]
        elif self.prune == "cover":
            active = [self._region(fit, X, rows.centre, "inactive", stop)[0] for fit in fits.values()]
            covers = keep_winners(regions, active, X[rows.source], stop)
            self.polytopes_ = covers or active
            pruned &= covers is not None
        else:
            self.polytopes_ = regions
        notices = self._record(list(fits.values()), stop, rows.X)
        notices = notices if pruned else with_unfinished_pruning(notices, stop)
        notices = notices or self._lost_class(X, arranged if len(sides) == 1 else rows, fits[side], side, stop)
        return notices + remarks + false_inside(self.inner, self.classes_)

    def _lost_class(self, X: Floats, rows: Rows, fit: Fit, side: int, stop: StopRule) -> list[Warning]:
        if len(self.classes_) == 2:
            right = fit.outcome.certificate.primal.slacks < 1 if fit.outside is None else fit.outside == rows.labels
            return lost_class(rows, right, self.classes_[[side, 1 - side]], self.C) if len(right) == len(rows.X) else []
        if stop.expired:
            rows = rows.sample(HURRIED_ROWS, np.random.default_rng(0))
        return lost_class(rows, winners(self.polytopes_, X[rows.source]) == rows.labels, self.classes_, self.C)

    def _sides(self, rows: Rows, stop: StopRule) -> list[int]:
        sides = inner_candidates(self.inner, self.classes_)
        if len(self.classes_) > 2:
            return list(range(len(self.classes_)))
        if len(sides) == 1:
            return sides
        scores = self._side_scores(rows, stop.share(3))
        self.inner_scores_ = dict(zip(self.classes_.tolist(), scores.tolist(), strict=True))
        return [int(scores.argmax())]

    def _region(self, fit: Fit, X: Floats, centre: Floats, mode: str | None, stop: StopRule) -> tuple[Polytope, bool]:
        """The pruned polytope, and whether there was time to finish pruning it."""
        primal = fit.outcome.certificate.primal
        A = primal.weights[1:] - primal.weights[0]
        offsets = primal.biases[1:] - primal.biases[0]
        whole = Polytope(A, A @ centre - offsets, getattr(self, "feature_names_in_", None))
        deciding = Selection(np.arange(len(A)), finished=False)
        if fit.deciding is not None:
            deciding = Selection(np.unique(fit.deciding))
        facets, finished = needed_facets(whole, mode, X, deciding, stop)
        return keep(whole, facets), finished

    def _regions(self) -> list[Polytope]:
        return [self.polytope_] if len(self.classes_) == 2 else self.polytopes_

    def decision_function(self, X: Any) -> Floats:
        """For two classes, a score that is positive for ``classes_[1]``, whichever is inside; its margins are at ±1.

        For more, a column for each class: its polytope's violation, negated.
        """
        X = prediction_data(self, X)
        if len(self.classes_) > 2:
            return class_scores(self.polytopes_, X)
        excess = largest_excess(self.polytope_, X)
        if self.inner_class_ == self.classes_[0]:
            return excess
        return np.where(excess == 0, np.finfo(float).tiny, -excess)  # the boundary is inside

    def apply(self, X: Any) -> Ints:
        """The facet of ``polytope_`` that scores highest at each row. It sorts the outer class into subtypes.

        For more than two classes there is a column for each of ``polytopes_``.
        """
        X = prediction_data(self, X)
        facets = [highest_scores(X, region.A, -region.b)[1] for region in self._regions()]
        return facets[0] if len(facets) == 1 else np.column_stack(facets)
