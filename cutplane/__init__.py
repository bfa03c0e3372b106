"""Learn a convex region, ``A @ x <= b``, from labelled points, with a large margin and a certificate."""

from cutplane.estimators.path import fit_path
from cutplane.estimators.polytope_cv import PolytopeSolverCV
from cutplane.estimators.polytope_solver import PolytopeSolver
from cutplane.region.polytope import Polytope

__version__ = "0.1.0"

__all__ = ["Polytope", "PolytopeSolver", "PolytopeSolverCV", "fit_path"]
