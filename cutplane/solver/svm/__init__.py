"""Support vector machines. With ``f = Σ β_i K(x_i, ·) + b``, constraint k has a row, a sign and a target::

    minimise    ½ β'Kβ + Σ C_k ξ_k
    subject to  sign_k · f(x_k) >= target_k - ξ_k,    ξ >= 0

A classifier has one constraint a row, with target 1. A regressor has two, one for each side of its tube. The working
set is a single column, and ``β_i`` is the signed sum of row i's multipliers.
"""
