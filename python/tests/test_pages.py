"""The Python of the README, of the package's page and of the notebook runs."""

import json
import re
import subprocess
import sys

import pytest


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def run(cells):
    assert cells
    names = {"__name__": "page"}
    for cell in cells:
        exec(cell, names)  # noqa: S102


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_a_page_runs(root, page):
    run(blocks(root / page))


def test_the_notebook_runs(root):
    cells = json.loads((root / "examples" / "audit.ipynb").read_text())["cells"]
    run(["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"])


def test_the_readmes_loop_fails_in_pytest_without_zero_grad(root, tmp_path):
    lines = blocks(root / "README.md")[0].splitlines()
    body = "".join(f"    {line}\n" for line in lines if "zero_grad" not in line)
    (tmp_path / "test_loop.py").write_text(f"def test_training():\n{body}")
    words = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "test_loop.py"]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert re.search(
        r"AssertionError: dynamics failed \(accumulated-gradient\).*step 2\b", done.stdout
    )
