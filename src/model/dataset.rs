//! A training set of exact numbers.

use super::column::Column;
use super::origin::{DataNote, Notation, Origin, Split};
use crate::base::error::{Result, error, require};
use crate::math::exact::{Integers, Storage};
use crate::math::number::Ring;
use num_rational::BigRational;
use num_traits::{One, Zero};
use rayon::prelude::*;
use sha2::{Digest, Sha256};

/// The samples and targets (2.4). Each feature is one row of the paper's D.
#[derive(Clone, Debug)]
pub struct TrainingSet {
    features: Vec<Column>,
    targets: Vec<Column>,
    bias: bool,
    scaling: Option<Scaling>,
    name: String,
    origin: Origin,
}

/// The change of each feature to (x - mean) / scale.
#[derive(Clone, Debug, PartialEq)]
pub struct Scaling {
    pub(crate) means: Vec<BigRational>,
    pub(crate) scales: Vec<BigRational>,
}

/// A [`Scaling`] as files hold it.
#[derive(Clone, Debug, PartialEq)]
pub struct RoundedScaling {
    /// The mean of each feature.
    pub means: Vec<f64>,
    /// What each is then divided by.
    pub scales: Vec<f64>,
}

impl Scaling {
    /// The means and the scales, rounded.
    pub fn to_f64(&self) -> RoundedScaling {
        let rounded = |values: &[BigRational]| {
            values.iter().map(|value| f64::from_ratio(value, &())).collect()
        };
        RoundedScaling { means: rounded(&self.means), scales: rounded(&self.scales) }
    }
}

impl TrainingSet {
    /// A set from its columns, which must be equally long.
    pub fn new(features: Vec<Column>, targets: Vec<Column>) -> Result<Self> {
        require!(
            !features.is_empty() && !targets.is_empty(),
            Format,
            "a training set needs a feature and a target"
        );
        let samples = features[0].integers().len();
        require!(samples > 0, Format, "a training set needs a sample");
        for column in features.iter().chain(&targets) {
            let length = column.integers().len();
            if length != samples {
                let name = column.name();
                let error = error!(
                    Mismatch,
                    "column {name} has {length} samples, and the first has {samples}"
                );
                return Err(error.naming_column(name));
            }
        }
        let name = "training set".into();
        Ok(Self { features, targets, bias: false, scaling: None, name, origin: Origin::default() })
    }

    pub(crate) fn with_origin(self, origin: Origin) -> Self {
        Self { origin, ..self }
    }

    pub(super) fn origin(&self) -> &Origin {
        &self.origin
    }

    pub(super) fn with_targets(self, targets: Vec<Column>, origin: Origin) -> Self {
        Self { targets, origin, ..self }
    }

    /// A set from two matrices with a sample in each row. The floats count as the fractions they denote.
    pub fn from_matrices(
        features: &nalgebra::DMatrix<f64>,
        targets: &nalgebra::DMatrix<f64>,
    ) -> Result<Self> {
        let columns = |prefix: &str, matrix: &nalgebra::DMatrix<f64>| {
            let column = |j: usize| {
                Column::of_floats(format!("{prefix}{}", j + 1), matrix.column(j).iter().copied())
            };
            (0..matrix.ncols()).map(column).collect::<Result<_>>()
        };
        Self::new(columns("x", features)?, columns("y", targets)?)
    }

    /// The same set under the name that reports will use.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// The same set with a last feature of ones, if it has none yet.
    pub fn with_bias(mut self) -> Self {
        if !std::mem::replace(&mut self.bias, true) {
            self.features.push(Column::of_integers("bias", vec![1; self.samples()]));
        }
        self
    }

    /// The scaling that gives each feature mean 0 and deviation 1, and turns a constant one into 0.
    pub fn standard_scaling(&self) -> Scaling {
        let measured = self.measured().par_iter();
        let (means, deviations): (_, Vec<BigRational>) =
            measured.map(Column::mean_and_deviation).unzip();
        let scales = deviations
            .into_iter()
            .map(|scale| if scale.is_zero() { BigRational::one() } else { scale });
        Scaling { means, scales: scales.collect() }
    }

    /// The same set under `scaling`. The bias stays 1.
    pub fn rescaled(mut self, scaling: Scaling) -> Result<Self> {
        let measured = self.measured().len();
        require!(
            scaling.means.len() == measured,
            Mismatch,
            "the standardisation is for {} features, and the data has {measured}",
            scaling.means.len()
        );
        require!(self.scaling.is_none(), Unsupported, "the training set is standardised already");
        let pairs = scaling.means.par_iter().zip(&scaling.scales);
        self.features.par_iter_mut().zip(pairs).try_for_each(|(column, (mean, scale))| {
            column.rescaled(mean, scale).map(|moved| *column = moved)
        })?;
        Ok(Self { scaling: Some(scaling), ..self })
    }

