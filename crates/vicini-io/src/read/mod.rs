//! From a file to columns.
//!
//! ```text
//! text     -> decode -> dialect, split -+
//!                                       +-> Grid -> layout -> body -+
//! workbook -----------------------------+                           +-> Chunk -> table or queries
//! parquet  ---------------------------------------------------------+
//! ```
//!
//! The first chunk, about a megabyte of text, is the sample from which the layout and the types are
//! found. The rest passes through once, so standard input needs no copy.

#[cfg(feature = "parquet")]
mod arrow_schema;
mod body;
mod decode;
mod dialect;
mod footer;
mod layout;
#[cfg(feature = "parquet")]
mod parquet;
mod queries;
mod source;
mod split;
mod table;
mod text;
mod unwind;
#[cfg(feature = "excel")]
mod workbook;

pub use queries::Queries;
pub use table::{Reader, TableFile};
pub use unwind::is_decoding;
