//! The `vicini` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    vicini_cli::run(std::env::args_os()).into()
}
