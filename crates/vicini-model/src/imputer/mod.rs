//! Fills in the missing cells of a whole table, from the rows that are most like each.
//!
//! [`Donors`] finds a cell's donors and adjusts their numbers, as it does for a model's queries. A
//! `Plan` for each column says how to match them, and a `Blend` turns them into one value.

mod blend;
mod fill;
mod imputed;
mod options;
mod plan;

use std::fmt;

use vicini_core::rows::sample_rows;
use vicini_core::runtime::Executor;
use vicini_core::{Error, Result, Runtime};

pub use self::imputed::{Filled, Imputed};
pub use self::options::{FillMethod, ImputeOptions};
use self::plan::Plan;
use crate::cache::Cache;
use crate::data::cell::NaValues;
use crate::data::{
    Fillable, Frame, Names, Note, RawTable, ReadOptions, Schema, StoredColumn, Table,
};
use crate::donors::{Donors, Lender, MOST_DONORS};
use crate::query::Converter;

/// The donors hold about this many cells, within these numbers of rows.
const CELLS: usize = 480_000;
const ROWS: (usize, usize) = (2000, 32_000);
/// A column that few rows have gets up to this many donors of its own.
const FEWEST_HOLDERS: usize = 500;

/// Fills in missing cells from similar rows of its training table, which are called *donors*.
#[derive(Clone)]
pub struct Imputer {
    /// It has a field for each of `columns` and of `uses`.
    schema: Schema,
    columns: Vec<StoredColumn>,
    uses: Vec<Use>,
    /// The column that names the rows.
    id: Option<usize>,
    donors: Donors,
    /// For each column, made when it first lacks a cell.
    plans: Cache<usize, Plan>,
    method: FillMethod,
    seed: u64,
    runtime: Runtime,
}

/// What is done with one column.
#[derive(Clone, Copy)]
struct Use {
    is_filled: bool,
    is_feature: bool,
    is_category: bool,
    /// Why it is not filled, unless the user chose that.
    objection: Option<&'static str>,
}

impl Use {
    fn is_needed(self) -> bool {
        self.is_filled || self.is_feature
    }
}

impl Imputer {
    /// Keeps a copy of `table`, whose rows become the donors. They may lack cells themselves.
    pub fn fit(table: &Frame, options: &ImputeOptions, runtime: Runtime) -> Result<Self> {
        Self::fit_with_schema(table, &Schema::of(table), options, runtime)
    }

    /// The same for a table that was read from a file or from raw columns.
    pub fn fit_table(table: &Table, options: &ImputeOptions, runtime: Runtime) -> Result<Self> {
        // A cell that could not be read is not a gap, and must not be written over.
        Error::unless_empty(table.doubts.clone())?;
        Self::fit_with_schema(&table.frame, &table.schema, options, runtime)
    }

    fn fit_with_schema(
        table: &Frame,
        schema: &Schema,
        options: &ImputeOptions,
        runtime: Runtime,
    ) -> Result<Self> {
        if table.row_count() == 0 {
            return Err(Error::NoRows);
        } else if schema.fields.len() != table.columns().len() {
            return Err(Error::parameter("a table's schema", "that of its frame", "another"));
        }
        let known = Names::new(&schema.names, "the table");
        let named = |names: &[String]| -> Result<Vec<&str>> {
            names.iter().map(|name| Ok(schema.names[known.find(name)?].as_str())).collect()
        };
        let ignored = named(&options.ignore)?;
        let to_fill = options.columns.as_deref().map(named).transpose()?;
        let features = options.features.as_deref().map(named).transpose()?;

        let missing = NaValues::new(&schema.missing);
        let (mut fields, mut columns, mut uses, mut id) =
            (Vec::new(), Vec::new(), Vec::new(), None);
        for (at, (column, field)) in table.columns().iter().zip(&schema.fields).enumerate() {
            if ignored.contains(&&*column.name) {
                continue;
            }
            let Fillable { is_id, is_category, objection, is_possible } =
                Fillable::of(table.columns(), at);
            let is_named = |names: &Option<Vec<&str>>| {
                names.as_ref().map(|names| names.contains(&&*column.name))
            };
            let is_chosen = |names| is_named(names).unwrap_or(objection.is_none()) && is_possible;
            let is_filled = is_chosen(&to_fill);
            let objection = objection.filter(|_| !is_filled && is_named(&to_fill) != Some(false));
            id = id.or(is_id.then_some(columns.len()));
            uses.push(Use { is_filled, is_feature: is_chosen(&features), is_category, objection });
            let mut stored = StoredColumn::like(field, column);
            if is_possible {
                stored.values = stored.conform(column, &missing)?.values.into_owned();
            }
            columns.push(stored);
            fields.push(field.clone());
        }
        let lender = |(column, own)| lender(column, own);
        let lenders: Vec<Option<Lender<'_>>> =
            columns.iter().zip(uses.iter().copied()).map(lender).collect();
        let donors = Donors::new(&lenders, donor_rows(&lenders, table.row_count()));
        let (schema, ImputeOptions { method, seed, .. }) =
            (Schema { fields, ..schema.clone() }, options);
        Ok(Self {
            schema,
            columns,
            uses,
            id,
            donors,
            plans: Cache::default(),
            method: *method,
            seed: *seed,
            runtime,
        })
    }

