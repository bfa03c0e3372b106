"""Learn a convex region, ``A @ x <= b``, from labelled points, with a large margin and a certificate."""

import importlib
from types import ModuleType

from cutplane import datasets, export
from cutplane.estimators.kernel_polytope import KernelPolytope
from cutplane.estimators.lifted_cv import LiftedPolytopeCV
from cutplane.estimators.lifted_polytope import LiftedPolytope
from cutplane.estimators.multiclass_svm import MulticlassSVM
from cutplane.estimators.naive_polytope import NaivePolytope
from cutplane.estimators.path import fit_path
from cutplane.estimators.polytope_cv import PolytopeSolverCV
from cutplane.estimators.polytope_envelope import PolytopeEnvelope
from cutplane.estimators.polytope_solver import PolytopeSolver
from cutplane.estimators.polytope_union import PolytopeUnion
from cutplane.estimators.support_vector_classifier import SupportVectorClassifier
from cutplane.estimators.support_vector_regressor import SupportVectorRegressor
from cutplane.folding.regions import polytope_of, region_of
from cutplane.probing.learning import learn_region
from cutplane.region.curved import CurvedRegion
from cutplane.region.io.saved import load
from cutplane.region.lifted import LiftedRegion
from cutplane.region.polytope import Polytope
from cutplane.region.union import UnionRegion
from cutplane.workflow.fitting import fit_table
from cutplane.workflow.model import TableModel
from cutplane.workflow.report import Report

__version__ = "0.2.0"

__all__ = [
    "CurvedRegion",
    "KernelPolytope",
    "LiftedPolytope",
    "LiftedPolytopeCV",
    "LiftedRegion",
    "MulticlassSVM",
    "NaivePolytope",
    "Polytope",
    "PolytopeEnvelope",
    "PolytopeSolver",
    "PolytopeSolverCV",
    "PolytopeUnion",
    "Report",
    "SupportVectorClassifier",
    "SupportVectorRegressor",
    "TableModel",
    "UnionRegion",
    "datasets",
    "export",
    "fit_path",
    "fit_table",
    "learn_region",
    "load",
    "polytope_of",
    "region_of",
]


def __getattr__(name: str) -> ModuleType:
    """``cutplane.plot`` is imported on first use, since matplotlib is an extra."""
    if name == "plot":
        return importlib.import_module("cutplane.plot")
    raise AttributeError(f"module 'cutplane' has no attribute {name!r}")
