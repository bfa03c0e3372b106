"""The augmented Lagrangian of the group QP over a working set, for coded rows, compiled.

With ``z`` a row's shortfalls against its working rivals, its multipliers are the projection of ``centres + σ z`` onto
``λ >= 0, Σλ <= capacity``, where ``σ`` is the capacity over a temperature. Scores are measured from the first group's.
"""

import math
from typing import Any, NamedTuple

from cutplane.arrays import Floats, Ints
from cutplane.solver.core.coded_kernels import TILE, PackedRows, add_row, score_of, set_scores
from cutplane.solver.core.jit import kernel, step

LARGEST_EXPONENT = 500.0
FADING = 0.5  # in capacities: this far from its kink, an entry's curvature counts half
FAINT = 0.03  # an entry with less of the full curvature is left out


class Entries(NamedTuple):
    """A row's entries are ``starts[i]`` up to ``starts[i + 1]``: its own group, and then its working rivals."""

    rows: Ints
    capacity: Floats
    starts: Ints
    places: Ints  # of each entry's row in the store
    groups: Ints
    centres: Floats  # the last multipliers, as shares of the capacity
    pushes: Floats  # after an evaluation, each entry's share, uncut at zero; the own group's is the rest


class EntryScratch(NamedTuple):
    """Scratch, with room for a tile's entries."""

    factors: Floats  # first the scores, and then what each entry adds to its group's gradient
    busy: Ints  # the entries that add something


class Screen(NamedTuple):
    """All the rows, and what decides which of their rivals are near enough to matter."""

    places: Ints
    groups: Ints
    capacity: Floats
    labels: Ints  # of the groups
    starts: Ints  # of each row's last multipliers,
    rivals: Ints
    multipliers: Floats
    lanes: Any  # the model, by cell and in float32, without the first group
    near: float  # in margins


@kernel
def screen(
    store: PackedRows, given: Screen, first_row: int, end_row: int, scores: Any, centres: Floats, found: Entries
) -> int:
    """Fill in ``found`` for some rows, and return how many it has. ``scores`` and ``centres`` are zeroed scratch."""
    used = end = 0
    for first in range(first_row, end_row, TILE):
        last = min(first + TILE, end_row)
        set_scores(store, given.places[first:last], given.lanes, scores)
        for row in range(first, last):
            for pair in range(given.starts[row], given.starts[row + 1]):
                centres[given.rivals[pair]] = given.multipliers[pair] / given.capacity[row]
            start = end
            end = _list_rivals(given, row, scores[row - first], centres, found, start)
            for entry in range(start, end):
                found.places[entry] = given.places[row]
                found.centres[entry] = centres[found.groups[entry]]
                centres[found.groups[entry]] = 0.0
            found.rows[used] = row
            found.capacity[used] = given.capacity[row]
            found.starts[used] = start
            has_rivals = end > start + 1
            used += has_rivals
            end = end if has_rivals else start
    found.starts[used] = end
    return used


@step
def _list_rivals(given: Screen, row: int, scores: Any, centres: Floats, found: Entries, end: int) -> int:
    """Its own group, and the rivals that have a multiplier or nearly break its margin. Returns where they end."""
    own = given.groups[row]
    label = given.labels[own]
    least = (scores[own - 1] if own else 0.0) - 1 - given.near
    found.groups[end] = own
    found.groups[end + 1] = 0
    end += 1 + ((given.labels[0] != label) & ((least < 0) | (centres[0] > 0)))
    for group in range(1, len(given.labels)):
        found.groups[end] = group
        end += (given.labels[group] != label) & ((scores[group - 1] > least) | (centres[group] > 0))
    return end


@step
def _threshold(pushes: Floats, first: int, end: int) -> float:
    """What to take from each push, so that the positive ones add up to 1, by Newton's method."""
    threshold = 0.0
    for _ in range(end - first):
        total = count = 0.0
        for entry in range(first, end):
            is_above = pushes[entry] > threshold
            total += pushes[entry] * is_above
            count += is_above
        better = (total - 1) / count
        if not better > threshold:
            break
        threshold = better
    return threshold


