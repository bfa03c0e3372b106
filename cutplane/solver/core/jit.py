"""How kernels are compiled. numba is slow to load, so only a kernel's first call imports it.

numba's cache does not notice edits to a callee in another file, so its folder is named by the steps' sources.
"""

import contextlib
import functools
import hashlib
import re
import shutil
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

VERSION_DIGITS = 12

before_compiling: list[Callable[[], None]] = []  # each is called when a kernel is not in the cache


class _Step(NamedTuple):
    """Stands in its module until the first of the module's kernels is compiled."""

    function: Callable[..., Any]
    options: dict[str, Any] | None  # None for an intrinsic


def step(function: F) -> F:
    """A part of a kernel, which Python never calls."""
    return cast(F, _Step(function, _STEP_OPTIONS))


def blas_step(function: F) -> F:
    """The same for a part that calls ``np.dot``, which numba compiles only with reference counts."""
    return cast(F, _Step(function, _STEP_OPTIONS | {"_nrt": True}))


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """A step that writes its own instructions, as ``numba.extending.intrinsic`` describes."""
    return cast(Callable[..., Any], _Step(function, None))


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

    _link_steps(numba, function.__globals__)
    signature = tuple(map(numba.typeof, arguments))
    with numba.core.event.install_listener("numba:compile", _announcer(numba)):
        return _dispatcher(numba, function, signature)


def _link_steps(numba: Any, module: dict[str, Any]) -> None:
    """Hand numba the module's steps, and those of the modules that it takes some from."""
    for name, value in list(module.items()):
        if isinstance(value, _Step):
            link = numba.extending.intrinsic if value.options is None else numba.njit(**value.options)
            module[name] = link(value.function)
            if value.function.__globals__ is not module:
                _link_steps(numba, value.function.__globals__)


@functools.cache
def _version() -> str:
    """It changes with any file that holds a step."""
    sources = [file.read_bytes() for file in sorted(Path(__file__).parents[1].rglob("*.py"))]
    with_steps = [source for source in sources if b"@step" in source or b"@intrinsic" in source]
    return hashlib.sha256(b"".join(with_steps)).hexdigest()[:VERSION_DIGITS]


def _announcer(numba: Any) -> Any:
    """numba reports a real compilation to it, and not a load from the cache."""

    class Announcer(numba.core.event.Listener):
        def on_start(self, _: Any) -> None:
            for announce in before_compiling:
                announce()

        def on_end(self, _: Any) -> None:
            pass

    return Announcer()


def _dispatcher(numba: Any, function: Callable[..., Any], signature: tuple[Any, ...]) -> Callable[..., Any]:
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
    folder = Path(chosen or platformdirs.user_cache_dir("cutplane")) / _version()
    if not folder.exists():
        _remove_other_versions(folder)
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()  # or numba would fall back on the package
    numba.config.CACHE_DIR = str(folder)
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = chosen


def _remove_other_versions(folder: Path) -> None:
    """The folder above may be shared with other programs, so only ones that are plainly ours go."""
    for other in folder.parent.glob("*"):
        is_version = other != folder and other.is_dir() and re.fullmatch(f"[0-9a-f]{{{VERSION_DIGITS}}}", other.name)
        if is_version and all(file.is_dir() or file.suffix in (".nbi", ".nbc") for file in other.rglob("*")):
            shutil.rmtree(other, ignore_errors=True)
