//! Runs library calls without the GIL, so that other threads go on and Ctrl-C is seen.

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;
use vicini::{Error, FileFault, Hint, Input, Message, Runtime, Setting};

/// `threads` of 0 means the default.
pub fn runtime(threads: usize) -> Runtime {
    // The handler's exception waits on this thread until `to_python` takes it.
    let signalled =
        || Python::attach(|py| py.check_signals().map_err(|error| error.restore(py)).is_err());
    Runtime::default().threads(threads).interrupt(signalled)
}

pub fn detached<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> vicini::Result<T> + Send,
) -> PyResult<T> {
    py.detach(work).map_err(|error| to_python(py, error))
}

pub fn to_python(py: Python<'_>, error: Error) -> PyErr {
    match error {
        Error::Interrupted => PyErr::take(py).unwrap_or_else(|| PyKeyboardInterrupt::new_err(())),
        Error::OutOfMemory { .. } => PyMemoryError::new_err(error.to_string()),
        Error::ModelFile { fault: FileFault::Io { kind, .. }, .. } => {
            std::io::Error::new(kind, error.to_string()).into()
        }
        // Begins as scikit-learn's message does, for code that matches on it.
        Error::NotFinite { input, value, .. } => {
            let name = if input == Input::Targets { "y" } else { "X" };
            let what = if value.is_nan() { "NaN" } else { "infinity or a value too large" };
            PyValueError::new_err(format!("Input {name} contains {what}: {error}."))
        }
        Error::KTooLarge { available, .. } => PyValueError::new_err(format!(
            "With n_samples = {available}, {}",
            worded(&error.message())
        )),
        error => PyValueError::new_err(worded(&error.message())),
    }
}

/// A message, with its hints as parameters of the estimators.
pub fn worded(message: &Message) -> String {
    use Setting::{Encoding, Header, Ignore, Missing, Number, Separator, Sheet, Task, Text};
    message.worded(|Hint { setting, value, .. }| match (setting, value) {
        (Task | Separator | Header | Encoding | Sheet, _) => None,
        (Setting::AllowNegative, _) => Some("pass allow_negative=True".into()),
        (Setting::Group, _) => Some("pass `groups` to `fit`".into()),
        (_, None) => Some(format!("set `{}`", setting.name())),
        (Ignore | Missing | Number | Text, Some(value)) => {
            Some(format!("pass {}=[{value:?}]", setting.name()))
        }
        (_, Some(value)) => Some(format!("pass {}={value:?}", setting.name())),
    })
}
