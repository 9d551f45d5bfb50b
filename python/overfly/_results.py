"""What the commands return."""

import html
import io
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, partial
from itertools import chain, islice
from operator import truediv
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _inputs, _native
from ._arrays import Array
from ._errors import InputError

Verdict = Literal["proved", "passed", "vacuous", "summary", "inconclusive", "failed"]
Format = Literal["text", "json", "junit", "markdown", "html"]
Entry = TypeVar("Entry")

# The frame keeps the report's style to itself. Where scripts may run, it takes the page's height.
FRAME = (
    '<iframe title="overfly report" style="width: 100%; height: 40em; border: 0" '
    "onload=\"this.style.height = this.contentDocument.documentElement.scrollHeight + 'px'\" "
    'srcdoc="{}"></iframe>'
)


@dataclass(frozen=True)
class Check:
    """One claim and what became of it.

    `value` is what was measured and `limit` the most that it may be; either is None if there is none,
    or if it is not finite. The JSON's further keys are in `extra`, and also serve as attributes.
    """

    id: str
    verdict: Verdict
    detail: str
    value: float | None = None
    limit: float | None = None
    extra: dict[str, Any] = field(default_factory=dict)

    @property
    def cause(self) -> str | None:
        """The mistake that explains a failed audit, if one was found."""
        return self.extra.get("cause")

    def __getattr__(self, name: str) -> Any:
        extra = vars(self).get("extra", {})
        if name not in extra:
            raise AttributeError(f"this check has no {name!r}, but {sorted(extra)}")
        return extra[name]


@dataclass(frozen=True)
class Axis:
    """`categories` names the places 0, 1, … of an axis that has no scale."""

    label: str
    logarithmic: bool
    categories: list[str]


@dataclass(frozen=True, eq=False)
class Series:
    """Plotted points. A long curve is thinned, keeping its spikes. A map has `shares`, from 0 to 1."""

    label: str
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    shares: list[float] | None


@dataclass(frozen=True, eq=False)
class Figure:
    """A plot as numbers. `to_svg()` draws it, and so does a notebook."""

    title: str
    x: Axis
    y: Axis
    series: list[Series]
    to_svg: Callable[[], str] = field(repr=False)

    def _repr_svg_(self) -> str:
        return self.to_svg()


class Report:
    """Everything that a command found. It prints as text, and shows as HTML in a notebook."""

    def __init__(self, outcome: _native.Outcome) -> None:
        self._outcome = outcome

    @property
    def verdict(self) -> Literal["passed", "inconclusive", "failed"]:
        """Failed if any check failed, else inconclusive if any is, else passed."""
        return self._outcome.verdict()

    def assert_passed(self) -> None:
        """Raises an AssertionError that holds the text report, unless the verdict is passed."""
        __tracebackhide__ = True
        if not self:
            raise AssertionError(f"{self._headline()}\n\n{self}")

    def _headline(self) -> str:
        """The first line is all that pytest's summary shows."""
        bad = [check for check in self.checks.values() if check.verdict == self.verdict]
        first = next((check for check in bad if check.cause), bad[0])
        cause = f" ({first.cause})" if first.cause else ""
        return f"{first.id} {first.verdict}{cause}: {first.detail}"

    @cached_property
    def checks(self) -> dict[str, Check]:
        """Each check under its id."""
        checks = {}
        for entry in self.to_dict()["checks"]:
            own = {
                key: entry.pop(key, None) for key in ("id", "verdict", "detail", "value", "limit")
            }
            checks[own["id"]] = Check(**own, extra=entry)
        return checks

    @property
    def notes(self) -> list[str]:
        """How the input was read, and what was chosen."""
        return list(self.to_dict()["notes"])

    @cached_property
    def figures(self) -> list[Figure]:
        """The plots, the main one first."""

        def series(own: "_native.Series") -> Series:
            x, y = np.array(own["points"], float).reshape(-1, 2).T
            return Series(own["label"], x, y, own["shares"])

        return [
            Figure(
                own["title"],
                Axis(**own["x"]),
                Axis(**own["y"]),
                [series(each) for each in own["series"]],
                partial(self._outcome.svg, number),
            )
            for number, own in enumerate(self._outcome.figures())
        ]

    def to_dict(self) -> dict[str, Any]:
        """The JSON report, with the results of the command under keys of their own."""
        return dict(json.loads(self.render("json")))

    def render(self, format: Format = "text") -> str:
        """The report in this format."""
        return self._outcome.render(format)

    def save(self, path: _inputs.Path, format: Format | None = None) -> None:
        """Writes the report in the format that the name ends in, or as `.svg` its main figure."""
        self._outcome.save(path, format)

    def __bool__(self) -> bool:
        """Whether it passed, so that `assert report` can fail."""
        return self.verdict == "passed"

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return FRAME.format(html.escape(self.render("html")))


