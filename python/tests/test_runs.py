"""Runs in memory: solutions, arrays, checkpoints and callables, right and wrong."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.special import expit

import overfly

TIGHT = {"rtol": 1e-10, "atol": 1e-12}


@pytest.mark.parametrize(("speed", "cause"), [(1, None), (1.2, "speed")])
def test_a_solution_of_scipy(flow, speed, cause):
    # As many times as samples, so that the shape cannot tell the axes apart.
    times = np.linspace(0, 3, 12)
    solution = solve_ivp(
        lambda _, z: speed * flow.field(z), (0, 3), flow.start, t_eval=times, **TIGHT
    )
    report = overfly.audit(flow.X, flow.y, solution, state="logits")
    assert (bool(report), report.checks["dynamics"].cause) == (not cause, cause)


def test_a_solver_that_gave_up_is_refused(flow):
    solution = solve_ivp(lambda _, z: z * z, (0, 100), np.ones(12))
    with pytest.raises(overfly.InputError, match="did not finish"):
        overfly.audit(flow.X, flow.y, solution, state="logits")


def test_a_flat_solution_is_unpacked(flow):
    def unpack(w):
        return {"W1": w[:6].reshape(2, 3), "W2": w[6:].reshape(1, 2)}

    def field(_, w):
        W1, W2 = unpack(w).values()
        hidden = expit(flow.X @ W1.T)
        output = expit(hidden @ W2.T)
        delta = (flow.y[:, None] - output) * output * (1 - output)
        return np.r_[
            ((delta @ W2 * hidden * (1 - hidden)).T @ flow.X).ravel(), delta[:, 0] @ hidden
        ]

    solution = solve_ivp(field, (0, 5), flow.start[:8], **TIGHT)
    overfly.audit(flow.X, flow.y, solution, unpack=unpack).assert_passed()


def test_a_solution_of_diffrax(flow):
    import diffrax
    import jax

    with jax.enable_x64():
        solution = diffrax.diffeqsolve(
            diffrax.ODETerm(lambda t, z, _: flow.field(z, jax.nn.sigmoid)),
            diffrax.Euler(),
            t0=0,
            t1=1,
            dt0=1 / 32,
            y0=jax.numpy.asarray(flow.start),
            saveat=diffrax.SaveAt(t0=True, steps=True),
            max_steps=64,
        )
    overfly.audit(flow.X, flow.y, solution, state="logits", method="euler").assert_passed()
    assert not overfly.audit(flow.X, flow.y, solution, state="logits", method="heun")


def test_single_precision_is_judged_as_such(flow):
    run = overfly.simulate(flow.X, flow.y, method="heun", step=0.1, steps=20, states=True)
    overfly.audit(flow.X, flow.y, run, method="heun").assert_passed()
    single = {"t": run.arrays["t"], "logits": run.arrays["logits"].astype(np.float32)}
    overfly.audit(flow.X, flow.y, single, method="heun").assert_passed()
    coarse_doubles = single | {"logits": single["logits"].astype(float) + 1e-13}
    assert not overfly.audit(flow.X, flow.y, coarse_doubles, method="heun")


def test_checkpoints_with_their_batches_and_rates(flow):
    batches = [[0, 1, 2, 3, 4], [5, 6, 7, 8, 9], [10, 11]] * 3
    rates = np.linspace(0.3, 0.1, 9)
    rows = [{"fc": {"weight": np.zeros((1, 3))}}]
    for batch, rate in zip(batches, rates, strict=True):
        X, w = flow.X[batch], rows[-1]["fc"]["weight"]
        gradient = 2 * (X @ w[0] - flow.y[batch]) @ X / len(batch)
        rows.append({"fc": {"weight": w - rate * gradient}})
    declared = {"loss": "mse", "output": "identity", "optimizer": "sgd", "batches": batches}
    overfly.audit(flow.X, flow.y, rows, lr=rates, **declared).assert_passed()
    assert not overfly.audit(flow.X, flow.y, rows, lr=rates[::-1], **declared)
    with pytest.raises(overfly.InputError, match="same memory"):
        overfly.audit(flow.X, flow.y, [rows[0]] * 10, lr=rates, **declared)
    with pytest.raises(overfly.InputError, match="rows 1 and 2 has fc.weight"):
        overfly.audit(flow.X, flow.y, [rows[0], {}], lr=0.1)
    with pytest.raises(overfly.InputError, match="of type object"):
        overfly.audit(flow.X, flow.y, object())


def test_a_stepper(flow):
    def heun(z, h):
        z += h / 2 * (flow.field(z) + flow.field(z + h * flow.field(z)))

    def audit(method):
        return overfly.audit_stepper(
            flow.X, flow.y, heun, flow.start, 0.1, state="logits", method=method
        )

    audit("heun").assert_passed()
    assert audit("rk4").checks["dynamics"].cause == "scheme"


def test_a_field(flow):
    def audit(field, start, **options):
        return overfly.audit_field(flow.X, flow.y, field, start, 0.05, **options)

    def in_outputs(m):
        return m * (1 - m) * flow.field(np.log(m / (1 - m)))

    audit(in_outputs, expit(flow.start)).assert_passed()
    audit(lambda s: {"logits": flow.field(s["logits"])}, {"logits": flow.start}).assert_passed()
    halved = audit(lambda z: flow.field(z) / 2, flow.start, state="logits")
    assert halved.checks["dynamics"].cause == "speed"
    with pytest.raises(overfly.InputError, match="the field has shape"):
        audit(lambda z: 0.0, flow.start)
