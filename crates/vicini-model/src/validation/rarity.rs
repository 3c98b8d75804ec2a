//! Lets validation see a rare class, which a plain sample and a plain Brier score hardly do.

use vicini_core::predict::Targets;
use vicini_core::rows::sample_rows;

/// A class is rare when the commonest has this many times its rows.
const TIMES_RARER: usize = 9;
/// Nothing can be learned of a class with fewer rows.
const FEWEST_ROWS: usize = 8;
/// The share of the rows that the rare classes are raised to.
const VISIBLE: f64 = 0.2;
/// Neighbourhoods widen by at most this factor.
const WIDEST: f64 = 10.0;

/// The classes of some rows, of which at least one is rare.
pub(crate) struct Rarity<'a> {
    targets: &'a Targets,
    /// For each class, whether it is rare, and its share of the rows' weight.
    is_rare: Vec<bool>,
    frequencies: Vec<f64>,
    /// The rows that are of a rare class, and their share of all.
    pub rows: usize,
    share: f64,
    /// Whether the other classes are several, and so must be told apart too.
    has_rivals: bool,
}

impl<'a> Rarity<'a> {
    /// `targets` are classes.
    pub fn of(targets: &'a Targets, rows: &[u32]) -> Option<Self> {
        let classes = targets.values.iter().fold(0.0, |most, &class| class.max(most)) as usize + 1;
        let (mut counts, mut totals) = (vec![0; classes], vec![0.0; classes]);
        for row in rows.iter().map(|&row| row as usize) {
            counts[targets.values[row] as usize] += 1;
            totals[targets.values[row] as usize] += targets.row_weight(row);
        }
        let (most, total) = (*counts.iter().max()?, totals.iter().sum::<f64>());
        let is_rare = |&count: &usize| count >= FEWEST_ROWS && TIMES_RARER * count <= most;
        let rare: usize = counts.iter().copied().filter(is_rare).sum();
        let share = rare as f64 / rows.len() as f64;
        (rare > 0 && share < VISIBLE).then(|| Self {
            targets,
            is_rare: counts.iter().map(is_rare).collect(),
            frequencies: totals.iter().map(|own| own / total).collect(),
            rows: rare,
            share,
            has_rivals: counts.iter().filter(|&&count| TIMES_RARER * count > most).count() > 1,
        })
    }

    pub fn is_rare_row(&self, row: usize) -> bool {
        self.is_rare[self.targets.values[row] as usize]
    }

    /// How many times more neighbours it takes to hold a fair number of rare rows.
    pub fn widening(&self) -> f64 {
        (VISIBLE / self.share).min(WIDEST)
    }

    /// The share of the common rows to keep in a case-control sample, so that the rare rows are visible.
    pub fn kept(&self) -> f64 {
        let kept = self.share / (1.0 - self.share) * (1.0 - VISIBLE) / VISIBLE;
        kept.max(if self.has_rivals { 0.25 } else { 0.5 / WIDEST })
    }

    /// A stratified sample of at most `most` of `rows`, up to half of which are rare.
    pub fn sample(&self, rows: &[u32], most: usize) -> Vec<u32> {
        let (rare, common): (Vec<u32>, Vec<u32>) =
            rows.iter().partition(|&&row| self.is_rare_row(row as usize));
        let mut sample = sample_rows(&rare, (most / 2).max(most.saturating_sub(common.len())));
        sample.extend(sample_rows(&common, most - sample.len()));
        sample.sort_unstable();
        sample
    }

    /// The importance weight of each row of a `sample`, which undoes its stratification.
    pub fn importance(&self, sample: &[u32]) -> impl Fn(usize) -> f64 + Sync + use<'_> {
        let rare = sample.iter().filter(|&&row| self.is_rare_row(row as usize)).count();
        let drawn = rare as f64 / sample.len() as f64;
        move |row| match self.is_rare_row(row) {
            true => self.share / drawn,
            false => (1.0 - self.share) / (1.0 - drawn),
        }
    }

    /// What the squared residual of a class is multiplied by, where its probability is about `pilot`, or
    /// else its frequency. Pearson's weights make squared error act as log loss, which sees how small
    /// probabilities are ranked.
    pub fn emphasis(&self, class: usize, pilot: Option<f64>) -> f64 {
        let frequency = self.frequencies[class];
        match self.is_rare[class] {
            true => (VISIBLE / pilot.unwrap_or(frequency).max(0.5 * frequency)).max(1.0),
            false => 1.0,
        }
    }
}
