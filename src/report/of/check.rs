//! The report of `check`.

use crate::base::setting::{Setting, Spelling};
use crate::base::words::{counted, listed, name};
use crate::proof::certificate::{CriticalPoint, Ends, Global, Model, PointKind};
use crate::proof::check::{Finding, NetworkPoint, Rejection, Statement};
use crate::proof::recheck::{Expected, Recheck};
use crate::report::{Check, Report, Verdict};
use serde_json::json;

/// The check that a report gains when the proof file `id` was asked for and could not be written.
pub fn not_written(id: &str, cause: impl std::fmt::Display) -> Check {
    Check::new(id, Verdict::Inconclusive, format!("the file was not written: {cause}"))
}

impl Recheck {
    /// The report of `check`.
    pub fn report(&self, spelling: Spelling) -> Report {
        let mut report = Report::new("check");
        let Self { samples, features, bias, outputs, digest, .. } = self;
        let inputs = counted(features - usize::from(*bias), "feature")
            + if *bias { " and a bias" } else { "" };
        let sizes = [counted(samples, "sample"), inputs, counted(outputs, "output")];
        report.notes.push(format!("The certificate's data: {}.", listed(sizes)));
        report.notes.push(format!("Its digest: {digest}"));
        let papers = || "the paper's, sigmoid layers under half-sse".into();
        let model = self.model.as_ref().map_or_else(papers, model_text);
        report.notes.push(format!("Its model: {model}."));
        if let Some(model) = &self.model {
            report.set("model", model);
        }
        let mut data = json!({"samples": samples, "features": features, "outputs": outputs});
        for finding in &self.findings {
            if let Ok(Statement::Rank { rank, integrals }) = finding.answer {
                data["rank"] = rank.into();
                data["integrals"] = integrals.into();
            }
            report.checks.push(finding_check(finding));
        }
        let compared = self.expected.as_ref().zip(self.data_verdict());
        report.checks.extend(compared.map(|(set, verdict)| data_check(set, verdict, spelling)));
        if let Some(verdict) = self.required_verdict() {
            let detail = match verdict {
                Verdict::Proved => {
                    format!("the certificate settles {}", listed(self.required.iter().map(name)))
                }
                _ => format!(
                    "the certificate does not settle {}",
                    listed(self.unsettled().map(name))
                ),
            };
            report.checks.push(Check::new("required", verdict, detail));
        }
        report.set("data", data);
        report.set("digest", digest);
        report
    }
}

fn model_text(model: &Model) -> String {
    let mut parts = Vec::new();
    if !model.activation.is_empty() {
        parts.push(format!("hidden layers of {}", listed(model.activation.iter().map(name))));
    }
    parts.extend(model.output.map(|output| format!("{} outputs", name(&output))));
    parts.push(format!("{} as a {}", name(&model.loss), name(&model.reduction)));
    parts.push(format!("weight decay {}", model.weight_decay));
    parts.join("; ")
}

fn data_check(Expected { name, digest }: &Expected, verdict: Verdict, spelling: Spelling) -> Check {
    let detail = match verdict {
        Verdict::Proved => format!("the claims are about {name}"),
        _ => format!(
            "{name} is other data, with the digest {digest}; was it read with the same {}, {} and {}?",
            spelling.of(Setting::Bias),
            spelling.of(Setting::Standardize),
            spelling.of(Setting::Target)
        ),
    };
    Check::new("data", verdict, detail)
}

fn finding_check(finding: &Finding) -> Check {
    let id = name(&finding.question);
    Check::new(&id, finding.verdict(), finding.answer.as_ref().map_or_else(rejection, statement))
}

fn shown([low, high]: &Ends) -> String {
    format!("[{low}, {high}]")
}

fn kind_word(kind: PointKind) -> String {
    format!("{kind:?}").to_lowercase()
}

fn statement(statement: &Statement) -> String {
    match statement {
        Statement::Rank { rank, integrals } => {
            format!("D has rank {rank}, so Ker G has dimension {integrals}")
        }
        Statement::LinePoints(points) => line_points(points),
        Statement::Infimum(global) => infimum(global),
        Statement::BoxMinimum { radius, cost, gap } => format!(
            "the least E with every weight in [-{radius}, {radius}] is in {}, {}",
            shown(cost),
            gap_text(gap)
        ),
        Statement::BoxPoints { radius, points, families, complete } => format!(
            "with every weight in [-{radius}, {radius}] there is{} no critical point but {}these {}: {}",
            if *complete { "" } else { ", outside the undecided parts," },
            if *families { "the flat families through " } else { "" },
            points.len(),
            points.iter().map(network_point).collect::<Vec<_>>().join("; ")
        ),
        Statement::Point(point) => network_point(point),
        Statement::ConvexMinimum { cost, gap } => {
            format!("E has a minimum over all weights, in {}, {}", shown(cost), gap_text(gap))
        }
        Statement::Separable => {
            "E has no minimum: the classes can be separated, but for any ties".into()
        }
    }
}

fn gap_text(gap: &Option<String>) -> String {
    gap.as_ref().map_or("and no gap is claimed".into(), |gap| format!("within a gap of {gap}"))
}

