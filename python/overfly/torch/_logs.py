"""The weights, the batches and the rates of a loop.

These run in every step, beside a PyTorch that may need only 200 µs for it. So whatever can be checked
once is checked once, and a step is a few calls.
"""

from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np
import torch
from torch import optim

from .. import _arrays, _native
from .._arrays import Array
from .._errors import InputError
from . import _optimizer
from ._model import refusal

# What the weights may take, and what the samples may: each has half of the largest file.
BUDGET_BYTES = _native.FILE_BYTES // 2
SAMPLE_NUMBER = np.dtype(np.uint32)


class Weights:
    """A row of bytes for each step, with all tensors one after another."""

    def __init__(self, tensors: dict[str, torch.Tensor], max_steps: int) -> None:
        self.tensors = list(tensors.values())
        arrays = {name: _arrays.of_tensor(tensor) for name, tensor in tensors.items()}
        largest = max(array.size for array in arrays.values())
        row_bytes = sum(array.nbytes for array in arrays.values())
        most = min(_native.CELLS // largest, BUDGET_BYTES // row_bytes) - 1
        if most < 1:
            raise refusal(f"a model of {row_bytes >> 20} MiB, of which two copies pass the limit")
        self.max_steps = min(max_steps, most)
        self.row = np.dtype([(name, array.dtype, array.shape) for name, array in arrays.items()])
        # The system gives this its memory as it is filled.
        self.rows = np.empty((self.max_steps + 1, row_bytes), np.uint8)
        self.kinds = self.kinds_now()
        self.views: list[Array] = []
        self.addresses: list[int] = []
        self.keep(0)

    def kinds_now(self) -> list[tuple[torch.dtype, torch.Size]]:
        return [(tensor.dtype, tensor.shape) for tensor in self.tensors]

    def keep(self, row: int) -> None:
        addresses = list(map(torch.Tensor.data_ptr, self.tensors))
        if addresses != self.addresses:
            if self.kinds_now() != self.kinds:
                raise InputError("the model changed its type; make the Recorder after that")
            self.views = [_arrays.of_tensor(own).ravel().view(np.uint8) for own in self.tensors]
            # Only such views share the tensors' memory, and serve again while it stays in place.
            are_shared = all(own.is_cpu and own.is_contiguous() for own in self.tensors)
            self.addresses = addresses if are_shared else []
        np.concatenate(self.views, out=self.rows[row])

    def arrays(self, steps: int) -> dict[str, Array]:
        rows = self.rows[: steps + 1].view(self.row)[:, 0]
        return {name: rows[name] for name in self.row.names or ()}


@dataclass
class Seen:
    """The samples, and unless every step had them all, each step's numbers among them."""

    X: Array
    y: Array
    batches: Array | None


class Batches:
    """Each step's samples, of which each is kept once."""

    def __init__(self, inputs: int) -> None:
        self.inputs = inputs
        self.samples = _native.Samples()
        self.numbers: list[bytes] = []
        self.number_bytes = 0
        # The features and the targets of one sample, once there has been one.
        self.sample: np.dtype[Any] | None = None
        self.sample_bytes = 0
        # The samples in a batch of these types and shapes.
        self.counts: dict[tuple[Any, ...], int] = {}

    def is_full(self) -> bool:
        return self.number_bytes + len(self.samples) * self.sample_bytes > BUDGET_BYTES

    def keep(self, x: torch.Tensor, y: torch.Tensor) -> None:
        try:
            features = x.numpy()
            targets = y.numpy()
        except (AttributeError, RuntimeError, TypeError):
            features = _arrays.plain(x, "x")
            targets = _arrays.plain(y, "y")
        kind = (features.dtype, features.shape, targets.dtype, targets.shape)
        count = self.counts.get(kind) or self.counts.setdefault(kind, self.admit(features, targets))
        numbers = self.samples.add(features.tobytes(), targets.tobytes(), count)
        # A loop of full batches keeps one list.
        if self.numbers and numbers == self.numbers[-1]:
            numbers = self.numbers[-1]
        else:
            self.number_bytes += len(numbers)
        self.numbers.append(numbers)

    def admit(self, features: Array, targets: Array) -> int:
        """The number of samples in a batch that is like the first."""
        count, rest = divmod(features.size, self.inputs)
        if rest or not count or not targets.size or targets.size % count:
            raise InputError(
                f"x of shape {features.shape} and y of shape {targets.shape} are no batch "
                f"for a model of {self.inputs} inputs"
            )
        width = targets.size // count
        sample = np.dtype([("X", features.dtype, (self.inputs,)), ("y", targets.dtype, (width,))])
        if self.sample is not None and sample != self.sample:
            raise InputError(
                "the batch differs from the first in its type or its number of targets"
            )
        self.sample = sample
        self.sample_bytes = sample.itemsize
        return count

    def seen(self) -> Seen:
        samples = np.frombuffer(self.samples.joined(), self.sample)
        batches = [np.frombuffer(numbers, SAMPLE_NUMBER) for numbers in self.numbers]
        first = np.sort(batches[0])
        if all(np.array_equal(np.sort(batch), first) for batch in batches):
            # Then those samples are the training set, twins included.
            return Seen(samples["X"][batches[0]], samples["y"][batches[0]], None)
        return Seen(samples["X"], samples["y"], _arrays.padded(batches))


class Rates:
    """Each step's learning rate, while the other settings stay as they were."""

    def __init__(self, optimizer: optim.Optimizer) -> None:
        self.optimizer = optimizer
        self.first = _optimizer.settings(optimizer)
        self.read = itemgetter(*(name for name in self.first if name != "lr"))
        self.others = self.read(self.first)
        self.rates: list[float] = []

    def keep(self) -> None:
        groups = self.optimizer.param_groups
        now = groups[0] if len(groups) == 1 else _optimizer.settings(self.optimizer)
        if self.read(now) != self.others:
            changed = [
                name for name, own in self.first.items() if name != "lr" and now[name] != own
            ]
            raise refusal(f"a change of {' and '.join(changed)} during the run")
        self.rates.append(float(now["lr"]))

    def array(self, steps: int) -> Array:
        # An optimiser that never stepped has shown no rate.
        return np.array(self.rates[:steps] or [float(self.first["lr"])])
