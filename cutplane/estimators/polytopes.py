"""What the classifiers that learn plain polytopes share: pruning, and the facet that decides a row."""

from typing import Any

import numpy as np

from cutplane.arrays import Floats, Ints, highest_scores
from cutplane.estimators.inputs import prediction_data
from cutplane.estimators.regions import Learned, RegionClassifier
from cutplane.region.form import Form, Scores
from cutplane.region.polytope import Polytope
from cutplane.region.pruning import keep, keep_winners, needed_facets
from cutplane.region.redundancy import Selection
from cutplane.solver.core.fit import Fit
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule


class PolytopeClassifier(RegionClassifier):
    """Subclasses write ``_solve``."""

    prune: str | None

    def _solve(self, rows: Rows, side: int | None, settings: Settings, stop: StopRule) -> Fit:
        """``side`` names the earlier fit to start from, if there is one."""
        raise NotImplementedError

    def _learn(self, X: Floats, rows: Rows, side: int, settings: Settings, stop: StopRule) -> Learned:
        fit = self._solve(rows, side, settings, stop)
        whole = self._whole(fit, rows)
        facets, finished = needed_facets(whole, self.prune, X[rows.source], _deciding(fit), stop)
        return Learned(fit, keep(whole, facets), finished, whole if self.prune == "cover" else None)

    def _trial_region(self, rows: Rows, settings: Settings, stop: StopRule) -> Polytope:
        return self._whole(self._solve(rows, None, settings, stop), rows)

    def _whole(self, fit: Fit, rows: Rows) -> Polytope:
        primal = fit.outcome.certificate.primal
        normals = primal.weights[1:] - primal.weights[0]
        return self._polytope(normals, primal.biases[1:] - primal.biases[0] - normals @ rows.centre)

    def _region_of(self, weights: Floats, biases: Floats) -> Polytope:
        return self._polytope(weights[1:] - weights[0], biases[1:] - biases[0])

    def _polytope(self, normals: Floats, offsets: Floats) -> Polytope:
        features = self._features_of(normals.shape[1])
        return Polytope._of(Form.of(features.size, facets=Scores(normals, offsets)), features)

    def _reconciled(self, learned: list[Learned], X: Floats, stop: StopRule) -> list[Learned]:
        if self.prune != "cover":
            return learned
        active = [keep(each.unpruned, _deciding(each.fit).facets) for each in learned]
        covers = keep_winners([each.region for each in learned], active, X, stop)
        return [
            each._replace(region=region, pruned=each.pruned and covers is not None)
            for each, region in zip(learned, covers or active, strict=True)
        ]

    def _keep_regions(self, regions: list[Polytope]) -> None:
        if len(regions) == 1:
            self.polytope_ = regions[0]
        else:
            self.polytopes_ = regions

    def _regions(self) -> list[Polytope]:
        return [self.polytope_] if len(self.classes_) == 2 else self.polytopes_

    def apply(self, X: Any) -> Ints:
        """The facet of ``polytope_`` that scores highest at each row. It sorts the outer class into subtypes.

        For more than two classes there is a column for each of ``polytopes_``.
        """
        X = prediction_data(self, X)
        facets = [highest_scores(X, region.A, -region.b)[1] for region in self._regions()]
        return facets[0] if len(facets) == 1 else np.column_stack(facets)


def _deciding(fit: Fit) -> Selection:
    if fit.deciding is None:
        return Selection(np.arange(len(fit.outcome.certificate.primal.biases) - 1), finished=False)
    return Selection(np.unique(fit.deciding))
