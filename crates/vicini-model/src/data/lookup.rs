//! Finds stored rows by their cells: those with some ids, and those that new rows repeat.
//!
//! It keeps no index. One pass over one column leaves few rows to look at, and takes about a
//! nanosecond for each row.

use std::hash::{BuildHasher, Hasher};

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use vicini_core::{Error, Result, counted, excerpt, named};

use super::column::ConformedColumn;
use super::frame::{Column, Kind};
use super::ids::is_named_id;
use super::names::Names;
use super::options::Note;
use super::raw::{RawCell, RawColumn};
use super::store::{Admitted, Conformed, Store};
use super::table::Parsed;

named! {
    /// What becomes of a new row that is already in the model: one that equals a training row in its
    /// inputs, its target, and whichever of the id, group and time columns it has.
    #[derive(Default)]
    pub enum Repeats as "the treatment of repeats" {
        /// No row is added.
        #[default]
        Refuse = "refuse",
        /// It is left out, and the others are added.
        Skip = "skip",
        /// It is added again, and so votes twice.
        Keep = "keep",
    }
}

/// A Bloom filter with one hash function.
struct Sieve(Vec<u64>);

impl Sieve {
    fn of(keys: impl ExactSizeIterator<Item = u64>) -> Self {
        let mut sieve = Self(vec![0; keys.len().clamp(256, 1 << 26).next_power_of_two()]);
        for key in keys {
            let (word, bit) = sieve.place(key);
            sieve.0[word] |= bit;
        }
        sieve
    }

    #[inline]
    fn place(&self, key: u64) -> (usize, u64) {
        let hash = (key ^ key >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        ((hash >> 32) as usize & (self.0.len() - 1), 1 << (hash >> 58))
    }

    #[inline]
    fn may_hold(&self, key: u64) -> bool {
        let (word, bit) = self.place(key);
        self.0[word] & bit != 0
    }
}

/// Equal for equal cells, and for missing ones.
#[inline]
fn key(value: f64) -> u64 {
    if value.is_nan() { 1 } else { (value + 0.0).to_bits() }
}

/// Vectors are compared as `f32`, since text gives those back as slightly other `f64`.
fn component_key(value: f64) -> u64 {
    key(f64::from(value as f32))
}

/// A cell's key or, for a vector, that of its first number.
#[inline]
fn leading_key(column: &ConformedColumn<'_>, row: usize) -> u64 {
    match column.vector(row) {
        Some(vector) => vector.iter().next().map_or(0, component_key),
        None => key(column[row]),
    }
}

fn fingerprint(table: &Conformed<'_>, columns: &[usize], row: usize) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    for column in columns.iter().map(|&column| &table[column]) {
        match column.vector(row) {
            Some(vector) => vector.iter().for_each(|value| hasher.write_u64(component_key(value))),
            None => hasher.write_u64(key(column[row])),
        }
    }
    hasher.finish()
}

/// Whether a stored row has not been removed.
type IsLive<'a> = &'a dyn Fn(usize) -> bool;

impl Store {
    /// Each admitted row that equals a stored one, with that one's id.
    pub fn find_repeats(
        &self,
        admitted: &Admitted<'_>,
        new: &Conformed<'_>,
        is_live: IsLive<'_>,
    ) -> Vec<(usize, u64)> {
        let is_compared =
            |&column: &usize| admitted.has(column) && Some(column) != self.roles.weight;
        let mut compared: Vec<usize> = (0..self.columns.len()).filter(is_compared).collect();
        // Those that are likely to tell most rows apart come first.
        compared.sort_by_key(|column| {
            let (kind, roles) = (self.columns[*column].kind, &self.roles);
            (!roles.labels.contains(column), kind != Kind::Number, *column != roles.target)
        });
        let (stored, mut candidates) = (self.borrowed(), None::<Vec<usize>>);
        for &column in &compared {
            let sieve = Sieve::of(admitted.kept.iter().map(|&row| leading_key(&new[column], row)));
            let passes = |&row: &usize| sieve.may_hold(leading_key(&stored[column], row));
            match &mut candidates {
                Some(candidates) => candidates.retain(passes),
                None => candidates = Some((0..self.ids.len()).filter(passes).collect()),
            }
        }
        // In reverse, so that the first of several equal rows is the one that stays.
        let candidates = candidates.into_iter().flatten().rev().filter(|&row| is_live(row));
        let known: HashMap<u64, u64> =
            candidates.map(|row| (fingerprint(&stored, &compared, row), self.ids[row])).collect();
        let repeat = |&row: &usize| Some((row, *known.get(&fingerprint(new, &compared, row))?));
        admitted.kept.iter().filter(|_| !known.is_empty()).filter_map(repeat).collect()
    }

