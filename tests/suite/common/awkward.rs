//! A seeded generator of valid training sets that are hard on floating point.

use nalgebra::DMatrix;
use overfly::Random;
use overfly::data::TrainingSet;
use overfly::flow::Problem;
use overfly::network::{Activation, Averaging, Loss, Model, ModelSettings};

/// What is done to ordinary features. A set has up to three of these.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Twist {
    /// One-hot columns, standardised in floats: with a bias, independent by one rounding.
    ScaledOneHot,
    /// A column that is a combination of the others, to rounding.
    Redundant,
    NearTwins,
    Outlier,
    Duplicates,
    ZeroRows,
    ZeroColumn,
    /// One factor from 1e-30 to 1e30 on all features.
    Scale,
    /// Such a factor for each feature.
    Scales,
    Offset,
    /// Uncentred whole numbers below 256.
    Bytes,
}

const TWISTS: [Twist; 11] = [
    Twist::ScaledOneHot,
    Twist::Redundant,
    Twist::NearTwins,
    Twist::Outlier,
    Twist::Duplicates,
    Twist::ZeroRows,
    Twist::ZeroColumn,
    Twist::Scale,
    Twist::Scales,
    Twist::Offset,
    Twist::Bytes,
];

pub struct Awkward {
    pub problem: Problem,
    /// How it was made, for the message of a failure.
    pub recipe: String,
}

pub fn below(random: &mut Random, bound: usize) -> usize {
    (random.bits() % bound as u64) as usize
}

fn pick<T: Copy>(random: &mut Random, choices: &[T]) -> T {
    choices[below(random, choices.len())]
}

fn power_of_ten(random: &mut Random, low: f64, high: f64) -> f64 {
    10f64.powf(random.uniform(low, high))
}

/// The set and network with this number.
pub fn generate(seed: u64) -> Awkward {
    let random = &mut Random::new(seed, 0);
    let samples = pick(random, &[1, 2, 3, 5, 8, 8, 12, 12, 20, 40]);
    let features = pick(random, &[1, 1, 2, 2, 3, 3, 4, 6, 10, 60]);
    let hidden = pick::<&[usize]>(
        random,
        &[&[], &[], &[], &[], &[1], &[3], &[3, 2], &[2, 2, 2, 2, 2], &[24]],
    );
    let outputs = pick(random, &[1, 1, 1, 3]);
    let Drawn { set, recipe } = draw(random, samples, features, outputs);
    let problem = Problem::new(set, hidden).unwrap();
    let recipe = format!("set {seed}: {samples} samples, network {}, {recipe}", problem.shape());
    Awkward { problem, recipe }
}

impl Awkward {
    /// The same set and shape under a random model.
    pub fn with_random_model(self, seed: u64) -> Self {
        use Activation::*;
        let random = &mut Random::new(seed, 3);
        let shape = self.problem.shape().clone();
        let losses = [Loss::HalfSse, Loss::Mse, Loss::Bce, Loss::CrossEntropy];
        // With other targets the two losses on logits have no lower bound.
        let mut targets = self.problem.set().targets().iter().flat_map(|column| column.to_f64());
        let are_shares = targets.all(|target| (0.0..=1.0).contains(&target));
        let choices = if are_shares { 3 + usize::from(shape.outputs() > 1) } else { 2 };
        let loss = pick(random, &losses[..choices]);
        let activation = |_| pick(random, &[Sigmoid, Tanh, Relu, Relu, Softplus, Identity]);
        let settings = ModelSettings {
            activations: shape.hidden().iter().map(activation).collect(),
            loss: Some(loss),
            reduction: pick(random, &[None, Some(Averaging::Sum)]),
            output: pick(random, &[None, Some(Identity)]).filter(|_| loss.is_squared()),
            weight_decay: pick(random, &[None, None, Some(0.01)]),
        };
        let model = Model::new(shape, &settings).unwrap();
        Self {
            problem: Problem::with_model(self.problem.set().clone(), model).unwrap(),
            recipe: format!("{}, {settings:?}", self.recipe),
        }
    }
}

/// A one-output perceptron with so few weights that its minima can be searched.
pub fn generate_small(seed: u64) -> Awkward {
    let random = &mut Random::new(seed, 1);
    let samples = pick(random, &[1, 2, 3, 5, 8]);
    let features = pick(random, &[1, 1, 2]);
    let Drawn { set, recipe } = draw(random, samples, features, 1);
    let problem = Problem::new(set, &[]).unwrap();
    let recipe =
        format!("small set {seed}: {samples} samples, network {}, {recipe}", problem.shape());
    Awkward { problem, recipe }
}

