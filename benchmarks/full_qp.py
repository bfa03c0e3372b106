"""Packages on the full QP, against the working set with each ``qp_solver`` and ``init``, at one verified gap."""

import importlib
import itertools
import time
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from benchmarks.harness import Options, Row, isolated, seconds
from benchmarks.rivals.forms import Pairs, RivalError, verified
from cutplane import PolytopeSolver
from cutplane.datasets import make_ball

C, GAP, FLIPPED = 10.0, 1e-4, 0.02
RIVALS = ("quadprog", "highs", "clarabel", "piqp")
FORMS = ("primal", "transport")


def run(options: Options) -> list[Row]:
    """A rival is shown in its better form. A method that gave no answer is not tried on more rows."""
    tasks = {(f"{name}, full", form): partial(_rival, name, form) for name in RIVALS for form in FORMS}
    for qp_solver, init in itertools.product(("quadprog", "highs", "compiled"), ("nearest", "kmeans", "greedy")):
        tasks[f"cutplane, {qp_solver}, {init}", "working set"] = partial(_ours, qp_solver, init)
    results: list[Row] = []
    for (method, form), task in tasks.items():
        for rows in (20,) if options.quick else (50, 200, 800):
            result = isolated(partial(task, rows), options.limit, compiled="compiled" in method)
            results.append({"rows": rows, "method": method, "form": form, "seconds": np.nan} | result)
            if result["status"] != "verified":
                break
    table = pd.DataFrame(results)
    table = table.assign(failed=table["status"] != "verified", crashed=table["status"] == "crashed")
    table = table.sort_values(["rows", "crashed", "failed", "seconds"], ascending=[True, False, True, True])
    table = table.drop_duplicates(["rows", "method"]).drop(columns=["failed", "crashed"])
    _plot(table, options)
    return table.to_dict("records")


def _rival(name: str, form: str, rows: int) -> Row:
    """Time the loosest of a few tolerances whose answer has the gap. Writing the QP down is not timed."""
    solve = importlib.import_module(f"benchmarks.rivals.with_{name}").solve
    pairs = Pairs(*make_ball(rows, flipped=FLIPPED), C)
    qp = getattr(pairs, form)()
    for tol in (GAP, GAP / 30, GAP / 1000):
        started = time.perf_counter()
        try:
            answer = solve(qp, tol)
        except RivalError as error:
            return {"status": f"failed: {error}"}
        elapsed = time.perf_counter() - started
        row = _row(elapsed, pairs.count, *verified(pairs.outer, pairs.inner, C, *pairs.unpack(form, *answer)))
        if row["status"] == "verified":
            break
    return row


def _ours(qp_solver: str, init: str, rows: int) -> Row:
    X, y = make_ball(rows, flipped=FLIPPED)
    model = PolytopeSolver(C, qp_solver=qp_solver, init=init, tol=GAP)
    elapsed = seconds(model.fit, X, y)
    s = model.solution_
    outer, inner = X[s.rows[s.groups > 0]], X[s.rows[s.groups == 0]]
    slacks = 1 + (inner @ (s.weights[1:] - s.weights[0]).T + s.biases[1:] - s.biases[0]).max(axis=1)
    flows = s.multipliers.toarray()[s.groups == 0, 1:].T
    return _row(
        elapsed, max(state.pairs for state in model.history_), *verified(outer, inner, C, s.weights, slacks, flows)
    )


def _row(elapsed: float, constraints: int, objective: float, gap: float) -> Row:
    status = "verified" if gap <= GAP else "gap too wide"
    return {"status": status, "seconds": elapsed, "constraints": constraints, "objective": objective, "gap": gap}


def _plot(table: pd.DataFrame, options: Options) -> None:
    figure, ax = plt.subplots(layout="constrained")
    for method, part in table[table["status"] == "verified"].groupby("method"):
        if not method.endswith(("kmeans", "greedy")):
            ax.loglog(part["rows"], part["seconds"], "o--" if method.endswith("full") else "o-", label=method)
    ax.set(xlabel="rows", ylabel="seconds", title=f"Time to a verified gap of {GAP:g}; a line ends where it fails")
    ax.legend()
    figure.savefig(options.out / "full_qp.png")
