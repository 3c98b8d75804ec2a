//! The threads working on one call: the caller's own, and helpers when the work is worth waking them.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError, TryRecvError};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use fearless_simd::Level;

use super::{Runtime, pool, simd};
use crate::error::{Error, Result};

/// Waking a helper takes tens of microseconds, so each must get at least this much work.
const NANOS_PER_THREAD: f64 = 40_000.0;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

thread_local! {
    /// Work inside a shared job stays on its thread: a helper that waited for helpers could be
    /// waiting for itself.
    static IS_SHARING: Cell<bool> = const { Cell::new(false) };
}

/// Runs the work of one call on threads, and watches for its interruption.
pub struct Executor<'a> {
    runtime: &'a Runtime,
    level: Level,
    /// Found on demand: asking the system costs more than a small job.
    default_threads: OnceLock<usize>,
    caller: ThreadId,
    last_poll: Mutex<Option<Instant>>,
    interrupted: AtomicBool,
}

impl<'a> Executor<'a> {
    /// Fails if `runtime` forces an instruction set that this CPU lacks.
    pub fn new(runtime: &'a Runtime) -> Result<Self> {
        Ok(Self {
            runtime,
            level: simd::resolve(runtime.simd)?,
            default_threads: OnceLock::new(),
            caller: thread::current().id(),
            last_poll: Mutex::new(None),
            interrupted: AtomicBool::new(false),
        })
    }

    /// The instruction set to use.
    pub fn level(&self) -> Level {
        self.level
    }

    /// How many threads to use on work that would take one thread about `nanos`.
    pub fn threads_for(&self, nanos: f64) -> usize {
        // Unit tests are small, and must still cover the threaded code.
        let worthwhile = if cfg!(test) { usize::MAX } else { (nanos / NANOS_PER_THREAD) as usize };
        if worthwhile <= 1 || IS_SHARING.get() {
            return 1;
        }
        let default = || *self.default_threads.get_or_init(pool::default_threads);
        worthwhile.min(self.runtime.threads.unwrap_or_else(default))
    }

    /// Fails once the call has been interrupted. Long loops call this now and then.
    pub fn check(&self) -> Result<()> {
        if let Some(should_stop) = &self.runtime.interrupt
            && thread::current().id() == self.caller
            && !self.interrupted.load(Relaxed)
        {
            let mut last_poll = self.last_poll.lock().unwrap_or_else(PoisonError::into_inner);
            let now = Instant::now();
            if now - *last_poll.get_or_insert(now) >= POLL_INTERVAL {
                self.interrupted.store(should_stop(), Relaxed);
                *last_poll = Some(Instant::now());
            }
        }
        if self.interrupted.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Runs `work` on each item and returns the results in order. `nanos` estimates the whole job.
    pub fn map<Item, Output: Send>(
        &self,
        nanos: f64,
        items: impl Iterator<Item = Item> + Send,
        work: impl Fn(Item) -> Result<Output> + Sync,
    ) -> Result<Vec<Output>> {
        let threads = self.threads_for(nanos).min(items.size_hint().1.unwrap_or(usize::MAX));
        if threads <= 1 {
            return items.map(|item| self.check().and_then(|()| work(item))).collect();
        }
        let queue = Mutex::new(items.enumerate());
        let done = Mutex::new(Vec::new());
        self.run_on(threads, &|| loop {
            let next = queue.lock().unwrap_or_else(PoisonError::into_inner).next();
            let Some((position, item)) = next else { return };
            let output = self.check().and_then(|()| work(item));
            let failed = output.is_err();
            done.lock().unwrap_or_else(PoisonError::into_inner).push((position, output));
            if failed {
                return;
            }
        });
        self.check()?;
        let mut done = done.into_inner().unwrap_or_else(PoisonError::into_inner);
        done.sort_unstable_by_key(|&(position, _)| position);
        done.into_iter().map(|(_, output)| output).collect()
    }

    fn run_on(&self, threads: usize, job: &(dyn Fn() + Sync)) {
        let job = || {
            IS_SHARING.set(true);
            job();
            IS_SHARING.set(false);
        };
        let Some(pool) = pool::helpers(threads - 1) else { return job() };
        pool.in_place_scope(|scope| {
            let (running, finished) = mpsc::channel::<()>();
            for _ in 1..threads {
                let running = running.clone();
                scope.spawn(move |_| {
                    job();
                    pool::linger();
                    drop(running);
                });
            }
            drop(running);
            job();
            pool::stay_awake_until(|| finished.try_recv() != Err(TryRecvError::Empty));
            // Only the caller can see an interrupt, so it keeps looking until the helpers finish.
            while finished.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout)
                && self.check().is_ok()
            {}
        });
    }
}
