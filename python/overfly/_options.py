"""The keywords of each command. `python/write_options.py` writes this file."""

# fmt: off
from collections.abc import Callable, Sequence
from fractions import Fraction
from os import PathLike
from typing import Any, Literal, TypedDict

Number = float | Fraction
Path = str | PathLike[str]
Text = str | int


class Shared(TypedDict, total=False):
    progress: bool | Callable[[str, int, int], object] | None


class Paper(Shared, total=False):
    strict: bool | None
    seed: int | None
    certificate: Path | None
    coq: Path | None
    format: Literal["text", "json", "junit", "markdown", "html"] | None
    out: Path | None
    plot: Path | None
    timings: bool | None


class Verify(Shared, total=False):
    k: Number | None
    init: Any
    hidden: int | Sequence[int] | None
    seed: int | None
    activation: Literal["sigmoid", "tanh", "relu", "softplus", "identity"] | Sequence[Literal["sigmoid", "tanh", "relu", "softplus", "identity"]] | None
    loss: Literal["half-sse", "mse", "bce", "cross-entropy"] | None
    reduction: Literal["mean", "sum"] | None
    output: Literal["sigmoid", "tanh", "relu", "softplus", "identity"] | None
    weight_decay: Number | None
    target: Text | Sequence[Text] | None
    positive: Text | None
    numeric_target: bool | None
    drop: Text | Sequence[Text] | None
    keep: Text | Sequence[Text] | None
    one_hot: bool | None
    drop_incomplete: bool | None
    bias: bool | None
    standardize: bool | None
    separator: Literal["comma", "semicolon", "tab", "bar", "blank"] | None
    decimal: Literal["point", "comma"] | None
    header: bool | None
    skip: int | None
    certificate: Path | None
    coq: Path | None
    format: Literal["text", "json", "junit", "markdown", "html"] | None
    out: Path | None
    plot: Path | None
    timings: bool | None


class Kernel(Shared, total=False):
    basis: Path | None
    hidden: int | Sequence[int] | None
    activation: Literal["sigmoid", "tanh", "relu", "softplus", "identity"] | Sequence[Literal["sigmoid", "tanh", "relu", "softplus", "identity"]] | None
    loss: Literal["half-sse", "mse", "bce", "cross-entropy"] | None
    reduction: Literal["mean", "sum"] | None
    output: Literal["sigmoid", "tanh", "relu", "softplus", "identity"] | None
    weight_decay: Number | None
    target: Text | Sequence[Text] | None
    positive: Text | None
    numeric_target: bool | None
    drop: Text | Sequence[Text] | None
    keep: Text | Sequence[Text] | None
    one_hot: bool | None
    drop_incomplete: bool | None
    bias: bool | None
    standardize: bool | None
    separator: Literal["comma", "semicolon", "tab", "bar", "blank"] | None
    decimal: Literal["point", "comma"] | None
    header: bool | None
    skip: int | None
    certificate: Path | None
    coq: Path | None
    format: Literal["text", "json", "junit", "markdown", "html"] | None
    out: Path | None
    plot: Path | None
    timings: bool | None


