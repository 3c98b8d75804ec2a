//! The helper threads. rayon's global pool would hang in a forked child, so these are ours.
//!
//! As in OpenMP, each calling thread has a *team* of helpers to itself while it works. So a short call
//! never queues behind a long one, and the system shares the cores between them.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, TryLockError};
use std::time::{Duration, Instant};

use rayon_core::{ThreadPool, ThreadPoolBuilder, Yield};

/// The teams that are kept between calls, each with the process that started it.
static KEPT: [Mutex<Option<(u32, ThreadPool)>>; 4] = [const { Mutex::new(None) }; 4];
/// 0 if there is none.
static LIMIT: AtomicUsize = AtomicUsize::new(0);

/// Runs `work` with an idle team of at least `size` threads. If all the kept teams are busy then so are
/// the cores, and there is a team only if the caller `insists`.
pub(super) fn with_team(size: usize, insists: bool, work: impl FnOnce(Option<&ThreadPool>)) {
    // Never wait for a lock: a fork may have copied it while another thread held it.
    let idle = KEPT.iter().find_map(|kept| match kept.try_lock() {
        Ok(kept) => Some(kept),
        Err(TryLockError::Poisoned(kept)) => Some(kept.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    });
    let Some(mut kept) = idle else { return work(insists.then(|| start(size)).flatten().as_ref()) };
    let process = std::process::id();
    match kept.take() {
        // The parent's threads do not exist here, so they cannot be told to stop either.
        Some((owner, inherited)) if owner != process => std::mem::forget(inherited),
        Some((_, team)) if team.current_num_threads() >= size => *kept = Some((process, team)),
        _ => {}
    }
    if kept.is_none() {
        *kept = start(size).map(|team| (process, team));
    }
    work(kept.as_ref().map(|(_, team)| team));
}

fn start(size: usize) -> Option<ThreadPool> {
    let builder = ThreadPoolBuilder::new().num_threads(size);
    builder.thread_name(|number| format!("vicini-{number}")).build().ok()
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
fn threads_by_environment() -> usize {
    let cores = cores();
    let setting = std::env::var("OMP_NUM_THREADS").unwrap_or_default();
    // OpenMP allows a list, with the outermost level first.
    match setting.split(',').next().map(|first| first.trim().parse::<usize>()) {
        Some(Ok(limit)) if limit > 0 => limit.min(cores),
        _ => cores,
    }
}

/// The threads of a call that does not name a number.
pub fn default_threads() -> usize {
    match LIMIT.load(Relaxed) {
        0 => threads_by_environment(),
        limit => limit.min(cores()),
    }
}

/// Sets [`default_threads`] for the whole process. Setting the first value again lifts the limit.
pub fn set_default_threads(threads: usize) {
    LIMIT.store(if threads == threads_by_environment() { 0 } else { threads }, Relaxed);
}
