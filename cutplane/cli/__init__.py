"""The command line. Each command is a module with ``add_arguments`` and ``run``."""

import argparse
import io
import os
import re
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from cutplane import __version__
from cutplane.cli import demo, export, fit, plot, predict
from cutplane.cli.wording import in_flags

COMMANDS = {"fit": fit, "predict": predict, "export": export, "plot": plot, "demo": demo}
ENDINGS = "SIGTERM", "SIGHUP"
NEGATIVE_NUMBER = re.compile(r"-(\.?\d|inf(inity)?$)", re.IGNORECASE)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return the exit code. Errors and warnings are one line each."""
    parser = argparse.ArgumentParser("cutplane", description="Learn a convex region from labelled points.")
    parser.add_argument("--version", action="version", version=f"cutplane {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        # argparse's own pattern takes -1e3 and -inf for flags.
        command._negative_number_matcher = NEGATIVE_NUMBER  # noqa: SLF001
        module.add_arguments(command)
    arguments = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may be beyond the terminal's encoding
    try:
        with _ending_tidily(), warnings.catch_warnings(action="once"):
            warnings.showwarning = lambda message, *_, **__: _say("warning", in_flags(message))
            COMMANDS[arguments.command].run(arguments)
            sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError, ImportError, MemoryError, RuntimeError) as error:
        _say("error", in_flags(error))
        return 1
    except KeyboardInterrupt:
        _say("error", "interrupted")
        return 130
    return 0


@contextmanager
def _ending_tidily() -> Iterator[None]:
    """Let SIGTERM and SIGHUP unwind the command, which removes its drafts. A signal that is ignored stays so."""
    known = [getattr(signal, name) for name in ENDINGS if hasattr(signal, name)]
    is_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in known if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def _say(kind: str, message: str) -> None:
    print(f"cutplane: {kind}: {' '.join(message.split())}", file=sys.stderr)
