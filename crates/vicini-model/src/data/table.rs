//! Reads a training table from raw columns, and finds the type of each.

use vicini_core::runtime::Executor;
use vicini_core::{CellFault, Error, Result, Runtime, Unreadable};

use super::cell::{Faults, NaValues, Profile};
use super::column::{StoredColumn, UNSEEN};
use super::frame::{Cells, Column, Frame, Kind, Texts};
use super::names::Names;
use super::options::{Note, Options, ReadOptions};
use super::raw::{RawColumn, RawTable};
use super::sample::Sample;
use super::schema::{Field, Format, Schema, Strays};
use super::sentinel::sentinel_notes;

/// A training table that has been read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Table {
    /// The columns that were asked for, in the table's order.
    pub frame: Frame,
    /// How they were written.
    pub schema: Schema,
    /// What was assumed.
    pub notes: Vec<Note>,
    /// The cells that could not be read, and that no option has settled. They are missing in the
    /// frame or, if they read in two ways, their column is text.
    pub doubts: Vec<Unreadable>,
}

impl Table {
    /// Reads the columns at the `used` positions of a table that is all in memory.
    pub fn read(
        raw: &dyn RawTable,
        used: &[usize],
        options: &ReadOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        TableReader::new(raw, true, used, options, runtime)?.read_whole(raw)
    }

    /// The same for the columns that a `fit` uses, with any orders that it gives them.
    pub fn read_for(
        raw: &dyn RawTable,
        fit: &Options,
        options: &ReadOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        let used = fit.used_columns(raw.names())?;
        TableReader::with_order(raw, true, &used, &fit.order, options, runtime)?.read_whole(raw)
    }

    /// The doubts that a fit cannot go on with. A few cells in another unit count as missing in an
    /// input, but in the `target` they would lose their rows.
    pub fn stopping(&self, target: Option<&str>) -> impl Iterator<Item = &Unreadable> {
        let stops = move |doubt: &&Unreadable| {
            doubt.fault != CellFault::OtherUnit || Some(&*doubt.name) == target
        };
        self.doubts.iter().filter(stops)
    }

    /// One error for all those.
    pub fn check(&self, target: Option<&str>) -> Result<()> {
        Error::unless_empty(self.stopping(target).cloned().collect())
    }
}

/// A column while it is read.
enum Growing {
    Parsed(Parsed),
    /// The sample could not settle its format, so it is kept as text until the end.
    Deferred(Texts),
}

/// A column's cells so far, and those that could not be read.
pub(crate) struct Parsed {
    pub format: Format,
    pub cells: Cells,
    pub faults: Faults,
}

impl Parsed {
    pub fn new(format: Format) -> Self {
        Self { cells: Cells::empty(format.kind()), format, faults: Faults::default() }
    }

    pub fn extend(&mut self, column: &RawColumn<'_>, missing: &NaValues) {
        // On this thread's stack, so that two threads do not write to one cache line.
        let mut cells = std::mem::replace(&mut self.cells, Cells::Number(Vec::new()));
        self.faults.rows_before = cells.len();
        self.format.extend(&mut cells, column, missing, &mut self.faults);
        self.cells = cells;
    }

    /// The cells that could not be read, as those of a training column with this name.
    pub fn doubts(&self, name: &str) -> Vec<Unreadable> {
        let mut doubts = self.faults.of_column(name, self.format.unit());
        doubts.iter_mut().for_each(|doubt| doubt.is_training = true);
        doubts
    }
}

/// Appends to each column the one at its position in `table`, on threads.
pub(crate) fn parse_columns(
    table: &dyn RawTable,
    columns: Vec<(usize, &mut Parsed)>,
    missing: &NaValues,
    runtime: &Runtime,
) -> Result<()> {
    let nanos = 10.0 * (columns.len() * table.row_count()) as f64;
    let extend = |(position, column): (usize, &mut Parsed)| {
        column.extend(&table.column(position), missing);
        Ok(())
    };
    Executor::new(runtime)?.map(nanos, columns.into_iter(), extend).map(drop)
}

/// Reads a training table that comes in batches of rows.
pub struct TableReader {
    sample: Sample,
    missing: NaValues,
    runtime: Runtime,
    /// The columns that the user gave an order.
    ordered: Vec<String>,
    /// Each with its position in the table.
    columns: Vec<(usize, Growing)>,
    table: Table,
}

impl TableReader {
    /// Finds the formats from the `first` batch, which must then be pushed like the rest. Only the
    /// columns at the `used` positions are read, so a fault in any other does not matter.
    pub fn new(
        first: &dyn RawTable,
        is_whole: bool,
        used: &[usize],
        options: &ReadOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        Self::with_order(first, is_whole, used, &[], options, runtime)
    }

