//! `vicini._native`: a thin binding. `python/vicini/_native.pyi` describes it.

mod arrays;
mod arrow;
mod call;
mod columns;
mod copied;
mod explain;
mod imputer;
mod lists;
mod predict;
mod searcher;
mod shards;
mod shared;
mod table;
mod threads;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::arrow::ArrowColumn;
    #[pymodule_export]
    use super::imputer::TableImputer;
    #[pymodule_export]
    use super::predict::{Targets, predict_given};
    #[pymodule_export]
    use super::searcher::Searcher;
    #[pymodule_export]
    use super::shards::{largest_in_shard, merge_shards};
    #[pymodule_export]
    use super::table::TableModel;

    /// Runs the `vicini` command, and returns its exit status.
    #[pyo3::pyfunction]
    fn run_command(py: pyo3::Python<'_>, arguments: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| vicini_cli::run(arguments))
    }

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const NOTEBOOK_STYLE: &str = vicini_report::NOTEBOOK_STYLE;
}
