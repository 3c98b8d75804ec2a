//! Runs library calls without the GIL, so that other threads go on and Ctrl-C is seen.

use std::cell::Cell;
use std::time::{Duration, Instant};

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyValueError};
use pyo3::prelude::*;
use vicini::{Error, FileFault, Hint, Input, Message, Runtime, Setting};

/// A call this short is over before a signal could matter, or other threads miss the GIL.
const MOMENT: Duration = Duration::from_millis(20);

/// A call into the library.
struct Call {
    start: Instant,
    holds_gil: bool,
    /// What a signal handler raised meanwhile.
    raised: Option<PyErr>,
}

thread_local!(static CALL: Cell<Option<Call>> = const { Cell::new(None) });

/// `threads` of 0 means the default.
pub fn runtime(threads: usize) -> Runtime {
    Runtime::default().threads(threads).interrupt(should_stop)
}

fn should_stop() -> bool {
    // Taken out, since a signal handler may make calls of its own.
    let Some(mut call) = CALL.take() else { return false };
    let is_long = call.start.elapsed() >= MOMENT;
    if is_long && !call.holds_gil && call.raised.is_none() {
        call.raised = Python::try_attach(|py| py.check_signals().err()).flatten();
    }
    let must_stop = call.raised.is_some() || (is_long && call.holds_gil);
    CALL.set(Some(call));
    must_stop
}

/// What `work` returns, and what a signal handler raised meanwhile.
fn as_call<T>(holds_gil: bool, work: impl FnOnce() -> T) -> (T, Option<PyErr>) {
    let outer = CALL.replace(Some(Call { start: Instant::now(), holds_gil, raised: None }));
    (work(), CALL.replace(outer).and_then(|call| call.raised))
}

/// A handler's exception is raised even if `work` got to its end.
pub fn detached<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> vicini::Result<T> + Send,
) -> PyResult<T> {
    match py.detach(|| as_call(false, work)) {
        (_, Some(raised)) => Err(raised),
        (outcome, None) => outcome.map_err(|error| to_python(py, error)),
    }
}

/// Runs `work` with the GIL, so that no other thread, signal handler or fork comes in between. `None` if
/// it took more than a moment, and so was interrupted.
pub fn at_once<T>(py: Python<'_>, work: impl FnOnce() -> vicini::Result<T>) -> Option<PyResult<T>> {
    match as_call(true, work).0 {
        Err(Error::Interrupted) => None,
        outcome => Some(outcome.map_err(|error| to_python(py, error))),
    }
}

pub fn to_python(_py: Python<'_>, error: Error) -> PyErr {
    match error {
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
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