class Simulate(Shared, total=False):
    method: Literal["euler", "heun", "midpoint", "rk4", "rk38", "adaptive", "dop853", "stiff", "auto"] | None
    chart: Literal["outputs", "logits", "split"] | None
    tolerance: Number | None
    save: Path | None
    every: int | None
    hidden: int | Sequence[int] | None
    seed: int | None
    activation: Literal["sigmoid", "tanh", "relu", "softplus", "identity"] | Sequence[Literal["sigmoid", "tanh", "relu", "softplus", "identity"]] | None
    loss: Literal["half-sse", "mse", "bce", "cross-entropy"] | None
    reduction: Literal["mean", "sum"] | None
    output: Literal["sigmoid", "tanh", "relu", "softplus", "identity"] | None
    weight_decay: Number | None
    target: Text | Sequence[Text] | None
    positive: Text | None
    numeric_target: bool | None
    drop: Text | Sequence[Text] | None
    keep: Text | Sequence[Text] | None
    one_hot: bool | None
    drop_incomplete: bool | None
    bias: bool | None
    standardize: bool | None
    separator: Literal["comma", "semicolon", "tab", "bar", "blank"] | None
    decimal: Literal["point", "comma"] | None
    header: bool | None
    skip: int | None
    system: Literal["gradient", "generalised", "observer"] | None
    k: Number | None
    init: Any
    perturbation: Number | None
    step: Number | None
    steps: int | None
    until: Number | None
    format: Literal["text", "json", "junit", "markdown", "html"] | None
    out: Path | None
    plot: Path | None
    timings: bool | None


class Audit(Shared, total=False):
    hidden: int | Sequence[int] | None
    activation: Literal["sigmoid", "tanh", "relu", "softplus", "identity"] | Sequence[Literal["sigmoid", "tanh", "relu", "softplus", "identity"]] | None
    loss: Literal["half-sse", "mse", "bce", "cross-entropy"] | None
    reduction: Literal["mean", "sum"] | None
    output: Literal["sigmoid", "tanh", "relu", "softplus", "identity"] | None
    weight_decay: Number | None
    target: Text | Sequence[Text] | None
    positive: Text | None
    numeric_target: bool | None
    drop: Text | Sequence[Text] | None
    keep: Text | Sequence[Text] | None
    one_hot: bool | None
    drop_incomplete: bool | None
    bias: bool | None
    standardize: bool | None
    separator: Literal["comma", "semicolon", "tab", "bar", "blank"] | None
    decimal: Literal["point", "comma"] | None
    header: bool | None
    skip: int | None
    checks: Literal["finite", "drift", "laws", "dynamics", "descent"] | Sequence[Literal["finite", "drift", "laws", "dynamics", "descent"]] | None
    k: Number | None
    method: Literal["euler", "heun", "midpoint", "rk4", "rk38", "adaptive", "dop853", "stiff", "auto"] | None
    chart: Literal["outputs", "logits", "split"] | None
    step: Number | None
    max_drift: Number | None
    tolerance: Number | None
    rtol: Number | None
    atol: Number | None
    optimizer: Literal["sgd", "adam", "adamw"] | None
    lr: Any
    momentum: Number | None
    nesterov: bool | None
    betas: Sequence[Number] | None
    eps: Number | None
    clip_norm: Number | None
    state: Literal["outputs", "logits", "weights"] | None
    dt: Number | None
    times: Any
    layout: Literal["time-first", "time-last"] | None
    run_separator: Literal["comma", "semicolon", "tab", "bar", "blank"] | None
    run_decimal: Literal["point", "comma"] | None
    run_header: Literal["y", "yes", "t", "true", "on", "1", "n", "no", "f", "false", "off", "0"] | None
    run_skip: int | None
    baseline: Path | None
    save_baseline: Path | None
    ratio: Number | None
    format: Literal["text", "json", "junit", "markdown", "html"] | None
    out: Path | None
    plot: Path | None
    timings: bool | None


