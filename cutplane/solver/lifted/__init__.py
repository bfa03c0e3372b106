"""The lifted polytope: inside is ``s_0(x) + Σ_t |s_t(x)| <= 0``, for T terms ``s_t(x) = w_t·x + b_t``.

The rows are taken about their mean, and ``r²`` is the sum of the features' variances. With ``y = 1`` outside and -1
inside, and each outer row's signs ``σ`` held fixed::

    minimise    ½ [ ‖w_0‖²/T + Σ_t ‖w_t‖² + Σ_t b_t²/r² ] + Σ C_i ξ_i
    subject to  s_0(x_i) + Σ_t σ_it s_t(x_i) >= 1 - ξ_i     for an outer row
                s_0(x_i) + Σ_t |s_t(x_i)| <= -1 + ξ_i       for an inner row,    ξ >= 0

The working set is a single column, of rows, with multipliers ``α``. Each row also has a multiplier ``μ_t`` for each
term: ``α σ_t`` for an outer row, and within ``±α`` for an inner one. A *table* has a row ``w_t, b_t`` for each score.
"""
