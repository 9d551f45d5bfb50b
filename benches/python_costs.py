"""What the Python package costs: a call against the same job in Rust, and the Recorder in a loop.

python benches/python_costs.py target/release/overfly

The package and the command must be built alike. Each figure is the least of several tries, which
alternate between the two sides.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import overfly

TRIES = 7
STEPS = 400


@dataclass
class Job:
    command: str
    samples: int
    features: int
    options: dict[str, Any]


@dataclass
class Loop:
    widths: list[int]
    batch: int
    optimizer: Callable[..., torch.optim.Optimizer]
    # Without a loader a step is as quick as PyTorch gets, which is the worst case for the Recorder.
    has_loader: bool


JOBS = [
    Job("verify", 150, 4, {"hidden": 6}),
    Job("verify", 2000, 50, {"hidden": 16}),
    Job("kernel", 10_000, 100, {}),
    Job("train", 1000, 20, {"hidden": 16, "epochs": 300}),
    Job("simulate", 1000, 20, {"hidden": 8, "steps": 300}),
    Job("audit", 1000, 20, {"method": "rk4"}),
]
LOOPS = [
    Loop(widths, batch, optimizer, has_loader)
    for widths, batch in [([4, 8, 3], 16), ([64, 64, 32, 10], 32), ([784, 128, 10], 64)]
    for optimizer in (torch.optim.SGD, torch.optim.Adam)
    for has_loader in (True, False)
]


def least(one: Callable[[], float], other: Callable[[], float]) -> tuple[float, float]:
    ones, others = zip(*((one(), other()) for _ in range(TRIES)), strict=True)
    return min(ones), min(others)


def compare_call(binary: str, job: Job, folder: Path) -> None:
    random = np.random.default_rng(0)
    X = random.normal(size=(job.samples, job.features)).astype(np.float32)
    y = random.uniform(size=job.samples)
    np.savez(folder / "data.npz", X=X, y=y)
    inputs: list[Any] = [X, y]
    words = [binary, job.command, str(folder / "data.npz")]
    if job.command == "audit":
        run = overfly.simulate(X, y, hidden=8, steps=300, states=True, save=folder / "run.npz")
        inputs.append(run.arrays)
        words.append(str(folder / "run.npz"))
    words += [f"--{name}={value}" for name, value in job.options.items()]

    def rust() -> float:
        """By its own clock, which leaves out the start of the process and the rendering."""
        done = subprocess.run(
            [*words, "--timings", "--format=json"], capture_output=True, check=False
        )
        return float(sum(json.loads(done.stdout)["timings"].values()))

    def python() -> float:
        start = time.perf_counter()
        getattr(overfly, job.command)(*inputs, progress=False, **job.options)
        return time.perf_counter() - start

    base, own = least(rust, python)
    size = f"{job.samples} x {job.features}"
    print(
        f"| `{job.command}` | {size} | {base * 1e3:.1f} | {own * 1e3:.1f} | {own / base - 1:+.1%} |"
    )


def seconds_per_step(loop: Loop, records: bool) -> float:
    torch.manual_seed(0)
    layers = [layer for pair in pairwise(loop.widths) for layer in (nn.Linear(*pair), nn.ReLU())]
    model = nn.Sequential(*layers[:-1])
    optimizer = loop.optimizer(model.parameters(), lr=0.01)
    loss = nn.CrossEntropyLoss()
    epochs = 4
    samples = loop.batch * STEPS // epochs
    data = TensorDataset(
        torch.randn(samples, loop.widths[0]), torch.arange(samples) % loop.widths[-1]
    )
    loader = DataLoader(data, loop.batch, shuffle=True)
    run = overfly.torch.Recorder(model, optimizer, loss) if records else None
    start = time.perf_counter()
    for _ in range(epochs):
        sliced = (data[batch] for batch in torch.randperm(samples).split(loop.batch))
        for x, y in loader if loop.has_loader else sliced:
            optimizer.zero_grad()
            loss(model(x), y).backward()
            optimizer.step()
            if run:
                run.step(x, y)
    return (time.perf_counter() - start) / STEPS


def compare_loop(loop: Loop) -> None:
    base, own = least(partial(seconds_per_step, loop, False), partial(seconds_per_step, loop, True))
    network = "-".join(map(str, loop.widths))
    source = "DataLoader" if loop.has_loader else "slices"
    setup = f"{network}, batches of {loop.batch} | {loop.optimizer.__name__} | {source}"
    print(f"| {setup} | {base * 1e6:.0f} | {own * 1e6:.0f} | {own / base - 1:+.1%} |")


def main() -> None:
    print("| Call | Data | Rust, ms | Python, ms | More |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for job in JOBS:
            compare_call(sys.argv[1], job, Path(folder))
    print("\n| Network | Optimiser | Batches from | A step, µs | Recorded | More |")
    print("|---|---|---|---|---|---|")
    for loop in LOOPS:
        compare_loop(loop)


if __name__ == "__main__":
    main()
