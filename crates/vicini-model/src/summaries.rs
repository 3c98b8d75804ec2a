//! What a model finds out about its rows when a query first needs it, and then keeps.

use std::sync::OnceLock;

use foldhash::HashMap;

/// How far the training rows reach.
#[derive(Clone)]
pub(crate) struct Extent {
    pub ranges: Vec<Range>,
    /// No query with a nearer row than this is far, however dense the rows are.
    pub near: f64,
    /// Whether an answer can depend on how late a query is.
    pub is_timed: bool,
}

/// The least and the greatest cell of a column of numbers or dates.
#[derive(Clone)]
pub(crate) struct Range {
    pub column: usize,
    pub sampled: (f64, f64),
    pub whole: OnceLock<(f64, f64)>,
}

/// The inputs of the training rows, hashed.
#[derive(Clone)]
pub(crate) struct Fingerprints {
    pub counts: HashMap<u64, u32>,
    /// The chance that a new row has the inputs of one of them, by Good and Turing's estimate.
    pub chance: f64,
}
