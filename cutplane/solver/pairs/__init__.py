"""The paper's polytope: a facet for each outer row, and a constraint for each (outer, inner) pair.

With outer rows ``p_j`` of weight ``t_j``, inner rows ``n_i`` and normals ``u_j = w_j - w_0``::

    minimise    ½‖w_0‖² + ½ Σ t_j ‖w_j‖² + Σ C_j ξ_j + Σ C_i ξ_i
    subject to  u_j·(p_j - n_i) >= 2 - ξ_j - ξ_i,    ξ >= 0

The working set has a row for each ``j`` and a column for each ``i``; its multipliers are called ``β``.
"""
