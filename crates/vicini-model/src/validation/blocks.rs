//! Rolling-origin validation (Tashman 2000): time is cut into blocks, and each is predicted from the
//! rows before it.

use vicini_core::statistics::{extent, quantile};

/// With no horizon, the later half of the rows makes this many blocks.
const BLOCKS: f64 = 4.0;
/// A block with this many rows gets an index of its own, since a search would pass over too many.
const LARGE_BLOCK: f64 = 400.0;
/// Of more large blocks than this, only some are predicted.
const MOST_LARGE_BLOCKS: f64 = 16.0;

/// When the rows of a table lie.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timeline {
    /// The last time, but for a few that lie far past the rest, as a mistyped year does.
    pub last: f64,
    /// The time from one row to the next. No block is shorter.
    step: f64,
    /// The times that half the rows, and three tenths of them, do not pass. Both are before the last.
    middle: f64,
    early: f64,
    rows: usize,
}

impl Timeline {
    /// `None` if `rows` do not have two different times.
    pub fn of(times: &[f64], rows: &[u32]) -> Option<Self> {
        let mut known: Vec<f64> =
            rows.iter().map(|&row| times[row as usize]).filter(|time| !time.is_nan()).collect();
        let last = last_in_run(&mut known)?;
        let previous = known.iter().copied().filter(|&time| time < last).reduce(f64::max)?;
        let [middle, early] = [0.5, 0.3].map(|share| quantile(&mut known, share).min(previous));
        // Any one of these may be a break in the record.
        let step_at = |time: f64| {
            let side =
                |is_after| known.iter().copied().filter(move |&own| (own > time) == is_after);
            extent(side(true)).0 - extent(side(false)).1
        };
        let step = step_at(previous).min(step_at(middle)).min(step_at(early));
        Some(Self { last, step, middle, early, rows: known.len() })
    }

    /// The longest lead at which several blocks can be predicted.
    pub fn longest_lead(&self) -> f64 {
        ((self.last - self.early) / 2.0).max(self.step)
    }
}

/// The last of `times`, or the last before a gap in their latest hundredth that is longer than the whole
/// run of times before it.
fn last_in_run(times: &mut [f64]) -> Option<f64> {
    let (first, last) = extent(times.iter().copied());
    if times.len() < 20 {
        return (!times.is_empty()).then_some(last);
    }
    let start = times.len() - 1 - times.len().div_ceil(100);
    times.select_nth_unstable_by(start, f64::total_cmp);
    let latest = &mut times[start..];
    latest.sort_unstable_by(f64::total_cmp);
    let is_break = |pair: &&[f64]| pair[0] > first && pair[1] - pair[0] > pair[0] - first;
    Some(latest.windows(2).find(is_break).map_or(last, |pair| pair[0]))
}

/// Blocks of one length, counted back from the last time.
#[derive(Clone, Copy)]
pub(crate) struct Blocks<'a> {
    pub times: &'a [f64],
    timeline: Timeline,
    length: f64,
    /// The time between a block and the rows that may inform it.
    gap: f64,
    /// How many of the last blocks are predicted, and one in how many of those.
    pub count: f64,
    stride: f64,
    pub are_large: bool,
}

impl<'a> Blocks<'a> {
    /// Each row is predicted from up to `horizon` before it.
    pub fn up_to(times: &'a [f64], timeline: Timeline, horizon: Option<f64>) -> Self {
        let Timeline { last, step, middle, early, .. } = timeline;
        let length = horizon.unwrap_or((last - middle) / BLOCKS).min(last - early).max(step);
        // Long blocks start earlier, so that there are more of them.
        let start =
            if horizon.is_some() && BLOCKS * length > last - middle { early } else { middle };
        Self::new(times, timeline, length, 0.0, start)
    }

    /// Each row is predicted from between half of `lead` and all of it before.
    pub fn at_lead(times: &'a [f64], timeline: Timeline, lead: f64) -> Self {
        let start = if 2.0 * BLOCKS * lead > timeline.last - timeline.middle {
            timeline.early
        } else {
            timeline.middle
        };
        Self::new(times, timeline, lead / 2.0, lead / 2.0, start)
    }

    fn new(times: &'a [f64], timeline: Timeline, length: f64, gap: f64, start: f64) -> Self {
        let count = ((timeline.last - gap - start) / length + 1e-9).floor().max(1.0);
        let are_large = 0.5 * timeline.rows as f64 / count >= LARGE_BLOCK;
        let stride = if are_large { (count / MOST_LARGE_BLOCKS).ceil() } else { 1.0 };
        Self { times, timeline, length, gap, count, stride, are_large }
    }

    /// How far ahead a row is predicted, at most.
    pub fn lead(&self) -> f64 {
        self.length + self.gap
    }

    /// A row's block, from 0 for the last. NaN if it has no time.
    #[inline]
    fn block(&self, row: usize) -> f64 {
        // The slack keeps a time on an edge in the earlier block, however the division rounds.
        ((self.timeline.last - self.times[row]) / self.length + 1e-9).floor()
    }

    /// The latest time that may inform a row.
    #[inline]
    pub fn origin(&self, row: usize) -> f64 {
        let origin = self.timeline.last - self.gap - (self.block(row) + 1.0 - 1e-9) * self.length;
        origin.min(self.times[row].next_down())
    }

    pub fn predicts(&self, row: usize) -> bool {
        (0.0..self.count).contains(&self.block(row)) && self.block(row) % self.stride == 0.0
    }

    /// Which quarter of the predicted time a row is in.
    pub fn quarter(&self, row: usize) -> usize {
        ((4.0 * (self.timeline.last - self.times[row]) / (self.count * self.length)) as usize)
            .min(3)
    }

    /// A row's place among `parts` runs of blocks, or its own block if they are large.
    pub fn part(&self, row: usize, parts: usize) -> usize {
        let block = self.block(row);
        (if self.are_large { block } else { block * parts as f64 / self.count }) as usize
    }
}
