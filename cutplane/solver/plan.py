"""Sizes and options in, a method out. The sizes at which it changes are in each package's ``thresholds``."""

from typing import NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.solver.anneal import thresholds as anneal
from cutplane.solver.anneal.descent import Annealing
from cutplane.solver.core import thresholds as whole
from cutplane.solver.core.coded import Coded
from cutplane.solver.core.handover import Handover
from cutplane.solver.core.loop import Iterate, ReducedSolver
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.whole import PackageUse
from cutplane.solver.groups import thresholds as groups
from cutplane.solver.groups.ascent import RowAscent
from cutplane.solver.groups.data import GroupData, GroupIterate
from cutplane.solver.groups.fit import SEARCH_NAMES, GroupMethod
from cutplane.solver.groups.interior import InteriorPoint
from cutplane.solver.groups.proximal import ProximalSteps
from cutplane.solver.groups.selection import Growing, Trimmed, Unselected
from cutplane.solver.groups.splitting import ScoreSplitting
from cutplane.solver.lifted import thresholds as lifted
from cutplane.solver.lifted.data import LiftedData, LiftedIterate
from cutplane.solver.lifted.interior import LiftedInteriorPoint
from cutplane.solver.lifted.splitting import LiftedSplitting
from cutplane.solver.pairs import thresholds as pairs
from cutplane.solver.pairs.blocks import PackageFacets
from cutplane.solver.pairs.compiled import CompiledFacets
from cutplane.solver.pairs.data import PairData
from cutplane.solver.pairs.fit import PairMethod
from cutplane.solver.search import COMPILED, IN_NUMPY
from cutplane.solver.search.kernels import TREE_FEATURES
from cutplane.solver.stream import thresholds as stream
from cutplane.solver.svm import thresholds as svm
from cutplane.solver.svm.decomposition import BlockMethod, Decomposition, solve_by_quadprog
from cutplane.solver.svm.kernels import Kernel, KernelMatrix
from cutplane.solver.svm.linear import LinearInteriorPoint
from cutplane.solver.svm.problem import KernelProblem
from cutplane.solver.svm.smo import solve_by_smo

SKETCHING = Annealing(anneal.SKETCHED_ROWS, starts=1)


class Size(NamedTuple):
    """Of a full QP, slacks included."""

    constraints: int
    variables: int


def pair_qp_size(outer: int, inner: int, features: int) -> Size:
    """Of the paper's model."""
    return Size(outer * inner, (outer + 1) * features + outer + inner)


def group_qp_size(sizes: Ints, budgets: Ints, features: int) -> Size:
    """For these counts of rows and of groups, by label."""
    count = int(budgets.sum())
    constraints = int(sizes @ (count - budgets))
    variables = count * (features + 1) + int(sizes.sum())
    return Size(constraints, variables)


