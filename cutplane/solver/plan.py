"""Sizes and options in, a method out. Every size at which a fit changes its method is set here, and only here."""

from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.solver.anneal.descent import Annealing
from cutplane.solver.core.handover import Handover
from cutplane.solver.core.loop import Iterate, ReducedSolver
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.whole import PackageUse
from cutplane.solver.groups.data import GroupData, GroupIterate
from cutplane.solver.groups.fit import SEARCH_NAMES, GroupMethod, GroupPlan
from cutplane.solver.groups.interior import InteriorPoint
from cutplane.solver.groups.selection import Growing, Trimmed
from cutplane.solver.lifted.data import LiftedData, LiftedIterate
from cutplane.solver.lifted.fit import LiftedPlan
from cutplane.solver.lifted.interior import LiftedInteriorPoint
from cutplane.solver.pairs.blocks import PackageFacets
from cutplane.solver.pairs.data import PairData
from cutplane.solver.pairs.fit import PairMethod, PairPlan
from cutplane.solver.pairs.sweeps import FacetMethod
from cutplane.solver.search import Searches
from cutplane.solver.svm.decomposition import BlockMethod, Decomposition, solve_by_quadprog
from cutplane.solver.svm.fit import Machine
from cutplane.solver.svm.kernels import Kernel, KernelMatrix
from cutplane.solver.svm.linear import LinearInteriorPoint
from cutplane.solver.svm.problem import KernelProblem

# A QP package solves a reduced QP whole up to these. quadprog then takes a tenth of a second, growing with the cube.
WHOLE_VARIABLES = 300
WHOLE_CONSTRAINTS = 1500
AUTO_WHOLE_VARIABLES = 120  # unless the package was asked for, only up to here, where our own methods catch up

# The search for violated constraints
TREE_FEATURES = 4  # beyond this a tree reads so many points that reading them all wins
TREE_POINTS = 1024  # below this a tree is not worth building
LOOP_SHARD_POINTS = 600  # up to here one compiled loop over all shards beats arranging each for a search
LOOP_FEATURES = 25  # provided that there are no more features than this

# The paper's model
UNCOMPILED_ROWS = 24  # up to here quadprog is about as quick, and the compiled code need not load
SHARD_ROWS = 48  # of the smaller class, in each shard of the first round
SHARD_FEATURES = 10  # beyond this a round costs more, and the shards grow with the cube of the features,
WIDE_SHARD_ROWS = 384  # up to this size
MOST_SHARDS = 512  # more would only add rounds
THREADED_ENTRIES = 200_000  # pairs times features from which a second thread pays

# Groups
INTERIOR_VARIABLES = 2500  # weights and biases; a factorisation of this size takes a fifth of a second
INTERIOR_GROUPS = 160  # the Newton system is assembled by a Python loop over each two that meet
SPLITTING_WORK = 20_000  # rows times variables from which ADMM goes first
TALL_ROWS = 500  # for each variable; beyond this ADMM needs ever more rounds, and a factorisation is cheap
SPLITTING_ROUNDS = 5  # before the interior-point method takes over, and one more for each
VARIABLES_PER_ROUND = 80  # this many variables
SPLITTING_ENTRIES = 2 * 10**6  # of all the groups' matrices, which each step of ADMM reads
THREADED_PRODUCTS = 2**18  # multiplications in a step of ADMM from which a second thread pays
COMPILED_GROUPS = 200  # from here on the compiled search pays for its loading
PILOT_ROWS = 50_000  # beyond twice this, a working set first strays on a sample of this size

# The lifted polytope, likewise
LIFTED_SPLITTING_ROUNDS = 6
LIFTED_VARIABLES_PER_ROUND = 30

# Annealing
ANNEALED_ROWS = 60_000  # more would not place the groups better, and the QP sees every row anyway
WHITENED_FEATURES = 400  # beyond this an eigendecomposition takes long, so only the leading axes are found
SKETCHED_ROWS = 30_000  # the same, for ranking the settings in a fold
STARTS_WORK = 12 * 10**6  # rows times groups times features, over all starts: small problems can afford several
SOFTMAX_FEATURES = 16  # softening a score costs about as much as this many features
MOST_STARTS = 4
LISTED_GROUPS = 12  # up to here every row is scored by every group, since shorter lists cost more than they save

# Kernels
STORED_ROWS = 5000  # up to here the kernel matrix is kept, in at most 200 MB; beyond, its entries are recomputed
QUADPROG_ROWS = 64  # up to here quadprog is about as quick, and the compiled code need not load
QUADPROG_BLOCK = 64  # variables that it takes at a time
SMO_BLOCK = 1024
LINEAR_FEATURES = 500  # up to here a linear machine goes to the interior-point method
EXACT_ROWS = 1000  # an exact factor can have a feature for each row, and a fit's time grows with both
LP_ENTRIES = 5 * 10**6  # rows times the kernel's rank, up to which the least slack is found by an LP

# The choice of the inner class
TRIAL_ROWS = 3000  # to fit each side on
JUDGING_ROWS = 10_000  # and to score it on

