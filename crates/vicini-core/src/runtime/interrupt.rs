//! What a thread knows of the call that it works for.
//!
//! One call makes many executors, one after another and one inside another. So the time of the last
//! poll and the news of an interruption belong to the thread, and not to any of those.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(50);

thread_local! {
    static LAST_POLL: Cell<Option<Instant>> = const { Cell::new(None) };
    static SHARED: RefCell<Option<SharedWork>> = const { RefCell::new(None) };
}

/// A thread's part in work that several share.
pub(super) struct SharedWork {
    pub is_caller: bool,
    pub is_stopped: Arc<AtomicBool>,
}

/// Makes the thread's part `part`, or none, while `work` runs.
pub(super) fn within<T>(part: Option<SharedWork>, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<SharedWork>);
    impl Drop for Restore {
        fn drop(&mut self) {
            SHARED.set(self.0.take());
        }
    }
    let _restore = Restore(SHARED.replace(part));
    work()
}

pub(super) fn is_sharing() -> bool {
    SHARED.with_borrow(Option::is_some)
}

/// Whether this thread's work must end. Only a calling thread asks `should_stop`, and tells its helpers.
pub(super) fn poll(should_stop: &dyn Fn() -> bool) -> bool {
    let look = |part: &SharedWork| (part.is_caller, part.is_stopped.load(Relaxed));
    let (is_caller, is_stopped) =
        SHARED.with_borrow(|part| part.as_ref().map_or((true, false), look));
    if is_stopped || !is_caller {
        return is_stopped;
    }
    let now = Instant::now();
    match LAST_POLL.get() {
        Some(last) if now - last >= POLL_INTERVAL => {}
        Some(_) => return false,
        None => {
            LAST_POLL.set(Some(now));
            return false;
        }
    }
    // It may run a signal handler that makes calls of its own.
    let must_stop = within(None, should_stop);
    LAST_POLL.set(Some(Instant::now()));
    if must_stop {
        SHARED.with_borrow(|part| part.iter().for_each(|own| own.is_stopped.store(true, Relaxed)));
    }
    must_stop
}
