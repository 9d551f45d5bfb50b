"""Keeps what a replay needs of a training loop: its weights, its samples and its rates."""

import json
import os
import shlex
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import torch
from torch import nn, optim

from .. import _arrays, _inputs, _native, _options
from .._arrays import Array
from .._call import Request, keywords
from .._errors import InputError
from .._results import Report
from . import _model, _optimizer
from ._model import refusal

# A mistake in a loop shows in its first steps, or when a scheduler first acts.
DEFAULT_STEPS = 1000
# What the weights may take, and what the samples may: each has half of the largest file.
BUDGET_BYTES = _native.FILE_BYTES // 2
SAMPLE_NUMBER = np.dtype(np.uint32)


@dataclass(frozen=True)
class Layout:
    """The bytes of one sample: its features, and then its targets."""

    features: np.dtype[Any]
    targets: np.dtype[Any]
    width: int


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
        self._chain = _model.read(model, loss)
        self._options = self._chain.options | _optimizer.options(optimizer)
        self._optimizer = optimizer
        self._settings = _optimizer.settings(optimizer)
        self._tensors = self._chain.tensors()
        start = {name: _arrays.of_tensor(tensor) for name, tensor in self._tensors.items()}
        self._max_steps = steps_that_fit(list(start.values()), max_steps)
        # The system gives these their memory as they are filled.
        self._rows = {
            name: np.empty((self._max_steps + 1, *array.shape), array.dtype)
            for name, array in start.items()
        }
        self._inputs = self._chain.layers[0].linear.in_features
        self._samples = _native.Samples()
        self._sample_bytes = 0
        self._layout: Layout | None = None
        self._batches: list[bytes] = []
        self._rates: list[float] = []
        self._calls = 0
        self._is_recording = True
        self._problem: str | None = None
        self._keep_weights(0)
        self._hook = optimizer.register_step_pre_hook(self._before_step)

    @property
    def steps(self) -> int:
        """The steps recorded so far."""
        return len(self._batches)

    def step(self, x: torch.Tensor, y: torch.Tensor) -> None:
        """Records the step that the optimiser has just taken, on the inputs x and the targets y."""
        self._calls += 1
        if not self._is_recording:
            return
        try:
            self._record(x, y)
        except InputError as problem:
            self._give_up(problem)
        if self.steps == self._max_steps or self._sample_bytes > BUDGET_BYTES:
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
            settings = _optimizer.settings(self._optimizer)
            rate = self._settings["lr"] = settings["lr"]
            if settings != self._settings:
                changed = [name for name in settings if settings[name] != self._settings[name]]
                raise refusal(f"a change of {' and '.join(changed)} during the run")
            self._rates.append(float(rate))
        except InputError as problem:
            self._give_up(problem)

    def _keep_weights(self, row: int) -> None:
        for name, tensor in self._tensors.items():
            array = _arrays.of_tensor(tensor)
            rows = self._rows[name]
            if array.dtype != rows.dtype:
                raise InputError("the model changed its type; make the Recorder after that")
            rows[row] = array

    def _record(self, x: torch.Tensor, y: torch.Tensor) -> None:
        if len(self._rates) not in (0, self.steps + 1):
            raise InputError("call step(x, y) once after each optimizer.step()")
        if not isinstance(x, torch.Tensor) or not isinstance(y, torch.Tensor):
            raise InputError("step(x, y) takes the batch as two tensors")
        features = _arrays.of_tensor(x)
        targets = _arrays.of_tensor(y)
        count, rest = divmod(features.size, self._inputs)
        if rest or not count or not targets.size or targets.size % count:
            raise InputError(
                f"x of shape {features.shape} and y of shape {targets.shape} are no batch "
                f"for a model of {self._inputs} inputs"
            )
        layout = self._layout or Layout(features.dtype, targets.dtype, targets.size // count)
        is_alike = features.dtype == layout.features and targets.dtype == layout.targets
        if not is_alike or targets.size != count * layout.width:
            raise InputError(
                "the batch differs from the first in its type or its number of targets"
            )
        self._layout = layout
        self._keep_weights(self.steps + 1)
        known = len(self._samples)
        batch = self._samples.add(features.tobytes(), targets.tobytes(), count)
        fresh = len(self._samples) - known
        self._sample_bytes += fresh * (features.nbytes + targets.nbytes) // count
        # A loop of full batches keeps one list.
        if self._batches and batch == self._batches[-1]:
            batch = self._batches[-1]
        else:
            self._sample_bytes += len(batch)
        self._batches.append(batch)

    def _run(self) -> dict[str, Array]:
        if self._problem:
            raise InputError(self._problem)
        if self._layout is None:
            raise InputError("nothing was recorded; call step(x, y) after each optimizer.step()")
        layout = self._layout
        sample = [("X", layout.features, (self._inputs,)), ("y", layout.targets, (layout.width,))]
        samples = np.frombuffer(self._samples.joined(), sample)
        run = {name: rows[: self.steps + 1] for name, rows in self._rows.items()}
        # An optimiser that never stepped has shown no rate.
        run["lr"] = np.array(self._rates[: self.steps] or [float(self._settings["lr"])])
        batches = [np.frombuffer(batch, SAMPLE_NUMBER) for batch in self._batches]
        first = np.sort(batches[0])
        if all(np.array_equal(np.sort(batch), first) for batch in batches):
            # Every step saw the same samples. They are the training set, twins included.
            samples = samples[batches[0]]
        else:
            run["batches"] = _arrays.padded(batches)
        return {"X": samples["X"], "y": self._targets(samples["y"])} | run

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


def steps_that_fit(weights: list[Array], wanted: int) -> int:
    row_bytes = sum(array.nbytes for array in weights)
    largest = max(array.size for array in weights)
    most = min(_native.CELLS // largest, BUDGET_BYTES // row_bytes) - 1
    if most < 1:
        raise refusal(f"a model of {row_bytes >> 20} MiB, of which two copies pass the limit")
    if not isinstance(wanted, int) or wanted < 1:
        raise InputError("`max_steps` is a whole number, 1 or more")
    return min(wanted, most)
