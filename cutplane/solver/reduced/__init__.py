"""Methods for the reduced QP, by the names that ``qp_solver`` takes."""

from cutplane.solver.reduced.blocks import PackageFacets
from cutplane.solver.reduced.highs import solve_with_highs
from cutplane.solver.reduced.program import Package
from cutplane.solver.reduced.quadprog import solve_with_quadprog
from cutplane.solver.reduced.sweeps import FacetMethod

PACKAGES: dict[str, Package] = {"quadprog": solve_with_quadprog, "highs": solve_with_highs}
QP_SOLVERS = ("auto", "compiled", *PACKAGES)


def qp_package(name: str) -> Package:
    """The adapter of a QP package."""
    return PACKAGES[name]


def facet_method(name: str) -> FacetMethod:
    """The way to solve one facet's QP. Only ``"compiled"`` loads numba."""
    if name in PACKAGES:
        return PackageFacets(PACKAGES[name])
    from cutplane.solver.reduced.compiled import CompiledFacets

    return CompiledFacets()
