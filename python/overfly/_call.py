"""A command's arguments on their way into the library."""

import inspect
import numbers
import os
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from . import _arrays, _inputs, _native
from ._arrays import Npy
from ._errors import InputError
from ._progress import watching

Function = TypeVar("Function", bound=Callable[..., object])

KEYWORDS = dict(_native.keywords())
# Options that only the reader of tables has.
TABLE_OPTIONS = ("one_hot", "keep")
# These only deliver the report, which is the same wherever it goes.
DELIVERY = ("format", "out", "plot", "progress")
# These may be arrays or models, which a report names and does not repeat.
BULKY = ("init", "times", "data", "lr")


def text(value: object, name: str) -> str:
    if _inputs.is_path(value):
        return os.fspath(value)
    if isinstance(value, numbers.Rational):
        return str(value)
    if isinstance(value, numbers.Real):
        # In a whole number's place 1e3 is welcome, and in any other it is the same number.
        return str(int(float(value)) if float(value).is_integer() else float(value))
    raise InputError(f"`{name}` cannot be of type {type(value).__name__}")


def keyword(value: Any, name: str) -> bool | list[str]:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, bool):
        return value
    is_list = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    return [text(entry, name) for entry in (value if is_list else [value])]


def keywords(options: Mapping[str, Any]) -> list[tuple[str, bool | list[str]]]:
    return [(name, keyword(value, name)) for name, value in options.items() if value is not None]


