"""The functions, against the command and against NumPy and SymPy."""

import json
import multiprocessing
import runpy
import signal
import subprocess
import sys
import threading
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy

import overfly

IRIS = "examples/iris.csv"
PAPER = "examples/paper.csv"
PARITY = "examples/parity3.csv"
ENDLESS = {"method": "euler", "step": 1e-9, "steps": 10**9}


def command(line):
    words = [sys.executable, "-m", "overfly", *line.split()]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def split(iris):
    return iris.iloc[:, :4], iris.iloc[:, 4]


@pytest.mark.parametrize(
    ("line", "options"),
    [
        (f"verify {PAPER} --hidden 2,2 --bias", {"hidden": [2, 2], "bias": True}),
        (f"kernel {IRIS} --drop 1 --drop 2", {"drop": [1, 2]}),
        (f"simulate {PAPER} --k 1/3 --steps 20", {"k": Fraction(1, 3), "steps": 2e1}),
        (f"drift {PAPER} --method euler,heun", {"method": ["euler", "heun"], "k": None}),
        (f"minima {PAPER} --digits 5", {"digits": np.int64(5), "all": False}),
        (f"train {PARITY} --hidden 3 --epochs 20", {"hidden": 3, "epochs": 20}),
        (f"compare {PAPER} --starts 3 --epochs 9", {"starts": 3, "epochs": 9}),
        (
            f"plateau {PARITY} --init examples/parity3-plateau.json",
            {"init": "examples/parity3-plateau.json"},
        ),
    ],
)
def test_a_function_finds_what_its_command_does(line, options):
    name, path, *_ = line.split()
    found = getattr(overfly, name)(path, **options).to_dict()
    expected = json.loads(command(f"{line} --format json").stdout)
    # Sentences name settings, each front end in its own way.
    for report in (found, expected):
        del report["notes"], report["invocation"]
        for check in report["checks"]:
            del check["detail"]
    assert found == expected


def test_the_paper_and_its_certificate():
    report = overfly.paper(certificate="paper.json")
    assert report.checks["x_B"].value == pytest.approx(6.067, abs=1e-3)
    overfly.check("paper.json", PAPER).assert_passed()
    assert not overfly.check("paper.json", [1, 2, 3], [0.1, 0.2, 0.3])


