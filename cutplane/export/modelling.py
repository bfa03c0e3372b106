"""A region as constraints in CVXPY or Pyomo."""

import itertools
from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np

from cutplane.arrays import Bools, Floats
from cutplane.export.shared import about_label, check_region, rows_of
from cutplane.extras import needs
from cutplane.region.base import Region
from cutplane.region.form import Parts, Scores
from cutplane.region.geometry import shape
from cutplane.region.optimize.extent import for_optima
from cutplane.region.optimize.levels import with_one_level_each
from cutplane.region.parts import features_of, parts_of
from cutplane.region.rounding import rounding_error
from cutplane.schema.features import Extent
from cutplane.schema.frames import is_keyed


def to_cvxpy(polytope: Region, x: Any, *, extrapolate: bool = False) -> list[Any]:
    """Constraints that hold the vector ``x``, a variable or an affine expression, in the region.

    ``x`` may also be a list or a dict of scalars, as for :func:`to_pyomo`. A union or a curved region needs a
    solver that takes binary variables. Unless ``extrapolate`` is True, the variables keep to the training range, as in
    ``minimize``.

    For several periods, ``x`` is a matrix with a row for each, or a dict of vectors, in which a scalar stands for
    every period. Each period is held in the region separately, so it may use its own cell of a union.
    """
    check_region(polytope)
    with needs("cvxpy", "cvxpy"):
        import cvxpy

    size = features_of(polytope).size
    entries = []
    if is_keyed(x):
        entries = _in_order(polytope, x, "x")
        x = _side_by_side(polytope, entries)
    elif not isinstance(x, cvxpy.Expression):
        entries = list(x)
        are_vectors = all(np.shape(entry) == (size,) for entry in entries)
        are_rows = are_vectors and len(entries) > 1 and size > 1
        if are_rows and len(entries) == size:
            raise ValueError("x could list periods or features. Pass a matrix with a row for each period, or a dict.")
        x = cvxpy.vstack(entries) if are_rows else cvxpy.hstack(entries)
    if x.ndim not in (1, 2) or x.shape[-1] != size:
        raise ValueError(
            f"x must have the shape ({size},), an entry for each feature, or (periods, {size}); got {x.shape}."
        )
    given = [not (isinstance(entry, cvxpy.Expression) and entry.variables()) for entry in entries]
    exempt = np.array(given) if len(given) == size else False
    model = rows_of(for_optima(parts_of(polytope), extrapolate, exempt))
    periods = x.shape[:-1]
    columns = x.T
    total = model.A[:, :size] @ columns
    for binary in (False, True):
        extras = size + np.flatnonzero(model.binary[size:] == binary)
        if len(extras):
            variables = cvxpy.Variable((len(extras), *periods), boolean=binary)
            total = total + model.A[:, extras] @ variables
    bounds = np.tile(model.b, (*periods, 1)).T
    constraints = [total <= bounds] if len(model.b) else []
    indicators = np.flatnonzero(model.binary[:size])
    if len(indicators):
        constraints.append(columns[indicators] == cvxpy.Variable((len(indicators), *periods), boolean=True))
    return constraints


def _side_by_side(region: Region, entries: list[Any]) -> Any:
    """A vector from a scalar for each feature. If some are vectors, a matrix with a row for each period."""
    import cvxpy

    columns = []
    for name, entry in zip(features_of(region).labels, entries, strict=True):
        if not isinstance(entry, cvxpy.Expression):
            numbers = np.asarray(entry, dtype=np.float64)
            if not np.isfinite(numbers).all():
                raise ValueError(f"The feature {name!r} needs a finite number in each period; got {entry!r}.")
            entry = cvxpy.Constant(numbers)
        columns.append(entry)
    shapes = {column.shape for column in columns if column.size != 1}
    if not shapes:
        return cvxpy.hstack(columns)
    periods = min(shapes)
    if len(shapes) > 1 or len(periods) > 1:
        raise ValueError(f"x must hold scalars, or vectors with one entry a period; got the shapes {sorted(shapes)}.")
    repeated = [cvxpy.sum(column) * np.ones(periods) if column.size == 1 else column for column in columns]
    return cvxpy.vstack(repeated).T