SKETCHING = Annealing(SKETCHED_ROWS, 1, WHITENED_FEATURES, LISTED_GROUPS)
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
        features = data.outer.shape[1]
        size = pair_qp_size(*data.shape, features)
        shard_rows = np.clip(SHARD_ROWS * (features / SHARD_FEATURES) ** 3, SHARD_ROWS, WIDE_SHARD_ROWS)
        shards = int(np.clip(min(data.shape) // shard_rows, 1, MOST_SHARDS))
        searches = COMPILED if name == "compiled" else IN_NUMPY
        threaded_entries = THREADED_ENTRIES if name == "compiled" else np.inf
        return PairMethod(_package_use(name, size, settings), _facet_method(name), searches, shards, threaded_entries)

    return method


def for_groups(rows: int, features: int, groups: int, settings: Settings) -> GroupPlan:
    """For facet budgets, unions and the Crammer–Singer machine, with up to this many groups."""

    def method(data: GroupData) -> GroupMethod:
        size = group_qp_size(np.bincount(data.row_labels), np.bincount(data.labels), features)
        package = _package_use(settings.whole_qp_solver, size, settings)
        growing = Growing(data, _group_searches)
        if data.cone is not None:  # only this method takes signs and zeros
            return GroupMethod(package._replace(most_constraints=0), InteriorPoint(data), growing, _group_searches)
        exact = _exact_group_method(data, package, growing, settings)
        if exact is not None:
            return GroupMethod(package, exact, growing, _group_searches)
        from cutplane.solver.groups.ascent import RowAscent

        ascent = RowAscent(data, np.random.default_rng(settings.seed))
        return GroupMethod(package, ascent, Trimmed(data, _group_searches), _group_searches)

    return GroupPlan(
        method, for_annealing(rows, groups * settings.siblings, features), PILOT_ROWS if rows > 2 * PILOT_ROWS else None
    )


def for_lifted(rows: int, features: int, terms: int, settings: Settings) -> LiftedPlan:
    """For a lifted polytope."""

    def reduced(data: LiftedData) -> ReducedSolver[LiftedIterate]:
        from cutplane.solver.lifted.splitting import LiftedSplitting

        variables = data.curvature.size
        if variables > INTERIOR_VARIABLES:
            return LiftedSplitting(data)
        rounds = LIFTED_SPLITTING_ROUNDS + variables // LIFTED_VARIABLES_PER_ROUND
        return Handover(LiftedSplitting(data), LiftedInteriorPoint(data), rounds)

    return LiftedPlan(reduced, for_annealing(rows, (terms + 1) * settings.siblings, features))


def for_annealing(rows: int, groups: int, features: int) -> Annealing:
    """For the search that proposes this many groups."""
    starts = STARTS_WORK // (min(rows, ANNEALED_ROWS) * groups * (features + SOFTMAX_FEATURES))
    return Annealing(ANNEALED_ROWS, int(np.clip(starts, 1, MOST_STARTS)), WHITENED_FEATURES, LISTED_GROUPS)


def for_machine(matrix: KernelMatrix) -> Machine:
    """For a support vector machine."""
    rows, features = matrix.X.shape
    low_rank = matrix.kernel.name == "linear" and features <= min(rows, LINEAR_FEATURES)
    blocks = BlockMethod("quadprog", QUADPROG_BLOCK, solve_by_quadprog)
    if rows > QUADPROG_ROWS and not low_rank:
        from cutplane.solver.svm.smo import solve_by_smo

        blocks = BlockMethod("SMO, compiled", SMO_BLOCK, solve_by_smo)

    def reduced(problem: KernelProblem) -> ReducedSolver[Iterate]:
        decomposition = Decomposition(problem, blocks)
        if low_rank and rows > QUADPROG_BLOCK:
            return Handover(LinearInteriorPoint(problem), decomposition, rounds=1)
        return decomposition

    return Machine(matrix, reduced)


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
    most_variables = AUTO_WHOLE_VARIABLES if settings.qp_solver == "auto" else WHOLE_VARIABLES
    return PackageUse(name, WHOLE_CONSTRAINTS if size.variables <= most_variables else 0)


def _exact_group_method(
    data: GroupData, package: PackageUse, selection: Growing, settings: Settings
) -> ReducedSolver[GroupIterate] | None:
    """ADMM is quick, and the interior-point method sure. Each serves as far as its matrices allow."""
    rows, features = data.X.shape
    groups = len(data.labels)
    variables = groups * (features + 1)
    interior = InteriorPoint(data) if variables <= INTERIOR_VARIABLES and groups <= INTERIOR_GROUPS else None
    small = rows * variables < SPLITTING_WORK or package.most_constraints > 0
    tall = rows > TALL_ROWS * variables
    # The QP for mere clusters may give a class up. The faint weights of an interior point still show how to regroup.
    clustered = settings.init in SEARCH_NAMES
    if (
        data.has_a_group_a_row
        or groups * features**2 > SPLITTING_ENTRIES
        or (interior and (small or tall or clustered))
    ):
        return interior
    from cutplane.solver.groups.splitting import ScoreSplitting

    if interior is None:
        return ScoreSplitting(data, THREADED_PRODUCTS)
    rounds = SPLITTING_ROUNDS + variables // VARIABLES_PER_ROUND
    return Handover(ScoreSplitting(data, THREADED_PRODUCTS), interior, rounds, lambda _: not selection.tied)


def _facet_method(name: str) -> FacetMethod:
    if name != "compiled":
        return PackageFacets(name)
    from cutplane.solver.pairs.compiled import CompiledFacets

    return CompiledFacets()


def _group_searches(groups: int) -> Searches:
    return COMPILED if groups >= COMPILED_GROUPS else IN_NUMPY
