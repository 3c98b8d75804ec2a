//! The resources that a caller lets a call use.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use super::simd::SimdLevel;

/// The resources that a call may use.
///
/// By default that is the best instruction set of this CPU, or the one that `VICINI_SIMD` names,
/// and every core the process may use, up to `OMP_NUM_THREADS`. Small jobs stay on the calling
/// thread.
#[derive(Clone, Default)]
pub struct Runtime {
    pub(super) threads: Option<usize>,
    pub(super) simd: Option<SimdLevel>,
    pub(super) interrupt: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
    /// If set, even the smallest work is spread over the threads, and each time is counted here.
    pub(crate) forced_parallel: Option<Arc<AtomicUsize>>,
}

impl Runtime {
    /// Uses at most this many threads, the calling one included. 0 restores the default.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: (threads > 0).then_some(threads), ..self }
    }

    /// Forces an instruction set. Calls fail if this CPU lacks it.
    pub fn simd(self, level: SimdLevel) -> Self {
        Self { simd: Some(level), ..self }
    }

    /// Calls `should_stop` on the calling thread at most every 50 ms while a call works. Once it
    /// returns true, the call ends with [`Error::Interrupted`](crate::Error::Interrupted).
    pub fn interrupt(self, should_stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { interrupt: Some(Arc::new(should_stop)), ..self }
    }
}

impl fmt::Debug for Runtime {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Runtime {{ threads: {:?}, simd: {:?}, .. }}", self.threads, self.simd)
    }
}
