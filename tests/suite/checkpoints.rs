//! Checkpoints as people save them, and the model in our own files and reports.

use crate::common::*;
use half::{bf16, f16};
use overfly::ErrorKind::{Ambiguous, Format, Mismatch, Unsupported};
use overfly::Random;
use overfly::data::Arrays;
use overfly::state::{FloatType, StateFile, Times, Trajectory, TrajectoryOptions};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::json;
use std::io::{Cursor, Write};

struct Tensor {
    name: String,
    dtype: Dtype,
    shape: Vec<usize>,
    values: Vec<f64>,
}

impl Tensor {
    /// Its entries count up from `start`.
    fn counting(name: &str, shape: &[usize], start: f64) -> Self {
        let values = (0..shape.iter().product()).map(|entry: usize| start + entry as f64).collect();
        Self { name: name.into(), dtype: Dtype::F32, shape: shape.into(), values }
    }

    fn bytes(&self) -> Vec<u8> {
        let entry = |&value: &f64| match self.dtype {
            Dtype::F64 | Dtype::C64 => value.to_le_bytes().to_vec(),
            Dtype::F16 => f16::from_f64(value).to_le_bytes().to_vec(),
            Dtype::BF16 => bf16::from_f64(value).to_le_bytes().to_vec(),
            Dtype::I64 => (value as i64).to_le_bytes().to_vec(),
            _ => (value as f32).to_le_bytes().to_vec(),
        };
        self.values.iter().flat_map(entry).collect()
    }

    fn npy(&self) -> Vec<u8> {
        let kind = match self.dtype {
            Dtype::F64 => "<f8",
            Dtype::F16 => "<f2",
            Dtype::BF16 => "|V2",
            Dtype::I64 => "<i8",
            Dtype::C64 => "|O",
            _ => "<f4",
        };
        let shape: String = self.shape.iter().map(|extent| format!("{extent},")).collect();
        let header =
            format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({shape}), }}\n");
        let length = (header.len() as u16).to_le_bytes();
        [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), &self.bytes()].concat()
    }
}

/// Complex numbers here, and pickled objects in an archive.
fn odd(name: &str) -> Tensor {
    Tensor { dtype: Dtype::C64, ..Tensor::counting(name, &[2], 0.0) }
}

fn safetensors(tensors: &[Tensor]) -> Vec<u8> {
    let bytes: Vec<Vec<u8>> = tensors.iter().map(Tensor::bytes).collect();
    let views = tensors.iter().zip(&bytes).map(|(tensor, bytes)| {
        (tensor.name.as_str(), TensorView::new(tensor.dtype, tensor.shape.clone(), bytes).unwrap())
    });
    safetensors::serialize(views, None).unwrap()
}

