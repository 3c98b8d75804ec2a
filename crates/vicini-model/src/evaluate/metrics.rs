//! The scores that an analyst reads beside the RMSE or the accuracy.

use std::collections::BTreeMap;

use vicini_core::statistics::{quantile, sorted};

use super::outcomes::{Outcome, Outcomes};
use super::score::Scores;
use crate::data::Value;

/// Every score of some rows. One that cannot be found is NaN.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Metrics {
    /// The RMSE, MAE and R2, or the accuracy.
    pub scores: Scores,
    /// Set for regression.
    pub errors: Option<ErrorMetrics>,
    /// Set for classification.
    pub classes: Option<ClassMetrics>,
}

/// More on the errors of a regression. Those in dates are in days.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ErrorMetrics {
    /// The mean of the prediction less the target.
    pub bias: f64,
    /// The median absolute percentage error, as a fraction, of the rows whose target is not 0.
    pub median_ape: f64,
    /// The share of targets inside their 90% intervals.
    pub coverage: f64,
    /// The mean width of those.
    pub width: f64,
}

/// More on a classification.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClassMetrics {
    /// The mean recall of the classes that have rows.
    pub balanced_accuracy: f64,
    /// The area under the ROC curve: the mean of each class's against the rest.
    pub auc: f64,
    /// The mean of minus the natural logarithm of the true class's probability.
    pub log_loss: f64,
    /// Each class that some row has or was predicted to have.
    pub each: Vec<ClassScore>,
}

/// How well one class was predicted.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClassScore {
    /// The class.
    pub class: Value,
    /// How many rows have it.
    pub rows: usize,
    /// The share of those that were predicted to have it.
    pub recall: f64,
    /// Of the rows that were predicted to have it, the share that do.
    pub precision: f64,
}

impl ClassMetrics {
    /// The classes that accuracy says little of: those with at most a quarter of the commonest's rows.
    pub fn rare(&self) -> impl Iterator<Item = &ClassScore> {
        let most = self.each.iter().map(|class| class.rows).max().unwrap_or(0);
        self.each.iter().filter(move |class| class.rows > 0 && 4 * class.rows <= most)
    }
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

impl Outcomes {
    /// Of the outcomes at these positions, which have targets.
    pub(super) fn metrics(&self, chosen: &[usize]) -> Metrics {
        let rows: Vec<Outcome> = chosen.iter().map(|&at| self.rows[at]).collect();
        let pairs: Vec<_> = rows.iter().map(|row| (row.actual, row.predicted)).collect();
        let has_classes = !self.classes.is_empty();
        Metrics {
            scores: self.scorer.scores(&pairs),
            errors: (!has_classes).then(|| self.errors(&rows)),
            classes: has_classes.then(|| self.class_metrics(chosen)),
        }
    }

    fn errors(&self, rows: &[Outcome]) -> ErrorMetrics {
        let unit = self.scorer.unit;
        // A share of a date means nothing.
        let amounts = rows.iter().filter(|row| row.actual != 0.0 && unit == 1.0);
        let mut shares: Vec<f64> =
            amounts.map(|row| ((row.predicted - row.actual) / row.actual).abs()).collect();
        let intervals = || rows.iter().filter_map(|row| Some((row.interval?, row.actual)));
        ErrorMetrics {
            bias: unit * mean(rows.iter().map(|row| row.predicted - row.actual)),
            median_ape: if shares.is_empty() { f64::NAN } else { quantile(&mut shares, 0.5) },
            coverage: mean(
                intervals()
                    .map(|([lower, upper], actual)| f64::from((lower..=upper).contains(&actual))),
            ),
            width: unit * mean(intervals().map(|([lower, upper], _)| upper - lower)),
        }
    }

    fn class_metrics(&self, chosen: &[usize]) -> ClassMetrics {
        #[derive(Default)]
        struct Counts {
            actual: usize,
            predicted: usize,
            right: usize,
        }
        let mut counts = BTreeMap::<usize, Counts>::new();
        for &Outcome { actual, predicted, .. } in chosen.iter().map(|&at| &self.rows[at]) {
            counts.entry(predicted as usize).or_default().predicted += 1;
            let own = counts.entry(actual as usize).or_default();
            own.actual += 1;
            own.right += usize::from(actual == predicted);
        }
        let score = |(&class, own): (&usize, &Counts)| ClassScore {
            class: self.classes[class].clone(),
            rows: own.actual,
            recall: own.right as f64 / own.actual as f64,
            precision: own.right as f64 / own.predicted as f64,
        };
        let each: Vec<ClassScore> = counts.iter().map(score).collect();
        // Of two classes, the second is the positive one.
        let ranked = counts
            .keys()
            .filter(|&&class| class < self.known_classes && (class, self.classes.len()) != (0, 2));
        ClassMetrics {
            balanced_accuracy: mean(each.iter().filter(|own| own.rows > 0).map(|own| own.recall)),
            auc: mean(ranked.map(|&class| self.auc(class, chosen)).filter(|auc| !auc.is_nan())),
            log_loss: mean(chosen.iter().map(|&at| self.log_loss(at))),
            each,
        }
    }

    /// The Mann-Whitney statistic: the chance that a row of the class outranks another. Ties count half.
    fn auc(&self, class: usize, chosen: &[usize]) -> f64 {
        if self.probabilities.is_empty() {
            return f64::NAN;
        }
        let shares = |is_own: bool| {
            let rows =
                chosen.iter().filter(move |&&at| (self.rows[at].actual == class as f64) == is_own);
            rows.map(move |&at| self.probability(at, class))
        };
        let own = sorted(shares(true).collect());
        let outranked = |other: f64| {
            let [below, up_to] = [
                own.partition_point(|&share| share < other),
                own.partition_point(|&share| share <= other),
            ];
            1.0 - (below + up_to) as f64 / (2 * own.len()) as f64
        };
        mean(shares(false).map(outranked))
    }
}
