"""The sizes at which a lifted polytope's fit changes its method."""

INTERIOR_VARIABLES = 2500  # weights and biases; a factorisation of this size takes a fifth of a second
SPLITTING_ROUNDS = 6  # of ADMM before the interior-point method takes over, and one more for each
VARIABLES_PER_ROUND = 30  # this many variables
