//! Normalised conformal prediction (Papadopoulos and others, 2011).
//!
//! Each validation error is divided by the [scale](scale) of error that its row should have. A new
//! row's quantile is its prediction, plus its own scale times a quantile of those ratios. The ratios
//! keep their sign and are grouped by the size of the prediction, so an interval is lopsided where the
//! errors are.

mod difficulty;
mod knots;
mod scale;

use vicini_core::statistics::{design_effect, extent, sorted};

pub(crate) use self::difficulty::Difficulty;
use self::knots::Knots;
use self::scale::Scale;
pub(crate) use self::scale::{Case, Observed};
use crate::data::Store;

/// So many independent rows give a quantile of their own half the say.
const ENOUGH_ROWS: f64 = 150.0;
/// By how many standard errors the coverage is raised, where rows depend on one another.
const CAUTION: f64 = 0.6;
const ROWS_IN_A_BAND: f64 = 500.0;
const MOST_BANDS: usize = 10;

/// What one validation showed of a regression's errors.
#[derive(Clone)]
pub(crate) struct Calibration {
    scale: Scale,
    /// The ratios without their signs, with them, and those of each band of predictions.
    sizes: Ratios,
    signed: Ratios,
    bands: Vec<Ratios>,
    middles: Knots,
    /// The greatest distance that a validation row had to its nearest.
    farthest: f64,
    /// The least and the greatest target, if so many rows have it that it must be a limit, as for a score.
    pub limits: [f64; 2],
    /// Whether hardly any row had another, that is no copy of it, at distance 0.
    pub are_matches_copies: bool,
}

#[derive(Clone)]
struct Ratios {
    /// In order.
    values: Vec<f64>,
    /// How many independent rows they are worth.
    effective: f64,
}

impl Ratios {
    fn new(values: Vec<f64>, design_effect: f64) -> Self {
        Self { effective: values.len() as f64 / design_effect, values: sorted(values) }
    }

    /// A value that a new ratio stays below with at least this probability, if there are enough rows.
    /// That ratio is as likely to fall between any two of these, or beyond either end.
    fn above(&self, probability: f64) -> Option<f64> {
        let rank = ((self.values.len() + 1) as f64 * probability - 1e-9).ceil().max(1.0);
        self.values.get(rank as usize - 1).copied()
    }

    /// The same, and for the lower half a value that it stays above.
    fn quantile(&self, probability: f64) -> Option<f64> {
        let rank = ((self.values.len() + 1) as f64 * probability + 1e-9).floor() as usize;
        if probability < 0.5 {
            self.values.get(rank.checked_sub(1)?).copied()
        } else {
            self.above(probability)
        }
    }

    /// Moves an estimate towards its own quantile, the further the more rows it has.
    fn refine(&self, estimate: f64, probability: f64) -> f64 {
        let say = self.effective / (self.effective + ENOUGH_ROWS);
        self.quantile(probability).map_or(estimate, |own| estimate + say * (own - estimate))
    }
}

