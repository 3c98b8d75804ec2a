//! What goes to standard error. Nothing can be done if that fails, so failures are ignored.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use vicini_table::STANDARD_STREAM;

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
        _ = writeln!(io::stderr(), "note: {about}: {note}");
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
    1
}
