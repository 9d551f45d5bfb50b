//! The names of a network's arrays: `W1`, `b1`, `W2`, …, `logits`, and those that describe its data.

use crate::base::error::{Result, error, refuse, require};
use crate::base::words::listed;
use crate::dynamics::{Form, Preparation, Recording, RecordingNote, StoredLayer};
use crate::io::{Array, Arrays, source};
use crate::math::number::decimal;
use crate::model::Scaling;

/// The version of the state and trajectory files that are written.
pub const VERSION: u32 = 1;
/// What may stand for the first layer, the best first. Logits say most: they also hold the part off
/// Γ₀, and they survive saturation.
const FIRST_LAYERS: [(&str, Form); 3] =
    [("logits", Form::Logits), ("outputs", Form::Outputs), ("W1", Form::Weights)];

/// The network in named arrays. `timed` must return each array with time as its first axis.
pub fn recording(
    mut arrays: Arrays,
    timed: impl Fn(&str, Array) -> Result<Array>,
) -> Result<Recording> {
    if let Some(version) = arrays.remove("version") {
        source::known_version(version.numbers().next().unwrap_or(f64::NAN), VERSION)
            .map_err(|error| error.naming_array("version"))?;
    }
    let preparation = take_preparation(&mut arrays)?;
    let is_present = |(name, _): &(&str, Form)| arrays.get(name).is_some();
    let Some((first, form)) = FIRST_LAYERS.into_iter().find(is_present) else {
        refuse!(
            Format,
            "needs the first layer as W1, logits or outputs, and has only: {}",
            listed(arrays.names())
        );
    };
    let mut rest = Remaining { arrays, timed };
    let first = match form {
        Form::Weights => rest.take_weights(1)?,
        Form::Logits | Form::Outputs => rest.take_activations(first)?,
    };
    let mut layers = Vec::from_iter(first);
    while let Some(layer) = rest.take_weights(layers.len() + 1)? {
        layers.push(layer);
    }
    // Beside logits they are only a hint, which need not have a row for each time.
    let spare_weights = rest.take_weights(1).ok().flatten();
    let notes = unused_note(&rest.arrays, form)?.into_iter().collect();
    Ok(Recording { form, layers, spare_weights, preparation, notes })
}

/// The arrays that are not yet part of a layer.
struct Remaining<F> {
    arrays: Arrays,
    timed: F,
}

impl<F: Fn(&str, Array) -> Result<Array>> Remaining<F> {
    /// An array by time, with so many axes, or one fewer for a single unit.
    fn take(&mut self, name: &str, axes: usize) -> Result<Option<Array>> {
        let Some(array) = self.arrays.remove(name) else { return Ok(None) };
        self.fit(name, array, axes).map(Some).map_err(|error| error.naming_array(name))
    }

    fn fit(&self, name: &str, array: Array, axes: usize) -> Result<Array> {
        require!(
            array.texts().is_none(),
            Format,
            "array {name} holds text where numbers are needed"
        );
        let given = array.shape().to_vec();
        let array = (self.timed)(name, array)?;
        require!(
            (axes - 1..=axes).contains(&array.shape().len()) && !given.contains(&0),
            Format,
            "array {name} has shape {given:?}, which does not fit a layer"
        );
        Ok(array)
    }

    /// Files hold them by time, sample and unit.
    fn take_activations(&mut self, name: &str) -> Result<Option<StoredLayer>> {
        Ok(self.take(name, 3)?.map(|array| {
            let has_units = array.shape().len() == 3;
            let values = if has_units { array.swap_axes(1, 2) } else { array.with_axis(1) };
            StoredLayer { name: Some(name.into()), values, biases: None }
        }))
    }

    fn take_by_unit(&mut self, name: &str, axes: usize) -> Result<Option<Array>> {
        let with_units =
            |array: Array| if array.shape().len() < axes { array.with_axis(1) } else { array };
        Ok(self.take(name, axes)?.map(with_units))
    }

    fn take_weights(&mut self, number: usize) -> Result<Option<StoredLayer>> {
        let name = format!("W{number}");
        let bias_name = format!("b{number}");
        let Some(values) = self.take_by_unit(&name, 3)? else { return Ok(None) };
        let biases = self.take_by_unit(&bias_name, 2)?;
        let units = values.shape()[1];
        let found = biases.as_ref().map_or(units, |biases| biases.shape()[1]);
        if found != units {
            let error = error!(
                Mismatch,
                "array {bias_name} has {found} biases, and {name} has {units} units; weights are out x in"
            );
            return Err(error.naming_array(&bias_name));
        }
        Ok(Some(StoredLayer { name: Some(name), values, biases }))
    }
}

/// A note on the arrays that are left, unless one of them is named as a layer.
fn unused_note(arrays: &Arrays, form: Form) -> Result<Option<RecordingNote>> {
    let is_stray = |name: &&str| {
        let number = name.strip_prefix(['W', 'w', 'b', 'B']);
        let is_spare = form != Form::Weights && ["W1", "b1"].contains(name);
        number.is_some_and(|number| number.parse::<u8>().is_ok()) && !is_spare
    };
    if let Some(stray) = arrays.names().find(is_stray) {
        let error = error!(
            Format,
            "array {stray} belongs to no layer; layers are named W1, b1, W2, b2, … without gaps"
        );
        return Err(error.naming_array(stray));
    }
    let unused: Vec<String> = arrays.names().map(String::from).collect();
    Ok((!unused.is_empty()).then_some(RecordingNote::UnusedArrays(unused)))
}

fn take_preparation(arrays: &mut Arrays) -> Result<Preparation> {
    let mut texts = |name| arrays.remove(name).and_then(|array| array.texts().map(Vec::from));
    let labels = texts("labels");
    let features = texts("features");
    let bias = arrays.remove("bias").map(|flag| flag.numbers().any(|flag| flag != 0.0));
    let scaling = arrays.remove("mean").zip(arrays.remove("scale"));
    let scaling = scaling.map(|(mean, scale)| read_scaling(&mean, &scale)).transpose()?;
    Ok(Preparation { scaling, labels, features, bias, model: Default::default() })
}

fn read_scaling(mean: &Array, scale: &Array) -> Result<Scaling> {
    let invalid = |name| {
        error!(
            Format,
            "arrays mean and scale need one finite number for each feature, and scales above zero"
        )
        .naming_array(name)
    };
    let means: Option<Vec<_>> = mean.numbers().map(decimal::shortest).collect();
    let means = means.ok_or_else(|| invalid("mean"))?;
    let scales: Option<Vec<_>> =
        scale.numbers().map(|x| decimal::shortest(x).filter(|_| x > 0.0)).collect();
    let scales =
        scales.filter(|scales| scales.len() == means.len()).ok_or_else(|| invalid("scale"))?;
    Ok(Scaling { means, scales })
}
