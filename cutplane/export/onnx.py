"""An ONNX graph."""

import json
from typing import Any, NamedTuple

import numpy as np

from cutplane.export import gaps
from cutplane.export.shared import check_region
from cutplane.extras import needs
from cutplane.files import Where, replacing
from cutplane.region.base import Region
from cutplane.region.form import Form, Scores
from cutplane.region.parts import features_of, form_of, parts_of
from cutplane.schema.features import Features

OPSET = 13  # old enough for any runtime in use
IR_VERSION = 7


def to_onnx(polytope: Region, path: Where) -> None:
    """Write a model from ``X`` (float64, rows by features) to ``contains`` (bool) and ``violation`` (float64).

    The feature names are in its metadata, as a JSON list under ``feature_names``, and the class inside is under
    ``label``. Gaps are NaN, and count as they do in Python. A row that lacks evidence, or has an infinite value, is
    outside, with an infinite violation.
    """
    check_region(polytope)
    with needs("onnx", "onnx"):
        from onnx import TensorProto, helper, numpy_helper

    steps, constants = _graph(form_of(polytope), features_of(polytope))
    graph = helper.make_graph(
        [helper.make_node(operator, inputs, [output], **options) for operator, inputs, output, options in steps],
        parts_of(polytope).kind,
        [helper.make_tensor_value_info("X", TensorProto.DOUBLE, ["rows", features_of(polytope).size])],
        [
            helper.make_tensor_value_info("contains", TensorProto.BOOL, ["rows"]),
            helper.make_tensor_value_info("violation", TensorProto.DOUBLE, ["rows"]),
        ],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    opsets = [helper.make_opsetid("", OPSET)]
    model = helper.make_model(graph, producer_name="cutplane", opset_imports=opsets, ir_version=IR_VERSION)
    metadata = {"feature_names": polytope.feature_names, "label": polytope.label}
    known = {key: json.dumps(value, default=str) for key, value in metadata.items() if value is not None}
    helper.set_model_props(model, known)
    with replacing(path) as draft:
        draft.write_bytes(model.SerializeToString())


class _Graph(NamedTuple):
    steps: list[tuple[str, list[str], str, dict[str, Any]]]  # the operator, inputs, output and options of each
    constants: dict[str, Any]

    def apply(self, operator: str, *inputs: Any, output: str = "", **options: Any) -> str:
        """Add a step, and name its result. An input that is no name is a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.steps.append((operator, names, output or f"step{len(self.steps)}", options))
        return self.steps[-1][2]

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants[name] = np.asarray(value)
        return name

    def scores(self, X: str, part: Scores) -> str:
        return self.apply("Add", self.apply("MatMul", X, part.weights.T), part.biases)

    def highest(self, X: str, part: Scores) -> str:
        return self.apply("ReduceMax", self.scores(X, part), axes=[1], keepdims=0)


def _graph(form: Form, features: Features) -> _Graph:
    graph = _Graph([], {})
    apply = graph.apply
    X = _with_levels(graph, "X", features)
    X = _with_markers_refused(graph, X, features)
    X = _with_gaps_filled(graph, X, features)
    X = _with_hats(graph, X, features)
    always = Scores.constant(form.features, -np.inf)
    violation = graph.highest(X, form.facets if form.facets.size else always)
    if form.rivals.size:
        core = graph.highest(X, form.rivals)
        if form.own.size:
            core = apply("Sub", core, graph.highest(X, form.own))
        if form.terms.size:
            sizes = apply("Abs", graph.scores(X, form.terms))
            core = apply("Add", core, apply("MatMul", sizes, np.ones(form.terms.size)))
        violation = apply("Max", violation, core)
    # A maximum can lose an infinity or a NaN, but x - x is zero only where x is finite.
    zeros_if_finite = apply("Sub", X, X)
    total = apply("MatMul", zeros_if_finite, np.ones(form.features))
    is_finite = apply("Equal", total, 0.0)
    apply("Where", is_finite, violation, np.inf, output="violation")
    apply("LessOrEqual", "violation", 0.0, output="contains")
    return graph


def _with_levels(graph: _Graph, X: str, features: Features) -> str:
    """A category with no indicator set gets its pooled level, or else an infinite value."""
    for indicators, pooled in gaps.levels_of(features):
        own = graph.apply("Gather", X, np.arange(features.size)[indicators], axis=1)
        largest = graph.apply("ReduceMax", graph.apply("Abs", own), axes=[1])
        has_none = graph.apply("Equal", largest, 0.0)
        changes = np.zeros(features.size)
        changes[indicators.start if pooled is None else pooled] = np.inf if pooled is None else 1.0
        X = graph.apply("Add", X, graph.apply("Where", has_none, changes, 0.0))
    return X


def _with_markers_refused(graph: _Graph, X: str, features: Features) -> str:
    """A marker of a gap that has no fill becomes infinite."""
    for feature, marker in gaps.unfilled_markers(features):
        marked = np.full(features.size, np.nan)
        marked[feature] = marker
        X = graph.apply("Where", graph.apply("Equal", X, marked), np.inf, X)
    return X


def _with_gaps_filled(graph: _Graph, X: str, features: Features) -> str:
    """Followed by the flags of the gaps that weigh."""
    fills = gaps.fills_of(features)
    flagged = features.layout.starts[features.layout.weighed].astype(np.int64)
    if not (fills or len(flagged)):
        return X
    values = np.full(features.size, np.nan)
    most_markers = max((len(fill.markers) for fill in fills), default=0)
    markers = np.full((most_markers, features.size), np.nan)
    for fill in fills:
        values[fill.feature] = fill.value
        markers[: len(fill.markers), fill.feature] = fill.markers
    is_gap = graph.apply("Not", graph.apply("Equal", X, X))
    for marked in markers:
        is_gap = graph.apply("Or", is_gap, graph.apply("Equal", X, marked))
    flags = graph.apply("Gather", graph.apply("Where", is_gap, 1.0, 0.0), flagged, axis=1)
    return graph.apply("Concat", graph.apply("Where", is_gap, values, X), flags, axis=1)


def _with_hats(graph: _Graph, X: str, features: Features) -> str:
    """Followed by the hats, each a ramp less the next one. Beyond a fence they are infinite."""
    bends = features.layout.bends
    if not bends:
        return X
    curves = [bend.curve for bend in bends]
    counts = [curve.pieces for curve in curves]
    owners = np.repeat([bend.feature for bend in bends], counts)
    values = graph.apply("Gather", X, owners, axis=1)
    starts = np.concatenate([curve.knots[:-1] for curve in curves])
    offsets = graph.apply("Sub", values, starts)
    widths = np.concatenate([np.diff(curve.knots) for curve in curves])
    shares = graph.apply("Div", offsets, widths)
    ramps = graph.apply("Min", graph.apply("Max", shares, 0.0), 1.0)
    next_pieces = np.roll(np.arange(sum(counts)), -1)
    following = graph.apply("Gather", ramps, next_pieces, axis=1)
    has_next = np.concatenate([np.arange(count) < count - 1 for count in counts])
    hats = graph.apply("Sub", ramps, graph.apply("Where", has_next, following, 0.0))
    lows = np.repeat([float(curve.low) for curve in curves], counts)
    is_low = graph.apply("Less", values, lows)
    highs = np.repeat([float(curve.high) for curve in curves], counts)
    is_high = graph.apply("Greater", values, highs)
    is_beyond = graph.apply("Or", is_low, is_high)
    fenced = graph.apply("Where", is_beyond, np.inf, hats)
    return graph.apply("Concat", X, fenced, axis=1)
