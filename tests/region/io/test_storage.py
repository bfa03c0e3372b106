import json
from pathlib import Path

import numpy as np
import pytest

from cutplane import Polytope, load
from cutplane.region.io import storage

VERSION_1 = Path(__file__).parents[2] / "fixtures" / "model-v1.json"
VERSION_2 = VERSION_1.with_name("model-v2.json")


def test_a_round_trip_is_exact_to_the_bit(tmp_path):
    A = np.r_[np.random.default_rng(0).normal(size=(5, 3)), [[-0.0, 5e-324, 1.7e308]]]
    region = Polytope(A, np.arange(6) / 3, ['say "hi"', "température\n", "\ud800"])
    for each in (region, Polytope(np.zeros((0, 2)), [])):
        each.save(tmp_path / "m.json")
        loaded = Polytope.load(tmp_path / "m.json")
        assert loaded == each
        assert loaded.A.tobytes() == each.A.tobytes()


def test_version_1_still_opens_whole():
    assert Polytope.load(VERSION_1) == Polytope([[0.1, -2.5], [1 / 3, 1e-20]], [4, -0.75], ["température", "flow rate"])
    assert storage.read(VERSION_1)[1:] == (("ok", "fault"), "state", False)
    assert load(VERSION_1).label == "ok"


@pytest.mark.parametrize(
    ("change", "message"),
    [({"version": 4}, "newer.*Upgrade"), ({"format": "x"}, "not a cutplane model"),
     ({"polytopes": [{"A": []}]}, "lacks 'b'"),
     ({"n_features": 3}, "damaged"), ({"polytopes": [{"A": [[1, None]], "b": [1]}]}, "only numbers"),
     ({"polytopes": [{"A": [[1, 10**400]], "b": [1]}]}, "damaged"),
     ({"polytopes": [{"A": [[1, 2]], "b": [np.nan]}]}, "finite")],
)  # fmt: skip
def test_a_newer_or_damaged_file_is_explained(tmp_path, change, message):
    (tmp_path / "m.json").write_text(json.dumps(json.loads(VERSION_1.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        Polytope.load(tmp_path / "m.json")


@pytest.mark.parametrize("fixture", [VERSION_1, VERSION_2], ids=["1", "2"])
def test_every_truncation_is_refused(tmp_path, fixture):
    whole = fixture.read_bytes().rstrip()
    for length in range(len(whole)):
        (tmp_path / "m.json").write_bytes(whole[:length])
        with pytest.raises(ValueError, match="damaged"):
            Polytope.load(tmp_path / "m.json")


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def fail(_):
        raise OSError("disk full")

    (tmp_path / "m.json").write_text("old")
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match="disk full"):
        Polytope([[1]], [1]).save(tmp_path / "m.json")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_version_2_opens_whole(tmp_path):
    rows = {"température": [np.nan, 40, 10, 10], "mode": ["?", "fast", "off", "new"]}
    truth = {"ok": [0.05, -1, -2, -2], "hot": [-7, -7, 2, 2], "idle": [-2.75, 7, 1, 1]}
    for label, violations in truth.items():
        assert load(VERSION_2, label).violation(rows) == pytest.approx(violations)
    storage.write(tmp_path / "m.json", storage.read(VERSION_2))
    assert all(load(tmp_path / "m.json", label) == load(VERSION_2, label) for label in truth)


def test_version_3_still_opens_whole(tmp_path):
    path = VERSION_1.with_name("model-v3.json")
    region = load(path)
    rows = {
        "heat": [1000, 1100, 1100, 1000],
        "flow": [0.002, 0.005, np.nan, 0.0035],
        "alloy": ["brass", "zinc", "new", "zinc"],
    }
    np.testing.assert_allclose(
        region.violation(rows), [-2.5257829929, 3.2577684647, 0.61776676813, 1.8515508383], rtol=1e-9
    )
    assert region.label == "ok"
    storage.write(tmp_path / "again.json", storage.read(path))
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(path.read_text())
