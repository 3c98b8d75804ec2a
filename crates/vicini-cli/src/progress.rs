//! One line of progress on standard error, on a terminal only, and only once work has run a while.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const QUIET_START: Duration = Duration::from_millis(400);

static BAR: LazyLock<ProgressBar> = LazyLock::new(|| {
    let bar = ProgressBar::hidden();
    if is_shown() {
        let shown = bar.clone();
        std::thread::spawn(move || {
            std::thread::sleep(QUIET_START);
            if !shown.is_finished() {
                shown.set_draw_target(ProgressDrawTarget::stderr());
                shown.enable_steady_tick(Duration::from_millis(100));
            }
        });
    }
    bar
});

pub fn is_shown() -> bool {
    io::stderr().is_terminal()
}

fn style(template: &str) {
    BAR.set_style(
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner()),
    );
}

/// Work of unknown length.
pub fn stage(message: String) {
    style("{spinner} {msg} ({elapsed})");
    BAR.set_message(message);
}

/// Work that advances as `file` is read.
pub fn reading(name: String, file: File) -> io::Result<impl Read> {
    style("{msg} {wide_bar} {percent}% ({eta} left)");
    BAR.set_message(name);
    BAR.set_length(file.metadata()?.len());
    BAR.set_position(0);
    BAR.reset_eta();
    Ok(BAR.wrap_read(file))
}

/// Runs `write` with the line out of the way.
pub fn aside<T>(write: impl FnOnce() -> T) -> T {
    BAR.suspend(write)
}

pub fn clear() {
    BAR.finish_and_clear();
}
