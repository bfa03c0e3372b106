"""LP and MPS files hold the inequalities whole."""

import subprocess
import sys

import highspy
import numpy as np
import pytest

from cutplane import Polytope, export

pytestmark = pytest.mark.parametrize("suffix", ["lp", "mps"])


@pytest.mark.parametrize("row", [[1e10, 1e-6, 1], [1, 2, 3e20], [1e-30, -1e-31, 1e-9], [1 / 3, 1e-20, 0], [1e40, 0, 7]])
def test_a_solver_reads_the_same_inequality_to_the_bit(tmp_path, suffix, row):
    getattr(export, f"to_{suffix}")(Polytope([row[:2]], row[2:]), tmp_path / f"r.{suffix}")
    highs = highspy.Highs()
    highs.silent()
    highs.readModel(str(tmp_path / f"r.{suffix}"))
    read = np.r_[highs.getLp().a_matrix_.value_, highs.getLp().row_upper_]
    assert (read * (row[0] / read[0])).tolist() == [entry for entry in row[:2] if entry] + row[2:]


@pytest.mark.parametrize("row", [[1e20, 1e-10, 1], [1, 1, 1e40]])
def test_a_row_that_no_scale_serves_is_refused(tmp_path, suffix, row):
    with pytest.raises(ValueError, match=r"Inequality 0 .* any scale"):
        getattr(export, f"to_{suffix}")(Polytope([row[:2]], row[2:]), tmp_path / "r")
    assert not list(tmp_path.iterdir())


def test_a_full_disk_leaves_the_old_file(tmp_path, suffix):
    code = f"""
import resource, signal, numpy, cutplane
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
cutplane.export.to_{suffix}(cutplane.Polytope(numpy.ones((99, 9)), numpy.ones(99)), "r")
"""
    (tmp_path / "r").write_text("old")
    assert b"OSError" in subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True).stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
