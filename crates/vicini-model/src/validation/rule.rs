//! Which rows may inform a training row: not itself, its copies, its group or its future.

use std::fmt;

use vicini_core::neighbours::{Condition, Relation};

use super::blocks::{Blocks, Timeline};
use crate::data::Store;

/// Rows that are close in time are taken as dependent within this many stretches of it.
const STRETCHES: usize = 24;

/// Which rows a training row is predicted from, when it stands in for a new one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Validation {
    /// All the others, but for its copies.
    LeaveOneOut,
    /// Those outside its group, by this column.
    ByGroup(String),
    /// Those before its block of time, by this column. Only the later rows are predicted.
    ForwardInTime(String),
}

impl fmt::Display for Validation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LeaveOneOut => formatter.write_str("leave-one-out"),
            Self::ByGroup(column) => write!(formatter, "leaving out each {column}"),
            Self::ForwardInTime(column) => write!(formatter, "forward in time by {column}"),
        }
    }
}

/// The default leaves out only the row itself. Rows with equal values in `copies` or in `groups` do not
/// inform each other.
#[derive(Clone, Copy, Default)]
pub(crate) struct Rule<'a> {
    pub copies: Option<&'a [f64]>,
    pub groups: Option<&'a [f64]>,
    pub blocks: Option<Blocks<'a>>,
}

impl<'a> Rule<'a> {
    pub fn leave_one_out(store: &'a Store) -> Self {
        Self { copies: store.first_copies(), ..Self::default() }
    }

    /// The rule that the user asked for, on these `rows`.
    pub fn of(store: &'a Store, rows: &[u32]) -> Self {
        let values = |column: usize| &store.columns[column].values[..];
        let rule = Self { groups: store.roles.group.map(values), ..Self::leave_one_out(store) };
        store
            .roles
            .time
            .map_or(rule, |column| rule.forward(values(column), rows, store.roles.horizon))
    }

    /// The same, and not from the future. With one time for all the rows there is none.
    pub fn forward(self, times: &'a [f64], rows: &[u32], horizon: Option<f64>) -> Self {
        let timeline = Timeline::of(times, rows);
        Self { blocks: timeline.map(|timeline| Blocks::up_to(times, timeline, horizon)), ..self }
    }

    /// Whether it leaves out more than a row and its copies.
    pub fn has_clusters(&self) -> bool {
        self.groups.is_some() || self.blocks.is_some()
    }

    /// What a row must be to inform each of `rows`, apart from being another: this rule, and the
    /// filters of its `store`.
    pub fn conditions(&self, store: &'a Store, rows: &[u32]) -> Vec<Condition<'a>> {
        let rows = rows.iter().map(|&row| row as usize);
        let mut conditions = store.conditions(&store.borrowed(), rows.clone());
        conditions.extend(self.blocks.map(|blocks| {
            Condition::new(
                Relation::AtMost,
                blocks.times,
                rows.clone().map(|row| blocks.origin(row)),
            )
        }));
        conditions.extend([self.groups, self.copies].into_iter().flatten().map(|keys| {
            Condition::new(Relation::NotSame, keys, rows.clone().map(|row| keys[row]))
        }));
        conditions
    }

    pub fn predicts(&self, row: usize) -> bool {
        self.blocks.as_ref().is_none_or(|blocks| blocks.predicts(row))
    }

    /// For each of `rows`, a number that it shares with those whose errors may go together with its own.
    pub fn clusters(&self, rows: &[u32]) -> Vec<u64> {
        if let (None, Some(Blocks { times, .. })) = (self.groups, self.blocks) {
            let sorted = vicini_core::statistics::sorted(
                rows.iter().map(|&row| times[row as usize]).collect(),
            );
            let rank = |row: u32| sorted.partition_point(|&time| time < times[row as usize]);
            return rows.iter().map(|&row| (rank(row) * STRETCHES / rows.len()) as u64).collect();
        }
        let key =
            |row: u32| self.groups.or(self.copies).map_or(f64::NAN, |keys| keys[row as usize]);
        // No number has the bits of a row's number and a negative NaN.
        let own = |row: u32| u64::MAX - u64::from(row);
        rows.iter()
            .map(|&row| if key(row).is_nan() { own(row) } else { key(row).to_bits() })
            .collect()
    }
}
