"""The models that give a class one convex region. Each is one object, which the steps in ``regions`` are given."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.estimators.base.inputs import Labelled, inner_candidates
from cutplane.region.form import Form, Scores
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
        facets, finished = needed_facets(whole, self._prune(data), data.X[data.rows.source], _deciding(fit), stop)
        return Learned(fit, keep(whole, facets), finished)

    def rough(self, rows: Rows, settings: Settings, stop: StopRule) -> Form:
        return _every_facet(self._solve(rows, settings, stop, None), rows.centre)

    def sketch(self, rows: Rows, settings: Settings) -> models.Sketch:
        assert self.n_facets is not None
        return models.sketch_polytope(rows, self.n_facets, settings)

    def reconciled(self, learned: list[Learned], data: Labelled, stop: StopRule) -> list[Learned]:
        if self._prune(data) != "cover":
            return learned
        active = [keep(_every_facet(each.fit, data.rows.centre), _deciding(each.fit).facets) for each in learned]
        covers = keep_winners([each.form for each in learned], active, data.X[data.rows.source], stop)
        if covers is None:
            return [Learned(each.fit, form, False) for each, form in zip(learned, active, strict=True)]
        return [each._replace(form=form) for each, form in zip(learned, covers, strict=True)]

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
