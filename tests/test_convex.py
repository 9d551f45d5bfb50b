"""Holds the convex bounds of the overfly on PATH to SciPy, on seeded random sets."""

import json
import subprocess

import numpy as np
import pytest
from scipy.optimize import linprog, minimize
from scipy.special import logsumexp, softmax


def overfly(*arguments):
    done = subprocess.run(
        ["overfly", *map(str, arguments), "--format", "json"],
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def is_separable(features, targets):
    """Whether some weights have no negative margin, and a positive one."""
    classes = np.eye(targets.shape[1])
    margins = np.array(
        [np.kron(own - other, row) for row, own in zip(features, targets) for other in classes]
    )
    best = linprog(-margins.sum(0), A_ub=-margins, b_ub=np.zeros(len(margins)), bounds=(-1, 1))
    return best.fun < -1e-6


def least_cost(features, targets, decay):
    def cost(flat):
        logits = features @ flat.reshape(features.shape[1], -1)
        terms = logsumexp(logits, 1) - (targets * logits).sum(1)
        gradient = features.T @ (softmax(logits, 1) - targets) / len(features)
        return terms.mean() + decay / 2 * flat @ flat, gradient.ravel() + decay * flat

    start = np.zeros(features.shape[1] * targets.shape[1])
    return minimize(cost, start, jac=True, method="BFGS", options={"gtol": 1e-10}).fun


@pytest.mark.parametrize("seed", range(40))
def test_the_bounds_agree_with_scipy(seed, tmp_path):
    random = np.random.default_rng(seed)
    count = 2 + seed % 3
    labels = np.arange(random.integers(8, 50)) % count
    # Small whole numbers make ties, and the centres' spread decides whether the classes overlap.
    centres = random.integers(0, 1 + seed % 4, (count, random.integers(1, 5)))
    table = centres[labels] + random.integers(-1, 2, (len(labels), centres.shape[1]))
    rows = [",".join([*map(str, row / 10), f"c{label}"]) for row, label in zip(table, labels)]
    header = ",".join([*"abcd"[: table.shape[1]], "class"])
    (tmp_path / "set.csv").write_text("\n".join([header, *rows]))
    decay = 0.01 if seed % 5 == 0 else 0.0
    certificate = tmp_path / "c.json"
    model = ["--bias", "--loss", "cross-entropy", "--weight-decay", decay]
    found = overfly("minima", tmp_path / "set.csv", *model, "--certificate", certificate)["global"]
    overfly("check", certificate)

    features = np.column_stack([table / 10, np.ones(len(table))])
    targets = np.eye(count)[labels]
    assert found["attained"] == (decay > 0 or not is_separable(features, targets))
    if found["attained"]:
        low, high = map(float, found["cost"])
        assert low <= least_cost(features, targets, decay) <= high + 1e-10
