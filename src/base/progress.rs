//! How far a job has come, for whoever wants to watch it or stop it.

use super::error::{Result, require};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

/// A handle that a job writes to and another thread may read. Clones share one state.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    stages: Mutex<Vec<(&'static str, Instant)>>,
    done: AtomicU64,
    total: AtomicU64,
    interrupted: AtomicBool,
}

impl Progress {
    fn stages(&self) -> MutexGuard<'_, Vec<(&'static str, Instant)>> {
        self.0.stages.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends the current stage and begins one of `total` steps, or of unknown length for 0.
    pub fn begin(&self, stage: &'static str, total: u64) {
        self.stages().push((stage, Instant::now()));
        self.0.done.store(0, Relaxed);
        self.0.total.store(total, Relaxed);
    }

    /// Counts `steps` more of the current stage as done.
    pub fn advance(&self, steps: u64) {
        self.0.done.fetch_add(steps, Relaxed);
    }

    /// Sets how many steps of the current stage are done.
    pub fn reach(&self, steps: u64) {
        self.0.done.store(steps, Relaxed);
    }

    /// The current stage, its steps done and its total.
    pub fn position(&self) -> Option<(&'static str, u64, u64)> {
        let (stage, _) = *self.stages().last()?;
        Some((stage, self.0.done.load(Relaxed), self.0.total.load(Relaxed)))
    }

    /// Seconds spent in each stage so far.
    pub fn timings(&self) -> Vec<(&'static str, f64)> {
        let stages = self.stages();
        let ends = stages.iter().skip(1).map(|stage| stage.1).chain([Instant::now()]);
        let mut totals: Vec<(&str, f64)> = Vec::new();
        for (&(stage, start), end) in stages.iter().zip(ends) {
            let seconds = (end - start).as_secs_f64();
            match totals.iter_mut().find(|total| total.0 == stage) {
                Some(total) => total.1 += seconds,
                None => totals.push((stage, seconds)),
            }
        }
        totals
    }

    /// Asks the job to stop. A training returns its best weights so far, and any other job an error
    /// of the kind [`Cancelled`](crate::ErrorKind::Cancelled).
    pub fn interrupt(&self) {
        self.0.interrupted.store(true, Relaxed);
    }

    /// Whether [`Self::interrupt`] was called.
    pub fn interrupted(&self) -> bool {
        self.0.interrupted.load(Relaxed)
    }

    /// The error with which an interrupted job ends. Long loops ask at every turn.
    pub(crate) fn proceed(&self) -> Result<()> {
        require!(!self.interrupted(), Cancelled, "the job was interrupted");
        Ok(())
    }
}
