//! Our integrators side by side: drift, error, order and cost against an MPFR reference.

mod order;
mod report;
mod runs;

use crate::base::error::{Result, require};
use crate::base::progress::Progress;
use crate::base::random::Random;
use crate::base::words::{brief, name, significant};
use crate::base::{limits, memory};
use crate::dynamics::{Chart, Problem};
use crate::jobs::simulate::{Course, System};
use crate::math::linalg::slices;
use crate::math::ode::Method;
use crate::report::{Check, Report, Verdict};
use rayon::prelude::*;
use report::{order_check, present, rounding_check};
use runs::{Bench, Entry, Reference};

/// MPFR multiplications at 128 bits: about two seconds' worth, and about ten minutes'.
const USUAL_WORK: f64 = 1e8;
const MOST_WORK: f64 = 3e10;
/// Bytes of an MPFR number beside its digits, with those of the allocator.
const MPFR_OVERHEAD: usize = 48;
const USUAL_METHODS: [Method; 4] = [Method::Euler, Method::Heun, Method::Rk4, Method::Adaptive];
const ADAPTIVE_TOLERANCES: [f64; 3] = [1e-6, 1e-9, 1e-12];

/// Which integrators to compare, and on what.
#[derive(Clone, Debug)]
pub struct Study {
    /// The flow and its start; its step is the coarsest one.
    pub course: Course,
    /// The methods; none means Euler's, Heun's, RK4 and the adaptive one.
    pub methods: Vec<Method>,
    /// The charts; none means all.
    pub charts: Vec<Chart>,
    /// How often the step is halved: by default 3, and 2 on large data.
    pub halvings: Option<u32>,
    /// The precision of the MPFR runs.
    pub bits: u32,
    /// Where progress is reported.
    pub progress: Progress,
}

impl Default for Study {
    fn default() -> Self {
        Self {
            course: Course::default(),
            methods: Vec::new(),
            charts: Vec::new(),
            halvings: None,
            bits: 128,
            progress: Progress::default(),
        }
    }
}

/// The report of `drift`.
pub fn study(whole: &Problem, study: &Study) -> Result<Report> {
    require!(
        (64..=limits::BITS).contains(&study.bits),
        Setting,
        "{Bits} must be from 64 to {}",
        limits::BITS;
        Bits
    );
    require!(
        study.halvings.is_none_or(|halvings| (1..=20).contains(&halvings)),
        Setting,
        "{Halvings} must be from 1 to 20";
        Halvings
    );
    let course = &study.course;
    let mut report = whole.report("drift");
    let asked = if study.methods.is_empty() { &USUAL_METHODS } else { &study.methods[..] };
    let methods =
        Method::FIXED.into_iter().chain([Method::Adaptive]).filter(|method| asked.contains(method));
    let usual = |chart: &Chart| course.system() != System::Gradient || *chart == Chart::Split;
    let wanted = |chart: &Chart| {
        if study.charts.is_empty() { usual(chart) } else { study.charts.contains(chart) }
    };
    let schemes: Vec<(Method, Chart)> = methods
        .flat_map(|method| Chart::ALL.into_iter().filter(wanted).map(move |chart| (method, chart)))
        .collect();

    // MPFR work for each coarse step: every scheme at every level, and the two reference runs.
    let stages: usize = schemes
        .iter()
        .filter(|scheme| scheme.0 != Method::Adaptive)
        .map(|scheme| scheme.0.stages())
        .sum();
    let dissipating = course.system() == System::Observer && whole.integrals() > 0;
    let work = |problem: &Problem, halvings: u32| {
        ((2 * stages + 18) << halvings) as f64
            * problem.work(dissipating) as f64
            * (f64::from(study.bits) / 128.0).max(1.0).powf(1.5)
    };
    let halvings = study.halvings.unwrap_or(if work(whole, 3) <= USUAL_WORK { 3 } else { 2 });
    let samples = whole.set().samples();
    let share = 3.0 * USUAL_WORK / work(whole, halvings);
    let count = ((samples as f64 * share) as usize).max(whole.reduction().rank() + 20);
    let subset = (count < samples && course.start.is_none())
        .then(|| whole.subset(count, &mut Random::new(course.seed, 1)));
    let problem = subset.as_ref().unwrap_or(whole);
    if subset.is_some() {
        report.notes.push(format!(
            "To keep the reference affordable, the runs use {count} of the {samples} samples."
        ));
    }
    // An MPFR number takes this many times the room of a double, and each thread has its own copies.
    let growth = (MPFR_OVERHEAD + study.bits as usize / 8) / size_of::<f64>();
    let copies = (growth * rayon::current_num_threads()) as u64;
    let one_run = 2 * problem.set().float_bytes() + problem.shape().run_bytes(problem.set());
    memory::claim(copies * one_run, "the MPFR runs")?;
    let affordable = (USUAL_WORK / work(problem, halvings)).clamp(1.0, 16.0).log2().floor().exp2();
    let plan = course.plan(problem, 0.25, affordable as u64)?;
    let steps = plan.steps();
    require!(
        steps * work(problem, halvings) <= MOST_WORK,
        Limit,
        "the MPFR runs would pass the limit of {MOST_WORK:e} multiplications; ask for fewer steps, halvings, methods or bits"
    );
    let bench = Bench { problem, plan, bits: study.bits };
    let finest = (steps as u64) << halvings;
    study.progress.begin("reference", 0);
    let Ok(Reference { end: reference, doubt }) = bench.reference(Chart::Logits, finest) else {
        report.checks.push(Check::new(
            "order",
            Verdict::Inconclusive,
            "the reference run broke down; give a smaller --step or more --bits",
        ));
        return Ok(report);
    };
    let levels = |method| {
        if method == Method::Adaptive { ADAPTIVE_TOLERANCES.len() } else { halvings as usize + 1 }
    };
    let jobs: Vec<_> = schemes
        .iter()
        .flat_map(|&(method, chart)| (0..levels(method)).map(move |level| (method, chart, level)))
        .collect();
    study.progress.begin("runs", jobs.len() as u64);
    let run = |&(method, chart, level): &(Method, Chart, usize)| {
        let entry = match method {
            Method::Adaptive => bench.adaptive(chart, ADAPTIVE_TOLERANCES[level], &reference),
            _ => bench.fixed(method, chart, (steps as u64) << level, &reference),
        };
        study.progress.advance(1);
        entry
    };
    let mut entries: Vec<Entry> = jobs.par_iter().with_max_len(1).map(run).collect();
    let size = 1.0 + slices::max_norm(&bench.plan.start);
    let noise = bench.noise();
    for later in 1..entries.len() {
        let pair = entries[later - 1]
            .truncation
            .zip(entries[later].truncation)
            .filter(|pair| jobs[later].2 > 0 && pair.1 > doubt + noise);
        entries[later].order = pair.map(|(coarse, fine)| (coarse / fine).log2());
    }
    let until = significant(bench.plan.until, 6);
    let k = significant(bench.plan.k, 6);
    report.notes.push(format!("The {} system with k = {k}, to t = {until}. The reference is an order-5 run in {} bits, good to {}.", name(&bench.plan.system), study.bits, brief(doubt)));
    let orders = order::establish(&bench, &entries, finest);
    report.checks.extend([order_check(&orders), rounding_check(&entries, size)]);
    report.set("until", bench.plan.until);
    report.set("k", bench.plan.k);
    report.set("runs", &entries);
    present(&entries, &bench.plan, course.seed, &mut report);
    Ok(report)
}
