//! `vicini._native`: a thin binding. `python/vicini/_native.pyi` describes it.

mod arrays;
mod call;
mod metric;
mod searcher;
mod summary;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::searcher::Searcher;
    #[pymodule_export]
    use super::summary::{Labels, Targets, summarise_given};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
