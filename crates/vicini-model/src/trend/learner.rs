//! Fits one booster a step at a time, and measures its loss on the fold that it holds out.

use std::ops::Range;

use fearless_simd::Level;

use super::booster::Booster;
use super::design::Design;
use super::inputs::{Binning, CODES, STRIDE, spread};
use super::linear::LastStep;

pub(super) struct Learner<'a> {
    pub design: &'a Design<'a>,
    pub booster: Booster,
    pub held_out: Range<usize>,
    /// 0 for the rows that are held out.
    pub weights: Vec<f32>,
    /// The codes of the inputs that are statistics.
    own_codes: Vec<Vec<u8>>,
    /// One output after another, each for every row.
    pub scores: Vec<f32>,
    means: Vec<f32>,
    pub derivatives: Vec<[f32; 2]>,
    pub last_step: Option<LastStep>,
    pub level: Level,
    pub random: fastrand::Rng,
}

impl<'a> Learner<'a> {
    pub fn new(design: &'a Design<'a>, held_out: Range<usize>, level: Level) -> Self {
        let mut weights = design.weights.clone();
        weights[held_out.clone()].fill(0.0);
        let size = design.len() * design.observed.len();
        let mut learner = Self {
            design,
            booster: Booster::default(),
            random: fastrand::Rng::with_seed(held_out.start as u64),
            held_out,
            weights,
            own_codes: Vec::new(),
            scores: vec![0.0; size],
            means: vec![0.0; size],
            derivatives: vec![[0.0; 2]; size],
            last_step: None,
            level,
        };
        for input in &design.basis.inputs {
            let (codes, table) = match input.binning {
                Binning::Statistic { output } => learner.statistics(input.column, output),
                _ => Default::default(),
            };
            learner.own_codes.push(codes);
            learner.booster.statistics.push(table);
        }
        learner.restart(vec![vec![0.0; design.basis.width()]; design.observed.len()], 0.0);
        learner
    }

    fn mean(&self, output: usize) -> f64 {
        let pairs = self.design.observed[output].iter().zip(&self.weights);
        vicini_core::statistics::weighted_mean(
            pairs.map(|(&own, &weight)| (own.into(), weight.into())),
        )
    }

    /// Ordered target statistics: a training row's is the mean of the rows of its level in the clusters
    /// before it, so that it holds nothing of its own target. Returns each row's code and each level's.
    fn statistics(&self, column: usize, output: usize) -> (Vec<u8>, Vec<u8>) {
        let (design, prior) = (self.design, self.mean(output));
        let stored = &design.store.columns[column];
        let mut sums = vec![(prior, 1.0); stored.levels.len() + 1];
        let level = |at: usize| {
            Some(stored.values[design.rows[at] as usize]).filter(|level| !level.is_nan())
        };
        let mean = |sums: &[(f64, f64)], at| {
            level(at).map_or(prior, |own| sums[own as usize].0 / sums[own as usize].1)
        };
        let order: Vec<usize> =
            (self.held_out.end..design.len()).chain(0..self.held_out.end).collect();
        let mut means = vec![0.0; design.len()];
        for cluster in order.chunk_by(|&a, &b| design.clusters[a] == design.clusters[b]) {
            cluster.iter().for_each(|&at| means[at] = mean(&sums, at));
            for (at, level) in cluster.iter().filter_map(|&at| Some((at, level(at)? as usize))) {
                sums[level].0 += f64::from(self.weights[at] * design.observed[output][at]);
                sums[level].1 += f64::from(self.weights[at]);
            }
        }
        // Even bins between the levels' final means, so that the noise of early rows takes none.
        let finals = order.iter().filter(|&&at| self.weights[at] > 0.0).map(|&at| mean(&sums, at));
        let (low, high) = vicini_core::statistics::extent(finals);
        let bins = CODES / usize::from(STRIDE);
        let code = |mean: f64| {
            spread((((mean - low) / (high - low) * bins as f64) as usize).min(bins - 1), bins)
        };
        (
            means.into_iter().map(code).collect(),
            sums.iter().map(|(sum, weight)| code(sum / weight)).collect(),
        )
    }

    pub fn codes(&self, input: usize) -> &[u8] {
        if self.own_codes[input].is_empty() {
            &self.design.codes[input]
        } else {
            &self.own_codes[input]
        }
    }

    /// Goes back to no trees, and a linear start that lies this share of the way from the mean to `coefficients`.
    pub fn restart(&mut self, mut coefficients: Vec<Vec<f32>>, kept: f32) {
        for (output, own) in coefficients.iter_mut().enumerate() {
            let (intercept, mut rest) = own.split_at_mut(1);
            intercept[0] = kept * intercept[0]
                + (1.0 - kept) * self.design.basis.response.score(self.mean(output));
            for (term, values) in self.design.basis.terms.iter().zip(&self.design.values) {
                let own = rest.split_off_mut(..term.width()).unwrap_or_default();
                // A flag has no far rows, and trees would be slow to make up for a rare one.
                let other = values.iter().find(|&&value| value != values[0]);
                let is_flag = own.len() == 1
                    && values.iter().all(|value| *value == values[0] || Some(value) == other);
                own.iter_mut().filter(|_| !is_flag).for_each(|coefficient| *coefficient *= kept);
            }
        }
        self.scores.fill(0.0);
        for (scores, own) in self.scores.chunks_mut(self.design.len()).zip(&coefficients) {
            self.design.basis.add_linear(own, &self.design.values, scores);
        }
        self.booster.coefficients = coefficients;
        self.booster.trees.clear();
    }

    /// The means of the rows that are held out, one output after another.
    fn held_out_means(&self) -> Vec<f32> {
        let own =
            self.scores.chunks(self.design.len()).flat_map(|scores| &scores[self.held_out.clone()]);
        let mut means: Vec<f32> = own.copied().collect();
        self.design.basis.response.invert(&mut means);
        means
    }

    /// The sum over those rows and their outputs of `loss`, which takes a mean and what was observed.
    pub fn held_out_loss(&self, loss: impl Fn(f32, f32) -> f64) -> f64 {
        let (design, means, mut sum) = (self.design, self.held_out_means(), 0.0);
        for (means, observed) in means.chunks(self.held_out.len()).zip(&design.observed) {
            for (&mean, at) in means.iter().zip(self.held_out.clone()) {
                sum += f64::from(design.weights[at]) * loss(mean, observed[at]);
            }
        }
        sum
    }

    #[inline(always)]
    pub fn differentiate(&mut self) {
        let (design, response) = (self.design, &self.design.basis.response);
        self.means.copy_from_slice(&self.scores);
        response.invert(&mut self.means);
        let outputs =
            self.derivatives.chunks_mut(design.len()).zip(self.means.chunks(design.len()));
        for ((out, means), observed) in outputs.zip(&design.observed) {
            response.derivatives(means, observed, &self.weights, out);
        }
    }
}
