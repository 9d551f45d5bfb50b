//! The check `drift`.

use super::context::{Context, apart, located, row_text};
use crate::base::words::{brief, counted};
use crate::io::baseline::drift_name;
use crate::jobs::audit::{Drift, DriftFinding, DriftPoint};
use crate::math::linalg::slices;
use crate::report::of::figures::{decay_figure, decay_law, drift_figure};
use crate::report::{Check, Measure};

impl Context<'_> {
    pub(super) fn drift(&mut self, drift: &Drift) {
        let points = &drift.points;
        let known = || points.iter().filter(|point| point.limit.is_finite());
        let is_unresolved = |point: &&DriftPoint| {
            point.drift <= point.limit
                && (point.drift > point.limit - point.resolution
                    || self.settings.k + self.problem.model().decay() > 0.0
                        && point.distance < point.resolution)
        };
        let unresolved = known().filter(is_unresolved).count();
        let check = self.drift_check(drift, unresolved);
        let Some(worst) = known().max_by(|a, b| a.drift.total_cmp(&b.drift)).or(points.first())
        else {
            return self.report.checks.push(check);
        };
        // The largest drift may lie in a row too saturated to fail.
        let limit = match drift.finding {
            DriftFinding::Lost { moment, .. } if worst.drift <= worst.limit => {
                points[moment.row].limit
            }
            _ => worst.limit,
        };
        let resolution = slices::largest(known().map(|point| point.resolution));
        let check = Check {
            value: Some(worst.drift),
            limit: Some(limit).filter(|limit| limit.is_finite()),
            ..check
        };
        self.report
            .checks
            .push(check.with("resolution", resolution).with("rows_below_resolution", unresolved));
        self.report.measures.push(Measure {
            name: drift_name(self.settings.k),
            value: worst.drift,
            floor: resolution * (points.len() as f64).sqrt(),
        });
        let times = &self.trajectory.times()[..points.len()];
        let each = |value: fn(&DriftPoint) -> f64| points.iter().map(value).collect::<Vec<_>>();
        self.report.figures.extend([
            drift_figure(
                "Drift of the integrals",
                times,
                &each(|point| point.drift),
                &each(|point| point.limit),
            ),
            decay_figure(
                times,
                &each(|point| point.distance),
                self.settings.k,
                self.problem.model().decay(),
                &each(|point| point.resolution),
            ),
        ]);
    }

    fn drift_check(&self, drift: &Drift, unresolved: usize) -> Check {
        let check = |detail: &str| Check::new("drift", drift.verdict(), detail);
        let law = decay_law(self.problem.model().decay());
        match drift.finding {
            DriftFinding::Weights => check("weights lie on Γ₀ whatever they are"),
            DriftFinding::NoIntegrals => check("the kernel is {0}"),
            DriftFinding::Kept if unresolved == 0 => {
                check(&format!("largest distance of H(t) from H(0) {law}"))
            }
            DriftFinding::Kept => check(&format!(
                "largest distance of H(t) from H(0) {law}; {} below the file's resolution",
                counted(unresolved, "row")
            )),
            DriftFinding::Hidden { moment, place } => {
                let detail = format!(
                    "{} in {} is too saturated, or has too few digits, to show its logit; save logits, in full precision",
                    self.problem.shape().place_name(place),
                    row_text(moment)
                );
                located(check(&detail), moment, Some(place))
            }
            DriftFinding::Lost { moment, place, fitted_k } => {
                let point = drift.points[moment.row];
                let k = self.settings.k;
                let rate = fitted_k.map(|fitted| {
                    format!("; r follows {law} with k = {}, not {k}", apart(fitted, k, 6))
                });
                let detail = format!(
                    "first in {}, by {} against {}, most at {}{}",
                    row_text(moment),
                    brief(point.drift),
                    brief(point.limit),
                    self.problem.shape().place_name(place),
                    rate.unwrap_or_default()
                );
                located(check(&detail), moment, Some(place)).with("fitted_k", fitted_k)
            }
        }
    }
}
