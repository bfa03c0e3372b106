"""The sizes at which a fit with groups changes its method."""

INTERIOR_VARIABLES = 2500  # weights and biases; a factorisation of this size takes a fifth of a second
INTERIOR_GROUPS = 160  # the Newton system is assembled by a Python loop over each two that meet
SPLITTING_WORK = 20_000  # rows times variables from which ADMM goes first
TALL_ROWS = 500  # for each variable; beyond this ADMM needs ever more rounds, and a factorisation is cheap
SPLITTING_ROUNDS = 5  # before the interior-point method takes over, and one more for each
VARIABLES_PER_ROUND = 80  # this many variables
SPLITTING_ENTRIES = 2 * 10**6  # of all the groups' matrices, which each step of ADMM reads
THREADED_PRODUCTS = 2**18  # multiplications in a step of ADMM from which a second thread pays
COMPILED_GROUPS = 200  # from here on the compiled search pays for its loading
PILOT_ROWS = 50_000  # beyond twice this, a working set first strays on a sample of this size
HOT_ROWS = 30_000  # of coded rows, so many are annealed first,
COOLED_ROWS = 300_000  # and then so many for a few cooler steps, which show every level its own rows
FEWEST_CODED_ROWS = 10_000  # from here, and
FEWEST_CODED_ENTRIES = 10**6  # from so many rows times features, the method of multipliers is the quicker
FEWEST_CODED_LEVEL_ENTRIES = 2 * 10**5  # and from so many, where most features are levels
MOST_CODED_ROWS = 400_000  # beyond this, cells are as quick for narrow rows, and take less memory
CODED_GROUPS = 130  # every row is screened against every group
CODED_BLOCK_ENTRIES = 10**8  # of all the groups' blocks of the Hessian
PRODUCTS_A_SECOND = 3e7  # rows times groups times columns, over a whole fit's time
