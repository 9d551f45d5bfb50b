"""What a training run is made of, and the options that declare it."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import datasets

Array = NDArray[Any]

ACTIVATIONS = ["sigmoid", "tanh", "relu", "softplus", "identity"]
LOSSES = ["half-sse", "mse", "bce", "cross-entropy"]


@dataclass(frozen=True)
class Optimiser:
    name: str = "sgd"
    lr: float = 0.05
    momentum: float = 0.0
    nesterov: bool = False
    betas: tuple[float, float] = (0.9, 0.999)
    eps: float = 1e-8
    decay: float = 0.0
    clip: float | None = None
    scheduled: bool = False

    def options(self) -> list[str]:
        options = ["--optimizer", self.name, "--weight-decay", str(self.decay)]
        options += [] if self.scheduled else ["--lr", str(self.lr)]
        options += ["--clip-norm", str(self.clip)] if self.clip else []
        if self.name == "sgd":
            return options + ["--momentum", str(self.momentum)] + ["--nesterov"] * self.nesterov
        return [*options, "--betas", f"{self.betas[0]},{self.betas[1]}", "--eps", str(self.eps)]


OPTIMISERS = [
    Optimiser(),
    Optimiser(momentum=0.9, decay=1e-3, lr=0.02),
    Optimiser(momentum=0.8, nesterov=True, clip=0.5, scheduled=True),
    Optimiser("adam", lr=0.003),
    Optimiser("adam", lr=0.01, betas=(0.8, 0.99), eps=1e-6, decay=1e-4, clip=1.0),
    Optimiser("adamw", lr=0.005, decay=0.01, scheduled=True),
]


@dataclass(frozen=True)
class Setup:
    data: str = "digits"
    hidden: tuple[int, ...] = (16, 8)
    activation: str = "relu"
    loss: str = "cross-entropy"
    identity_output: bool = False
    summed: bool = False
    optimiser: Optimiser = OPTIMISERS[0]
    batch: int | None = 32
    steps: int = 60
    dtype: str = "float32"
    seed: int = 0

    def with_optimiser(self, **changes: Any) -> "Setup":
        return replace(self, optimiser=replace(self.optimiser, **changes))

    def options(self) -> list[str]:
        options = ["--loss", self.loss, *self.optimiser.options()]
        options += ["--activation", self.activation] if self.hidden else []
        options += ["--reduction", "sum"] if self.summed else []
        return options + (["--output", "identity"] if self.identity_output else [])

    def samples(self) -> tuple[Array, Array]:
        """The features, and the targets as they are saved."""
        features, labels = load(self.data)
        return features.astype(self.dtype), labels

    def targets(self) -> Array:
        """A column for each output."""
        labels = load(self.data)[1]
        if self.data == "diabetes" or (labels.max() == 1 and self.loss != "cross-entropy"):
            return labels[:, None].astype(self.dtype)
        return np.asarray(np.eye(labels.max() + 1)[labels], self.dtype)

    def batches(self) -> list[Array]:
        """Shuffled epochs, each ending in a short batch."""
        count = len(load(self.data)[1])
        if self.batch is None:
            return [np.arange(count)] * self.steps
        random = np.random.default_rng(self.seed)
        batches: list[Array] = []
        while len(batches) < self.steps:
            batches += np.split(random.permutation(count), range(self.batch, count, self.batch))
        return batches[: self.steps]

    def rates(self) -> Array:
        """A cosine schedule, or the constant rate."""
        phase = np.arange(self.steps) / self.steps * self.optimiser.scheduled
        return np.asarray(self.optimiser.lr * 0.5 * (1 + np.cos(np.pi * phase)))

    def arrays(self, layers: dict[str, Array]) -> dict[str, Any]:
        """The run's file."""
        arrays = dict(layers)
        if self.batch is not None:
            pad = [
                np.pad(own, (0, self.batch - len(own)), constant_values=-1)
                for own in self.batches()
            ]
            arrays["batches"] = np.stack(pad)
        if self.optimiser.scheduled:
            arrays["lr"] = self.rates()
        return arrays


@cache
def load(name: str) -> tuple[Array, Array]:
    if name == "images":
        random = np.random.default_rng(0)
        return random.integers(0, 256, (10_000, 784)) / 256, random.integers(0, 10, 10_000)
    features, labels = getattr(datasets, f"load_{name}")(return_X_y=True)
    if name == "digits":
        return features / 16, labels
    if name == "diabetes":
        labels = labels / 512
    return (features - features.mean(0)) / features.std(0), labels
