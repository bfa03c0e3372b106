"""How kernels are compiled. Importing this loads numba, so modules that use it are imported on first need.

numba's cache does not notice edits to a callee in another file, so a kernel calls only kernels of its own file.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},  # vectorise sums, but keep infinities meaningful
    "_nrt": False,  # kernels allocate nothing, and reference counts would cost more than their arithmetic
    "no_cfunc_wrapper": True,
}


def step(function: F) -> F:
    """Compile a part of a kernel, which Python never calls."""
    options: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast(F, numba.njit(**options)(function))


def kernel(function: F) -> F:
    """Compile a function that Python calls, and cache it on disk."""
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no writable folder for the cache
        return cast(F, numba.njit(**_OPTIONS)(function))
