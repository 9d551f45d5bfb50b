from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder that has the examples."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def iris():
    return pd.read_csv(ROOT / "examples" / "iris.csv")


class Perceptron:
    """The paper's flow in logits, written from its formula."""

    def __init__(self):
        random = np.random.default_rng(0)
        self.X = random.normal(size=(12, 3))
        self.y = random.uniform(size=12)
        self.start = random.normal(size=12)

    def field(self, z, sigmoid=expit):
        m = sigmoid(z)
        return self.X @ (self.X.T @ ((self.y - m) * m * (1 - m)))


@pytest.fixture
def flow():
    return Perceptron()
