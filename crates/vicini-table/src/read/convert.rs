//! Converts the columns of a grid, on several threads when it is large.

use std::sync::Mutex;
use std::thread;

use vicini::Cells;

use crate::cell::{Marks, Reading};
use crate::error::Fault;
use crate::grid::Grid;

/// Fewer cells than this are converted sooner than a thread starts.
const CELLS_PER_THREAD: usize = 16_000;

/// One column, and the cells that it has so far.
pub struct Job<'a> {
    pub column: usize,
    pub reading: Reading,
    pub cells: &'a mut Cells,
}

/// Appends each job's column to its cells. Returns the row and column of the first fault, which is
/// the same for any number of threads.
pub fn convert(
    grid: &Grid,
    jobs: Vec<Job<'_>>,
    marks: &Marks,
    threads: usize,
) -> Option<(usize, usize, Fault)> {
    let threads = threads.min(jobs.len()).min(jobs.len() * grid.rows.len() / CELLS_PER_THREAD);
    let (queue, faults) = (Mutex::new(jobs.into_iter()), Mutex::new(Vec::new()));
    let next_job = || queue.lock().ok()?.next();
    let work = || {
        while let Some(Job { column, reading, cells }) = next_job() {
            // On this thread's stack, so that two threads do not write to one cache line.
            let mut own = std::mem::replace(cells, Cells::Number(Vec::new()));
            if let Err((row, fault)) = reading.extend(&mut own, grid.column(column), marks)
                && let Ok(mut faults) = faults.lock()
            {
                faults.push((row, column, fault));
            }
            *cells = own;
        }
    };
    thread::scope(|scope| {
        // If a thread cannot start, this one does its share.
        (1..threads).for_each(|_| _ = thread::Builder::new().spawn_scoped(scope, work));
        work();
    });
    faults.into_inner().ok()?.into_iter().min_by_key(|&(row, column, _)| (row, column))
}
