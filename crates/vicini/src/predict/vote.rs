//! Classification: the weighted vote of the neighbours' classes.

use super::summary::check_rows;
use super::summary::sealed::Summarise;
use crate::error::{Error, Result};
use crate::search::Neighbour;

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

    /// All the class numbers, one row after another.
    pub fn classes(&self) -> &[u32] {
        &self.classes
    }

    pub(crate) fn check_rows(&self, rows: usize) -> Result<()> {
        check_rows(self.targets(), rows)
    }

    fn targets(&self) -> (&[u32], usize) {
        (&self.classes, self.class_counts.len())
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

/// The class with the most weight, for each column of labels. A tie goes to the lowest class number.
#[derive(Clone, Copy, Debug)]
pub struct Vote<'a>(pub &'a Labels);

impl Vote<'_> {
    /// The answer for a query with no neighbours, or no weight.
    pub const NO_CLASS: u32 = u32::MAX;
}

impl Summarise for Vote<'_> {
    type Value = u32;
    type Target = u32;

    fn targets(&self) -> (&[u32], usize) {
        self.0.targets()
    }

    fn width(&self) -> usize {
        self.0.class_counts.len()
    }

    #[inline]
    fn summarise(
        &self,
        neighbours: &[Neighbour],
        weights: &[f64],
        votes: &mut Vec<f64>,
        winners: &mut [u32],
    ) {
        for (column, winner) in winners.iter_mut().enumerate() {
            votes.resize(votes.len().max(self.0.class_counts[column]), 0.0);
            self.0.tally(neighbours, weights, column, votes);
            // Reads and clears only the classes that got votes: there may be thousands.
            let classes = neighbours.iter().map(|neighbour| self.0.class(neighbour, column));
            let mut most = f64::NEG_INFINITY;
            *winner = Self::NO_CLASS;
            for (class, _) in classes.clone().zip(weights).filter(|&(_, &weight)| weight != 0.0) {
                if votes[class] > most || (votes[class] == most && (class as u32) < *winner) {
                    (most, *winner) = (votes[class], class as u32);
                }
            }
            classes.for_each(|class| votes[class] = 0.0);
        }
    }
}

/// Each class's share of the weight: the classes of the first column of labels, then those of the
/// second, and so on. All are 0 for a query with no neighbours, or no weight.
#[derive(Clone, Copy, Debug)]
pub struct Probabilities<'a>(pub &'a Labels);

impl Summarise for Probabilities<'_> {
    type Value = f64;
    type Target = u32;

    fn targets(&self) -> (&[u32], usize) {
        self.0.targets()
    }

    fn width(&self) -> usize {
        self.0.class_counts.iter().sum()
    }

    #[inline]
    fn summarise(
        &self,
        neighbours: &[Neighbour],
        weights: &[f64],
        _: &mut Vec<f64>,
        mut rest: &mut [f64],
    ) {
        let total: f64 = weights.iter().sum();
        for (column, &count) in self.0.class_counts.iter().enumerate().filter(|_| total != 0.0) {
            let shares = crate::search::take(&mut rest, count);
            self.0.tally(neighbours, weights, column, shares);
            shares.iter_mut().for_each(|share| *share /= total);
        }
    }
}