class Drift(Shared, total=False):
    method: Literal["euler", "heun", "midpoint", "rk4", "rk38", "adaptive", "dop853", "stiff", "auto"] | Sequence[Literal["euler", "heun", "midpoint", "rk4", "rk38", "adaptive", "dop853", "stiff", "auto"]] | None
    chart: Literal["outputs", "logits", "split"] | Sequence[Literal["outputs", "logits", "split"]] | None
    halvings: int | None
    bits: int | None
    long_steps: int | None
    hidden: int | Sequence[int] | None
    seed: int | None
    activation: Literal["sigmoid", "tanh", "relu", "softplus", "identity"] | Sequence[Literal["sigmoid", "tanh", "relu", "softplus", "identity"]] | None
    loss: Literal["half-sse", "mse", "bce", "cross-entropy"] | None
    reduction: Literal["mean", "sum"] | None
    output: Literal["sigmoid", "tanh", "relu", "softplus", "identity"] | None
    weight_decay: Number | None
    target: Text | Sequence[Text] | None
    positive: Text | None
    numeric_target: bool | None
    drop: Text | Sequence[Text] | None
    keep: Text | Sequence[Text] | None
    one_hot: bool | None
    drop_incomplete: bool | None
    bias: bool | None
    standardize: bool | None
    separator: Literal["comma", "semicolon", "tab", "bar", "blank"] | None
    decimal: Literal["point", "comma"] | None
    header: bool | None
    skip: int | None
    system: Literal["gradient", "generalised", "observer"] | None
    k: Number | None
    init: Any
    perturbation: Number | None
    step: Number | None
    steps: int | None
    until: Number | None
    baseline: Path | None
    save_baseline: Path | None
    ratio: Number | None
    format: Literal["text", "json", "junit", "markdown", "html"] | None
    out: Path | None
    plot: Path | None
    timings: bool | None


class Minima(Shared, total=False):
    digits: int | None
    box: Number | None
    gap: Number | None
    all: bool | None
    budget: int | None
    init: Any
    validation: Number | None
    save: Path | None
    hidden: int | Sequence[int] | None
    seed: int | None
    activation: Literal["sigmoid", "tanh", "relu", "softplus", "identity"] | Sequence[Literal["sigmoid", "tanh", "relu", "softplus", "identity"]] | None
    loss: Literal["half-sse", "mse", "bce", "cross-entropy"] | None
    reduction: Literal["mean", "sum"] | None
    output: Literal["sigmoid", "tanh", "relu", "softplus", "identity"] | None
    weight_decay: Number | None
    target: Text | Sequence[Text] | None
    positive: Text | None
    numeric_target: bool | None
    drop: Text | Sequence[Text] | None
    keep: Text | Sequence[Text] | None
    one_hot: bool | None
    drop_incomplete: bool | None
    bias: bool | None
    standardize: bool | None
    separator: Literal["comma", "semicolon", "tab", "bar", "blank"] | None
    decimal: Literal["point", "comma"] | None
    header: bool | None
    skip: int | None
    certificate: Path | None
    coq: Path | None
    format: Literal["text", "json", "junit", "markdown", "html"] | None
    out: Path | None
    plot: Path | None
    timings: bool | None


class Check(Shared, total=False):
    data: Any
    require: Literal["kernel", "critical-points", "global", "point"] | Sequence[Literal["kernel", "critical-points", "global", "point"]] | None
    work: Number | None
    target: Text | Sequence[Text] | None
    positive: Text | None
    numeric_target: bool | None
    drop: Text | Sequence[Text] | None
    keep: Text | Sequence[Text] | None
    one_hot: bool | None
    drop_incomplete: bool | None
    bias: bool | None
    standardize: bool | None
    separator: Literal["comma", "semicolon", "tab", "bar", "blank"] | None
    decimal: Literal["point", "comma"] | None
    header: bool | None
    skip: int | None
    format: Literal["text", "json", "junit", "markdown", "html"] | None
    out: Path | None
    plot: Path | None
    timings: bool | None


