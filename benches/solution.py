"""Time to solution: overfly against SciPy, Diffrax and CVODE, at equal error.

    benches/run solution                     eight cases that cover every factor, in a few minutes
    benches/run solution raw wine            every case with all these words, and no limit on the whole
    benches/run solution all

The words are iris, wine, breast_cancer, digits; raw, standardised; perceptron, hidden; gradient,
observer. Each solver runs down a ladder of tolerances, and its time at an error is interpolated.
"""

import json
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import diffrax
import jax
import jax.numpy as jnp
import numpy as np
from scipy.integrate import solve_ivp
from scipy.special import expit
from sklearn import datasets
from sksundae.cvode import CVODE

Array = Any
Solve = Callable[[float, float], Array]

ERRORS = [1e-5, 1e-8]
TOLERANCES = [10.0**-power for power in range(3, 13)]
REFERENCE_TOLERANCE = 1e-12
HIDDEN_UNITS = 4
# Seconds: for one run of a peer, for the reference, and for all the usual cases.
RUN_LIMIT = 1.5
REFERENCE_LIMIT = 20
WHOLE_LIMIT = 400
# A peer is given up once a run takes this many times the best peer's time at the smallest error.
HOPELESS = 1.5
# Long enough to train, for raw and for standardised features.
HORIZONS = {"iris": (1000, 100), "wine": (10, 100), "breast_cancer": (1, 10), "digits": (1, 1)}
USUAL = [
    ("iris", "raw", "perceptron", "gradient"),
    ("iris", "standardised", "hidden", "observer"),
    ("wine", "raw", "perceptron", "observer"),
    ("wine", "standardised", "hidden", "gradient"),
    ("breast_cancer", "raw", "perceptron", "gradient"),
    ("digits", "standardised", "perceptron", "gradient"),
    ("breast_cancer", "standardised", "perceptron", "observer"),
    ("digits", "raw", "hidden", "gradient"),
]


class Run(NamedTuple):
    seconds: float
    error: float


@dataclass
class Flow:
    """The flow in weights, which is the peers' best form: z = X D + ζ e^(-kt)."""

    d: Array
    p: Array
    units: int
    start: Array
    offset: Array
    k: float
    until: float

    def __post_init__(self) -> None:
        basis, triangle = np.linalg.qr(self.d.T)
        self.basis = np.ascontiguousarray(basis.T)
        self.lift = np.linalg.inv(triangle)
        self.first = self.units * len(self.d)
        scales = 1 / (len(self.d) * np.abs(self.d).max(1))
        self.scales = np.r_[np.tile(scales, self.units), np.ones(len(self.start) - self.first)]

    def logits(self, xp: Any, t: Any, weights: Array) -> Array:
        z = weights[: self.first].reshape(self.units, -1) @ self.d
        return z + xp.exp(-self.k * t) * self.offset if self.k else z

    def state(self, t: float, weights: Array) -> Array:
        return np.r_[self.logits(np, t, weights).ravel(), weights[self.first :]]

    def fit(self, xp: Any, t: Any, w: Array) -> tuple[Array, Array]:
        """The normal equations of (2.23) in an orthonormal basis, and their solution."""
        weighted = self.basis * (w * w)[:, None]
        gram = weighted @ self.basis.T
        side = weighted @ (xp.exp(-self.k * t) * self.offset)[..., None]
        return gram, xp.linalg.solve(gram, side)[..., 0]

    def velocity(self, xp: Any, t: Any, weights: Array) -> Array:
        sigmoid = expit if xp is np else jax.nn.sigmoid
        upper = weights[self.first :]
        m = sigmoid(self.logits(xp, t, weights))
        w = m * (1 - m)
        y = sigmoid(upper @ m) if len(upper) else m[0]
        delta = (self.p - y) * y * (1 - y)
        first = (upper[:, None] * delta * w if len(upper) else delta[None]) @ self.d.T
        if self.k:
            first = first + self.k * self.fit(xp, t, w)[1] @ self.lift.T
        return xp.concatenate([first.ravel(), m @ delta]) if len(upper) else first[0]

    def jacobian(self, t: float, weights: Array) -> Array:
        d, upper = self.d, weights[self.first :]
        m = expit(self.logits(np, t, weights))
        w = m * (1 - m)
        y = expit(upper @ m) if len(upper) else m[0]
        slope = y * (1 - y)
        delta = (self.p - y) * slope
        # The derivatives of the output's logit, with a row for each weight.
        a = np.vstack([*(d * row for row in upper[:, None] * w), m]) if len(upper) else d
        jacobian = (a * (delta * (1 - 2 * y) - slope * slope)) @ a.T
        if self.k:
            gram, fitted = self.fit(np, t, w)
            left = np.exp(-self.k * t) * self.offset - fitted @ self.basis
        for unit in range(self.units):
            own = slice(unit * len(d), (unit + 1) * len(d))
            bend = w[unit] * (1 - 2 * m[unit])
            if len(upper):
                jacobian[own, own] += (d * (delta * upper[unit] * bend)) @ d.T
                mixed = d @ (delta * w[unit])
                jacobian[own, self.first + unit] += mixed
                jacobian[self.first + unit, own] += mixed
            if self.k:
                moved = (self.basis * (2 * w[unit] * bend * left[unit])) @ d.T
                jacobian[own, own] += self.k * self.lift @ np.linalg.solve(gram[unit], moved)
        return jacobian

    def check_jacobian(self) -> None:
        nudge = 1e-5 * self.scales * np.random.default_rng(0).normal(size=len(self.start))
        ends = [self.velocity(np, 0, self.start + sign * nudge) for sign in (1, -1)]
        expected = (ends[0] - ends[1]) / 2
        miss = self.jacobian(0, self.start) @ nudge - expected
        assert np.abs(miss).max() <= 1e-6 * np.abs(expected).max()