    /// The same with an [`order`](Options::order) for some columns, whose cells are then never read as numbers.
    pub fn with_order(
        first: &dyn RawTable,
        is_whole: bool,
        used: &[usize],
        order: &[(String, Vec<String>)],
        options: &ReadOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        let (names, dialect) = (first.names().to_vec(), first.dialect());
        let known = Names::new(&names, "the table");
        let find = |given: &[String]| -> Result<Vec<String>> {
            given.iter().map(|name| Ok(names[known.find(name)?].clone())).collect()
        };
        let (text, number) = (find(&options.text)?, find(&options.number)?);
        let ordered = find(&Vec::from_iter(order.iter().map(|(name, _)| name.clone())))?;
        if let Some(name) = number.iter().find(|name| text.contains(name) || ordered.contains(name))
        {
            return Err(Error::parameter(
                "a column",
                "text or numbers",
                format!("both, as {name:?} is"),
            ));
        }
        let options = ReadOptions { text, number, ..options.clone() };
        let missing = NaValues::new(&options.missing);
        let (sample, mut notes) = (Sample::new(first, &|_| true, &options, &missing), Vec::new());
        let start = |&at: &usize| {
            let given = ordered.iter().position(|name| *name == names[at]);
            let is_open =
                !options.text.contains(&names[at]) && !options.number.contains(&names[at]);
            let declared = first.order(at).filter(|_| is_open);
            if let Some(levels) = given.map(|own| &order[own].1[..]).or(declared) {
                return (at, Growing::Parsed(Parsed::new(Format::ordered(levels))));
            }
            let (profile, mut own_notes) = (&sample.profiles[at], Vec::new());
            let format = sample.infer(at, &mut own_notes);
            // Only a text file is too slow to hold as text. Other strings are all seen first.
            let waits = !is_whole
                && profile.declared.is_none()
                && format != Format::Vector
                && profile.has_text
                && (dialect.encoding.is_none() || profile.is_undecided());
            if waits || is_ambiguous(&format, profile) {
                return (at, Growing::Deferred(Texts::default()));
            }
            notes.extend(own_notes);
            (at, Growing::Parsed(Parsed::new(format)))
        };
        let columns = used.iter().map(start).collect();
        let schema = Schema { names, fields: Vec::new(), missing: options.missing, dialect };
        let table = Table { schema, notes, ..Table::default() };
        Ok(Self { sample, missing, runtime: runtime.clone(), ordered, columns, table })
    }

    fn read_whole(mut self, raw: &dyn RawTable) -> Result<Table> {
        self.push(raw)?;
        let table = self.finish()?;
        table.check(None).map(|()| table)
    }

    /// Appends a batch.
    pub fn push(&mut self, batch: &dyn RawTable) -> Result<()> {
        let mut parsed = Vec::new();
        for (position, column) in &mut self.columns {
            match column {
                Growing::Parsed(column) => parsed.push((*position, column)),
                Growing::Deferred(texts) => batch
                    .column(*position)
                    .cells()
                    .iter()
                    .for_each(|cell| texts.push(Some(&cell.text()))),
            }
        }
        parse_columns(batch, parsed, &self.missing, &self.runtime)
    }

    /// The table of all the batches, which may have [doubts](Table::check).
    pub fn finish(self) -> Result<Table> {
        let Self { mut sample, missing, ordered, columns, mut table, .. } = self;
        for (position, column) in &columns {
            if let Growing::Deferred(texts) = column {
                sample.profiles[*position] = Profile::of(&RawColumn::texts(texts), &missing);
            }
        }
        sample.compare_columns();
        let mut finished = Vec::new();
        for (position, column) in columns {
            let name = table.schema.names[position].clone();
            let (Parsed { format, cells, .. }, doubts) = match column {
                Growing::Parsed(column) => {
                    let doubts = column.doubts(&name);
                    (column, doubts)
                }
                Growing::Deferred(texts) => {
                    let parse = |format| {
                        let mut column = Parsed::new(format);
                        column.extend(&RawColumn::texts(&texts), &missing);
                        column
                    };
                    let column = parse(sample.infer(position, &mut table.notes));
                    let doubts = column.doubts(&name);
                    match is_ambiguous(&column.format, &sample.profiles[position]) {
                        true => (parse(Format::of(Kind::Text)), doubts),
                        false => (column, doubts),
                    }
                }
            };
            let has_other_units = doubts.iter().any(|doubt| doubt.fault == CellFault::OtherUnit);
            let strays = Strays::of(sample.is_forced(position), has_other_units);
            for doubt in doubts {
                let is_settled = strays.are_missing(doubt.fault);
                let is_other_unit = doubt.fault == CellFault::OtherUnit;
                table.notes.extend((is_settled || is_other_unit).then(|| doubt.as_missing()));
                table.doubts.extend((!is_settled).then_some(doubt));
            }
            let (mut field, column) =
                (Field { name: name.clone(), format, strays }, Column { name, cells });
            // The parts of a file or of an Arrow table may each have an order of their own.
            if field.format.order().is_some()
                && !ordered.contains(&field.name)
                && StoredColumn::like(&field, &column).conform(&column, &missing)?.contains(&UNSEEN)
            {
                field.format = Format::of(Kind::Text);
                table.notes.push(Note::new(format!(
                    "column {:?} has no one order for all its values, so it is read as plain categories",
                    field.name
                )));
            }
            table.schema.fields.push(field);
            finished.push(column);
        }
        table.notes.extend(sentinel_notes(&finished));
        Ok(Table { frame: Frame::new(finished)?, ..table })
    }
}

/// Whether `format` leaves some of a column's cells with two readings.
fn is_ambiguous(format: &Format, profile: &Profile) -> bool {
    match format {
        Format::Number { decimal: None, .. } => profile.numbers.ambiguous > 0,
        Format::Date { order: None } => profile.dates.ambiguous > 0,
        _ => false,
    }
}
