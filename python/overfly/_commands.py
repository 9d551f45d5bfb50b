"""The commands as functions."""

from typing import Any, Unpack

from . import _arrays, _inputs, _options
from ._call import Request, documented, source, text
from ._errors import InputError
from ._results import Kernel, Report, Simulation, Trained


@documented
def paper(**options: Unpack[_options.Paper]) -> Report:
    """Audits the paper's theorems and printed figures."""
    return Report(Request.of("paper", options).send())


@documented
def verify(X: Any, y: Any = None, **options: Unpack[_options.Verify]) -> Report:
    """Proves and measures the theorems on a training set and a network.

    The set is `X, y` with a sample in each row, or a path or a DataFrame that holds its targets.
    """
    return Report(Request.of("verify", options).with_data(X, y).send())


@documented
def kernel(X: Any, y: Any = None, **options: Unpack[_options.Kernel]) -> Kernel:
    """Finds the kernel of the data's Gram matrix exactly, and says why the rank is what it is.

    It needs no targets. Every column of a DataFrame is a feature, unless `target` names it.
    """
    return Kernel(Request.of("kernel", options).with_data(X, y, needs_targets=False).send())


@documented
def simulate(
    X: Any, y: Any = None, *, states: bool = False, **options: Unpack[_options.Simulate]
) -> Simulation:
    """Runs a flow under an integrator. With `states`, the result keeps what `save` would write."""
    request = Request.of("simulate", options).with_data(X, y)
    request.keeps_states = states
    if states:
        request.named["states"] = "True"
    return Simulation(request.send())


@documented
def audit(
    X: Any,
    y: Any = None,
    run: Any = None,
    *,
    batches: Any = None,
    unpack: _inputs.Unpack | None = None,
    **options: Unpack[_options.Audit],
) -> Report:
    """Checks a run that your own code produced: `audit(X, y, run)`, or `audit(data, run)`.

    The run is a path, an array, a dict of arrays, a list of `state_dict`s, or a solution of SciPy or
    Diffrax. `batches` lists each step's samples, from 0, and `lr` may list each step's rate.
    `unpack` turns each row, such as a solver's flat vector, into a dict of `logits`, `W1`, `b1`, …
    """
    if run is None:
        run, y = y, None
    if run is None:
        raise InputError("audit needs a run after the training set")
    return Report(
        Request.of("audit", options).with_data(X, y).with_run(run, unpack, batches).send()
    )


@documented
def drift(X: Any, y: Any = None, **options: Unpack[_options.Drift]) -> Report:
    """Compares the integrators in drift, error and order."""
    return Report(Request.of("drift", options).with_data(X, y).send())


@documented
def minima(X: Any, y: Any = None, **options: Unpack[_options.Minima]) -> Report:
    """Finds the minima of the cost, with a guarantee."""
    return Report(Request.of("minima", options).with_data(X, y).send())


@documented
def check(
    certificate: _inputs.Path, X: Any = None, y: Any = None, **options: Unpack[_options.Check]
) -> Report:
    """Re-establishes a certificate's claims, and with a training set, that they are about it."""
    request = Request.of("check", options)
    request.paths.append(text(certificate, "certificate"))
    request.positional.append(source(certificate, "certificate"))
    data = request.options.get("data")
    if X is not None and data is not None:
        raise InputError("give the training set once, as X or as `data`")
    if X is not None or data is not None:
        request.options["data"] = request.data(data if X is None else X, y)
    elif y is not None:
        raise InputError("y has no effect without X; give that, or leave it out")
    if X is not None:
        request.name_data(X, y)
    elif y is not None:
        request.named["y"] = "y"
    return Report(request.send())


@documented
def train(X: Any, y: Any = None, **options: Unpack[_options.Train]) -> Trained:
    """Trains by overfly, DCBP or a baseline. The result can predict, and can be an `init`."""
    outcome = Request.of("train", options).with_data(X, y).send()
    has_text_labels = y is not None and _arrays.as_given(y, "y").dtype.kind in "OSU"
    return Trained(outcome, has_text_labels=has_text_labels)


@documented
def compare(X: Any, y: Any = None, **options: Unpack[_options.Compare]) -> Report:
    """Finds out whether a method of training really helps, at equal cost."""
    return Report(Request.of("compare", options).with_data(X, y).send())


@documented
def plateau(X: Any, y: Any = None, **options: Unpack[_options.Plateau]) -> Report:
    """Finds redundant hidden units in `init`, and how fast the network leaves their flat minimum."""
    return Report(Request.of("plateau", options).with_data(X, y).send())
