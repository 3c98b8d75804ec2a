//! Tables: from the raw cells that a front end supplies to the rows that a model keeps.
//!
//! ```text
//! RawTable -> Sample -> Schema -> Frame -> Roles -> Store
//! ```
//!
//! A [`Sample`] of a [`RawTable`] shows the [`Format`] of each column, which then parses its cells.
//! [`TableReader`] does that for a training table, and keeps the formats as its [`Schema`].

pub mod cell;
mod class_balance;
mod class_weights;
mod classes;
mod column;
mod column_weights;
mod decimal;
mod entities;
mod fillable;
mod filters;
mod frame;
mod horizon;
mod ids;
mod lookup;
mod names;
mod options;
mod order;
mod place;
mod print;
mod raw;
mod repeats;
mod roles;
mod sample;
mod schema;
mod sentinel;
mod shared;
mod spelling;
mod store;
mod table;
mod task;
mod unused;
mod value;
mod vectors;

pub(crate) use cell::SECONDS_PER_DAY;
pub use class_weights::ClassWeights;
pub(crate) use class_weights::FittedClassWeights;
pub(crate) use classes::Classes;
pub(crate) use column::{ConformedColumn, LARGEST_CELL, StoredColumn, UNSEEN, numbered};
pub(crate) use decimal::Trained;
pub(crate) use entities::{FEWEST_ENTITIES, with_ids_as_categories};
pub(crate) use fillable::Fillable;
pub(crate) use filters::EARTH_RADIUS;
pub use filters::{Filter, Tolerance};
pub use frame::{Cells, Column, Frame, Kind, Texts};
pub use horizon::Horizon;
pub use lookup::Repeats;
pub use names::{Names, find_column, name_key};
pub use options::{Note, Options, ReadOptions, Resources};
pub(crate) use order::with_orders;
pub use raw::{RawCell, RawColumn, RawFrame, RawTable};
pub(crate) use roles::Roles;
pub use sample::Sample;
pub use schema::{DateOrder, Decimal, Dialect, Field, Format, Percent, Schema, Separator, Strays};
pub(crate) use shared::Shared;
pub(crate) use store::{Admitted, Conformed, Store};
pub(crate) use table::{Parsed, parse_columns};
pub use table::{Table, TableReader};
pub(crate) use task::choose_task;
pub use value::{Value, readable};
pub use vectors::{Vector, Vectors};
