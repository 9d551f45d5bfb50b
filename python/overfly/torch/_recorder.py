"""Keeps what a replay needs of a training loop: its weights, its samples and its rates."""

import json
import os
import shlex
from typing import Any, Unpack

import numpy as np
import torch
from torch import nn, optim

from .. import _inputs, _native, _options
from .._arrays import Array
from .._call import Request, keywords
from .._errors import InputError
from .._results import Report
from . import _logs, _model, _optimizer
from ._model import refusal

# A mistake in a loop shows in its first steps, or when a scheduler first acts.
DEFAULT_STEPS = 1000


class Recorder:
    """Records a training loop, and replays it against the optimiser's own formulas.

        run = overfly.torch.Recorder(model, optimizer, loss)
        for x, y in loader:
            ...
            optimizer.step()
            run.step(x, y)
        run.audit().assert_passed()

    Make it when the model has its first weights, its device and its type. What it cannot replay it
    refuses here, with an `InputError`. From then on it only reads, and raises nothing in the loop:
    if the run stops making sense, `audit` and `save` say so.

    It records the first `max_steps` steps, and stops sooner if the weights or the samples fill 1 GiB.
    """

    def __init__(
        self,
        model: nn.Module,
        optimizer: optim.Optimizer,
        loss: nn.Module,
        *,
        max_steps: int = DEFAULT_STEPS,
    ) -> None:
        if not isinstance(max_steps, int) or max_steps < 1:
            raise InputError("`max_steps` is a whole number, 1 or more")
        self._chain = _model.read(model, loss)
        self._options = self._chain.options | _optimizer.options(optimizer)
        self._weights = _logs.Weights(self._chain.tensors(), max_steps)
        self._batches = _logs.Batches(self._chain.layers[0].linear.in_features)
        self._rates = _logs.Rates(optimizer)
        self._steps = 0
        self._calls = 0
        self._is_recording = True
        self._problem: str | None = None
        self._hook = optimizer.register_step_pre_hook(self._before_step)

    @property
    def steps(self) -> int:
        """The steps recorded so far."""
        return self._steps

    def step(self, x: torch.Tensor, y: torch.Tensor) -> None:
        """Records the step that the optimiser has just taken, on the inputs x and the targets y."""
        self._calls += 1
        if not self._is_recording:
            return
        step = self._steps + 1
        try:
            if len(self._rates.rates) not in (0, step):
                raise InputError("call step(x, y) once after each optimizer.step()")
            self._weights.keep(step)
            self._batches.keep(x, y)
        except InputError as problem:
            self._give_up(problem)
            return
        self._steps = step
        if step == self._weights.max_steps or self._batches.is_full():
            self.close()

    def close(self) -> None:
        """Stops recording, and takes the Recorder's hook off the optimiser."""
        self._is_recording = False
        self._hook.remove()

    def audit(self, **options: Unpack[_options.Audit]) -> Report:
        """Replays the recorded steps. The keywords of `overfly.audit` overrule what was read.

        Clipping is not among the objects that the Recorder sees: declare it with `clip_norm`.
        """
        run = self._run()
        request = Request.of("audit", self._declared() | options)
        if "lr" in options:
            del run["lr"]
        request.notes = self._notes()
        samples = _inputs.samples(run.pop("X"), run.pop("y"), describes_targets=False)
        request.paths.append(request.hold_data(samples))
        request.positional += ["X", "y"]
        return Report(request.with_run(run, None, None).send())

    def save(self, path: _inputs.Path) -> str:
        """Writes the samples and the run to one `.npz`, and returns the command that audits it."""
        name = os.fspath(path)
        if not name.endswith(".npz"):
            raise InputError(f"{name}: the name must end in .npz")
        model = self._chain.options | {"weight_decay": float(self._options["weight_decay"])}
        description = np.frombuffer(json.dumps({"model": model}).encode(), np.uint8)
        arrays: dict[str, Any] = self._run() | {"overfly": description}
        np.savez(name, **arrays)
        options = _native.options("audit", keywords(self._declared()))
        return shlex.join(["overfly", "audit", name, name, *options])

    def _declared(self) -> dict[str, Any]:
        return self._options | {"numeric_target": True}

    def _give_up(self, problem: InputError) -> None:
        self._problem = f"step {self.steps + 1}: {problem}"
        # The optimiser may be going through its hooks just now, so ours stays until `close`.
        self._is_recording = False

    def _before_step(self, *_: object) -> None:
        """Reads the rate as the step does, before any scheduler moves it."""
        if not self._is_recording:
            return
        try:
            self._rates.keep()
        except InputError as problem:
            self._give_up(problem)

    def _run(self) -> dict[str, Array]:
        if self._problem:
            raise InputError(self._problem)
        if not self._steps:
            raise InputError("nothing was recorded; call step(x, y) after each optimizer.step()")
        seen = self._batches.seen()
        run = {"X": seen.X, "y": self._targets(seen.y), "lr": self._rates.array(self._steps)}
        if seen.batches is not None:
            run["batches"] = seen.batches
        return run | self._weights.arrays(self._steps)

    def _targets(self, y: Array) -> Array:
        """A column for each output."""
        outputs = self._chain.layers[-1].linear.out_features
        if self._options["loss"] == "cross-entropy" and y.dtype.kind in "iu" and y.shape[1] == 1:
            if y.min() < 0 or y.max() >= outputs:
                raise refusal(f"targets outside the classes 0 to {outputs - 1}")
            return np.asarray(y == np.arange(outputs))
        if y.shape[1] != outputs:
            raise InputError(f"y has {y.shape[1]} targets for each sample, and the model {outputs}")
        return y

    def _notes(self) -> list[str]:
        layers = enumerate(self._chain.layers, 1)
        names = ", ".join(f"W{number} is layer {layer.path}" for number, layer in layers)
        notes = [f"In the model, {names}."]
        if self._calls > self.steps:
            notes.append(f"Only the first {self.steps} of {self._calls} steps were recorded.")
        return notes
