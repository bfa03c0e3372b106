"""The QP packages that can solve a reduced QP, by the names that ``qp_solver`` takes."""

from cutplane.solver.reduced.highs import solve_with_highs
from cutplane.solver.reduced.program import Package
from cutplane.solver.reduced.quadprog import solve_with_quadprog

PACKAGES: dict[str, Package] = {"quadprog": solve_with_quadprog, "highs": solve_with_highs}
QP_SOLVERS = ("auto", "compiled", *PACKAGES)
