//! Runs a job without the GIL, while Python's thread shows its progress and listens for Ctrl-C.

use crate::convert::raise;
use overfly::Progress;
use overfly::cli::Refusal;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

/// Between two looks at the signals and the progress: too short for a person to notice.
const POLL: Duration = Duration::from_millis(100);
/// What an interrupted job gets to finish the file that it writes. A stage that never asks whether it
/// should stop then ends by itself, unwatched.
const GRACE: Duration = Duration::from_secs(1);
/// That of a main thread, on which the command runs its jobs.
const STACK_BYTES: usize = 8 << 20;

pub fn run<T: Send + 'static>(
    py: Python<'_>,
    watch: Option<&Bound<'_, PyAny>>,
    job: impl FnOnce(&Progress) -> Result<T, Refusal> + Send + 'static,
) -> PyResult<T> {
    // A global pool would have no threads in a process that `multiprocessing` forked.
    let pool = rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_BYTES)
        // A panic has been printed by then. Without a handler it would abort the interpreter.
        .panic_handler(drop)
        .build()
        .map_err(|cause| PyRuntimeError::new_err(cause.to_string()))?;
    let progress = Progress::default();
    let (sender, mut receiver) = channel();
    let shared = progress.clone();
    pool.spawn(move || drop(sender.send(job(&shared))));
    loop {
        match wait(py, &mut receiver, POLL) {
            Ok(result) => return result.map_err(raise),
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("a bug in overfly; see the standard error"));
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Err(interruption) = look(py, watch, &progress) {
            progress.interrupt();
            let _ = wait(py, &mut receiver, GRACE);
            return Err(interruption);
        }
    }
}

/// The receiver is `mut` because it may be sent to a thread, but not shared with one.
fn wait<T: Send>(
    py: Python<'_>,
    receiver: &mut Receiver<T>,
    longest: Duration,
) -> Result<T, RecvTimeoutError> {
    py.detach(move || receiver.recv_timeout(longest))
}

fn look(py: Python<'_>, watch: Option<&Bound<'_, PyAny>>, progress: &Progress) -> PyResult<()> {
    py.check_signals()?;
    if let Some((watch, position)) = watch.zip(progress.position()) {
        watch.call1(position)?;
    }
    Ok(())
}
