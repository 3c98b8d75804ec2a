//! Files of tables, in and out: text, Parquet, workbooks, JSON and arrays, as people save them.
//!
//! Depend on the `vicini` crate, whose `io` feature re-exports this one as `vicini::io`.
//!
//! This crate finds a file's rows and columns, and leaves their cells to the table model. Nothing
//! here prints. Messages leave out the name of the file, which the caller adds.

// Typed columns, and the catching of a decoder's panics, serve only the optional formats.
#![cfg_attr(
    not(all(feature = "excel", feature = "json", feature = "npy", feature = "parquet")),
    allow(dead_code, unused_variables)
)]

mod batch;
mod chunk;
mod error;
mod fills;
mod grid;
mod limits;
mod names;
mod notes;
mod options;
#[cfg(feature = "parquet")]
mod parquet;
mod place;
mod read;
mod write;

pub use batch::Batch;
pub use error::{Error, Result};
pub use options::Options;
pub use place::{Place, Places};
pub use read::{Queries, Reader, TableFile, is_decoding};
pub use write::{Destination, Writer};

/// The path that stands for standard input or output.
pub const STANDARD_STREAM: &str = "-";
