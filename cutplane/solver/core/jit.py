"""How kernels are compiled. numba is slow to load, so only a kernel's first call imports it.

numba's cache does not notice edits to a callee in another file, so a kernel calls only kernels of its own file.
"""

import contextlib
import functools
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import platformdirs

from cutplane.clock import clock

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},  # vectorise sums, but keep infinities meaningful
    "_nrt": False,  # kernels allocate nothing, and reference counts would cost more than their arithmetic
    "no_cfunc_wrapper": True,
}
_STEP_OPTIONS = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}


class _Step(NamedTuple):
    """Stands in its module until the first of the module's kernels is compiled."""

    function: Callable[..., Any]
    options: dict[str, Any]


def step(function: F) -> F:
    """A part of a kernel, which Python never calls."""
    return cast(F, _Step(function, _STEP_OPTIONS))


def blas_step(function: F) -> F:
    """The same for a part that calls ``np.dot``, which numba compiles only with reference counts."""
    return cast(F, _Step(function, _STEP_OPTIONS | {"_nrt": True}))


def kernel(function: F) -> F:
    """A function that Python calls. The first call compiles it or loads it from disk, off the clock."""
    compiled: list[Callable[..., Any]] = []

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        if not compiled:
            with clock.stopped():
                if not compiled:  # another thread may have been first
                    compiled.append(_compile(function, arguments))
        return compiled[0](*arguments)

    return cast(F, call)


def _compile(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Callable[..., Any]:
    import numba

    module = function.__globals__
    for name, value in list(module.items()):
        if isinstance(value, _Step):
            module[name] = numba.njit(**value.options)(value.function)
    signature = tuple(map(numba.typeof, arguments))
    with contextlib.suppress(OSError, RuntimeError):  # nowhere to write, or no room there
        dispatcher = _cached(numba, function)
        try:
            dispatcher.compile(signature)
        except Exception:  # unpickling a damaged file can raise anything
            dispatcher.recompile()  # this empties the cache
            dispatcher.compile(signature)
        return dispatcher
    dispatcher = numba.njit(**_OPTIONS)(function)
    dispatcher.compile(signature)
    return dispatcher


def _cached(numba: Any, function: Callable[..., Any]) -> Any:
    """Cache in the user's own folder. numba would write into the package, where an uninstall leaves the files.

    Only a global setting names the folder. A dispatcher reads it when it is made, and the host program gets it back.
    """
    chosen = numba.config.CACHE_DIR
    folder = Path(chosen or platformdirs.user_cache_dir("cutplane"))
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()  # or numba would fall back on the package
    numba.config.CACHE_DIR = str(folder)
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = chosen
