"""Moving an envelope's walls together, until they hold the asked share of the rows that were held out.

Of ``n`` such rows and a new one, each is as likely as any to score highest. So a wall at the score of rank
``coverage * (n + 1)`` holds that share of new rows, on average.
"""

import math

import numpy as np

from cutplane.arrays import Bools, Floats, chunks
from cutplane.estimators.enveloping.rows import Unlabelled
from cutplane.estimators.enveloping.walls import Walls
from cutplane.region.form import Scores
from cutplane.region.pruning.redundancy import bounding_facets

CLEARANCE = 1e-9  # in margins, so that rounding cannot put out the row that sets the size
MOST_PRUNED = 200  # facets; each takes an LP
SCORED_ENTRIES = 2**22


def sized(walls: Walls, rows: Unlabelled, coverage: float) -> tuple[Scores, list[Warning]]:
    """The facets beside the limits, and a warning if there are too few rows to set their size."""
    if not (walls.sides.size or walls.slabs.size):  # categories and constants alone
        return walls.sides, []
    is_fitted = (rows.fitted > 0) & ~rows.is_wild
    learned = walls.learned
    if learned.size:  # so that they, like the sides, are about right for the fitted rows
        scores = _scores(learned, rows)[is_fitted]
        learned = learned.raised(-np.quantile(scores, coverage, weights=rows.fitted[is_fitted], method="inverted_cdf"))
    moving = Scores.stacked([learned, walls.sides])
    past_slabs = _scores(walls.slabs, rows)
    scores = np.maximum(_scores(moving, rows), np.where(past_slabs > 0, past_slabs, -np.inf))
    needed = math.ceil(coverage / (1 - coverage) - CLEARANCE)
    is_held = rows.held > 0
    notices: list[Warning] = []
    if is_held.sum() >= needed and (is_held & ~rows.is_wild).any():
        size = _at_rank(scores[is_held], rows.held[is_held], rows.is_wild[is_held], coverage)
    else:
        size = scores[~rows.is_wild].max()
        notices.append(
            UserWarning(
                f"A coverage of {coverage:g} needs at least {2 * needed:,} different rows, and there are "
                f"{len(scores):,}. The envelope holds them all, and may hold a smaller share of new ones."
            )
        )
    size = size + CLEARANCE * (1 + abs(size)) if np.isfinite(size) else 0.0
    widened = walls.slabs.raised(-max(size, 0.0))
    facets = Scores.stacked([moving.raised(-size), widened])
    return _without_implied(facets, walls.limits), notices


def _scores(facets: Scores, rows: Unlabelled) -> Floats:
    layout = rows.features.layout
    parts = chunks(len(rows.table), rows.table.shape[1], SCORED_ENTRIES)
    return np.concatenate([facets.highest(layout.of_table(rows.table[part]).values) for part in parts])


def _at_rank(scores: Floats, weights: Floats, is_wild: Bools, coverage: float) -> float:
    """Wild rows count as misses, but may use up only half of those that are allowed."""
    shares = weights / weights.sum()
    allowed = 1 - coverage * (len(scores) + 1) / len(scores)
    missed = max(allowed - shares @ is_wild, allowed / 2)
    order = np.flatnonzero(~is_wild)
    order = order[np.argsort(scores[order], kind="stable")]
    if not np.isfinite(scores[order]).all():  # nothing moves
        return float(scores[order[-1]])
    reached = shares[order].cumsum()
    wanted = reached[-1] - missed
    place = min(int(np.searchsorted(reached, wanted)), len(order) - 1)
    along = min(1.0, (reached[place] - wanted) * len(scores))
    if place == 0 or shares[order[place]] > 2 / len(scores):  # a heavy row is held whole
        along = 0.0
    above = scores[order[place]]
    below = scores[order[place - 1]]
    return float(above - along * (above - below))


def _without_implied(facets: Scores, limits: Scores) -> Scores:
    if not 0 < facets.size + limits.size <= MOST_PRUNED:
        return facets
    weights, biases = Scores.stacked([facets, limits])
    kept = bounding_facets(weights, -biases).facets
    return facets.take(kept[kept < facets.size])
