"""The sizes at which a fit with a kernel changes its method."""

STORED_ROWS = 5000  # up to here the kernel matrix is kept, in at most 200 MB; beyond, its entries are recomputed
QUADPROG_ROWS = 64  # up to here quadprog is about as quick, and the compiled code need not load
QUADPROG_BLOCK = 64  # variables that it takes at a time
SMO_BLOCK = 1024  # and that the compiled method takes
LINEAR_FEATURES = 500  # up to here a linear machine goes to the interior-point method
EXACT_ROWS = 1000  # an exact factor can have a feature for each row, and a fit's time grows with both
LP_ENTRIES = 5 * 10**6  # rows times the kernel's rank, up to which the least slack is found by an LP
