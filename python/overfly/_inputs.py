"""Training sets and runs in memory, in the forms that the library reads."""

import csv
import io
import math
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeGuard

import numpy as np

from . import _arrays
from ._arrays import Array, Npy
from ._errors import InputError

Path = str | os.PathLike[str]


@dataclass
class Samples:
    features: Npy
    targets: Npy
    names: list[str]
    describes_targets: bool


@dataclass
class Table:
    text: str
    describes_targets: bool


@dataclass
class Named:
    arrays: list[tuple[str, Npy]]

    @classmethod
    def of(cls, arrays: Mapping[str, Array]) -> "Named":
        return cls([(name, Npy.of(array)) for name, array in arrays.items()])


Held = Samples | Table | Named | Npy

# How a `Table` is written, so that the reader guesses nothing.
DIALECT = {"separator": "comma", "decimal": "point", "header": True}


def is_path(value: object) -> TypeGuard[Path]:
    return isinstance(value, str | os.PathLike)


def is_frame(value: object) -> bool:
    return hasattr(value, "columns")


@dataclass
class Column:
    name: str
    cells: Array


def columns(value: Any, name: str, prefix: str = "") -> list[Column]:
    """The columns of a DataFrame, a matrix or a vector, each in its own type."""
    if is_frame(value):
        labels = list(value.columns)
        if len(set(labels)) < len(labels):
            raise InputError(f"{name} has two columns of one name")
        return [Column(str(label), _arrays.as_given(value[label], name)) for label in labels]
    array = _arrays.as_given(value, name)
    if array.ndim == 1:
        return [Column(prefix or "1", array)]
    if array.ndim != 2:
        raise InputError(f"{name} has shape {array.shape}; it needs a row for each sample")
    return [Column(f"{prefix}{number}", cells) for number, cells in enumerate(array.T, 1)]


def is_missing(value: object) -> bool:
    is_nan = isinstance(value, float | np.floating) and math.isnan(value)
    return value is None or is_nan or value is getattr(sys.modules.get("pandas"), "NA", None)


def cell(value: object) -> str:
    if is_missing(value):
        return ""
    if isinstance(value, float | np.floating) and math.isfinite(value):
        # Every digit, since the shortest decimal is another number.
        return str(Decimal(float(value)))
    if isinstance(value, bytes):
        return value.decode()
    return str(int(value) if isinstance(value, bool | np.bool_) else value)


def table(all_columns: list[Column], *, describes_targets: bool) -> Table:
    text = io.StringIO()
    # Quoted, a label such as #1 starts no comment.
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow(column.name for column in all_columns)
    writer.writerows(zip(*(map(cell, column.cells.tolist()) for column in all_columns)))
    return Table(text.getvalue(), describes_targets)


def matrix(value: Any, name: str) -> Array | None:
    """The array, unless one type of NumPy's cannot hold all its entries as they are."""
    if not is_frame(value):
        array = _arrays.as_given(value, name)
        is_text = array.dtype == object and all(isinstance(entry, str) for entry in array.flat)
        return array.astype(str) if is_text else None if array.dtype == object else array
    parts = [column.cells for column in columns(value, name)]
    if not parts:
        raise InputError(f"{name} has no columns")
    if any(part.dtype.kind not in "biuf" for part in parts):
        return None
    common = np.result_type(*{part.dtype for part in parts})
    whole = [part for part in parts if part.dtype.kind in "iu" and common.kind == "f" and part.size]
    # Beyond this a double skips integers.
    exact = 2**sys.float_info.mant_dig
    if any(part.min() < -exact or part.max() > exact for part in whole):
        return None
    return np.stack(parts, dtype=common).T


def samples(
    X: Any, y: Any, *, as_table: bool = False, describes_targets: bool = True
) -> Samples | Table:
    """Features with targets, or with `y=None` without. Text and exact fractions go as a table."""
    describes_targets &= y is not None
    features = matrix(X, "X")
    if y is None:
        y = np.zeros((_arrays.as_given(X, "X") if features is None else features).shape[:1])
    targets = matrix(y, "y")
    if as_table or features is None or targets is None or features.dtype.kind in "SU":
        inputs = columns(X, "X")
        outputs = columns(y, "y", "y")
        if len(outputs) != 1:
            raise InputError(
                "beside text, missing cells or fractions, y is one column; "
                "give one DataFrame, and name several with `target`"
            )
        if inputs and len(inputs[0].cells) != len(outputs[0].cells):
            raise InputError(
                f"X has {len(inputs[0].cells)} rows and y has {len(outputs[0].cells)}; "
                "each needs a row for each sample"
            )
        return table(inputs + outputs, describes_targets=describes_targets)
    names = [str(label) for label in X.columns] if is_frame(X) else []
    return Samples(Npy.of(features), Npy.of(targets), names, describes_targets)


def plain_target(frame: Any, target: object) -> object | None:
    """The label of the target, if it is the last column or is named, and all others hold numbers."""
    labels = list(frame.columns)
    is_named = isinstance(target, str) and not target.isdecimal() and target in labels
    if len(labels) < 2 or not (is_named or target is None):
        return None
    label = target if is_named else labels[-1]
    features = (column for column in columns(frame, "X") if column.name != str(label))
    return label if all(column.cells.dtype.kind in "biuf" for column in features) else None


def state(value: Any, name: str) -> Named:
    """A dict of arrays, a module of PyTorch, or a result that holds weights or states."""
    if hasattr(value, "state_dict"):
        value = value.state_dict()
    value = getattr(value, "arrays", value)
    if not isinstance(value, Mapping):
        raise InputError(f"`{name}` is a path, a dict of arrays, or a model with a state_dict")
    return Named.of(_arrays.named(value))


@dataclass
class Solution:
    """A run with its times. `states` has time as its first axis, or is a dict of such arrays."""

    times: Array
    states: Any


def solution(run: Any) -> Solution | None:
    """The times and the states, if it is a solution of SciPy or of Diffrax."""
    if hasattr(run, "t") and hasattr(run, "y"):
        if not getattr(run, "success", True):
            raise InputError(f"the solver did not finish: {run.message}")
        return Solution(_arrays.plain(run.t, "t"), _arrays.plain(run.y, "y").T)
    if hasattr(run, "ts") and hasattr(run, "ys"):
        diffrax = sys.modules.get("diffrax")
        if diffrax and isinstance(run, diffrax.Solution) and not diffrax.is_okay(run.result):
            raise InputError(f"the solver did not finish: {diffrax.RESULTS[run.result]}")
        if run.ts is None or len(run.ts) < 2:
            raise InputError("the solution has no path; give saveat=SaveAt(t0=True, steps=True)")
        return Solution(_arrays.plain(run.ts, "ts"), run.ys)
    return None


Unpack = Callable[[Any], Mapping[str, Any]]


def states(run: Any, unpack: Unpack | None) -> dict[str, Array] | Array:
    """Named arrays or a bare one, with the rows along an axis."""
    run = getattr(run, "arrays", run)
    if unpack:
        run = [unpack(row) for row in run]
    if isinstance(run, Mapping):
        return _arrays.named(run)
    if isinstance(run, list | tuple) and run and all(isinstance(row, Mapping) for row in run):
        return _arrays.of_checkpoints(run)
    array = _arrays.plain(run, "the run")
    if array.ndim == 0:
        raise InputError(
            "a run is a path, an array, a dict of arrays, a list of state_dicts, "
            f"or a solution of SciPy or Diffrax, and this is of type {type(run).__name__}"
        )
    return array