class Train(Shared, total=False):
    method: Literal["overfly", "dcbp", "backprop", "rprop", "aleco2", "cg", "lbfgs", "restart", "kick", "dcbp-control"] | None
    epochs: int | None
    validation: Number | None
    save: Path | None
    eigenvalues: bool | None
    radius: Number | None
    hidden: int | Sequence[int] | None
    seed: int | None
    activation: Literal["sigmoid", "tanh", "relu", "softplus", "identity"] | Sequence[Literal["sigmoid", "tanh", "relu", "softplus", "identity"]] | None
    loss: Literal["half-sse", "mse", "bce", "cross-entropy"] | None
    reduction: Literal["mean", "sum"] | None
    output: Literal["sigmoid", "tanh", "relu", "softplus", "identity"] | None
    weight_decay: Number | None
    target: Text | Sequence[Text] | None
    positive: Text | None
    numeric_target: bool | None
    drop: Text | Sequence[Text] | None
    keep: Text | Sequence[Text] | None
    one_hot: bool | None
    drop_incomplete: bool | None
    bias: bool | None
    standardize: bool | None
    separator: Literal["comma", "semicolon", "tab", "bar", "blank"] | None
    decimal: Literal["point", "comma"] | None
    header: bool | None
    skip: int | None
    aid: Literal["dcbp"] | None
    init: Any
    cost: Number | None
    within: Number | None
    accuracy: Number | None
    k: Number | None
    perturbation: Number | None
    format: Literal["text", "json", "junit", "markdown", "html"] | None
    out: Path | None
    plot: Path | None
    timings: bool | None


class Compare(Shared, total=False):
    method: Literal["overfly", "dcbp", "backprop", "rprop", "aleco2", "cg", "lbfgs", "restart", "kick", "dcbp-control"] | Sequence[Literal["overfly", "dcbp", "backprop", "rprop", "aleco2", "cg", "lbfgs", "restart", "kick", "dcbp-control"]] | None
    starts: int | None
    epochs: int | None
    sweep: bool | None
    hidden: int | Sequence[int] | None
    seed: int | None
    activation: Literal["sigmoid", "tanh", "relu", "softplus", "identity"] | Sequence[Literal["sigmoid", "tanh", "relu", "softplus", "identity"]] | None
    loss: Literal["half-sse", "mse", "bce", "cross-entropy"] | None
    reduction: Literal["mean", "sum"] | None
    output: Literal["sigmoid", "tanh", "relu", "softplus", "identity"] | None
    weight_decay: Number | None
    target: Text | Sequence[Text] | None
    positive: Text | None
    numeric_target: bool | None
    drop: Text | Sequence[Text] | None
    keep: Text | Sequence[Text] | None
    one_hot: bool | None
    drop_incomplete: bool | None
    bias: bool | None
    standardize: bool | None
    separator: Literal["comma", "semicolon", "tab", "bar", "blank"] | None
    decimal: Literal["point", "comma"] | None
    header: bool | None
    skip: int | None
    aid: Literal["dcbp"] | None
    init: Any
    cost: Number | None
    within: Number | None
    accuracy: Number | None
    k: Number | None
    perturbation: Number | None
    format: Literal["text", "json", "junit", "markdown", "html"] | None
    out: Path | None
    plot: Path | None
    timings: bool | None


class Plateau(Shared, total=False):
    init: Any
    radius: Number | None
    hidden: int | Sequence[int] | None
    activation: Literal["sigmoid", "tanh", "relu", "softplus", "identity"] | Sequence[Literal["sigmoid", "tanh", "relu", "softplus", "identity"]] | None
    loss: Literal["half-sse", "mse", "bce", "cross-entropy"] | None
    reduction: Literal["mean", "sum"] | None
    output: Literal["sigmoid", "tanh", "relu", "softplus", "identity"] | None
    weight_decay: Number | None
    target: Text | Sequence[Text] | None
    positive: Text | None
    numeric_target: bool | None
    drop: Text | Sequence[Text] | None
    keep: Text | Sequence[Text] | None
    one_hot: bool | None
    drop_incomplete: bool | None
    bias: bool | None
    standardize: bool | None
    separator: Literal["comma", "semicolon", "tab", "bar", "blank"] | None
    decimal: Literal["point", "comma"] | None
    header: bool | None
    skip: int | None
    format: Literal["text", "json", "junit", "markdown", "html"] | None
    out: Path | None
    plot: Path | None
    timings: bool | None
