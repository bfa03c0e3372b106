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
    signs: tuple[int, ...] = ()  # if given, that of each feature's weight in every facet: -1, 0 for any, or 1
    most_features: int | None = None  # columns in a facet
    owners: tuple[int, ...] = ()  # the column of each feature, if some have several

    def with_inside(self, side: int) -> "Settings":
        """Signs are given for the first class inside. With the second, the violation runs the other way."""
        return self._replace(signs=tuple(-sign for sign in self.signs)) if side else self

    @property
    def whole_qp_solver(self) -> str:
        """What ``qp_solver`` comes to for a QP that is solved in one piece."""
        return "quadprog" if self.qp_solver == "auto" else self.qp_solver
