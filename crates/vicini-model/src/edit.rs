//! Adding and removing rows.

use std::collections::BTreeSet;
use std::ops::Range;

use vicini_core::rows::Floats;
use vicini_core::{Error, Result, counted, quoted};

use crate::Model;
use crate::data::{Admitted, Conformed, Frame, Note, Repeats, Store};

impl Model {
    /// Adds the rows of `table`, which needs the model's inputs and its targets. They count at once.
    /// The fitted scaling and settings stay as they are.
    ///
    /// Returns the ids of the table's rows, and notes on any that were left out. Nothing changes if
    /// the table is refused, as it is if any of its rows is already in the model.
    pub fn add(&mut self, table: &Frame) -> Result<(Range<u64>, Vec<Note>)> {
        self.add_with(table, Repeats::Refuse)
    }

    /// The same, with a choice of what becomes of the rows that are already in the model.
    pub fn add_with(&mut self, table: &Frame, repeats: Repeats) -> Result<(Range<u64>, Vec<Note>)> {
        let mut notes = Vec::new();
        let (mut admitted, conformed) = self.store.admit(table, &mut notes)?;
        self.check_place(&conformed)?;
        if repeats != Repeats::Keep {
            self.drop_repeats(&mut admitted, &conformed, repeats, &mut notes)?;
        }
        self.other_targets.release();
        let (first, before) = (self.store.ids.len(), self.store.checkpoint());
        let first_id = self.store.next_id;
        let known = Vec::from_iter(self.store.columns.iter().map(|column| column.levels.len()));
        if self.store.lone_vector().is_some() {
            self.index.set_points(Floats::default());
        }
        let added =
            self.store.append(admitted, conformed).and_then(|()| self.index_rows_from(first));
        added.inspect_err(|_| {
            self.store.rewind(&before);
            self.share_points();
        })?;
        let Store { columns, roles, .. } = &self.store;
        let are_amounts =
            |column: usize| columns[column].values[first..].iter().all(|&own| own >= 0.0);
        self.settings.ensemble.clamp.at_zero &= are_amounts(roles.target);
        for (own, &column) in self.settings.other_targets.iter_mut().zip(&roles.targets[1..]) {
            own.ensemble.clamp.at_zero &= are_amounts(column);
        }
        self.measured = Default::default();
        self.change_dependants(|model| model.add_with(table, repeats).map(drop));
        notes.extend(self.new_level_notes(first, &known));
        Ok((first_id..self.store.next_id, notes))
    }

    /// On the categories in the rows from `first` on that tuning did not see. Each column had so many `known` levels.
    fn new_level_notes(&self, first: usize, known: &[usize]) -> Vec<Note> {
        let Store { columns, roles, .. } = &self.store;
        let note = |&column: &usize| {
            let own = Some(&columns[column]).filter(|own| own.levels.len() > known[column])?;
            let new = own.values[first..].iter().filter(|&&level| level >= known[column] as f64);
            let new = BTreeSet::from_iter(new.map(|&level| &own.levels[level as usize]));
            (!new.is_empty()).then(|| {
                Note::new(format!(
                    "{:?} has values that the model was not tuned on: {}; its column weights and any \
                     trend know nothing of them, so tune it again",
                    own.name,
                    quoted(&Vec::from_iter(new))
                ))
            })
        };
        let used = roles.inputs.iter().filter(|at| self.is_tuned() && !roles.unused.contains(at));
        used.filter_map(note).collect()
    }

    fn drop_repeats(
        &self,
        admitted: &mut Admitted<'_>,
        new: &Conformed<'_>,
        repeats: Repeats,
        notes: &mut Vec<Note>,
    ) -> Result<()> {
        let is_live = |row| self.index.is_live(row);
        let found = self.store.find_repeats(admitted, new, &is_live);
        if let Some(&(row, id)) = found.first() {
            if repeats == Repeats::Refuse {
                return Err(Error::RepeatedRows { row, id, count: found.len() });
            }
            admitted.kept.retain(|row| found.binary_search_by_key(row, |&(own, _)| own).is_err());
            let rows = counted(found.len(), "row");
            notes.push(Note::new(format!("left out {rows} that the model already has")));
        }
        notes.extend(self.store.reused_ids_note(new, &admitted.kept, &is_live));
        Ok(())
    }

