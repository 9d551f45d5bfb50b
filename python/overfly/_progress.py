"""A line of progress, for a terminal or a notebook."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Watch = Callable[[str, int, int], object]


class Line:
    """Each text replaces the one before."""

    def __init__(self) -> None:
        self.width = 0

    def write(self, text: str) -> None:
        if text or self.width:
            print(f"\r{text:{self.width}}\r", end="", file=sys.stderr, flush=True)
        self.width = len(text)

    def show(self, stage: str, done: int, total: int) -> None:
        self.write(f"overfly: {stage} {f'{done / total:.0%}' if total else '…'}")


def is_watched() -> bool:
    return "ipykernel" in sys.modules or sys.stderr is not None and sys.stderr.isatty()


@contextmanager
def watching(progress: bool | Watch | None) -> Iterator[Watch | None]:
    if callable(progress):
        yield progress
    elif progress or progress is None and is_watched():
        line = Line()
        try:
            yield line.show
        finally:
            line.write("")
    else:
        yield None
