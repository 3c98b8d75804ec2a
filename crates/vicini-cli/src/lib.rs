//! The `vicini` command as a library, so that the binary and the Python package share it.

mod commands;
mod flags;
mod output;
mod plot;
mod progress;
mod report;
mod rows;
#[cfg(unix)]
mod signals;
mod source;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::Parser;

use crate::commands::Cli;

/// Runs the command, as the whole of a process. The first of `args` is the program's name, as in [`std::env::args_os`].
///
/// Returns the exit status: 0, 1 for a failure, or 2 for wrong usage.
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    // A decoder's panic on a damaged file is reported as an error, so the hook must not print it too.
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !vicini_io::is_decoding() {
            print_panic(panic);
        }
    }));
    let status = match Cli::try_parse_from(args) {
        Ok(cli) => {
            let outcome = cli.run();
            progress::clear();
            outcome.map_or_else(|error| report::failure(&error), |()| 0)
        }
        Err(usage) => {
            _ = usage.print();
            if usage.use_stderr() { 2 } else { 0 }
        }
    };
    // Inside Python, nothing flushes Rust's buffer at exit.
    _ = io::stdout().flush();
    status
}

// Runs the readme's examples. Packaging moves that file, so Cargo has to say where it is.
#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;
