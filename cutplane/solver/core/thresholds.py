"""The sizes up to which a QP package solves a reduced QP whole."""

# quadprog then takes a tenth of a second, growing with the cube.
WHOLE_VARIABLES = 300
WHOLE_CONSTRAINTS = 1500
AUTO_WHOLE_VARIABLES = 120  # unless the package was asked for, only up to here, where our own methods catch up
