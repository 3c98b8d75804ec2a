//! Ends the command on a signal without leaving a half-written file.
//!
//! On most of Linux's file systems such a file has no name, and goes with the process. On NFS and on
//! other systems it has a hidden one.

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;
use vicini_model::replace::{discard_drafts, track_drafts};

pub fn discard_drafts_on_signal() {
    track_drafts();
    let (listening, ready) = std::sync::mpsc::channel::<()>();
    // The thread takes the signals over itself, so that they stay as they are if it cannot start.
    _ = std::thread::Builder::new().spawn(move || {
        let signals = Signals::new([SIGHUP, SIGINT, SIGTERM].into_iter().filter(ends_the_process));
        drop(listening);
        if let Some(signal) = signals.ok().and_then(|mut signals| signals.forever().next()) {
            discard_drafts();
            _ = emulate_default_handler(signal);
        }
    });
    _ = ready.recv();
}

/// `nohup` and a shell's `&` have a process ignore some signals.
#[allow(unsafe_code)]
fn ends_the_process(&signal: &i32) -> bool {
    // SAFETY: zeros are a valid `sigaction`. With a null new action, the call only writes the old one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_DFL
    }
}
