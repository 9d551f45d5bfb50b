"""A module and its loss as a chain of layers, or the reason why they are none."""

import copy
import operator
from dataclasses import dataclass
from typing import Any

import torch
from torch import fx, nn
from torch.nn import functional

from .._errors import InputError

# A layer that changes no number. Whether the samples still line up shows in the replay.
RESHAPE = "reshape"
LINEAR = "linear"
ACTIVATIONS = ("sigmoid", "tanh", "relu", "softplus")

MODULES: dict[type[nn.Module], str] = {
    nn.Linear: LINEAR,
    nn.Sigmoid: "sigmoid",
    nn.Tanh: "tanh",
    nn.ReLU: "relu",
    nn.Softplus: "softplus",
    nn.LogSoftmax: "log_softmax",
    nn.Identity: RESHAPE,
    nn.Flatten: RESHAPE,
}
# Functions of `torch` and `torch.nn.functional`, and methods of tensors.
CALLS = {name: name for name in (*ACTIVATIONS, "log_softmax")} | dict.fromkeys(
    ("flatten", "view", "reshape", "squeeze", "unsqueeze", "contiguous"), RESHAPE
)
# For each loss and what follows the last layer, the options that declare the two.
LOSSES: dict[type[nn.Module], dict[str, dict[str, str]]] = {
    nn.MSELoss: {
        "identity": {"loss": "mse", "output": "identity"},
        "sigmoid": {"loss": "mse", "output": "sigmoid"},
    },
    nn.BCEWithLogitsLoss: {"identity": {"loss": "bce"}},
    nn.BCELoss: {"sigmoid": {"loss": "bce"}},
    nn.CrossEntropyLoss: {"identity": {"loss": "cross-entropy"}},
    nn.NLLLoss: {"log_softmax": {"loss": "cross-entropy"}},
}
# The settings of layers and losses that the replay has no other value for.
FIXED = {"beta": 1, "threshold": 20, "weight": None, "pos_weight": None, "label_smoothing": 0}


def refusal(what: str, advice: str = "") -> InputError:
    return InputError(f"the Recorder cannot replay {what}{'; ' if advice else ''}{advice}")


@dataclass
class Layer:
    path: str
    linear: nn.Linear
    activation: str = "identity"


@dataclass
class Chain:
    layers: list[Layer]
    # The model's options, as `audit` takes them.
    options: dict[str, Any]

    def tensors(self) -> dict[str, torch.Tensor]:
        tensors: dict[str, torch.Tensor | None] = {}
        for number, layer in enumerate(self.layers, 1):
            tensors[f"W{number}"] = layer.linear.weight
            tensors[f"b{number}"] = layer.linear.bias
        return {name: tensor for name, tensor in tensors.items() if tensor is not None}


def read(model: nn.Module, loss: nn.Module) -> Chain:
    if not isinstance(model, nn.Module):
        raise InputError(f"the model must be an nn.Module, and is of type {type(model).__name__}")
    # A compiled module holds the one that it was made from.
    model = getattr(model, "_orig_mod", model)
    layers = [Layer("0", plain_linear(model, "0"))] if type(model) is nn.Linear else chain(model)
    hidden = [layer.activation for layer in layers[:-1]]
    for layer in layers[:-1]:
        if layer.activation == "log_softmax":
            raise refusal(f"log_softmax after the hidden layer {layer.path}")
    return Chain(layers, {"activation": hidden} | loss_options(loss, layers[-1].activation))


def chain(model: nn.Module) -> list[Layer]:
    layers: list[Layer] = []
    for node in path(traced(model)):
        kind = kind_of(node, model)
        if kind == LINEAR:
            linear = plain_linear(model.get_submodule(str(node.target)), str(node.target))
            if any(linear.weight is layer.linear.weight for layer in layers):
                raise refusal(f"{node.target}, whose weights are used twice")
            layers.append(Layer(str(node.target), linear))
        elif kind != RESHAPE:
            if not layers or layers[-1].activation != "identity":
                raise refusal(f"{describe(node, model)}, which follows no Linear")
            layers[-1].activation = kind
    if not layers:
        raise refusal(f"{type(model).__name__}, which has no Linear")
    return layers


