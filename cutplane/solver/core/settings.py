"""What a caller chooses about the QP and the route to its optimum."""

from typing import NamedTuple


class Settings(NamedTuple):
    """The fields mean what they do in ``PolytopeSolver``."""

    C: float
    init: str = "nearest"
    qp_solver: str = "auto"
    working_set: bool = True
    seed: int = 0
    siblings: int = 1  # the regions that the estimator is fitting, one for each class

    @property
    def whole_qp_solver(self) -> str:
        """What ``qp_solver`` comes to for a QP that is solved in one piece."""
        return "quadprog" if self.qp_solver == "auto" else self.qp_solver
