//! The threads working on one call: the caller's own, and helpers when the work is worth waking
//! them.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError, TryRecvError};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use fearless_simd::Level;

use super::options::Runtime;
use super::{pool, simd};
use crate::error::{Error, Result};

/// Waking a helper takes tens of microseconds, so each must get at least this much work.
const NANOS_PER_THREAD: f64 = 40_000.0;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

thread_local! {
    /// Nested parallel work stays on its thread: a helper that waited for helpers could be waiting
    /// for itself.
    static IS_PARALLEL: Cell<bool> = const { Cell::new(false) };
}

type Job<'a, Output> = Box<dyn FnOnce() -> Result<Output> + 'a>;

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
        let is_forced = self.runtime.forced_parallel.is_some();
        let worthwhile = if is_forced { usize::MAX } else { (nanos / NANOS_PER_THREAD) as usize };
        if worthwhile <= 1 || IS_PARALLEL.get() {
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
            let mut last_poll = lock(&self.last_poll);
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
        mut items: impl Iterator<Item = Item> + Send,
        work: impl Fn(Item) -> Result<Output> + Sync,
    ) -> Result<Vec<Output>> {
        let threads = self.threads_for(nanos).min(items.size_hint().1.unwrap_or(usize::MAX));
        let work = &work;
        // Boxing hides the types of each call site, so that the rest is compiled only a few times.
        self.run_jobs(threads, &mut || {
            let item = items.next()?;
            Some(Box::new(move || work(item)))
        })
    }

    #[inline(never)]
    fn run_jobs<'j, Output: Send>(
        &self,
        threads: usize,
        next: &mut (dyn FnMut() -> Option<Job<'j, Output>> + Send),
    ) -> Result<Vec<Output>> {
        let mut outputs = Vec::new();
        if threads <= 1 {
            while let Some(job) = next() {
                self.check()?;
                outputs.push(job()?);
            }
            return Ok(outputs);
        }
        let shared = Mutex::new((next, Vec::new()));
        self.run_on(threads, &|| loop {
            let mut guard = lock(&shared);
            let (Some(job), position) = (guard.0(), guard.1.len()) else { return };
            // Holds the job's place, so that the results stay in order.
            guard.1.push(Err(Error::Interrupted));
            drop(guard);
            let result = self.check().and_then(|()| job());
            let has_failed = result.is_err();
            lock(&shared).1[position] = result;
            if has_failed {
                return;
            }
        });
        self.check()?;
        for result in std::mem::take(&mut lock(&shared).1) {
            outputs.push(result?);
        }
        Ok(outputs)
    }

    /// Runs `job` on this thread and on each helper at once.
    fn run_on(&self, threads: usize, job: &(dyn Fn() + Sync)) {
        let job = || {
            IS_PARALLEL.set(true);
            job();
            IS_PARALLEL.set(false);
        };
        let Some(pool) = pool::helpers(threads - 1) else { return job() };
        if let Some(count) = &self.runtime.forced_parallel {
            count.fetch_add(1, Relaxed);
        }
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
            pool::spin_until(|| finished.try_recv() != Err(TryRecvError::Empty));
            // Only the caller can see an interrupt, so it keeps looking until the helpers finish.
            while finished.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout)
                && self.check().is_ok()
            {}
        });
    }
}

/// Ignores poisoning, since the panic that caused it reaches the caller anyway.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn threads_are_used_in_proportion_to_the_work() {
        let runtime = Runtime::default().threads(3);
        let executor = Executor::new(&runtime).unwrap();
        assert_eq!([0.0, 79e3, 80e3, 1e9].map(|nanos| executor.threads_for(nanos)), [1, 1, 2, 3]);

        // No job can pass the barrier until all three threads have one.
        let barrier = Barrier::new(3);
        let nested = executor.map(1e9, 0..9, |item| {
            barrier.wait();
            Ok((item, executor.threads_for(1e9)))
        });
        assert_eq!(nested, Ok((0..9).map(|item| (item, 1)).collect()));
    }

    #[test]
    fn the_first_failure_is_the_one_returned() {
        let runtime = Runtime::default().threads(3);
        let fail = |query| if query % 7 == 5 { Err(Error::NoNeighbours { query }) } else { Ok(()) };
        for nanos in [0.0, 1e9] {
            let result = Executor::new(&runtime).unwrap().map(nanos, 0..1000, fail);
            assert_eq!(result, Err(Error::NoNeighbours { query: 5 }));
        }
    }
}
