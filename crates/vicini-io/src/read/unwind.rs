//! The Parquet and workbook libraries panic on some damaged files. This makes an error of that.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use crate::error::{Error, Result};

thread_local! {
    static IS_DECODING: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on this thread would become an [`Error::Damaged`]. A program's panic hook can ask
/// this, and print nothing.
pub fn is_decoding() -> bool {
    IS_DECODING.get()
}

pub fn catching<T>(format: &'static str, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    let outer = IS_DECODING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_DECODING.set(outer);
    outcome.unwrap_or_else(|_| Err(Error::damaged(format, "it could not be decoded")))
}
