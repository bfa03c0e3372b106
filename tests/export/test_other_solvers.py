"""CBC and GLPK, the real programs, read the files and find the optimum."""

import re
import shutil
import subprocess

import numpy as np
import pytest

from cutplane import Polytope, export


def with_cost_on_first_feature(path):
    """The files have no objective, so one is edited in, as a user would."""
    zero_cost = r"(?m)(?<=^ obj: )\+0" if path.suffix == ".lp" else r"(?m)(?<= obj )0$"
    path.write_text(re.sub(zero_cost, "+1", path.read_text(), count=1))


def by_cbc(path):
    result = path.with_suffix(".out")
    run = subprocess.run(["cbc", path, "solve", "solution", result], capture_output=True, text=True, check=True)
    assert result.exists(), run.stdout
    return float(re.match(r"Optimal - objective value (\S+)", result.read_text())[1])


def by_glpsol(path):
    result = path.with_suffix(".out")
    kind = "--lp" if path.suffix == ".lp" else "--freemps"
    run = subprocess.run(["glpsol", kind, path, "-o", result], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
    assert "OPTIMAL" in result.read_text()
    return float(re.search(r"obj = (\S+)", result.read_text())[1])


@pytest.fixture(params=["cbc lp", "cbc mps", "glpsol lp", "glpsol mps"])
def solve(request, tmp_path):
    program, suffix = request.param.split()
    if shutil.which(program) is None:
        pytest.skip(f"{program} is not installed; Debian has it in coinor-cbc or glpk-utils")

    def optimum(region, with_cost=True):
        path = tmp_path / f"region.{suffix}"
        path.with_suffix(".out").unlink(missing_ok=True)
        getattr(export, f"to_{suffix}")(region, path)
        if with_cost:
            with_cost_on_first_feature(path)
        return {"cbc": by_cbc, "glpsol": by_glpsol}[program](path)

    return optimum


@pytest.mark.parametrize(
    "names", [None, ["a", "b"], ["twelve_chars", "free"], ["débit (m³/h)", 'a "b"\nend'], ["long " * 500, "é" * 900]]
)
def test_names_of_any_length_are_read(solve, names):
    assert solve(Polytope([[-1, 1], [-1, -1], [0, 0]], [3, 4, 1], names)) == pytest.approx(-3.5)


def test_a_region_without_facets_is_read(solve):
    assert solve(Polytope(np.zeros((0, 2)), []), with_cost=False) == 0


def test_every_kind_of_region_has_the_optimum_of_minimize(solve, fitted):
    region = fitted.region.clip([1700, 2900], [4000, 3100]) & Polytope([[-1, 1]], [900])
    assert solve(region) == pytest.approx(region.minimize([1, 0])[0], abs=1e-2)


def test_a_curved_region_has_the_optimum_that_python_finds(solve, bent):
    region = bent[0].clip({"heat": 880, "flow": 0.004}, None)
    least = region.minimize({"heat": 1})[0]
    assert least > 950
    assert solve(region) == pytest.approx(least, abs=1e-3)
