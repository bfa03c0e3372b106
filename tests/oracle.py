"""The group QP, written out in full without any of cutplane's code."""

import clarabel
import numpy as np
import scipy.sparse as sp


def paper_groups(y, inner=0):
    groups = np.zeros(len(y), dtype=int)
    groups[y != inner] = 1 + np.arange((y != inner).sum())
    return groups


def labels_of(groups, y):
    return y[np.unique(groups, return_index=True)[1]]


def minimise(P, q, A, lower):
    """Clarabel's result for the least x'Px/2 + q'x with A x >= lower."""
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    cones = [clarabel.NonnegativeConeT(len(lower))]
    return clarabel.DefaultSolver(sp.csc_matrix(P), q, -sp.csc_matrix(A), -lower, cones, settings).solve()


def full_solve(X, y, groups, costs):
    """Clarabel's result, with variables W, then the biases, then the slacks. Infinite costs allow no slack."""
    (n, d), G = X.shape, groups.max() + 1
    row, rival = np.nonzero(y[:, None] != labels_of(groups, y))
    signs = sp.eye_array(G, format="csr")[groups[row]] - sp.eye_array(G, format="csr")[rival]
    on_weights = sp.kron(signs, np.ones((1, d))).multiply(sp.kron(np.ones((1, G)), sp.csr_array(X[row])))
    slacks, hard = sp.eye_array(n, format="csr"), np.isinf(costs).any()
    A = sp.block_array([[on_weights, signs, slacks[row] * (0.0 if hard else 1.0)], [None, None, slacks]])
    curvature = np.r_[np.ones(G * d + 1), np.zeros(G - 1 + n)]  # the extra 1 holds the first bias at zero
    cost = np.r_[np.zeros(G * d + G), np.broadcast_to(1.0 if hard else costs, n)]
    return minimise(sp.diags_array(curvature), cost, A, np.r_[np.ones(len(row)), np.zeros(n)])


def optimum(X, y, groups, costs):
    result = full_solve(X, y, groups, costs)
    assert str(result.status) in ("Solved", "AlmostSolved")
    return result.obj_val


def recomputed_gap(model, X, y, copies=None):
    """Check solution_ against every constraint, and return its gap. Copies default to the rows' repeats."""
    s = model.solution_
    if copies is None:
        table = np.c_[X, np.unique(y, return_inverse=True)[1]]
        _, merged, counts = np.unique(table, axis=0, return_inverse=True, return_counts=True)
        copies = counts[merged]
        assert sorted(merged[s.rows]) == list(range(len(counts)))
    X, y, copies = X[s.rows], y[s.rows], copies[s.rows]
    labels, each = labels_of(s.groups, y), np.arange(len(y))
    assert (labels[s.groups] == y).all()
    repeats = np.ones(len(labels))
    if getattr(model, "n_facets", None) is None:  # every copy of a row that is its own group has a group too
        repeats[s.groups] = np.where(y == getattr(model, "inner_class_", None), 1, copies)
    rivals = y[:, None] != labels
    scores = X @ s.weights.T + s.biases
    slacks = np.maximum(0, 1 + np.where(rivals, scores, -np.inf).max(axis=1) - scores[each, s.groups])
    assert np.isfinite(model.C) or slacks.max() < 1e-7
    primal = repeats @ (s.weights**2).sum(axis=1) / 2 + (model.C * copies @ slacks if np.isfinite(model.C) else 0)

    flows = s.multipliers.toarray()
    totals = flows.sum(axis=1)
    assert (flows >= 0).all()
    assert not flows[~rivals].any()
    assert (totals <= model.C * copies * (1 + 1e-9)).all()
    flows[each, s.groups] = -totals
    assert np.abs(flows.sum(axis=0)).sum() <= 1e-8 * totals.sum()
    dual = totals.sum() - ((flows.T @ (X - X.mean(axis=0))) ** 2).sum(axis=1) @ (0.5 / repeats)

    assert np.isclose(primal, model.objective_, rtol=1e-6)
    assert abs(1 - dual / primal - model.dual_gap_) < 1e-6
    return 1 - dual / primal