    /// For new `rows` with an id that is taken, as a corrected row has.
    pub fn reused_ids_note(
        &self,
        new: &Conformed<'_>,
        rows: &[usize],
        is_live: IsLive<'_>,
    ) -> Option<Note> {
        let column = self.id_column(None).ok()?;
        let name = &self.columns[column].name;
        // A saved index starts again in each file, and an entity has many rows.
        let is_own_id = self.options.id.is_some() || is_named_id(name);
        if !is_own_id || self.roles.entities.contains(&vec![column]) {
            return None;
        }
        let ids: Vec<f64> = rows.iter().map(|&row| new[column][row]).collect();
        let (_, is_taken) = self.rows_holding(column, &ids, is_live);
        let count = is_taken.into_iter().filter(|&is_taken| is_taken).count();
        (count > 0).then(|| {
            Note::new(format!(
                "added {} whose {name:?} the model already has, with other cells; to correct a row, remove it first",
                counted(count, "row")
            ))
        })
    }

    /// The column with this name, or else the one that names the rows.
    pub fn id_column(&self, name: Option<&str>) -> Result<usize> {
        let names = Names::new(self.columns.iter().map(|column| &column.name), "the model");
        if let Some(name) = name.or(self.options.id.as_deref()) {
            let column = names.find(name)?;
            return self.single_values(column).map(|_| column);
        }
        let mut labels = self.roles.labels.clone();
        if labels.len() > 1 {
            labels.retain(|&column| !self.roles.entities.contains(&vec![column]));
        }
        let name = |&column: &usize| self.columns[column].name.clone();
        match labels[..] {
            [column] => Ok(column),
            _ => {
                Err(Error::NoIdColumn { candidates: self.roles.labels.iter().map(name).collect() })
            }
        }
    }

    /// The positions of the rows that have one of `ids` in a column, each spelt as in a table.
    pub fn find_ids(&self, column: usize, ids: &[&str], is_live: IsLive<'_>) -> Result<Vec<usize>> {
        let (stored, missing) = (&self.columns[column], self.missing());
        let mut parsed = Parsed::new(self.schema.fields[column].format.clone());
        parsed
            .extend(&RawColumn::Cells(ids.iter().map(|id| RawCell::Text(id)).collect()), &missing);
        let given = Column { name: stored.name.clone(), cells: parsed.cells };
        let (rows, is_found) =
            self.rows_holding(column, &stored.conform(&given, &missing)?, is_live);
        let unknown = ids.iter().zip(is_found).filter(|(_, is_found)| !is_found);
        let ids: Vec<String> = unknown.map(|(id, _)| excerpt(id)).collect();
        if ids.is_empty() { Ok(rows) } else { Err(Error::NoSuchId { name: given.name, ids }) }
    }

    /// The rows that have one of `values` in a column, and whether any row has each.
    fn rows_holding(
        &self,
        column: usize,
        values: &[f64],
        is_live: IsLive<'_>,
    ) -> (Vec<usize>, Vec<bool>) {
        let present = values.iter().filter(|value| !value.is_nan());
        let wanted: HashSet<u64> = present.map(|&value| key(value)).collect();
        let (sieve, cells) = (Sieve::of(wanted.iter().copied()), &self.columns[column].values);
        let holds = |&row: &usize| {
            sieve.may_hold(key(cells[row])) && wanted.contains(&key(cells[row])) && is_live(row)
        };
        let rows: Vec<usize> = (0..cells.len()).filter(holds).collect();
        let found: HashSet<u64> = rows.iter().map(|&row| key(cells[row])).collect();
        (rows, values.iter().map(|&value| found.contains(&key(value))).collect())
    }
}
