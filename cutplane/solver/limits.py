"""The largest problems that the solver takes, judged from the count of distinct rows of each label."""

import numpy as np

from cutplane.arrays import Ints
from cutplane.solver.settings import Settings

MOST_GROUPS = 5000  # the search for groups scores every row against every one of them, many times
FULL_ENTRIES = 10**8  # of the largest dense matrix in a full QP: 0.8 GB, of which a few copies are made


def check_polytope(inner: int, outer: int, features: int, n_facets: int | None, settings: Settings) -> None:
    """Refuse a polytope whose fit would be too large."""
    if n_facets is not None:
        _check_groups(np.array([inner, outer]), np.array([1, min(int(n_facets), outer)]), features, settings)
    elif not settings.working_set:
        _check_full_qp(inner * outer, (outer + 1) * features + inner + outer, settings.whole_qp_solver)


def check_sides(sides: list[int], sizes: Ints, features: int, n_facets: int | None, settings: Settings) -> None:
    """Refuse two labels if none of ``sides`` can be inside; and more, if any one of them cannot."""
    refusals = []
    for inner in (sizes[sides] if len(sizes) == 2 else sizes).tolist():
        try:
            check_polytope(inner, int(sizes.sum()) - inner, features, n_facets, settings)
        except ValueError as refusal:
            refusals.append(refusal)
    if refusals and (len(sizes) > 2 or len(refusals) == len(sides)):
        raise refusals[0]


def check_union(sizes: Ints, features: int, per_label: int | None, settings: Settings) -> None:
    """Refuse a union of cells whose fit would be too large."""
    if per_label is not None:
        _check_groups(sizes, np.minimum(sizes, min(int(per_label), sizes.max())), features, settings)


def _check_groups(sizes: Ints, budgets: Ints, features: int, settings: Settings) -> None:
    groups = int(budgets.sum())
    if groups > max(MOST_GROUPS, len(budgets)):
        raise ValueError(f"n_facets makes {groups:,} groups, and the limit is {MOST_GROUPS:,}. Lower it, or use None.")
    if not settings.working_set:
        constraints, variables = int(sizes @ (groups - budgets)), groups * (features + 1) + int(sizes.sum())
        _check_full_qp(constraints, variables, settings.whole_qp_solver)


def _check_full_qp(constraints: int, variables: int, qp_solver: str) -> None:
    """The callers count the constraints and variables that ``PairProgram`` or ``GroupProgram`` would write."""
    width = {"quadprog": variables, "compiled": 4}.get(qp_solver, max(constraints, variables))
    if (entries := (constraints + variables) * width) > FULL_ENTRIES:
        raise ValueError(
            f"The full QP has {constraints:,} constraints and {variables:,} variables. For {qp_solver!r} that takes "
            f"{8e-9 * entries:,.1f} GB, and the limit is {8e-9 * FULL_ENTRIES:.1f} GB. Use working_set=True."
        )