def make_flow(data: str, scaling: str, network: str, system: str) -> Flow:
    x, labels = getattr(datasets, f"load_{data}")(return_X_y=True)
    x = x[:, x.std(0) > 0]
    x = (x - x.mean(0)) / x.std(0) if scaling == "standardised" else x
    d = np.ascontiguousarray(np.c_[x, np.ones(len(x))].T)
    units = HIDDEN_UNITS if network == "hidden" else 1
    random = np.random.default_rng(0)
    first = random.normal(size=(units, len(d))) / np.abs(d).max(1)
    first *= 2 / np.abs(first @ d).max()
    start = np.r_[first.ravel(), random.normal(size=units if units > 1 else 0)]
    until = HORIZONS[data][scaling == "standardised"]
    k = 10 / until if system == "observer" else 0
    offset = random.normal(0, 0.5 if k else 0, (units, len(x)))
    return Flow(d, 1.0 * (labels > labels.max() / 2), units, start, offset, k, until)


def limited(flow: Flow, seconds: float) -> Callable[[float, Array], Array]:
    deadline = time.perf_counter() + seconds

    def velocity(t: float, weights: Array) -> Array:
        if time.perf_counter() > deadline:
            raise TimeoutError
        return flow.velocity(np, t, weights)

    return velocity


def scipy_solver(method: str, flow: Flow) -> Solve:
    def solve(tolerance: float, seconds: float) -> Array:
        options = {} if method == "DOP853" else {"jac": flow.jacobian}
        solution = solve_ivp(
            limited(flow, seconds), (0, flow.until), flow.start, method, [flow.until],
            rtol=tolerance, atol=tolerance * flow.scales, **options,
        )  # fmt: skip
        return solution.y[:, -1] if solution.success else None

    return solve


def cvode_solver(flow: Flow) -> Solve:
    def jacobian(t: float, weights: Array, _: Array, out: Array) -> None:
        out[:] = flow.jacobian(t, weights)

    def solve(tolerance: float, seconds: float) -> Array:
        deadline = time.perf_counter() + seconds

        # An exception must not cross the C library, so a late run is ended by NaN.
        def velocity(t: float, weights: Array, out: Array) -> None:
            out[:] = flow.velocity(np, t, weights) if time.perf_counter() < deadline else np.nan

        solver = CVODE(
            velocity, rtol=tolerance, atol=tolerance * flow.scales, jacfn=jacobian,
            max_num_steps=10**6,
        )  # fmt: skip
        solver.init_step(0, flow.start)
        solution = solver.step(flow.until)
        return solution.y if solution.success else None

    return solve


def diffrax_solver(method: Any, products_per_step: int, flow: Flow) -> Solve:
    """Compiled once, for any tolerance. It cannot be stopped, so it gets about 1e10 multiplications."""

    def run(tolerance: Array) -> Array:
        solution = diffrax.diffeqsolve(
            diffrax.ODETerm(lambda t, y, _: flow.velocity(jnp, t, y * flow.scales) / flow.scales),
            method(), 0.0, float(flow.until), None, flow.start / flow.scales,
            stepsize_controller=diffrax.PIDController(rtol=tolerance, atol=tolerance),
            max_steps=int(1e10 / (products_per_step * len(flow.start) * len(flow.p))), throw=False,
        )  # fmt: skip
        return jnp.where(solution.result == diffrax.RESULTS.successful, solution.ys[0], jnp.nan)

    compiled = jax.jit(run).lower(np.float64(1)).compile()
    return lambda tolerance, _: np.array(compiled(np.float64(tolerance))) * flow.scales


def peers(flow: Flow) -> Iterator[tuple[str, Solve]]:
    yield "CVODE", cvode_solver(flow)
    yield "LSODA", scipy_solver("LSODA", flow)
    yield "Tsit5", diffrax_solver(diffrax.Tsit5, 50, flow)
    yield "Kvaerno5", diffrax_solver(diffrax.Kvaerno5, 200 + 2 * len(flow.start), flow)
    for method in ["DOP853", "BDF", "Radau"]:
        yield method, scipy_solver(method, flow)


