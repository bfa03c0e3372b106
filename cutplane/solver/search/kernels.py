"""Compiled loops of the searches."""

from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.solver.core.jit import kernel, step
from cutplane.solver.core.vectors import dot

CENTRE, HALF_WIDTH, SLOPE = range(3)
TREE_FEATURES = 4  # beyond this, reading every point wins; as a bound on a loop, it lets the compiler unroll it
CONSTANT = 1e-12  # a coordinate whose squared spread is below this share of its square has no slope
AXES_AT_ONCE = 5  # each trip through a row of scores is worth several features
BLOCK_POINTS = 256  # a block of rough scores stays in a core's first cache
SCREEN_AXES = 4  # that each trip through a row of rough scores adds in
ROUGH_RUN = 32  # the same as the next, for rough scores
SCAN_RUN = 64  # scores are tested a run at a time, since nearly every run holds nothing new


class Tree(NamedTuple):
    """In node ``v``, ``offset >= heights[v] + boxes[v, SLOPE] @ (x - boxes[v, CENTRE])`` for every point."""

    coordinates: Floats  # (features, points), in the order of the leaves
    order: Ints  # each point's index for the caller, or -1 for a repeat
    offsets: Floats
    boxes: Floats
    heights: Floats


@step
def _insert(scores: Floats, found: Ints, query: int, score: float, point: int) -> float:
    """Put a point among a query's best, and return the score that the next one has to beat."""
    rank = scores.shape[1] - 1
    while rank > 0 and scores[query, rank - 1] < score:
        scores[query, rank] = scores[query, rank - 1]
        found[query, rank] = found[query, rank - 1]
        rank -= 1
    scores[query, rank] = score
    found[query, rank] = point
    return scores[query, scores.shape[1] - 1]


@step
def _merge(row: Floats, first_point: int, scores: Floats, found: Ints, query: int) -> None:
    to_beat = scores[query, scores.shape[1] - 1]
    for start in range(0, len(row), SCAN_RUN):
        run = row[start : start + SCAN_RUN]
        if _any_above(run, to_beat):
            for k in range(len(run)):
                if run[k] > to_beat:
                    to_beat = _insert(scores, found, query, run[k], first_point + start + k)


class Exact(NamedTuple):
    """What a table of rough scores stands for: ``(queries @ points.T - offsets) * scales``, to within ``rounding``."""

    queries: Floats
    scales: Floats
    points: Floats
    offsets: Floats
    rounding: float


@kernel
def screen(queries: Any, blocks: Any, table: Any, exact: Exact, scores: Floats, found: Ints) -> None:
    """Score the queries roughly against each block of points, a ``table`` at a time, and merge in those that count."""
    for block in range(len(blocks)):
        for first in range(0, len(queries), len(table)):
            count = min(len(table), len(queries) - first)
            _multiply(queries[first : first + count], blocks[block], table[:count])
            for place in range(min(count, len(scores) - first)):
                _merge_rough(table[place], block * table.shape[1], exact, scores, found, first + place)


@step
def _multiply(left: Any, right: Any, product: Any) -> None:
    """Two rows and four axes at a time, which both counts allow. BLAS would spend most of its time packing."""
    for row in range(0, len(product), 2):
        upper, lower = product[row], product[row + 1]
        p, q = left[row], left[row + 1]
        for k in range(BLOCK_POINTS):
            upper[k] = lower[k] = 0.0
        for axis in range(0, len(right), SCREEN_AXES):
            a, b, c, d = p[axis], p[axis + 1], p[axis + 2], p[axis + 3]
            e, f, g, h = q[axis], q[axis + 1], q[axis + 2], q[axis + 3]
            ws, xs, ys, zs = right[axis], right[axis + 1], right[axis + 2], right[axis + 3]
            for k in range(BLOCK_POINTS):
                w, x, y, z = ws[k], xs[k], ys[k], zs[k]
                upper[k] += a * w + b * x + c * y + d * z
                lower[k] += e * w + f * x + g * y + h * z


@step
def _merge_rough(row: Any, first_point: int, exact: Exact, scores: Floats, found: Ints, query: int) -> None:
    to_beat = scores[query, scores.shape[1] - 1]
    bar = np.float32(to_beat * exact.scales[query] - exact.rounding)
    if not _any_above(row, bar):
        return
    end = min(len(row), len(exact.points) - first_point)
    for start in range(0, end, ROUGH_RUN):
        if not _any_above(row[start : start + ROUGH_RUN], bar):
            continue
        for k in range(start, min(start + ROUGH_RUN, end)):
            if row[k] > bar:
                point = first_point + k
                score = dot(exact.queries[query], exact.points[point]) - exact.offsets[point]
                if score > to_beat:
                    to_beat = _insert(scores, found, query, score, point)
                    bar = np.float32(to_beat * exact.scales[query] - exact.rounding)


