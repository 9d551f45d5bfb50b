"""A report repeats its call, and a keyword that has no effect is refused."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp

import overfly


def test_a_report_has_its_call_in_every_format(flow):
    report = overfly.train(flow.X, flow.y, hidden=(2, 2), epochs=3, k=None, out="r.json")
    call = "overfly.train(X, y, hidden=[2, 2], epochs=3)"
    for format in ("text", "json", "junit", "markdown", "html"):
        assert call in report.render(format).replace("\\", "")
    assert call in Path("r.json").read_text()


def test_the_call_in_a_report_makes_it_again(flow, iris):
    X, y = flow.X, flow.y
    init = overfly.train(X, y, epochs=3)
    run = overfly.simulate(X, y, k=Fraction(1, 3), steps=np.int64(9), init=init, states=True)
    overfly.kernel(X, y, certificate="c.json")
    batches, lr = [[0, 1], [2, 3]], [0.1, 0.2]
    rows = [{"W1": np.full((1, 3), weight)} for weight in (0.0, 0.1, 0.2)]
    cases = [
        (run, {}),
        (overfly.kernel(Path("examples/iris.csv"), drop=iter([1, "2"]), bias=np.True_), {}),
        (overfly.kernel(iris, target="species", drop=1), {"X": iris}),
        (overfly.audit(X, y, run, k=1 / 3, method="rk4"), {}),
        (overfly.audit(X, y, rows, batches=batches, lr=lr), {"run": rows}),
        (overfly.check("c.json", X, y), {}),
        (overfly.check("c.json", data=X, y=y), {"data": X}),
    ]
    names = {"overfly": overfly, "Fraction": Fraction, "X": X, "y": y, "init": init, "run": run}
    for report, own in cases:
        call = report.to_dict()["invocation"]
        again = eval(call, names | {"batches": batches, "lr": lr} | own)
        assert again.to_dict() == report.to_dict(), call


def test_idle_keywords_are_refused_and_leaving_them_out_works(flow):
    X, y = flow.X, flow.y
    frame = pd.DataFrame({"a": [1, 2, 3], "b": ["u", "v", "u"], "y": [0.1, 0.5, 0.9]})
    run = overfly.simulate(X, y, method="heun", step=0.1, steps=9, states=True)
    solution = solve_ivp(lambda _, z: flow.field(z), (0, 3), flow.start, rtol=1e-10, atol=1e-12)
    field = (X, y, flow.field, flow.start, 0.05)
    cases = [
        (overfly.simulate, (X, y), {"steps": 5}, {"tolerance": 1e-9}),
        (overfly.minima, (X, y), {"loss": "bce"}, {"box": 3, "all": True, "digits": 20}),
        (overfly.kernel, (X,), {}, {"hidden": 3}),
        (overfly.kernel, (X,), {}, {"format": "json"}),
        (overfly.verify, (frame,), {"one_hot": True}, {"skip": 1}),
        (overfly.verify, (frame,), {"one_hot": True}, {"header": False}),
        (overfly.audit, (X, y, run), {"method": "heun"}, {"state": "logits"}),
        (overfly.audit, (X, y, solution), {"state": "logits"}, {"layout": "time-last"}),
        (overfly.audit_field, field, {"state": "logits"}, {"method": "rk4"}),
        (overfly.audit_field, field, {"state": "logits"}, {"dt": 0.1}),
        (overfly.audit_field, field, {"state": "logits"}, {"tolerance": 0.1}),
    ]
    for function, arguments, context, idle in cases:
        with pytest.raises(overfly.InputError, match="no effect") as refusal:
            function(*arguments, **context, **idle)
        assert all(name in str(refusal.value) for name in idle)
        assert "--" not in str(refusal.value)
        function(*arguments, **context).assert_passed()
    with pytest.raises(TypeError, match="seed"):
        overfly.kernel(X, seed=1)


def test_a_list_of_rates_declares_sgd_as_one_rate_does(flow):
    rates = [0.3, 0.2, 0.1]
    rows = [np.zeros(3)]
    for rate in rates:
        rows.append(rows[-1] - rate * (flow.X @ rows[-1] - flow.y) @ flow.X)
    run = {"t": np.arange(4), "W1": np.array(rows)[:, None]}
    declared = {"output": "identity", "checks": "dynamics"}
    overfly.audit(flow.X, flow.y, run, lr=rates, **declared).assert_passed()
    assert not overfly.audit(flow.X, flow.y, run, lr=rates[::-1], **declared)
