"""The sizes that set how much annealing a fit gets."""

ANNEALED_ROWS = 60_000  # more would not place the groups better, and the QP sees every row anyway
WHITENED_FEATURES = 400  # beyond this an eigendecomposition takes long, so only the leading axes are found
SKETCHED_ROWS = 30_000  # the same, for ranking the settings in a fold
STARTS_WORK = 12 * 10**6  # rows times groups times features, over all starts: small problems can afford several
SOFTMAX_FEATURES = 16  # softening a score costs about as much as this many features
MOST_STARTS = 4
LISTED_GROUPS = 12  # up to here every row is scored by every group, since shorter lists cost more than they save
UNCOMPILED_SCORES = 3000  # rows times groups up to which NumPy takes a tenth of a second, and compiling several
