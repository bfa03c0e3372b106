"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs(package: str, extra: str) -> Iterator[None]:
    """Turn a failed import into a message that names what to install."""
    try:
        yield
    except ImportError as error:
        message = (
            f'This needs {package}. Run: pip install {package} (or, in a clone of cutplane, pip install ".[{extra}]")'
        )
        raise ImportError(message) from error