    /// Gives the index the stored numbers of a lone vector input, and returns whether there is one.
    fn share_points(&mut self) -> bool {
        let vectors = self.store.lone_vector().map(|column| &self.store.columns[column].vectors);
        vectors.map(|vectors| self.index.set_points(vectors.floats().clone())).is_some()
    }

    fn index_rows_from(&mut self, first: usize) -> Result<()> {
        let (rows, are_shared) = (first..self.store.ids.len(), self.share_points());
        if rows.is_empty() {
            return Ok(());
        } else if are_shared {
            self.index.index_new_points()?;
        } else {
            let points = self.encode(&self.store.borrowed(), rows)?;
            self.index.add(&points)?;
        }
        let new = self.store.targets_from(first, self.classes.as_ref());
        // A new class changes the numbers of those that sort after it.
        if new.values.iter().any(|class| class.is_nan()) {
            self.classes = self.store.classes(self.task());
            self.settings.locate_drift(&self.store);
            self.targets = self.store.targets_from(0, self.classes.as_ref());
        } else {
            self.targets.values.extend(new.values);
            self.targets.row_weights.extend(new.row_weights);
        }
        Ok(())
    }

    /// The row ids of the rows that have one of your own `ids`, each spelt as in the table. They are in the
    /// column `by`, or else in the model's column of ids. Fails if no row has one of them.
    pub fn find_rows(&self, ids: &[impl AsRef<str>], by: Option<&str>) -> Result<Vec<u64>> {
        let (store, ids) = (&self.store, Vec::from_iter(ids.iter().map(AsRef::as_ref)));
        let rows = store.find_ids(store.id_column(by)?, &ids, &|row| self.index.is_live(row))?;
        Ok(rows.into_iter().map(|row| store.ids[row]).collect())
    }

    /// Removes the rows with these row ids, at once. Other rows keep their ids.
    ///
    /// Nothing changes if an id is unknown, if fewer than k rows would be left, or if the call is
    /// interrupted.
    pub fn remove(&mut self, ids: &[u64]) -> Result<()> {
        let position = |&id: &u64| {
            let row = self.store.ids.binary_search(&id).ok();
            row.filter(|&row| self.index.is_live(row)).ok_or(Error::NoSuchRow { id })
        };
        let mut rows = ids.iter().map(position).collect::<Result<Vec<_>>>()?;
        rows.sort_unstable();
        rows.dedup();
        // A tuned model makes do with the rows that it has; a k that was asked for is a promise.
        let needed = if self.is_tuned() { 1 } else { self.settings.ensemble.greatest_k() };
        let left = self.row_count() - rows.len();
        if left < needed {
            return Err(Error::TooFewRowsLeft { left, needed });
        }
        // Rebuilding stops searches stepping over the removed rows.
        if self.index.slots() - left > self.index.slots() / 4 {
            match self.without(&rows) {
                Ok(rebuilt) => {
                    *self = rebuilt;
                    return Ok(());
                }
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                // Marking them does as well, if there is no memory for a second model.
                Err(_) => {}
            }
        }
        self.other_targets.release();
        rows.into_iter().for_each(|row| self.index.remove(row));
        self.measured = Default::default();
        self.change_dependants(|model| model.remove(ids));
        Ok(())
    }

    /// A model of the live rows other than `rows`, with the same settings.
    fn without(&self, rows: &[usize]) -> Result<Self> {
        let mut keep: Vec<bool> =
            (0..self.index.slots()).map(|row| self.index.is_live(row)).collect();
        rows.iter().for_each(|&row| keep[row] = false);
        let mut store = self.store.clone();
        store.retain(&keep);
        Self::assemble(store, self.settings.clone(), self.notes.clone(), self.resources.clone())
    }
}
