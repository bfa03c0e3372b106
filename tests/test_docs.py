"""The examples in the README and the manual run as they stand, each page in a folder of its own."""

import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest

import cutplane

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if BLOCK.search(page.read_text("utf-8"))
]
LEFT_BEHIND = {
    "README.md": {"region.png", "region.lp", "region.c"},
    "alarm.md": {"alarm.png", "monitor", "model.png", "predictions.csv"},
    "large.md": {"model.json"},
    "regions.md": {"process.lp", "quiet.json"},
    "simulator.md": {"calls.csv", "calls.png"},
}
SHOWN = re.compile(r"^```text\n(.*?)^```", re.MULTILINE | re.DOTALL)
NUMBER = re.compile(r"\d+\.?\d*")
# A fit stops at a gap of 1e-3, so another processor's weights may differ by about its square root.
WEIGHT_TOLERANCE = 0.03


def assert_same_rules(printed, shown):
    """The same words and signs, and nearly the same numbers, with the facets in any order."""
    printed, shown = ("\n".join(sorted(text.splitlines())) for text in (printed, shown))
    assert NUMBER.sub("#", printed) == NUMBER.sub("#", shown)
    expected = [float(number) for number in NUMBER.findall(shown)]
    assert [float(number) for number in NUMBER.findall(printed)] == pytest.approx(expected, rel=WEIGHT_TOLERANCE)


def write_stand_in_flights(rows=4000):
    rng = np.random.default_rng(0)
    numbers = ["month", "day", "sched_dep_time", "dep_delay", "distance"]
    flights = pd.DataFrame(rng.integers(1, 30, (rows, 5)), columns=numbers)
    for name in ("carrier", "origin", "dest"):
        flights[name] = rng.choice(list("ABC"), rows)
    flights["dep_delay"] = flights["dep_delay"].mask(rng.random(rows) < 0.03)
    flights["arr_delay"] = flights["dep_delay"] + rng.normal(0, 5, rows)
    Path("nycflights13/data").mkdir(parents=True)
    flights.to_csv("nycflights13/data/flights.csv.zip", index=False)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, capfd):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    if page.name == "large.md":
        write_stand_in_flights()
    names = {}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(code, names)
        elif "pip install" not in code:  # the set-up commands are .ci/run's to try
            subprocess.run(["bash", "-ec", code], check=True)
    assert {file.name for file in tmp_path.iterdir()} >= LEFT_BEHIND.get(page.name, set())
    printed = capfd.readouterr().out
    if page.name == "README.md":
        assert_same_rules(printed, "".join(SHOWN.findall(page.read_text("utf-8"))))
    if page.name == "alarm.md":
        assert "typical: ok\nhot: ALARM\n" in printed


@pytest.mark.parametrize("name", [name for name in cutplane.__all__ if hasattr(getattr(cutplane, name), "fit")])
def test_a_docstring_lists_the_parameters_that_are_taken(name):
    estimator = getattr(cutplane, name)
    section = inspect.getdoc(estimator).split("Parameters\n----------\n")[1].split("\n\n")[0]
    listed = ", ".join(line.split(" : ")[0] for line in section.splitlines() if not line.startswith(" "))
    assert sorted(listed.split(", ")) == sorted(estimator().get_params())
