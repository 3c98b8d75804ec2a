//! Numbers that a sketch can read too.

use crate::error::Result;
use crate::rows::{Element, Rows, Values};
use crate::runtime::Executor;
use crate::runtime::memory::Aligned;

/// Numbers as they were given and, on request, in single precision. An `f32` is kept only once.
pub(crate) struct Narrowed<T> {
    exact: Aligned<T>,
    copy: Aligned<f32>,
}

impl<T: Element> Narrowed<T> {
    pub fn new(exact: Aligned<T>, is_sketched: bool, executor: &Executor) -> Result<Self> {
        const CELLS_PER_TASK: usize = 1 << 14;
        let wide = match Rows::one(&exact).values() {
            Values::F64(wide) if is_sketched => wide,
            _ => &[],
        };
        let mut copy = Aligned::zeroed(wide.len())?;
        let tasks = copy.chunks_mut(CELLS_PER_TASK).zip(wide.chunks(CELLS_PER_TASK));
        executor.map(wide.len() as f64, tasks, |(copy, wide)| {
            copy.iter_mut().zip(wide).for_each(|(copy, &wide)| *copy = wide as f32);
            Ok(())
        })?;
        Ok(Self { exact, copy })
    }

    #[inline(always)]
    pub fn exact(&self) -> &[T] {
        &self.exact
    }

    #[inline(always)]
    pub fn narrow(&self) -> &[f32] {
        match Rows::one(&self.exact).values() {
            Values::F32(narrow) => narrow,
            Values::F64(_) => &self.copy,
        }
    }
}
