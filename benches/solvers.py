"""Makes the table of adaptive solvers in docs/audit.md.

SciPy, Diffrax and torchdiffeq solve the set-ups of verdicts.py at their usual tolerances, with the
right field and with wrong ones, and each run is audited at those tolerances. A library that is not
installed is left out. Exits with 1 if a right run fails.

    python benches/solvers.py target/release/overfly
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy.integrate import solve_ivp
from scipy.special import expit, logit
from verdicts import STEPS, Field, Floats, Setup, field, setups

ROWS = 21
FAULTS = ["", "speed 1.1", "cross-entropy"]


@dataclass
class Solver:
    library: str
    method: str
    rtol: float
    atol: float
    kind: type
    solve: Callable[["Solver", Field, Floats, Floats], Floats]


def with_scipy(solver: Solver, f: Field, start: Floats, times: Floats) -> Floats:
    solution = solve_ivp(lambda _, y: f(y), (0, times[-1]), start, solver.method, times)
    return np.array(solution.y).T


def with_torchdiffeq(solver: Solver, f: Field, start: Floats, times: Floats) -> Floats:
    import torch
    from torchdiffeq import odeint

    def velocity(_: Any, y: Any) -> Any:
        return torch.from_numpy(f(y.numpy()))

    return np.array(
        odeint(velocity, torch.from_numpy(start), torch.from_numpy(times), method=solver.method)
    )


def with_diffrax(solver: Solver, f: Field, start: Floats, times: Floats) -> Floats:
    import diffrax
    import jax

    jax.config.update("jax_enable_x64", True)
    FIELDS[:] = [f]
    solution = diffrax.diffeqsolve(
        diffrax.ODETerm(called_back),
        getattr(diffrax, solver.method)(),
        np.zeros((), solver.kind),
        np.asarray(times[-1], solver.kind),
        None,
        start,
        saveat=diffrax.SaveAt(ts=list(times.astype(solver.kind))),
        stepsize_controller=diffrax.PIDController(rtol=solver.rtol, atol=solver.atol),
        throw=False,
    )
    return np.array(solution.ys)


# The field is looked up at each call, so that JAX compiles once for each size of state.
FIELDS: list[Field] = []


def called_back(_: Any, y: Any, __: Any) -> Any:
    import jax

    shape = jax.ShapeDtypeStruct(y.shape, y.dtype)
    return jax.pure_callback(lambda y: FIELDS[0](np.array(y)), shape, y)


SOLVERS = [
    *(
        Solver("scipy", method, 1e-3, 1e-6, np.float64, with_scipy)
        for method in ["RK45", "RK23", "DOP853", "LSODA", "BDF", "Radau"]
    ),
    # Diffrax has no defaults, and suggests these.
    Solver("diffrax", "Tsit5", 1e-3, 1e-6, np.float64, with_diffrax),
    Solver("diffrax", "Tsit5", 1e-3, 1e-6, np.float32, with_diffrax),
    Solver("torchdiffeq", "dopri5", 1e-7, 1e-9, np.float64, with_torchdiffeq),
    Solver("torchdiffeq", "dopri5", 1e-7, 1e-9, np.float32, with_torchdiffeq),
]


def arrays(setup: Setup, solver: Solver, chart: str, fault: str) -> dict[str, Any] | None:
    """The run in the variables that were stepped, unless it broke down."""
    in_outputs = field(setup, fault, solver.kind)
    size = len(setup.y) * setup.units

    def in_logits(state: Floats) -> Floats:
        outputs = expit(state[:size])
        velocity = in_outputs(np.concatenate([outputs, state[size:]]))
        velocity[:size] /= outputs * (1 - outputs)
        return velocity

    start: Floats = setup.start.astype(solver.kind)
    if chart == "logits":
        start[:size] = logit(start[:size])
    times = np.linspace(0, STEPS * setup.step, ROWS)
    try:
        run = solver.solve(solver, in_logits if chart == "logits" else in_outputs, start, times)
    except (np.linalg.LinAlgError, AssertionError, RuntimeError, ValueError):
        return None
    if len(run) < ROWS or not np.isfinite(run).all():
        return None
    if chart == "outputs" and np.abs(run[:, :size] - 0.5).max() > 0.5:
        return None
    upper = {"W2": run[:, None, size:]} if setup.units > 1 else {}
    return {"t": times, chart: run[:, :size].reshape(ROWS, -1, setup.units)} | upper


def main(program: str, folder: Path) -> int:
    solvers = [solver for solver in SOLVERS if find_spec(solver.library)]
    tally: Counter[tuple[str, bool, str]] = Counter()
    for setup, solver, chart, fault in product(setups(), solvers, ["outputs", "logits"], FAULTS):
        run = arrays(setup, solver, chart, fault)
        if run is None:
            continue
        np.savez(folder / "run.npz", **run)
        np.savez(folder / "data.npz", X=setup.x, y=setup.y)
        options = f"--k {setup.k} --rtol {solver.rtol} --atol {solver.atol} --format json"
        command = [program, "audit", "data.npz", "run.npz", *options.split()]
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        report = json.loads(done.stdout)
        label = f"{solver.library}, {np.dtype(solver.kind).name}"
        tally[label, not fault, report["verdict"]] += 1
        if not fault and report["verdict"] == "failed":
            print(setup.name, setup.k, label, solver.method, chart, report["checks"])
    print(
        "| Solver | Right: passed / inconclusive / failed | Wrong: failed / inconclusive / passed |"
    )
    print("|---|---|---|")
    order = ["passed", "inconclusive", "failed"]
    for label in dict.fromkeys(key[0] for key in tally):
        right = " / ".join(str(tally[label, True, verdict]) for verdict in order)
        wrong = " / ".join(str(tally[label, False, verdict]) for verdict in reversed(order))
        print(f"| {label} | {right} | {wrong} |")
    return int(any(is_right and verdict == "failed" for _, is_right, verdict in tally))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, np.errstate(all="ignore"):
        sys.exit(main(str(Path(sys.argv[1]).resolve()), Path(scratch)))
