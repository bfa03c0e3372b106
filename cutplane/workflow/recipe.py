"""The estimator that ``fit_table`` is asked for, with whatever is left open cross-validated."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from cutplane.estimators.base.groups import GroupClassifier
from cutplane.estimators.base.knowledge import directions
from cutplane.estimators.base.parameters import COUNT, RULES, check_parameters
from cutplane.estimators.base.regions import WithRegions
from cutplane.estimators.base.tuning import TunedClassifier, best_settings
from cutplane.estimators.lifted_cv import LiftedPolytopeCV
from cutplane.estimators.lifted_polytope import LiftedPolytope
from cutplane.estimators.polytope_cv import PolytopeSolverCV
from cutplane.estimators.polytope_envelope import ENVELOPE_RULES, PolytopeEnvelope
from cutplane.estimators.polytope_solver import PolytopeSolver
from cutplane.estimators.polytope_union import PolytopeUnion
from cutplane.estimators.union_search import UnionSearch
from cutplane.messages import Message, Setting, joined_by
from cutplane.progress import stage
from cutplane.selection.splitting import Origins
from cutplane.sources import Chunk
from cutplane.workflow.allowance import SEARCH_SHARE, Allowance

BUDGETS = (1, 2, 4, 8, 16, 32)
FIRST_BUDGET = 8  # at which the side and a rough C are chosen
ROUGH_CS = 4
REFINEMENT = 3.0  # the second stage tries the rough C divided and multiplied by this
UNION_CS = (0.1, 1.0, 10.0, 100.0)
UNION_BUDGETS = (2, 4, 8, 16)
Search = Callable[[Any, str], Any]  # runs one, for what it is said to choose, and gives the best estimator unfitted


def _is_given(value: Any) -> bool:
    is_empty = isinstance(value, list | tuple) and not value
    return value is not None and value is not False and not is_empty


class Recipe(NamedTuple):
    """The fields mean what they do in ``fit_table``."""

    estimator: Any = None
    C: float | None = None
    n_facets: int | None = None
    n_pieces: int | None = None
    n_terms: int | None = None
    union: bool = False
    max_facet_features: int | None = None
    increasing: Sequence[str] = ()
    decreasing: Sequence[str] = ()
    class_weight: Any = None

    def _given_fields(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if _is_given(value)}

    def for_envelope(self, coverage: float, labelled: dict[str, Any]) -> "Recipe":
        """It takes none of these settings, which need labels, and of its own only the facets."""
        check_parameters({"envelope": coverage}, {"envelope": ENVELOPE_RULES["coverage"]})
        others = [name for name, value in labelled.items() if _is_given(value)]
        others += [name for name in self._given_fields() if name != "n_facets"]
        if others:
            raise ValueError(
                Message(Setting(others[0]), " does not go with ", Setting("envelope"), ", which needs no labels.")
            )
        check_parameters(self._given_fields(), ENVELOPE_RULES)
        return Recipe(PolytopeEnvelope(coverage=coverage, **self._given_fields()))

    def check(self, inner: Any, has_labels: bool) -> None:
        """Before the table is read."""
        given = self._given_fields()
        check_parameters(given, RULES | dict.fromkeys(("n_facets", "max_facet_features"), COUNT))
        if has_labels and not isinstance(self.estimator, WithRegions | GroupClassifier | None):
            kind = type(self.estimator).__name__
            raise TypeError(f"estimator must be one of cutplane's classifiers that has a region; got {kind}.")
        for_facets = "n_pieces", "max_facet_features", "increasing", "decreasing"
        clashes = {"estimator": self._fields[1:], "n_terms": ("n_facets", "union", *for_facets), "union": for_facets}
        for name, others in clashes.items():
            for other in others:
                if name in given and other in given:
                    raise ValueError(
                        Message(Setting(other), " does not go with ", Setting(name), ". Give one of them.")
                    )
        if (self.increasing or self.decreasing) and inner is None:
            needing = joined_by(" and ", [Message(Setting(name)) for name in ("increasing", "decreasing")])
            raise ValueError(Message(needing, " need ", Setting("inner"), ", to say which class is inside."))
        if np.isinf(self.C or 0) and self.n_facets is None and self.n_terms is None:
            cause = " cannot be cross-validated, so it needs "
            raise ValueError(Message(Setting("C", np.inf), cause, Setting("n_facets"), "."))

    def own_inner(self, inner: Any) -> Any:
        """The class inside, which the estimator may name too."""
        own = getattr(self.estimator, "inner", None)
        if own in (None, "auto"):
            return inner
        if inner is not None and inner != own:
            raise ValueError(f"inner is {inner!r}, but the estimator's is {own!r}. Give one of them.")
        return own

    def signs(self, names: list[str], find: Any, inner_is_first: bool) -> dict[str, int]:
        """As ``monotonic_cst``, which speaks of the label that sorts last. ``find`` gives a name's place."""
        if getattr(self.estimator, "monotonic_cst", None) is not None:
            signs = directions(self.estimator.monotonic_cst, names, len(names))
            return {name: sign for name, sign in zip(names, signs, strict=True) if sign}
        rising = {names[find(name)] for name in self.increasing}
        falling = {names[find(name)] for name in self.decreasing}
        for name in rising & falling:
            raise ValueError(
                Message(f"{name!r} cannot be both ", Setting("increasing"), " and ", Setting("decreasing"), ".")
            )
        sign = 1 if inner_is_first else -1
        return dict.fromkeys(rising, sign) | dict.fromkeys(falling, -sign)

    def chosen(self, sample: Chunk, inner: Any, signs: dict[str, int], allowance: Allowance, **shared: Any) -> Any:
        """Unfitted. Each search has two stages, which take a fraction of the whole grid's time."""
        best_of = partial(self._best, sample, allowance)
        if self.estimator is not None:
            return self._given(best_of, inner, signs, shared)
        shared |= {"class_weight": self.class_weight, "standardize": True}
        if self.union:
            return self._union(best_of, shared)
        shared["inner"] = "auto" if inner is None else inner
        if self.n_terms is None:
            return self._polytope(best_of, len(sample.y.categories), shared | {"monotonic_cst": signs or None})
        if self.C is None:
            return best_of(LiftedPolytopeCV(n_terms=self.n_terms, **shared), "C")
        return LiftedPolytope(self.C, n_terms=self.n_terms, **shared)

    def _given(self, best_of: Search, inner: Any, signs: dict[str, int], shared: dict[str, Any]) -> Any:
        estimator = clone(self.estimator)
        known = estimator.get_params()
        settings = shared | {"inner": known.get("inner") if inner is None else inner, "monotonic_cst": signs or None}
        settings["verbose"] |= known["verbose"]
        estimator.set_params(**{name: value for name, value in settings.items() if name in known})
        if not isinstance(estimator, TunedClassifier):
            return estimator
        if not isinstance(estimator.cv, int):
            raise ValueError(
                "fit_table makes the folds itself, by group and time, so the estimator's cv must be a number."
            )
        return best_of(estimator, "settings")

    def _polytope(self, best_of: Search, classes: int, shared: dict[str, Any]) -> Any:
        shared |= {"max_facet_features": self.max_facet_features, "n_pieces": self.n_pieces or 1}
        is_side_open = shared["inner"] == "auto" and classes == 2 and np.inf != self.C
        best = PolytopeSolver(self.C or 1.0, n_facets=self.n_facets or FIRST_BUDGET, **shared)
        subject = " and ".join(["side"] * is_side_open + ["C"] * (self.C is None))
        if subject:
            Cs = ROUGH_CS if self.C is None else [self.C]
            best = best_of(PolytopeSolverCV(Cs, n_facets=best.n_facets, **shared), subject)
        if self.n_facets is None:
            Cs = [best.C / REFINEMENT, best.C * REFINEMENT] if self.C is None else [self.C]
            best = best_of(PolytopeSolverCV(Cs, n_facets=BUDGETS, **shared | {"inner": best.inner}), "facets")
        return best

    def _union(self, best_of: Search, shared: dict[str, Any]) -> Any:
        best = PolytopeUnion(self.C or 1.0, n_facets=self.n_facets or FIRST_BUDGET, **shared)
        if self.C is None:
            best = best_of(UnionSearch(UNION_CS, [best.n_facets], best, **shared), "C")
        if self.n_facets is None:
            best = best_of(UnionSearch([best.C], UNION_BUDGETS, best, **shared), "cells")
        return best

    def _best(self, sample: Chunk, allowance: Allowance, search: Any, subject: str) -> Any:
        if self.class_weight is not None:  # or tuning would undo the weights
            search.scoring = "balanced_accuracy"
        search.cv = Origins.of(sample.origins).folds(sample.y, search.cv)
        with stage(f"choosing {subject}"):
            best = best_settings(allowance.limited(search, SEARCH_SHARE), sample.X, sample.y, sample.weights)
        return best.set_params(time_limit=search.time_limit)
