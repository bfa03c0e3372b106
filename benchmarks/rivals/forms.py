"""The full pair QP in its two forms, and a gap for any solver's answer that owes nothing to cutplane."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Floats


class QP(NamedTuple):
    """Minimise ``½ Σ curvature·x² + cost @ x``; the first ``equalities`` rows of ``A @ x >= lower`` are equalities."""

    curvature: Floats
    cost: Floats
    A: sp.csc_matrix
    lower: Floats
    equalities: int = 0


class RivalError(RuntimeError):
    """The package's own status, when it is not success."""


class Pairs:
    """Every (outer, inner) pair of a problem whose inner label is 0."""

    def __init__(self, X: Floats, y: Floats, C: float) -> None:
        self.outer, self.inner, self.C = X[y != 0], X[y == 0], C
        (m, d), n = self.outer.shape, len(self.inner)
        of_outer, of_inner = sp.kron(sp.eye(m), np.ones((n, 1))), sp.kron(np.ones((m, 1)), sp.eye(n))
        self.spans = sp.block_diag([row - self.inner for row in self.outer], format="csr")
        self.ends = sp.hstack([of_outer, of_inner])
        self.total = sp.kron(np.ones((1, m)), sp.eye(d))  # sums the facets' vectors
        self.count, self.weights = m * n, (m + 1) * d

    def primal(self) -> QP:
        """In ``w_0``, each ``w_j``, the slacks, and each normal ``u_j``, which keeps ``w_0`` out of the pair rows."""
        normals, slacks = self.spans.shape[1], self.ends.shape[1]
        link = sp.hstack([-self.total.T, sp.eye(normals)])
        A = sp.bmat([[link, None, -sp.eye(normals)], [None, self.ends, self.spans], [None, sp.eye(slacks), None]])
        curvature = np.r_[np.ones(self.weights), np.zeros(slacks + normals)]
        cost = np.r_[np.zeros(self.weights), np.full(slacks, self.C), np.zeros(normals)]
        return QP(
            curvature, cost, A.tocsc(), np.r_[np.zeros(normals), np.full(self.count, 2.0), np.zeros(slacks)], normals
        )

    def transport(self) -> QP:
        """The dual, in ``w_0``, each ``w_j``, and the multipliers."""
        d, normals = self.total.shape
        own = sp.hstack([sp.csr_matrix((normals, d)), sp.eye(normals)])
        blocks = [[sp.hstack([sp.eye(d), self.total]), None], [own, -self.spans.T], [None, -self.ends.T]]
        A = sp.bmat([*blocks, [None, sp.eye(self.count)]]).tocsc()
        lower = np.r_[np.zeros(self.weights), np.full(self.ends.shape[1], -self.C), np.zeros(self.count)]
        curvature = np.r_[np.ones(self.weights), np.zeros(self.count)]
        return QP(curvature, -2 * (1 - curvature), A, lower, self.weights)

    def unpack(self, form: str, point: Floats, multipliers: Floats) -> tuple[Floats, Floats, Floats]:
        """The weights, the inner slacks and the pair multipliers in a solution of either form."""
        m, n = len(self.outer), len(self.inner)
        slacks = (point if form == "primal" else multipliers)[self.weights + m :][:n]
        flows = multipliers[self.spans.shape[1] :][: self.count] if form == "primal" else point[self.weights :]
        return point[: self.weights].reshape(m + 1, -1), slacks, flows.reshape(m, n)


def verified(outer: Floats, inner: Floats, C: float, W: Floats, slacks: Floats, flows: Floats) -> tuple[float, float]:
    """The objective and the gap, after both points have been made feasible."""
    normals, slacks, flows = W[1:] - W[0], np.maximum(slacks, 0), np.maximum(flows, 0)
    margins = (normals * outer).sum(axis=1) - (normals @ inner.T - slacks).max(axis=1)
    primal = (W**2).sum() / 2 + C * (slacks.sum() + np.maximum(0, 2 - margins).sum())
    flows = flows / max(1.0, flows.sum(axis=0).max() / C, flows.sum(axis=1).max() / C)
    pulls = flows.sum(axis=1)[:, None] * outer - flows @ inner
    dual = 2 * flows.sum() - ((pulls**2).sum() + (pulls.sum(axis=0) ** 2).sum()) / 2
    return primal, 1 - dual / primal
