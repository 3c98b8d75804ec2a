//! What goes to standard error. Nothing can be done if that fails, so failures are ignored.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use vicini_table::{Place, STANDARD_STREAM};

use crate::progress;

/// A mistake in the command line that clap cannot see.
#[derive(Debug, thiserror::Error)]
#[error("{0}; see --help")]
pub struct Usage(pub String);

/// An input, as messages name it.
pub fn input_name(path: &Path) -> String {
    if path == Path::new(STANDARD_STREAM) {
        "standard input".into()
    } else {
        path.display().to_string()
    }
}

pub fn notes(about: &str, notes: impl IntoIterator<Item = impl Display>) {
    for note in notes {
        progress::aside(|| _ = writeln!(io::stderr(), "note: {about}: {note}"));
    }
}

/// A model's note, with the flag that overrules it.
pub fn with_flag(note: &vicini::table::Note) -> String {
    match &note.option {
        Some(option) => format!("{note}; --{option} overrules this"),
        None => note.to_string(),
    }
}

/// Puts a model's error in the terms of the command line, and of a file whose rows `place` finds.
pub fn in_context(error: vicini::Error, place: impl Fn(usize) -> Place) -> anyhow::Error {
    use vicini::Error::{BadCell, KTooLarge, NoFeatures, NoRows};
    match error {
        BadCell { name, row, value, expected } => {
            let found = if value.is_nan() { "an empty cell".into() } else { format!("{value:?}") };
            anyhow::anyhow!(
                "{}, column {name:?}: found {found}, where it must be {expected}",
                place(row)
            )
        }
        KTooLarge { .. } => anyhow::anyhow!("{error}; pass a smaller -k"),
        NoFeatures { .. } => anyhow::anyhow!("{error} with --features"),
        NoRows => anyhow::anyhow!("there are no rows below the header"),
        other => other.into(),
    }
}

/// Reports an error, and returns the exit status.
pub fn failure(error: &anyhow::Error) -> u8 {
    let is_closed_pipe = matches!(error.downcast_ref(), Some(vicini_table::Error::ClosedPipe))
        || error
            .downcast_ref()
            .is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe);
    if is_closed_pipe {
        return 0;
    }
    _ = writeln!(io::stderr(), "error: {error:#}");
    if error.is::<Usage>() { 2 } else { 1 }
}
