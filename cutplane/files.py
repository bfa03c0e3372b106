"""Writing a file whole or not at all, and keeping users' text as text in it."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

Where = str | os.PathLike[str]

DRAFTS = ".cutplane-"  # starts the name of a draft's folder
NUMBER = r"[-+]?(?:[0-9]+[.]?[0-9]*|[.][0-9]+)(?:[eE][-+]?[0-9]+)?"


def check_destination(path: Where) -> Path:
    """The real place of a file that could be written."""
    target = Path(path).resolve()
    if target.is_dir():
        raise IsADirectoryError(f"Cannot write {path}: it is a folder.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: its folder does not exist.")
    if target.exists() and not target.is_file():
        raise OSError(f"Cannot write {path}: it is not a regular file.")
    try:
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise type(error)(f"Cannot write {path}: its folder takes no new file ({error.strerror}).") from error
    return target


@contextmanager
def naming(path: Where) -> Iterator[None]:
    """A failure to write, such as on a full disk, names no file, or only a draft. This gives it the real one."""
    try:
        yield
    except OSError as error:
        if error.filename is None or DRAFTS in str(error.filename):
            raise type(error)(error.errno, error.strerror or str(error), os.fspath(path)) from error
        raise


@contextmanager
def replacing(path: Where) -> Iterator[Path]:
    """A scratch file that takes the place of ``path`` if the block ends without an error."""
    target = check_destination(path)
    with naming(path), tempfile.TemporaryDirectory(dir=target.parent, prefix=DRAFTS) as folder:
        draft = Path(folder, target.name)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)


def write_text(path: Where, text: str) -> None:
    """Replace a file by this text."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def as_cell(text: str) -> str:
    """For a CSV file. An apostrophe keeps a spreadsheet from running the text as a formula."""
    formula = text.startswith(("=", "+", "-", "@", "\t", "\r")) and len(text) > 1
    return f"'{text}" if formula and not re.fullmatch(NUMBER, text.replace(",", ".")) else text
