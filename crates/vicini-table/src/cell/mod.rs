//! From the text of cells to values. A `Survey` of a column's cells, with the `Context` of its
//! table, gives a `Reading`, which then turns each cell into a value or a fault.

mod context;
mod date;
mod loose;
mod number;
mod reading;
mod survey;
mod text;

pub use context::Context;
pub use date::{format_date, to_datetime};
pub use loose::{convert, infer, parse_cell};
pub use number::push_number;
pub use reading::{Marks, Reading};
pub use survey::{Class, Survey};
pub use text::tidy;
