//! Measure, sort, keep k, add up.

use foldhash::HashMap;

use super::{Measured, Ruler, Step};
use crate::predict::{Neighbourhood, Ties, Voter, add_term};
use crate::value::Value;

pub(crate) struct Calculation<'a> {
    pub ruler: Ruler,
    /// One row after another, and each one's id.
    pub points: &'a [f64],
    pub ids: &'a [u64],
    pub query: &'a [f64],
    pub observer: &'a mut dyn FnMut(Step<'_>),
}

impl Calculation<'_> {
    /// Measures each of `voters` and sorts them. Returns that order, and a neighbourhood for `k`.
    pub fn rank(
        &mut self,
        voters: impl Iterator<Item = Voter>,
        k: usize,
        ties: Ties,
    ) -> (Vec<Measured>, Neighbourhood) {
        let (points, columns) = (self.points, self.query.len());
        let point = |row: usize| &points[row * columns..][..columns];
        let (mut differences, mut scratch, mut rows) = (Vec::new(), Vec::new(), Vec::new());
        for voter in voters {
            let row = self.ids[voter.row];
            self.ruler.subtract(point(voter.row), self.query, &mut differences);
            if !differences.is_empty() {
                (self.observer)(Step::Subtracted { row, differences: &differences });
            }
            let reading = self.ruler.read(point(voter.row), self.query, &mut scratch);
            let measured = Measured { row, key: reading.shown_key, distance: reading.distance };
            (self.observer)(Step::Measured(measured));
            rows.push((measured, Voter { key: reading.key, distance: reading.distance, ..voter }));
        }
        // The sort is stable, so equally near rows stay in the table's order.
        rows.sort_by(|a, b| a.1.key.total_cmp(&b.1.key));
        let (order, voters): (Vec<_>, _) = rows.into_iter().unzip();
        (self.observer)(Step::Sorted(&order));

        let mut near = Neighbourhood { voters };
        near.rank(ties);
        near.voters.truncate(near.nearest(k + 1).len());
        let mut sites = HashMap::default();
        for voter in &mut near.voters {
            let bits: Vec<u64> =
                point(voter.row).iter().map(|cell| (cell + 0.0).to_bits()).collect();
            voter.site = *sites.entry(bits).or_insert(voter.row);
        }
        (order, near)
    }

    /// Adds up the first voters, one for each of `weights`. `class` names a target, unless the
    /// targets are numbers.
    pub fn add_up(
        &mut self,
        order: &[Measured],
        voters: &[Voter],
        weights: &[f64],
        class: impl Fn(f64) -> Option<Value>,
    ) {
        let is_weighted = weights.iter().any(|&weight| weight != 1.0);
        (self.observer)(Step::Chosen { nearest: &order[..weights.len()], is_weighted });
        let (mut total, mut total_weight, mut tally) = (0.0, 0.0, HashMap::default());
        for (&Voter { row, target, distance, .. }, &weight) in voters.iter().zip(weights) {
            let row = self.ids[row];
            if is_weighted {
                (self.observer)(Step::Weighed { row, distance, weight });
            }
            if let Some(class) = &class(target) {
                let votes = tally.entry(target as usize).or_insert(0.0);
                *votes += weight;
                (self.observer)(Step::Voted { row, class, weight, votes: *votes });
            } else {
                (total, total_weight) = add_term((total, total_weight), (target, weight));
                (self.observer)(Step::Added { row, target, weight, total, total_weight });
            }
        }
    }
}
