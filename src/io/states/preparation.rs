//! The arrays that say which model a network is, and how its data is prepared.

use crate::base::error::{Result, error};
use crate::dynamics::Preparation;
use crate::io::arrays::DESCRIPTION;
use crate::io::{Array, Arrays, source};
use crate::math::number::decimal;
use crate::model::{Model, ModelSettings, RoundedScaling, Scaling, TrainingSet};
use serde::{Deserialize, Serialize};

/// The version of the state and trajectory files that are written. A reader of version 1 would take
/// them for the paper's model, and would not check their labels and features.
const VERSION: u32 = 2;

/// What is not a number. It is stored as JSON in an array of bytes, since Julia's NPZ.jl cannot open
/// an archive that has an array of text.
#[derive(Default, Serialize, Deserialize)]
struct Description {
    #[serde(default)]
    model: ModelSettings,
    #[serde(skip_serializing_if = "Option::is_none")]
    labels: Option<Vec<String>>,
    features: Option<Vec<String>>,
}

impl Description {
    fn read(array: &Array) -> Result<Self> {
        let invalid = |cause: &dyn std::fmt::Display| {
            error!(Format, "does not describe a model: {cause}").in_array(DESCRIPTION)
        };
        let bytes = array.bytes().ok_or_else(|| invalid(&"it should be JSON, as uint8"))?;
        source::claim_json(&bytes, source::STRING_BYTES)?;
        serde_json::from_slice(&bytes).map_err(|cause| invalid(&cause))
    }
}

pub fn insert(arrays: &mut Arrays, set: &TrainingSet, model: &Model) {
    if let Some(scaling) = set.scaling() {
        let RoundedScaling { means, scales } = scaling.to_f64();
        arrays.insert("mean", Array::new(&[means.len()], means));
        arrays.insert("scale", Array::new(&[scales.len()], scales));
    }
    let description = Description {
        model: model.settings(),
        labels: (!set.labels().is_empty()).then(|| set.labels().into()),
        features: Some(set.feature_names()),
    };
    let json = serde_json::json!(description).to_string();
    arrays.insert(DESCRIPTION, Array::of_bytes(json.as_bytes()));
    arrays.insert("bias", Array::new(&[], vec![set.has_bias().into()]));
    arrays.insert("version", Array::new(&[], vec![VERSION.into()]));
}

/// Takes out the version, and refuses a later one.
pub fn take_version(arrays: &mut Arrays) -> Result<()> {
    let Some(version) = arrays.remove("version") else { return Ok(()) };
    source::known_version(version.numbers().next().unwrap_or(f64::NAN), VERSION)
        .map_err(|error| error.naming_array("version"))
}

pub fn take(arrays: &mut Arrays) -> Result<Preparation> {
    let description = arrays.remove(DESCRIPTION).as_ref().map(Description::read).transpose()?;
    let Description { model, labels, features } = description.unwrap_or_default();
    let labels = take_texts(arrays, "labels").or(labels);
    let features = take_texts(arrays, "features").or(features);
    let bias = arrays.remove("bias").map(|flag| flag.numbers().any(|flag| flag != 0.0));
    Ok(Preparation { scaling: take_scaling(arrays)?, labels, features, bias, model })
}

/// The names under which these arrays hold something else, which [`take`] leaves: numbers as
/// `labels`, or a `mean` without a `scale`.
pub fn lookalikes(arrays: &Arrays) -> Vec<&'static str> {
    let is_numeric = |name: &&str| arrays.get(name).is_some_and(|array| array.texts().is_none());
    let mut names: Vec<_> = ["labels", "features"].into_iter().filter(is_numeric).collect();
    if arrays.get("mean").zip(arrays.get("scale")).is_none() {
        names.extend(["mean", "scale"]);
    }
    names
}

/// Numbers under such a name are something else, and stay.
fn take_texts(arrays: &mut Arrays, name: &str) -> Option<Vec<String>> {
    let texts = arrays.get(name)?.texts()?.to_vec();
    arrays.remove(name);
    Some(texts)
}

fn take_scaling(arrays: &mut Arrays) -> Result<Option<Scaling>> {
    let Some((mean, scale)) = arrays.get("mean").zip(arrays.get("scale")) else { return Ok(None) };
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
    arrays.remove("mean");
    arrays.remove("scale");
    Ok(Some(Scaling { means, scales }))
}
