"""A polytope in forms that other programs read."""

from cutplane.export.c import to_c
from cutplane.export.linear_program import to_lp, to_mps
from cutplane.export.onnx import to_onnx

__all__ = ["to_c", "to_lp", "to_mps", "to_onnx"]
