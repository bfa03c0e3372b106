"""The C is compiled strictly, with overflow trapped, and run."""

import ctypes
import re
import shutil
import subprocess

import numpy as np
import pytest
from sklearn.datasets import make_blobs

import cutplane as cp
from cutplane import export

STRICT = "-std=c99 -Wall -Wextra -Wconversion -Wdouble-promotion -pedantic -Werror -shared -fPIC"
TYPES = {"double": np.float64, "float": np.float32, "int16": np.int16}


def compiled(folder, sources, flags="-O1 -fsanitize=undefined -fno-sanitize-recover"):
    for k, source in enumerate(sources):
        (folder / f"{k}.c").write_text(source)
    subprocess.run(f"cc {STRICT} {flags} *.c -o all.so", shell=True, cwd=folder, check=True)
    return ctypes.CDLL(str(folder / "all.so"))


def answers(function, X):
    return np.array([function(row.ctypes) for row in np.ascontiguousarray(X)])


def near_the_boundary(region, X):
    inside, outside = X[region.contains(X)][:300], X[~region.contains(X)][:300]
    for _ in range(24):
        middle = (inside + outside) / 2
        within = region.contains(middle)[:, None]
        inside, outside = np.where(within, middle, inside), np.where(within, outside, middle)
    return np.r_[inside, outside]


@pytest.mark.parametrize("boxed", [False, True])
def test_no_type_accepts_an_outside_point_or_loses_many_inside(fitted, boxed, tmp_path):
    region, X = fitted.region.clip([500.5, 0], [3500, 4095]) if boxed else fitted.region, fitted.X.to_numpy()
    sources = [export.to_c(region, name=f"in_{dtype}".replace("double", "wide"), dtype=dtype) for dtype in TYPES]
    assert not any("double" in source for source in sources[1:])
    library = compiled(tmp_path, sources)
    for dtype, kind in TYPES.items():
        far = 32767 if dtype == "int16" else 3.4e38
        extremes = np.random.default_rng(0).choice([-far - 1, -1, 0, 500, 501, 3000, 3500, far], (300, 2))
        rows = np.r_[X, near_the_boundary(region, X), extremes].astype(kind)
        got = answers(getattr(library, f"in_{dtype}_contains".replace("double", "wide")), rows) == 1
        truth = region.contains(rows)
        assert not (got & ~truth).any()
        assert (truth & ~got)[: len(X)].sum() <= {"double": 0, "float": 1, "int16": 0.01 * len(X)}[dtype]


@pytest.mark.parametrize(
    "model", [cp.PolytopeSolver(n_facets=2), cp.PolytopeUnion(n_facets=2), cp.LiftedPolytope(n_terms=2)], ids=repr
)
def test_classify_gives_the_winners_position_in_the_dict(model, tmp_path):
    X, y = make_blobs(300, centers=3, cluster_std=1.5, random_state=0)
    X = (X * 1000).round()
    model.set_params(C=1e-4).fit(X, y)
    regions = {f"*/ {label}": cp.region_of(model, label) for label in (2, 0, 1)}
    library = compiled(tmp_path, [export.to_c(regions, name=f"by_{dtype}", dtype=dtype) for dtype in TYPES])
    for dtype, kind in TYPES.items():
        positions = answers(getattr(library, f"by_{dtype}_classify"), X.astype(kind))
        assert (np.array([2, 0, 1])[positions] == model.predict(X)).all()
    assert library.by_float_classify(np.array([0, np.nan], dtype=np.float32).ctypes) == -1


def test_nan_is_outside_even_under_fast_math(fitted, tmp_path):
    x, y = fitted.X[fitted.region.contains(fitted.X)].iloc[0]
    main = f"""
#include "guard.h"
#include <cmath>
int main() {{
    {{dtype}} good[GUARD_FEATURES] = {{{x:.0f}, {y:.0f}}}, bad[] = {{NAN, {y:.0f}}};
    return 2 * guard_contains(good) + guard_contains(bad);
}}"""
    for dtype in ("double", "float"):
        (tmp_path / "guard.c").write_text(export.to_c(fitted.region, name="guard", dtype=dtype))
        (tmp_path / "guard.h").write_text(export.to_c_header(fitted.region, name="guard", dtype=dtype))
        (tmp_path / "main.cpp").write_text(main.replace("{dtype}", dtype))
        build = "cc -O3 -ffast-math -include guard.h -c guard.c && c++ main.cpp guard.o && ./a.out"
        assert subprocess.run(build, shell=True, cwd=tmp_path).returncode == 2


@pytest.mark.filterwarnings("ignore:int16 loses")
def test_regions_with_next_to_nothing_in_them(tmp_path):
    everything = cp.Polytope(np.zeros((0, 1)), [])
    regions = [everything, everything.clip(1, 2), everything.clip(1e40, 1e41), cp.Polytope([[0], [0]], [0, 1]),
               cp.Polytope([[0]], [-1e-9]), cp.Polytope([[1e-30], [-3]], [1e30, -3])]  # fmt: skip
    cases = [(f"r{k}_{dtype}", region, dtype) for k, region in enumerate(regions) for dtype in TYPES]
    library = compiled(
        tmp_path,
        [export.to_c(region, name=name, dtype=dtype, scale={"int16": 1}.get(dtype)) for name, region, dtype in cases],
    )
    for name, region, dtype in cases:
        X = np.array([[-32768], [0], [2], [3], [32767]], dtype=TYPES[dtype])
        assert answers(getattr(library, f"{name}_contains"), X).tolist() == region.contains(X).tolist(), name


def test_zero_weights_are_left_out():
    source = export.to_c(cp.Polytope(np.eye(30) * 1.5, np.ones(30)))
    assert re.search(r"cutplane_weights\[30\] =", source)


@pytest.mark.parametrize("name", ["2fast", "a-b", "é", "", "int", "x(){}", None])
def test_a_name_that_is_no_identifier_is_refused(name):
    with pytest.raises(ValueError, match="C identifier"):
        export.to_c(cp.Polytope([[1]], [1]), name=name)


@pytest.mark.parametrize("middle", [20_000, -32_700])
def test_int16_keeps_a_small_region_far_from_zero(middle, tmp_path):
    X, y = cp.datasets.make_ball(600, 3)
    X = (middle + 30 * X).round()
    region = cp.region_of(cp.LiftedPolytope(n_terms=5).fit(X, y)).clip(X.min(axis=0), X.max(axis=0))
    got = answers(compiled(tmp_path, [export.to_c(region, dtype="int16")]).cutplane_contains, X.astype(np.int16)) == 1
    assert not (got & ~region.contains(X)).any()
    assert got.sum() >= 0.99 * region.contains(X).sum() > 0


@pytest.mark.parametrize("compiler", ["avr-gcc -mmcu=atmega328p", "cc -U__DBL_MANT_DIG__ -D__DBL_MANT_DIG__=24"])
def test_only_double_refuses_to_compile_where_it_is_narrow(compiler, tmp_path):
    if shutil.which(compiler.split()[0]) is None:
        pytest.skip(f"{compiler.split()[0]} is not installed")
    for dtype in TYPES:
        (tmp_path / "region.c").write_text(export.to_c(cp.Polytope([[1, 2]], [3]), dtype=dtype))
        command = f"{compiler} -std=c99 -ffreestanding -c region.c"
        run = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
        assert (run.returncode != 0) == ("dtype" in run.stderr) == (dtype == "double")
