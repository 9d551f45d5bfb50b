"""Times every job on a small input, a usual one and one ten times larger.

    benches/run breadth [WORD]    runs the rows whose name has WORD

The command is timed as a whole process at each size, and then as a call from Rust and from Python at
the usual size.
"""

import ast
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import overfly

Array = Any
RANDOM = np.random.default_rng(1)


def write(x: Array, form: str = "%.4f", classes: int = 0) -> None:
    y = RANDOM.integers(0, classes, len(x)) if classes else RANDOM.uniform(size=len(x)).round(3)
    np.savetxt("data.csv", np.c_[x, y], [form] * x.shape[1] + ["%g"], ",")


def normal(samples: int, features: int, form: str = "%.4f") -> None:
    write(RANDOM.normal(size=(samples, features)), form)


def classes(samples: int, features: int, count: int) -> None:
    """Classes that a noisy linear rule gives, so that they can be learnt but not separated."""
    x = RANDOM.normal(size=(samples, features))
    scores = x @ RANDOM.normal(size=(features, count)) / features**0.5
    y = (scores + RANDOM.gumbel(size=scores.shape)).argmax(1)
    np.savetxt("data.csv", np.c_[x, y], ["%.4f"] * features + ["%d"], ",")


def descent(steps: int) -> None:
    """A run of minibatch descent on softmax regression, in single precision."""
    classes(2000, 64, 10)
    table = np.loadtxt("data.csv", np.float32, delimiter=",")
    x, y = table[:, :-1], np.eye(10, dtype=np.float32)[table[:, -1].astype(int)]
    batches = RANDOM.integers(0, len(x), (steps, 32))
    weights = np.zeros((steps + 1, 10, 64), np.float32)
    for step, batch in enumerate(batches):
        powers = np.exp(x[batch] @ weights[step].T)
        misses = powers / powers.sum(1, keepdims=True) - y[batch]
        weights[step + 1] = weights[step] - np.float32(0.01 / 32) * (misses.T @ x[batch])
    np.savez("a.npz", W1=weights, batches=batches)


def duplicates(samples: int) -> None:
    write(RANDOM.normal(size=(40, 60))[RANDOM.integers(0, 40, samples)])


def saturated(samples: int) -> None:
    normal(samples, 30)
    np.savez("state.npz", logits=300 * RANDOM.normal(size=samples))


def images(samples: int) -> None:
    """784 bytes a row: a blank border, rare pixels beside it, and some that are sums of others."""
    density = np.minimum(0.6, 10 ** RANDOM.uniform(-4.3, 1, 784)) * (
        RANDOM.uniform(size=784) > 0.08
    )
    x = RANDOM.integers(1, 128, (samples, 784)) * (RANDOM.uniform(size=(samples, 784)) < density)
    x[:, -6:] = x[:, 100:106] + x[:, 200:206]
    write(x, "%d", 10)


def after(command: str, make: Callable[[int], None]) -> Callable[[int], None]:
    def both(size: int) -> None:
        make(size)
        run(command.format(size))

    return both