impl Calibration {
    /// `observed` is not empty. Rows that share one of `clusters` may have errors that go together, and
    /// `columns` are those that the size of an error may depend on. `targets` show the limits.
    pub fn new(
        observed: &[Observed],
        clusters: &[u64],
        store: &Store,
        columns: &[usize],
        targets: &[f64],
    ) -> Self {
        let scale = Scale::fit(observed, clusters, store, columns);
        // The scale fits these rows a little better than it will fit new ones.
        let optimism = 1.0 + scale.parameters / observed.len() as f64;
        let ratio = |&Observed { row, target, prediction, difficulty }: &Observed| {
            let cell = &|column: usize| store.columns[column].values[row];
            optimism * (target - prediction) / scale.of(Case { prediction, difficulty, cell })
        };
        let ratios: Vec<f64> = observed.iter().map(ratio).collect();
        let sizes: Vec<f64> = ratios.iter().map(|ratio| ratio.abs()).collect();
        let dependence = design_effect(&ratios, clusters);

        let mut order: Vec<usize> = (0..observed.len()).collect();
        order.sort_by(|&a, &b| observed[a].prediction.total_cmp(&observed[b].prediction));
        let count =
            ((observed.len() as f64 / dependence / ROWS_IN_A_BAND) as usize).clamp(1, MOST_BANDS);
        // Equal predictions stay in one band.
        let (mut bands, mut rest): (Vec<&[usize]>, _) = (Vec::new(), &order[..]);
        while let Some(&last) = rest.get(order.len().div_ceil(count) - 1).or(rest.last()) {
            let (band, after) = rest.split_at(
                rest.partition_point(|&at| observed[at].prediction <= observed[last].prediction),
            );
            bands.push(band);
            rest = after;
        }
        let band =
            |band: &&[usize]| Ratios::new(band.iter().map(|&at| ratios[at]).collect(), dependence);
        let (low, high) = extent(targets.iter().copied());
        let limit = |(extreme, none): (f64, f64)| {
            let count = targets.iter().filter(|&&target| target == extreme).count();
            if count as f64 >= (targets.len() as f64 / 100.0).max(20.0 * dependence) {
                extreme
            } else {
                none
            }
        };
        Self {
            middles: Knots(
                bands.iter().map(|band| observed[band[band.len() / 2]].prediction).collect(),
            ),
            bands: bands.iter().map(band).collect(),
            sizes: Ratios::new(sizes.clone(), design_effect(&sizes, clusters)),
            signed: Ratios::new(ratios, dependence),
            farthest: observed.iter().map(|row| row.difficulty.distance).fold(0.0, f64::max),
            limits: [(low, f64::NEG_INFINITY), (high, f64::INFINITY)].map(limit),
            are_matches_copies: 100
                * observed.iter().filter(|row| row.difficulty.distance == 0.0).count()
                < observed.len(),
            scale,
        }
    }

    /// How many rows were validated.
    pub fn rows(&self) -> usize {
        self.sizes.values.len()
    }

    /// Whether there are enough of them for an interval of this coverage.
    pub fn supports(&self, coverage: f64) -> bool {
        self.sizes.above(coverage).is_some()
    }

    /// The size of error to expect. Past the distances that were validated, it grows with the distance.
    pub fn scale(&self, case: Case<'_>) -> f64 {
        self.scale.of(case) * self.beyond(case.difficulty.distance)
    }

    /// How many times the greatest validated distance this one is, and at least 1.
    pub fn beyond(&self, distance: f64) -> f64 {
        Some(distance / self.farthest)
            .filter(|times| times.is_finite())
            .map_or(1.0, |times| times.max(1.0))
    }

    /// The error, as a multiple of its scale, that a row with this prediction stays below with this
    /// probability. With few rows the errors are taken as symmetric, which needs half as many.
    pub fn ratio(&self, prediction: f64, probability: f64) -> f64 {
        let Ratios { values, effective } = &self.sizes;
        // Few independent rows place a quantile only roughly, so it is taken a little further out.
        let (coverage, doubt) =
            ((2.0 * probability - 1.0).abs(), effective.recip() - (values.len() as f64).recip());
        let coverage = coverage + CAUTION * (coverage * (1.0 - coverage) * doubt.max(0.0)).sqrt();
        let probability = 0.5 + (coverage / 2.0).copysign(probability - 0.5);
        let size = self.sizes.above(coverage).unwrap_or(values[values.len() - 1]);
        let symmetric = if probability == 0.5 { 0.0 } else { size.copysign(probability - 0.5) };
        let overall = self.signed.refine(symmetric, probability);
        match &self.bands[..] {
            [_] => overall,
            bands => self
                .middles
                .position(prediction)
                .between(|band| bands[band.min(bands.len() - 1)].refine(overall, probability)),
        }
    }
}
