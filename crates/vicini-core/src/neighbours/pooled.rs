//! Sums up many duplicate rows at one point, so that a query does not pay for each.

use crate::predict::Neighbourhood;
use crate::query::Neighbour;

/// What may be lost when duplicates are pooled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pooling {
    /// Which row is which, among those with the same target.
    ByTarget,
    /// Everything but their targets' mean and variance.
    Moments,
}

/// A training row, as a pool counts it.
#[derive(Clone, Copy)]
pub(super) struct Observation {
    pub row: usize,
    pub target: f64,
    pub weight: f64,
}

/// The rows at one point.
pub(super) struct Pooled {
    rows: Vec<usize>,
    /// One for each distinct target, or one in all.
    pools: Vec<Pool>,
    by_target: bool,
}

#[derive(Clone, Copy, Default)]
struct Pool {
    /// The sums are of differences from this target.
    origin: f64,
    rows: f64,
    weight: f64,
    sum: f64,
    squares: f64,
}

impl Pool {
    fn add(&mut self, observation: &Observation, sign: f64) {
        let (weight, difference) = (sign * observation.weight, observation.target - self.origin);
        self.rows += sign;
        self.weight += weight;
        self.sum += weight * difference;
        self.squares += weight * difference * difference;
    }
}

impl Pooled {
    pub fn new(mut members: Vec<Observation>, pooling: Pooling) -> Self {
        let rows = members.iter().map(|member| member.row).collect();
        let by_target = pooling == Pooling::ByTarget;
        if by_target {
            members.sort_by(|a, b| a.target.total_cmp(&b.target));
        }
        let pool = |members: &[Observation]| {
            let mut pool = Pool { origin: members[0].target, ..Pool::default() };
            members.iter().for_each(|member| pool.add(member, 1.0));
            pool
        };
        let pools = members.chunk_by(|a, b| !by_target || a.target == b.target).map(pool).collect();
        Self { rows, pools, by_target }
    }

    /// Appends entries that stand for all the rows but `own`, and returns how many rows that is.
    pub fn push_to(
        &self,
        near: &mut Neighbourhood,
        at: Neighbour,
        own: Option<Observation>,
    ) -> f64 {
        let own = own.filter(|own| self.rows.binary_search(&own.row).is_ok());
        let mut total = 0.0;
        for mut pool in self.pools.iter().copied() {
            if let Some(own) = own.filter(|own| !self.by_target || own.target == pool.origin) {
                pool.add(&own, -1.0);
            }
            let Pool { origin, rows, weight, sum, squares } = pool;
            if rows == 0.0 || weight <= 0.0 {
                continue;
            }
            total += rows;
            if self.by_target {
                near.push(at, at.row, origin, weight);
                continue;
            }
            // Two halves, one deviation either side of the mean, have the same mean and variance.
            let mean = sum / weight;
            let deviation = (squares / weight - mean * mean).max(0.0).sqrt();
            let deviation = if deviation.is_finite() { deviation } else { 0.0 };
            for side in [-1.0, 1.0] {
                near.push(at, at.row, origin + mean + side * deviation, weight / 2.0);
            }
        }
        total
    }
}