def arrays_of(outcome: _native.Outcome) -> dict[str, Array] | None:
    archive = outcome.arrays()
    return None if archive is None else dict(np.load(io.BytesIO(archive)))


class Simulation(Report):
    """The report of `simulate`. With `states=True` it can be audited, and can be an `init`."""

    @cached_property
    def arrays(self) -> dict[str, Array]:
        """`t`, `logits`, and what else a trajectory file holds."""
        arrays = arrays_of(self._outcome)
        if arrays is None:
            raise InputError("the simulation kept no states; give states=True")
        return arrays


class Trained(Report):
    """The report of `train`, with its network."""

    def __init__(self, outcome: _native.Outcome, *, has_text_labels: bool) -> None:
        super().__init__(outcome)
        self._has_text_labels = has_text_labels

    @cached_property
    def arrays(self) -> dict[str, Array]:
        """`W1`, `b1`, `W2`, …, and what else a state file holds."""
        return arrays_of(self._outcome) or {}

    @property
    def features(self) -> list[str]:
        """The names of the network's inputs."""
        return self._outcome.features()

    @property
    def labels(self) -> Array:
        """The classes, if the targets were labels: those of 0 and 1, or one for each output."""
        labels = np.array(self._outcome.labels(), str)
        are_whole = all(label.removeprefix("-").isdecimal() for label in labels)
        return labels.astype(int) if are_whole and not self._has_text_labels else labels

    def outputs(self, X: Any) -> NDArray[np.float64]:
        """A row of outputs for each sample. Under `bce` and `cross-entropy` they are probabilities."""
        return self._outputs(self._prediction(X))

    def predict(self, X: Any) -> Array:
        """Each sample's class, or if the targets were no classes, its output or its row of them.

        X has the columns of `features`, before any standardisation. A DataFrame's are found by name.
        """
        prediction = self._prediction(X)
        if prediction["classes"] is None:
            outputs = self._outputs(prediction)
            return outputs[:, 0] if outputs.shape[1] == 1 else outputs
        classes = np.array(prediction["classes"])
        return self.labels[classes] if self.labels.size else classes

    def _prediction(self, X: Any) -> "_native.Prediction":
        features = self.features
        if _inputs.is_frame(X):
            present = {str(label): label for label in X.columns}
            lacking = [name for name in features if name not in present]
            if not lacking:
                X = X[[present[name] for name in features]]
            elif not all(name.isdecimal() for name in features):
                raise InputError(f"X lacks the columns {', '.join(lacking)}")
        return self._outcome.predict(_inputs.samples(_arrays.plain(X, "X"), None))

    @staticmethod
    def _outputs(prediction: "_native.Prediction") -> NDArray[np.float64]:
        return np.frombuffer(prediction["outputs"]).reshape(-1, prediction["samples"]).T.copy()


