//! Turns the donors of a cell into its value.

use crate::donors::Offer;

/// The most donors that a cell has.
pub(super) const POOL: usize = 64;
const KS: [usize; 9] = [POOL, 34, 21, 13, 8, 5, 3, 2, 1];
const PARTS: usize = 6;

/// One way to weigh donors.
#[derive(Clone, Copy)]
pub(super) struct Part {
    k: usize,
    is_by_distance: bool,
    /// Whether it takes the donors' adjusted cells, or those that they hold.
    is_adjusted: bool,
}

impl Part {
    pub const WIDEST: Self = Self { k: POOL, is_by_distance: false, is_adjusted: false };

    /// An Epanechnikov kernel of the ranks, which donors that tie share. They sum to 1.
    fn weights(self, distances: &[f64]) -> Vec<f64> {
        let floor = 1e-12 + 1e-3 * distances.last().unwrap_or(&0.0);
        let kernel = |rank: usize| (1.0 - (rank as f64 / self.k as f64).powi(2)).max(0.0);
        let mut weights = Vec::with_capacity(distances.len());
        for tied in distances.chunk_by(|a, b| a == b) {
            let ranks = weights.len()..weights.len() + tied.len();
            if ranks.start >= self.k {
                break;
            }
            let share = ranks.clone().map(kernel).sum::<f64>() / tied.len() as f64;
            weights.resize(
                ranks.end,
                if self.is_by_distance { share / (tied[0] + floor) } else { share },
            );
        }
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        weights
    }

    fn cells(self, offer: &Offer) -> &[f64] {
        if self.is_adjusted { &offer.adjusted } else { &offer.cells }
    }

    /// Appends its error for one cell or, for a category, that of each level's probability.
    fn push_errors(self, offer: &Offer, truth: f64, is_category: bool, errors: &mut Vec<f64>) {
        let terms = self.weights(&offer.distances).into_iter().zip(self.cells(offer));
        if !is_category {
            return errors.push(terms.map(|(weight, cell)| weight * (cell - truth)).sum());
        }
        let mut levels = vec![truth];
        offer.cells.iter().for_each(|cell| levels.extend((!levels.contains(cell)).then_some(cell)));
        let first = errors.len();
        errors.resize(first + levels.len(), 0.0);
        errors[first] = -1.0;
        for (weight, cell) in terms {
            errors[first + levels.iter().position(|level| level == cell).unwrap_or(0)] += weight;
        }
    }
}

/// The mean of some parts.
pub(super) struct Blend(Vec<Part>);

/// What one donor gives to a cell.
#[derive(Clone, Copy)]
pub(super) struct Gift {
    pub donor: usize,
    pub weight: f64,
    /// Its own cell, with as much of its adjustment as the blend takes.
    pub value: f64,
}

impl Blend {
    pub fn of(part: Part) -> Self {
        Self(vec![part])
    }

    /// From the nearest donors of `offer`, in its order. Their weights sum to 1.
    pub fn gifts(&self, offer: &Offer) -> Vec<Gift> {
        let mut sums: Vec<(f64, f64)> = Vec::with_capacity(POOL);
        for part in &self.0 {
            let weights = part.weights(&offer.distances);
            sums.resize(sums.len().max(weights.len()), (0.0, 0.0));
            for ((total, adjusted), weight) in sums.iter_mut().zip(weights) {
                *total += weight;
                *adjusted += if part.is_adjusted { weight } else { 0.0 };
            }
        }
        let gift = |(at, (total, adjusted)): (usize, (f64, f64))| Gift {
            donor: offer.donors[at],
            weight: total / self.0.len() as f64,
            value: offer.cells[at] + adjusted / total * (offer.adjusted[at] - offer.cells[at]),
        };
        sums.into_iter().enumerate().map(gift).collect()
    }

    pub fn mean(&self, offer: &Offer) -> f64 {
        mean(&self.gifts(offer))
    }

    pub fn vote(&self, offer: &Offer) -> f64 {
        vote(&self.gifts(offer))
    }
}

/// Exact if they all agree.
pub(super) fn mean(gifts: &[Gift]) -> f64 {
    let first = gifts.first().map_or(f64::NAN, |gift| gift.value);
    first + gifts.iter().map(|gift| gift.weight * (gift.value - first)).sum::<f64>()
}

/// The value with the most weight. Of equals, that of the nearest donor.
pub(super) fn vote(gifts: &[Gift]) -> f64 {
    let mut totals: Vec<(f64, f64)> = Vec::new();
    for gift in gifts {
        match totals.iter_mut().find(|(value, _)| *value == gift.value) {
            Some((_, total)) => *total += gift.weight,
            None => totals.push((gift.value, gift.weight)),
        }
    }
    totals.into_iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(f64::NAN, |(value, _)| value)
}

/// Ensemble selection (Caruana and others, 2004): adds the part that lowers the squared error most,
/// again and again. Returns the blend and that error. Adjusted parts' errors are multiplied by `optimism`.
pub(super) fn choose_parts(
    offers: &[Offer],
    truths: &[f64],
    is_category: bool,
    optimism: f64,
) -> (Blend, f64) {
    let mut candidates: Vec<(Part, Vec<f64>)> = Vec::new();
    for is_adjusted in [false, true].into_iter().filter(|&adjusts| !(adjusts && is_category)) {
        for (k, is_by_distance) in KS.into_iter().flat_map(|k| [(k, false), (k, true)]) {
            let (part, mut errors) = (Part { k, is_by_distance, is_adjusted }, Vec::new());
            for (offer, &truth) in offers.iter().zip(truths) {
                part.push_errors(offer, truth, is_category, &mut errors);
            }
            errors.iter_mut().filter(|_| is_adjusted).for_each(|error| *error *= optimism);
            candidates.push((part, errors));
        }
    }
    let (mut parts, mut sums, mut loss) = (Vec::new(), vec![0.0; candidates[0].1.len()], 0.0);
    for count in 1..=PARTS {
        let with =
            |errors: &[f64]| sums.iter().zip(errors).map(|(a, b)| (a + b) * (a + b)).sum::<f64>();
        let losses = candidates.iter().map(|candidate| (with(&candidate.1), candidate));
        let Some((least, (part, errors))) = losses.min_by(|a, b| a.0.total_cmp(&b.0)) else {
            break;
        };
        sums.iter_mut().zip(errors).for_each(|(sum, error)| *sum += error);
        parts.push(*part);
        loss = least / (count * count) as f64;
    }
    (Blend(parts), loss)
}