def end_state(flow: Flow, solve: Solve, tolerance: float, seconds: float) -> Array:
    """Logits and upper weights, or None if the run fails or takes too long."""
    try:
        weights = solve(tolerance, seconds)
    except (TimeoutError, np.linalg.LinAlgError, RuntimeError, ValueError):
        return None
    is_sound = weights is not None and np.isfinite(weights).all()
    return flow.state(flow.until, weights) if is_sound else None


def error(state: Array, reference: Array) -> float:
    return float((np.abs(state - reference) / (1 + np.abs(reference))).max())


def ladder(flow: Flow, solve: Solve, reference: Array, seconds: float) -> list[Run]:
    runs: list[Run] = []
    for tolerance in TOLERANCES:
        times: list[float] = []
        while len(times) < 3 and sum(times) < 0.05:
            start = time.perf_counter()
            state = end_state(flow, solve, tolerance, seconds)
            times.append(time.perf_counter() - start)
        if state is not None:
            runs.append(Run(min(times), error(state, reference)))
        if min(times) > seconds or (runs and runs[-1].error <= min(ERRORS)):
            break
    return runs


def time_at(runs: list[Run], wanted: float) -> float:
    """Between the first run that is good enough and the one before, on logarithmic scales."""
    for index, run in enumerate(runs):
        if run.error <= wanted:
            if index == 0 or run.error == 0:
                return run.seconds
            before = runs[index - 1]
            share = np.log(before.error / wanted) / np.log(before.error / run.error)
            return min(run.seconds, float(before.seconds * (run.seconds / before.seconds) ** share))
    return float("inf")


def ours(worker: str, flow: Flow) -> list[Any]:
    """The seconds and the end state at each tolerance."""
    with tempfile.TemporaryDirectory() as folder:
        arrays: dict[str, Any] = {"logits": flow.logits(np, 0, flow.start).T}
        if flow.units > 1:
            arrays["W2"] = flow.start[None, flow.first :]
        np.savez(Path(folder, "state.npz"), **arrays)
        np.savez(Path(folder, "data.npz"), X=flow.d.T, y=flow.p)
        numbers = map(str, [flow.until, flow.k, *TOLERANCES[:-1]])
        command = [worker, "solution", "data.npz", "answer.json", "state.npz", *numbers]
        subprocess.run(command, cwd=folder, check=True)
        return list(json.loads(Path(folder, "answer.json").read_text()))


def shown(seconds: float) -> str:
    return f"{1e3 * seconds:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def cells(worker: str, flow: Flow, deadline: float) -> list[str]:
    flow.check_jacobian()
    own = ours(worker, flow)
    reference = end_state(flow, scipy_solver("LSODA", flow), REFERENCE_TOLERANCE, REFERENCE_LIMIT)
    if reference is None:
        return ["no reference", "-"] * len(ERRORS)
    own_runs = [Run(run["seconds"], error(np.array(run["state"]), reference)) for run in own]
    ladders: dict[str, list[Run]] = {}
    for name, solve in peers(flow):
        if time.perf_counter() > deadline:
            return ["out of time", "-"] * len(ERRORS)
        best = min((time_at(runs, min(ERRORS)) for runs in ladders.values()), default=np.inf)
        ladders[name] = ladder(flow, solve, reference, min(RUN_LIMIT, HOPELESS * best))
    row = []
    for wanted in ERRORS:
        seconds = time_at(own_runs, wanted)
        peer, name = min((time_at(runs, wanted), name) for name, runs in ladders.items())
        against = f"{name}, {shown(peer)} ({peer / seconds:.2g}x)"
        row.append(shown(seconds) if np.isfinite(seconds) else "not reached")
        row.append(against if np.isfinite(peer) else f"none within {RUN_LIMIT} s")
    return row


def main(worker: str, words: list[str]) -> None:
    factors = [["raw", "standardised"], ["perceptron", "hidden"], ["gradient", "observer"]]
    every = product(HORIZONS, *factors)
    cases = [case for case in every if set(words) <= {*case, "all"}] if words else USUAL
    if not cases:
        sys.exit(f"no case has all of these words: {' '.join(words)}")
    deadline = time.perf_counter() + (np.inf if words else WHOLE_LIMIT)
    columns = [f"{who}, {wanted:.0e}" for wanted in ERRORS for who in ("overfly", "best peer")]
    print(f"\nTime to solution\n\n| Case | T | {' | '.join(columns)} |\n{'|---' * 6}|")
    for case in cases:
        flow = make_flow(*case)
        is_late = time.perf_counter() > deadline
        row = ["out of time", "-"] * len(ERRORS) if is_late else cells(worker, flow, deadline)
        print(f"| {' '.join(case)} | {flow.until} | {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)
    warnings.simplefilter("ignore")
    main(str(Path(sys.argv[1]).resolve()), sys.argv[2:])
