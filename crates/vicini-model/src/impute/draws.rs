//! Stratified sampling: a few weighted points that stand for all the completions of a query.

use std::ops::Range;

use vicini_core::Error;
use vicini_core::predict::Geometry;

pub(super) const MOST_DRAWS: usize = 8;
/// Beside the weightiest draw, one with less than this share of its weight is dropped.
const SLIGHT: f64 = 0.02;

/// The points that are predicted for some queries. A complete query has one, with the whole share.
#[derive(Default)]
pub(crate) struct Draws {
    /// One after another.
    pub points: Vec<f64>,
    pub shares: Vec<f64>,
    /// The positions of each query's.
    pub spans: Vec<Range<usize>>,
}

struct Stratum {
    members: Vec<usize>,
    /// In each coordinate that varies, the mean or the commonest level.
    centre: Vec<f64>,
    /// The sum of squared distances from it, and the position of the coordinate with most of that.
    squares: f64,
    widest: usize,
}

impl Draws {
    /// Of complete queries.
    pub fn single(points: Vec<f64>, queries: usize) -> Self {
        Self {
            points,
            shares: vec![1.0; queries],
            spans: (0..queries).map(|at| at..at + 1).collect(),
        }
    }

    pub fn append(&mut self, other: Self) {
        let first = self.shares.len();
        self.spans.extend(other.spans.iter().map(|span| first + span.start..first + span.end));
        self.points.extend(other.points);
        self.shares.extend(other.shares);
    }

    /// For each draw, the number of its query.
    pub fn owners(&self) -> Vec<usize> {
        self.spans
            .iter()
            .enumerate()
            .flat_map(|(query, span)| span.clone().map(move |_| query))
            .collect()
    }

    /// Adds a query, from the points of all its completions and the distance from each to its nearest
    /// training row. Those that are nearest are kept, weighted by the inverse cube of that.
    pub(super) fn push_nearest(&mut self, completions: &[f64], distances: &[f64]) {
        let mut order: Vec<usize> = (0..distances.len()).collect();
        order.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
        let (least, width) = (distances[order[0]], completions.len() / distances.len());
        let weight =
            |at: usize| if distances[at] == least { 1.0 } else { (least / distances[at]).powi(3) };
        order.retain(|&at| weight(at) >= SLIGHT);
        order.truncate(MOST_DRAWS);
        let (first, total) = (self.shares.len(), order.iter().map(|&at| weight(at)).sum::<f64>());
        for at in order {
            self.points.extend(&completions[at * width..][..width]);
            self.shares.push(weight(at) / total);
        }
        self.spans.push(first..self.shares.len());
    }

    /// Adds a query, from the points of all its completions. The stratum with the most spread is cut
    /// at its mean, until the variance within strata is `negligible`.
    /// Each then gives its most central point, the largest stratum first.
    pub(super) fn push_strata(
        &mut self,
        completions: &[f64],
        geometry: Geometry<'_>,
        negligible: f64,
    ) {
        let (Geometry { scales, is_category, .. }, width) = (geometry, geometry.scales.len());
        let (count, cell) =
            (completions.len() / width, |row: usize, at| completions[row * width + at]);
        let varying: Vec<usize> =
            (0..width).filter(|&at| (1..count).any(|row| cell(row, at) != cell(0, at))).collect();
        let square = |row: usize, at: usize, centre: f64| {
            let difference = cell(row, at) - centre;
            (scales[at] * if is_category[at] { f64::from(difference != 0.0) } else { difference })
                .powi(2)
        };
        let stratum = |members: Vec<usize>| {
            let (mut centre, mut squares, mut widest) = (Vec::new(), 0.0, (0, 0.0));
            for (nth, &at) in varying.iter().enumerate() {
                let cells = members.iter().map(|&row| cell(row, at));
                let frequency = |level: &f64| cells.clone().filter(|own| own == level).count();
                let first = cell(members[0], at);
                centre.push(match is_category[at] {
                    true => cells.clone().max_by_key(frequency).unwrap_or(first),
                    false => {
                        first + cells.map(|own| own - first).sum::<f64>() / members.len() as f64
                    }
                });
                let own: f64 = members.iter().map(|&row| square(row, at, centre[nth])).sum();
                (squares, widest) =
                    (squares + own, if own > widest.1 { (nth, own) } else { widest });
            }
            Stratum { members, centre, squares, widest: widest.0 }
        };

        let mut strata = vec![stratum((0..count).collect())];
        let mean = strata[0].centre.clone();
        while strata.len() < MOST_DRAWS
            && strata.iter().map(|own| own.squares).sum::<f64>() > negligible * count as f64
        {
            strata.sort_by(|a, b| b.squares.total_cmp(&a.squares));
            let Stratum { members, centre, widest, .. } = &strata[0];
            let (at, centre) = (varying[*widest], centre[*widest]);
            let is_low = |&&row: &&usize| {
                if is_category[at] { cell(row, at) == centre } else { cell(row, at) < centre }
            };
            let (low, high): (Vec<usize>, Vec<usize>) = members.iter().partition(is_low);
            if low.is_empty() || high.is_empty() {
                break;
            }
            strata[0] = stratum(low);
            strata.push(stratum(high));
        }

        strata.sort_by_key(|own| std::cmp::Reverse(own.members.len()));
        let first = self.shares.len();
        for Stratum { members, centre, .. } in &strata {
            let off_centre = |row: usize| {
                varying
                    .iter()
                    .zip(centre)
                    .map(|(&at, &centre)| square(row, at, centre))
                    .sum::<f64>()
            };
            let central = members.iter().map(|&row| (off_centre(row), row));
            let row = central.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, row)| row);
            self.points.extend(&completions[row * width..][..width]);
            self.shares.push(members.len() as f64 / count as f64);
        }
        // Moment matching: with the mean of all the completions, a straight slope gives no sampling error.
        for (&at, mean) in varying.iter().zip(mean).filter(|&(&at, _)| !is_category[at]) {
            let drawn = self.points[first * width + at..].iter_mut().step_by(width);
            let mut drawn: Vec<&mut f64> = drawn.collect();
            let terms = drawn.iter().zip(&self.shares[first..]);
            let shift: f64 = terms.map(|(own, share)| share * (mean - **own)).sum();
            drawn.iter_mut().for_each(|own| **own += shift);
        }
        self.spans.push(first..self.shares.len());
    }
}

/// Turns an error about a draw into one about the query that is its owner.
pub(crate) fn about_owner(mut error: Error, owners: &[usize]) -> Error {
    if let Error::TooLarge { row, .. } | Error::NotFinite { row, .. } = &mut error {
        *row = owners.get(*row).copied().unwrap_or(*row);
    }
    error
}
