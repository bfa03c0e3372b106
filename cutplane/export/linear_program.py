"""LP and free-format MPS files: the features first and in order, 17 digits, and no objective."""

import re
import unicodedata
from collections.abc import Iterator

import numpy as np

from cutplane.export.shared import about_label, check_region, quoted, rows_of
from cutplane.files import Where, write_text
from cutplane.region.base import Region
from cutplane.region.optimize.extent import for_optima
from cutplane.region.optimize.linear_model import LinearModel
from cutplane.region.parts import features_of, parts_of

PLAIN = re.compile(r"[a-z][a-z0-9_]{0,63}", re.IGNORECASE | re.ASCII)
RESERVED = re.compile(  # what a reader would take for a number, a keyword, or a name that is made here
    r"(inf|nan|e\d|x\d+_|facet\d).*|e|(min|max)(imi[sz]e|imum)?|st|subject|such|to|that|bounds?|free|gen(erals?)?"
    r"|int(egers?)?|bin(ary|aries)?|semis?|sos[12]?|end(ata)?|obj(sense)?|name|rows|columns|rhs|ranges|marker"
    r"|q(section|c?matrix)|quadobj|csection|sets|indicators",
    re.IGNORECASE,
)
TERMS_PER_LINE = 2  # some readers stop at 255 characters
COMMENT_WIDTH = 250  # and CBC reads the rest of a longer comment as part of the model


def to_lp(polytope: Region, path: Where, *, extrapolate: bool = False) -> None:
    """Write a CPLEX LP file. A name that the format forbids is respelled, and a comment gives the original.

    Unless ``extrapolate`` is True, further rows keep to the training range, as in ``minimize``.
    """
    model, names, legend = _prepared(polytope, extrapolate)
    lines = [f"\\ {line}" for line in legend]
    write_text(path, "\n".join([*lines, *_lp_lines(model, names), ""]))


def to_mps(polytope: Region, path: Where, *, extrapolate: bool = False) -> None:
    """Write a free-format MPS file, with names and rows as for :func:`to_lp`."""
    model, names, legend = _prepared(polytope, extrapolate)
    lines = [f"* {line}" for line in legend]
    write_text(path, "\n".join([*lines, *_mps_lines(model, names), ""]))


def _prepared(polytope: Region, extrapolate: bool) -> tuple[LinearModel, list[str], list[str]]:
    """The rows, the variables' names, and the comments: the class, and each name that had to change."""
    check_region(polytope)
    model = rows_of(for_optima(parts_of(polytope), extrapolate))
    originals = features_of(polytope).labels
    names = [_legal(position, name) for position, name in enumerate(originals)]
    legend = ["A region learned by cutplane.", *about_label(polytope)]
    legend += [f"{new} is {quoted(old)}" for new, old in zip(names, originals, strict=True) if new != old]
    legend = [line[k : k + COMMENT_WIDTH] for line in legend for k in range(0, len(line), COMMENT_WIDTH)]
    names += [f"x{position}_{name}" for position, name in enumerate(model.extras, len(names))]
    return model, names, legend


def _lp_lines(model: LinearModel, names: list[str]) -> Iterator[str]:
    yield "minimize"
    yield " obj: " + _sum([f"+0 {name}" for name in names])  # readers order variables by their first mention
    yield "subject to"
    A = model.A
    for row, bound in enumerate(model.b):
        entries = range(A.indptr[row], A.indptr[row + 1])
        terms = [f"{A.data[k]:+.17g} {names[A.indices[k]]}" for k in entries]
        yield f" facet{row}: {_sum(terms or [f'+0 {names[0]}'])} <= {bound:+.17g}"
    if not len(model.b):  # GLPK refuses a file without a row
        yield f" facet0: +0 {names[0]} <= +1"
    yield "bounds"
    yield from (f" {names[k]} free" for k in np.flatnonzero(~model.binary))
    if model.binary.any():
        yield "binary"
        yield from (f" {names[k]}" for k in np.flatnonzero(model.binary))
    yield "end"


def _sum(terms: list[str]) -> str:
    firsts = range(0, len(terms), TERMS_PER_LINE)
    lines = [" ".join(terms[first : first + TERMS_PER_LINE]) for first in firsts]
    return "\n  ".join(lines)


def _mps_lines(model: LinearModel, names: list[str]) -> Iterator[str]:
    yield from ("NAME region FREE", "ROWS", " N obj")  # without FREE, CBC guesses the format from the names
    yield from (f" L facet{row}" for row in range(len(model.b)))
    yield "COLUMNS"
    A = model.A.tocsc()
    for column, name in enumerate(names):
        if model.binary[column]:
            yield " MARKER 'MARKER' 'INTORG'"
        yield f" {name} obj 0"
        entries = range(A.indptr[column], A.indptr[column + 1])
        yield from (f" {name} facet{A.indices[k]} {A.data[k]:.17g}" for k in entries)
        if model.binary[column]:
            yield " MARKER 'MARKER' 'INTEND'"
    yield "RHS"
    yield from (f" RHS facet{row} {bound:.17g}" for row, bound in enumerate(model.b))
    yield "BOUNDS"
    for name, binary in zip(names, model.binary, strict=True):
        yield f" {'BV' if binary else 'FR'} BOUND {name}"
    yield "ENDATA"


def _legal(position: int, name: str) -> str:
    if PLAIN.fullmatch(name) and not RESERVED.fullmatch(name):
        return name
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return f"x{position}_" + "_".join(re.findall(r"[A-Za-z0-9]+", letters))[:48]