def traced(model: nn.Module) -> fx.Graph:
    # Tracing runs `forward`, so it gets a copy that shares only the weights, and its own dice.
    weights = {id(tensor): tensor for tensor in (*model.parameters(), *model.buffers())}
    try:
        with torch.random.fork_rng(devices=[]):
            return fx.Tracer().trace(copy.deepcopy(model, weights))
    except Exception as cause:
        raise refusal(
            f"{type(model).__name__}, whose forward cannot be traced ({cause})",
            "give an nn.Sequential of the same layers",
        ) from cause


def path(graph: fx.Graph) -> list[fx.Node]:
    """The operations from the input to the output, along each one's first operand."""
    *_, output = graph.nodes
    nodes: list[fx.Node] = []
    node = output.args[0]
    if not isinstance(node, fx.Node):
        raise refusal("a forward that returns anything but one tensor")
    while isinstance(node, fx.Node) and node.op != "placeholder":
        nodes.insert(0, node)
        node = next(iter(node.all_input_nodes), None)
    return nodes


def name_of(node: fx.Node) -> str:
    return str(getattr(node.target, "__name__", node.target))


def describe(node: fx.Node, model: nn.Module) -> str:
    if node.op == "call_module":
        return f"{type(model.get_submodule(str(node.target))).__name__} (layer {node.target})"
    is_sum = node.target in (operator.add, operator.iadd)
    return (
        "a sum in forward, such as a skip connection" if is_sum else f"{name_of(node)} in forward"
    )


def kind_of(node: fx.Node, model: nn.Module) -> str:
    kind = None
    if node.op == "call_module":
        module = model.get_submodule(str(node.target))
        is_idle = type(module) is nn.Dropout and module.p == 0
        kind = RESHAPE if is_idle else MODULES.get(type(module))
        settings = vars(module)
    else:
        name = name_of(node)
        known = (name, getattr(torch, name, None), getattr(functional, name, None))
        kind = CALLS.get(name) if node.target in known and node.op != "get_attr" else None
        positions = ("dim",) if kind == "log_softmax" else ("beta", "threshold")
        settings = dict(zip(positions, node.args[1:], strict=False)) | node.kwargs
    if kind is None:
        raise refusal(describe(node, model), f"it takes Linear with {', '.join(ACTIVATIONS)}")
    if kind == "softplus":
        require_fixed(settings, describe(node, model))
    if kind == "log_softmax" and settings.get("dim") not in (None, 1, -1):
        raise refusal(f"{describe(node, model)} across the samples", "give it dim=1")
    return kind


def require_fixed(settings: dict[str, Any], what: str) -> None:
    for name, value in FIXED.items():
        own = settings.get(name, value)
        if own is not value and (value is None or own != value):
            raise refusal(f"{what} with its own {name}")


def plain_linear(linear: nn.Module, path: str) -> nn.Linear:
    if not isinstance(linear, nn.Linear) or not isinstance(linear.weight, nn.Parameter):
        raise refusal(f"layer {path}, whose weights are pruned or reparametrised")
    if not linear.weight.is_floating_point():
        raise refusal(f"layer {path}, whose weights are {linear.weight.dtype}")
    return linear


def loss_options(loss: Any, last: str) -> dict[str, Any]:
    name = getattr(loss, "__name__", type(loss).__name__)
    if type(loss) not in LOSSES:
        known = ", ".join(f"nn.{kind.__name__}()" for kind in LOSSES)
        raise refusal(f"the loss {name}", f"give one of {known}")
    require_fixed({key: getattr(loss, key, value) for key, value in FIXED.items()}, name)
    if loss.reduction not in ("mean", "sum"):
        raise refusal(f'{name} with reduction="{loss.reduction}"')
    if getattr(loss, "ignore_index", -1) >= 0:
        raise refusal(f"{name} with a class as its ignore_index")
    endings = LOSSES[type(loss)]
    if last not in endings:
        wanted = " or ".join("Linear" if ending == "identity" else ending for ending in endings)
        found = "Linear" if last == "identity" else last
        raise refusal(f"{name} after {found}", f"under it the model must end in {wanted}")
    return endings[last] | {"reduction": loss.reduction}
