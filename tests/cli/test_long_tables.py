"""``fit`` on a table past the streaming limit, which is made small here."""

import io
import re
import socket
import tempfile

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster

from cutplane import load
from cutplane.cli import main
from cutplane.selection.splitting import Divide, Origins
from cutplane.solver.stream import thresholds
from cutplane.sources import rows
from cutplane.tables import training
from cutplane.workflow import purposes

ROWS = 2000
QUICK = ("--target", "state", "--inner", "ok", "-C", 1, "--facets", 2)


@pytest.fixture(autouse=True)
def small_limits(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(training, "HELD_CELLS", 5000)
    monkeypatch.setattr(training, "SAMPLE_ROWS", 300)
    monkeypatch.setattr(purposes, "SAMPLE_ROWS", 400)
    monkeypatch.setattr(rows, "CHUNK_ROWS", 700)
    monkeypatch.setattr(thresholds, "LOADED_ROWS", 100)


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(500, 100, ROWS).round(2), "b": rng.normal(size=ROWS).round(4)})
    frame["site"] = rng.choice(["north", "south"], ROWS)
    limit = np.where(frame["site"] == "north", 450, 600)
    return frame.assign(state=np.where((frame["a"] < limit) & (frame["b"] < 1), "ok", "bad"))


@pytest.fixture
def fit(capsys):
    def run(frame, *flags, name="t.csv", status=0):
        frame.to_parquet(name) if name.endswith("parquet") else frame.to_csv(name, index=False)
        code = main(["fit", name, "-o", "m.json", *map(str, flags)])
        out, err = capsys.readouterr()
        assert code == status, err
        return out + err

    return run


def held_out(text, label):
    """The class's rows that are wrong, and all of them."""
    called = re.search(r"^predicted +(.*)$", text, re.M)[1].split()
    counts = list(map(int, re.search(rf"^{label} +(\d.*)$", text, re.M)[1].split()))
    return sum(counts) - counts[called.index(label)], sum(counts)


@pytest.mark.parametrize("name", ["t.csv.gz", "t.parquet"])
def test_the_fit_and_its_figures_cover_every_row(fit, table, name):
    table.loc[[5, 1900], "b"] = np.nan
    table.loc[1950:1952, "site"] = ["east", "east", None]
    text = fit(table, *QUICK, name=name)
    region = load("m.json")
    inside = region.contains(table)
    counts = region.summary(table, table["state"]).iloc[0]
    assert np.mean(inside == (table["state"] == "ok")) > 0.97
    assert "2,000 rows" in text
    assert f"keeps out {counts['keeps_out']:,} ({counts['keeps_out[ok]']:,} of class ok), {counts['alone']:,}" in text
    for label, count in table["state"].value_counts().items():
        assert held_out(text, label)[1] == pytest.approx(count / 4, rel=0.15)
    assert "b (with gaps), site (4 levels)" in text


@pytest.mark.parametrize(("column", "cell"), [("b", "1.2.3"), ("state", ""), ("state", "OK")])
def test_a_late_slip_gives_its_line_and_leaves_no_files(fit, table, column, cell, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(training, "PIECE_CELLS", 1)
    monkeypatch.setattr("cutplane.tables.records.CHUNK_ROWS", 100)
    table = table.astype(object)
    table.loc[1900, column] = cell
    assert "line 1902" in fit(table, *QUICK, status=1)
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_unlabelled_rows_are_counted_over_the_whole_table(fit, table):
    table.loc[1000::100, "state"] = ""
    text = fit(table, *QUICK, "--skip-unlabelled")
    assert "1,990 rows" in text
    assert "Left out 10 rows" in text


def test_a_union_is_tuned_on_the_sample_for_several_classes(fit, table):
    table.loc[table["b"] > 1, "state"] = "high"
    text = fit(table, "--target", "state", "--union", "--facets", 2, "--class-weight", "balanced")
    wrong, tested = np.sum([held_out(text, label) for label in ("ok", "bad", "high")], axis=0)
    assert tested == pytest.approx(ROWS / 4, rel=0.1)
    assert wrong < 0.05 * tested


def test_the_last_quarter_in_time_is_held_out(fit, table):
    table["when"] = pd.date_range("2024-01-01", periods=ROWS, freq="h")[::-1]
    table.loc[:300, "state"] = np.where(table["state"][:301] == "ok", "bad", "ok")
    text = fit(table, *QUICK, "--time", "when")
    wrong, tested = np.add(held_out(text, "ok"), held_out(text, "bad"))
    assert 400 < tested < 600
    assert 280 < wrong < 330


def test_whole_groups_are_held_out_and_calibrated_on(fit, table):
    table["machine"] = [f"m{row // 250}" for row in range(ROWS)]
    text = fit(table, *QUICK, "--group", "machine", "--false-alarms", 0.1)
    assert held_out(text, "ok")[1] + held_out(text, "bad")[1] == 500
    assert "fitted on 1,000 rows" in text
    assert 0.01 < 1 - load("m.json").contains(table[table["state"] == "ok"]).mean() < 0.1


def test_no_group_is_on_both_sides_even_if_the_sample_missed_it():
    rng = np.random.default_rng(0)
    everything = Origins(np.arange(ROWS), rng.integers(2**62, size=400, dtype=np.uint64)[rng.integers(400, size=ROWS)])
    divide = Divide.of(everything.take(np.arange(100)), np.arange(100) % 2, 4)
    train, test = divide.sides(everything)
    assert not set(everything.groups[train]) & set(everything.groups[test])
    assert 0.15 < test.mean() < 0.35


def test_what_cannot_stream_is_fitted_in_memory_while_it_fits(fit, table, monkeypatch):
    flags = ("--target", "state", "--inner", "ok", "-C", 1, "--terms", 2)
    assert "terms: 2" in fit(table, *flags)
    monkeypatch.setattr("cutplane.arrays.MOST_ROWS", 1000)
    assert "The limits are" in fit(table, *flags, status=1)


def test_a_column_of_measurements_is_refused_as_the_labels(fit, table):
    assert "threshold it" in fit(table, "--target", "b", status=1)


def test_a_long_table_on_standard_input_is_refused(table, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(table.to_csv(index=False).encode())))
    assert main(["fit", "-", "--target", "state", "-o", "m.json"]) == 1
    assert "more than 5,000 cells" in capsys.readouterr().err


def test_a_cluster_gives_the_same_model(fit, table, tmp_path):
    fit(table, *QUICK)
    alone = load("m.json")
    options = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **options) as cluster:
        fit(table, *QUICK, "--scheduler", cluster.scheduler_address)
        assert sum(worker.state.executed_count for worker in cluster.workers.values())
    assert np.array_equal(load("m.json").A, alone.A)


def test_an_address_with_no_scheduler_is_named(fit, table, monkeypatch):
    monkeypatch.setattr("cutplane.sources.cluster.WAIT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"tcp://127.0.0.1:{server.getsockname()[1]}"
    assert f"No Dask scheduler answers at '{address}'" in fit(table, *QUICK, "--scheduler", address, status=1)
