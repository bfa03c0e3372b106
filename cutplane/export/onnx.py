"""An ONNX graph."""

import json
from typing import Any

import numpy as np

from cutplane.export import gaps
from cutplane.export.shared import check_region
from cutplane.extras import needs
from cutplane.files import Where, replacing
from cutplane.region.base import Region
from cutplane.region.form import Form, Scores, kind_of
from cutplane.region.parts import features_of, form_of

OPSET = 13  # old enough for any runtime in use
IR_VERSION = 7


def to_onnx(polytope: Region, path: Where) -> None:
    """Write a model from ``X`` (float64, rows by features) to ``contains`` (bool) and ``violation`` (float64).

    The feature names are in its metadata, as a JSON list under ``feature_names``, and the class inside is under
    ``label``. A row with an infinite value is outside. The model fills no gaps. If the
    region does, there is a warning, and the values are under ``gaps``.
    """
    check_region(polytope)
    with needs("onnx", "onnx"):
        from onnx import TensorProto, helper, numpy_helper

    steps, constants = _steps(form_of(polytope))
    graph = helper.make_graph(
        [helper.make_node(operator, inputs, [output], **options) for operator, inputs, output, options in steps],
        kind_of(form_of(polytope)),
        [helper.make_tensor_value_info("X", TensorProto.DOUBLE, ["rows", features_of(polytope).size])],
        [
            helper.make_tensor_value_info("contains", TensorProto.BOOL, ["rows"]),
            helper.make_tensor_value_info("violation", TensorProto.DOUBLE, ["rows"]),
        ],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model(graph, producer_name="cutplane", opset_imports=opsets, ir_version=IR_VERSION)
    fills = gaps.fills(features_of(polytope))
    gaps.warn_of_fills(list(fills), "the file's metadata, under 'gaps'")
    metadata = {"feature_names": polytope.feature_names, "label": polytope.label, "gaps": fills or None}
    known = {key: json.dumps(value, default=str) for key, value in metadata.items() if value is not None}
    helper.set_model_props(model, known)
    with replacing(path) as draft:
        draft.write_bytes(model.SerializeToString())


def _steps(form: Form) -> tuple[list[tuple[str, list[str], str, dict[str, Any]]], dict[str, Any]]:
    """Each step's operator, inputs, output and options; and the constants."""
    steps: list[tuple[str, list[str], str, dict[str, Any]]] = []
    constants: dict[str, Any] = {"zero": np.zeros(())}

    def apply(operator: str, *inputs: str, output: str = "", **options: Any) -> str:
        steps.append((operator, list(inputs), output or f"step{len(steps)}", options))
        return steps[-1][2]

    def scores(name: str, part: Scores) -> str:
        constants.update({f"{name}_weights": part.weights.T, f"{name}_biases": part.biases})
        return apply("Add", apply("MatMul", "X", f"{name}_weights"), f"{name}_biases")

    def highest(name: str, part: Scores) -> str:
        return apply("ReduceMax", scores(name, part), axes=[1], keepdims=0)

    always = Scores(np.zeros((1, form.features)), np.full(1, -np.inf))
    violation = highest("facets", form.facets if form.facets.size else always)
    if form.rivals.size:
        core = highest("rivals", form.rivals)
        if form.own.size:
            core = apply("Sub", core, highest("own", form.own))
        if form.terms.size:
            constants["ones"] = np.ones(form.terms.size)
            core = apply("Add", core, apply("MatMul", apply("Abs", scores("terms", form.terms)), "ones"))
        violation = apply("Max", violation, core)
    # A maximum can lose an infinity or a NaN, but x - x is zero only where x is finite.
    constants["each"] = np.ones(form.features)
    constants["infinity"] = np.full((), np.inf)
    is_finite = apply("Equal", apply("MatMul", apply("Sub", "X", "X"), "each"), "zero")
    apply("Where", is_finite, violation, "infinity", output="violation")
    apply("LessOrEqual", "violation", "zero", output="contains")
    return steps, constants