def test_the_command_has_its_exit_status_and_loads_no_numpy():
    assert command(f"audit {PAPER} examples/paper-run.csv --k 0.11").returncode == 1
    assert command("verify missing.csv").returncode == 2
    program = (
        "import sys, overfly.__main__; assert 'numpy' not in sys.modules\n"
        "from overfly import *; assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_keywords_types_are_current(root):
    script = runpy.run_path(root / "python" / "write_options.py")
    assert script["TARGET"].read_text() == script["source"](), "run write_options.py"


def test_every_command_is_a_documented_function():
    for name, keywords in overfly._native.keywords():
        text = getattr(overfly, name).__doc__
        assert all(f"    {keyword['name']}" in text for keyword in keywords)
        assert "--" not in text


def test_data_may_be_arrays_frames_or_lists(iris):
    X, y = split(iris)
    sets = [
        (X, y),
        (iris,),
        (iris.astype(object),),
        (X.to_numpy(), y.to_numpy()),
        (np.ascontiguousarray(X).astype(">f8"), y.tolist()),
        (X.to_numpy().tolist(), y.astype("category")),
        (X.to_numpy().astype(object), y.to_frame()),
    ]
    weights = [overfly.train(*data, epochs=5, method="backprop").arrays["W1"] for data in sets]
    assert all(np.array_equal(weights[0], other) for other in weights)


def test_a_frames_target_is_found_by_name(iris):
    moved = iris[["species", *iris.columns[:4]]].replace("setosa", "#1")
    for frame in (moved, moved.astype(object)):
        trained = overfly.train(frame, target="species", epochs=1)
        assert trained.features == list(iris.columns[:4])
        assert trained.labels.tolist() == ["#1", "versicolor", "virginica"]


def test_a_frame_may_have_text_and_gaps():
    X = pd.DataFrame({"size": [0.5, np.nan, 2.5, 1.5], "colour": ["red", "red", "blue", "red"]})
    data = overfly.kernel(X, one_hot=True, drop_incomplete=True).to_dict()["data"]
    assert (data["samples"], data["features"], data["rank"]) == (3, 3, 3)


def test_arrays_keep_their_precision():
    def rank(second):
        return overfly.kernel(pd.DataFrame({"a": [1.0, 2.0], "b": second})).rank

    assert rank([2**53 + 1, 2**54 + 2]) == 1
    assert rank([2**53, 2**54 + 1]) == 2
    assert rank([Fraction(1, 3), Fraction(2, 3)]) == 1
    # 0.3 is three times 0.1 in decimals, and not in doubles.
    assert overfly.kernel([[0.1, 1], [0.3, 3]]).rank == 2
    frame = pd.DataFrame({"a": [0.1, 0.3], "b": [1, 3], "y": [0.5, 0.25]})
    assert overfly.kernel(frame, target="y").rank == 2
    assert overfly.kernel(frame, target=3).rank == 2
    single = np.float32([0.1, 0.7])
    ratio = Fraction(float(single[1])) / Fraction(float(single[0]))
    assert overfly.kernel(single).basis().tolist() == [[-ratio, 1]]


def test_the_kernel_is_sympys():
    X = np.random.default_rng(1).integers(-9, 9, size=(7, 3))
    frame = pd.DataFrame(np.c_[X, X[:, 0] - X[:, 1]], columns=["a", "b", "y", "a-b"])
    kernel = overfly.kernel(frame)
    expected = sympy.Matrix(X.T).nullspace()
    assert (kernel.rank, kernel.dimension) == (3, 4)
    assert kernel.to_dict()["dependent_columns"][0]["name"] == "a-b"
    assert kernel.basis().tolist() == [list(vector) for vector in expected]
    assert np.array_equal(kernel.sparse().toarray(), kernel.basis().astype(float))
    z = sympy.Matrix(sympy.symbols("z1:8"))
    assert kernel.integrals() == [vector.dot(z) for vector in expected]
    outputs = {f"M{i + 1}": 1 / (1 + np.exp(-z)) for i, z in enumerate(X @ [0.1, 0.2, -0.1])}
    assert all(abs(H.subs(outputs)) < 1e-12 for H in kernel.integrals("outputs"))
    assert not any("Target" in note for note in kernel.notes)


@pytest.mark.parametrize("shape", [(3, 3), (9, 1), (43, 40), (9000, 5)])
def test_the_echelon_form_annihilates_the_data(shape):
    X = np.random.default_rng(2).integers(-(2**62), 2**62, size=shape)
    echelon = overfly.kernel(X).echelon()
    assert echelon.pivots + echelon.free == list(range(len(X)))
    assert all(type(numerator) is int for numerator in echelon.numerators.flat)
    whole = X.astype(object)
    assert echelon.denominator > 0
    assert np.array_equal(
        echelon.numerators @ whole[echelon.pivots], -echelon.denominator * whole[echelon.free]
    )


def test_the_kernel_of_zeros_is_everything():
    kernel = overfly.kernel(np.zeros((3, 2)))
    assert kernel.echelon().numerators.shape == (3, 0)
    assert np.array_equal(kernel.basis(), np.eye(3))


def test_a_trivial_kernel_is_empty():
    kernel = overfly.kernel(np.eye(2))
    assert kernel.basis().shape == kernel.sparse().shape == (0, 2)
    assert kernel.integrals() == []


def test_a_trained_network_predicts_as_numpy_does(iris):
    X, y = split(iris)
    model = {"hidden": [3], "activation": "tanh", "loss": "cross-entropy", "bias": True}
    trained = overfly.train(X, y, standardize=True, epochs=200, **model)
    own = trained.arrays
    hidden = np.tanh((X.to_numpy() - own["mean"]) / own["scale"] @ own["W1"].T + own["b1"])
    odds = np.exp(hidden @ own["W2"].T + own["b2"])
    assert np.allclose(trained.outputs(X), odds / odds.sum(1, keepdims=True), atol=1e-12)
    assert np.mean(trained.predict(iris[iris.columns[::-1]]) == y) > 0.95
    assert trained.predict(X.to_numpy()[:1]).tolist() == [y[0]]
    again = overfly.train(X, y, init=trained, epochs=1)
    assert np.allclose(again.outputs(X), trained.outputs(X))
    with pytest.raises(overfly.InputError, match="3 features, and the network takes 4"):
        trained.predict(X.to_numpy()[:, :3])


@pytest.mark.parametrize("y", [[0, 0, 1, 1], [7, 7, -2, -2], ["1", "1", "2", "2"], [5, 6, 7, 7]])
def test_classes_come_back_as_they_were_given(y):
    X = [[-3], [-1], [1], [3]]
    assert overfly.train(X, y, hidden=3, bias=True, within=0.3).predict(X).tolist() == y


def test_values_come_back_as_values():
    trained = overfly.train([1, 2, 3], [3, 5, 7], loss="mse", output="identity", bias=True)
    assert trained.predict([10]) == pytest.approx([21], abs=1e-3)


def test_a_report_has_its_checks_figures_and_files(tmp_path):
    report = overfly.audit(PAPER, "examples/paper-run.csv", k=0.11, out="early.md")
    dynamics = report.checks["dynamics"]
    assert (report.verdict, dynamics.cause) == ("failed", "k")
    assert dynamics.fitted_k == pytest.approx(0.1, rel=1e-3)
    assert dynamics.value > dynamics.limit
    with pytest.raises(AssertionError) as failure:
        report.assert_passed()
    assert str(report) in str(failure.value)
    times = pd.read_csv("examples/paper-run.csv").iloc[:, 0]
    assert set(report.figures[0].series[0].x) <= set(times)
    for name, format in [("a.html", "html"), ("a.xml", "junit"), ("a.md", "markdown")]:
        report.save(tmp_path / name)
        assert (tmp_path / name).read_text() == report.render(format)
    report.save("a.svg")
    assert (tmp_path / "a.svg").read_text() == report.figures[0].to_svg()
    assert (tmp_path / "early.md").read_text() == report.render("markdown")
    # In a notebook the report's style must stay inside its frame.
    assert report._repr_html_().count("<") == 2


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (("missing.csv",), {}, "missing.csv: cannot be read"),
        (([[1], [2]],), {}, "needs its targets y"),
        (([[1], [2]], [0, 1, 1]), {}, "X has 2 rows and y has 3"),
        (([[1], [2, 3]], [0, 1]), {}, "X is no array"),
        (([[1], [np.nan]], [0, 1]), {}, "array X"),
        (([[1j], [2]], [0, 1]), {}, "array X: has the type"),
        ((np.ones((2, 2, 2)), [0, 1]), {}, "a row for each sample"),
        ((np.ones((0, 2)), []), {}, "a row for each sample"),
        ((np.ma.array([1, 2], mask=[0, 1]), [0, 1]), {}, "masked"),
        ((pd.DataFrame({"a": [1, 2], "b": ["u", "v"]}), [0, 1]), {}, '"u" is not a number'),
        ((None, [0, 1]), {}, "a row for each sample"),
        ((PAPER, [0, 1]), {}, "leave out y"),
        ((PAPER,), {"loss": "hinge"}, "'hinge' for 'loss'.*half-sse"),
        ((PAPER,), {"k": -1}, "for 'k': it must be above zero"),
        ((PAPER,), {"k": [1, 2]}, "`k` takes one value"),
        ((PAPER,), {"bias": "no"}, "`bias` is True or False"),
        ((PAPER,), {"hidden": {}}, "`hidden` cannot be of type dict"),
        ((PAPER,), {"init": 3}, "`init` is a path"),
        ((PAPER,), {"reduction": "mean"}, 'loss="mse"'),
        ((IRIS,), {"positive": "a", "numeric_target": True}, "cannot be used with"),
    ],
)
def test_bad_input_is_refused_in_pythons_words(data, options, message):
    with pytest.raises(overfly.InputError, match=message) as refusal:
        overfly.verify(*data, **options)
    assert isinstance(refusal.value, ValueError)
    assert "--" not in str(refusal.value)


def test_an_unknown_keyword_is_a_type_error():
    with pytest.raises(TypeError, match="hiden"):
        overfly.verify(PAPER, hiden=3)


def test_a_long_call_shows_progress_lets_threads_run_and_stops_on_ctrl_c():
    seen = []

    def interrupt():
        started.wait()
        signal.raise_signal(signal.SIGINT)

    def watch(stage, done, total):
        if stage == "simulate":
            seen.append(0 <= done <= total)
            started.set()

    started = threading.Event()
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        overfly.simulate(IRIS, progress=watch, **ENDLESS)
    signal.signal(signal.SIGINT, earlier)
    assert seen and all(seen)


def rank_of(path):
    return overfly.kernel(path).rank


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_can_call():
    assert rank_of(IRIS) == 4
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(rank_of, [IRIS]).get(timeout=120) == 4
