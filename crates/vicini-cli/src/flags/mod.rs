//! Groups of flags that several commands share.

mod at;
mod choice;
mod columns;
mod listen;
mod model;
mod query;
mod reading;

pub use choice::one_of;
pub use listen::{ListenFlags, announce};
pub use model::ModelFlags;
pub use query::QueryFlags;
pub use reading::ReadingFlags;