    /// The same set under its own [`Self::standard_scaling`].
    pub fn standardized(self) -> Result<Self> {
        let scaling = self.standard_scaling();
        self.rescaled(scaling)
    }

    /// The same set under the scaling and with the bias of `other`.
    pub fn prepared_like(mut self, other: &Self) -> Result<Self> {
        if let Some(scaling) = &other.scaling {
            self = self.rescaled(scaling.clone())?;
        }
        Ok(if other.bias { self.with_bias() } else { self })
    }

    /// Only these samples. Panics if there are none.
    pub fn select(&self, samples: &[usize]) -> Self {
        assert!(!samples.is_empty(), "a training set needs a sample");
        let select =
            |columns: &[Column]| columns.iter().map(|column| column.select(samples)).collect();
        Self {
            features: select(&self.features),
            targets: select(&self.targets),
            scaling: self.scaling.clone(),
            name: self.name.clone(),
            bias: self.bias,
            origin: Origin { split: None, ..self.origin.clone() },
        }
    }

    /// N, the number of samples.
    pub fn samples(&self) -> usize {
        self.features[0].integers().len()
    }

    /// About how much memory its exact values take.
    pub fn bytes(&self) -> u64 {
        self.features.iter().chain(&self.targets).map(|column| column.integers().bytes()).sum()
    }

    /// About how much memory it takes to round them to `f64`: the columns, and their tiles.
    pub fn float_bytes(&self) -> u64 {
        let columns = self.features.len() + self.targets.len();
        (2 * size_of::<f64>() * columns * self.samples()) as u64
    }

    /// About how much memory it takes to find an orthonormal basis of features of this rank.
    pub fn subspace_bytes(&self, rank: usize) -> u64 {
        let numbers = rank * (2 * self.samples() + 7 * self.features.len() + 12 * rank);
        (size_of::<f64>() * numbers) as u64
    }

    /// The n features, with the bias last.
    pub fn features(&self) -> &[Column] {
        &self.features
    }

    /// The features without the bias.
    fn measured(&self) -> &[Column] {
        &self.features[..self.features.len() - usize::from(self.bias)]
    }

    /// The names of the features, without the bias.
    pub fn feature_names(&self) -> Vec<String> {
        self.measured().iter().map(|column| column.name().into()).collect()
    }

    /// The rows of D with their denominators cleared, which leaves its kernel as it is.
    pub fn rows(&self) -> Vec<&Integers> {
        self.features.iter().map(Column::integers).collect()
    }

    /// The target of each output.
    pub fn targets(&self) -> &[Column] {
        &self.targets
    }

    /// Whether the last feature is the bias.
    pub fn has_bias(&self) -> bool {
        self.bias
    }

    /// The scaling that was applied, if any.
    pub fn scaling(&self) -> Option<&Scaling> {
        self.scaling.as_ref()
    }

    /// The class labels: for one output those of 0 and of 1, else one for each output.
    pub fn labels(&self) -> &[String] {
        &self.origin.labels
    }

    /// A PROBEN1 file's numbers of training, validation and test samples.
    pub fn split(&self) -> Option<Split> {
        self.origin.split
    }

    /// The name that reports use.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What was read and how. [`Self::notes`] words it.
    pub fn reading_notes(&self) -> &[DataNote] {
        &self.origin.notes
    }

    /// Whether it was read from text, and not from arrays.
    pub fn is_from_text(&self) -> bool {
        self.origin.notation == Notation::Decimals
    }

    pub(crate) fn notation(&self) -> Notation {
        self.origin.notation
    }

    /// SHA-256 of the values, whatever file and spelling they came from.
    pub fn digest(&self) -> String {
        let mut hash = Sha256::new_with_prefix(format!("{};", self.features.len()));
        let columns: Vec<_> =
            self.features.par_iter().chain(&self.targets).map(column_digest).collect();
        columns.iter().for_each(|column| hash.update(column));
        hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

fn column_digest(column: &Column) -> sha2::digest::Output<Sha256> {
    let (integers, unit) = column.primitive();
    let is_small = matches!(integers.storage(), Storage::Small(_));
    let mut hash = Sha256::new_with_prefix(format!("{unit};{};{is_small};", integers.len()));
    match integers.storage() {
        // The same bytes at once, since every report has the digest.
        Storage::Small(values) if cfg!(target_endian = "little") => {
            hash.update(bytemuck::cast_slice::<i64, u8>(values))
        }
        Storage::Small(values) => values.iter().for_each(|value| hash.update(value.to_le_bytes())),
        Storage::Big(values) => values.iter().for_each(|value| hash.update(format!("{value:x},"))),
    }
    hash.finalize()
}
