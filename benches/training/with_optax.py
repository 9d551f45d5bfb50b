"""Training runs of optax, with layers stored in x out as Flax stores them."""

from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from setups import Array, Setup

ACTIVATIONS = {
    "sigmoid": jax.nn.sigmoid,
    "tanh": jnp.tanh,
    "relu": jax.nn.relu,
    "softplus": jax.nn.softplus,
    "identity": lambda z: z,
}


def optimiser(setup: Setup) -> Any:
    own = setup.optimiser
    rates = jnp.asarray(setup.rates())
    rate = (lambda step: rates[step]) if own.scheduled else own.lr
    parts = [optax.clip_by_global_norm(own.clip)] if own.clip else []
    if own.name == "adamw":
        return optax.chain(*parts, optax.adamw(rate, *own.betas, own.eps, weight_decay=own.decay))
    parts.append(optax.add_decayed_weights(own.decay))
    if own.name == "adam":
        return optax.chain(*parts, optax.adam(rate, *own.betas, own.eps))
    return optax.chain(*parts, optax.sgd(rate, own.momentum or None, own.nesterov))


def cost(setup: Setup, layers: Any, values: Any, targets: Any) -> Any:
    for index, (kernel, bias) in enumerate(layers):
        values = (ACTIVATIONS[setup.activation](values) if index else values) @ kernel + bias
    if setup.loss == "cross-entropy":
        terms = optax.softmax_cross_entropy(values, targets)
    elif setup.loss == "bce":
        terms = optax.sigmoid_binary_cross_entropy(values, targets)
    else:
        terms = ((values if setup.identity_output else jax.nn.sigmoid(values)) - targets) ** 2
    if setup.loss == "half-sse":
        return 0.5 * terms.sum()
    return terms.sum() if setup.summed else terms.mean()


def train(setup: Setup) -> dict[str, Array]:
    jax.config.update("jax_enable_x64", setup.dtype == "float64")
    features = setup.samples()[0]
    targets = setup.targets()
    random = np.random.default_rng(setup.seed)
    layers = [
        (
            (random.normal(size=(below, above)) / below**0.5).astype(setup.dtype),
            np.zeros(above, setup.dtype),
        )
        for below, above in pairwise([features.shape[1], *setup.hidden, targets.shape[1]])
    ]
    stepper = optimiser(setup)

    def step(layers: Any, state: Any, inputs: Any, wanted: Any) -> tuple[Any, Any]:
        gradient = jax.grad(lambda layers: cost(setup, layers, inputs, wanted))(layers)
        updates, state = stepper.update(gradient, state, layers)
        return optax.apply_updates(layers, updates), state

    compiled = jax.jit(step)
    state = stepper.init(layers)
    rows = [layers]
    for batch in setup.batches():
        layers, state = compiled(layers, state, features[batch], targets[batch])
        rows.append(layers)
    return {
        f"Dense_{index}/{name}": np.stack([row[index][part] for row in rows])
        for index in range(len(layers))
        for part, name in enumerate(["kernel", "bias"])
    }
