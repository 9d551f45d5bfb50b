//! The independent checker.
//!
//! It re-establishes a certificate's claims without searching, and shares no kernel, field or
//! interval code with the provers: it uses only [`crate::proof::certificate`], `num`, MPFR and threads.
//! `proofs/enclosures.md` derives each inequality that it relies on.

mod boxes;
mod interval;
mod kernel;
mod line;
mod point;
mod tail;
mod work;

pub use work::{WORK, admit};

use crate::proof::certificate::{Certificate, Claim, Data, Ends, FORMAT, VERSION, Values};
use interval::Interval;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, Zero};

/// What a claim answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    /// The rank of D.
    Kernel,
    /// Which critical points there are.
    CriticalPoints,
    /// The least cost.
    Global,
    /// One critical point.
    Point,
}

/// What became of a claim's answer to one question.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// This statement holds, and settles the question.
    Settled(String),
    /// This statement holds, and leaves part of the question open.
    Open(String),
    /// Why the claim is not established.
    Rejected(String),
}

impl Answer {
    fn new(statement: String, is_settled: bool) -> Self {
        if is_settled { Self::Settled(statement) } else { Self::Open(statement) }
    }
}

/// The checker's result on one question of one claim.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The claim's place in the certificate.
    pub claim: usize,
    /// What was asked.
    pub question: Question,
    /// What was found.
    pub answer: Answer,
}

/// What a claim says, or why it is not established.
type Outcome = Checked<String>;
type Checked<T = ()> = Result<T, String>;

/// Rejects the claim with this reason unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($reason:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($reason)*));
        }
    };
}
use ensure;

/// Characters in one number.
const LONGEST: usize = 100_000;
/// The bits that a claim may ask for.
const PRECISIONS: std::ops::RangeInclusive<u32> = 24..=1 << 16;

/// Checks each claim. `Err` if the certificate cannot be read, claims nothing, or is not admitted.
pub fn check(certificate: &Certificate) -> Result<Vec<Finding>, String> {
    check_within(certificate, WORK)
}

/// The same, with another limit on the work than [`WORK`].
pub fn check_within(certificate: &Certificate, work: f64) -> Result<Vec<Finding>, String> {
    ensure!(
        certificate.format == FORMAT && certificate.version == VERSION,
        "this is not a certificate of version {VERSION}"
    );
    ensure!(!certificate.claims.is_empty(), "the certificate claims nothing");
    admit(certificate, work)?;
    let set = Set::read(&certificate.data)?;
    let mut findings = Vec::new();
    for (index, claim) in certificate.claims.iter().enumerate() {
        findings.extend(answers(&set, claim).into_iter().map(|(question, answer)| Finding {
            claim: index,
            question,
            answer: answer.unwrap_or_else(Answer::Rejected),
        }));
    }
    Ok(findings)
}

fn answers(set: &Set, claim: &Claim) -> Vec<(Question, Checked<Answer>)> {
    match claim {
        Claim::Kernel(claim) => {
            vec![(Question::Kernel, kernel::check(set, claim).map(Answer::Settled))]
        }
        Claim::Line(claim) => line::check(set, claim),
        Claim::BoxMinimum(claim) => vec![(Question::Global, boxes::check_minimum(set, claim))],
        Claim::BoxPoints(claim) => {
            vec![(Question::CriticalPoints, boxes::check_points(set, claim))]
        }
        Claim::Point(claim) => {
            vec![(Question::Point, point::check(set, claim).map(Answer::Settled))]
        }
    }
}

/// The certificate's features and targets, as the checker reads them.
pub fn columns(data: &Data) -> Result<[Vec<Column>; 2], String> {
    Set::read(data).map(|set| [set.features, set.targets])
}

fn integer(text: &str) -> Checked<BigInt> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    ensure!(
        text.len() <= LONGEST && digits.bytes().all(|byte| byte.is_ascii_digit()),
        "a number is malformed or too long"
    );
    text.parse().map_err(|_| "a number has no digits".into())
}

/// An integer, a decimal or a fraction.
fn exact(text: &str) -> Checked<BigRational> {
    let (above, below) = match (text.split_once('/'), text.split_once('.')) {
        (Some((above, below)), _) => (integer(above)?, integer(below)?),
        (_, Some((whole, decimals))) if !whole.is_empty() => {
            (integer(&format!("{whole}{decimals}"))?, BigInt::from(10).pow(decimals.len() as u32))
        }
        _ => (integer(text)?, 1.into()),
    };
    ensure!(!below.is_zero(), "a fraction divides by zero");
    Ok(BigRational::new(above, below))
}

fn precision(bits: u32) -> Checked<u32> {
    ensure!(PRECISIONS.contains(&bits), "the precision {bits} is out of range");
    // A little more than the prover had, so that these enclosures lie inside its.
    Ok(bits + 32)
}

/// Whether `found` lies between the claimed ends.
fn within(found: &Interval, [low, high]: &Ends) -> Checked<bool> {
    Ok(found.at_least(&exact(low)?) && (-found).at_least(&-exact(high)?))
}

fn shown([low, high]: &Ends) -> String {
    format!("[{low}, {high}]")
}

/// One value for each sample: `unit` times an integer.
pub struct Column {
    /// A positive fraction.
    pub unit: BigRational,
    /// The integers.
    pub integers: Vec<BigInt>,
}

impl Column {
    fn value(&self, sample: usize) -> BigRational {
        &self.unit * &self.integers[sample]
    }

    /// The same, enclosed without the cost of a gcd.
    fn range(&self, sample: usize, bits: u32) -> Interval {
        let above = self.unit.numer() * &self.integers[sample];
        Interval::of(&BigRational::new_raw(above, self.unit.denom().clone()), bits)
    }
}

struct Set {
    features: Vec<Column>,
    targets: Vec<Column>,
    samples: usize,
}

impl Set {
    fn read(data: &Data) -> Checked<Self> {
        let samples = data.features.first().map_or(0, |values| values.integers.len());
        ensure!(
            samples > 0 && !data.targets.is_empty(),
            "the data needs a sample, a feature and a target"
        );
        let column = |values: &Values| {
            let unit = exact(&values.unit)?;
            ensure!(
                unit.is_positive() && values.integers.len() == samples,
                "each column needs a positive unit and {samples} integers"
            );
            Ok(Column {
                unit,
                integers: values
                    .integers
                    .iter()
                    .map(|text| integer(text))
                    .collect::<Checked<_>>()?,
            })
        };
        let [features, targets] = [&data.features, &data.targets]
            .map(|all| all.iter().map(column).collect::<Checked<_>>());
        Ok(Self { features: features?, targets: targets?, samples })
    }

    /// Each sample's values of these features, and its targets.
    fn rows(&self, features: &[usize], bits: u32) -> Checked<Vec<(Vec<Interval>, Vec<Interval>)>> {
        let ordered = features.is_sorted_by(|a, b| a < b)
            && features.last().is_some_and(|last| *last < self.features.len());
        ensure!(ordered, "the features must exist and be in order");
        let row = |sample| {
            let range = |column: &Column| column.range(sample, bits);
            (
                features.iter().map(|&feature| range(&self.features[feature])).collect(),
                self.targets.iter().map(range).collect(),
            )
        };
        Ok((0..self.samples).map(row).collect())
    }
}
