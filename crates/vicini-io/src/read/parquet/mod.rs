//! A Parquet file, some rows at a time. Each leaf of its schema is a column.

mod column;
mod meaning;
mod order;

use std::sync::Arc;

use parquet::basic::Compression;
use parquet::column::reader::ColumnReader;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use vicini_model::data::Cells;

use self::column::{Column, Path, add_paths};
use self::meaning::Meaning;
use super::input::Input;
use super::lists;
use super::rows::Rows;
use super::unwind::catching;
use crate::chunk::{Data, Stored, Values};
use crate::error::{Error, Result};
use crate::grid::Declared;
use crate::limits;
use crate::names::make_distinct;
use crate::notes::Notes;
use crate::parquet::{Leaf, Original, Physical, Storage, arrow_schema};
use crate::place::Place;

const BATCH_ROWS: usize = 1 << 16;
/// Each element of a list counts as a value.
const BATCH_VALUES: usize = 1 << 21;

struct Parquet {
    storage: Storage,
    file: SerializedFileReader<Storage>,
    names: Vec<String>,
    columns: Vec<Arc<Column>>,
    is_training: bool,
    /// As the file declares it.
    row_count: usize,
    rows_read: usize,
    next_group: usize,
    /// The current row group: its readers, the rows that they have left, and how many to read at once.
    readers: Vec<ColumnReader>,
    rows_left: usize,
    batch_rows: usize,
}

pub fn open(input: Input, is_training: bool, notes: &mut Notes) -> Result<Box<dyn Rows>> {
    let storage = match input {
        Input::File(file) => Storage::File(file.into()),
        stream => Storage::Memory(stream.hold(&limits::HELD_BYTES)?.into()),
    };
    let file = decode(|| SerializedFileReader::new(storage.clone()))?;
    let mut chunks = file.metadata().row_groups().iter().flat_map(|group| group.columns());
    if chunks.any(|chunk| matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO))
    {
        return Err(Error::Unsupported(
            "Parquet with Brotli or LZO compression, not Snappy, gzip, zstd or LZ4",
        ));
    }
    limits::COLUMNS.check(file.metadata().file_metadata().schema_descr().num_columns())?;
    let columns = decode(|| columns(&file))?;
    let mut names: Vec<String> = columns.iter().map(|column| column.path.name.clone()).collect();
    if names.is_empty() {
        return Err(Error::Empty);
    }
    make_distinct(&mut names, notes);
    let groups = file.metadata().row_groups().iter();
    let row_count =
        groups.fold(0_usize, |rows, group| rows.saturating_add(group.num_rows() as usize));
    Ok(Box::new(Parquet {
        storage,
        file,
        names,
        columns,
        is_training,
        row_count,
        rows_read: 0,
        next_group: 0,
        readers: Vec::new(),
        rows_left: 0,
        batch_rows: 0,
    }))
}

