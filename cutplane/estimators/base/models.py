"""The models that give a class one convex region. Each is one object, which the steps in ``regions`` are given."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from cutplane.arrays import Bools, Floats, Ints
from cutplane.estimators.base.inputs import Labelled, inner_candidates
from cutplane.region.form import Form, Scores
from cutplane.region.pruning.dead import live_facets, without_dead
from cutplane.region.pruning.modes import keep, keep_winners, needed_facets
from cutplane.region.pruning.redundancy import Kept
from cutplane.solver import limits, models
from cutplane.solver.core.fit import Fit, WarmStart
from cutplane.solver.core.rows import Rows
from cutplane.solver.core.settings import Settings
from cutplane.solver.core.stopping import StopRule


class Learned(NamedTuple):
    """One class's region."""

    fit: Fit
    form: Form
    pruned: bool = True  # False if the time limit cut that short


class RegionModel(Protocol):
    """In the rows that it learns from, the inner class is labelled 0 and comes first."""

    @property
    def is_annealed(self) -> bool:
        """Whether it starts with a search, which ``sketch`` runs alone."""

    def check_sizes(self, sides: list[int], sizes: Ints, features: int, settings: Settings) -> None:
        """Refuse classes of these sizes, if none of ``sides`` could be inside."""

    def learn(self, data: Labelled, settings: Settings, stop: StopRule, warm: WarmStart | None) -> Learned:
        """Solve and prune."""

    def rough(self, rows: Rows, settings: Settings, stop: StopRule) -> Form:
        """A region to judge the side by."""

    def sketch(self, rows: Rows, settings: Settings) -> models.Sketch:
        """Regions along a path of C, without certificates."""

    def trimmed(self, sketches: list[Form], data: Labelled, stop: StopRule) -> list[Form]:
        """The sketches of one region, or of every class's, pruned as a fit's would be."""

    def reconciled(self, learned: list[Learned], data: Labelled, stop: StopRule) -> list[Learned]:
        """Several classes' regions, once they can be seen together."""


@dataclass(frozen=True)
class Facets:
    """A polytope with a facet budget; without one, the paper's model."""

    n_facets: int | None
    prune: str | None

    @property
    def is_annealed(self) -> bool:
        return self.n_facets is not None

    def check_sizes(self, sides: list[int], sizes: Ints, features: int, settings: Settings) -> None:
        limits.check_sides(sides, sizes, features, self.n_facets, settings)

    def learn(self, data: Labelled, settings: Settings, stop: StopRule, warm: WarmStart | None) -> Learned:
        if data.stream is None:
            fit = self._solve(data.rows, settings, stop, warm)
        else:
            assert self.n_facets is not None
            fit = models.stream_polytope(data.stream, self.n_facets, settings, stop, warm)
        whole = _every_facet(fit, data.rows.centre)
        X = data.X[data.rows.source]
        deciding = _deciding(fit)
        if self._drops_dead(data) and deciding.finished:
            deciding = _live(fit, whole, deciding.facets, X, stop)
        facets, finished = needed_facets(whole, self._prune(data), X, deciding, stop)
        return Learned(fit, keep(whole, facets), finished)

    def rough(self, rows: Rows, settings: Settings, stop: StopRule) -> Form:
        return _every_facet(self._solve(rows, settings, stop, None), rows.centre)

    def sketch(self, rows: Rows, settings: Settings) -> models.Sketch:
        assert self.n_facets is not None
        return models.sketch_polytope(rows, self.n_facets, settings)

    def trimmed(self, sketches: list[Form], data: Labelled, stop: StopRule) -> list[Form]:
        if self.prune is None:
            return sketches
        X = data.X[data.rows.source]
        forms = [keep(form, without_dead(form.facets, X, stop).facets) for form in sketches]
        if len(forms) == 1:
            return forms
        contested = sum(form.violation(X) <= 0 for form in forms) > 1
        return keep_winners(forms, sketches, X[contested], stop) or sketches

    def reconciled(self, learned: list[Learned], data: Labelled, stop: StopRule) -> list[Learned]:
        if self._prune(data) != "cover" and not self._drops_dead(data):
            return learned
        X = data.X[data.rows.source]
        if self._drops_dead(data):
            X = X[_contested(learned, data.rows)]
        active = [keep(_every_facet(each.fit, data.rows.centre), _deciding(each.fit).facets) for each in learned]
        forms = keep_winners([each.form for each in learned], active, X, stop)
        if forms is None:
            return [Learned(each.fit, form, False) for each, form in zip(learned, active, strict=True)]
        return [each._replace(form=form) for each, form in zip(learned, forms, strict=True)]

    def _drops_dead(self, data: Labelled) -> bool:
        """Among several classes a dead facet may decide a row, and a stream's sample cannot show that none does."""
        return self._prune(data) == "inactive" and (data.stream is None or len(data.classes) == 2)

    def _prune(self, data: Labelled) -> str | None:
        """A cover of the sample could let other rows in."""
        return "inactive" if self.prune == "cover" and data.stream is not None else self.prune

    def _solve(self, rows: Rows, settings: Settings, stop: StopRule, warm: WarmStart | None) -> Fit:
        return models.fit_polytope(rows, self.n_facets, settings, stop, warm)


