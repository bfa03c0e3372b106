"""Flash bytes on a Cortex-M0, with the floating-point routines that the code pulls in. Needs arm-none-eabi-gcc."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Options, Row
from cutplane import LiftedPolytope, PolytopeSolver, PolytopeUnion, export, region_of
from cutplane.datasets import make_ball

COMPILER = "arm-none-eabi-gcc"
FLAGS = (
    "-mcpu=cortex-m0 -mthumb -Os -nostdlib -ffreestanding -ffunction-sections -Wl,--gc-sections,-e,cutplane_contains"
)
MODELS = {
    "8 facets": PolytopeSolver(n_facets=8, inner=0),
    "8 curved facets": PolytopeSolver(n_facets=8, n_pieces=8, inner=0),
    "a union of 8": PolytopeUnion(n_facets=8),
    "7 terms": LiftedPolytope(n_terms=7, inner=0),
}


def run(options: Options) -> Iterator[Row]:
    """Regions over four 12-bit counts."""
    if shutil.which(COMPILER) is None:
        yield {"status": f"skipped: no {COMPILER}"}
        return
    X, y = make_ball(400 if options.quick else 3000, 4)
    for name, model in MODELS.items():
        region = region_of(model.fit(2048 + 2047 * X, y), 0)
        yield {"model": name} | {
            dtype: _flash(export.to_c(region, dtype=dtype)) for dtype in ("double", "float", "int16")
        }


def _flash(source: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "region.c").write_text(source)
        subprocess.run([COMPILER, *FLAGS.split(), "region.c", "-lc", "-lgcc"], cwd=folder, check=True)
        sizes = subprocess.check_output(["arm-none-eabi-size", "a.out"], cwd=folder, text=True)
    code, initial_values = sizes.splitlines()[1].split()[:2]
    return int(code) + int(initial_values)
