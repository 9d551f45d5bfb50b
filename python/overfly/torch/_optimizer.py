"""An optimiser of `torch.optim` as the options of an audit."""

from typing import Any

from torch import optim

from ._model import refusal

ALGORITHMS: dict[type[optim.Optimizer], str] = {
    optim.SGD: "sgd",
    optim.Adam: "adam",
    optim.AdamW: "adamw",
}
# What decides a step, beside its rate. The others choose among kernels of one formula.
SETTINGS = (
    "momentum",
    "nesterov",
    "betas",
    "eps",
    "weight_decay",
    "decoupled_weight_decay",
    "dampening",
    "amsgrad",
    "maximize",
)
UNSUPPORTED = ("dampening", "amsgrad", "maximize")


def settings(optimizer: optim.Optimizer) -> dict[str, Any]:
    """The settings that all groups share, with `lr`."""
    first, *others = optimizer.param_groups
    shared = {name: first[name] for name in ("lr", *SETTINGS) if name in first}
    for group in others:
        for name, value in shared.items():
            if group[name] != value:
                raise refusal(f"parameter groups that differ in {name}: {value} and {group[name]}")
    return shared


def options(optimizer: optim.Optimizer) -> dict[str, Any]:
    name = type(optimizer).__name__
    if type(optimizer) not in ALGORITHMS:
        raise refusal(f"the optimiser {name}", "it takes SGD, Adam and AdamW of torch.optim")
    own = settings(optimizer)
    for setting in UNSUPPORTED:
        if own.get(setting):
            raise refusal(f"{name} with {setting}")
    if any("max_momentum" in group for group in optimizer.param_groups):
        raise refusal("a scheduler that cycles the momentum", "give it cycle_momentum=False")
    if any(value is not None for state in optimizer.state.values() for value in state.values()):
        raise refusal(f"{name} with the memory of earlier steps", "record from its first step")
    algorithm = "adamw" if own.get("decoupled_weight_decay") else ALGORITHMS[type(optimizer)]
    names = ("momentum", "nesterov") if algorithm == "sgd" else ("betas", "eps")
    return {"optimizer": algorithm} | {name: own[name] for name in (*names, "weight_decay")}
