"""The command line's messages speak of its flags."""

import re

import numpy as np
import pandas as pd
import pytest

from cutplane import Polytope
from cutplane.cli import main
from cutplane.cli.wording import in_flags
from cutplane.messages import Message, Remedies, Setting

# An argument as Python spells it: with an underscore, with a value, as a call, or as a flag without its dashes.
SPELLINGS = [r"(?<!')\b[a-z]+_[a-z]+", r"[a-z]=", r"\w\(", r"\b(None|tol)\b", "Polytope|Scaler", r"(?<!-)\bdtype\b"]
PYTHON = re.compile("|".join([*SPELLINGS, r"(error:|[Ll]ower|Raise|larger|finite) (C|scale|name)\b"]))
FIT = "fit data.csv --target state --inner ok -o fitted.json"
EXPORT = "export model.json --format c"


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        (f"{FIT} -C -1", "-C must"),
        (f"{FIT} --facets 0", "--facets must"),
        (f"{FIT} --terms 0", "--terms must"),
        (f"{FIT} --max-facet-features 0", "--max-facet-features must"),
        (f"{FIT} -C inf --facets 1", "finite -C"),
        (f"{FIT} -C 1e-6 --facets 1", "--class-weight balanced"),
        (f"{FIT} -C 1 --terms 1000000", "--terms"),
        (f"{EXPORT} --name 1st", "--name must"),
        (f"{EXPORT} --scale 2", "--dtype int16"),
        (f"{EXPORT} --dtype int16", "--dtype float"),
        (f"{EXPORT} --dtype int16 --scale 1e6", "Lower --scale"),
        (f"{EXPORT} --dtype int16 --scale 0", "--scale must"),
    ],
)
def test_a_message_names_the_flag_and_no_python_argument(command, flag, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["a", "b"])
    table["state"] = np.where(np.arange(60) < 12, "ok", "bad")
    table.to_csv("data.csv", index=False)
    Polytope([[1, 1]], [0.5], ["a", "b"]).clip(-0.7, 0.7).save("model.json")
    main(command.split())
    shown = capsys.readouterr().err
    assert flag in shown
    assert not PYTHON.search(shown), shown


def test_a_remedy_that_no_flag_can_follow_is_left_out():
    remedies = Remedies(["raise ", Setting("tol")], ["lower ", Setting("C")], ["use ", Setting("n_facets", None)])
    assert in_flags(ValueError(Message("Stopped.", remedies))) == "Stopped. Lower -C."


def test_a_users_own_words_are_not_rewritten():
    text = "column 'Lower n_facets' holds 'a larger C'"
    assert in_flags(ValueError(text)) == text
