//! The progress bar, and Ctrl-C.

use std::io::IsTerminal;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use dq_analyzers::Progress;
use indicatif::{ProgressBar, ProgressStyle};

/// What shells report for Ctrl-C.
pub(crate) const INTERRUPTED: u8 = 130;
/// A run that ends sooner shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(500);
const BAR_INTERVAL: Duration = Duration::from_millis(100);
/// How long an interrupted run has to remove its temporary files.
const GRACE: Duration = Duration::from_secs(5);

/// Runs `work`, showing `progress` if it takes long and cancelling it on a signal.
pub(crate) fn watch<T>(progress: &Arc<Progress>, work: impl FnOnce() -> T) -> T {
    watch_or_give_up(progress, || {}, work)
}

/// As [`watch`]. If `work` does not stop when it is cancelled, `give_up` is called before the exit.
pub(crate) fn watch_or_give_up<T>(
    progress: &Arc<Progress>,
    give_up: impl Fn() + Send + 'static,
    work: impl FnOnce() -> T,
) -> T {
    let to_cancel = progress.clone();
    // Without a handler the signal still ends the process, only less tidily.
    _ = ctrlc::set_handler(move || {
        to_cancel.cancel();
        std::thread::sleep(GRACE);
        give_up();
        std::process::exit(INTERRUPTED.into());
    });
    if !std::io::stderr().is_terminal() {
        return work();
    }
    let (running, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let is_running_after =
                |wait| ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            if !is_running_after(BAR_DELAY) {
                return;
            }
            let style = ProgressStyle::with_template("reading {bar:30} {percent}% {elapsed}")
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = ProgressBar::new(1).with_style(style).with_elapsed(BAR_DELAY);
            while is_running_after(BAR_INTERVAL) {
                let (done, total) = progress.units();
                bar.set_length(total.max(1));
                bar.set_position(done);
            }
            bar.finish_and_clear();
        });
        // Dropping the sender, even in a panic, ends the bar.
        let _running = running;
        work()
    })
}
