//! The Parquet and xlsx libraries panic on some damaged files. This makes an error of that.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::error::{Error, Result};

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

pub fn guarded<T>(format: &'static str, read: impl FnOnce() -> Result<T>) -> Result<T> {
    // The hook prints before a panic can be caught. Every other panic still reaches the old one.
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                report(panic);
            }
        }));
    });
    let outer = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    IS_GUARDED.set(outer);
    outcome.unwrap_or_else(|_| Err(Error::damaged(format, "it could not be decoded")))
}
