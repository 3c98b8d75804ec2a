//! The `vicini` binary, as a user runs it.

mod models;
mod predict;
mod released;
#[cfg(unix)]
mod replacing;
mod reports;

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");
const WORKED: &str = "predict worked.csv --target y -k 3 --scale none";

fn command(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vicini"));
    command.current_dir(EXAMPLES).args(words.split_whitespace());
    command
}

/// Standard output and standard error.
#[track_caller]
fn finish(command: Command, input: &str, status: i32) -> (String, String) {
    let done = assert_cmd::Command::from_std(command).write_stdin(input).assert().code(status);
    let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).unwrap();
    (text(&done.get_output().stdout), text(&done.get_output().stderr))
}

#[track_caller]
fn output(words: &str, input: &str) -> String {
    finish(command(words), input, 0).0
}

/// Runs `words` in a folder of its own, where the examples are under `EXAMPLES/`.
fn inside(folder: &TempDir, words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vicini"));
    command
        .current_dir(folder)
        .args(words.split_whitespace().map(|word| word.replace("EXAMPLES", EXAMPLES)));
    command
}

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}
