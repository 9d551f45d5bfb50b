"""Audits of a stepper and of a vector field, which are run here to get their trajectory."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any, Unpack

from . import _arrays, _options
from ._call import refuse_idle
from ._commands import audit
from ._errors import InputError
from ._results import Report

# Enough to move through states that differ, and few enough for a slow function.
STEPS = 50


def audit_stepper(
    X: Any,
    y: Any,
    stepper: Callable[[Any, float], Any],
    start: Any,
    h: float,
    steps: int = STEPS,
    **options: Unpack[_options.Audit],
) -> Report:
    """Calls `stepper(state, h)` so many times from `start`, and audits the run.

    A state is an array that holds what the keyword `state` says, or a dict of `logits`, `W1`, `b1`, …
    The stepper returns the next one, or changes its argument. The keywords are those of `audit`.
    """
    refuse_idle(options, ["dt", "times", "layout"], "on a run that is made here, in steps of h")
    rows = [deepcopy(start)]
    for _ in range(steps):
        state = deepcopy(rows[-1])
        following = stepper(state, h)
        rows.append(state if following is None else deepcopy(following))
    return audit(X, y, rows, **(options | {"dt": h, "layout": "time-first"}))


def audit_field(
    X: Any,
    y: Any,
    field: Callable[[Any], Any],
    start: Any,
    h: float,
    steps: int = STEPS,
    **options: Unpack[_options.Audit],
) -> Report:
    """Holds `field(state)`, the derivative of a state, to the flow's own.

    It takes Euler steps of length `h`, and each is replayed to rounding. Only `dynamics` is checked
    by default, since any drift would be Euler's. States and keywords are as for `audit_stepper`.
    """

    def moved(value: Any, rate: Any, name: str) -> Any:
        shape = _arrays.plain(value, name).shape
        if (given := _arrays.plain(rate, name).shape) != shape:
            raise InputError(f"the field has shape {given}, and {name} has {shape}")
        return value + h * rate

    def euler(state: Any, _: float) -> Any:
        rate = field(deepcopy(state))
        if not isinstance(state, Mapping):
            return moved(state, rate, "the state")
        if not isinstance(rate, Mapping) or rate.keys() != state.keys():
            raise InputError(f"the field must return a dict of {', '.join(state)}")
        return {name: moved(value, rate[name], name) for name, value in state.items()}

    if options.get("method") != "euler":
        refuse_idle(options, ["method"], "on a field, which is given Euler's steps here")
    options.setdefault("checks", ["dynamics"])
    options["method"] = "euler"
    return audit_stepper(X, y, euler, start, h, steps, **options)