def literal(value: Any) -> str:
    """A keyword's value as Python."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if _inputs.is_path(value):
        return repr(os.fspath(value))
    if isinstance(value, Iterable) and not isinstance(value, Mapping):
        return f"[{', '.join(map(literal, value))}]"
    return repr(value)


def source(value: Any, name: str) -> str:
    """A path or a number as it is, and anything larger by its name."""
    return literal(value) if _inputs.is_path(value) or isinstance(value, numbers.Real) else name


def refuse_idle(options: Mapping[str, Any], names: Iterable[str], circumstance: str) -> None:
    for name in names:
        if options.get(name) is not None:
            raise InputError(f"`{name}` has no effect {circumstance}; leave it out")


@dataclass
class Request:
    """Inputs in memory get names, which stand where their paths would."""

    command: str
    options: dict[str, Any]
    paths: list[str] = field(default_factory=list)
    inputs: dict[str, _inputs.Held] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    keeps_states: bool = False
    # The call as its caller wrote it: the arguments by position, and those by name.
    positional: list[str] = field(default_factory=list)
    named: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, command: str, options: Mapping[str, Any]) -> "Request":
        known = {keyword["name"] for keyword in KEYWORDS[command]} | {"progress"}
        for name in options.keys() - known:
            raise TypeError(f"{command}() got an unexpected keyword argument {name!r}")
        # An iterator can be read only once.
        options = {
            name: list(value) if isinstance(value, Iterator) else value
            for name, value in options.items()
        }
        named = {
            name: source(value, name) if name in BULKY else literal(value)
            for name, value in options.items()
            if value is not None and name not in DELIVERY
        }
        return cls(command, options, named=named)

    @property
    def invocation(self) -> str:
        named = [f"{name}={value}" for name, value in self.named.items()]
        return f"overfly.{self.command}({', '.join(self.positional + named)})"

    @property
    def keywords(self) -> list[tuple[str, bool | list[str]]]:
        return keywords(self.options)

    def hold(self, name: str, held: _inputs.Held) -> str:
        self.inputs[f"<{name}>"] = held
        return f"<{name}>"

    def data(self, X: Any, y: Any, *, needs_targets: bool = True) -> str:
        if _inputs.is_path(X):
            if y is not None:
                raise InputError("a file holds its own targets; leave out y, or give `target`")
            return os.fspath(X)
        as_table = any(self.options.get(name) for name in TABLE_OPTIONS)
        names_target = self.options.get("target") is not None
        if y is None and _inputs.is_frame(X) and (needs_targets or names_target):
            return self.hold_data(self.whole_frame(X, as_table=as_table))
        if y is None and needs_targets:
            raise InputError("the training set needs its targets y beside X")
        if names_target:
            raise InputError("the targets are y; leave out `target`")
        return self.hold_data(_inputs.samples(X, y, as_table=as_table))

    def whole_frame(self, frame: Any, *, as_table: bool) -> _inputs.Held:
        label = _inputs.plain_target(frame, self.options.get("target"))
        if label is None or as_table or self.options.get("drop") is not None:
            return _inputs.table(_inputs.columns(frame, "X"), describes_targets=True)
        # Writing every digit of a table would take longer than most jobs do.
        self.options["target"] = None
        self.notes.append(f"The target y is the column {label}.")
        features = frame[[other for other in frame.columns if other != label]]
        return _inputs.samples(features, frame[label])

    def hold_data(self, held: _inputs.Held) -> str:
        if isinstance(held, _inputs.Table):
            refuse_idle(self.options, [*_inputs.DIALECT, "skip"], "on a training set in memory")
            self.options |= _inputs.DIALECT
        return self.hold("data", held)

    def with_data(self, X: Any, y: Any, *, needs_targets: bool = True) -> "Request":
        self.paths.append(self.data(X, y, needs_targets=needs_targets))
        self.name_data(X, y)
        return self

    def name_data(self, X: Any, y: Any) -> None:
        self.positional += [source(X, "X")] if y is None else ["X", "y"]

    def with_run(self, run: Any, unpack: _inputs.Unpack | None, batches: Any) -> "Request":
        self.positional.append(source(run, "run"))
        extras = {"batches": batches, "unpack": unpack}
        self.named |= {name: name for name, value in extras.items() if value is not None}
        schedule = {} if batches is None else {"batches": _arrays.padded(batches)}
        rates: Any = self.options.get("lr")
        if np.ndim(rates) > 0:
            schedule["lr"] = _arrays.plain(self.options.pop("lr"), "lr")
            # As one rate does, a list of them declares SGD.
            self.options["optimizer"] = self.options.get("optimizer") or "sgd"
        if _inputs.is_path(run):
            if schedule or unpack:
                raise InputError("`batches`, `unpack` and a list as `lr` need a run in memory")
            self.paths.append(os.fspath(run))
            return self
        if solution := _inputs.solution(run):
            if self.options.get("times") is not None or self.options.get("dt") is not None:
                raise InputError("a solution has its own times; leave out `dt` and `times`")
            refuse_idle(self.options, ["layout"], "on a solution, whose axes are known")
            self.options |= {"times": solution.times, "layout": "time-first"}
            run = solution.states
        states = _inputs.states(run, unpack)
        if isinstance(states, dict):
            self.paths.append(self.hold("run", _inputs.Named.of(states | schedule)))
        elif schedule:
            raise InputError("`batches` and a list as `lr` need a run of named arrays, such as W1")
        else:
            self.paths.append(self.hold("run", Npy.of(states)))
        return self

    def send(self) -> _native.Outcome:
        init = self.options.get("init")
        if init is not None and not _inputs.is_path(init):
            self.options["init"] = self.hold("init", _inputs.state(init, "init"))
        times = self.options.get("times")
        if times is not None and not _inputs.is_path(times):
            self.options["times"] = self.hold("times", Npy.of(_arrays.plain(times, "times")))
        with watching(self.options.pop("progress", None)) as watch:
            return _native.call(self, watch)


def documented(function: Function) -> Function:
    """Lists the command's keywords, with their help, at the end of the function's docstring."""
    lines = [inspect.cleandoc(function.__doc__ or ""), "", "Keywords:"]
    for option in KEYWORDS[function.__name__]:
        choices = f" ({', '.join(option['choices'])})" if option["choices"] else ""
        line = f"    {option['name']}{choices}: {option['help']}"
        lines.append(textwrap.fill(line, 96, subsequent_indent=" " * 8))
    lines.append(
        "    progress: True, False, or a function of the stage, its steps done and its total"
    )
    function.__doc__ = "\n".join(lines)
    return function
