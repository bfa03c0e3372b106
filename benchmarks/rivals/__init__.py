"""One adapter for each package that solves the full QP. Each has ``solve(qp, tol)``."""