    /// How the training table was written. It has a field for each column that was not ignored.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The columns that it fills, and that lacked a cell in the training table.
    pub fn incomplete_columns(&self) -> Vec<&str> {
        self.incomplete().map(|at| self.columns[at].name.as_str()).collect()
    }

    /// For those of them that have one, the [error](Filled::error) to expect.
    pub fn errors(&self) -> Result<Vec<(&str, f64)>> {
        let (executor, mut errors) = (Executor::new(&self.runtime)?, Vec::new());
        for at in self.incomplete() {
            let plan = self.plans.get(at, || self.plan(at, &executor))?;
            errors.extend(plan.error.map(|error| (self.columns[at].name.as_str(), error)));
        }
        Ok(errors)
    }

    fn incomplete(&self) -> impl Iterator<Item = usize> {
        let lacks_a_cell = |at: usize| self.columns[at].values.iter().any(|cell| cell.is_nan());
        (0..self.columns.len()).filter(move |&at| self.uses[at].is_filled && lacks_a_cell(at))
    }

    /// Each column that it reads from a table with these `names`: the position of its field in
    /// [`Imputer::schema`], and its position in the table.
    pub fn locate(&self, names: &[impl AsRef<str>]) -> Result<Vec<(usize, usize)>> {
        let (names, mut found) = (Names::new(names, "the table"), Vec::new());
        for (at, column) in self.columns.iter().enumerate() {
            match names.find_at(&column.name, at) {
                Err(Error::NoSuchColumn { .. }) if !self.uses[at].is_needed() => {}
                position => found.push((at, position?)),
            }
        }
        Ok(found)
    }

    /// Reads raw columns as the training table was read. Returns the frame to fill, and notes on what
    /// was assumed.
    pub fn convert(&self, raw: &dyn RawTable, options: &ReadOptions) -> Result<(Frame, Vec<Note>)> {
        let is_optional = |column: usize| !self.uses[column].is_needed();
        let located = self.locate(raw.names())?;
        let trained = (&self.schema, &self.columns[..], &self.runtime);
        let mut converter =
            Converter::of_columns(trained, raw, located, &is_optional, options, false);
        converter.push(raw)?;
        Ok((converter.take()?, converter.notes()))
    }
}

fn lender(column: &StoredColumn, own: Use) -> Option<Lender<'_>> {
    own.is_needed().then_some(Lender { values: &column.values, is_category: own.is_category })
}

/// All the rows, or a sample of a long table in which each column is well represented.
fn donor_rows(lenders: &[Option<Lender<'_>>], count: usize) -> Vec<u32> {
    let (all, width) = (Vec::from_iter(0..count as u32), lenders.iter().flatten().count().max(1));
    let mut rows = sample_rows(&all, (CELLS / width).clamp(ROWS.0, ROWS.1));
    let holders = |lender: &Lender<'_>, rows: &[u32]| -> Vec<u32> {
        rows.iter().copied().filter(|&row| !lender.values[row as usize].is_nan()).collect()
    };
    let is_scarce = |lender: &&Lender<'_>| holders(lender, &rows).len() < FEWEST_HOLDERS;
    let scarce: Vec<_> = lenders.iter().flatten().filter(is_scarce).collect();
    let each = (rows.len() / scarce.len().max(1)).clamp(1, FEWEST_HOLDERS);
    rows.extend(scarce.into_iter().flat_map(|lender| sample_rows(&holders(lender, &all), each)));
    rows.sort_unstable();
    rows.dedup();
    sample_rows(&rows, MOST_DONORS)
}

impl fmt::Debug for Imputer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Imputer");
        fields
            .field("donors", &self.donors.rows.len())
            .field("method", &self.method)
            .finish_non_exhaustive()
    }
}
