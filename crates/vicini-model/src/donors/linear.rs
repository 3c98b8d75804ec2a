//! The regression of any number columns on all the others, from one precision matrix.

use vicini_core::statistics::{extent, quantile};

/// Rounds of expectation-maximisation, for donors that lack cells themselves. They end sooner once the
/// log likelihood of a row moves by less than `SETTLED` for each column.
const MOST_ROUNDS: usize = 12;
const SETTLED: f64 = 0.002;
/// An F statistic that noise seldom passes.
const BY_CHANCE: f64 = 2.5;

/// How one column becomes a standard score.
#[derive(Clone, Copy)]
struct Axis {
    /// Cells are held within these, so that a few mistyped ones cannot decide a slope.
    limits: (f64, f64),
    is_logarithm: bool,
    mean: f64,
    deviation: f64,
}

impl Axis {
    /// With `logs`, a skewed column of positive numbers is taken by its logarithm.
    fn of(cells: &[f64], logs: bool) -> Self {
        let mut present = crate::features::present(cells);
        let [low, middle, high] = [0.02, 0.5, 0.98].map(|share| quantile(&mut present, share));
        let ((least, greatest), span) = (extent(present.iter().copied()), high - low);
        let is_logarithm = logs && low > 0.0 && (high - middle) - (middle - low) > 0.15 * span;
        let limits = match is_logarithm {
            true => (least.max(low / 8.0), greatest),
            false if span > 0.0 => (least.max(low - 5.0 * span), greatest.min(high + 5.0 * span)),
            false => (least, greatest),
        };
        let raw = Self { limits, is_logarithm, mean: 0.0, deviation: 1.0 };
        present.iter_mut().for_each(|cell| *cell = raw.score(*cell));
        let mean = present.iter().sum::<f64>() / present.len() as f64;
        let squares: f64 = present.iter().map(|cell| (cell - mean) * (cell - mean)).sum();
        Self { mean, deviation: (squares / present.len() as f64).sqrt().max(1e-100), ..raw }
    }

    fn score(&self, cell: f64) -> f64 {
        let cell = cell.clamp(self.limits.0, self.limits.1);
        (if self.is_logarithm { libm::log(cell) } else { cell } - self.mean) / self.deviation
    }

    fn cell(&self, score: f64) -> f64 {
        let value = self.mean + score * self.deviation;
        if self.is_logarithm { libm::exp(value) } else { value }.clamp(self.limits.0, self.limits.1)
    }
}

/// A normal model of some number columns of the donors.
#[derive(Clone)]
pub(super) struct Linear {
    /// Their positions among the table's, in order.
    pub columns: Vec<usize>,
    axes: Vec<Axis>,
    precision: Vec<f64>,
    /// Each donor's scores times the precision matrix, from which its residuals follow.
    products: Vec<f64>,
    log_likelihood: f64,
}

/// What a row's other cells say of those that it lacks.
pub(super) struct Conditional {
    /// Positions among [`Linear::columns`].
    pub missing: Vec<usize>,
    covariance: Vec<f64>,
    /// As scores.
    pub means: Vec<f64>,
}

impl Linear {
    /// `cells` has the donors' for each of `columns`. Sums are linear as they are and products in their
    /// logarithms, so the likelihood chooses, as in a Box-Cox transformation.
    pub fn new(columns: &[usize], cells: &[&[f64]]) -> Self {
        let axes = |logs| cells.iter().map(|cells| Axis::of(cells, logs)).collect::<Vec<_>>();
        let (plain, logged) = (Self::fit(columns, cells, axes(false)), axes(true));
        let has_logs = logged.iter().any(|axis| axis.is_logarithm);
        let logged = has_logs.then(|| Self::fit(columns, cells, logged));
        logged.filter(|logged| logged.log_likelihood > plain.log_likelihood).unwrap_or(plain)
    }

    fn fit(columns: &[usize], cells: &[&[f64]], axes: Vec<Axis>) -> Self {
        let (width, rows) = (columns.len(), cells[0].len());
        let score = |at: usize| axes[at % width].score(cells[at % width][at / width]);
        let given: Vec<f64> = (0..rows * width).map(score).collect();
        let mut filled: Vec<f64> =
            given.iter().map(|&score| if score.is_nan() { 0.0 } else { score }).collect();
        let stretch = |axis: &Axis| {
            libm::log(axis.deviation) + if axis.is_logarithm { axis.mean } else { 0.0 }
        };
        let log_jacobian: f64 = axes.iter().map(stretch).sum();
        let (precision, products) = Default::default();
        let mut own =
            Self { columns: columns.into(), axes, precision, products, log_likelihood: 0.0 };

        let ridge = 1e-8 + (width as f64 / rows as f64).powi(2);
        for round in 0..if given.iter().any(|score| score.is_nan()) { MOST_ROUNDS } else { 1 } {
            let mut moments = vec![0.0; width * width];
            for (given, row) in given.chunks_exact(width).zip(filled.chunks_exact_mut(width)) {
                if round > 0 {
                    let Conditional { missing, covariance, means } = own.given_scores(given);
                    missing.iter().zip(means).for_each(|(&at, mean)| row[at] = mean);
                    // Without this term, filled cells would make the columns seem closer than they are.
                    let pairs =
                        missing.iter().flat_map(|a| missing.iter().map(move |b| a * width + b));
                    pairs.zip(covariance).for_each(|(at, own)| moments[at] += own / rows as f64);
                }
                for (sums, score) in moments.chunks_exact_mut(width).zip(&*row) {
                    add_multiple(sums, score / rows as f64, row);
                }
            }
            moments.iter_mut().step_by(width + 1).for_each(|variance| *variance += ridge);
            let before = own.log_likelihood;
            own.log_likelihood = -0.5 * invert(&mut moments, width) - log_jacobian;
            own.precision = moments;
            if round > 1 && (own.log_likelihood - before).abs() < SETTLED * width as f64 {
                break;
            }
        }
        own.products = vec![0.0; filled.len()];
        for (sums, row) in own.products.chunks_exact_mut(width).zip(filled.chunks_exact(width)) {
            let terms = own.precision.chunks_exact(width).zip(row);
            terms.for_each(|(entries, &score)| add_multiple(sums, score, entries));
        }
        own
    }

