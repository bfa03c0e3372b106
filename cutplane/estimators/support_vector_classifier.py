"""The support vector classifier."""

import itertools
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.utils.validation import check_is_fitted

from cutplane.arrays import Bools, Floats, Ints
from cutplane.estimators.base.answers import answered
from cutplane.estimators.base.estimator import (
    MAX_ITER,
    CertifiedClassifier,
    fitting,
    keep_input,
    record,
    solving,
    winners_by,
)
from cutplane.estimators.base.inputs import training_input
from cutplane.estimators.base.labelled import Labelled, labelled
from cutplane.estimators.base.machines import KernelExpansion
from cutplane.estimators.base.reports import below_guess, below_guess_warning
from cutplane.solver import plan
from cutplane.solver.core.stopping import StopRule
from cutplane.solver.models import fit_classifier
from cutplane.solver.svm.kernels import Kernel


class SupportVectorClassifier(KernelExpansion, CertifiedClassifier):
    """The classical SVM, with a certificate. The kernel matrix is stored only up to 5,000 rows.

    Parameters
    ----------
    C : float, default=1.0
        ``np.inf`` is the hard margin.
    kernel : {"rbf", "poly", "linear"}, default="rbf"
        ``exp(-gamma * |x - z|**2)``, ``(coef0 + gamma * x @ z)**degree`` or ``x @ z``.
    gamma : float, "scale" or "auto", default="scale"
        ``"scale"`` is ``1 / (n_features * X.var())``, and ``"auto"`` is ``1 / n_features``.
    degree : int, default=3
    coef0 : float, default=1.0
    multi_class : {"ovo", "ova", "ovr"}, default="ovo"
        A machine for each two classes, or for each class against all others (``"ova"`` and ``"ovr"`` are the same).
        One against one, the most votes win. A tie, such as a Condorcet cycle, goes to the largest sum of the machines'
        scores, and then to the first class. ``decision_function`` gives the votes plus that sum, squeezed into less
        than a third of a vote.
    budget : float, optional
        For two classes, in place of C: maximise the margin, with slacks that sum to at most this. A row's slack
        counts by its weight and its class weight. ``objective_`` is then half the squared norm.
    tol, max_iter, time_limit, class_weight, verbose, standardize, categorical_features
        As for :class:`PolytopeSolver`.

    Attributes
    ----------
    support_, support_vectors_ : ndarray
        The support vectors' indices in X, and their rows as the kernel sees them, which is scaled if the fit
        standardized. Copies of a row appear once.
    dual_coef_ : ndarray of shape (n_machines, n_support_vectors)
    intercept_ : ndarray of shape (n_machines,)
        A machine's score is ``K(x, support_vectors_) @ dual_coef_[m] + intercept_[m]``. One against one, the machines
        are for classes (0, 1), (0, 2), ..., (1, 2), ..., and a positive score favours the later class.
    coef_ : ndarray of shape (n_machines, n_features)
        For the linear kernel, in raw units. So is ``intercept_`` then.
    margin_ : float
        For two classes, the distance in feature space from the boundary to either margin.
    objective_, dual_gap_, status_, n_iter_, history_
        As for :class:`PolytopeSolver`. Over several machines, the objective is their sum and the gap their worst.
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        kernel: str = "rbf",
        gamma: Any = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        multi_class: str = "ovo",
        budget: float | None = None,
        tol: float = 1e-3,
        max_iter: int = MAX_ITER,
        time_limit: float | None = None,
        class_weight: Any = None,
        verbose: bool = False,
        standardize: bool | str = "auto",
        categorical_features: Any = "from_dtype",
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.multi_class = multi_class
        self.budget = budget
        self.tol = tol
        self.max_iter = max_iter
        self.time_limit = time_limit
        self.class_weight = class_weight
        self.verbose = verbose
        self.standardize = standardize
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """See :meth:`PolytopeSolver.fit`."""
        with fitting(self) as notices, solving(self) as stop:
            notices += self._fit_machines(X, y, sample_weight, stop)
        return self

    def _fit_machines(self, X: Any, y: Any, sample_weight: Any, stop: StopRule) -> list[Warning]:
        data = labelled(self, training_input(self, X, y, sample_weight))
        keep_input(self, data)
        rows = data.rows
        count = len(self.classes_)
        if self.budget is not None and count > 2:
            raise ValueError(f"budget is for two classes, and y has {count}. Use C instead.")
        kernel = Kernel.of(self.kernel, self.gamma, self.degree, self.coef0, rows)
        points = kernel.points(rows)
        one_against_one = self.multi_class == "ovo" or count == 2
        self._class_pairs = list(itertools.combinations(range(count), 2)) if one_against_one else []
        against_all = [(*range(count), label) for label in range(count)]
        tasks: Sequence[tuple[int, ...]] = self._class_pairs or against_all  # the positive label is last
        shared = None if one_against_one else plan.kernel_matrix(kernel, points)
        coefficients = np.zeros((len(tasks), len(points)))
        fits = []
        surely_right = np.ones(len(points), dtype=bool)
        for done, labels in enumerate(tasks):
            part = np.isin(rows.labels, labels)
            matrix = shared or plan.kernel_matrix(kernel, points[part])
            positive = rows.labels[part] == labels[-1]
            share = stop.share(len(tasks) - done)
            fits.append(fit_classifier(matrix, positive, rows.costs[part], float(self.C), self.budget, share))
            primal = fits[-1].outcome.certificate.primal
            coefficients[done, part] = primal.weights
            surely_right[part] &= primal.slacks < 1
        primals = [fit.outcome.certificate.primal for fit in fits]
        self._keep_support(kernel, data, coefficients, np.concatenate([primal.biases for primal in primals]))
        if count == 2:
            self.margin_ = (2 * primals[0].norms) ** -0.5 if primals[0].norms else np.inf
        notices = data.notices()
        doubts = record(self, fits, stop, rows.X) or self._below_guess(data, surely_right)
        return [*notices, *doubts]

    def _below_guess(self, data: Labelled, surely_right: Bools) -> list[Warning]:
        """A row that every machine gets right is right. The others are scored only if those do not settle it."""
        rows = data.rows
        right = surely_right.copy()
        if below_guess(self, rows, right):
            doubtful = rows.take(np.flatnonzero(~right))
            raw = data.basis.layout.of_table(data.given.table[doubtful.source]).values
            right[~right] = winners_by(self, raw) == doubtful.labels
        return below_guess_warning(self, rows, right)

    def votes(self, X: Any) -> Ints:
        """How many one-against-one contests each class wins, for each row."""
        check_is_fitted(self)
        if not self._class_pairs:
            raise ValueError("Only a model fitted with multi_class='ovo' votes.")
        return answered(self, X, SupportVectorClassifier._votes_at, 0, "gets no votes")

    def _votes_at(self, X: Floats) -> Ints:
        return self._machine_scores(X, self._votes)

    def _decide(self, X: Floats) -> Floats:
        return self._machine_scores(X, self._decisions)

    def _decisions(self, scores: Floats) -> Floats:
        if len(self._class_pairs) > 1:
            return self._standings(scores)
        return scores[:, 0] if self._class_pairs else scores

    def _votes(self, scores: Floats) -> Ints:
        earlier_contests = np.arange(len(self.classes_))[::-1]  # a class wins these unless the later one does
        return earlier_contests + self._net((scores > 0).astype(np.float64)).astype(np.int64)

    def _standings(self, scores: Floats) -> Floats:
        strength = self._net(scores)
        return self._votes(scores) + strength / (3 * (1 + np.abs(strength)))

    def _net(self, values: Floats) -> Floats:
        """Each machine's value, added to its later class and taken from its earlier one."""
        machines = len(self._class_pairs)
        signs = np.tile([-1.0, 1.0], machines)
        starts = 2 * np.arange(machines + 1)
        return values @ sp.csr_array((signs, np.ravel(self._class_pairs), starts))
