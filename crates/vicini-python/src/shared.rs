//! A model that threads, signal handlers and forked children share, with no lock for any to wait on.
//!
//! A reader works on the model as it was when the reader began. A small edit is made in place, with
//! the GIL, if no one is reading. Any other is made to a copy, which then takes the model's place.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use vicini::table::Model;

use crate::call::{at_once, detached};

/// With more rows, an edit is not tried in place.
const SMALL_EDIT: usize = 1000;
/// How long a small edit gives readers to finish, which is cheaper than a copy.
const READERS_PAUSE: Duration = Duration::from_millis(2);

/// It is locked only with the GIL, and never while Python code runs. So the lock is always free.
pub struct SharedModel(Mutex<State>);

struct State {
    model: Arc<Model>,
    process: u32,
    /// The thread that is editing a copy.
    editor: Option<ThreadId>,
}

impl SharedModel {
    pub fn new(model: Model) -> Self {
        Self(Mutex::new(State { model: model.into(), process: std::process::id(), editor: None }))
    }

    fn state(&self, _gil: Python<'_>) -> MutexGuard<'_, State> {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let process = std::process::id();
        if state.process != process {
            // The parent's threads are not here to finish what they were caching. A copy leaves that out.
            Arc::make_mut(&mut state.model);
            (state.process, state.editor) = (process, None);
        }
        state
    }

    pub fn read<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Model) -> vicini::Result<T> + Send,
    ) -> PyResult<T> {
        let model = self.state(py).model.clone();
        detached(py, move || work(&model))
    }

    /// `change` touches so many `rows`. It may run more than once, and must change nothing if it fails.
    pub fn edit<T: Send>(
        &self,
        py: Python<'_>,
        rows: usize,
        change: impl Fn(&mut Model) -> vicini::Result<T> + Sync,
    ) -> PyResult<T> {
        self.wait_for_turn(py)?;
        if rows <= SMALL_EDIT
            && let Some(model) = unread(&mut self.state(py).model)
            && let Some(outcome) = at_once(py, || change(model))
        {
            return outcome;
        }
        self.replace(py, |model| {
            let mut copy = model.clone();
            change(&mut copy).map(|outcome| (copy, outcome))
        })
    }

    /// Replaces the model by the one that `make` derives from it. That may run more than once.
    pub fn replace<T: Send>(
        &self,
        py: Python<'_>,
        make: impl Fn(&Model) -> vicini::Result<(Model, T)> + Sync,
    ) -> PyResult<T> {
        self.wait_for_turn(py)?;
        let outer = self.state(py).editor.replace(thread::current().id());
        let _turn = Turn { of: self, outer, py };
        loop {
            let original = self.state(py).model.clone();
            let (next, outcome) = detached(py, || make(&original))?;
            // A signal handler may have made an edit of its own meanwhile.
            let mut state = self.state(py);
            if Arc::ptr_eq(&state.model, &original) {
                state.model = next.into();
                return Ok(outcome);
            }
        }
    }

    /// Edits take turns, or a stream of small ones would make a large one start again for ever.
    fn wait_for_turn(&self, py: Python<'_>) -> PyResult<()> {
        while self.state(py).editor.is_some_and(|editor| editor != thread::current().id()) {
            py.detach(|| thread::sleep(Duration::from_millis(1)));
            py.check_signals()?;
        }
        Ok(())
    }
}

/// The model, if its readers finish at once. None can begin while this thread has the GIL.
fn unread(model: &mut Arc<Model>) -> Option<&mut Model> {
    let start = Instant::now();
    while Arc::strong_count(model) > 1 && start.elapsed() < READERS_PAUSE {
        thread::yield_now();
    }
    Arc::get_mut(model)
}

/// Gives up an editor's turn, even on a panic.
struct Turn<'a> {
    of: &'a SharedModel,
    outer: Option<ThreadId>,
    py: Python<'a>,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.of.state(self.py).editor = self.outer;
    }
}
