"""The search for a union's settings, which ``fit_table`` runs."""

from dataclasses import dataclass
from typing import Any

from cutplane.arrays import Ints
from cutplane.estimators.base.estimator import MAX_ITER
from cutplane.estimators.base.inputs import Given, Streaming
from cutplane.estimators.base.tuning import TunedClassifier
from cutplane.estimators.polytope_union import PolytopeUnion
from cutplane.selection.race import Path


@dataclass(repr=False, eq=False)
class UnionSearch(TunedClassifier):
    """Compares these values of C and these budgets of cells."""

    Cs: Any
    n_facets: Any
    union: PolytopeUnion  # it gives the other settings
    cv: Any = 3
    scoring: Any = None
    class_weight: Any = None
    standardize: Any = "auto"
    categorical_features: Any = None
    verbose: bool = False
    time_limit: float | None = None
    tol: float = 1e-3
    max_iter: int = MAX_ITER

    inner = n_jobs = None
    random_state = 0
    _size_name = "n_facets"

    def _streaming(self) -> Streaming:
        return Streaming.IF_FASTER

    def _sizes(self, given: Given) -> list[int | None]:
        return list(self.n_facets)

    def _check_sizes(self, sizes: list[int | None], classes: Any, counts: Ints, features: int) -> None:
        """Each fold's fit checks its own."""

    def _solver(self, path: Path) -> PolytopeUnion:
        return PolytopeUnion(**self.union.get_params() | {"n_facets": path.size, "verbose": False})

    def _model(self, size: int | None) -> None:
        return None

    def _chosen(self, ranked: Ints) -> int:
        return int(ranked[0])
