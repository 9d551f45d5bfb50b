"""Training runs of PyTorch, right or with a planted bug."""

import time
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from setups import Array, Setup
from torch import nn

LAYERS = {
    "sigmoid": nn.Sigmoid,
    "tanh": nn.Tanh,
    "relu": nn.ReLU,
    "softplus": nn.Softplus,
    "identity": nn.Identity,
}
LOSSES = {"mse": nn.MSELoss, "bce": nn.BCEWithLogitsLoss, "cross-entropy": nn.CrossEntropyLoss}

# The step, from 1, at which the bugs that come late begin.
LATE = 21


@dataclass
class Run:
    layers: dict[str, Array]
    seconds: float


def network(setup: Setup, inputs: int, outputs: int) -> nn.Sequential:
    torch.manual_seed(setup.seed)
    modules: list[nn.Module] = []
    for below, above in pairwise([inputs, *setup.hidden, outputs]):
        modules += [nn.Linear(below, above), LAYERS[setup.activation]()]
    modules.pop()
    if setup.loss in ("half-sse", "mse") and not setup.identity_output:
        modules.append(nn.Sigmoid())
    return nn.Sequential(*modules).to(getattr(torch, setup.dtype))


def optimiser(setup: Setup, model: nn.Module) -> torch.optim.Optimizer:
    own = setup.optimiser
    if own.name == "sgd":
        return torch.optim.SGD(
            model.parameters(), own.lr, own.momentum, weight_decay=own.decay, nesterov=own.nesterov
        )
    kind = torch.optim.Adam if own.name == "adam" else torch.optim.AdamW
    return kind(model.parameters(), own.lr, own.betas, own.eps, own.decay)


def cost(setup: Setup, outputs: torch.Tensor, targets: torch.Tensor, bug: str) -> torch.Tensor:
    if bug == "second softmax":
        outputs = outputs.softmax(1)
    if bug == "broadcast":
        targets = targets[:, 0]
    if setup.loss == "half-sse":
        return 0.5 * ((outputs - targets) ** 2).sum()
    if setup.loss == "cross-entropy":
        smoothing = 0.1 if bug == "label smoothing" else 0.0
        reduction = "sum" if setup.summed else "mean"
        return nn.functional.cross_entropy(
            outputs, targets.argmax(1), reduction=reduction, label_smoothing=smoothing
        )
    value: torch.Tensor = LOSSES[setup.loss](reduction="sum" if setup.summed else "mean")(
        outputs, targets
    )
    return value


def train(setup: Setup, bug: str = "") -> Run:
    """`seconds` leaves out the copying of the weights."""
    features = torch.tensor(setup.samples()[0])
    targets = torch.tensor(setup.targets())
    model = network(setup, features.shape[1], targets.shape[1])
    if bug == "frozen bias":
        model.get_parameter("0.bias").requires_grad_(False)
    stepper = optimiser(setup, model)
    rows = {
        name: np.empty((setup.steps + 1, *value.shape), setup.dtype)
        for name, value in model.state_dict().items()
    }

    def record(row: int) -> None:
        for name, value in model.state_dict().items():
            rows[name][row] = value.numpy()

    record(0)
    seconds = 0.0
    for step, (batch, rate) in enumerate(zip(setup.batches(), setup.rates(), strict=True), 1):
        start = time.perf_counter()
        stepper.param_groups[0]["lr"] = float(rate) * (
            0.5 if bug == "rate halved" and step >= LATE else 1
        )
        if bug == "state reset" and step == LATE:
            stepper.state.clear()
        if bug != "no zero_grad":
            stepper.zero_grad()
        inputs = features[batch]
        if bug == "dropout":
            inputs = nn.functional.dropout(inputs, 0.1)
        value = cost(
            setup,
            model(inputs),
            targets[np.roll(batch, 1) if bug == "shifted labels" else batch],
            bug,
        )
        (-value if bug == "ascent" else value).backward()
        if setup.optimiser.clip:
            nn.utils.clip_grad_norm_(model.parameters(), setup.optimiser.clip)
        if bug != "no step":
            stepper.step()
        if bug == "one weight" and step == LATE:
            model.get_parameter("0.weight").data[1, 2] += 1e-4
        seconds += time.perf_counter() - start
        record(step)
    return Run(rows, seconds)
