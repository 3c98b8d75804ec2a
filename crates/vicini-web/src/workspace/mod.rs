//! The user's own data: the table or model that is open, and the routes that question it.

mod fitted;
mod open;
mod overview;
mod question;
mod routes;

pub use self::open::Workspace;
pub(crate) use self::routes::routes;
