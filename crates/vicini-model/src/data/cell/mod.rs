//! The grammar of cells.
//!
//! | Cell | Grammar | Its table |
//! |---|---|---|
//! | `€ 1.200,-`, `8GB`, `5.3万円` | `amount` | multipliers |
//! | `1 März 2024`, `2024Q2` | `date` | shapes, and the locales' words |
//! | `6:15`, `1h 25m` | `duration` | units of time |
//!
//! A [`Profile`] tries each grammar on each of a column's cells, and the one that reads the most is
//! the column's. [`Format::parse`](super::Format::parse) then turns each cell into a value or a fault.

mod amount;
mod calendar_words;
mod codes;
mod date;
mod duration;
mod faults;
mod missing;
mod number;
mod parse;
mod profile;
mod text;
mod units;

pub use amount::{is_money, is_symbol};
pub(crate) use faults::Faults;
pub use missing::NaValues;
pub use number::shifted;
pub(crate) use profile::Grammar;
pub use profile::{CellType, Profile};
pub use text::tidy;

pub(crate) use self::duration::SECONDS_PER_DAY;
pub use super::print::{format_date, push_number, to_datetime};
