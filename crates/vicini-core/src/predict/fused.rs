//! The fast path: the mean or the vote of exactly the rows that a search gives, taken as they are
//! found. Its weights are equal or by distance, and it knows nothing of shared ties or row weights.

use super::Targets;
use super::vote::{class_number, count, winner};
use super::weights::plain_weights;
use crate::error::{Error, Result};
use crate::query::{Neighbour, Search};
use crate::runtime::memory::{self, take};
use crate::statistics::weighted_mean;

/// What to make of each column of targets.
#[derive(Clone, Copy, Debug)]
pub enum Output<'a> {
    /// The weighted mean. NaN for a query with no neighbours, or no weight.
    Mean,
    /// The number of the winning class, or NaN.
    Vote,
    /// The probability of each class, given how many each column has. All 0 without any weight.
    Probabilities(&'a [usize]),
}

impl Output<'_> {
    /// How many values a query's answer has.
    pub(crate) fn width(self, targets: &Targets) -> usize {
        match self {
            Self::Mean | Self::Vote => targets.columns,
            Self::Probabilities(class_counts) => class_counts.iter().sum(),
        }
    }

    /// `votes` is scratch for [`count`]. `answer` starts as zeros.
    #[inline(always)]
    fn write(
        self,
        targets: &Targets,
        (neighbours, weights): (&[Neighbour], &[f64]),
        votes: &mut Vec<f64>,
        mut answer: &mut [f64],
    ) {
        for column in 0..targets.columns {
            let values = neighbours.iter().map(|neighbour| targets.get(neighbour.row, column));
            let terms = values.zip(weights.iter().copied());
            match self {
                Self::Mean => answer[column] = weighted_mean(terms),
                Self::Vote => answer[column] = winner(count(terms, votes)),
                Self::Probabilities(class_counts) => {
                    let (fractions, total) =
                        (take(&mut answer, class_counts[column]), weights.iter().sum::<f64>());
                    terms.for_each(|(class, weight)| fractions[class_number(class)] += weight);
                    if total != 0.0 {
                        fractions.iter_mut().for_each(|fraction| *fraction /= total);
                    }
                }
            }
        }
    }
}

/// Runs `search`, and returns each query's answer, one after another.
pub fn predict(
    search: &Search<'_>,
    targets: &Targets,
    by_distance: bool,
    output: Output<'_>,
) -> Result<Vec<f64>> {
    targets.check_rows(search.row_count())?;
    let width = output.width(targets);
    let mut answers = memory::zeroed(search.query_count().saturating_mul(width))?;
    let mut rest = answers.as_mut_slice();
    search.run(
        (&targets.values, by_distance),
        |queries| (take(&mut rest, queries * width), Vec::new(), Vec::new()),
        |(answers, weights, votes), offset, neighbours| {
            plain_weights(neighbours, by_distance, weights);
            let answer = &mut answers[offset * width..][..width];
            output.write(targets, (neighbours, weights), votes, answer);
        },
    )?;
    Ok(answers)
}

/// Neighbours that were found earlier. Each list holds one query's entries after another's.
#[derive(Clone, Copy)]
pub struct Given<'a> {
    /// How many neighbours each query has.
    pub counts: &'a [usize],
    /// Their rows among the targets.
    pub rows: &'a [usize],
    /// Their distances.
    pub distances: &'a [f64],
    /// Their weights, if those are the caller's own.
    pub weights: Option<&'a [f64]>,
}

/// The same answers as [`predict`], from neighbours that were found earlier.
pub fn predict_given(
    Given { counts, rows, distances, weights: own }: Given<'_>,
    targets: &Targets,
    by_distance: bool,
    output: Output<'_>,
) -> Result<Vec<f64>> {
    let total = counts.iter().fold(0_usize, |total, &count| total.saturating_add(count));
    let lengths = [rows.len(), distances.len(), own.map_or(total, <[f64]>::len)];
    if let Some(found) = lengths.into_iter().find(|&len| len != total) {
        return Err(Error::parameter("the number of neighbours", total, found));
    } else if let Some(&row) = rows.iter().find(|&&row| row >= targets.row_count()) {
        targets.check_rows(row.saturating_add(1))?;
    }
    let width = output.width(targets);
    let mut answers = memory::zeroed(counts.len().saturating_mul(width))?;
    let (mut neighbours, mut plain, mut votes) = (Vec::new(), Vec::new(), Vec::new());
    let mut end = 0;
    for (count, answer) in counts.iter().zip(answers.chunks_mut(width.max(1))) {
        let range = end..end + count;
        end = range.end;
        neighbours.clear();
        neighbours
            .extend(range.clone().map(|at| Neighbour { row: rows[at], distance: distances[at] }));
        plain_weights(&neighbours, by_distance, &mut plain);
        let weights = own.map_or(&plain[..], |own| &own[range]);
        output.write(targets, (&neighbours, weights), &mut votes, answer);
    }
    Ok(answers)
}
