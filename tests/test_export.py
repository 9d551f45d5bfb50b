"""Runs the recipes of docs/export.md and examples/ against the overfly on PATH."""

import re
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/export.md").read_text(), re.DOTALL)


def run(source):
    program = {}
    exec(source, program)  # noqa: S102
    return program


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_documented_exports_pass_and_a_wrong_one_fails():
    program = run("\n".join(blocks("python")))
    program["test_the_trainings"]()
    program["test_the_integrators"]()
    with pytest.raises(AssertionError, match="--method euler"):
        program["audit"]("data.npz numpy.npz")


def test_the_pytorch_recipe_fails_without_zero_grad():
    recipe, *_, assertions = blocks("python")
    program = run(recipe.replace("optimizer.zero_grad()", "pass") + assertions)
    with pytest.raises(AssertionError, match=r"(?s)step\s+2,.*zero_grad"):
        program["test_the_trainings"]()


def test_the_script_of_the_examples_makes_a_right_run_and_a_wrong_one():
    shutil.copy(ROOT / "examples/iris.csv", ".")
    runpy.run_path(str(ROOT / "examples/train_iris.py"))
    options = [
        "--activation",
        "relu",
        "--loss",
        "cross-entropy",
        "--lr",
        "0.01",
        "--momentum",
        "0.9",
    ]
    for name, status in [("iris-run.npz", 0), ("iris-bug.npz", 1)]:
        assert (
            subprocess.run(["overfly", "audit", "iris.csv", name, *options], check=False).returncode
            == status
        )


def test_the_workflow_is_valid():
    (workflow,) = blocks("yaml")
    assert (
        subprocess.run(["actionlint", "-"], input=workflow, text=True, check=False).returncode == 0
    )
