//! The helper threads. rayon's global pool would hang in a forked child, so this one is ours.

use std::cell::Cell;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rayon_core::{ThreadPool, ThreadPoolBuilder, Yield};

/// A pool of at least `size` threads in this process, or `None` if none can be started.
pub(super) fn helpers(size: usize) -> Option<Arc<ThreadPool>> {
    static KEPT: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);

    // Never wait for the lock: a fork may have copied it while another thread held it.
    let Ok(mut kept) = KEPT.try_lock() else { return start(size) };
    let process = std::process::id();
    match kept.take() {
        // The parent's threads do not exist here, so they cannot be told to stop either.
        Some((owner, inherited)) if owner != process => std::mem::forget(inherited),
        Some((_, pool)) if pool.current_num_threads() >= size => *kept = Some((process, pool)),
        _ => {}
    }
    if kept.is_none() {
        *kept = Some((process, start(size)?));
    }
    kept.as_ref().map(|(_, pool)| Arc::clone(pool))
}

fn start(size: usize) -> Option<Arc<ThreadPool>> {
    let builder = ThreadPoolBuilder::new().num_threads(size);
    builder.thread_name(|number| format!("vicini-{number}")).build().ok().map(Arc::new)
}

/// Keeps this helper ready for the next job, which usually follows at once.
pub(super) fn linger() {
    rayon_core::spawn(|| spin_until(|| rayon_core::yield_now() == Some(Yield::Executed)));
}

/// Spins for a moment before the thread sleeps: waking it would take longer than a small job.
pub(super) fn spin_until(is_over: impl Fn() -> bool) {
    const LONGEST: Duration = Duration::from_micros(300);
    let start = Instant::now();
    while !is_over() && start.elapsed() < LONGEST {
        std::thread::yield_now();
    }
}

/// Remembered for a second, since the system answers by reading several files.
fn cores() -> usize {
    thread_local!(static KNOWN: Cell<Option<(Instant, usize)>> = const { Cell::new(None) });
    let recent = KNOWN.get().filter(|(asked, _)| asked.elapsed() < Duration::from_secs(1));
    let ask = || (Instant::now(), std::thread::available_parallelism().map_or(1, usize::from));
    let known = recent.unwrap_or_else(ask);
    KNOWN.set(Some(known));
    known.1
}

/// Every core that the process may use, up to `OMP_NUM_THREADS`, which joblib sets in its workers.
pub(super) fn default_threads() -> usize {
    let cores = cores();
    let setting = std::env::var("OMP_NUM_THREADS").unwrap_or_default();
    // OpenMP allows a list, with the outermost level first.
    match setting.split(',').next().map(|first| first.trim().parse::<usize>()) {
        Some(Ok(limit)) if limit > 0 => limit.min(cores),
        _ => cores,
    }
}