class ForPairs:
    """For the paper's model and the naive polytope. The plan also serves the small problem that seeds a fit."""

    def __init__(self, rows: int, settings: Settings) -> None:
        large = settings.qp_solver == "auto" and settings.working_set and rows > pairs.UNCOMPILED_ROWS
        self._name = "compiled" if large else settings.whole_qp_solver
        self._settings = settings

    def method(self, data: PairData) -> PairMethod:
        """For one QP."""
        features = data.outer.shape[1]
        package = _package_use(self._name, pair_qp_size(*data.shape, features), self._settings)
        growth = (features / pairs.SHARD_FEATURES) ** 3
        shard_rows = np.clip(pairs.SHARD_ROWS * growth, pairs.SHARD_ROWS, pairs.WIDE_SHARD_ROWS)
        shards = int(np.clip(min(data.shape) // shard_rows, 1, pairs.MOST_SHARDS))
        is_dear = features > TREE_FEATURES and len(data.inner) >= pairs.DEAR_PRICING_ROWS
        repeats = pairs.DEAR_REPEATS if is_dear else 1
        new_pairs = min(features + 2, pairs.DEAR_NEW_PAIRS if is_dear else pairs.NEW_PAIRS)
        if self._name == "compiled":
            return PairMethod(package, CompiledFacets(), COMPILED, shards, repeats, new_pairs, pairs.THREADED_ENTRIES)
        return PairMethod(package, PackageFacets(self._name), IN_NUMPY, shards, repeats, new_pairs, np.inf)


class ForGroups:
    """For facet budgets, unions and the Crammer–Singer machine, with up to ``count`` groups."""

    def __init__(self, rows: int, features: int, count: int, settings: Settings) -> None:
        self.annealing = _annealing(rows, count * settings.siblings, features)
        self.pilot_rows = groups.PILOT_ROWS if rows > 2 * groups.PILOT_ROWS else None
        self._settings = settings

    def method(self, data: GroupData) -> GroupMethod:
        """For the QP with these groups."""
        sizes = np.bincount(data.row_labels)
        budgets = np.bincount(data.labels)
        size = group_qp_size(sizes, budgets, data.X.shape[1])
        package = _package_use(self._settings.whole_qp_solver, size, self._settings)
        if isinstance(data.X, Coded):
            return GroupMethod(package._replace(most_constraints=0), ProximalSteps(data), Unselected())
        growing = Growing(data)
        if data.cone is not None:  # only this method takes signs and zeros
            return GroupMethod(package._replace(most_constraints=0), InteriorPoint(data), growing)
        exact = self._exact(data, package, growing)
        if exact is not None:
            return GroupMethod(package, exact, growing)
        ascent = RowAscent(data, np.random.default_rng(self._settings.seed))
        return GroupMethod(package, ascent, Trimmed(data))

    def _exact(self, data: GroupData, package: PackageUse, selection: Growing) -> ReducedSolver[GroupIterate] | None:
        """ADMM is quick, and the interior-point method sure. Each serves as far as its matrices allow."""
        rows, features = data.X.shape
        count = len(data.labels)
        variables = count * (features + 1)
        factorable = variables <= groups.INTERIOR_VARIABLES and count <= groups.INTERIOR_GROUPS
        if data.has_a_group_a_row or count * features**2 > groups.SPLITTING_ENTRIES:
            return InteriorPoint(data) if factorable else None
        if not factorable:
            return ScoreSplitting(data, groups.THREADED_PRODUCTS)
        small = rows * variables < groups.SPLITTING_WORK or package.most_constraints > 0
        tall = rows > groups.TALL_ROWS * variables
        # The QP for mere clusters may give a class up. An interior point's faint weights still show how to regroup.
        clustered = self._settings.init in SEARCH_NAMES
        if small or tall or clustered:
            return InteriorPoint(data)
        rounds = groups.SPLITTING_ROUNDS + variables // groups.VARIABLES_PER_ROUND
        return Handover(ScoreSplitting(data, groups.THREADED_PRODUCTS), InteriorPoint(data), rounds, selection.untied)


class ForLifted:
    """For a lifted polytope."""

    def __init__(self, rows: int, features: int, terms: int, settings: Settings) -> None:
        self.annealing = _annealing(rows, (terms + 1) * settings.siblings, features)

    def reduced(self, data: LiftedData) -> ReducedSolver[LiftedIterate]:
        """For the QP with these signs."""
        variables = data.curvature.size
        if variables > lifted.INTERIOR_VARIABLES:
            return LiftedSplitting(data)
        rounds = lifted.SPLITTING_ROUNDS + variables // lifted.VARIABLES_PER_ROUND
        return Handover(LiftedSplitting(data), LiftedInteriorPoint(data), rounds)


class ForMachine:
    """For a support vector machine."""

    def __init__(self, matrix: KernelMatrix) -> None:
        self.matrix = matrix

    def reduced(self, problem: KernelProblem) -> ReducedSolver[Iterate]:
        """For the QP at one C."""
        rows, features = self.matrix.X.shape
        low_rank = self.matrix.kernel.name == "linear" and features <= min(rows, svm.LINEAR_FEATURES)
        if rows > svm.QUADPROG_ROWS and not low_rank:
            return Decomposition(problem, BlockMethod("SMO, compiled", svm.SMO_BLOCK, solve_by_smo))
        decomposition = Decomposition(problem, BlockMethod("quadprog", svm.QUADPROG_BLOCK, solve_by_quadprog))
        if low_rank and rows > svm.QUADPROG_BLOCK:
            return Handover(LinearInteriorPoint(problem), decomposition, rounds=1)
        return decomposition


def is_coded(rows: int, columns: int, features: int, count: int) -> bool:
    """Whether distinct rows are better kept as numbers and codes than written out or summed into cells.

    They have so many columns, which stand for so many features, and there are up to ``count`` groups.
    """
    has_room = count <= groups.CODED_GROUPS and count * features**2 <= groups.CODED_BLOCK_ENTRIES
    if not has_room or (rows > groups.MOST_CODED_ROWS and features <= stream.CELL_FEATURES):
        return False
    if features >= 2 * columns:
        return rows * features >= groups.FEWEST_CODED_LEVEL_ENTRIES
    return rows >= groups.FEWEST_CODED_ROWS and rows * features >= groups.FEWEST_CODED_ENTRIES


def likely_seconds(sizes: Ints, row_size: int, n_facets: int | None) -> float:
    """Roughly, on two cores, for the polytopes of classes with so many rows."""
    regions = 1 if len(sizes) == 2 else len(sizes)
    rows = float(sizes.sum())
    if n_facets is not None:
        is_streamed = rows > groups.MOST_CODED_ROWS and row_size <= stream.CELL_FEATURES
        speed = stream.PRODUCTS_A_SECOND if is_streamed else groups.PRODUCTS_A_SECOND
        return regions * rows * min(n_facets + 1, rows) * row_size / speed
    inner = sizes[:regions].astype(np.float64)
    if row_size <= TREE_FEATURES:
        return regions * rows / pairs.TREE_ROWS_A_SECOND
    return float(inner @ (rows - inner)) * row_size / pairs.PRODUCTS_A_SECOND


def kernel_matrix(kernel: Kernel, X: Floats) -> KernelMatrix:
    """For a support vector machine on these rows."""
    stored = len(X) <= svm.STORED_ROWS and kernel.name != "linear"
    return KernelMatrix(kernel, X, stored_rows=len(X) if stored else 0, most_rank=svm.LP_ENTRIES // len(X))


def landmarks(rows: int, components: int) -> int:
    """How many of the rows span a kernel polytope's features. With all of them, the features are exact."""
    return rows if rows <= svm.EXACT_ROWS else min(rows, components)


def _annealing(rows: int, scores: int, features: int) -> Annealing:
    work = min(rows, anneal.ANNEALED_ROWS) * scores * (features + anneal.SOFTMAX_FEATURES)
    starts = np.clip(anneal.STARTS_WORK // work, 1, anneal.MOST_STARTS)
    return Annealing(anneal.ANNEALED_ROWS, int(starts), compiled=rows * scores > anneal.UNCOMPILED_SCORES)


def _package_use(name: str, size: Size, settings: Settings) -> PackageUse:
    if name == "compiled":
        return PackageUse(name, 0)
    if not settings.working_set:
        return PackageUse(name, np.inf)
    most_variables = whole.AUTO_WHOLE_VARIABLES if settings.qp_solver == "auto" else whole.WHOLE_VARIABLES
    return PackageUse(name, whole.WHOLE_CONSTRAINTS if size.variables <= most_variables else 0)
