"""The one formula behind every kind of region. Its violation at ``x`` is the larger of::

    max(A @ x - b)                                     the plain facets
    max(rivals(x)) - max(own(x)) + Σ |terms(x)|        the core, of which any part may be missing

A polytope has no core. A union has rivals and scores of its own. A lifted region has one rival, and terms.
A curved region is a polytope in coordinates that include the hats of its curves.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from cutplane.arrays import CHUNK_ENTRIES, Bools, Floats, chunks, highest_scores
from cutplane.region.rounding import rounding_error
from cutplane.schema.columns import Number
from cutplane.schema.features import Features

FEWEST_CHUNK_ROWS = 64  # with fewer, a chunk's time goes into reading the scores again


class Scores(NamedTuple):
    """Affine functions of a point, ``weights @ x + biases``."""

    weights: Floats
    biases: Floats

    @classmethod
    def none(cls, features: int) -> "Scores":
        """No functions."""
        return cls(np.zeros((0, features)), np.zeros(0))

    @classmethod
    def constant(cls, features: int, value: float) -> "Scores":
        """One function, with this value everywhere."""
        return cls(np.zeros((1, features)), np.full(1, value))

    @classmethod
    def stacked(cls, parts: "list[Scores] | tuple[Scores, ...]") -> "Scores":
        """One after another."""
        return cls(*(np.concatenate(field) for field in zip(*parts, strict=True)))

    @property
    def size(self) -> int:
        """How many there are."""
        return len(self.biases)

    def take(self, which: Any) -> "Scores":
        """Some of them."""
        return Scores(self.weights[which], self.biases[which])

    def raised(self, amounts: Floats | float) -> "Scores":
        """Each with this much added."""
        return Scores(self.weights, self.biases + amounts)

    def moved_by_size(self, share: float) -> "Scores":
        """As functions of ``x`` and then ``|x|``: each with this share of its terms' absolute values added."""
        weights = np.c_[self.weights, share * np.abs(self.weights)]
        return Scores(weights, self.biases + share * np.abs(self.biases))

    def are_sides(self) -> Bools:
        """Which of these facets are the sides of a box, as ``clip`` writes them."""
        has_one_weight = np.count_nonzero(self.weights, axis=1) == 1
        return has_one_weight & (np.abs(self.weights).sum(axis=1) == 1)

    def equals(self, other: "Scores") -> bool:
        """Whether they are the same, in the same order."""
        return np.array_equal(self.weights, other.weights) and np.array_equal(self.biases, other.biases)

    def highest(self, X: Floats) -> Floats:
        """The largest at each row, a cache-sized block at a time."""
        if X.shape[0] < FEWEST_CHUNK_ROWS and X.shape[0] * len(self.biases) <= CHUNK_ENTRIES:
            return (X @ self.weights.T + self.biases).max(axis=1, initial=-np.inf)
        highest = np.full(X.shape[0], -np.inf)
        for rows, scores in self._blocks(X):
            np.maximum(highest[rows], scores.max(axis=0), out=highest[rows])
        return highest

    def highest_at(self, X: Floats) -> "Scores":
        """For each row, the function that is largest there."""
        if not self.size:
            return Scores(np.zeros(X.shape), np.full(len(X), -np.inf))
        return self.take(highest_scores(X, *self)[1])

    def absolute_sum(self, X: Floats) -> Floats:
        """The sum of their absolute values at each row."""
        total = np.zeros(X.shape[0])
        for rows, scores in self._blocks(X):
            total[rows] += np.abs(scores, out=scores).sum(axis=0)
        return total

    def _blocks(self, X: Floats) -> Iterator[tuple[slice, Floats]]:
        for some in chunks(self.size, FEWEST_CHUNK_ROWS):
            weights, biases = self.take(some)
            for rows in chunks(X.shape[0], len(biases), CHUNK_ENTRIES // 2):
                # Functions run down, so that a reduction runs along the rows.
                is_array = isinstance(X, np.ndarray)
                scores = weights @ X[rows].T if is_array else np.ascontiguousarray((X[rows] @ weights.T).T)
                scores += biases[:, None]
                yield rows, scores


class Form(NamedTuple):
    """The four parts."""

    facets: Scores  # A and -b
    rivals: Scores
    own: Scores
    terms: Scores

    @classmethod
    def of(cls, features: int, **parts: Scores) -> "Form":
        """With only these parts."""
        return cls(**dict.fromkeys(cls._fields, Scores.none(features)) | parts)

    @classmethod
    def polytope(cls, facets: Scores) -> "Form":
        """With only plain facets."""
        return cls.of(facets.weights.shape[1], facets=facets)

    @classmethod
    def lifted(cls, scores: Scores) -> "Form":
        """The first score, and the absolute values of the others."""
        first = scores.take(slice(1))
        others = scores.take(slice(1, None))
        return cls.of(scores.weights.shape[1], rivals=first, terms=others)

    @property
    def features(self) -> int:
        """How many coordinates a point has."""
        return self.facets.weights.shape[1]

    def violation(self, X: Floats) -> Floats:
        """For rows that are already validated."""
        excess = self.facets.highest(X)
        return np.maximum(excess, self.core(X)) if self.rivals.size else excess

    def core(self, X: Floats) -> Floats:
        """The violation without the plain facets."""
        core = self.rivals.highest(X) + self.terms.absolute_sum(X)
        return core - self.own.highest(X) if self.own.size else core

    def core_rounding(self, sizes: Floats) -> float:
        """A bound on the rounding in the core, in any order of summation, for ``|x| <= sizes``."""
        rivals, own, terms = (rounding_error(*part, sizes) for part in self[1:])
        longer_sum = 1 + self.terms.size / (self.features + 2)
        return float(rivals.max(initial=0.0) + own.max(initial=0.0) + terms.sum()) * longer_sum

    @property
    def relative_rounding(self) -> float:
        """Of the violation, as a share of the terms that add up to it, in any order of summation."""
        return 2 * (self.features + self.terms.size + 4) * float(np.finfo(float).eps)

    def least_violation(self, X: Floats) -> Floats:
        """For each row, a number that its violation cannot be rounded below. It depends on that row alone."""
        return self._violation_moved_by_size(X, -self.relative_rounding)

    def greatest_violation(self, X: Floats) -> Floats:
        """Likewise, one that it cannot be rounded above."""
        return self._violation_moved_by_size(X, self.relative_rounding)

    def _violation_moved_by_size(self, X: Floats, share: float) -> Floats:
        with_sizes = np.c_[X, np.abs(X)]
        excess = self.facets.moved_by_size(share).highest(with_sizes)
        if not self.rivals.size:
            return excess
        weight_sizes = np.abs(self.terms.weights).sum(axis=0)
        term_sizes = np.abs(X) @ weight_sizes + np.abs(self.terms.biases).sum()
        core = self.rivals.moved_by_size(share).highest(with_sizes)
        core += self.terms.absolute_sum(X) + share * term_sizes
        if self.own.size:
            core -= self.own.moved_by_size(-share).highest(with_sizes)
        return np.maximum(excess, core)

    def over(self, coordinates: Any) -> "Form":
        """With all other coordinates at zero."""
        return Form(*(Scores(part.weights[:, coordinates], part.biases) for part in self))

    def slopes(self, X: Floats) -> Scores:
        """For each row, the affine function that gives its violation."""
        functions = self.facets.highest_at(X)
        if not self.rivals.size:
            return functions
        weights, biases = self.rivals.highest_at(X)
        signs = np.sign(X @ self.terms.weights.T + self.terms.biases)
        weights = weights + signs @ self.terms.weights
        biases = biases + signs @ self.terms.biases
        if self.own.size:
            own = self.own.highest_at(X)
            weights -= own.weights
            biases -= own.biases
        by_core = self.core(X) >= self.facets.highest(X)
        weights = np.where(by_core[:, None], weights, functions.weights)
        biases = np.where(by_core, biases, functions.biases)
        return Scores(weights, biases)

    def with_facets(self, facets: Scores) -> "Form":
        """The part that meets these too."""
        return self._replace(facets=Scores.stacked([self.facets, facets]))

    def raised(self, amount: float) -> "Form":
        """With this much added to the violation everywhere."""
        return self._replace(facets=self.facets.raised(amount), rivals=self.rivals.raised(amount))

    def substituted(self, matrix: Any, shifts: Floats) -> "Form":
        """As a function of ``z``, where ``x = matrix @ z + shifts``."""
        return Form(*(Scores(part.weights @ matrix, part.biases + part.weights @ shifts) for part in self))

    def shrunk(self, tolerances: Floats) -> "Form":
        """Each part at its worst within the tolerances. That is exact for facets, and cautious for a core."""
        facets = self.facets.raised(np.abs(self.facets.weights) @ tolerances)
        shared = np.zeros(self.features)
        if self.own.size:  # what all the scores share cancels out
            shared = np.median(np.r_[self.rivals.weights, self.own.weights], axis=0)
        from_terms = (np.abs(self.terms.weights) @ tolerances).sum()
        rivals = self.rivals.raised(np.abs(self.rivals.weights - shared) @ tolerances + from_terms)
        own = self.own.raised(-np.abs(self.own.weights - shared) @ tolerances)
        return Form(facets, rivals, own, self.terms)

    def convex_pieces(self) -> Iterator["Form"]:
        """Forms without scores of their own, whose union is this one."""
        if not self.own.size:
            yield self
        for weights, bias in zip(*self.own, strict=True):
            rivals = Scores(self.rivals.weights - weights, self.rivals.biases - bias)
            yield self._replace(rivals=rivals, own=Scores.none(self.features))

    def inequalities(self) -> tuple[Floats, Floats]:
        """For a convex form, ``A @ v <= b``: ``v`` is the point, and then a bound on each term's absolute value."""
        count = self.terms.size
        opposite = Scores(-self.terms.weights, -self.terms.biases)
        weights, biases = Scores.stacked([self.facets, self.rivals, self.terms, opposite])
        in_facets = np.zeros((self.facets.size, count))
        in_rivals = np.ones((self.rivals.size, count))
        in_terms = -np.eye(count)
        on_bounds = [in_facets, in_rivals, in_terms, in_terms]
        return np.c_[weights, np.concatenate(on_bounds)], -biases


class Parts(NamedTuple):
    """All that a region is made of."""

    form: Form
    features: Features
    held: Bools  # for each plain facet, whether it is a hard limit, which calibration leaves where it is

    @classmethod
    def learned(cls, form: Form, features: Features) -> "Parts":
        """Without hard limits."""
        return cls(form, features, np.zeros(form.facets.size, dtype=bool))

    @property
    def kind(self) -> str:
        """Of region, by its name in a file."""
        return "curved" if self.features.is_curved else kind_of(self.form)

    def limited(self, limits: Scores) -> "Parts":
        """With these hard limits on the features too."""
        limits = Scores(self.features.padded(limits.weights), limits.biases)
        held = np.r_[self.held, np.ones(limits.size, dtype=bool)]
        return self._replace(form=self.form.with_facets(limits), held=held)

    def without_gaps(self) -> "Parts":
        """For points that have none, so that the features and any hats are all the coordinates."""
        layout = self.features.layout
        if not len(layout.weighed):
            return self
        columns = tuple(
            each._replace(weighs_gaps=False) if isinstance(each, Number) else each for each in self.features.described()
        )
        return Parts(
            self.form.over(np.delete(np.arange(layout.width), layout.flags)),
            self.features._replace(columns=columns),
            self.held,
        )

    def keeping(self, facets: Any) -> "Parts":
        """With only these of the plain facets."""
        form = self.form._replace(facets=self.form.facets.take(facets))
        return self._replace(form=form, held=self.held[facets])


def kind_of(form: Form) -> str:
    """Its kind in its own coordinates."""
    if form.own.size:
        return "union"
    return "lifted" if form.terms.size else "polytope"


def share_their_scores(forms: list[Form]) -> bool:
    """Whether these are the classes of one union: each one's rivals are all the others' own scores."""
    if len(forms) < 2 or not all(form.own.size for form in forms):
        return False
    return all(form.rivals.equals(others_own(forms, k)) for k, form in enumerate(forms))


def others_own(forms: list[Form], place: int) -> Scores:
    """The own scores of all the forms but one."""
    return Scores.stacked([form.own for form in forms[:place] + forms[place + 1 :]])