class NaiveFacets(Facets):
    """An SVM for each outer row."""

    def _solve(self, rows: Rows, settings: Settings, stop: StopRule, warm: WarmStart | None) -> Fit:
        return models.fit_naive_polytope(rows, settings, stop)


@dataclass(frozen=True)
class Terms:
    """A lifted polytope."""

    n_terms: int
    is_annealed = True

    def check_sizes(self, sides: list[int], sizes: Ints, features: int, settings: Settings) -> None:
        regions = 1 if len(sizes) == 2 else len(sizes)
        limits.check_lifted(int(sizes.sum()), features, self.n_terms, regions)

    def learn(self, data: Labelled, settings: Settings, stop: StopRule, warm: WarmStart | None) -> Learned:
        fit = models.fit_lifted_polytope(data.rows, self.n_terms, settings, stop, warm)
        return Learned(fit, Form.lifted(Scores(fit.solution.weights, fit.solution.biases)))

    def rough(self, rows: Rows, settings: Settings, stop: StopRule) -> Form:
        return self.sketch(rows, settings)(settings.C, stop)

    def sketch(self, rows: Rows, settings: Settings) -> models.Sketch:
        return models.sketch_lifted_polytope(rows, self.n_terms, settings)

    def trimmed(self, sketches: list[Form], data: Labelled, stop: StopRule) -> list[Form]:
        return sketches

    def reconciled(self, learned: list[Learned], data: Labelled, stop: StopRule) -> list[Learned]:
        return learned


def size_check(model: RegionModel, inner: Any, settings: Settings) -> Any:
    """The model's refusals, in the form that ``labelled_rows`` takes."""

    def check(classes: Any, sizes: Ints, features: int) -> None:
        model.check_sizes(inner_candidates(inner, classes), sizes, features, settings)

    return check


def _every_facet(fit: Fit, centre: Floats) -> Form:
    primal = fit.outcome.certificate.primal
    normals = primal.weights[1:] - primal.weights[0]
    offsets = primal.biases[1:] - primal.biases[0] - normals @ centre
    return Form.polytope(Scores(normals, offsets))


def _deciding(fit: Fit) -> Kept:
    if fit.deciding is None:
        facets = len(fit.outcome.certificate.primal.biases) - 1
        return Kept(np.arange(facets), finished=False)
    return Kept(np.unique(fit.deciding))


def _live(fit: Fit, whole: Form, deciding: Ints, X: Floats, stop: StopRule) -> Kept:
    """The deciding facets that keep a row out. For a stream, ``X`` is only the sample."""
    if fit.cutting is not None:
        return live_facets(whole.facets, deciding, fit.cutting, X, stop)
    assert fit.deciding is not None
    assert fit.outside is not None
    return live_facets(whole.facets, deciding, np.unique(fit.deciding[fit.outside]), X[fit.outside], stop)


def _contested(learned: list[Learned], rows: Rows) -> Bools:
    """The rows that may lie in several classes' regions. A dead facet can change the winner at no other."""
    holders = np.zeros(len(rows.X), dtype=np.int64)
    for side, each in enumerate(learned):
        inner_first = np.argsort(rows.labels != side, kind="stable")
        holders[inner_first] += 1 if each.fit.outside is None else ~each.fit.outside
    return holders > 1
