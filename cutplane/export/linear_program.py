"""LP and MPS files, written by HiGHS: free variables in the features' order, and no objective."""

import re
import tempfile
import unicodedata
from pathlib import Path

import numpy as np

from cutplane.arrays import Floats
from cutplane.export.shared import check_polytope, quoted
from cutplane.files import Where, write_text
from cutplane.region.lp import LinearProgram, checked
from cutplane.region.polytope import Polytope
from cutplane.region.text import axis_names

PLAIN = re.compile(r"[a-z][a-z0-9_]{0,63}", re.IGNORECASE | re.ASCII)
RESERVED = re.compile(  # what a reader would take for a number, a keyword, or a name that is made here
    r"(inf|nan|e\d|x\d+_|facet\d).*|e|(min|max)(imi[sz]e|imum)?|st|subject|such|to|that|bounds?|free|gen(erals?)?"
    r"|int(egers?)?|bin(ary|aries)?|semis?|sos[12]?|end(ata)?|obj(sense)?|name|rows|columns|rhs|ranges|marker"
    r"|q(section|c?matrix)|quadobj|csection|sets|indicators",
    re.IGNORECASE,
)
SMALLEST, LARGEST = 2.0**-26, 2.0**20  # solvers drop entries below 1e-9, so rows are scaled into this range


def to_lp(polytope: Polytope, path: Where) -> None:
    """Write a CPLEX LP file. A name that the format forbids is respelled, and a comment gives the original."""
    text, names = _written(polytope, "lp", "\\")
    zero_cost = "".join(f"\n  +0 {name}" for name in names)  # readers order variables by their first mention
    text = re.sub(r"(?m)^( facet\d+:) *<=", rf"\1 +0 {names[0]} <=", text)  # a row needs a term
    write_text(path, re.sub(r"(?m)^ obj:.*$", f" obj:{zero_cost}", text, count=1))


def to_mps(polytope: Polytope, path: Where) -> None:
    """Write an MPS file, with names as for :func:`to_lp`."""
    write_text(path, _written(polytope, "mps", "*")[0])


def _written(polytope: Polytope, suffix: str, comment: str) -> tuple[str, list[str]]:
    check_polytope(polytope)
    originals = axis_names(polytope.feature_names, polytope.A.shape[1])
    names, scales = [_legal(k, name) for k, name in enumerate(originals)], _row_scales(polytope.A)
    program = LinearProgram(len(names))
    program.add_rows(polytope.A * scales[:, None], upper=polytope.b * scales)
    for column, name in enumerate(names):
        checked(program.highs.passColName(column, name))
    for row in range(polytope.n_facets):
        checked(program.highs.passRowName(row, f"facet{row}"))
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, f"region.{suffix}")  # HiGHS takes the format from the suffix
        checked(program.highs.writeModel(str(draft)))
        legend = [
            f"{comment} {new} is {quoted(old)}\n" for new, old in zip(names, originals, strict=True) if new != old
        ]
        return "".join(legend) + draft.read_text(encoding="ascii"), names


def _legal(position: int, name: str) -> str:
    if PLAIN.fullmatch(name) and not RESERVED.fullmatch(name):
        return name
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return f"x{position}_" + "_".join(re.findall(r"[A-Za-z0-9]+", letters))[:48]


def _row_scales(A: Floats) -> Floats:
    """Powers of two, and 1 wherever that will do."""
    sizes = np.where(A.any(axis=1, keepdims=True), np.abs(A), 1.0)
    smallest = np.where(sizes > 0, sizes, np.inf).min(axis=1)
    wanted = np.maximum(np.maximum(1.0, 2**-6 / sizes.max(axis=1)), SMALLEST / smallest)
    return 2.0 ** np.ceil(np.log2(np.minimum(wanted, LARGEST / sizes.max(axis=1))))