    /// That of one of the table's columns among its own.
    pub fn position(&self, column: usize) -> Option<usize> {
        self.columns.binary_search(&column).ok()
    }

    /// For a row whose cell in each of the model's columns is `cell`.
    pub fn given(&self, cell: &dyn Fn(usize) -> f64) -> Conditional {
        let scores = self.columns.iter().zip(&self.axes).map(|(&at, axis)| axis.score(cell(at)));
        self.given_scores(&scores.collect::<Vec<_>>())
    }

    fn given_scores(&self, scores: &[f64]) -> Conditional {
        let missing: Vec<usize> = (0..scores.len()).filter(|&at| scores[at].is_nan()).collect();
        let row = |at: usize| &self.precision[at * scores.len()..][..scores.len()];
        let mut covariance: Vec<f64> =
            missing.iter().flat_map(|&a| missing.iter().map(move |&b| row(a)[b])).collect();
        invert(&mut covariance, missing.len());
        let mut means = vec![0.0; missing.len()];
        for (&at, entries) in missing.iter().zip(covariance.chunks_exact(missing.len().max(1))) {
            let known = row(at).iter().zip(scores).filter(|(_, score)| !score.is_nan());
            add_multiple(&mut means, -known.map(|(a, b)| a * b).sum::<f64>(), entries);
        }
        Conditional { missing, covariance, means }
    }

    /// The score of the `nth` missing cell: what the row's other cells predict, plus the donor's own residual.
    pub fn draw(&self, given: &Conditional, nth: usize, donor: usize) -> f64 {
        let products = &self.products[donor * self.columns.len()..];
        let terms = given.missing.iter().zip(&given.covariance[nth * given.missing.len()..]);
        let residual: f64 = terms.map(|(&at, covariance)| covariance * products[at]).sum();
        given.means[nth] + residual
    }

    /// The cell with this score, in the column at this position.
    pub fn cell(&self, at: usize, score: f64) -> f64 {
        self.axes[at].cell(score)
    }

    /// What a donor's other cells predict of its `cell` in the column at this position.
    pub fn fitted(&self, at: usize, donor: usize, cell: f64) -> f64 {
        let residual = self.products[donor * self.columns.len() + at] * self.unexplained(at);
        self.cell(at, self.axes[at].score(cell) - residual)
    }

    /// The share of that column's variance which all the others leave.
    pub fn unexplained(&self, at: usize) -> f64 {
        self.precision[at * (self.columns.len() + 1)].recip()
    }

    /// A multiple of what all the other columns leave of each donor's cell in the one at this position.
    pub fn residuals(&self, at: usize) -> impl Iterator<Item = f64> {
        self.products.iter().copied().skip(at).step_by(self.columns.len())
    }
}

/// Local linear regression: moves `values` along their own slopes to where all `offsets` are 0. The
/// slopes are shrunk by their F statistic, so that noise moves nothing.
pub(super) fn remove_trend(values: &mut [f64], offsets: &[Vec<f64>]) {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let standardised = |values: &[f64]| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let centred: Vec<f64> = values.iter().map(|value| value - mean).collect();
        let length = dot(&centred, &centred).sqrt().max(1e-100);
        (centred.into_iter().map(|value| value / length).collect::<Vec<_>>(), length)
    };
    let (axes, lengths): (Vec<_>, Vec<_>) = offsets.iter().map(|own| standardised(own)).unzip();
    let ((own, length), size) = (standardised(values), axes.len());
    if size == 0 || values.len() < 3 * (size + 1) {
        return;
    }
    let mut inverse: Vec<f64> = axes.iter().flat_map(|a| axes.iter().map(|b| dot(a, b))).collect();
    inverse.iter_mut().step_by(size + 1).for_each(|entry| *entry += 0.01);
    invert(&mut inverse, size);
    let correlations: Vec<f64> = axes.iter().map(|axis| dot(axis, &own)).collect();
    let slopes: Vec<f64> = inverse.chunks_exact(size).map(|row| dot(row, &correlations)).collect();
    let explained = dot(&slopes, &correlations);
    let statistic = explained / (1.0 - explained) * (values.len() - size - 1) as f64 / size as f64;
    if statistic > BY_CHANCE {
        for ((slope, offsets), spread) in slopes.iter().zip(offsets).zip(lengths) {
            add_multiple(values, -(1.0 - BY_CHANCE / statistic) * slope * length / spread, offsets);
        }
    }
}

fn add_multiple(sums: &mut [f64], factor: f64, terms: &[f64]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}

/// Gauss-Jordan inversion of a positive definite matrix. Returns the logarithm of its determinant.
fn invert(matrix: &mut [f64], size: usize) -> f64 {
    let mut log_determinant = 0.0;
    for at in 0..size {
        let pivot = std::mem::replace(&mut matrix[at * size + at], 1.0).max(1e-12);
        log_determinant += libm::log(pivot);
        let (above, rest) = matrix.split_at_mut(at * size);
        let (own, below) = rest.split_at_mut(size);
        own.iter_mut().for_each(|entry| *entry /= pivot);
        for row in above.chunks_exact_mut(size).chain(below.chunks_exact_mut(size)) {
            let factor = std::mem::take(&mut row[at]);
            add_multiple(row, -factor, own);
        }
    }
    log_determinant
}
