//! What all routes share: listening, guarding, reading bodies, and running work off the I/O threads.

mod body;
mod connections;
mod guard;
mod reply;
mod server;
mod work;

pub use body::{JSON_BYTES, parse, read};
pub use connections::Limits;
pub use guard::showing_rows;
pub use reply::{Refusal, Reply, cause, json_response};
pub use server::Server;
pub use work::{answer, heavy, in_turn, light};
