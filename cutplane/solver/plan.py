"""Sizes and options in, a method out. Every size at which a fit changes its method is set here, and only here."""

from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.solver.anneal.descent import Annealing
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.whole import PackageUse
from cutplane.solver.groups.data import GroupData
from cutplane.solver.groups.fit import GroupMethod, GroupPlan
from cutplane.solver.groups.interior import InteriorPoint
from cutplane.solver.groups.selection import Growing, Trimmed
from cutplane.solver.pairs.blocks import PackageFacets
from cutplane.solver.pairs.data import PairData
from cutplane.solver.pairs.fit import PairMethod, PairPlan
from cutplane.solver.pairs.sweeps import FacetMethod
from cutplane.solver.search import Searches
from cutplane.solver.svm.kernels import Kernel, KernelMatrix

# A QP package solves a reduced QP whole up to these. quadprog then takes a tenth of a second, growing with the cube.
WHOLE_VARIABLES = 300
WHOLE_CONSTRAINTS = 1500

# The search for violated constraints
TREE_FEATURES = 4  # beyond this a tree reads so many points that reading them all wins
TREE_POINTS = 1024  # below this a tree is not worth building
LOOP_FEATURES = 15  # beyond this matrix products beat a compiled loop
LOOP_SHARD_POINTS = 4096  # up to here one loop over all shards beats arranging each for a search

# The paper's model
UNCOMPILED_ROWS = 128  # up to here quadprog is done before the compiled code would have loaded
SHARD_ROWS = 48  # of the smaller class, in each shard of the first round
MOST_SHARDS = 512  # more would only add rounds
THREADED_ENTRIES = 200_000  # pairs times features from which a second thread pays

# Groups
INTERIOR_VARIABLES = 2500  # weights and biases; a factorisation of this size takes a fifth of a second
INTERIOR_GROUPS = 160  # the Newton system is assembled by a Python loop over each two that meet
COMPILED_GROUPS = 200  # from here on the compiled search pays for its loading
PILOT_ROWS = 50_000  # beyond twice this, a working set first strays on a sample of this size

# Annealing
ANNEALED_ROWS = 60_000  # more would not place the groups better, and the QP sees every row anyway
WHITENED_FEATURES = 400  # beyond this an eigendecomposition takes long, so only the leading axes are found
STARTS_WORK = 600_000  # rows times groups, over all starts: small problems can afford several
MOST_STARTS = 4

# Kernels
STORED_ROWS = 5000  # up to here the kernel matrix is kept, in at most 200 MB; beyond, its entries are recomputed
EXACT_ROWS = 1000  # an exact factor can have a feature for each row, and a fit's time grows with both
LP_ENTRIES = 5 * 10**6  # rows times the kernel's rank, up to which the least slack is found by an LP

# The choice of the inner class
TRIAL_ROWS = 3000  # to fit each side on
JUDGING_ROWS = 10_000  # and to score it on

IN_NUMPY = Searches()
COMPILED = Searches(TREE_FEATURES, TREE_POINTS, LOOP_FEATURES, LOOP_SHARD_POINTS)


class Size(NamedTuple):
    """Of a full QP, slacks included."""

    constraints: int
    variables: int


def pair_qp_size(outer: int, inner: int, features: int) -> Size:
    """Of the paper's model."""
    return Size(outer * inner, (outer + 1) * features + outer + inner)


def group_qp_size(sizes: Ints, budgets: Ints, features: int) -> Size:
    """For these counts of rows and of groups, by label."""
    groups = int(budgets.sum())
    return Size(int(sizes @ (groups - budgets)), groups * (features + 1) + int(sizes.sum()))


def for_pairs(rows: int, settings: Settings) -> PairPlan:
    """For the paper's model and the naive polytope. The plan also serves the small problem that seeds a fit."""
    large = settings.qp_solver == "auto" and settings.working_set and rows > UNCOMPILED_ROWS
    name = "compiled" if large else settings.whole_qp_solver

    def method(data: PairData) -> PairMethod:
        size = pair_qp_size(*data.shape, data.outer.shape[1])
        shards = int(np.clip(min(data.shape) // SHARD_ROWS, 1, MOST_SHARDS))
        searches = COMPILED if name == "compiled" else IN_NUMPY
        threaded_entries = THREADED_ENTRIES if name == "compiled" else np.inf
        return PairMethod(_package_use(name, size, settings), _facet_method(name), searches, shards, threaded_entries)

    return method


def for_groups(rows: int, groups: int, settings: Settings) -> GroupPlan:
    """For facet budgets, unions and the Crammer–Singer machine, with up to this many groups."""

    def method(data: GroupData) -> GroupMethod:
        features = data.X.shape[1]
        size = group_qp_size(np.bincount(data.row_labels), np.bincount(data.labels), features)
        package = _package_use(settings.whole_qp_solver, size, settings)
        if size.variables - len(data.X) <= INTERIOR_VARIABLES and len(data.labels) <= INTERIOR_GROUPS:
            return GroupMethod(package, InteriorPoint(data), Growing(data, _group_searches), _group_searches)
        from cutplane.solver.groups.ascent import RowAscent

        ascent = RowAscent(data, np.random.default_rng(settings.seed))
        return GroupMethod(package, ascent, Trimmed(data, _group_searches), _group_searches)

    return GroupPlan(method, for_annealing(rows, groups), PILOT_ROWS if rows > 2 * PILOT_ROWS else None)


def for_annealing(rows: int, groups: int) -> Annealing:
    """For the search that proposes this many groups."""
    starts = STARTS_WORK // (min(rows, ANNEALED_ROWS) * groups)
    return Annealing(ANNEALED_ROWS, int(np.clip(starts, 1, MOST_STARTS)), WHITENED_FEATURES)


def kernel_matrix(kernel: Kernel, X: Floats) -> KernelMatrix:
    """For a support vector machine on these rows."""
    stored = len(X) <= STORED_ROWS and kernel.name != "linear"
    return KernelMatrix(kernel, X, stored_rows=len(X) if stored else 0, most_rank=LP_ENTRIES // len(X))


def landmarks(rows: int, components: int) -> int:
    """How many of the rows span a kernel polytope's features. With all of them, the features are exact."""
    return rows if rows <= EXACT_ROWS else min(rows, components)


def _package_use(name: str, size: Size, settings: Settings) -> PackageUse:
    if name == "compiled":
        return PackageUse(name, 0)
    if not settings.working_set:
        return PackageUse(name, np.inf)
    return PackageUse(name, WHOLE_CONSTRAINTS if size.variables <= WHOLE_VARIABLES else 0)


def _facet_method(name: str) -> FacetMethod:
    if name != "compiled":
        return PackageFacets(name)
    from cutplane.solver.pairs.compiled import CompiledFacets

    return CompiledFacets()


def _group_searches(groups: int) -> Searches:
    return COMPILED if groups >= COMPILED_GROUPS else IN_NUMPY
