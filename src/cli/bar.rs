//! The progress bar, on standard error and only on a terminal.

use indicatif::{ProgressBar, ProgressStyle};
use overfly::Progress;
use std::io::IsTerminal;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

/// Also the delay before the bar first appears, so quick commands show none.
const REDRAW: Duration = Duration::from_millis(200);

/// Clears the bar when dropped.
pub struct Bar(Option<(Sender<()>, JoinHandle<()>)>);

pub fn show(progress: &Progress) -> Bar {
    Bar(std::io::stderr().is_terminal().then(|| {
        let progress = progress.clone();
        let (stop, stopped) = channel();
        let draw = move || {
            let bar = ProgressBar::no_length();
            while stopped.recv_timeout(REDRAW) == Err(RecvTimeoutError::Timeout) {
                let Some((stage, done, total)) = progress.position() else { continue };
                let template = if total == 0 {
                    "{msg} {spinner} {elapsed}"
                } else {
                    "{msg} {bar:40} {percent}% {elapsed}"
                };
                bar.set_style(
                    ProgressStyle::with_template(template).expect("the template is valid"),
                );
                bar.update(|state| {
                    state.set_len(total);
                    state.set_pos(done);
                });
                bar.set_message(stage);
            }
            bar.finish_and_clear();
        };
        (stop, std::thread::spawn(draw))
    }))
}

impl Drop for Bar {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
