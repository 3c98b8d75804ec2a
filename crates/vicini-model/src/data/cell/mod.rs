//! The grammar of cells. A [`Profile`] says what a column's cells could be, and
//! [`Format::parse`](super::Format::parse) turns each into a value or a fault.

mod date;
mod missing;
mod number;
mod parse;
mod profile;
mod text;

pub use date::{format_date, to_datetime};
pub use missing::NaValues;
pub use number::{push_number, shifted};
pub use profile::{CellType, Profile};
pub use text::tidy;
