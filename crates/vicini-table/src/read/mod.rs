//! From a file to columns.
//!
//! ```text
//! text     -> decode -> dialect, split -+
//!                                       +-> Grid -> layout -> body -+
//! workbook -----------------------------+                           +-> table or queries
//! parquet  ---------------------------------------------------------+
//! ```
//!
//! The first grid, about a megabyte, is the sample from which the layout and the kinds are found.
//! The rest passes through once, so standard input needs no copy.

mod body;
mod convert;
mod decode;
mod dialect;
mod guard;
mod layout;
mod parquet;
mod queries;
mod sentinel;
mod source;
mod split;
mod table;
mod text;
mod total;
mod workbook;

pub use queries::{Queries, Request};
pub use sentinel::note_sentinels;
pub use table::{Reader, Table};
