"""A small, bounded polytope around rows that have no labels."""

import warnings
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin
from sklearn.exceptions import ConvergenceWarning

from cutplane.arrays import Floats
from cutplane.estimators.base.answers import answered
from cutplane.estimators.base.estimator import TableEstimator, fitting
from cutplane.estimators.base.inputs import Streaming, checked_rows, training_input
from cutplane.estimators.base.parameters import RULES, draw_seed, number
from cutplane.estimators.enveloping.rows import Unlabelled
from cutplane.estimators.enveloping.sizing import sized
from cutplane.estimators.enveloping.walls import walls_around
from cutplane.estimators.polytope_solver import PolytopeSolver
from cutplane.region.form import Form, Parts, Scores
from cutplane.region.parts import assembled, form_of, parts_of
from cutplane.region.table.contributions import NO_EVIDENCE
from cutplane.sources import Chunk, MappedSource, Source, is_lazy, lazy_source
from cutplane.threads import cores

ROUGH_TOL = 0.01
CUT_SHORT = "The envelope reached its time limit. It has its coverage, but may be larger than it need be."
ENVELOPE_RULES = RULES | {
    "n_facets": number("a whole number from 1 up", lambda value: value >= 1, Integral),
    "coverage": number("a share between 0 and 1, such as 0.99", lambda value: 0 < value < 1),
}


class PolytopeEnvelope(OutlierMixin, TableEstimator):
    """Learn a bounded polytope that holds a given share of new rows. ``region & envelope`` is a trust region.

    Half of the rows place the facets, against a cloud of random points around them. The other half set their size, so
    the coverage holds on average over samples, for new rows that are independent and from the same source. With too few
    rows for that, it holds them all and warns. It detects anomalies about as well as a covariance ellipsoid.

    Parameters
    ----------
    n_facets : int, default=16
        The most facets to learn. The region also gets whatever sides it needs to be bounded, two facets for each
        constant column or exact dependence, and bounds on the indicators of categories.
    coverage : float, default=0.99
        Rows with wild values, such as a stuck sensor's, stay outside even if they are more than this allows.
    time_limit, random_state, verbose, categorical_features
        As for :class:`PolytopeSolver`. Each level of a category moves the envelope of the numbers.

    Attributes
    ----------
    region_ : Polytope
    offset_ : float
        Zero, since ``score_samples`` is zero on the boundary.
    """

    def __init__(
        self,
        n_facets: int = 16,
        coverage: float = 0.99,
        *,
        time_limit: float | None = None,
        random_state: Any = 0,
        verbose: bool = False,
        categorical_features: Any = "from_dtype",
    ) -> None:
        self.n_facets = n_facets
        self.coverage = coverage
        self.time_limit = time_limit
        self.random_state = random_state
        self.verbose = verbose
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """X is as for :meth:`PolytopeSolver.fit`, and y is ignored. Of a stream, a sample of 200,000 rows is used."""
        with fitting(self, ENVELOPE_RULES) as notices, cores.borrowed():
            given = training_input(self, *_with_one_label(X, sample_weight), Streaming.IF_NEEDED)
            rng = np.random.default_rng(draw_seed(self.random_state))
            rows = Unlabelled.of(given, rng)
            walls = walls_around(rows, partial(self._facets_between, notices), rng)
            facets, doubts = sized(walls, rows, self.coverage)
            self._schema = given.schema
            self._features = rows.features
            self._layout = rows.features.layout
            with_limits = Form.polytope(Scores.stacked([facets, walls.limits]))
            is_limit = np.arange(with_limits.facets.size) >= facets.size
            self.region_ = assembled(Parts(with_limits, rows.features, is_limit))
            self.offset_ = 0.0
            notices += [*rows.notices, *doubts]
        return self

    def _facets_between(self, notices: list[Warning], X: Floats, is_cloud: Any, weights: Floats) -> Scores:
        shared = {name: getattr(self, name) for name in ("n_facets", "time_limit", "random_state", "verbose")}
        solver = PolytopeSolver(1.0, inner=False, standardize=False, tol=ROUGH_TOL, **shared)
        with warnings.catch_warnings(action="ignore"):  # they would speak of the cloud, and the size is set later
            solver.fit(X, is_cloud, weights)
        if solver.status_ == "time_limit":
            notices.append(ConvergenceWarning(CUT_SHORT))
        return form_of(solver.region_).facets

    def score_samples(self, X: Any) -> Floats:
        """Higher for a row that is deeper inside, and negative for one outside."""
        return answered(self, X, _depths, -NO_EVIDENCE, "is an outlier")

    def decision_function(self, X: Any) -> Floats:
        """The same."""
        return self.score_samples(X)

    def predict(self, X: Any) -> Any:
        """1 for a row that is inside, and -1 for an outlier."""
        return np.where(self.decision_function(X) >= 0, 1, -1)


def _depths(envelope: PolytopeEnvelope, X: Floats) -> Floats:
    """A hard limit counts only once it is broken: every row lies on the bounds of its indicators."""
    parts = parts_of(envelope.region_)
    moving = parts.form.facets.take(~parts.held).highest(X)
    limits = parts.form.facets.take(parts.held).highest(X)
    counts = (limits > 0) | np.isinf(moving)
    return -np.where(counts, np.maximum(moving, limits), moving)


def _with_one_label(X: Any, weights: Any) -> tuple[Any, Any, Any]:
    """As a classifier's arguments."""
    source = lazy_source(X, None, weights) if is_lazy(X, weights) else X
    if isinstance(source, Source):
        return MappedSource(source, _labelled_alike, source.template, source.sizes), None, None
    rows = X.shape[0] if getattr(X, "shape", ()) else len(checked_rows(X))
    return X, np.zeros(rows, dtype=np.int8), weights


def _labelled_alike(chunk: Chunk) -> Chunk:
    return chunk._replace(y=np.zeros(chunk.X.shape[0], dtype=np.int8))
