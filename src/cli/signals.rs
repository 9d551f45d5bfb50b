//! Interruption, termination and hang-up: no temporary file is left, and a training keeps its weights.

use overfly::Progress;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

/// Signals this close are one request: `timeout` and service managers send two at once.
const ECHO: Duration = Duration::from_secs(1);

static TEMPORARY_FILES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static STOPPABLE: OnceLock<Progress> = OnceLock::new();
static FIRST_SIGNAL: OnceLock<Instant> = OnceLock::new();

/// The files to remove on a signal. While the list is held, no signal ends the process.
pub fn temporary_files() -> MutexGuard<'static, Vec<PathBuf>> {
    TEMPORARY_FILES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// From here on, the first signal asks this job to stop, and only a later one ends the process.
pub fn stop_gently(progress: &Progress) {
    STOPPABLE.get_or_init(|| progress.clone());
}

/// Stops the job gently if it can be, and else cleans up and calls `end`.
fn respond(end: impl FnOnce()) {
    match STOPPABLE.get() {
        Some(job) if FIRST_SIGNAL.get_or_init(Instant::now).elapsed() < ECHO => job.interrupt(),
        _ => {
            let files = temporary_files();
            for file in files.iter() {
                let _ = std::fs::remove_file(file);
            }
            end();
        }
    }
}

/// Hands the signals to a thread of their own. Call it before any other thread is started.
#[cfg(unix)]
pub fn watch() -> anyhow::Result<()> {
    use nix::sys::signal::{SigSet, Signal, raise};
    let ending = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP];
    let watched: SigSet = ending.into_iter().filter(|&signal| !is_ignored(signal)).collect();
    watched.thread_block()?;
    // A write past `ulimit -f` then fails like any other.
    SigSet::from(Signal::SIGXFSZ).thread_block()?;
    std::thread::Builder::new().spawn(move || {
        while let Ok(signal) = watched.wait() {
            respond(|| {
                // Dying of the signal itself tells a calling shell to stop too.
                let _ = SigSet::from(signal).thread_unblock().and_then(|()| raise(signal));
                std::process::exit(128 + signal as i32);
            });
        }
    })?;
    Ok(())
}

/// Whether the caller, such as `nohup`, wants this signal to have no effect.
#[cfg(unix)]
fn is_ignored(signal: nix::sys::signal::Signal) -> bool {
    use std::io::IsTerminal;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    match mask.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok()) {
        Some(mask) => mask >> (signal as i32 - 1) & 1 == 1,
        // Only Linux tells. Elsewhere, `nohup` shows by taking the output off the terminal.
        None => signal == nix::sys::signal::SIGHUP && !std::io::stdout().is_terminal(),
    }
}

#[cfg(not(unix))]
pub fn watch() -> anyhow::Result<()> {
    Ok(ctrlc::set_handler(|| respond(|| std::process::exit(130)))?)
}
