"""Measure cutplane beside its rivals, and write a CSV file and plots for each suite."""

import argparse
from pathlib import Path

import matplotlib
import pandas as pd

from benchmarks import (
    billion,
    budget,
    everyday,
    family,
    firmware,
    full_qp,
    paper,
    real,
    scaling,
    seeds,
    simulator,
    speed,
    streaming,
    thresholds,
)
from benchmarks.harness import Options

SUITES = {
    suite.__name__.split(".")[1]: suite
    for suite in (
        real,
        full_qp,
        speed,
        streaming,
        everyday,
        thresholds,
        scaling,
        billion,
        budget,
        seeds,
        family,
        simulator,
        firmware,
        paper,
    )
}


def main() -> None:
    """Run the chosen suites, one measurement at a time."""
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; all by default")
    parser.add_argument("--quick", action="store_true", help="tiny problems, only to show that everything runs")
    parser.add_argument("--data", type=Path, help="a folder of NAME.npz files, each with X and y")
    parser.add_argument("--limit", type=float, default=20.0, help="seconds for each solve in full_qp")
    parser.add_argument("--out", type=Path, default=Path("benchmarks/results"))
    arguments = parser.parse_args()
    unknown = set(arguments.suites) - set(SUITES)
    if unknown:
        parser.error(f"no such suite: {', '.join(unknown)}")
    if arguments.data and not any(arguments.data.glob("*.npz")):
        parser.error(f"{arguments.data} holds no .npz file")
    matplotlib.use("agg")
    arguments.out.mkdir(parents=True, exist_ok=True)
    options = Options(arguments.quick, arguments.data, arguments.limit, arguments.out)
    for name in arguments.suites or SUITES:
        table = pd.DataFrame(SUITES[name].run(options))
        table.to_csv(arguments.out / f"{name}.csv", index=False)
        print(f"\n{name}\n{table.to_string(index=False, na_rep='', float_format='{:.4g}'.format)}", flush=True)
        if "status" in table and table["status"].str.startswith("crashed").any():
            raise SystemExit(f"A measurement in {name} crashed.")


if __name__ == "__main__":
    main()
