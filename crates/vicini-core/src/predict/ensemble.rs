//! The settings that say how neighbours become a prediction.

use super::{Drift, Ties, Weights};
use crate::error::{Error, Result};
use crate::named;
use crate::statistics::extent;

named! {
    /// What kind of answer a model gives.
    pub enum Task as "the task" {
        /// A number.
        Regress = "regress" | "regression",
        /// A class.
        Classify = "classify" | "classification",
    }
}

named! {
    /// How the neighbours' targets become one prediction.
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
    pub enum Aggregate as "the aggregate" {
        /// Their weighted mean, or for classes their vote.
        Mean = "mean",
        /// Their weighted median.
        Median = "median",
        /// A weighted ridge regression on them, read at the query.
        Linear = "linear",
        /// Local kriging: it discounts neighbours that stand close together, and follows a slope.
        Kriging = "kriging",
    }
}

/// One way of predicting from neighbours. A tuned model may stack a few.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Member {
    /// How many neighbours.
    pub k: usize,
    /// How much each counts.
    pub weights: Weights,
    /// How their targets are combined.
    pub aggregate: Aggregate,
    /// The ridge of a linear fit, or the nugget of kriging. More draws a fit towards the plain mean.
    pub regularisation: f64,
    /// The variance of the slope that kriging expects.
    pub trend: f64,
    /// How much of the difference in the [`Drift`] between each neighbour and the query is added to that
    /// neighbour's target, from 0 to 1.
    pub adjustment: f64,
    /// Its part of the stacked prediction. The members' shares sum to 1.
    pub share: f64,
}

impl Member {
    /// With the aggregate's default regularisation, and the whole share.
    pub fn new(k: usize, weights: Weights, aggregate: Aggregate) -> Self {
        let (regularisation, trend) = match aggregate {
            Aggregate::Mean | Aggregate::Median => (0.0, 0.0),
            Aggregate::Linear => (0.001, 0.0),
            Aggregate::Kriging => (0.01, 1.0),
        };
        Self { k, weights, aggregate, regularisation, trend, adjustment: 0.0, share: 1.0 }
    }

    /// The mean of the `k` nearest, with equal weights.
    pub fn plain(k: usize) -> Self {
        Self::new(k, Weights::Uniform, Aggregate::Mean)
    }

    /// The same with another ridge or nugget, and trend.
    pub fn regularised(self, regularisation: f64, trend: f64) -> Self {
        Self { regularisation, trend, ..self }
    }

    /// The same with another adjustment.
    pub fn adjusted(self, adjustment: f64) -> Self {
        Self { adjustment, ..self }
    }

    /// Whether it gives the neighbours the same weights as `other` does, before either is adjusted.
    pub fn weighs_as(&self, other: &Self) -> bool {
        self.adjusted(0.0).with_share(1.0) == other.adjusted(0.0).with_share(1.0)
    }

    /// The same with another share.
    pub fn with_share(self, share: f64) -> Self {
        Self { share, ..self }
    }

    /// Roughly how long it takes for one query.
    pub(crate) fn nanos(&self, columns: usize) -> f64 {
        let (k, columns) = (self.k as f64, columns as f64);
        match self.aggregate {
            Aggregate::Mean => 3.0 * k,
            Aggregate::Median => 20.0 * k,
            Aggregate::Linear => k * columns * (2.0 + 0.2 * columns.min(k)),
            Aggregate::Kriging => 0.05 * k * k * (3.0 * columns + k),
        }
    }
}

/// How far a local fit may extrapolate.
#[derive(Clone, Copy, Debug)]
pub struct Clamp {
    /// The range of all the targets: the most by which it may pass its neighbours' targets.
    pub range: f64,
    /// Whether the targets are amounts, such as prices, which no prediction may take below 0.
    pub at_zero: bool,
}

impl Clamp {
    /// Amounts are never negative, and lie mostly below their mean. Other targets may just not have reached it.
    pub fn of(targets: &[f64]) -> Self {
        let (least, greatest) = extent(targets.iter().copied());
        let mean = targets.iter().sum::<f64>() / targets.len() as f64;
        let below = targets.iter().filter(|&&target| 1.1 * target < mean).count();
        Self { range: greatest - least, at_zero: 2 * below > targets.len() && least >= 0.0 }
    }
}

/// Everything that says how neighbours become a prediction. Textbook kNN has one member.
#[derive(Clone, Debug)]
pub struct Ensemble {
    /// Numbers or classes.
    pub task: Task,
    /// Who gets the last places among the k.
    pub ties: Ties,
    /// The largest share first.
    pub members: Vec<Member>,
    /// The limits on local fits of numbers.
    pub clamp: Clamp,
    /// Whether a tied vote goes to the class with the nearest row, and not to the first class. It
    /// does in models that were saved in format 1.
    pub nearest_wins: bool,
    /// Whether rows at distance 0 decide alone, whatever the members.
    pub exact_match_decides: bool,
    /// What members with an adjustment adjust by.
    pub drift: Drift,
}

impl Ensemble {
    /// One member, for these training targets.
    pub fn new(task: Task, ties: Ties, member: Member, targets: &[f64]) -> Result<Self> {
        if task == Task::Classify && member.aggregate == Aggregate::Median {
            return Err(Error::MedianOfClasses);
        }
        Ok(Self {
            task,
            ties,
            members: vec![member],
            clamp: Clamp::of(targets),
            nearest_wins: false,
            exact_match_decides: false,
            drift: Drift::default(),
        })
    }

    /// The same with other members.
    pub fn with_members(&self, members: Vec<Member>) -> Self {
        Self { members, drift: self.drift.clone(), ..*self }
    }

    /// The most neighbours that any member takes.
    pub fn greatest_k(&self) -> usize {
        self.members.iter().map(|member| member.k).max().unwrap_or(1)
    }
}
