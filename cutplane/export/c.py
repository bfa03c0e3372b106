"""C99 that needs no library."""

import re
from collections.abc import Iterable, Mapping
from string import Template
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from cutplane.arrays import Floats
from cutplane.export import c_curves, c_loss, c_numbers, c_text
from cutplane.export.c_inputs import Inputs
from cutplane.export.c_numbers import FLOAT, Numbers, literal
from cutplane.export.shared import about_label, check_region, quoted
from cutplane.messages import Message, Setting
from cutplane.region.base import Region
from cutplane.region.form import Form, Scores, share_their_scores
from cutplane.region.parts import features_of, form_of

DTYPES = {"double": ("double", "double"), "float": ("float", "float"), "int16": ("int16_t", "int32_t")}  # input, sum
KEYWORDS = re.compile(
    "auto|break|case|char|const|continue|default|do|double|else|enum|extern|float|for|goto|if|inline|int|long|register"
    "|restrict|return|short|signed|sizeof|static|struct|switch|typedef|union|unsigned|void|volatile|while"
)
SPARE_ROUNDINGS = 6  # in a float score, beyond one for each feature and each term
VALUES_PER_LINE = 8
LARGEST_SCALE = 1e100  # and its inverse is the least, so that weights per count stay far from overflow


def to_c(
    polytope: Region | Mapping[Any, Region], *, name: str = "cutplane", dtype: str = "double", scale: Any = None
) -> str:
    """C99 source that defines ``int NAME_contains(const DTYPE *x)``. A comment lists the features in order.

    Gaps and unknown levels count as they do in Python. A gap is NaN; in ``int16`` it is -32768, if the region
    was trained with gaps.

    Parameters
    ----------
    polytope : region, or dict of label to region
        A dict gives ``int NAME_classify(const DTYPE *x)`` instead: the position in the dict of the least violated
        region, or -1 if x lacks evidence.
    name : str
        A C identifier that starts every symbol, so that several regions link together.
    dtype : {"double", "float", "int16"}
        ``"float"`` and ``"int16"`` round inwards, so ``contains`` accepts no point outside the region. They use no
        ``double``, and no input makes them overflow. ``"double"`` refuses to compile where it has under 64 bits.
    scale : number, one for each feature, or dict, optional
        For ``"int16"``: the counts per unit, so that ``x`` holds each feature times its scale. The default is 1. One
        number leaves a category's indicators at 0 and 1. If the counts lose 3% of the region, there is a
        warning; without a scale, it is a ``ValueError`` that suggests one.
    """
    export = Export.of(polytope, name, dtype, scale)
    if dtype == "int16":
        c_loss.check_loss(export.regions, export.numbers, export.inputs, is_chosen=scale is not None)
    if dtype == "float":
        c_loss.check_float(export.regions, export.roundings)
    parts = [export.comment(), export.declarations(), *export.tables(), *export.helpers(), export.function()]
    return "\n".join(parts)


def to_c_header(
    polytope: Region | Mapping[Any, Region], *, name: str = "cutplane", dtype: str = "double", scale: Any = None
) -> str:
    """The header for :func:`to_c` with the same arguments. It works from C and from C++."""
    export = Export.of(polytope, name, dtype, scale)
    if dtype == "int16" and scale is None:  # a header for source that is refused would state the wrong units
        c_loss.check_loss(export.regions, export.numbers, export.inputs, is_chosen=False)
    parts = {"comment": export.comment(), "declarations": export.declarations(), "prototype": export.prototype()}
    return c_text.HEADER.substitute(parts, NAME=name.upper())