@step
def _any_above(values: Any, bar: Any) -> bool:
    above = np.int32(0)
    for k in range(len(values)):
        above = np.int32(above + np.int32(values[k] > bar))  # a count of the same width as float32 vectorises best
    return bool(above)


@step
def _remove_slope(x: Floats, centre: float, residuals: Floats) -> float:
    """Regress the residuals on one coordinate, subtract that line's tilt, and return its slope."""
    total = spread = covariance = level = 0.0
    for k in range(len(x)):
        total += x[k] - centre
        spread += (x[k] - centre) ** 2
        level += residuals[k]
        covariance += (x[k] - centre) * residuals[k]
    spread -= total * total / len(x)
    slope = (covariance - total * level / len(x)) / spread if spread > CONSTANT * centre * centre else 0.0
    for k in range(len(x)):
        residuals[k] -= slope * (x[k] - centre)
    return slope


@kernel
def fit_planes(tree: Tree, scratch: Floats) -> None:
    """Give every node a plane that lies beneath its offsets. Any slope is valid; a fitted one is tight."""
    size = len(scratch)
    first = 1
    for node in range(1, len(tree.heights)):
        if node == 2 * first:
            size = size // 2
            first = node
        start = (node - first) * size
        residuals = scratch[:size]
        offsets = tree.offsets[start : start + size]
        for k in range(size):
            residuals[k] = offsets[k]
        for axis in range(len(tree.coordinates)):
            x = tree.coordinates[axis, start : start + size]
            tree.boxes[node, SLOPE, axis] = _remove_slope(x, tree.boxes[node, CENTRE, axis], residuals)
        lowest = np.inf
        for k in range(size):
            lowest = min(lowest, residuals[k])
        tree.heights[node] = lowest


@step
def _bound(tree: Tree, node: int, q: Floats) -> float:
    """No point in the node scores more."""
    bound = -tree.heights[node]
    for axis in range(min(len(q), TREE_FEATURES)):
        tilt = abs(q[axis] - tree.boxes[node, SLOPE, axis])
        bound += q[axis] * tree.boxes[node, CENTRE, axis] + tilt * tree.boxes[node, HALF_WIDTH, axis]
    return bound


@kernel
def descend(tree: Tree, queries: Floats, scores: Floats, found: Ints, nodes: Ints, bounds: Floats) -> None:
    """Depth-first branch and bound, the more promising child first. ``nodes`` and ``bounds`` are its stack."""
    leaves = len(tree.heights) // 2
    size = len(tree.order) // leaves
    for query in range(len(queries)):
        q = queries[query]
        to_beat = scores[query, scores.shape[1] - 1]
        nodes[0] = 1
        bounds[0] = np.inf
        depth = 1
        while depth > 0:
            depth -= 1
            node = nodes[depth]
            if bounds[depth] <= to_beat:
                continue
            if node < leaves:
                left, right = _bound(tree, 2 * node, q), _bound(tree, 2 * node + 1, q)
                nodes[depth] = 2 * node + (left > right)
                bounds[depth] = min(left, right)
                nodes[depth + 1] = 2 * node + (left <= right)
                bounds[depth + 1] = max(left, right)
                depth += 2
                continue
            for k in range((node - leaves) * size, (node - leaves + 1) * size):
                score = -tree.offsets[k]
                for axis in range(min(len(q), TREE_FEATURES)):
                    score += q[axis] * tree.coordinates[axis, k]
                if score > to_beat and tree.order[k] >= 0:
                    to_beat = _insert(scores, found, query, score, tree.order[k])


@kernel
def scan_ranges(
    queries: Floats, coordinates: Floats, offsets: Floats, ranges: Ints, scores: Floats, found: Ints, space: Floats
) -> None:
    """Score each query against the points from ``ranges[query, 0]`` up to ``ranges[query, 1]``, which rise.

    The features are a multiple of ``AXES_AT_ONCE``. The points go by in blocks as long as ``space``.
    """
    for block in range(ranges[0, 0], ranges[len(queries) - 1, 1], len(space)):
        for query in range(len(queries)):
            first = max(block, ranges[query, 0])
            end = min(block + len(space), ranges[query, 1])
            if first >= end:
                continue
            row = space[: end - first]
            for axis in range(0, len(coordinates), AXES_AT_ONCE):
                q = queries[query, axis:]
                a, b, c, d, e = q[0], q[1], q[2], q[3], q[4]
                v, w = coordinates[axis, first:end], coordinates[axis + 1, first:end]
                x, y = coordinates[axis + 2, first:end], coordinates[axis + 3, first:end]
                z = coordinates[axis + 4, first:end]
                start = offsets[first:end]
                if axis == 0:
                    for k in range(len(row)):
                        row[k] = a * v[k] + b * w[k] + c * x[k] + d * y[k] + e * z[k] - start[k]
                else:
                    for k in range(len(row)):
                        row[k] += a * v[k] + b * w[k] + c * x[k] + d * y[k] + e * z[k]
            _merge(row, first, scores, found, query)
