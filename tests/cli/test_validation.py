"""How ``fit`` splits its rows, and whether what it prints is true of what it saves."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cutplane import load
from cutplane.cli import main
from cutplane.datasets import make_ball
from cutplane.selection.neighbours import have_alike_neighbours
from cutplane.selection.splitting import Origins
from cutplane.tables import keys
from cutplane.tables.cells import Notation
from cutplane.workflow import recipe

GIVEN = "--inner ok -C 10 --facets 4"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def runs(rows):
    X, y = make_ball(rows, flipped=0.02)
    return pd.DataFrame(X * [40, 0.005] + [300, 0.02], columns=["heat", "flow"]).assign(state=np.where(y, "bad", "ok"))


def fit(table, flags):
    table.to_csv("data.csv", index=False)
    return main(f"fit data.csv --target state -o model.json {flags}".split())


@pytest.mark.parametrize(("by_group", "by_time"), [(True, False), (False, True), (True, True)])
def test_no_split_shares_a_group_or_learns_from_the_future(by_group, by_time):
    rng = np.random.default_rng(0)
    groups, times, y = rng.integers(20, size=900), rng.integers(60, size=900), rng.choice(["a", "b"], 900)
    splitter = Origins(np.arange(900), groups if by_group else None, times if by_time else None)
    splits = [splitter.hold_out(y, 4), *splitter.folds(y, 3)]
    assert len(splits) == 4
    for train, test in splits:
        assert not by_group or set(groups[train]).isdisjoint(groups[test])
        assert not by_time or times[train].max() < times[test].min()


def test_a_class_in_two_groups_is_both_learned_and_tested():
    groups = np.arange(400) // 10
    y = np.where(np.isin(groups, [3, 7]), "bad", "ok")
    assert all("bad" in y[rows] for rows in Origins(np.arange(400), groups).hold_out(y, 4))


def test_the_search_is_given_folds_in_time_order(monkeypatch):
    searches = []
    real = recipe.best_settings

    def watched(search, X, y, weights):
        searches.append((X.to_numpy(), search.cv))
        return real(search, X, y, weights)

    monkeypatch.setattr(recipe, "best_settings", watched)
    table = runs(200)
    assert fit(table.assign(when=table["heat"]), "--inner ok --facets 2 --time when") == 0
    ((X, folds),) = searches
    assert X[:, 0].max() < table["heat"].quantile(0.76)
    assert all(X[train, 0].max() < X[test, 0].min() for train, test in folds)
    assert list(load("model.json").feature_names) == ["heat", "flow"]


def test_a_rule_that_reverses_late_is_reported_as_wrong(capsys):
    table = runs(400)
    table.loc[300:, "state"] = table.loc[300:, "state"].map({"ok": "bad", "bad": "ok"})
    assert fit(table, f"{GIVEN} --time #0") == 0
    in_order = capsys.readouterr().out
    assert float(re.search(r"held-out error: ([\d.]+)%", in_order)[1]) > 75
    dated = table.assign(day=pd.date_range("2023-11-01", periods=400).strftime("%d/%m/%Y"))
    assert fit(dated.sample(frac=1, random_state=0), f"{GIVEN} --time day") == 0
    assert capsys.readouterr().out == in_order


@pytest.mark.parametrize(
    ("column", "ranks"),
    [
        (["10", "9", "9.0"], [1, 0, 0]),
        (["2024-01-02", "2024-02-01T10:00", "2024-01-03 08:00:00.5"], [0, 2, 1]),
        (["2024-01-01T12:00+05:00", "2024-01-01T09:00Z"], [0, 1]),
        (["02/01/2024 9:30", "01/13/2024 10:00"], [1, 0]),
        (["3 Feb 2024", "4 Jan 2024"], [1, 0]),
    ],
)
def test_times_are_ordered_by_what_they_mean(column, ranks):
    given = "when", pd.Series(column), Notation()
    assert pd.factorize(keys.instants(*given, keys.date_format(*given)), sort=True)[0].tolist() == ranks


@pytest.mark.parametrize(
    ("key", "flags", "words"),
    [
        (["01/02/2024", "02/01/2024"], "--time key", "the day or with the month"),
        (["2024-01-01", "soon"], "--time key", "line 3, column 'key' holds 'soon'"),
        (["1", ""], "--time key", "line 3, column 'key' has no time"),
        (["a", "NA"], "--group key", "has no group"),
        (["a"], "--group key", "too few different values"),
        ([1], "--time key", "too few different values"),
        ([1], "--group state", "holds the labels"),
        ([1], "--false-alarms 0.01", "needs 299 rows of class 'ok'"),
        ([1], "--false-alarms 5", "between 0 and 1"),
    ],
)
def test_what_cannot_be_split_is_refused_with_the_cause(key, flags, words, capsys):
    assert fit(runs(100).assign(key=np.resize(key, 100)), f"{GIVEN} {flags}") == 1
    assert words in capsys.readouterr().err
    assert not Path("model.json").exists()


def test_only_rows_that_follow_on_from_each_other_are_alike():
    rng = np.random.default_rng(0)
    y = np.repeat(["a", "b", "c"], 200)
    apart = pd.DataFrame(rng.normal(size=(600, 3)) + 9 * (y == "b")[:, None])
    related = (apart + 4 * rng.normal(size=(600, 1))).sort_values(0)
    for X, labels in [(apart, y), (apart[[0]].assign(id=range(600)), y), (related, y[related.index])]:
        assert not have_alike_neighbours(X, labels)
    assert not have_alike_neighbours(apart.iloc[np.arange(600) // 4], y)
    for X in (apart.cumsum(), apart.cumsum().assign(id=range(600))):
        assert have_alike_neighbours(X, y)


@pytest.mark.parametrize("model", ["--facets 6", "--terms 4", "--union --facets 4"])
def test_false_alarms_hold_on_new_rows_and_the_figures_are_the_saved_regions(model, capsys):
    table = runs(6000).assign(site=np.resize(["north", "south", None], 6000))
    seen, later = table[:1600], table[1600:]
    assert fit(seen, f"--inner ok -C 10 {model} --false-alarms 0.2 --time #0") == 0
    report = capsys.readouterr().out
    region = load("model.json")
    assert 0.1 < 1 - region.contains(later.query("state == 'ok'")).mean() <= 0.2
    held = seen[1200:]
    for label, (outside, inside) in pd.crosstab(held["state"], region.contains(held)).iterrows():
        assert re.search(rf"^{label} +{inside} +{outside}$", report, re.M)
    assert "confidence" not in report


def test_the_printed_rules_give_the_saved_verdicts_and_their_own_counts(capsys):
    table = runs(500)
    assert fit(table, "--inner ok -C 10 --facets 6") == 0
    printed = capsys.readouterr()
    pattern = r"^  (\S+) (\w+) (. \S+) (\w+) <= (\S+)  # keeps out (\d+) \(\d+ of class ok\), (\d+) alone$"
    rules = re.findall(pattern, printed.out, re.M)
    region = load("model.json")
    assert len(rules) == len(region.b)
    assert len({(rule[1], rule[3]) for rule in rules}) == 1
    met = [float(a) * table[x] + float(b.replace(" ", "")) * table[z] <= float(c) for a, x, b, z, c, *_ in rules]
    assert (np.all(met, axis=0) == region.contains(table)).all()
    assert all(float(rule[0]) == float(f"{float(rule[0]):.5g}") for rule in rules)
    counts = region.summary(table)[["keeps_out", "alone"]].to_numpy().tolist()
    assert [[int(rule[5]), int(rule[6])] for rule in rules] == counts