fn npz(tensors: &[Tensor]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for tensor in tensors {
        archive
            .start_file(format!("{}.npy", tensor.name), zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(&tensor.npy()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn small_safetensors() -> Vec<u8> {
    safetensors(&counting(&[("0.weight", &[2, 1, 2]), ("0.bias", &[2, 1]), ("t", &[2])]))
}

type Shapes<'a> = [(&'a str, &'a [usize])];

/// The entries of tensor i count up from 100 i.
fn counting(shapes: &Shapes) -> Vec<Tensor> {
    let tensor = |(&(name, shape), place): (&(&str, &[usize]), u32)| {
        Tensor::counting(name, shape, (100 * place).into())
    };
    shapes.iter().zip(0..).map(tensor).collect()
}

fn save(folder: &Folder, name: &str, tensors: &[Tensor]) -> std::path::PathBuf {
    std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
    folder.write(name, if name.ends_with("npz") { npz(tensors) } else { safetensors(tensors) });
    folder.path(name)
}

fn state(folder: &Folder, name: &str, shapes: &Shapes) -> overfly::Result<StateFile> {
    StateFile::read(save(folder, name, &counting(shapes)))
}

fn every_second() -> TrajectoryOptions {
    TrajectoryOptions { times: Some(Times::Every(1.0)), ..Default::default() }
}

#[test]
fn each_frameworks_names_give_the_same_network() {
    let folder = Folder::new();
    for file in ["a.safetensors", "a.npz"] {
        for [w1, b1, w2, b2] in [
            ["W1", "b1", "W2", "b2"],
            ["0.weight", "0.bias", "2.weight", "2.bias"],
            [
                "module.layers.2.weight",
                "module.layers.2.bias",
                "module.layers.10.weight",
                "module.layers.10.bias",
            ],
            ["stem.weight", "stem.bias", "head.weight", "head.bias"],
        ] {
            let read =
                state(&folder, file, &[(w1, &[2, 3]), (b1, &[2]), (w2, &[1, 2]), (b2, &[1])])
                    .unwrap();
            assert_eq!(read.state.first, [0.0, 1.0, 2.0, 100.0, 3.0, 4.0, 5.0, 101.0], "{w1}");
            assert_eq!(read.state.upper, [200.0, 201.0, 300.0]);
            assert!(read.recording.array_names().eq([w1, b1, w2, b2]));
        }
        for [w1, b1, w2, b2] in [
            ["Dense_0/kernel", "Dense_0/bias", "Dense_1/kernel", "Dense_1/bias"],
            [
                "params.Dense_1.kernel",
                "params.Dense_1.bias",
                "params.Dense_0.kernel",
                "params.Dense_0.bias",
            ],
            ["dense/kernel:0", "dense/bias:0", "dense_1/kernel:0", "dense_1/bias:0"],
            ["coefs_0", "intercepts_0", "coefs_1", "intercepts_1"],
        ] {
            let read =
                state(&folder, file, &[(w1, &[3, 2]), (b1, &[2]), (w2, &[2, 1]), (b2, &[1])])
                    .unwrap();
            assert_eq!(read.state.first, [0.0, 2.0, 4.0, 100.0, 1.0, 3.0, 5.0, 101.0], "{w1}");
            assert_eq!(read.state.upper, [200.0, 201.0, 300.0]);
        }
        let alone = state(&folder, file, &[("weight", &[1, 2]), ("bias", &[1])]).unwrap();
        assert_eq!(alone.state.first, [0.0, 1.0, 100.0]);
    }
    let nested =
        json!({"model": {"fc.weight": [[1, 2]]}, "optimizer": {"groups": [{"lr": 1}]}, "step": 3});
    let arrays = Arrays::from_json(nested.to_string().as_bytes()).unwrap();
    assert_eq!(StateFile::from_arrays(arrays).unwrap().state.first, [1.0, 2.0]);
}

#[test]
fn layers_of_one_shape_need_numbers_or_a_file_that_keeps_their_order() {
    let folder = Folder::new();
    let numbered: &Shapes = &[("10.weight", &[2, 2]), ("2.weight", &[2, 2]), ("1.weight", &[2, 2])];
    let named: &Shapes = &[("input.weight", &[2, 2]), ("hidden.weight", &[2, 2])];
    for file in ["a.safetensors", "a.npz"] {
        let read = state(&folder, file, numbered).unwrap();
        assert!(read.recording.array_names().eq(["1.weight", "2.weight", "10.weight"]));
    }
    assert_eq!(state(&folder, "a.npz", named).unwrap().state.first[0], 0.0);
    assert_eq!(state(&folder, "a.safetensors", named).unwrap_err().kind(), Ambiguous);
    let gap: &Shapes = &[("0.weight", &[5, 2]), ("4.weight", &[1, 3])];
    assert!(state(&folder, "a.npz", gap).unwrap_err().to_string().contains("no chain"));
    save(
        &folder,
        "ring.safetensors",
        &counting(&[("encoder.weight", &[2, 4]), ("decoder.weight", &[4, 2])]),
    );
    folder.refuses(
        "train examples/iris.csv --init ring.safetensors",
        &["if encoder.weight is the first"],
    );
}

#[test]
fn transposed_weights_are_named() {
    let folder = Folder::new();
    let cases: [(&Shapes, &str); 4] = [
        (&[("W1", &[4, 5]), ("b1", &[5]), ("W2", &[5, 3])], "transpose W1"),
        (&[("W1", &[5, 4]), ("W2", &[5, 3])], "transpose W2"),
        (&[("0.weight", &[4, 5]), ("2.weight", &[5, 3])], "transpose 0.weight, 2.weight"),
        (&[("Dense_0/kernel", &[3, 4])], "in x out, so transpose Dense_0/kernel"),
    ];
    for (shapes, advice) in cases {
        save(&folder, "a.npz", &counting(shapes));
        folder.refuses("train examples/iris.csv --init a.npz", &[advice]);
    }
}

#[test]
fn unused_arrays_are_noted_and_other_layers_are_refused() {
    let folder = Folder::new();
    let unused: &Shapes = &[
        ("exp_avg.0.weight", &[3, 4]),
        ("opt_state/0/mu/Dense_0/kernel", &[4, 3]),
        ("1.num_batches_tracked", &[]),
        ("history", &[7]),
        ("version", &[]),
        ("step", &[]),
        ("b2", &[]),
    ];
    for file in ["a.safetensors", "a.npz"] {
        let mut tensors = counting(&[&[("0.weight", &[3, 4][..])], unused].concat());
        tensors.extend([odd("config"), odd("features")]);
        let notes = StateFile::read(save(&folder, file, &tensors))
            .unwrap()
            .recording
            .notes(Default::default());
        assert!(tensors[1..].iter().all(|tensor| notes[1].contains(&tensor.name)), "{notes:?}");
        for needed in ["2.weight", "batches"] {
            let tensors = [Tensor::counting("0.weight", &[2, 3, 4], 0.0), odd(needed)];
            let error =
                Trajectory::read(save(&folder, file, &tensors), &every_second()).unwrap_err();
            assert_eq!(error.location().array.as_deref(), Some(needed), "{error}");
        }
    }
    let foreign: &Shapes = &[
        ("1.weight", &[3]),
        ("1.running_mean", &[3]),
        ("LayerNorm_0/scale", &[3]),
        ("ln/bias", &[3]),
        ("conv.weight", &[3, 1, 2, 2]),
        ("rnn.weight_ih_l0", &[3, 3]),
    ];
    for &(name, shape) in foreign {
        let error = state(&folder, "a.npz", &[("0.weight", &[3, 4]), (name, shape)]).unwrap_err();
        assert_eq!(error.kind(), Unsupported, "{error}");
        assert_eq!(error.location().array.as_deref(), Some(name));
    }
}

#[test]
fn halves_are_known_by_their_type_or_their_values() {
    let folder = Folder::new();
    let mut random = Random::new(1, 0);
    let exact: Vec<f64> =
        (0..80).map(|entry| random.normal() * if entry == 0 { 1e-7 } else { 1.0 }).collect();
    let read = |file: &str, dtype, values: &[f64]| {
        let tensor =
            Tensor { name: "W1".into(), dtype, shape: vec![4, 2, 10], values: values.into() };
        Trajectory::read(save(&folder, file, &[tensor]), &every_second()).unwrap()
    };
    let rows =
        |run: &Trajectory| Vec::from_iter((0..4).flat_map(|row| run.recording().state(row).first));
    for (dtype, floats) in
        [(Dtype::F16, FloatType::F16), (Dtype::BF16, FloatType::Bf16), (Dtype::F32, FloatType::F32)]
    {
        let mut stored = rows(&read("a.safetensors", dtype, &exact));
        for run in [
            read("a.npz", dtype, &exact),
            read("a.npz", Dtype::F32, &stored),
            read("a.npz", Dtype::F64, &stored),
        ] {
            let precision = run.precision();
            assert_eq!(precision.floats, floats);
            assert_eq!(rows(&run), stored);
            let share =
                |(stored, exact): (&f64, &f64)| (stored - exact).abs() / precision.error(*stored);
            let largest = stored.iter().zip(&exact).map(share).fold(0.0, f64::max);
            assert!((0.5..=1.0).contains(&largest), "{floats:?}: {largest}");
        }
        stored[79] = 0.1;
        assert_eq!(read("a.npz", Dtype::F32, &stored).precision().floats, FloatType::F32);
    }
    let grid = Vec::from_iter((100..180).map(f64::from));
    assert_eq!(read("a.npz", Dtype::F64, &grid).precision().floats, FloatType::F64);
}

fn checkpoint(epoch: u32) -> Vec<Tensor> {
    let at = f64::from(epoch);
    let time = Tensor {
        dtype: if epoch == 1 { Dtype::I64 } else { Dtype::F64 },
        ..Tensor::counting("t", &[], at)
    };
    let history = Tensor::counting("history", &[epoch as usize], 0.0);
    vec![
        Tensor::counting("fc.weight", &[3, 4], at),
        Tensor::counting("fc.bias", &[3], -at),
        time,
        history,
        Tensor::counting("mean", &[], at),
    ]
}

#[test]
fn a_folder_is_a_run_in_natural_order() {
    let folder = Folder::new();
    for ending in ["safetensors", "npz"] {
        for epoch in [10, 1, 2] {
            save(&folder, &format!("{ending}/epoch{epoch}.{ending}"), &checkpoint(epoch));
            folder.write(&format!("{ending}/metrics{epoch}.json"), "[1, 2]");
        }
        save(&folder, &format!("{ending}/best.{ending}"), &checkpoint(2));
        let run = Trajectory::read(folder.path(ending), &Default::default()).unwrap();
        assert_eq!(run.times(), [1.0, 2.0, 10.0]);
        assert_eq!(run.recording().state(1).first[..6], [2.0, 3.0, 4.0, 5.0, -2.0, 6.0]);
        let notes = run.recording().notes(Default::default()).join(" ");
        assert!(
            ["not used: history", "not used: best", "metrics10.json"]
                .iter()
                .all(|words| notes.contains(words)),
            "{notes}"
        );
        assert_eq!(StateFile::read(folder.path(ending)).unwrap().state, run.recording().state(2));
    }
    folder.refuses("train examples/iris.csv --init npz --save npz/epoch2.npz", &["is an input"]);
    let refusal = || Trajectory::read(folder.path("npz"), &Default::default()).unwrap_err();
    folder.write("npz/t.npy", Tensor::counting("t", &[3], 0.0).npy());
    assert_eq!(refusal().kind(), Ambiguous);
    let mut wider = checkpoint(11);
    wider[0] = Tensor::counting("fc.weight", &[3, 5], 0.0);
    for tensors in [&wider[..], &checkpoint(11)[1..]] {
        let path = save(&folder, "npz/epoch11.npz", tensors);
        assert_eq!(refusal().kind(), Mismatch);
        assert_eq!(refusal().location().file, Some(path));
    }
    save(&folder, "npz/ema1.npz", &checkpoint(1));
    save(&folder, "npz/ema2.npz", &checkpoint(2));
    assert!(refusal().to_string().contains("several series"));
}

#[test]
fn a_run_without_times_starts_a_job_from_its_last_row() {
    let folder = Folder::new();
    let read =
        state(&folder, "a.npz", &[("0.weight", &[3, 1, 2]), ("0.bias", &[3, 1]), ("step", &[3])])
            .unwrap();
    assert_eq!(read.state.first, [4.0, 5.0, 102.0]);
    let one = save(&folder, "a.npz", &counting(&[("0.weight", &[3, 2])]));
    assert!(Trajectory::read(one, &every_second()).unwrap_err().to_string().contains("folder"));
}

#[test]
fn a_pickle_or_a_cut_file_is_refused() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("run")).unwrap();
    folder.refuses("audit examples/iris.csv run", &["no checkpoint"]);
    folder.write("run/1.pt", "");
    folder.refuses("audit examples/iris.csv run", &["weights_only=True", "run/*.pt"]);
    folder.refuses("audit examples/iris.csv run/1.pt", &["weights_only=True"]);
    folder.refuses("train examples/iris.csv --init run/1.pt", &["weights_only=True"]);
    let sound = small_safetensors();
    for length in [0, 20, sound.len() - 1] {
        folder.write("cut.safetensors", &sound[..length]);
        assert_eq!(Arrays::read(&folder.path("cut.safetensors")).unwrap_err().kind(), Format);
    }
}

#[test]
fn saved_weights_keep_their_model_without_an_array_of_text() {
    let folder = Folder::new();
    let model = "--hidden 3 --activation tanh --loss cross-entropy --weight-decay 0.001";
    let settings = json!({
        "activation": ["tanh"], "loss": "cross-entropy", "reduction": "mean", "output": null, "weight_decay": 0.001
    });
    for file in ["w.npz", "w.json"] {
        folder.json(&format!("simulate examples/iris.csv --standardize {model} --step 0.01 --steps 2 --save {file}"), 0);
        let arrays = Arrays::read(&folder.path(file)).unwrap();
        assert!(arrays.iter().all(|(_, array)| array.texts().is_none()));
        assert!(arrays.get("version").unwrap().numbers().eq([2.0]));
        let again = format!("simulate examples/iris.csv --init {file} --step 0.01 --steps 2");
        assert_eq!(folder.json(&again, 0)["data"]["model"], settings);
        folder.refuses(&format!("{again} --activation softplus"), &["other activations"]);
    }
    assert!(folder.read("w.json").contains(r#""labels":["setosa","versicolor","virginica"]"#));
    folder.write("w.json", folder.read("w.json").replace("tanh", "gelu"));
    folder.refuses("train examples/iris.csv --init w.json", &["array overfly", "gelu"]);
}

#[test]
fn a_baseline_of_another_model_is_refused() {
    let folder = Folder::new();
    let drift = "drift examples/paper.csv --method euler --chart logits --halvings 1";
    for (model, version, other) in [("", 1, "--loss mse"), ("--loss mse", 2, "")] {
        folder.json(&format!("{drift} {model} --save-baseline b.json"), 0);
        assert!(folder.read("b.json").contains(&format!(r#""version": {version}"#)));
        folder.json(&format!("{drift} {model} --baseline b.json"), 0);
        folder.refuses(&format!("{drift} {other} --baseline b.json"), &["another model"]);
    }
}

#[test]
fn reports_name_the_model() {
    let folder = Folder::new();
    let simulate = "simulate examples/xor.csv --step 0.01 --steps 1";
    for format in ["text", "junit", "markdown", "html"] {
        let report = folder.run(&format!("{simulate} --format {format}")).stdout;
        assert!(report.contains("squared errors"), "{report}");
    }
    assert!(folder.json("kernel examples/xor.csv", 0)["data"]["model"].is_null());
    let shape = overfly::network::Shape::new(&example("iris.csv"), &[2, 2]).unwrap();
    for (settings, words) in [
        (json!({}), "sigmoid, half the sum of squared errors"),
        (
            json!({"activation": ["relu"], "loss": "cross-entropy", "weight_decay": 1e-3}),
            "relu, cross-entropy (mean), weight decay 0.001",
        ),
        (
            json!({"activation": ["tanh", "relu"], "loss": "mse"}),
            "tanh then relu, sigmoid output, mean squared error",
        ),
        (
            json!({"output": "identity", "loss": "mse", "reduction": "sum"}),
            "sigmoid, identity output, sum of squared errors",
        ),
    ] {
        let model =
            overfly::network::Model::new(shape.clone(), &serde_json::from_value(settings).unwrap());
        assert_eq!(model.unwrap().to_string(), words);
    }
}
