"""Learn a convex region, ``A @ x <= b``, from labelled points, with a large margin and a certificate."""

from cutplane.estimators.kernel_polytope import KernelPolytope
from cutplane.estimators.multiclass_svm import MulticlassSVM
from cutplane.estimators.naive_polytope import NaivePolytope
from cutplane.estimators.path import fit_path
from cutplane.estimators.polytope_cv import PolytopeSolverCV
from cutplane.estimators.polytope_solver import PolytopeSolver
from cutplane.estimators.polytope_union import PolytopeUnion
from cutplane.estimators.support_vector_classifier import SupportVectorClassifier
from cutplane.estimators.support_vector_regressor import SupportVectorRegressor
from cutplane.region.polytope import Polytope

__version__ = "0.1.0"

__all__ = [
    "KernelPolytope",
    "MulticlassSVM",
    "NaivePolytope",
    "Polytope",
    "PolytopeSolver",
    "PolytopeSolverCV",
    "PolytopeUnion",
    "SupportVectorClassifier",
    "SupportVectorRegressor",
    "fit_path",
]