class Export(NamedTuple):
    """One file's worth. The rows of all its forms stand in one table, each form's parts in their order."""

    name: str
    dtype: str
    scale: Floats  # each feature's counts per unit
    regions: list[Region]
    labels: list[Any] | None  # None for contains
    numbers: Numbers
    inputs: Inputs

    @classmethod
    def of(cls, given: Region | Mapping[Any, Region], name: str, dtype: str, scale: Any) -> "Export":
        """With the arguments checked."""
        is_identifier = isinstance(name, str) and name.isascii() and name.isidentifier()
        if not is_identifier or KEYWORDS.fullmatch(name):
            raise ValueError(Message(Setting("name"), f" must be a C identifier, such as 'motor_guard'; got {name!r}."))
        if not (isinstance(dtype, str) and dtype in DTYPES):
            raise ValueError(Message(Setting("dtype"), f" must be one of {list(DTYPES)}; got {dtype!r}."))
        if scale is not None and dtype != "int16":
            cause = f" is for int16, and {dtype} takes the region's own units."
            raise ValueError(Message(Setting("scale"), cause, " Use ", Setting("dtype", "int16"), "."))
        regions = list(given.values()) if isinstance(given, Mapping) else [given]
        for region in regions:
            check_region(region)
        if len({features_of(region)[:3] for region in regions}) != 1:
            raise ValueError("The dict must hold at least one region, and all must have the same features in order.")
        scale = _counts_per_unit(regions[0], scale)
        features = features_of(regions[0])
        inputs, forms = Inputs.of(list(map(form_of, regions)), features, dtype, scale)
        if isinstance(given, Mapping):
            numbers = c_numbers.for_classify(_to_compare(forms), dtype, inputs.scale)
            return cls(name, dtype, scale, regions, list(given), numbers, inputs)
        form = inputs.bounded(forms[0], features) if dtype == "int16" else forms[0]
        return cls(name, dtype, scale, regions, None, c_numbers.for_contains(form, dtype, inputs.scale), inputs)

    @property
    def scores(self) -> Scores:
        """Every row. C has no empty arrays, so there is at least one."""
        scores = Scores.stacked([part for form in self.numbers.forms for part in form])
        width = scores.weights.shape[1]
        return scores if scores.size else Scores.constant(width, 0.0)

    @property
    def is_sparse(self) -> bool:
        """Whether the table leaves out its zeros."""
        return bool(self.scores.weights.any() and not self.scores.weights.all())

    @property
    def has_core(self) -> bool:
        """Whether there is more than plain facets."""
        return any(form.rivals.size or form.own.size for form in self.numbers.forms)

    @property
    def roundings(self) -> int:
        """How many a float score allows for."""
        forms = self.numbers.forms
        return forms[0].features + max(form.terms.size for form in forms) + SPARE_ROUNDINGS

    def comment(self) -> str:
        """What the features and the classes are, and how to give a gap."""
        features = features_of(self.regions[0])
        lines = about_label(self.regions[0]) if self.labels is None else []
        if (self.scale != 1).any():
            for k, (name, scale) in enumerate(zip(features.labels, self.scale.tolist(), strict=True)):
                lines.append(f"  x[{k}]  {quoted(name)} times {scale!r}")
        else:
            lines += [f"  x[{k}]  {quoted(name)}" for k, name in enumerate(features.names or ())]
        lines += [f"  class {k}  {quoted(str(label))}" for k, label in enumerate(self.labels or ())]
        lines += self.inputs.comment()
        title = "A region" if self.labels is None else "Regions"
        body = "".join(f" * {line}\n" for line in lines)
        return f"/* {title} learned by cutplane.\n{body} */\n"

    def declarations(self) -> str:
        """What the source and the header share."""
        sizes = {"FEATURES": len(self.scale)}
        if self.labels is None:
            sizes["FACETS"] = self.numbers.forms[0].facets.size
        else:
            sizes["CLASSES"] = len(self.labels)
        includes = "#include <stdint.h>\n"
        if self.dtype == "double":
            includes += c_text.WIDE_DOUBLE
        defines = "".join(f"#define {self.name.upper()}_{key} {size}\n" for key, size in sizes.items())
        return f"{includes}\n{defines}"

    def prototype(self) -> str:
        """With its comment."""
        boundary = "The boundary is inside." if self.dtype == "double" else "The code's rounding only says outside."
        return self._filled(c_text.CONTAINS if self.labels is None else c_text.CLASSIFY, boundary=boundary)

    def tables(self) -> Iterable[str]:
        """The numbers."""
        input_type, sum_type = DTYPES[self.dtype]
        weights, biases = self.scores
        if self.is_sparse:
            matrix = sp.csr_array(weights)
            yield self._array(_index_type(matrix.nnz), "starts", matrix.indptr)
            yield self._array(_index_type(matrix.shape[1]), "features", matrix.indices)
        yield self._array(sum_type, "weights", matrix.data if self.is_sparse else weights)
        yield self._array(sum_type, "biases", biases)
        for side, bounds in zip(("lower", "upper"), self.numbers.box or (), strict=False):
            yield self._array(input_type, side, bounds)
        if self.inputs.features.is_curved:
            yield self._array(input_type, "knots", c_curves.knot_table(self.inputs.features, self.dtype, self.scale))
        if self.numbers.origin is not None:
            yield self._array(input_type, "origin", self.numbers.origin)
        if self.has_core or self.labels is not None:
            sizes = np.array([[part.size for part in form] for form in self.numbers.forms])
            ends = sizes.cumsum().reshape(sizes.shape)
            yield "/* For each region, where its facets start, and where they, its rivals, own scores and terms end. */"
            starts = ends[:, 0] - sizes[:, 0]
            yield self._array(_index_type(len(biases)), "ends", np.c_[starts, ends])

    def helpers(self) -> Iterable[str]:
        """The static functions."""
        if self.dtype != "int16":
            # An infinite feature is refused too, except by plain facets in double, which can weigh it soundly.
            below = "<=" if self.dtype == "double" and not (self.is_sparse or self.has_core or self.labels) else "<"
            yield self._filled(c_text.IS_NUMBER, test="is_number", below=below, **c_text.BITS[self.dtype])
            if self.inputs.fills:
                yield self._filled(c_text.IS_NUMBER, test="is_gap", below=">", **c_text.BITS[self.dtype])
        if self.inputs.levels:
            yield self._filled(c_text.IS_ANY_SET)
        if self.inputs.features.is_curved:
            yield self._filled(c_curves.BEND, **c_curves.words(self.dtype))
        loop, product = map(self._filled, c_text.SPARSE_LOOP if self.is_sparse else c_text.DENSE_LOOP)
        yield self._filled(
            c_text.SCORE[self.dtype],
            loop=loop,
            product=product,
            rounding=literal(self.roundings * float(FLOAT.eps), "float"),
            underflow=literal(2 * self.roundings * float(FLOAT.tiny), "float"),
            allowance=c_numbers.INT_ALLOWANCE,
        )
        if self.has_core or self.labels is not None:
            yield self._filled(c_text.HIGHEST, highest_body=self._filled(c_text.HIGHEST_BODY[self.dtype]))
        if self.has_core:
            yield self._filled(c_text.CORE)

    def function(self) -> str:
        """The one that is exported."""
        refusal = 0 if self.labels is None else -1
        steps = [self._filled(self.inputs.steps(DTYPES[self.dtype][0], refusal))]
        if self.dtype != "int16":
            steps.append(self._filled(c_text.NUMBER_TEST, refusal=refusal))
        if self.numbers.box:
            steps.append(self._filled(c_text.BOX_TEST))
        if self.numbers.origin is not None:
            steps.append(self._filled(c_text.FROM_ORIGIN))
        if self.dtype == "int16":
            steps.append(self._filled("    const int32_t error = ${name}_error(x);\n"))
        if self.labels is None:
            last = "${name}_core(${name}_ends[0], x$error_argument) <= 0" if self.has_core else "1"
            steps += [self._filled(c_text.FACET_TEST), self._filled(f"    return {last};\n")]
        else:
            with_core = self._filled(c_text.WITH_CORE) if self.has_core else ""
            steps.append(self._filled(c_text.CHOICE, with_core=with_core))
        comment, signature = self.prototype().split("\n")
        return f"{signature};\n\n{comment}\n{signature}\n{{\n{''.join(steps)}}}\n"

    def _filled(self, text: str, **more: Any) -> str:
        input_type, sum_type = DTYPES[self.dtype]
        index = _index_type(sum(part.size for form in self.numbers.forms for part in form))
        words = {"name": self.name, "NAME": self.name.upper(), "input": input_type, "sum": sum_type, "index": index}
        words["width"] = str(len(self.inputs.scale))
        return Template(text).substitute(words | c_text.ERROR_WORDS[self.dtype] | more)

    def _array(self, c_type: str, suffix: str, values: Any) -> str:
        if values.ndim == 2:
            lines = ["{" + ", ".join(literal(value, c_type) for value in row) + "}" for row in values.tolist()]
        else:
            literals = [literal(value, c_type) for value in values.tolist()]
            lines = [", ".join(literals[k : k + VALUES_PER_LINE]) for k in range(0, len(literals), VALUES_PER_LINE)]
        shape = "".join(f"[{size}]" for size in values.shape)
        rows = "".join(f"    {line},\n" for line in lines)
        return f"static const {c_type} {self.name}_{suffix}{shape} = {{\n{rows}}};\n"


def _counts_per_unit(region: Region, given: Any) -> Floats:
    """One number for all is not meant for a category's indicators."""
    scale = features_of(region).vector(given, 1.0, "scale")
    if not ((scale >= 1 / LARGEST_SCALE) & (scale <= LARGEST_SCALE)).all():
        rule = f" must be positive, from {1 / LARGEST_SCALE:g} to {LARGEST_SCALE:g}; got {given!r}."
        raise ValueError(Message(Setting("scale"), rule))
    return np.where(features_of(region).indicators, 1.0, scale) if np.isscalar(given) else scale


def _to_compare(forms: list[Form]) -> list[Form]:
    """Forms with the same least violated one. Among one union's classes, that is the one with the best own score."""
    if share_their_scores(forms) and not any(form.facets.size for form in forms):
        return [Form.of(form.features, own=form.own) for form in forms]
    if not all(form.facets.size or form.rivals.size for form in forms):
        raise ValueError("A region without facets holds every point, so it would always win.")
    return forms


def _index_type(largest: int) -> str:
    return "uint8_t" if largest < 2**8 else "uint16_t" if largest < 2**16 else "int32_t"