def to_pyomo(polytope: Region, variables: Any, *, extrapolate: bool = False) -> Any:
    """A ``Block`` that holds the variables in the region. Attach it to your model, or to a ``Disjunct``.

    ``variables`` is a list in the features' order, or a dict, an indexed ``Var`` or a slice of one, which is matched by
    name if it has a string key. An entry may also be a number, a ``Param`` or an expression. A union needs a solver
    that takes binary variables. The block's ``doc`` names the class inside.

    Unless ``extrapolate`` is True, the variables keep to the training range, as in ``minimize``. A number, a ``Param``,
    a fixed variable and one whose bounds lie beyond that range are exempt.
    """
    check_region(polytope)
    with needs("pyomo", "pyomo"):
        import pyomo.environ as pyo
        from pyomo.core.base.indexed_component_slice import IndexedComponent_slice

    if isinstance(variables, IndexedComponent_slice):
        variables = dict(variables.wildcard_items())
    x = _in_order(polytope, variables, "variables")
    searched = for_optima(parts_of(polytope), extrapolate, _are_settled(polytope, x))
    model = rows_of(searched)
    block = pyo.Block(concrete=True, doc=" ".join(about_label(polytope)) or None)
    block.facets = pyo.ConstraintList()
    every = list(x)
    if model.extras:  # Pyomo's transformations of a Disjunct fail on a Var with no members
        block.extras = pyo.Var(model.extras)
        every += block.extras.values()
        bounds = _bounds_of_extras(searched)
        for name, is_binary in zip(model.extras, model.binary[len(x) :], strict=True):
            if is_binary:
                block.extras[name].domain = pyo.Binary
            else:
                block.extras[name].bounds = next(bounds)
    A = model.A
    for row, bound in enumerate(model.b.tolist()):
        entries = range(A.indptr[row], A.indptr[row + 1])
        total = sum(float(A.data[k]) * every[A.indices[k]] for k in entries)
        if pyo.is_potentially_variable(total):
            block.facets.add(total <= bound)
        elif not (pyo.is_constant(total) and pyo.value(total) <= bound):
            if block.component("zero") is None:  # Pyomo takes no constraint without a variable
                block.zero = pyo.Var(bounds=(0, 0))
            block.facets.add(block.zero + total <= bound)
    indicators = np.flatnonzero(model.binary[: len(x)]).tolist()
    if indicators:
        block.indicators = pyo.Var(indicators, domain=pyo.Binary)
    for place in indicators:
        block.facets.add(block.indicators[place] == x[place])
    return block


def _are_settled(region: Region, x: list[Any]) -> Bools:
    """Which of Pyomo's entries the user has fixed, or bounded wholly beyond the training range."""
    import pyomo.environ as pyo

    lows, highs = features_of(region).extent or Extent.unknown(len(x))
    bounds = [getattr(entry, "bounds", (None, None)) for entry in x]
    lower, upper = np.array(bounds, dtype=np.float64).T
    is_fixed = np.array([pyo.is_fixed(entry) for entry in x])
    return is_fixed | (lower > highs) | (upper < lows)


def _in_order(region: Region, variables: Any, what: str) -> list[Any]:
    """An entry for each feature, with the plain numbers as floats."""
    labels = features_of(region).labels
    if is_keyed(variables) or hasattr(variables, "is_indexed"):
        given = dict(variables.items())
        by_name = features_of(region).names_among(given) and any(isinstance(key, str) for key in given)
        missing = [name for name in labels if name not in given]
        if by_name and missing:
            raise ValueError(f"{what} lacks the features {missing}.")
        variables = [given[name] for name in labels] if by_name else given.values()
    entries = [float(entry) if isinstance(entry, Real | np.bool_) else entry for entry in variables]
    if len(entries) != len(labels):
        raise ValueError(f"There must be a variable for each of {len(labels)} features; got {len(entries)}.")
    for name, entry in zip(labels, entries, strict=True):
        is_unusable_number = isinstance(entry, float) and not np.isfinite(entry)
        if is_unusable_number or entry is None or isinstance(entry, str):
            raise ValueError(f"The feature {name!r} needs a variable, an expression or a finite number; got {entry!r}.")
    return entries


def _bounds_of_extras(parts: Parts) -> Iterator[tuple[float, float]]:
    """For each extra variable that is not binary, bounds that cut off no point. They are finite if the box is."""
    if parts.features.is_curved:  # they are shares
        yield from itertools.repeat((0.0, 1.0))
    form = with_one_level_each(parts.form, parts.features)
    box = shape.box(form.facets.weights, -form.facets.biases)
    if form.own.size:  # a union's variable stands for the best rival's score
        least, greatest = _ranges(form.rivals, *box)
        yield float(least.max()), float(greatest.max())
    for least, greatest in zip(*_ranges(form.terms, *box), strict=True):
        yield 0.0, float(max(-least, greatest))


def _ranges(scores: Scores, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """The least and the greatest value of each score in a box, widened by their rounding."""
    corners = np.array([lower, upper])
    ends = scores.weights * np.where(scores.weights != 0, corners[:, None], 0.0)
    sizes = np.where(np.isfinite(corners), np.abs(corners), 0.0).max(axis=0)
    rounding = rounding_error(*scores, sizes)
    least = ends.min(axis=0).sum(axis=1) + scores.biases
    greatest = ends.max(axis=0).sum(axis=1) + scores.biases
    return least - rounding, greatest + rounding
