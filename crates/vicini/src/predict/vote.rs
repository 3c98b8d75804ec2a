//! Classification: the weighted vote of the neighbours' classes.

use super::Weights;
use crate::error::{Error, Result};
use crate::search::{Neighbour, Search};

/// The classes to predict, numbered from 0: one or more columns of them for each training row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labels {
    classes: Vec<u32>,
    /// How many classes each column has.
    class_counts: Vec<usize>,
}

impl Labels {
    /// `classes` holds one row after another, each of `columns` class numbers.
    pub fn new(classes: Vec<u32>, columns: usize) -> Result<Self> {
        if columns == 0 {
            return Err(Error::NoColumns);
        } else if !classes.len().is_multiple_of(columns) {
            return Err(Error::Ragged { values: classes.len(), columns });
        }
        let count = |column| {
            classes.iter().skip(column).step_by(columns).max().map_or(0, |&last| last as usize + 1)
        };
        Ok(Self { class_counts: (0..columns).map(count).collect(), classes })
    }

    /// The number of classes in each column: one more than its greatest class number.
    pub fn class_counts(&self) -> &[usize] {
        &self.class_counts
    }

    pub(crate) fn check_rows(&self, rows: usize) -> Result<()> {
        let targets = self.classes.len() / self.class_counts.len();
        if targets == rows { Ok(()) } else { Err(Error::TargetCount { rows, targets }) }
    }

    #[inline]
    fn class(&self, neighbour: &Neighbour, column: usize) -> usize {
        self.classes[neighbour.row * self.class_counts.len() + column] as usize
    }

    /// Adds each neighbour's weight to its class.
    #[inline]
    fn tally(&self, neighbours: &[Neighbour], weights: &[f64], column: usize, votes: &mut [f64]) {
        for (neighbour, weight) in neighbours.iter().zip(weights) {
            votes[self.class(neighbour, column)] += weight;
        }
    }
}

impl Search<'_> {
    /// The class with the most weight, for each query and each column of `labels`. A tie goes to
    /// the lowest class number.
    pub fn vote(&self, labels: &Labels, weights: Weights) -> Result<Vec<u32>> {
        labels.check_rows(self.row_count())?;
        let most_classes = labels.class_counts.iter().copied().max().unwrap_or(0);
        self.summarise(&labels.classes, labels.class_counts.len(), || {
            let (mut scratch, mut votes) = (Vec::new(), vec![0.0; most_classes]);
            move |neighbours: &[Neighbour], winners: &mut [u32]| {
                weights.of(neighbours, &mut scratch);
                for (column, winner) in winners.iter_mut().enumerate() {
                    labels.tally(neighbours, &scratch, column, &mut votes);
                    // Reads and clears only the classes that got votes: there may be thousands.
                    let mut best = (0.0, u32::MAX);
                    for class in neighbours.iter().map(|neighbour| labels.class(neighbour, column))
                    {
                        let votes = std::mem::take(&mut votes[class]);
                        if votes > best.0 || (votes == best.0 && (class as u32) < best.1) {
                            best = (votes, class as u32);
                        }
                    }
                    *winner = best.1;
                }
            }
        })
    }

    /// Each class's share of the weight. A query's values are the classes of the first column of
    /// `labels`, then those of the second, and so on.
    pub fn probabilities(&self, labels: &Labels, weights: Weights) -> Result<Vec<f64>> {
        labels.check_rows(self.row_count())?;
        self.summarise(&labels.classes, labels.class_counts.iter().sum(), || {
            let mut scratch = Vec::new();
            move |neighbours: &[Neighbour], mut rest: &mut [f64]| {
                weights.of(neighbours, &mut scratch);
                let total: f64 = scratch.iter().sum();
                for (column, &count) in labels.class_counts.iter().enumerate() {
                    let shares = rest.split_off_mut(..count).unwrap_or_default();
                    labels.tally(neighbours, &scratch, column, shares);
                    shares.iter_mut().for_each(|share| *share /= total);
                }
            }
        })
    }
}
