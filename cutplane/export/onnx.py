"""An ONNX graph."""

import json

import numpy as np

from cutplane.export.shared import check_polytope
from cutplane.extras import needs
from cutplane.files import Where, replacing
from cutplane.region.polytope import Polytope

OPSET = 13  # old enough for any runtime in use
IR_VERSION = 7


def to_onnx(polytope: Polytope, path: Where) -> None:
    """Write a model from ``X`` (float64, rows by features) to ``contains`` (bool) and ``violation`` (float64).

    The feature names are in its metadata, as a JSON list under ``feature_names``.
    """
    check_polytope(polytope)
    with needs("onnx", "onnx"):
        from onnx import TensorProto, helper, numpy_helper

    features = polytope.A.shape[1]
    A, b = (polytope.A, polytope.b) if polytope.n_facets else (np.zeros((1, features)), np.full(1, np.inf))
    constants = {"normals": A.T, "b": b, "zero": np.zeros(())}
    graph = helper.make_graph(
        [
            helper.make_node("MatMul", ["X", "normals"], ["products"]),
            helper.make_node("Sub", ["products", "b"], ["excess"]),
            helper.make_node("ReduceMax", ["excess"], ["violation"], axes=[1], keepdims=0),
            helper.make_node("LessOrEqual", ["violation", "zero"], ["contains"]),
        ],
        "polytope",
        [helper.make_tensor_value_info("X", TensorProto.DOUBLE, ["rows", features])],
        [
            helper.make_tensor_value_info("contains", TensorProto.BOOL, ["rows"]),
            helper.make_tensor_value_info("violation", TensorProto.DOUBLE, ["rows"]),
        ],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model(graph, producer_name="cutplane", opset_imports=opsets, ir_version=IR_VERSION)
    if polytope.feature_names:
        helper.set_model_props(model, {"feature_names": json.dumps(polytope.feature_names)})
    with replacing(path) as draft:
        draft.write_bytes(model.SerializeToString())
