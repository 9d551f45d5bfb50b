"""Writes `overfly/_options.py`, the types of the keywords, from the command's own options.

Run it as `python -P` after a change to the options, with the package installed from that change.
"""

import json
from pathlib import Path

from overfly import _native

TARGET = Path(__file__).parent / "overfly" / "_options.py"
HEAD = '''"""The keywords of each command. `python/write_options.py` writes this file."""

# fmt: off
from collections.abc import Callable, Sequence
from fractions import Fraction
from os import PathLike
from typing import Any, Literal, TypedDict

Number = float | Fraction
Path = str | PathLike[str]
Text = str | int


class Shared(TypedDict, total=False):
    progress: bool | Callable[[str, int, int], object] | None
'''
TYPES = {
    "switch": "bool",
    "whole": "int",
    "number": "Number",
    "pair": "Sequence[Number]",
    "path": "Path",
    "text": "Text",
}
# Where Python takes more than the command line does.
WIDER = {"init": "Any", "times": "Any", "data": "Any", "lr": "Any", "header": "bool | None"}


def annotation(keyword: "_native.Keyword") -> str:
    one = TYPES.get(keyword["kind"]) or f"Literal{json.dumps(keyword['choices'])}"
    own = f"{one} | Sequence[{one}]" if keyword["is_list"] else one
    return WIDER.get(keyword["name"], f"{own} | None")


def source() -> str:
    parts = [HEAD]
    for command, keywords in _native.keywords():
        fields = "".join(f"    {keyword['name']}: {annotation(keyword)}\n" for keyword in keywords)
        parts.append(f"class {command.title()}(Shared, total=False):\n{fields}")
    return "\n\n".join(parts)


if __name__ == "__main__":
    TARGET.write_text(source())
