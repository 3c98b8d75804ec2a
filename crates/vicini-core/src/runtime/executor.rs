//! The threads working on one call: the caller's own, and helpers when the work is worth waking
//! them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError, TryRecvError};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use fearless_simd::Level;

use super::interrupt::{self, POLL_INTERVAL, SharedWork};
use super::options::Runtime;
use super::{pool, simd};
use crate::error::{Error, Result};

/// Waking a helper takes tens of microseconds, so each must get at least this much work.
const NANOS_PER_THREAD: f64 = 40_000.0;

type Job<'a, Output> = Box<dyn FnOnce() -> Result<Output> + 'a>;

/// Runs the work of one call on threads, and watches for its interruption.
pub struct Executor<'a> {
    runtime: &'a Runtime,
    level: Level,
    /// Found on demand: asking the system costs more than a small job.
    default_threads: OnceLock<usize>,
    interrupted: AtomicBool,
}

impl<'a> Executor<'a> {
    /// Fails if `runtime` forces an instruction set that this CPU lacks.
    pub fn new(runtime: &'a Runtime) -> Result<Self> {
        Ok(Self {
            runtime,
            level: simd::resolve(runtime.simd)?,
            default_threads: OnceLock::new(),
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
        // Nested work stays on its thread, since the others are busy with the outer work.
        if worthwhile <= 1 || interrupt::is_sharing() {
            return 1;
        }
        let default = || *self.default_threads.get_or_init(pool::default_threads);
        worthwhile.min(self.runtime.threads.unwrap_or_else(default))
    }

    /// Fails once the call has been interrupted. Long loops call this now and then.
    pub fn check(&self) -> Result<()> {
        if let Some(should_stop) = &self.runtime.interrupt
            && !self.interrupted.load(Relaxed)
            && interrupt::poll(&**should_stop)
        {
            self.interrupted.store(true, Relaxed);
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
        let is_stopped = Arc::new(AtomicBool::new(false));
        let part = |is_caller| Some(SharedWork { is_caller, is_stopped: is_stopped.clone() });
        let Runtime { threads: asked, forced_parallel, .. } = self.runtime;
        pool::with_team(threads - 1, asked.is_some() || forced_parallel.is_some(), |team| {
            let Some(team) = team else { return interrupt::within(part(true), job) };
            if let Some(count) = forced_parallel {
                count.fetch_add(1, Relaxed);
            }
            team.in_place_scope(|scope| {
                let (running, finished) = mpsc::channel::<()>();
                for _ in 1..threads {
                    let (running, part) = (running.clone(), part(false));
                    scope.spawn(move |_| {
                        interrupt::within(part, job);
                        pool::linger();
                        drop(running);
                    });
                }
                drop(running);
                interrupt::within(part(true), || {
                    job();
                    pool::spin_until(|| finished.try_recv() != Err(TryRecvError::Empty));
                    // Only the caller can see an interrupt, so it keeps looking until the helpers finish.
                    while finished.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout)
                        && self.check().is_ok()
                    {}
                });
            });
        });
        self.interrupted.fetch_or(is_stopped.load(Relaxed), Relaxed);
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
    fn a_call_ends_while_another_keeps_its_helpers_busy() {
        let runtime = Runtime::default().threads(3);
        let (started, released) = (Barrier::new(4), Barrier::new(4));
        let hold = |_| Ok((started.wait(), released.wait()));
        std::thread::scope(|scope| {
            scope.spawn(|| Executor::new(&runtime).unwrap().map(1e9, 0..3, hold).unwrap());
            started.wait();
            let short = Executor::new(&runtime).unwrap().map(1e9, 0..3, Ok);
            released.wait();
            assert_eq!(short, Ok(vec![0, 1, 2]));
        });
    }

    #[test]
    fn an_interrupt_reaches_short_lived_executors_on_every_thread() {
        let (caller, is_pending) = (std::thread::current().id(), AtomicBool::new(true));
        // Like a signal, it is seen once, and only on the calling thread.
        let runtime = Runtime::default().threads(3).interrupt(move || {
            assert_eq!(std::thread::current().id(), caller);
            is_pending.swap(false, Relaxed)
        });
        let barrier = Barrier::new(3);
        let endless = |_| -> Result<()> {
            barrier.wait();
            loop {
                Executor::new(&runtime)?.map(0.0, 0..1, Ok)?;
            }
        };
        let outcome = Executor::new(&runtime).unwrap().map(1e9, 0..3, endless);
        assert_eq!(outcome, Err(Error::Interrupted));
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