fn decode<T>(read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T> {
    catching("Parquet", || read().map_err(|error| Error::damaged("Parquet", error)))
}

fn columns(file: &dyn FileReader) -> Result<Vec<Arc<Column>>, ParquetError> {
    let metadata = file.metadata().file_metadata();
    let (leaves, mut paths) = (metadata.schema_descr().columns(), Vec::new());
    add_paths(metadata.schema(), &Path::default(), false, &mut paths);
    let mut pairs = metadata.key_value_metadata().into_iter().flatten();
    let arrow_types = (pairs.find(|pair| pair.key == arrow_schema::KEY))
        .and_then(|pair| arrow_schema::read(pair.value.as_deref()?))
        .filter(|types| types.len() == leaves.len())
        .unwrap_or_default();
    let column = |(position, (leaf, path)): (usize, (&Arc<_>, Path))| {
        let arrow = arrow_types.get(position).copied().unwrap_or_default();
        let meaning = Meaning::of(leaf, arrow);
        // Parquet does not keep the order of a dictionary of numbers, so they get their own.
        let is_category = arrow.is_category && !(arrow.is_ordered && meaning.is_number());
        let declared = if is_category { Declared::Categories } else { Declared::Nothing };
        let has_order = arrow.is_ordered && meaning == Meaning::Bytes && path.lists.is_empty();
        let order = if has_order { order::read(file, position)?.map(Arc::from) } else { None };
        let mut column = Column { path, meaning, declared, order };
        if !column.path.lists.is_empty() {
            let is_vector = holds_vectors(file, position, &column)?;
            column.declared = if is_vector { Declared::Nothing } else { Declared::Lists };
        }
        Ok(Arc::new(column))
    };
    leaves.iter().zip(paths).enumerate().map(column).collect()
}

/// Whether a column of lists holds numbers, and as many in each. It reads on only while the count of
/// values in the metadata leaves that open.
fn holds_vectors(
    file: &dyn FileReader,
    position: usize,
    column: &Column,
) -> Result<bool, ParquetError> {
    const STEP_ROWS: usize = 256;
    if column.path.lists.len() > 1 || !column.meaning.is_number() {
        return Ok(false);
    }
    let mut width = None;
    for at in 0..file.num_row_groups() {
        let group = file.get_row_group(at)?;
        let rows = usize::try_from(group.metadata().num_rows())?;
        let values = usize::try_from(group.metadata().column(position).num_values())?;
        let mut reader = group.get_column_reader(position)?;
        for start in (0..rows).step_by(STEP_ROWS) {
            let leaf = Leaf::read(&mut reader, STEP_ROWS.min(rows - start))?;
            if column.lengths(&leaf).any(|length| *width.get_or_insert(length) != length) {
                return Ok(false);
            } else if width.and_then(|width| width.checked_mul(rows)) == Some(values) {
                break;
            }
        }
    }
    Ok(width.is_some())
}

impl Parquet {
    /// The number of the next rows, and those rows of the `used` columns.
    fn next_leaves(&mut self, used: &[usize]) -> Result<(usize, Vec<Leaf>), ParquetError> {
        while self.rows_left == 0 && self.next_group < self.file.num_row_groups() {
            let group = self.file.get_row_group(self.next_group)?;
            let readers = used.iter().map(|&column| group.get_column_reader(column));
            self.readers = readers.collect::<Result<_, _>>()?;
            self.rows_left = usize::try_from(group.metadata().num_rows())?;
            let values = used.iter().map(|&at| group.metadata().column(at).num_values() as usize);
            let row_values = values.fold(0, usize::saturating_add) / self.rows_left.max(1);
            self.batch_rows =
                (BATCH_VALUES / row_values.max(used.len()).max(1)).clamp(1, BATCH_ROWS);
            self.next_group += 1;
        }
        let rows = self.rows_left.min(self.batch_rows);
        self.rows_left -= rows;
        let leaves = self.readers.iter_mut().map(|reader| Leaf::read(reader, rows));
        Ok((rows, leaves.collect::<Result<_, _>>()?))
    }

    fn convert(&self, column: usize, leaf: Leaf) -> Result<Stored> {
        let stored = self.columns[column].convert(leaf).map_err(|(row, fault)| {
            let place = Some(Place::Row((self.rows_read + row) as u64 + 1));
            let cells =
                vec![vicini_core::Unreadable::one(&self.names[column], row, "[...]", fault)];
            Error::Model { error: vicini_core::Error::UnreadableCells(cells), place }
        })?;
        if let Values::Cells(Cells::Text(texts)) = &stored.values {
            texts.levels().iter().try_for_each(|level| limits::CELL_BYTES.check(level.len()))?;
        }
        Ok(stored)
    }
}

impl Rows for Parquet {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn declared_rows(&self) -> usize {
        self.row_count
    }

    fn original(&self) -> Option<Original> {
        Some(Original { storage: self.storage.clone(), metadata: self.file.metadata().clone() })
    }

    fn read(&mut self, used: &[usize], notes: &mut Notes) -> Result<(bool, Data)> {
        let (rows, leaves) = decode(|| self.next_leaves(used))?;
        let (mut leaves, rows_before) = (leaves.into_iter(), self.rows_read);
        let mut columns: Vec<Option<Stored>> = self.columns.iter().map(|_| None).collect();
        for &column in used {
            // A file with no row groups has no readers.
            let leaf = leaves.next().unwrap_or(Leaf::of(Physical::Boolean(Vec::new())));
            columns[column] = Some(catching("Parquet", || self.convert(column, leaf))?);
            let is_lists = self.columns[column].declared == Declared::Lists;
            if is_lists && rows_before == 0 && self.is_training {
                notes.add(lists::note(&self.names[column]));
            }
        }
        self.rows_read += rows;
        let is_last = rows == 0 || self.rows_read == self.row_count;
        Ok((is_last, Data::Stored { columns, rows, rows_before }))
    }
}
