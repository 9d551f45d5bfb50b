//! The network in named arrays: `W1`, `b1`, `W2`, …, `logits`, or a framework's names.

use super::names::{self, Naming, Tensor};
use super::{framework, preparation};
use crate::base::error::{Result, error, refuse, require};
use crate::base::words::listed;
use crate::dynamics::{Form, Recording, RecordingNote, StoredLayer};
use crate::io::{Array, Arrays};

/// What may stand for the first layer, the best first. Logits say most: they also hold the part off
/// Γ₀, and they survive saturation.
const FIRST_LAYERS: [(&str, Form); 3] =
    [("logits", Form::Logits), ("outputs", Form::Outputs), ("W1", Form::Weights)];

/// The network in named arrays. `timed` must return each array with time as its first axis.
pub fn recording(
    arrays: Arrays,
    timed: impl Fn(&str, Array) -> Result<Array>,
) -> Result<Recording> {
    let naming = Naming::of(arrays.all_names());
    arrays.require_readable(|name| naming.needs(name))?;
    let mut rest = Remaining { arrays, timed };
    let mut recording = match &naming {
        Naming::Own => rest.take_own()?,
        Naming::Framework(tensors) => rest.take_framework(tensors)?,
    };
    recording.preparation = preparation::take(&mut rest.arrays)?;
    recording.notes.extend(rest.arrays.into_notes());
    Ok(recording)
}

/// Whether there is a network among these arrays, be it sound or not.
pub fn has_network(arrays: &Arrays) -> bool {
    matches!(Naming::of(arrays.all_names()), Naming::Framework(_))
        || FIRST_LAYERS.iter().any(|(first, _)| arrays.all_names().any(|name| name == *first))
}

/// The arrays that are not yet part of a layer.
struct Remaining<F> {
    arrays: Arrays,
    timed: F,
}

impl<F: Fn(&str, Array) -> Result<Array>> Remaining<F> {
    fn take_own(&mut self) -> Result<Recording> {
        preparation::take_version(&mut self.arrays)?;
        let is_present = |(name, _): &(&str, Form)| self.arrays.get(name).is_some();
        let Some((first, form)) = FIRST_LAYERS.into_iter().find(is_present) else {
            refuse!(
                Format,
                "needs the first layer as W1, logits or outputs, or layers named as in fc1.weight, Dense_0/kernel or coefs_0, and has only: {}",
                listed(self.arrays.all_names())
            );
        };
        let first = match form {
            Form::Weights => self.take_weights(1)?,
            Form::Logits | Form::Outputs => self.take_activations(first)?,
        };
        let mut layers = Vec::from_iter(first);
        while let Some(layer) = self.take_weights(layers.len() + 1)? {
            layers.push(layer);
        }
        // Beside logits they are only a hint, which need not have a row for each time.
        let spare_weights = self.take_weights(1).ok().flatten();
        require_no_stray(&self.arrays, form)?;
        Ok(Recording { spare_weights, ..Recording::of_layers(form, layers) })
    }

    fn take_framework(&mut self, tensors: &[Tensor]) -> Result<Recording> {
        let layers = framework::layers(tensors, |name| {
            self.take_timed(name)?.ok_or_else(|| error!(Format, "has two arrays named {name}"))
        })?;
        let names = layers.iter().map(|layer| layer.label().into()).collect();
        let notes = vec![RecordingNote::Layers(names)];
        Ok(Recording { notes, ..Recording::of_layers(Form::Weights, layers) })
    }

    /// An array of numbers by time.
    fn take_timed(&mut self, name: &str) -> Result<Option<Array>> {
        let Some(array) = self.arrays.remove(name) else { return Ok(None) };
        self.by_time(name, array).map(Some).map_err(|error| error.naming_array(name))
    }

    fn by_time(&self, name: &str, array: Array) -> Result<Array> {
        require!(
            array.texts().is_none(),
            Format,
            "array {name} holds text where numbers are needed"
        );
        require!(!array.shape().contains(&0), Format, "array {name} is empty");
        (self.timed)(name, array)
    }

    /// An array by time, with so many axes, or one fewer for a single unit.
    fn take(&mut self, name: &str, axes: usize) -> Result<Option<Array>> {
        let given = self.arrays.get(name).map(|array| array.shape().to_vec()).unwrap_or_default();
        let Some(array) = self.take_timed(name)? else { return Ok(None) };
        if !(axes - 1..=axes).contains(&array.shape().len()) {
            let error =
                error!(Format, "array {name} has shape {given:?}, which does not fit a layer");
            return Err(error.naming_array(name));
        }
        Ok(Some(array))
    }

    /// Files hold them by time, sample and unit.
    fn take_activations(&mut self, name: &str) -> Result<Option<StoredLayer>> {
        Ok(self.take(name, 3)?.map(|array| {
            let has_units = array.shape().len() == 3;
            StoredLayer::named(
                name,
                if has_units { array.swap_axes(1, 2) } else { array.with_axis(1) },
            )
        }))
    }

    fn take_weights(&mut self, number: usize) -> Result<Option<StoredLayer>> {
        let name = format!("W{number}");
        let Some(values) = self.take(&name, 3)? else { return Ok(None) };
        let has_units = values.shape().len() == 3;
        let layer = StoredLayer::named(&name, if has_units { values } else { values.with_axis(1) });
        let name = format!("b{number}");
        match self.take(&name, 2)? {
            Some(values) => layer.with_biases(&name, values).map(Some),
            None => Ok(Some(layer)),
        }
    }
}

/// Refuses an array that is left over although it is named as a layer.
fn require_no_stray(arrays: &Arrays, form: Form) -> Result<()> {
    let is_spare = |name: &str| form != Form::Weights && ["W1", "b1"].contains(&name);
    let Some(stray) = arrays.names().find(|name| names::is_numbered(name) && !is_spare(name))
    else {
        return Ok(());
    };
    let error = error!(
        Format,
        "array {stray} belongs to no layer; layers are named W1, b1, W2, b2, … without gaps"
    );
    Err(error.naming_array(stray))
}
