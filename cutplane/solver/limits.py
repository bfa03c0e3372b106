"""The largest problems that the solver takes, judged from the count of rows of each label."""

import numpy as np

from cutplane.arrays import Ints
from cutplane.messages import Message, Remedies, Setting
from cutplane.solver.core.settings import Settings
from cutplane.solver.plan import Size, group_qp_size, pair_qp_size

MOST_GROUPS = 5000  # the search for groups scores every row against every one of them, many times
FULL_ENTRIES = 10**8  # of the largest dense matrix in a full QP: 0.8 GB, of which a few copies are made
CONE_VARIABLES = 5000  # with signs or zeros, every step factorises a matrix of this size
CONE_FACETS = 256
MOST_TERMS = 1000
LIFTED_FEATURES = 2000  # each round inverts two matrices of this size
LIFTED_ENTRIES = 2 * 10**8  # rows times terms: the solution has a multiplier for each, in 1.6 GB
ARRAYS_PER_PAIR = 4  # that the compiled method keeps, in place of a matrix
GB_PER_ENTRY = 8e-9


def check_polytope(inner: int, outer: int, features: int, n_facets: int | None, settings: Settings) -> None:
    """Refuse a polytope whose fit would be too large."""
    if n_facets is None:
        _check_full_qp(pair_qp_size(outer, inner, features), settings)
    else:
        budgets = np.array([1, min(int(n_facets), outer)])
        _check_groups(np.array([inner, outer]), budgets, features, settings)


def check_sides(sides: list[int], sizes: Ints, features: int, n_facets: int | None, settings: Settings) -> None:
    """Refuse two labels if none of ``sides`` can be inside; and more, if any one of them cannot."""
    inner_sizes = sizes[sides] if len(sizes) == 2 else sizes
    refusals = []
    for inner in inner_sizes.tolist():
        try:
            check_polytope(inner, int(sizes.sum()) - inner, features, n_facets, settings)
        except ValueError as refusal:
            refusals.append(refusal)
    if refusals and (len(sizes) > 2 or len(refusals) == len(sides)):
        raise refusals[0]


def check_union(sizes: Ints, features: int, per_label: int | None, settings: Settings) -> None:
    """Refuse a union of cells whose fit would be too large."""
    if per_label is not None:
        budgets = np.minimum(sizes, min(int(per_label), sizes.max()))
        _check_groups(sizes, budgets, features, settings)


def check_lifted(rows: int, features: int, terms: int, regions: int) -> None:
    """Refuse a lifted polytope whose fit would be too large."""
    if terms > MOST_TERMS:
        raise ValueError(Message(Setting("n_terms"), f" is {terms:,}, and the limit is {MOST_TERMS:,}."))
    if features > LIFTED_FEATURES:
        cause = f"X has {features:,} features, and a lifted polytope's limit is {LIFTED_FEATURES:,}."
        remedies = Remedies(["reduce them, as with PCA"], ["fit a polytope with ", Setting("n_facets")])
        raise ValueError(Message(cause, remedies))
    if rows * terms * regions > LIFTED_ENTRIES:
        cause = f"{rows:,} rows by {terms * regions:,} terms, in all regions, is past the limit of {LIFTED_ENTRIES:,}."
        raise ValueError(Message(cause, Remedies(["lower ", Setting("n_terms")], ["fit a sample"])))


def _check_groups(sizes: Ints, budgets: Ints, features: int, settings: Settings) -> None:
    groups = int(budgets.sum())
    if groups > max(MOST_GROUPS, len(budgets)):
        cause = f" makes {groups:,} groups, and the limit is {MOST_GROUPS:,}."
        remedies = Remedies(["lower it"], ["use ", Setting("n_facets", None)])
        raise ValueError(Message(Setting("n_facets"), cause, remedies))
    restricted = any(settings.signs) or (settings.most_features or features) < features
    weights = groups * (features + 1)
    if restricted and (groups - 1 > CONE_FACETS or weights > CONE_VARIABLES):
        restrictions = Message("With ", Setting("monotonic_cst"), " or ", Setting("max_facet_features"))
        limits = f", the limits are {CONE_FACETS} facets and {CONE_VARIABLES:,} weights."
        cause = f" {groups - 1:,} facets in {features:,} features make {weights:,}."
        raise ValueError(Message(restrictions, limits, cause, Remedies(["lower ", Setting("n_facets")])))
    _check_full_qp(group_qp_size(sizes, budgets, features), settings)


def _check_full_qp(size: Size, settings: Settings) -> None:
    qp_solver = settings.whole_qp_solver
    width = {"quadprog": size.variables, "compiled": ARRAYS_PER_PAIR}.get(qp_solver, max(size))
    entries = sum(size) * width
    if not settings.working_set and entries > FULL_ENTRIES:
        cause = (
            f"The full QP has {size.constraints:,} constraints and {size.variables:,} variables. For {qp_solver!r} "
            f"that takes {GB_PER_ENTRY * entries:,.1f} GB, and the limit is {GB_PER_ENTRY * FULL_ENTRIES:.1f} GB."
        )
        raise ValueError(Message(cause, Remedies(["use ", Setting("working_set", True)])))
