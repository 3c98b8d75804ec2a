//! What all routes share: listening, guarding, reading bodies, and running work off the I/O threads.

mod body;
mod guard;
mod reply;
mod server;
mod work;

pub use body::{JSON_BYTES, parse, read};
pub use reply::{Refusal, Reply, cause, json_response};
pub use server::Server;
pub use work::{answer, heavy, light};
