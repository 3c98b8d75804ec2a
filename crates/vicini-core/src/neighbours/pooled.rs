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

/// Some or all of the rows at one point.
pub(super) struct Pooled {
    rows: Vec<usize>,
    /// One for each distinct target, or one in all.
    pools: Vec<Pool>,
    by_target: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Pool {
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

    fn join(self, other: &Self) -> Self {
        let shift = other.origin - self.origin;
        Self {
            origin: self.origin,
            rows: self.rows + other.rows,
            weight: self.weight + other.weight,
            sum: self.sum + (other.sum + other.weight * shift),
            squares: self.squares
                + (other.squares + shift * (2.0 * other.sum + other.weight * shift)),
        }
    }
}

impl Pooled {
    pub fn new(mut members: Vec<Observation>, pooling: Pooling) -> Self {
        let mut rows: Vec<usize> = members.iter().map(|member| member.row).collect();
        rows.sort_unstable();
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

    /// Its pools, without the row `own`.
    pub fn without(&self, own: Option<Observation>) -> impl Iterator<Item = Pool> {
        let own = own.filter(|own| self.rows.binary_search(&own.row).is_ok());
        self.pools.iter().copied().map(move |mut pool| {
            if let Some(own) = own.filter(|own| !self.by_target || own.target == pool.origin) {
                pool.add(&own, -1.0);
            }
            pool
        })
    }
}

impl Pooling {
    /// Appends entries that stand for the rows of `pools`, which all lie at `point`, and returns how
    /// many rows that is.
    pub fn push(
        self,
        pools: &mut Vec<Pool>,
        near: &mut Neighbourhood,
        at: Neighbour,
        point: usize,
    ) -> f64 {
        let (by_target, mut total) = (self == Self::ByTarget, 0.0);
        pools.retain(|pool| pool.rows > 0.0 && pool.weight > 0.0);
        if by_target {
            pools.sort_by(|a, b| a.origin.total_cmp(&b.origin));
        }
        for alike in pools.chunk_by(|a, b| !by_target || a.origin == b.origin) {
            let Pool { origin, rows, weight, sum, squares } =
                alike[1..].iter().fold(alike[0], Pool::join);
            total += rows;
            if by_target {
                near.push(at, point, origin, weight);
                continue;
            }
            // Two halves, one deviation either side of the mean, have the same mean and variance.
            let mean = sum / weight;
            let deviation = (squares / weight - mean * mean).max(0.0).sqrt();
            let deviation = if deviation.is_finite() { deviation } else { 0.0 };
            for side in [-1.0, 1.0] {
                near.push(at, point, origin + mean + side * deviation, weight / 2.0);
            }
        }
        pools.clear();
        total
    }
}
