"""The models that give a class one convex region. Each is one object, which the steps in ``regions`` are given."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from cutplane.arrays import Floats, Ints
from cutplane.estimators.base.labelled import Labelled
from cutplane.estimators.base.labels import inner_candidates
from cutplane.messages import Message, Setting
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
        """Solve and prune. One of several classes' regions is left for ``trimmed`` to prune."""

    def rough(self, rows: Rows, settings: Settings, stop: StopRule) -> Form:
        """A region to judge the side by."""

    def sketch(self, rows: Rows, settings: Settings) -> models.Sketch:
        """Regions along a path of C, without certificates."""

    def trimmed(self, forms: list[Form], data: Labelled, stop: StopRule) -> tuple[list[Form], bool]:
        """One sketch, or the regions of all classes, pruned together; and whether there was time to finish."""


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
            self._check_streamable()
            fit = models.stream_polytope(data.stream, self.n_facets, settings, stop, warm)
        whole = _every_facet(fit, data.rows.centre)
        deciding = _deciding(fit)
        if len(data.classes) > 2:
            return Learned(fit, whole if self.prune in (None, "redundant") else keep(whole, deciding.facets))
        X = data.points()
        if self.prune == "inactive" and deciding.finished:
            deciding = _live(fit, whole, deciding.facets, X, stop)
        facets, finished = needed_facets(whole, self.prune, X, deciding, stop)
        return Learned(fit, keep(whole, facets), finished)

    def rough(self, rows: Rows, settings: Settings, stop: StopRule) -> Form:
        if self.is_annealed:
            return self.sketch(rows, settings)(settings.C, stop)
        return _every_facet(self._solve(rows, settings, stop, None), rows.centre)

    def sketch(self, rows: Rows, settings: Settings) -> models.Sketch:
        assert self.n_facets is not None
        return models.sketch_polytope(rows, self.n_facets, settings)

    def trimmed(self, forms: list[Form], data: Labelled, stop: StopRule) -> tuple[list[Form], bool]:
        # Among several classes a dead facet may decide a row, and a stream's sample cannot show that none does.
        if self.prune is None or (data.stream is not None and self.prune == "inactive"):
            return forms, True
        if not stop.seconds_left:
            return forms, False
        X = data.points()
        needed = [self._needed(form, X, stop) for form in forms]
        pruned = [keep(form, kept.facets) for form, kept in zip(forms, needed, strict=True)]
        finished = all(kept.finished for kept in needed)
        if len(forms) == 1 or self.prune == "redundant":
            return pruned, finished
        if self.prune == "inactive":  # a dead facet can change the winner only where several regions hold the row
            X = X[sum(form.violation(X) <= 0 for form in pruned) > 1]
        mended = keep_winners(pruned, forms, X, stop)
        return mended or forms, finished and mended is not None

    def _needed(self, form: Form, X: Floats, stop: StopRule) -> Kept:
        if self.prune == "inactive":
            return without_dead(form.facets, X, stop)
        return needed_facets(form, self.prune, X, Kept(np.arange(form.facets.size)), stop)

    def _check_streamable(self) -> None:
        if self.prune == "cover":
            cause = " needs all the rows at once, and this many are streamed."
            raise ValueError(Message(Setting("prune", "cover"), cause, " Use ", Setting("prune", "inactive"), "."))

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

    def trimmed(self, forms: list[Form], data: Labelled, stop: StopRule) -> tuple[list[Form], bool]:
        return forms, True


def size_check(model: RegionModel, inner: Any, settings: Settings) -> Any:
    """The model's refusals, in the form that ``labelled`` takes."""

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
    cutting = np.unique(fit.deciding[fit.outside])
    return live_facets(whole.facets, deciding, cutting, X[fit.outside], stop)