@dataclass(frozen=True, eq=False)
class Echelon:
    """A basis in whole numbers.

    Vector i is 1 at the sample `free[i]`, and `numerators[i] / denominator` at the samples `pivots`.
    """

    pivots: list[int]
    free: list[int]
    denominator: int
    numerators: NDArray[np.object_]


class Kernel(Report):
    """The report of `kernel`, with the reduced-echelon basis, which is made on first use."""

    @cached_property
    def rank(self) -> int:
        """The exact rank of the features."""
        return int(self.to_dict()["data"]["rank"])

    @cached_property
    def dimension(self) -> int:
        """The number of basis vectors: the samples less the rank."""
        return int(self.to_dict()["data"]["integrals"])

    @cached_property
    def _packed(self) -> "_native.PackedBasis":
        return self._outcome.basis()

    def _stretches(self) -> Iterator[list[int]]:
        done = 0
        while stretch := self._packed.numerators(done):
            done += len(stretch) // self.rank
            yield stretch

    def _numerators(self) -> Iterator[int]:
        """Those of all vectors in turn, of which only a stretch is held at a time."""
        return chain.from_iterable(self._stretches())

    def _free(self) -> list[int]:
        return list(
            np.delete(np.arange(self.rank + self.dimension), self._packed.pivots()).tolist()
        )

    def echelon(self) -> Echelon:
        """The basis as `int`s over one denominator: the quickest exact form, and the smallest."""
        shape = (self.dimension, self.rank)
        flat = np.fromiter(self._numerators(), object, self.dimension * self.rank)
        denominator = int.from_bytes(self._packed.denominator())
        return Echelon(self._packed.pivots(), self._free(), denominator, flat.reshape(shape))

    def _vectors(self, divide: Callable[[int, int], Entry]) -> Iterator[dict[int, Entry]]:
        pivots = self._packed.pivots()
        denominator = int.from_bytes(self._packed.denominator())
        numerators = self._numerators()
        for sample in self._free():
            own = zip(pivots, islice(numerators, self.rank), strict=True)
            entries = {pivot: divide(above, denominator) for pivot, above in own if above}
            yield entries | {sample: divide(1, 1)}

    def vectors(self) -> Iterator[dict[int, Fraction]]:
        """Each basis vector's entries that are not zero, under their samples, from 0."""
        return self._vectors(Fraction)

    def basis(self) -> NDArray[np.object_]:
        """The basis as exact `Fraction`s, with a vector in each row."""
        basis = np.full((self.dimension, self.rank + self.dimension), Fraction(0), object)
        for row, vector in zip(basis, self.vectors(), strict=True):
            row[list(vector)] = list(vector.values())
        return basis

    def sparse(self) -> Any:
        """The basis as a `scipy.sparse.csr_array`, with each entry rounded to the nearest double."""
        from scipy.sparse import csr_array

        # A quotient of integers is rounded correctly, and needs no gcd.
        vectors = list(self._vectors(truediv))
        values = np.array([entry for vector in vectors for entry in vector.values()])
        samples = np.array([sample for vector in vectors for sample in vector], int)
        starts = np.cumsum([0, *map(len, vectors)])
        return csr_array((values, samples, starts), (self.dimension, self.rank + self.dimension))

    def integrals(self, chart: Literal["logits", "outputs"] = "logits") -> list[Any]:
        """The first integrals of one first-layer unit, as SymPy expressions.

        They are in its logits `z1`, `z2`, …, one for each sample, or in a sigmoid's outputs `M1`, …
        """
        import sympy

        samples = self.rank + self.dimension
        if chart == "logits":
            logits = sympy.symbols(f"z1:{samples + 1}")
        elif chart == "outputs":
            logits = [sympy.log(M / (1 - M)) for M in sympy.symbols(f"M1:{samples + 1}")]
        else:
            raise InputError('`chart` is "logits" or "outputs"')
        return [
            sympy.Add(*(sympy.Rational(entry) * logits[sample] for sample, entry in vector.items()))
            for vector in self.vectors()
        ]
