"""How kernels are compiled. Importing this loads numba, so modules that use it are imported on first need.

numba's cache does not notice edits to a callee in another file, so a kernel calls only kernels of its own file.
"""

import contextlib
import functools
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import platformdirs

from cutplane.clock import clock

with clock.stopped():
    import numba

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},  # vectorise sums, but keep infinities meaningful
    "_nrt": False,  # kernels allocate nothing, and reference counts would cost more than their arithmetic
    "no_cfunc_wrapper": True,
}


def step(function: F, **options: Any) -> F:
    """Compile a part of a kernel, which Python never calls."""
    options = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True} | options
    with clock.stopped():
        return cast(F, numba.njit(**options)(function))


def blas_step(function: F) -> F:
    """The same for a part that calls ``np.dot``, which numba compiles only with reference counts."""
    return step(function, _nrt=True)


def kernel(function: F) -> F:
    """A function that Python calls. The first call compiles it or loads it from disk, off the clock."""
    compiled: list[Callable[..., Any]] = []

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        if not compiled:
            with clock.stopped():
                if not compiled:  # another thread may have been first
                    compiled.append(_compile(function, tuple(map(numba.typeof, arguments))))
        return compiled[0](*arguments)

    return cast(F, call)


def _compile(function: Callable[..., Any], signature: tuple[Any, ...]) -> Callable[..., Any]:
    with contextlib.suppress(OSError, RuntimeError):  # nowhere to write, or no room there
        dispatcher = _cached(function)
        try:
            dispatcher.compile(signature)
        except Exception:  # unpickling a damaged file can raise anything
            dispatcher.recompile()  # this empties the cache
            dispatcher.compile(signature)
        return dispatcher
    dispatcher = numba.njit(**_OPTIONS)(function)
    dispatcher.compile(signature)
    return dispatcher


def _cached(function: Callable[..., Any]) -> Any:
    """Cache in the user's own folder. numba would write into the package, where an uninstall leaves the files."""
    config: Any = numba.config
    chosen = config.CACHE_DIR
    folder = Path(chosen or platformdirs.user_cache_dir("cutplane"))
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()  # or numba would fall back on the package
    config.CACHE_DIR = str(folder)
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    finally:
        config.CACHE_DIR = chosen
