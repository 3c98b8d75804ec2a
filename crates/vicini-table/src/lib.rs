//! Tables in and out: CSV and other text, Parquet and xlsx, as people save them.
//!
//! ```
//! use vicini_table::{Options, Reader};
//!
//! let file = "Sales in March\n\nsold;area\n13/03/2024;90,5\n14/03/2024;n/a\n";
//! let table = Reader::from_stream(file.as_bytes(), &Options::default())?.read(|_| true)?;
//!
//! assert_eq!(table.frame.columns()[1].cells.numbers().unwrap()[0], 90.5);
//! assert_eq!(table.places.of(0).to_string(), "line 4");
//! assert_eq!(table.notes[0].to_string(), "skipped line 1, above the table");
//! # Ok::<(), vicini_table::Error>(())
//! ```
//!
//! - [`Reader`] reads a whole table, and finds the kind of each column.
//! - [`Queries`] streams a table whose kinds are known, in [`Batch`]es that keep their own cells.
//! - [`Writer`] writes batches with added columns, or plain columns.
//! - [`infer`], [`convert`] and [`parse_cell`] apply the same rules to text in memory.
//!
//! Nothing here prints. What the user should know comes back as [`Note`]s. Messages leave out the
//! name of the file, which the caller adds.

mod batch;
mod cell;
mod error;
mod excerpt;
mod grid;
mod limits;
mod names;
mod note;
mod options;
mod place;
mod read;
mod write;

pub use batch::Batch;
pub use cell::{convert, format_date, infer, parse_cell};
pub use error::{Error, Fault, Result};
pub use excerpt::{excerpt, list};
pub use names::find_column;
pub use note::{Note, Oddity};
pub use options::{Conventions, DateOrder, Decimal, Options, Separator};
pub use place::{Place, Places};
pub use read::{Queries, Reader, Request, Table, note_sentinels};
pub use write::{Destination, Writer};

/// The path that stands for standard input or output.
pub const STANDARD_STREAM: &str = "-";