struct Drawn {
    set: TrainingSet,
    recipe: String,
}

fn draw(random: &mut Random, samples: usize, features: usize, outputs: usize) -> Drawn {
    let mut matrix = DMatrix::from_fn(samples, features, |_, _| random.normal());
    let chosen = random.order(TWISTS.len());
    let twists: Vec<Twist> =
        chosen[..1 + below(random, 3)].iter().map(|&index| TWISTS[index]).collect();
    let mut is_scaled = false;
    for &twist in &twists {
        // Two such factors together would pass the range of the runs in f64.
        if matches!(twist, Twist::Scale | Twist::Scales) && std::mem::replace(&mut is_scaled, true)
        {
            continue;
        }
        matrix = apply(twist, matrix, random);
    }
    let kind = pick(random, &["labels", "labels", "shares", "constant", "outside"]);
    let constant = pick(random, &[0.0, 0.3, 0.5, 1.0]);
    let targets = DMatrix::from_fn(samples, outputs, |_, _| match kind {
        "labels" => below(random, 2) as f64,
        "shares" => random.uniform(0.0, 1.0),
        "constant" => constant,
        _ => 3.0 * random.normal(),
    });
    let mut set = TrainingSet::from_matrices(&matrix, &targets).unwrap();
    let is_standardised = below(random, 6) == 0;
    if is_standardised {
        set = set.standardized().unwrap();
    }
    if below(random, 2) == 0 {
        set = set.with_bias();
    }
    let recipe = format!(
        "{twists:?}, {kind} targets, standardised {is_standardised}, bias {}",
        set.has_bias()
    );
    Drawn { set, recipe }
}

fn with_column(matrix: DMatrix<f64>, values: impl IntoIterator<Item = f64>) -> DMatrix<f64> {
    let (rows, cols) = matrix.shape();
    DMatrix::from_iterator(rows, cols + 1, matrix.iter().copied().chain(values))
}

fn apply(twist: Twist, mut matrix: DMatrix<f64>, random: &mut Random) -> DMatrix<f64> {
    let (samples, features) = matrix.shape();
    let sample = below(random, samples);
    let feature = below(random, features);
    match twist {
        Twist::ScaledOneHot => {
            let count = 2 + below(random, 2);
            let classes: Vec<usize> = (0..samples).map(|_| below(random, count)).collect();
            for class in 0..count {
                let share =
                    classes.iter().filter(|own| **own == class).count() as f64 / samples as f64;
                let deviation = Some((share * (1.0 - share)).sqrt())
                    .filter(|value| *value > 0.0)
                    .unwrap_or(1.0);
                matrix = with_column(
                    matrix,
                    classes.iter().map(|own| (f64::from(*own == class) - share) / deviation),
                );
            }
        }
        Twist::Redundant => {
            let mixture = &matrix * DMatrix::from_fn(features, 1, |_, _| random.uniform(-1.0, 1.0));
            matrix = with_column(matrix, mixture.iter().copied());
        }
        Twist::NearTwins => {
            let gap = power_of_ten(random, -16.0, -4.0);
            let twin = matrix.column(feature).map(|value| value * (1.0 + gap * random.normal()));
            matrix = with_column(matrix, twin.iter().copied());
        }
        Twist::Outlier => matrix[(sample, feature)] *= power_of_ten(random, 2.0, 15.0),
        Twist::Duplicates => {
            let row = matrix.row(sample).into_owned();
            (0..samples)
                .filter(|_| below(random, 2) == 0)
                .for_each(|other| matrix.set_row(other, &row));
        }
        Twist::ZeroRows => {
            (0..samples)
                .filter(|&row| row == sample || below(random, 4) == 0)
                .for_each(|row| matrix.fill_row(row, 0.0));
        }
        Twist::ZeroColumn => matrix = with_column(matrix, vec![0.0; samples]),
        Twist::Scale => matrix *= power_of_ten(random, -30.0, 30.0),
        Twist::Scales => matrix
            .column_iter_mut()
            .for_each(|mut column| column *= power_of_ten(random, -30.0, 30.0)),
        Twist::Offset => matrix.column_mut(feature).add_scalar_mut(power_of_ten(random, 2.0, 12.0)),
        Twist::Bytes => matrix.apply(|value| *value = below(random, 256) as f64),
    }
    matrix
}
