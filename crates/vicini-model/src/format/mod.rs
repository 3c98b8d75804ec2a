//! The model file. `docs/model-file.md` describes it.
//!
//! Each version's header has structs of its own, which are never changed once it is released. A file
//! is read as its version, migrated to the newest, and only then turned into a model.

mod check;
mod container;
mod edition;
mod file;
mod header;
mod mirror;
mod options;
mod trend;
mod v1;
mod v2;
mod v2_trend;

pub use container::is_model_file;
pub use edition::Edition;
