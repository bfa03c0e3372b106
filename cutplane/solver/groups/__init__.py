"""The QP for any grouping of the rows. With ``s_g(x) = w_g·x + b_g``, and ``a(i)`` the group of row ``i``::

    minimise    ½ Σ t_g ‖w_g‖² + Σ C_i ξ_i
    subject to  s_a(i)(x_i) - s_g(x_i) >= 1 - ξ_i  for each group g of another label,    ξ >= 0

The working set has a row for each ``i`` and a column for each ``g``; its multipliers are called ``λ``.
"""
