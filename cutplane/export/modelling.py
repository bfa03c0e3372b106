"""A region as constraints in CVXPY or Pyomo."""

from typing import Any

import numpy as np

from cutplane.export.shared import check_region
from cutplane.extras import needs
from cutplane.region.base import Region
from cutplane.region.frames import is_keyed


def to_cvxpy(polytope: Region, x: Any) -> list[Any]:
    """Constraints that hold the vector ``x``, a variable or an affine expression, in the region.

    A union needs bounds, and a solver that takes binary variables.
    """
    check_region(polytope)
    with needs("cvxpy", "cvxpy"):
        import cvxpy

    model = polytope._linear_model().rescaled()
    size = polytope._features.size
    x = cvxpy.hstack(x) if isinstance(x, list | tuple) else x
    if x.shape != (size,):
        raise ValueError(f"x must have the shape ({size},), an entry for each feature; got {x.shape}.")
    total = model.A[:, :size] @ x
    for binary in (False, True):
        if len(extras := size + np.flatnonzero(model.binary[size:] == binary)):
            total = total + model.A[:, extras] @ cvxpy.Variable(len(extras), boolean=binary)
    constraints = [total <= model.b] if len(model.b) else []
    if len(indicators := np.flatnonzero(model.binary[:size])):
        constraints.append(x[indicators] == cvxpy.Variable(len(indicators), boolean=True))
    return constraints


def to_pyomo(polytope: Region, variables: Any) -> Any:
    """A ``Block`` that holds the variables in the region. Attach it to your model.

    ``variables`` is a list in the features' order, or a dict or an indexed ``Var``, which is matched by name if it has
    a string key. A union needs bounds, and a solver that takes binary variables.
    """
    check_region(polytope)
    with needs("pyomo", "pyomo"):
        import pyomo.environ as pyo

    model = polytope._linear_model().rescaled()
    x = _in_order(polytope, variables)
    binary = dict(zip(model.extras, model.binary[len(x) :].tolist(), strict=True))
    block = pyo.Block(concrete=True)
    block.extras = pyo.Var(list(binary), domain=lambda _, name: pyo.Binary if binary[name] else pyo.Reals)
    block.indicators = pyo.Var(np.flatnonzero(model.binary[: len(x)]).tolist(), domain=pyo.Binary)
    block.facets = pyo.ConstraintList()
    every = [*x, *block.extras.values()]
    A = model.A
    for row, bound in enumerate(model.b.tolist()):
        terms = [float(A.data[k]) * every[A.indices[k]] for k in range(A.indptr[row], A.indptr[row + 1])]
        if terms:
            block.facets.add(pyo.quicksum(terms) <= bound)
        elif bound < 0:  # Pyomo takes no constraint without a variable
            block.facets.add(x[0] <= bound)
            block.facets.add(x[0] >= 1)
    for place, indicator in block.indicators.items():
        block.facets.add(x[place] == indicator)
    return block


def _in_order(region: Region, variables: Any) -> list[Any]:
    if is_keyed(variables) or hasattr(variables, "is_indexed"):
        given = dict(variables.items())
        by_name = region.feature_names and any(isinstance(key, str) for key in given)
        if by_name and (missing := [name for name in region._features.labels if name not in given]):
            raise ValueError(f"variables lacks the features {missing}.")
        variables = [given[name] for name in region._features.labels] if by_name else given.values()
    if len(variables := list(variables)) != region._features.size:
        raise ValueError(
            f"There must be a variable for each of {region._features.size} features; got {len(variables)}."
        )
    return variables
