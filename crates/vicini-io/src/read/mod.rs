//! From a file to columns.
//!
//! ```text
//!                  +- decode -+- dialect, split -+
//!                  |          +- json, arff -----+-> Grid -> layout -> body -+
//! input -> packed -+- workbook ------------------+                           +-> Chunk
//!                  +- parquet, npy ------------------------------------------+
//! ```
//!
//! `table` and `queries` take the chunks. The first, about a megabyte of text, is the sample from
//! which the layout and the types are found. The rest passes through once, so standard input needs
//! no copy.

mod arff;
mod body;
mod decode;
mod dialect;
mod footer;
mod impute;
mod input;
#[cfg(feature = "json")]
mod json;
mod layout;
mod lists;
#[cfg(feature = "npy")]
mod npy;
#[cfg(feature = "npy")]
mod npy_header;
#[cfg(feature = "packed")]
mod packed;
#[cfg(feature = "parquet")]
mod parquet;
mod queries;
mod rows;
mod sheet;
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
