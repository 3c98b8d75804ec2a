//! What goes to standard error. Nothing can be done if that fails, so failures are ignored.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use vicini::Message;
use vicini_io::STANDARD_STREAM;

use crate::progress;

/// A mistake in the command line that clap cannot see.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}; see --help", self.0)
    }
}

impl std::error::Error for Usage {}

/// An input, as messages name it.
pub fn input_name(path: &Path) -> String {
    if path == Path::new(STANDARD_STREAM) {
        "standard input".into()
    } else {
        path.display().to_string()
    }
}

pub fn worded(message: &Message) -> String {
    message.worded(|hint| Some(format!("pass {}", vicini_report::flag(hint))))
}

pub fn notes(about: &str, notes: &[Message]) {
    notes.iter().for_each(|note| line("note", about, &worded(note)));
}

pub fn line(label: &str, about: &str, text: &str) {
    progress::aside(|| _ = writeln!(io::stderr(), "{label}: {about}: {text}"));
}

/// Reports an error, and returns the exit status.
pub fn failure(error: &anyhow::Error) -> u8 {
    let is_closed_pipe = matches!(error.downcast_ref(), Some(vicini_io::Error::ClosedPipe))
        || error
            .downcast_ref()
            .is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe);
    if is_closed_pipe {
        return 0;
    }
    let words = |cause: &(dyn std::error::Error + 'static)| {
        let message = (cause.downcast_ref().map(vicini::Error::message))
            .or_else(|| cause.downcast_ref().map(vicini_io::Error::message));
        message.map_or_else(|| cause.to_string(), |message| worded(&message))
    };
    _ = writeln!(
        io::stderr(),
        "error: {}",
        error.chain().map(words).collect::<Vec<_>>().join(": ")
    );
    if error.is::<Usage>() { 2 } else { 1 }
}
