"""Learn a region from a table, and save it in the table's own units."""

import argparse
from pathlib import Path

from cutplane.cli.formats import FILE_HELP, add_format_arguments
from cutplane.cli.saved import MODEL, check_output, check_own
from cutplane.cli.wording import flag_of
from cutplane.workflow.fitting import fit_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Each but the files is an argument of ``fit_table``. Whatever is not given is cross-validated."""

    def add(name: str, metavar: str, about: str, kind: type = str) -> None:
        parser.add_argument(flag_of(name), dest=name, type=kind, metavar=metavar, help=about)

    def add_repeating(name: str, about: str, metavar: str = "COL") -> None:
        parser.add_argument(flag_of(name), dest=name, action="append", metavar=metavar, help=f"{about}; may repeat")

    parser.add_argument("file", type=Path, help=f"a table: {FILE_HELP}")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL.json")
    add("target", "COL", "the column of labels, by name or as #N; LIBSVM needs none")
    add("envelope", "COVERAGE", "with no labels: a bounded region that holds this share of new rows", float)
    add("inner", "LABEL", "the class inside; by default, whichever does better")
    add("C", "X", "the cost of slack; cross-validated by default", float)
    add("n_facets", "K", "the most facets; cross-validated by default", int)
    add("n_pieces", "P", "let each facet bend along each column, in P pieces; try 8", int)
    add("n_terms", "T", "for a round class: a sum of T absolute values", int)
    parser.add_argument("--union", action="store_true", help="for classes that are not convex: up to K cells each")
    add("max_facet_features", "M", "the most columns in any one facet", int)
    add_repeating("increasing", "more of this never helps a point in")
    add_repeating("decreasing", "more of this never takes a point out")
    parser.add_argument("--class-weight", choices=["balanced"], help="make errors on a rare class cost more")
    add("weight", "COL", "how many copies each row stands for")
    add_repeating("ignore", "leave a column out")
    add_repeating("categorical_features", "read numbers as levels")
    add_repeating("keep_features", "keep a column that looks like an ID or a date")
    add_repeating("gaps", "a marker of gaps, in place of NA, ? and the like", "WORD")
    parser.add_argument("--skip-unlabelled", action="store_true", help="leave out the rows that have no label")
    add("group", "COL", "keep rows with the same value on one side of every split")
    add("time", "COL", "test on later rows than are learned from; '#0' is file order")
    add("false_alarms", "RATE", "turn away at most this share of the --inner class", float)
    add("time_limit", "S", "save the best model that so many seconds allow", float)
    add("scheduler", "ADDRESS", "stream the rows on this Dask cluster")
    add_format_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    """Save the model, and print its report."""
    check_output(arguments.output, arguments.file)
    check_own(arguments.output, MODEL, "Give -o another name.")
    own = "command", "file", "output"
    options = {name: value for name, value in vars(arguments).items() if name not in own and value is not None}
    model = fit_table(arguments.file, verbose=True, **options)
    model.save(arguments.output)
    print(model.report)
    print(f"Saved {arguments.output}.")
