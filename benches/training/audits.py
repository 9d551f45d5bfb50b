"""Makes the tables of docs/replay.md: audits runs of PyTorch and optax, right ones and ones with a planted fault.

Exits with 1 if a right run does not pass, a fault does not fail at its first step, or a cause is not the planted one.

    python benches/training/audits.py target/release/overfly [right] [faults] [undeclared] [gaps] [speed]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import with_optax
import with_torch
from setups import ACTIVATIONS, LOSSES, OPTIMISERS, Array, Setup
from with_torch import LATE

SGD, MOMENTUM, NESTEROV, ADAM, TUNED_ADAM, ADAMW = OPTIMISERS


@dataclass
class Auditor:
    command: str
    folder: Path
    problems: int = 0

    def save(self, setup: Setup, layers: dict[str, Array]) -> None:
        features, labels = setup.samples()
        np.savez(self.folder / "data.npz", X=features, y=labels)
        np.savez(self.folder / "run.npz", **setup.arrays(layers))

    def arguments(self, options: list[str]) -> list[str]:
        return [
            self.command,
            "audit",
            str(self.folder / "data.npz"),
            str(self.folder / "run.npz"),
            *options,
        ]

    def audit(self, options: list[str]) -> tuple[str, dict[str, Any]]:
        """The verdict, and each check by its id."""
        done = subprocess.run(
            [*self.arguments(options), "--format", "json"], capture_output=True, check=False
        )
        if done.returncode == 2:
            sys.exit(f"{options}: {done.stderr.decode()}")
        report = json.loads(done.stdout)
        return report["verdict"], {check["id"]: check for check in report["checks"]}

    def expect(self, holds: bool, what: object, checks: dict[str, Any]) -> None:
        if not holds:
            self.problems += 1
            print(
                what,
                *(f"  {own['verdict']} {own['id']}: {own['detail']}" for own in checks.values()),
                sep="\n",
            )


def setups() -> Iterator[Setup]:
    """Every activation, loss and optimiser in both precisions, with the other choices drawn at random."""
    choices = product(ACTIVATIONS, LOSSES, OPTIMISERS, ["float32", "float64"])
    for seed, (activation, loss, optimiser, dtype) in enumerate(choices):
        random = np.random.default_rng(seed)
        is_squared = loss in ("half-sse", "mse")
        data = str(
            random.choice(["iris", "wine", "breast_cancer", "digits"] + ["diabetes"] * is_squared)
        )
        summed = loss != "half-sse" and random.random() < 0.2
        batch = [None, 8, 32, 100][random.integers(4)]
        if optimiser.name == "sgd" and (summed or loss == "half-sse"):
            optimiser = replace(optimiser, lr=optimiser.lr / (batch or 2000) / 4)
        hidden = [(12,), (16, 8), (10, 10, 10)][random.integers(3)]
        identity_output = is_squared and random.random() < 0.5
        yield Setup(
            data,
            hidden,
            activation,
            loss,
            identity_output,
            summed,
            optimiser,
            batch,
            100,
            dtype,
            seed,
        )


def right(auditor: Auditor) -> None:
    print(
        "| Library | Precision | Passed | Inconclusive | Failed | Most of a limit used | Median share of lr resolved |"
    )
    print("|---|---|---|---|---|---|---|")
    for library, dtype in product(["PyTorch", "optax"], ["float32", "float64"]):
        verdicts: Counter[str] = Counter()
        used = 0.0
        resolutions = []
        for setup in (setup for setup in setups() if setup.dtype == dtype):
            auditor.save(
                setup,
                with_torch.train(setup).layers if library == "PyTorch" else with_optax.train(setup),
            )
            verdict, checks = auditor.audit(setup.options())
            auditor.expect(verdict == "passed", (library, setup), checks)
            verdicts[verdict] += 1
            used = max(
                [used]
                + [
                    own["value"] / own["limit"]
                    for own in (checks["dynamics"], checks["laws"])
                    if "limit" in own
                ]
            )
            resolutions.append(checks["dynamics"]["rate_resolution"])
        counts = " | ".join(
            str(verdicts[verdict]) for verdict in ["passed", "inconclusive", "failed"]
        )
        print(
            f"| {library} | {dtype} | {counts} | {used:.2f} | {np.median(resolutions):.0e} |",
            flush=True,
        )


@dataclass
class Fault:
    name: str
    declared: Setup
    cause: str | None
    step: int = 1
    bug: str = ""
    actual: dict[str, Any] | None = None
    actual_optimiser: dict[str, Any] | None = None


def faults() -> list[Fault]:
    sgd = Setup()
    momentum = Setup(optimiser=MOMENTUM)
    adam = Setup(optimiser=ADAM)
    adamw = Setup(optimiser=ADAMW)
    regression = Setup("diabetes", loss="mse", identity_output=True, optimiser=MOMENTUM)
    return [
        Fault("Learning rate 1% high, SGD", sgd, "speed", actual_optimiser={"lr": 0.0505}),
        Fault("Learning rate 1% low, Adam", adam, "speed", actual_optimiser={"lr": 0.00297}),
        Fault("Learning rate halved late", adam, "speed", LATE, "rate halved"),
        Fault("Gradient ascent", sgd, "speed", bug="ascent"),
        Fault("No `zero_grad`, SGD", sgd, "accumulated-gradient", 2, "no zero_grad"),
        Fault("No `zero_grad`, Adam", adam, "accumulated-gradient", 2, "no zero_grad"),
        Fault("No `step`", adam, "frozen", bug="no step"),
        Fault("A frozen bias", momentum, "frozen-tensor", bug="frozen bias"),
        Fault("No momentum", momentum, "momentum", 2, actual_optimiser={"momentum": 0.0}),
        Fault(
            "Momentum 0.89 for 0.9", momentum, "momentum", 2, actual_optimiser={"momentum": 0.89}
        ),
        Fault("Nesterov's momentum", momentum, "momentum", actual_optimiser={"nesterov": True}),
        Fault("β₂ = 0.9 for 0.999", adam, "momentum", 2, actual_optimiser={"betas": (0.9, 0.9)}),
        Fault("No weight decay", momentum, "weight-decay", actual_optimiser={"decay": 0.0}),
        Fault("Undeclared weight decay", adam, "weight-decay", actual_optimiser={"decay": 5e-4}),
        Fault("Undeclared clipping", momentum, "clipping", actual_optimiser={"clip": 0.02}),
        Fault(
            "No clipping",
            sgd.with_optimiser(clip=0.02),
            "clipping",
            actual_optimiser={"clip": None},
        ),
        Fault("Adam for AdamW", adamw, "model", actual_optimiser={"name": "adam"}),
        Fault("ε = 1e-7 for 1e-8", adam, "model", actual_optimiser={"eps": 1e-7}),
        Fault("A sum for the mean", sgd.with_optimiser(lr=0.002), "model", actual={"summed": True}),
        Fault("Another activation", adam, "model", actual={"activation": "softplus"}),
        Fault("A second softmax", adam, "double-softmax", bug="second softmax"),
        Fault("N x 1 outputs against N targets", regression, "broadcast", bug="broadcast"),
        Fault("Labels shifted by one", sgd, None, bug="shifted labels"),
        Fault("Label smoothing", adam, None, bug="label smoothing"),
        Fault("Dropout", sgd, None, bug="dropout"),
        Fault("The optimiser's state reset", adam, None, LATE, "state reset"),
        Fault("One weight off by 1e-4", momentum, None, LATE, "one weight"),
    ]


def planted(auditor: Auditor) -> None:
    print(
        "| Fault | First bad step | Runs that fail there | Least mismatch, in limits | `cause` | Runs that get it |"
    )
    print("|---|---|---|---|---|---|")
    for fault in faults():
        caught = 0
        named = 0
        least = np.inf
        variants = list(product(["relu", "tanh"], ["float32", "float64"]))
        for seed, (activation, dtype) in enumerate(variants):
            declared = replace(fault.declared, activation=activation, dtype=dtype, seed=seed)
            actual = replace(declared, **fault.actual or {}).with_optimiser(
                **fault.actual_optimiser or {}
            )
            auditor.save(actual, with_torch.train(actual, fault.bug).layers)
            checks = auditor.audit(declared.options())[1]
            dynamics = checks["dynamics"]
            is_caught = dynamics["verdict"] == "failed" and dynamics["step"] == fault.step
            auditor.expect(
                is_caught and dynamics.get("cause") == fault.cause, (fault.name, declared), checks
            )
            if "options" in dynamics:
                verdict, checks = auditor.audit(dynamics["options"].split())
                auditor.expect(verdict == "passed", (fault.name, dynamics["options"]), checks)
            caught += is_caught
            named += dynamics.get("cause") == fault.cause
            least = min(least, dynamics["value"] / dynamics["limit"])
        cause = f"`{fault.cause}` | {named}" if fault.cause else "none | -"
        print(
            f"| {fault.name} | {fault.step} | {caught} of {len(variants)} | {least:.2g} | {cause} |",
            flush=True,
        )


def undeclared(auditor: Auditor) -> None:
    outcomes: Counter[str] = Counter()
    for setup in setups():
        auditor.save(setup, with_torch.train(setup).layers)
        checks = auditor.audit([])[1]
        options = checks["dynamics"].get("options")
        if options is None:
            print("No options for", setup)
        else:
            verdict, checks = auditor.audit(options.split())
            auditor.expect(verdict == "passed", (setup, options), checks)
        outcomes["no options" if options is None else "one paste from a pass"] += 1
    print("With nothing declared:", dict(outcomes))


def gaps(auditor: Auditor) -> None:
    for every in [5, 25]:
        verdicts: Counter[str] = Counter()
        for setup in (setup for setup in setups() if setup.dtype == "float32"):
            layers = {name: rows[::every] for name, rows in with_torch.train(setup).layers.items()}
            auditor.save(setup, {**layers, "step": np.arange(0, setup.steps + 1, every)})
            verdict, checks = auditor.audit(setup.options())
            auditor.expect(verdict != "failed", (every, setup), checks)
            verdicts[verdict] += 1
        print(f"Right runs in f32 with every {every}th step saved:", dict(verdicts))


def timed(arguments: list[str]) -> tuple[float, float]:
    """The least of three times, and the peak megabytes. A small process starts it, since a child's peak counts its parent's."""
    script = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], capture_output=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1.024e-3)"
    )
    runs = [
        subprocess.check_output([sys.executable, "-c", script, *arguments]).split()
        for _ in range(3)
    ]
    return min(float(run[0]) for run in runs), max(float(run[1]) for run in runs)


def speed(auditor: Auditor) -> None:
    print(
        "| Network | PyTorch trains | Audit | Wrong rate | Nothing declared | File | Peak memory |"
    )
    print("|---|---|---|---|---|---|---|")
    for name, data, hidden in [
        ("64-32-16-10", "digits", (32, 16)),
        ("784-128-10", "images", (128,)),
    ]:
        setup = Setup(data, hidden, optimiser=replace(ADAM, lr=0.001), steps=2000)
        with_torch.train(replace(setup, steps=50))
        run = with_torch.train(setup)
        auditor.save(setup, run.layers)
        os.sync()
        verdict, checks = auditor.audit(setup.options())
        auditor.expect(verdict == "passed", setup, checks)
        seconds, peak = timed(auditor.arguments(setup.options()))
        wrong = timed(auditor.arguments(setup.with_optimiser(lr=0.00101).options()))[0]
        bare = timed(auditor.arguments([]))[0]
        size = (auditor.folder / "run.npz").stat().st_size / 1e6
        print(
            f"| {name} | {run.seconds:.2f} s | {seconds:.2f} s | {wrong:.2f} s | {bare:.2f} s | {size:.0f} MB | {peak:.0f} MB |"
        )


def main() -> None:
    parts = {
        "right": right,
        "faults": planted,
        "undeclared": undeclared,
        "gaps": gaps,
        "speed": speed,
    }
    warnings.filterwarnings("ignore", "Using a target size")
    with tempfile.TemporaryDirectory() as folder:
        auditor = Auditor(sys.argv[1], Path(folder))
        for name in sys.argv[2:] or parts:
            start = time.perf_counter()
            parts[name](auditor)
            print(f"({name}: {time.perf_counter() - start:.0f} s)\n", flush=True)
    sys.exit(auditor.problems > 0)


if __name__ == "__main__":
    main()
