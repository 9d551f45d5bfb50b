"""Verifies the dynamics of neural-network training.

Every command of `overfly` is a function of the same name, and every option a keyword:

    overfly.verify(X, y, hidden=[6, 3], bias=True).assert_passed()

`overfly.torch.Recorder` audits a training loop of PyTorch.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._errors import InputError
from ._native import VERSION

if TYPE_CHECKING:
    from . import torch as torch
    from ._callables import audit_field, audit_stepper
    from ._commands import (
        audit,
        check,
        compare,
        drift,
        kernel,
        minima,
        paper,
        plateau,
        simulate,
        train,
        verify,
    )
    from ._results import Axis, Check, Echelon, Figure, Kernel, Report, Series, Simulation, Trained

__version__ = VERSION
__all__ = [
    "Axis",
    "Check",
    "Echelon",
    "Figure",
    "InputError",
    "Kernel",
    "Report",
    "Series",
    "Simulation",
    "Trained",
    "audit",
    "audit_field",
    "audit_stepper",
    "check",
    "compare",
    "drift",
    "kernel",
    "minima",
    "paper",
    "plateau",
    "simulate",
    "train",
    "verify",
]

if not TYPE_CHECKING:
    # Names load on first use. The command must not import NumPy, whose threads would take the
    # signals that it waits for, and nothing but the Recorder needs PyTorch.
    def __getattr__(name):
        if name == "torch":
            return import_module(".torch", __name__)
        for module in ("._results", "._commands", "._callables") if name in __all__ else ():
            if found := vars(import_module(module, __name__)).get(name):
                return globals().setdefault(name, found)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return [*__all__, "__version__"]
