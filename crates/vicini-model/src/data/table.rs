//! Reads a training table from raw columns, and finds the type of each.

use vicini_core::runtime::Executor;
use vicini_core::{CellFault, Error, Result, Runtime};

use super::cell::{NaValues, Profile};
use super::frame::{Cells, Column, Frame, Texts};
use super::names::Names;
use super::options::{Note, ReadOptions};
use super::raw::{RawCell, RawColumn, RawFrame, RawTable};
use super::sample::Sample;
use super::schema::{Field, Format, Schema};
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
}

impl Table {
    /// Reads the columns at the `used` positions of a table that is all in memory.
    pub fn read(
        raw: &dyn RawTable,
        used: &[usize],
        options: &ReadOptions,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut reader = TableReader::new(raw, true, used, options, runtime)?;
        reader.push(raw)?;
        reader.finish()
    }
}

/// A column while it is read.
enum Growing {
    Parsed(Format, Cells),
    /// The sample could not settle its format, so it is kept as text until the end.
    Deferred(Texts),
}

/// Reads a training table that comes in batches of rows.
pub struct TableReader {
    sample: Sample,
    missing: NaValues,
    runtime: Runtime,
    /// Each with its position in the table.
    columns: Vec<(usize, Growing)>,
    rows: usize,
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
        let (names, dialect) = (first.names().to_vec(), first.dialect());
        let known = Names::new(&names, "the table");
        let text = options.text.iter().map(|name| Ok(names[known.find(name)?].clone()));
        let options = ReadOptions { text: text.collect::<Result<_>>()?, ..options.clone() };
        let missing = NaValues::new(&options.missing);
        let (sample, mut notes) = (Sample::new(first, &|_| true, &options, &missing), Vec::new());
        let start = |&at: &usize| {
            let profile = &sample.profiles[at];
            // Only a text file is too slow to hold as text. Other strings are all seen first.
            let is_open = dialect.encoding.is_none() || profile.is_undecided();
            if !is_whole && profile.has_text && profile.declared.is_none() && is_open {
                return (at, Growing::Deferred(Texts::default()));
            }
            let format = sample.infer(at, &mut notes);
            let cells = Cells::empty(format.kind());
            (at, Growing::Parsed(format, cells))
        };
        let columns = used.iter().map(start).collect();
        let schema = Schema { names, fields: Vec::new(), missing: options.missing, dialect };
        let table = Table { frame: Frame::default(), schema, notes };
        Ok(Self { sample, missing, runtime: runtime.clone(), columns, rows: 0, table })
    }

    /// Appends a batch. An error counts its row from the start of the table.
    pub fn push(&mut self, batch: &dyn RawTable) -> Result<()> {
        let mut jobs = Vec::new();
        for (position, column) in &mut self.columns {
            match column {
                Growing::Parsed(format, cells) => {
                    jobs.push(Job { position: *position, format, cells })
                }
                Growing::Deferred(texts) => batch
                    .column(*position)
                    .cells()
                    .iter()
                    .for_each(|cell| texts.push(Some(&cell.text()))),
            }
        }
        parse_columns(batch, jobs, self.rows, &self.missing, &self.runtime).map_err(as_stray)?;
        self.rows += batch.row_count();
        Ok(())
    }

    /// The table of all the batches.
    pub fn finish(self) -> Result<Table> {
        let Self { mut sample, missing, runtime, columns, mut table, .. } = self;
        for (position, column) in &columns {
            if let Growing::Deferred(texts) = column {
                sample.profiles[*position] = Profile::of(&RawColumn::texts(texts), &missing);
            }
        }
        sample.compare_columns();
        let mut finished = Vec::new();
        for (position, column) in columns {
            let name = table.schema.names[position].clone();
            let (format, cells) = match column {
                Growing::Parsed(format, cells) => (format, cells),
                Growing::Deferred(texts) => {
                    let format = sample.infer(position, &mut table.notes);
                    let mut cells = Cells::empty(format.kind());
                    let raw = RawFrame::from_iter([(&name, RawColumn::texts(&texts))]);
                    let job = Job { position: 0, format: &format, cells: &mut cells };
                    parse_columns(&raw, vec![job], 0, &missing, &runtime).map_err(as_stray)?;
                    (format, cells)
                }
            };
            table.schema.fields.push(Field {
                name: name.clone(),
                format,
                strays: super::Strays::Refused,
            });
            finished.push(Column { name, cells });
        }
        table.notes.extend(sentinel_notes(&finished));
        Ok(Table { frame: Frame::new(finished)?, ..table })
    }
}

/// In a training table it may be the column's type that is wrong, and not the cell.
fn as_stray(error: Error) -> Error {
    match error {
        Error::UnreadableCell { name, row, cell, fault: CellFault::WrongType(what) } => {
            Error::UnreadableCell { name, row, cell, fault: CellFault::Stray(what) }
        }
        error => error,
    }
}

/// One column of a raw table, and the cells to append it to.
pub(crate) struct Job<'a> {
    pub position: usize,
    pub format: &'a Format,
    pub cells: &'a mut Cells,
}

/// Runs the jobs on threads. The error is that of the first faulty cell, however many threads there
/// are, with `first_row` added to its row.
pub(crate) fn parse_columns(
    table: &dyn RawTable,
    jobs: Vec<Job<'_>>,
    first_row: usize,
    missing: &NaValues,
    runtime: &Runtime,
) -> Result<()> {
    let nanos = 10.0 * (jobs.len() * table.row_count()) as f64;
    let faults = Executor::new(runtime)?.map(
        nanos,
        jobs.into_iter(),
        |Job { position, format, cells }| {
            // On this thread's stack, so that two threads do not write to one cache line.
            let mut own = std::mem::replace(cells, Cells::Number(Vec::new()));
            let fault = format.extend(&mut own, &table.column(position), missing).err();
            *cells = own;
            Ok(fault.map(|(row, fault)| (row, position, fault)))
        },
    )?;
    let first = faults.into_iter().flatten().min_by_key(|&(row, position, _)| (row, position));
    let Some((row, position, fault)) = first else { return Ok(()) };
    let cell = RawCell::text(table.column(position).cells()[row]).trim().to_owned();
    let name = table.names()[position].clone();
    Err(Error::UnreadableCell { name, row: first_row + row, cell, fault })
}
