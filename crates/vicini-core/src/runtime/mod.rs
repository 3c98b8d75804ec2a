//! How work is run: instruction set, threads, interruption and memory. None of it changes an
//! answer.

mod bitmask;
mod executor;
mod interrupt;
pub mod memory;
mod options;
mod pool;
mod simd;

pub(crate) use bitmask::{MASK_BITS, first_bits, mask_of, retain, set_bits};
pub use executor::Executor;
pub use options::Runtime;
pub use pool::{default_threads, set_default_threads};
pub use simd::SimdLevel;
pub(crate) use simd::{LANES, widen};