# A child inherits its parent's peak memory, so a small interpreter starts the command.
MEASURE = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
seconds, code = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
print(f"{seconds:.2g} s, {usage.ru_maxrss >> 10} MB" + f", exit {code}" * (code != 0), end="")
"""


def run(command: str) -> str:
    """The time and the peak memory of the process."""
    line = [sys.executable, "-c", MEASURE, sys.argv[1], *command.split()]
    return subprocess.run(line, stdout=subprocess.PIPE, text=True, check=True).stdout


def call_of(command: str) -> tuple[list[str], dict[str, str]]:
    """The command with its paths, and its options as keywords."""
    start, *options = command.split(" --")
    pairs = (option.partition(" ") for option in options)
    return start.split(), {name.replace("-", "_"): text or "True" for name, _, text in pairs}


def from_rust(command: str) -> str:
    words, keywords = call_of(command)
    line = [sys.argv[2], *words, *(f"{name}={text}" for name, text in keywords.items())]
    return f"{float(subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout):.2g} s"


def literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def from_python(command: str) -> str:
    (name, *paths), keywords = call_of(command)
    options = {keyword: literal(text) for keyword, text in keywords.items()}
    start = time.perf_counter()
    getattr(overfly, name)(*paths, progress=False, **options)
    return f"{time.perf_counter() - start:.2g} s"


CLASSIFIER = "--bias --hidden 32,16 --loss cross-entropy"
SCHEME = "--k 1 --method rk4 --chart logits --step 0.0002"
ROWS: list[tuple[str, list[int], Callable[[int], None], str]] = [
    ("verify, N x 40", [100, 5000, 50_000], lambda n: normal(n, 40), "verify data.csv --out a.html"),
    ("verify, N x 784 bytes", [600, 6000, 60_000], images, "verify data.csv"),
    ("verify, N x 20, 17 digits", [100, 5000, 50_000], lambda n: normal(n, 20, "%.17g"), "verify data.csv --standardize --bias"),
    ("verify, N x 60, 40 distinct", [100, 5000, 50_000], duplicates, "verify data.csv"),
    ("verify, 500 x 20, width W", [4, 40, 400], lambda _: normal(500, 20), "verify data.csv --bias --hidden {0},{0},{0},{0}"),
    ("verify, N x 64, ReLU, 10 classes", [200, 2000, 20_000], lambda n: classes(n, 64, 10), f"verify data.csv {CLASSIFIER} --activation relu"),
    ("verify, N x 64, tanh, weight decay", [200, 2000, 20_000], lambda n: classes(n, 64, 10), f"verify data.csv {CLASSIFIER} --activation tanh --weight-decay 0.001"),
    ("kernel, N x 784 bytes", [600, 6000, 60_000], images, "kernel data.csv"),
    ("kernel --basis, N x 20, 17 digits", [100, 5000, 50_000], lambda n: normal(n, 20, "%.17g"), "kernel data.csv --basis a.json"),
    ("kernel --basis, (n + 5) x n", [4, 40, 400], lambda n: normal(n + 5, n), "kernel data.csv --basis a.json"),
    ("kernel, 100 x n", [200, 2000, 20_000], lambda n: normal(100, n), "kernel data.csv"),
    ("simulate --save, N x 30", [100, 1000, 10_000], lambda n: normal(n, 30), "simulate data.csv --hidden 4 --k 1 --method rk4 --save a.npz"),
    ("simulate, saturated, N x 30", [100, 1000, 10_000], saturated, "simulate data.csv --init state.npz --k 1 --method euler"),
    ("simulate, N x 64, tanh, 10 classes", [200, 2000, 20_000], lambda n: classes(n, 64, 10), f"simulate data.csv {CLASSIFIER} --activation tanh --until 100"),
    ("audit, T steps of SGD, 64 x 10", [100, 10_000, 100_000], descent, "audit data.csv a.npz --loss cross-entropy --lr 0.01"),
    ("audit, T states of 569 x 30", [100, 10_000, 100_000], after(f"simulate data.csv {SCHEME} --steps {{}} --save a.npz", lambda _: normal(569, 30)), f"audit data.csv a.npz {SCHEME} --out a.html"),
    ("drift, N x 20", [20, 1000, 10_000], lambda n: normal(n, 20), "drift data.csv --k 1"),
    ("drift, N x 20, softplus, bce", [20, 1000, 10_000], lambda n: classes(n, 20, 2), "drift data.csv --k 1 --hidden 4 --activation softplus --loss bce"),
    ("minima, N x 64, bce", [200, 2000, 20_000], lambda n: classes(n, 64, 2), "minima data.csv --bias --loss bce"),
    ("minima, N x 1", [20, 2000, 20_000], lambda n: normal(n, 1), "minima data.csv --certificate a.json"),
    ("minima, N x 3", [20, 2000, 20_000], lambda n: normal(n, 3), "minima data.csv"),
    ("minima --all, N x 2", [20, 200, 2000], lambda n: normal(n, 2), "minima data.csv --all --out a.html"),
    ("check, N x 1", [20, 200, 2000], after("minima data.csv --certificate a.json", lambda n: normal(n, 1)), "check a.json"),
    ("check, N x 3", [20, 200, 2000], after("minima data.csv --certificate a.json", lambda n: normal(n, 3)), "check a.json"),
    ("train, N x 30", [100, 5000, 50_000], lambda n: normal(n, 30), "train data.csv --hidden 16 --bias --method overfly --save a.npz"),
    ("train, N x 64, ReLU, 10 classes", [200, 2000, 20_000], lambda n: classes(n, 64, 10), f"train data.csv {CLASSIFIER} --activation relu --epochs 1000"),
    ("compare, N x 5", [10, 100, 1000], lambda n: normal(n, 5), "compare data.csv --hidden 4 --bias --starts 20"),
    ("plateau, N x 30", [100, 5000, 50_000], after("train data.csv --hidden 8 --epochs 1 --save a.npz", lambda n: normal(n, 30)), "plateau data.csv --init a.npz --radius 0.2"),
]  # fmt: skip


def cells(sizes: list[int], make: Callable[[int], None], command: str) -> list[str]:
    processes: list[str] = []
    calls: list[str] = []
    for size in sizes:
        make(size)
        line = command.format(size)
        processes.append(run(line))
        if size == sizes[1]:
            calls = [from_rust(line), from_python(line)]
    return [" / ".join(map(str, sizes)), *processes, *calls]


if __name__ == "__main__":
    sys.argv[1:3] = [str(Path(program).resolve()) for program in sys.argv[1:3]]
    columns = "Job and input | Sizes | Small | Usual | Ten times larger | Rust | Python"
    print(f"\nEvery job\n\n| {columns} |\n{'|---' * 7}|")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name, sizes, make, command in ROWS:
            if "".join(sys.argv[3:]) in name:
                print(f"| {name} | {' | '.join(cells(sizes, make, command))} |", flush=True)
