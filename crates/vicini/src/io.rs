//! Files of tables, in and out: text, Parquet, workbooks, JSON and arrays, as people save them.
//!
//! ```
//! use vicini::io::{Options, Reader};
//!
//! let text = "Sales in March\n\nsold;area\n13/03/2024;90,5\n14/03/2024;n/a\n";
//! let file = Reader::from_stream(text.as_bytes(), &Options::default())?.read()?;
//!
//! assert_eq!(file.table.frame.columns()[1].cells.numbers().unwrap()[0], 90.5);
//! assert_eq!(file.places.of(0).to_string(), "line 4");
//! assert_eq!(file.table.notes[0].to_string(), "skipped line 1, above the table");
//! # Ok::<(), vicini::io::Error>(())
//! ```
//!
//! - [`Reader`] reads a training table, and finds the type of each column.
//! - [`Queries`] streams a table for a fitted model, in [`Batch`]es that keep their own cells.
//! - [`Writer`] writes batches with added columns, or plain columns.

pub use vicini_io::{
    Batch, Error, Options, Place, Places, Queries, Reader, Result, TableFile, Writer,
};
