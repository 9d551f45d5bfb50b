from collections.abc import Callable
from os import PathLike
from typing import Literal, TypedDict, final

from ._call import Request
from ._inputs import Samples as Held
from ._inputs import Table

VERSION: str
CELLS: int
FILE_BYTES: int

class Keyword(TypedDict):
    name: str
    kind: Literal["switch", "whole", "number", "pair", "path", "text", "choice"]
    choices: list[str]
    is_list: bool
    help: str

class Axis(TypedDict):
    label: str
    logarithmic: bool
    categories: list[str]

class Series(TypedDict):
    label: str
    points: list[tuple[float, float]]
    shares: list[float] | None

class Figure(TypedDict):
    title: str
    x: Axis
    y: Axis
    series: list[Series]

@final
class PackedBasis:
    def pivots(self) -> list[int]: ...
    def denominator(self) -> bytes: ...
    def numerators(self, first: int) -> list[int]: ...

class Prediction(TypedDict):
    outputs: bytes
    samples: int
    classes: list[int] | None

@final
class Outcome:
    def verdict(self) -> Literal["passed", "inconclusive", "failed"]: ...
    def render(self, name: str) -> str: ...
    def save(self, path: str | PathLike[str], name: str | None) -> None: ...
    def figures(self) -> list[Figure]: ...
    def svg(self, figure: int) -> str: ...
    def arrays(self) -> bytes | None: ...
    def features(self) -> list[str]: ...
    def labels(self) -> list[str]: ...
    def basis(self) -> PackedBasis: ...
    def predict(self, samples: Held | Table) -> Prediction: ...

@final
class Samples:
    def __len__(self) -> int: ...
    def add(self, features: bytes, targets: bytes, count: int) -> bytes: ...
    def joined(self) -> bytes: ...

def call(request: Request, watch: Callable[[str, int, int], object] | None) -> Outcome: ...
def options(command: str, keywords: list[tuple[str, bool | list[str]]]) -> list[str]: ...
def keywords() -> list[tuple[str, list[Keyword]]]: ...
def main(words: list[str]) -> int: ...
