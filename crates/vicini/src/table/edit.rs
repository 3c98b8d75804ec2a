//! Adding and removing rows.

use std::borrow::Cow;
use std::ops::Range;

use super::options::{Metric, Note};
use super::store::Store;
use super::votes::Votes;
use super::{Model, features};
use crate::error::{Error, Result};
use crate::frame::Frame;

impl Model {
    /// Adds the rows of `table`, which needs the model's inputs and its target. They count at once.
    /// The fitted scaling and settings stay as they are.
    ///
    /// Returns the ids of the table's rows, and notes on any that were left out. Nothing changes if
    /// the table is refused.
    pub fn add(&mut self, table: &Frame) -> Result<(Range<u64>, Vec<Note>)> {
        let mut notes = Vec::new();
        let (admitted, conformed) = self.store.admit(table, &mut notes)?;
        if self.settings.metric == Metric::Haversine {
            features::check_places(&self.store, &conformed)?;
        }
        let (first, before) = (self.store.ids.len(), self.store.mark());
        let first_id = self.store.next_id;
        let added =
            self.store.append(admitted, conformed).and_then(|()| self.index_rows_from(first));
        added.inspect_err(|_| self.store.rewind(&before))?;
        self.settings.is_amount &=
            self.store.target().values[first..].iter().all(|&target| target >= 0.0);
        self.calibration.take();
        Ok((first_id..self.store.next_id, notes))
    }

    fn index_rows_from(&mut self, first: usize) -> Result<()> {
        let rows = first..self.store.ids.len();
        if rows.is_empty() {
            return Ok(());
        }
        let points = features::encode(
            &self.settings.features,
            &self.store.borrowed(),
            rows,
            &self.space.crew()?,
        )?;
        let new_votes = Votes::from_row(first, &self.store, self.classes.as_ref());
        let has_new_class = new_votes.targets.iter().any(|class| class.is_nan());
        self.space.add(&points, new_votes)?;
        if has_new_class {
            (self.space.votes, self.classes) = Votes::with_classes(&self.store, self.settings.task);
        }
        Ok(())
    }

    /// Removes the rows with these ids, at once. Other rows keep their ids.
    ///
    /// Nothing changes if an id is unknown, or if fewer than k rows would be left.
    pub fn remove(&mut self, ids: &[u64]) -> Result<()> {
        let position = |&id: &u64| {
            let row = self.store.ids.binary_search(&id).ok();
            row.filter(|&row| self.space.is_live(row)).ok_or(Error::NoSuchRow { id })
        };
        let mut rows = ids.iter().map(position).collect::<Result<Vec<_>>>()?;
        rows.sort_unstable();
        rows.dedup();
        // A tuned model makes do with the rows that it has; a k that was asked for is a promise.
        let needed = if self.is_tuned() { 1 } else { self.settings.greatest_k() };
        let left = self.row_count() - rows.len();
        if left < needed {
            return Err(Error::Conflict(format!(
                "that would leave {left} of the model's rows, and it needs {needed}"
            )));
        }
        rows.into_iter().for_each(|row| self.space.remove(row));
        self.calibration.take();
        if self.space.removed_count > self.space.positions() / 4 {
            // The rows are gone either way; rebuilding only stops searches stepping over them.
            let (store, settings, notes) =
                (self.live_store().into_owned(), self.settings.clone(), self.notes.clone());
            if let Ok(rebuilt) = Self::assemble(store, settings, notes, self.resources.clone()) {
                *self = rebuilt;
            }
        }
        Ok(())
    }

    /// The store without any trace of the removed rows.
    pub(super) fn live_store(&self) -> Cow<'_, Store> {
        let mut store = Cow::Borrowed(&self.store);
        if self.space.removed_count > 0 {
            let live: Vec<bool> =
                (0..self.space.positions()).map(|row| self.space.is_live(row)).collect();
            store.to_mut().retain(&live);
        }
        store
    }
}