@step
def _project(entries: Entries, row: int, factors: Floats, offset: int, temperature: float) -> tuple[float, float]:
    """Turn a row's scores into its factors. Returns its part of the Lagrangian, and of the gap."""
    own, end = entries.starts[row], entries.starts[row + 1]
    pushes = entries.pushes
    capacity = entries.capacity[row]
    stiffness = 1 / temperature
    level = factors[own - offset] - 1
    slack = total = 0.0
    for entry in range(own + 1, end):
        shortfall = factors[entry - offset] - level
        slack = max(slack, shortfall)
        pushes[entry] = entries.centres[entry] + stiffness * shortfall
        total += max(pushes[entry], 0.0)
    threshold = max(total - 1, 0.0)
    if end - own > 2 and threshold > 0:
        threshold = _threshold(pushes, own + 1, end)
    sent = work = moved = 0.0
    for entry in range(own + 1, end):
        pushes[entry] -= threshold
        share = max(pushes[entry], 0.0)
        work += share * (factors[entry - offset] - level)
        moved += (share - entries.centres[entry]) ** 2
        sent += share
        factors[entry - offset] = capacity * share
    factors[own - offset] = -capacity * sent
    pushes[own] = 1 - sent - threshold
    return capacity * (work - temperature * moved / 2), capacity * (slack - work)


@kernel
def evaluate(
    store: PackedRows,
    entries: Entries,
    table: Floats,
    temperature: float,
    tile: EntryScratch,
    gradient: Floats,
) -> tuple[float, float]:
    """These rows' part of the Lagrangian, and of the duality gap. Adds their gradient, except the first group's."""
    value = gap = 0.0
    for first_row in range(0, len(entries.rows), TILE):
        end_row = min(first_row + TILE, len(entries.rows))
        first, end = entries.starts[first_row], entries.starts[end_row]
        count = 0
        for entry in range(first, end):
            tile.factors[entry - first] = 0.0
            tile.busy[count] = entry
            count += entries.groups[entry] > 0
        for entry in tile.busy[:count]:
            tile.factors[entry - first] = score_of(store, entries.places[entry], table[entries.groups[entry]])
        for row in range(first_row, end_row):
            own_value, own_gap = _project(entries, row, tile.factors, first, temperature)
            value += own_value
            gap += own_gap
        scored = count
        count = 0
        for entry in tile.busy[:scored]:
            tile.busy[count] = entry
            count += tile.factors[entry - first] != 0
        for entry in tile.busy[:count]:
            add_row(store, entries.places[entry], tile.factors[entry - first], gradient[entries.groups[entry]])
    return value, gap


@kernel
def soft_multipliers(store: PackedRows, entries: Entries, table: Floats, temperature: float, faint: float) -> None:
    """Set the centres to the slopes of the annealing's softened slack."""
    centres = entries.centres
    for row in range(len(entries.rows)):
        own, end = entries.starts[row], entries.starts[row + 1]
        level = score_of(store, entries.places[own], table[entries.groups[own]]) - 1
        total = 1.0
        for entry in range(own + 1, end):
            shortfall = score_of(store, entries.places[own], table[entries.groups[entry]]) - level
            centres[entry] = math.exp(min(shortfall / temperature, LARGEST_EXPONENT))
            total += centres[entry]
        for entry in range(own + 1, end):
            centres[entry] *= (centres[entry] > faint * total) / total


@kernel
def curvatures(entries: Entries, temperature: float, weights: Floats) -> None:
    """Of each entry in its group's block of the Hessian, after an evaluation. A faint one's is zero.

    An entry bends the objective where it and another of its row's are both in play, and less so the further they are.
    """
    for row in range(len(entries.rows)):
        first, end = entries.starts[row], entries.starts[row + 1]
        best = second = -1e300
        for entry in range(first, end):
            second = max(second, min(best, entries.pushes[entry]))
            best = max(best, entries.pushes[entry])
        for entry in range(first, end):
            push = entries.pushes[entry]
            distance = min(push, second if push == best else best, 0.0) / FADING
            share = 1 / (1 + distance * distance)
            weights[entry] = share * (share > FAINT) * entries.capacity[row] / temperature


@kernel
def strongest_rivals(scores: Floats, groups: Ints, labels: Ints, margins: Floats, found: Ints) -> None:
    """Put each row's least margins in place of any greater ones, in rising order, and note their groups.

    The first group scores zero, and has no column.
    """
    last = margins.shape[1] - 1
    for row in range(len(groups)):
        own = scores[row, groups[row] - 1] if groups[row] else 0.0
        label = labels[groups[row]]
        for group in range(len(labels)):
            margin = own - (scores[row, group - 1] if group else 0.0)
            if labels[group] != label and margin < margins[row, last]:
                rank = last
                while rank and margin < margins[row, rank - 1]:
                    margins[row, rank] = margins[row, rank - 1]
                    found[row, rank] = found[row, rank - 1]
                    rank -= 1
                margins[row, rank] = margin
                found[row, rank] = group
