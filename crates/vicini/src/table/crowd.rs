//! Takes many equal rows together, so that a query does not pay for each.

use crate::predict::Voter;

/// What may be lost when equal rows are taken together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pooling {
    /// Nothing: every row is its own voter.
    None,
    /// Which row is which, among those with the same target.
    ByTarget,
    /// Everything but their targets' mean and variance.
    Moments,
}

/// Many equal rows, summed up.
pub(super) struct Crowd {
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
    fn add(&mut self, voter: &Voter, sign: f64) {
        let (weight, difference) = (sign * voter.weight, voter.target - self.origin);
        self.rows += sign;
        self.weight += weight;
        self.sum += weight * difference;
        self.squares += weight * difference * difference;
    }
}

impl Crowd {
    pub fn new(members: impl Iterator<Item = Voter>, pooling: Pooling) -> Self {
        let mut members: Vec<Voter> = members.collect();
        let rows = members.iter().map(|member| member.row).collect();
        let by_target = pooling == Pooling::ByTarget;
        if by_target {
            members.sort_by(|a, b| a.target.total_cmp(&b.target));
        }
        let pool = |members: &[Voter]| {
            let mut pool = Pool { origin: members[0].target, ..Pool::default() };
            members.iter().for_each(|member| pool.add(member, 1.0));
            pool
        };
        Self {
            rows,
            pools: members.chunk_by(|a, b| !by_target || a.target == b.target).map(pool).collect(),
            by_target,
        }
    }

    pub fn contains(&self, row: usize) -> bool {
        self.rows.binary_search(&row).is_ok()
    }

    /// Appends voters that stand for the crowd, less `own`.
    pub fn voters(&self, site: Voter, own: Option<Voter>, voters: &mut Vec<Voter>) {
        for mut pool in self.pools.iter().copied() {
            if let Some(own) = own.filter(|own| !self.by_target || own.target == pool.origin) {
                pool.add(&own, -1.0);
            }
            let Pool { origin, rows, weight, sum, squares } = pool;
            if rows == 0.0 || weight <= 0.0 {
                continue;
            } else if self.by_target {
                voters.push(Voter { target: origin, rows, weight, ..site });
                continue;
            }
            // Two halves, one deviation either side of the mean, have the same mean and variance.
            let mean = sum / weight;
            let deviation = (squares / weight - mean * mean).max(0.0).sqrt();
            let deviation = if deviation.is_finite() { deviation } else { 0.0 };
            let half = |side: f64| Voter {
                target: origin + mean + side * deviation,
                rows: rows / 2.0,
                weight: weight / 2.0,
                ..site
            };
            voters.extend([half(-1.0), half(1.0)]);
        }
    }
}
