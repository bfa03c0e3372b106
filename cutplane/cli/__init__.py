"""The command line. Each command is a module with ``add_arguments`` and ``run``."""

import argparse
from collections.abc import Sequence

from cutplane import __version__
from cutplane.cli import demo

COMMANDS = {"demo": demo}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return the exit code."""
    parser = argparse.ArgumentParser("cutplane", description="Learn a convex region from labelled points.")
    parser.add_argument("--version", action="version", version=f"cutplane {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, module in COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    arguments = parser.parse_args(argv)
    COMMANDS[arguments.command].run(arguments)
    return 0
