"""Runs overfly and its fastest peers on the same inputs, checks that they agree, and prints ratios.

Start it with benches/run, which installs the peers. Each time is the least of several calls.
"""

import filecmp
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from pathlib import Path
from typing import Any

import flint
import jax
import jax.numpy as jnp
import maingopy
import numpy as np
from jax.scipy.linalg import cho_solve
from scipy.linalg import null_space
from scipy.special import expit
from sklearn.datasets import load_breast_cancer, load_digits

import overfly

Array = Any
SHAPES = [
    (5, 1, 1, 20_000),
    (150, 5, 4, 2000),
    (569, 31, 8, 200),
    (1797, 62, 16, 100),
    (20_000, 64, 16, 40),
]
K = 0.1
# Seconds of calls for each of the kernel's many timings, and those past which one call is enough.
KERNEL_PATIENCE = 0.5
KERNEL_SLOW = 2
# Up to so many entries of D, FLINT tries every recipe. Past it, only those that won at that shape.
ALL_RECIPES = 120_000


def least_time(job: Callable[[], Any], patience: float = 2, slow: float = 5) -> tuple[float, Any]:
    """At least three calls and `patience` seconds, but one call only of a job that is `slow`."""
    times: list[float] = []
    while not times or (times[0] < slow and (len(times) < 3 or sum(times) < patience)):
        result = None  # Freeing the last result is no part of the job.
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def ours(job: str, data: str, *rest: object) -> tuple[float, Any]:
    time.sleep(0.3)  # Lets the peers' thread pools go idle.
    command = [sys.argv[1], job, data, "answer.json", *map(str, rest)]
    seconds = float(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return seconds, json.loads(Path("answer.json").read_text())


def shown(seconds: float) -> str:
    factor, unit = next(
        (f, u) for f, u in [(1, "s"), (1e3, "ms"), (1e6, "µs")] if seconds * f >= 1 or f > 1e3
    )
    return f"{seconds * factor:.3g} {unit}"


def table(title: str, columns: list[str], rows: Iterator[list[str]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def against(peer: float, own: float) -> str:
    return f"{shown(peer)} ({peer / own:.3g}x)"


def quick_time(job: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    return least_time(partial(job, *arguments), KERNEL_PATIENCE, KERNEL_SLOW)


def whole_numbers(x: Array, exact: Callable[[Any], Fraction]) -> list[list[int]]:
    """The samples, with each feature that is not zero scaled to integers."""
    x = x[:, x.any(axis=0)]
    if x.dtype.kind == "i":
        return list(x.tolist())
    features = [list(map(exact, feature)) for feature in x.T.tolist()]
    scales = [math.lcm(*(value.denominator for value in feature)) for feature in features]
    return [[int(x * scale) for x, scale in zip(sample, scales)] for sample in zip(*features)]


@dataclass
class Flint:
    """FLINT's kernel, with the time of each recipe that was tried."""

    seconds: dict[str, float]
    pivots: list[int]
    # A row for each vector, over the least denominator.
    numerators: Any
    denominator: Any

    @staticmethod
    def of(samples: list[list[int]], pivots: list[int]) -> "Flint":
        """The pivots, the blocks B and C, the order of the result and its reduction are not timed."""
        free = sorted(set(range(len(samples))) - set(pivots))
        block = flint.fmpz_mat([samples[pivot] for pivot in pivots])
        rest = flint.fmpz_mat([samples[sample] for sample in free])
        is_small = len(samples) * len(pivots) <= ALL_RECIPES
        is_tall = len(free) > len(pivots)
        seconds = {}
        if is_small or is_tall:
            seconds["invert"], (solved, denominator) = quick_time(invert_and_multiply, block, rest)
        if is_small or not is_tall:
            seconds["solve"], _ = quick_time(block.transpose().solve, rest.transpose())
            rref = flint.fmpz_mat(samples).transpose().rref
            seconds["rref"], (echelon, denominator, rank) = quick_time(rref)
            assert rank == len(pivots)
            solved = flint.fmpz_mat([[echelon[row, col] for row in range(rank)] for col in free])
        common = abs(denominator)
        for entry in solved.entries():
            if entry % common:
                common = common.gcd(entry)
        common = common if denominator > 0 else -common
        return Flint(seconds, pivots, solved / -common, denominator // common)

    def best(self) -> float:
        return min(self.seconds.values())

    def ints(self) -> list[int]:
        return list(map(int, self.numerators.entries()))

    def write(self, path: str) -> None:
        head = {"version": 1, "pivots": self.pivots, "denominator": str(self.denominator)}
        with open(path, "w") as file:
            file.write(json.dumps(head)[:-1] + ', "numerators": [')
            separator = "\n"
            for vector in self.numerators.tolist():
                file.write(separator + '["' + '","'.join(map(flint.fmpz.str, vector)) + '"]')
                separator = ",\n"
            file.write("\n]}\n")


def invert_and_multiply(block: Any, rest: Any) -> tuple[Any, Any]:
    inverse, denominator = block.inv().numer_denom()
    return rest * inverse, denominator


def write_csv(path: str, samples: list[list[Any]], ending: str = "") -> None:
    Path(path).write_text("".join(",".join(map(repr, row)) + ending + "\n" for row in samples))


def read_matrix(path: str) -> Any:
    with open(path) as file:
        return flint.fmpz_mat([list(map(int, line.split(","))) for line in file])


def rust_row(own: float, sample: Any, peer: Flint) -> list[str]:
    scale, remainder = divmod(int(sample["denominator"], 16), int(peer.denominator))
    assert remainder == 0
    for index, vector in enumerate(sample["numerators"]):
        for pivot, numerator in enumerate(vector):
            assert int(numerator, 16) == scale * peer.numerators[index * sample["stride"], pivot]
    recipes = (peer.seconds.get(recipe) for recipe in ["rref", "solve", "invert"])
    return [shown(own), *(against(seconds, own) if seconds else "not run" for seconds in recipes)]


def python_row(x: Array, samples: list[list[int]], peer: Flint) -> list[str]:
    time.sleep(0.3)
    own, echelon = quick_time(lambda: overfly.kernel(x).echelon())
    array = x if x.dtype.kind == "i" else np.array(samples, object)
    loading, _ = quick_time(lambda: flint.fmpz_mat(array.tolist()))
    converting, ints = quick_time(peer.ints)
    scale, remainder = divmod(echelon.denominator, int(peer.denominator))
    assert (echelon.pivots, remainder) == (peer.pivots, 0)
    assert echelon.numerators.ravel().tolist() == [scale * numerator for numerator in ints]
    return [shown(own), against(loading + peer.best() + converting, own)]


def file_row(samples: list[list[int]], peer: Flint) -> list[str]:
    def anew(path: str, write: Callable[[], Any]) -> float:
        """Each call writes a new file: replacing one makes the system flush it."""
        times = []
        for _ in range(3):
            Path(path).unlink(missing_ok=True)
            start = time.perf_counter()
            write()
            times.append(time.perf_counter() - start)
        return min(times)

    # Cargo builds the command with the worker, one folder above it.
    command = [Path(sys.argv[1]).parents[1] / "overfly", "kernel", "data.csv", "--basis", "own"]
    own = anew("own", partial(subprocess.run, command, stdout=subprocess.DEVNULL, check=True))
    write_csv("whole.csv", samples)
    reading, _ = quick_time(read_matrix, "whole.csv")
    writing = anew("peer", partial(peer.write, "peer"))
    assert filecmp.cmp("own", "peer", shallow=False)
    size = Path("own").stat().st_size
    return [f"{size / 1e6:.3g} MB", shown(own), against(reading + peer.best() + writing, own)]


@cache
def kernel_tables() -> dict[str, list[list[str]]]:
    """The rows of all three tables, which share FLINT's solutions."""
    random = np.random.default_rng(0)
    flint.ctx.threads = os.cpu_count() or 1
    tables: dict[str, list[list[str]]] = {"rust": [], "python": [], "file": []}
    for name, x in [
        ("breast_cancer, 30 x 569", load_breast_cancer().data),
        ("digits, 64 x 1797", load_digits().data.astype(int)),
        ("16 x 100,000, four digits", random.integers(0, 10_000, (100_000, 16))),
        ("64 x 20,000, bytes", random.integers(0, 256, (20_000, 64))),
        ("200 x 2,000, bytes", random.integers(0, 256, (2000, 200))),
        ("400 x 405, bytes", random.integers(0, 256, (405, 400))),
        ("20 x 5,000, 17 digits", random.normal(size=(5000, 20))),
        ("400 x 401, bytes", random.integers(0, 256, (401, 400))),
        ("300 x 420, bytes", random.integers(0, 256, (420, 300))),
        ("100 x 103, 17 digits", random.normal(size=(103, 100))),
    ]:
        write_csv("data.csv", x.tolist(), ",0.5")
        own, sample = ours("kernel", "data.csv")
        decimals = whole_numbers(x, lambda value: Fraction(repr(value)))
        peer = Flint.of(decimals, sample["pivots"])
        tables["rust"].append([name, *rust_row(own, sample, peer)])
        tables["file"].append([name, *file_row(decimals, peer)])
        # An array holds doubles, which are other numbers than the decimals of a file.
        doubles = whole_numbers(x, Fraction)
        peer = peer if doubles == decimals else Flint.of(doubles, sample["pivots"])
        tables["python"].append([name, *python_row(x, doubles, peer)])
    return tables


def kernel_rows(name: str) -> Iterator[list[str]]:
    yield from kernel_tables()[name]


def make_network(
    samples: int, features: int, units: int
) -> tuple[Array, Array, Array, Array, float]:
    """Data, weights and a safe step. Arrays have a row for each unit; one unit is the perceptron."""
    random = np.random.default_rng(samples)
    d, p = random.normal(size=(features, samples)), random.uniform(size=samples)
    np.savez("data.npz", X=d.T, y=p)
    first = random.normal(size=(units, features)) / features**0.5
    return d, p, first, random.normal(size=units if units > 1 else 0), 1 / (samples + features)


def pulled_back(sigmoid: Any, z: Array, upper: Array, p: Array) -> tuple[Array, Array, Array]:
    """The slopes, T of (4.16), and the descent of the upper weights."""
    m = sigmoid(z)
    w = m * (1 - m)
    if len(upper) == 0:
        return w, (p - m) * w, upper
    y = sigmoid(upper @ m)
    delta = (p - y) * y * (1 - y)
    return w, upper[:, None] * delta * w, m @ delta


def observer(xp: Any, form: str, d: Array, p: Array, step: float) -> Callable[[Any], Any]:
    """One Euler step in logits, with the normal equations formed in one of two ways, or by (2.23)."""
    sigmoid, size = expit if xp is np else jax.nn.sigmoid, len(d)
    rows, cols = np.triu_indices(size)
    unpack = np.zeros((size, size), int)
    unpack[rows, cols] = unpack[cols, rows] = np.arange(len(rows))
    packed = xp.asarray(np.ascontiguousarray((d[rows] * d[cols]).T)) if form == "packed" else None
    theta = null_space(d) if form == "literal" else None

    def advance(state: Any) -> Any:
        z, upper = state
        w, t, descent = pulled_back(sigmoid, z, upper, p)
        squares = w * w
        if theta is not None:
            each = zip(z, squares)
            pull = [
                theta @ np.linalg.solve(theta.T / s @ theta, theta.T @ own) / s for own, s in each
            ]
            return z + step * (t @ (d.T @ d) - K * np.array(pull)), upper + step * descent
        if size == 1:
            c = (squares * z) @ d.T / (squares @ (d * d).T)
        else:
            gram = (
                (squares @ packed)[:, unpack] if form == "packed" else (d * squares[:, None]) @ d.T
            )
            side = ((squares * z) @ d.T)[..., None]
            solved = (
                np.linalg.solve(gram, side)
                if xp is np
                else cho_solve((jnp.linalg.cholesky(gram), True), side)
            )
            c = solved[..., 0]
        return (1 - step * K) * z + (step * (t @ d.T + K * c)) @ d, upper + step * descent

    return advance


def repeated(xp: Any, advance: Callable[[Any], Any], start: Any, steps: int) -> tuple[float, Array]:
    """The time of one step, and the state after all. JAX runs the whole loop as one compiled call."""

    def loop(state: Any) -> Any:
        if xp is jnp:
            return jax.lax.fori_loop(0, steps, lambda _, state: advance(state), state)
        for _ in range(steps):
            state = advance(state)
        return state

    run = jax.jit(loop).lower(start).compile() if xp is jnp else loop
    seconds, end = least_time(lambda: jax.block_until_ready(run(start)))
    return seconds / steps, np.concatenate([np.ravel(part) for part in end])


def save_state(name: str, first: Array, upper: Array) -> None:
    arrays: dict[str, Any] = {name: first} | ({"W2": upper[None]} if len(upper) else {})
    np.savez("state.npz", **arrays)


def observer_rows() -> Iterator[list[str]]:
    for samples, features, units, steps in SHAPES:
        d, p, first, upper, step = make_network(samples, features, units)
        z = first @ d + np.random.default_rng(0).normal(0, 0.5, (units, samples))
        save_state("logits", z.T, upper)
        own, end = ours("observer", "data.npz", "state.npz", steps, step, K)
        row = [f"{samples}, {features}, {units}", shown(own / steps)]
        for xp in [np, jnp]:
            forms = [
                repeated(xp, observer(xp, form, d, p, step), (z, upper), steps)
                for form in ["packed", "batched"]
            ]
            assert all(np.abs(state - end).max() < 1e-8 for _, state in forms)
            row.append(against(min(seconds for seconds, _ in forms), own / steps))
        literal = (
            repeated(np, observer(np, "literal", d, p, step), (z, upper), 1)[0]
            if samples < 2000
            else None
        )
        yield [*row, shown(literal) if literal else "not run"]


def descent(d: Array, p: Array, step: float, by_sample: bool) -> Callable[[Any], Any]:
    """One epoch, with the data stored by feature or by sample."""
    x = np.ascontiguousarray(d.T)

    def advance(state: Any) -> Any:
        first, upper = state
        _, t, fall = pulled_back(
            jax.nn.sigmoid, (x @ first.T).T if by_sample else first @ d, upper, p
        )
        return first + step * (t @ x), upper + step * fall

    return advance


def epoch_rows() -> Iterator[list[str]]:
    for samples, features, units, steps in SHAPES[1:]:
        d, p, first, upper, step = make_network(samples, features, units)
        save_state("W1", first, upper)
        own, end = ours("epoch", "data.npz", "state.npz", 10 * steps, step)
        own /= 10 * steps
        forms = [
            repeated(jnp, descent(d, p, step, flag), (first, upper), 10 * steps)
            for flag in [False, True]
        ]
        assert all(np.abs(state - end).max() < 1e-8 for _, state in forms)
        rate = 4 * samples * features * units / own / 1e9
        yield [
            f"{samples}, {features}, {units}",
            shown(own),
            against(min(f[0] for f in forms), own),
            f"{rate:.3g}",
        ]


class Perceptron(maingopy.MAiNGOmodel):  # type: ignore[misc]
    """E in terms of tanh and squares, whose envelopes MAiNGO knows."""

    def __init__(self, table: Array) -> None:
        super().__init__()
        self.rows = table.tolist()

    def get_variables(self) -> list[Any]:
        return [maingopy.OptimizationVariable(maingopy.Bounds(-10, 10)) for _ in self.rows[0][1:]]

    def evaluate(self, weights: list[Any]) -> Any:
        def cost(row: list[float]) -> Any:
            half_logit = sum(0.5 * a * weight for a, weight in zip(row, weights))
            return 0.125 * maingopy.sqr(maingopy.tanh(half_logit) + (1 - 2 * row[-1]))

        result = maingopy.EvaluationContainer()
        result.objective = sum(map(cost, self.rows))
        return result


def maingo(model: Perceptron) -> Any:
    solver = maingopy.MAiNGO(model)
    for option, value in [
        ("epsilonA", 1e-6),
        ("epsilonR", 1e-9),
        ("maxTime", 60),
        ("loggingDestination", 0),
    ]:
        solver.set_option(option, value)
    solver.set_option("writeResultFile", False)
    solver.solve()
    return solver


def minimum_rows() -> Iterator[list[str]]:
    random = np.random.default_rng(0)
    for weights, samples in [(3, 50), (4, 100), (5, 150)]:
        data = np.c_[random.normal(size=(samples, weights)), random.uniform(size=samples)].round(3)
        np.savetxt("data.csv", data, "%.3f", ",")
        own, found = ours("minimum", "data.csv")
        peer, solver = least_time(partial(maingo, Perceptron(data)))
        low, high = map(float, found["cost"])
        assert (
            high - low <= 1e-6
            and solver.get_final_LBD() <= high + 1e-9
            and low <= solver.get_objective_value()
        )
        finished = solver.get_final_abs_gap() <= 1.001e-6
        yield [
            f"{weights} x {samples}",
            shown(own),
            ("" if finished else "unfinished after ") + against(peer, own),
        ]


if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)
    tables: list[tuple[str, str, list[str], Iterator[list[str]]]] = [
        (
            "kernel",
            "Exact kernel, to big integers in Rust (not run: far behind on a smaller such shape)",
            ["n x N", "overfly", "FLINT `rref`", "FLINT `solve`", "FLINT, invert and multiply"],
            kernel_rows("rust"),
        ),
        (
            "kernel",
            "Exact kernel, from an array to Python's integers",
            ["n x N", "overfly", "FLINT's best"],
            kernel_rows("python"),
        ),
        (
            "kernel",
            "Exact kernel, from a CSV file to the basis file",
            ["n x N", "file", "overfly", "FLINT's best"],
            kernel_rows("file"),
        ),
        (
            "observer",
            "One Euler step of the observer",
            ["N, n, units", "overfly", "NumPy", "JAX", "(2.23) as printed"],
            observer_rows(),
        ),
        (
            "epoch",
            "One epoch of backpropagation",
            ["N, n, units", "overfly", "JAX", "our GFLOP/s"],
            epoch_rows(),
        ),
        (
            "minimum",
            "Certified global minimum",
            ["weights x samples", "overfly", "MAiNGO"],
            minimum_rows(),
        ),
    ]
    if unknown := set(sys.argv[2:]) - {job for job, *_ in tables}:
        sys.exit(f"unknown jobs: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for job, title, columns, rows in tables:
            if job in sys.argv[2:] or not sys.argv[2:]:
                table(title, columns, rows)
