//! The bins that the trend's trees ask about. They are not learned from the targets.

use vicini_core::statistics::sorted;

use crate::data::{Kind, SECONDS_PER_DAY, StoredColumn, numbered};

/// A tree searches every eighth code, from a random one. So it is quick, yet all thresholds get used.
pub(super) const STRIDE: u8 = 8;
/// Code 0 is for missing cells, and the others leave room for the random start.
pub(super) const FIRST_CODE: u8 = STRIDE;
pub(super) const CODES: usize = 240;
/// The levels that get a code of their own.
const MOST_LEVELS: usize = CODES / STRIDE as usize;

/// One byte for each row, derived from one column.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Input {
    pub column: usize,
    pub binning: Binning,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Binning {
    /// By how many of the rising `edges` lie below the value, or below its phase in a `period`.
    Ordered { edges: Vec<f64>, period: Option<f64> },
    /// Each level's code. A tree asks whether a row has one of them.
    Levels { codes: Vec<u8> },
    /// By the mean of an output over the level's rows. Each booster has its own table of those.
    Statistic { output: usize },
}

/// The code of the bin at this position, among so many. They are spread out, so that a stride passes no
/// threshold of a column with few values.
pub(super) fn spread(bin: usize, bins: usize) -> u8 {
    FIRST_CODE + (bin * (CODES - usize::from(STRIDE)) / (bins - 1).max(1)) as u8
}

fn phase(value: f64, period: Option<f64>) -> f64 {
    period.map_or(value, |period| value.rem_euclid(period))
}

impl Input {
    /// Those of a column whose cells are `cells`.
    pub fn of(column: usize, stored: &StoredColumn, cells: &[f64], outputs: usize) -> Vec<Self> {
        let present = || cells.iter().copied().filter(|cell| !cell.is_nan());
        let mut binnings = Vec::new();
        if stored.is_nominal() {
            let mut counts = vec![0; stored.levels.len()];
            present().for_each(|level| counts[level as usize] += 1);
            let mut levels = Vec::from_iter((0..counts.len()).filter(|&level| counts[level] > 0));
            levels.sort_by_key(|&level| std::cmp::Reverse(counts[level]));
            let mut codes = vec![0; counts.len()];
            for (rank, &level) in levels.iter().take(MOST_LEVELS).enumerate() {
                codes[level] = FIRST_CODE + rank as u8 * STRIDE;
            }
            binnings.push(Binning::Levels { codes });
            if levels.len() > 3 {
                binnings.extend((0..outputs.min(3)).map(|output| Binning::Statistic { output }));
            }
        } else {
            let ordered = |period| {
                let values = sorted(present().map(|value| phase(value, period)).collect());
                Binning::Ordered { edges: edges(&values), period }
            };
            binnings.push(ordered(None));
            if stored.kind == Kind::Date {
                let (first, last) = vicini_core::statistics::extent(present());
                let has_times = present().any(|value| value % SECONDS_PER_DAY != 0.0);
                let periods = [1.0, 7.0, 365.2425].map(|days| days * SECONDS_PER_DAY);
                // A slow drift can pass for a cycle that has been seen only once or twice.
                let periods = periods.into_iter().skip(usize::from(!has_times));
                binnings.extend(
                    periods.filter(|period| last - first > 4.0 * period).map(Some).map(ordered),
                );
            }
        }
        binnings.into_iter().map(|binning| Self { column, binning }).collect()
    }

    /// `statistics` is a booster's table for this input: the code of each level, and then of any other.
    #[inline]
    pub fn code(&self, cell: f64, statistics: &[u8]) -> u8 {
        match &self.binning {
            Binning::Statistic { .. } => {
                *numbered(statistics, cell).or(statistics.last()).unwrap_or(&0)
            }
            _ if cell.is_nan() => 0,
            Binning::Levels { codes } => *numbered(codes, cell).unwrap_or(&0),
            Binning::Ordered { edges, period } => {
                let value = phase(cell, *period);
                spread(edges.partition_point(|&edge| edge < value), edges.len() + 1)
            }
        }
    }
}

/// Midpoints between `values`, which are sorted. Equal values count as the root of their number, so that
/// a common one leaves bins for the rest.
fn edges(values: &[f64]) -> Vec<f64> {
    let runs: Vec<&[f64]> = values.chunk_by(|a, b| a == b).collect();
    let size = |run: &[f64]| (run.len() as f64).sqrt();
    let most = CODES - usize::from(STRIDE);
    let step = if runs.len() <= most {
        0.0
    } else {
        runs.iter().map(|run| size(run)).sum::<f64>() / most as f64
    };
    let (mut edges, mut filled) = (Vec::new(), 0.0);
    for pair in runs.windows(2) {
        filled += size(pair[0]);
        if filled >= step * (edges.len() + 1) as f64 && edges.len() < most {
            edges.push(pair[0][0].midpoint(pair[1][0]));
        }
    }
    edges
}