fn line_points(points: &[CriticalPoint]) -> String {
    let one =
        |point: &CriticalPoint| format!("{} in {}", kind_word(point.kind), shown(&point.x[0]));
    let all = points.iter().map(one).collect::<Vec<_>>().join(", ");
    format!("all critical points on the line: {}", if points.is_empty() { "none" } else { &all })
}

fn infimum(global: &Global) -> String {
    let how = match (global.attained, global.point) {
        (Some(true), Some(only)) => format!(", attained only at point {}", only + 1),
        (Some(true), None) => ", and attained".into(),
        (Some(false), _) => ", and not attained".into(),
        (None, _) => "; whether it is attained is left open".into(),
    };
    format!("the infimum of E is in {}{how}", shown(&global.cost))
}

fn network_point(NetworkPoint { features, layers, point }: &NetworkPoint) -> String {
    let layer = |&(units, biases): &(usize, bool)| {
        format!("{units}{}", if biases { " with biases" } else { "" })
    };
    format!(
        "on features {features:?} with layers of {}, one {} lies in {}, with E in {}",
        layers.iter().map(layer).collect::<Vec<_>>().join(" and "),
        kind_word(point.kind),
        point.x.iter().map(shown).collect::<Vec<_>>().join(" x "),
        shown(&point.cost)
    )
}

fn rejection(rejection: &Rejection) -> String {
    use Rejection::*;
    match rejection {
        Number(cause) => cause.to_string(),
        Adjugate { row, column } => format!("B A differs from d I in row {row}, column {column}"),
        Enclosure { ends, piece } => {
            format!("{} does not hold the critical point of piece {piece}", shown(ends))
        }
        Precision(bits) => format!("the precision {bits} is out of range"),
        Features => "the features must exist and be in order".into(),
        RankSizes(rank) => format!("the sizes do not fit the rank {rank}"),
        Block => "the block is not part of D, or its denominator is zero".into(),
        MissingRelation => "each feature outside the block needs one relation".into(),
        MalformedRelation(feature) => format!("the relation of feature {feature} is malformed"),
        FalseRelation(feature) => format!("the relation of feature {feature} does not hold"),
        NotOneWeight => "the data has more than one weight".into(),
        PointOffLine => "a point needs one weight".into(),
        ShortLine => "the pieces stop short of infinity".into(),
        PieceOrder(index) => format!("piece {index} is out of order"),
        Slope(index) => format!("E' does not keep its sign on piece {index}"),
        Curvature(index) => format!("E'' does not keep its sign on piece {index}"),
        UnlistedPoint(index) => {
            format!("the critical point on piece {index} is not listed as what it is")
        }
        LineCost(low) => format!("the cost near {low} is not within its bounds"),
        SurplusPoints => "more critical points are listed than there are".into(),
        RestsOnPoints => "the infimum rests on the critical points".into(),
        Infimum => "the infimum is not within its bounds".into(),
        Attainment => "where the infimum is attained is not as claimed".into(),
        NoBox => "a box needs one output and a positive radius".into(),
        NarrowLeaves => "the leaves do not fill the box".into(),
        SingularAxes => "the change of variables is not shown to be invertible".into(),
        DeepTree(limit) => format!("the tree is more than {limit} cuts deep"),
        SurplusNodes => "the tree has too many nodes".into(),
        CutOutside(index) => format!("node {index} cuts outside its box"),
        MissingNodes => "the tree leaves part of the box out".into(),
        Leaf(index) => format!("the leaf at node {index} is not settled"),
        BestOutside => "the best weights are not in the box".into(),
        UpperBound => "the cost of the best weights is above the upper bound".into(),
        Gap => "the bounds are further apart than the gap".into(),
        Completeness => "`complete` does not say whether a leaf is open".into(),
        OtherNetwork => "a point belongs to another network".into(),
        OtherModel => "claims on the line and in a box are about the paper's model only".into(),
        Activations => "the model does not have one activation for each hidden layer".into(),
        Kink => "relu has no second derivative at its kink".into(),
        RepeatedPoint => "a point is listed twice".into(),
        PointSizes => "the sizes do not fit".into(),
        FewWeights => "there are too few weights".into(),
        SurplusOutputs => "there are too many outputs".into(),
        Layers => "the weights do not fit the layers and the data".into(),
        EndOrder => "the ends of a weight are out of order".into(),
        Krawczyk(index) => format!("Krawczyk's test fails in weight {index}"),
        PointCost => "the cost is not within its bounds".into(),
        Dominance(index) => {
            format!("the Hessian is not dominated by its diagonal in direction {index}")
        }
        NotConvex => {
            "the model is no perceptron under bce or cross-entropy with targets in range".into()
        }
        Existence => {
            "the curvature at the best weights does not show that there is a minimum".into()
        }
        Decays => "with weight decay there is always a minimum".into(),
        Margin(sample) => format!("the direction puts sample {sample} on the wrong side"),
        OnlyTies => "the direction leaves every sample tied".into(),
        Kind(kind) => format!("the point is a {kind:?}"),
    }
}
