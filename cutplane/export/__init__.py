"""A region of any kind, in forms that other programs read. Its features come first, and in order."""

from cutplane.export.c import to_c, to_c_header
from cutplane.export.linear_program import to_lp, to_mps
from cutplane.export.modelling import to_cvxpy, to_pyomo
from cutplane.export.onnx import to_onnx

__all__ = ["to_c", "to_c_header", "to_cvxpy", "to_lp", "to_mps", "to_onnx", "to_pyomo"]
