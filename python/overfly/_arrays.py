"""The arrays of any framework as NumPy's, in the precision that they came in."""

import io
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError

Array = NDArray[Any]

# NumPy has no bfloat16. Its files hold one as two bytes of no type.
BFLOAT16 = np.dtype("V2")
# What fills up a short row of `batches`.
PADDING = -1


@dataclass
class Npy:
    """The two parts of an `.npy` file. The entries are the array's own memory where they can be."""

    header: bytes
    entries: NDArray[np.uint8]

    @classmethod
    def of(cls, array: Array) -> "Npy":
        header = io.BytesIO()
        description = np.lib.format.header_data_from_array_1_0(array)
        np.lib.format.write_array_header_1_0(header, description)
        entries = array.ravel("F" if description["fortran_order"] else "C")
        return cls(header.getvalue(), entries.view(np.uint8))


def of_tensor(tensor: Any) -> Array:
    """A tensor of PyTorch, from any device. On the CPU the two share their memory."""
    torch = sys.modules["torch"]
    tensor = tensor.detach()
    if not tensor.is_cpu:
        tensor = tensor.cpu()
    is_bfloat = tensor.dtype is torch.bfloat16
    array: Array = tensor.view(torch.int16).numpy().view(BFLOAT16) if is_bfloat else tensor.numpy()
    return array


def is_tensor(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def as_given(value: Any, name: str) -> Array:
    """The array, whose entries may still be Python objects."""
    if is_tensor(value):
        return of_tensor(value)
    if hasattr(value, "toarray"):
        value = value.toarray()
    if np.ma.is_masked(value):
        raise InputError(f"{name} has masked entries; leave them out or fill them")
    if isinstance(value, list | tuple) and value and is_tensor(value[0]):
        return stacked([as_given(row, name) for row in value], name)
    try:
        array = np.asarray(value)
    except ValueError as cause:
        raise InputError(f"{name} is no array: {cause}") from None
    if array.dtype.name == "bfloat16":
        return array.view(BFLOAT16)
    return array.astype(object) if array.dtype.kind == "T" else array


def plain(value: Any, name: str) -> Array:
    """The array, of numbers or of strings."""
    array = as_given(value, name)
    if array.dtype != object:
        return array
    try:
        return array.astype(float)
    except (TypeError, ValueError):
        return array.astype(str)


def stacked(rows: Sequence[Array], name: str) -> Array:
    for number, row in enumerate(rows, 1):
        if row.shape != rows[0].shape:
            raise InputError(
                f"{name} has shape {row.shape} in row {number}, and {rows[0].shape} in row 1"
            )
    # Rows that were never copied all show the last step, which would pass for a frozen run.
    if len(rows) > 1 and rows[0].size and np.shares_memory(rows[0], rows[-1]):
        raise InputError(
            f"the first and the last row of {name} are the same memory; "
            "keep a copy of each, as in copy.deepcopy(model.state_dict())"
        )
    return np.stack(rows)


def padded(batches: Any) -> Array:
    """Batches of different lengths as the rows of one array."""
    if not isinstance(batches, list | tuple):
        return plain(batches, "batches")
    rows = [plain(batch, "batches").ravel() for batch in batches]
    kind = np.result_type(np.int32, *{row.dtype for row in rows})
    array = np.full((len(rows), max(map(len, rows), default=0)), PADDING, kind)
    for target, row in zip(array, rows, strict=True):
        target[: len(row)] = row
    return array


def leaves(tree: Mapping[Any, Any], path: str = "") -> Iterator[tuple[str, Any]]:
    """The values of nested dicts, under names such as `params.Dense_0.kernel`."""
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from leaves(value, f"{path}{key}.")
        else:
            yield f"{path}{key}", value


def named(tree: Mapping[Any, Any]) -> dict[str, Array]:
    return {
        name: padded(value) if name == "batches" else plain(value, name)
        for name, value in leaves(tree)
    }


def of_checkpoints(checkpoints: Sequence[Mapping[Any, Any]]) -> dict[str, Array]:
    """One dict for each row, as one dict with time as each array's first axis."""
    rows = [named(checkpoint) for checkpoint in checkpoints]
    for number, row in enumerate(rows, 1):
        if odd := row.keys() ^ rows[0].keys():
            raise InputError(f"only one of rows 1 and {number} has {', '.join(sorted(odd))}")
    return {name: stacked([row[name] for row in rows], name) for name in rows[0]}
