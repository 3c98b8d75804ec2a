//! The flat columns of a Parquet file, some rows at a time.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;

use parquet::basic::{Compression, ConvertedType, LogicalType, TimeUnit, Type as PhysicalType};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use vicini_model::Note;
use vicini_model::data::cell::to_datetime;
use vicini_model::data::{Cells, Kind};

use super::arrow_schema;
use super::unwind::catching;
use crate::chunk::{Data, Stored, Values};
use crate::error::{Error, Result};
use crate::limits;
use crate::names::make_distinct;
use crate::notes::Notes;

const BATCH_ROWS: usize = 1 << 16;
const BATCH_CELLS: usize = 1 << 21;

pub struct Parquet {
    /// As the file declares it.
    pub row_count: usize,
    rows_read: usize,
    file: Box<dyn FileReader>,
    leaves: Vec<Leaf>,
    next_group: usize,
    /// The current row group: its readers, and the rows that they have left.
    readers: Vec<ColumnReader>,
    rows_left: usize,
}

struct Leaf {
    position: usize,
    meaning: Meaning,
    is_category: bool,
    /// The definition level of a cell that is not null.
    present: i16,
}

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Integer,
    Unsigned,
    /// A number or a duration, to be divided by this.
    Number(f64),
    Boolean,
    Days,
    /// A date, in this many ticks to the second.
    Ticks(f64),
    /// A time of day, in this many ticks to the second. It is read as text, as in a CSV file.
    Time(f64),
    Text,
}

impl Parquet {
    /// Reads `file` if there is one, and otherwise `stream`. Also returns the names of the columns.
    pub fn open(
        file: Option<File>,
        mut stream: Box<dyn Read + Send>,
        notes: &mut Notes,
    ) -> Result<(Vec<String>, Self)> {
        let file: Box<dyn FileReader> = match file {
            Some(file) => Box::new(decode(|| SerializedFileReader::new(file))?),
            None => {
                let mut bytes = Vec::new();
                stream.read_to_end(&mut bytes)?;
                Box::new(decode(|| SerializedFileReader::new(bytes::Bytes::from(bytes)))?)
            }
        };
        let columns = file.metadata().file_metadata().schema_descr().columns();
        limits::COLUMNS.check(columns.len())?;
        let mut chunks = file.metadata().row_groups().iter().flat_map(|group| group.columns());
        if chunks
            .any(|chunk| matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO))
        {
            return Err(Error::Unsupported(
                "Parquet with Brotli or LZO compression, not Snappy, gzip, zstd or LZ4",
            ));
        }
        let pairs = file.metadata().file_metadata().key_value_metadata().into_iter().flatten();
        let encoded = pairs
            .filter(|pair| pair.key == arrow_schema::KEY)
            .find_map(|pair| pair.value.as_deref());
        let arrow_types: HashMap<_, _> =
            encoded.and_then(arrow_schema::read).into_iter().flatten().collect();
        let (mut names, mut leaves) = (Vec::new(), Vec::new());
        for (position, column) in columns.iter().enumerate() {
            let name = column.path().string();
            let arrow = arrow_types.get(&name).copied().unwrap_or_default();
            let meaning = match (meaning(column), arrow.duration) {
                (Some(Meaning::Integer), Some(ticks)) => Meaning::Number(ticks),
                (Some(meaning), _) => meaning,
                (None, _) => {
                    let name = &column.path().parts()[0];
                    notes.add(Note::new(format!(
                        "left out column {name:?}: it holds lists or binary data"
                    )));
                    continue;
                }
            };
            names.push(name);
            leaves.push(Leaf {
                position,
                meaning,
                is_category: arrow.is_category,
                present: column.max_def_level(),
            });
        }
        if names.is_empty() {
            return Err(Error::Empty);
        }
        make_distinct(&mut names, notes);
        let groups = file.metadata().row_groups().iter();
        let row_count =
            groups.fold(0_usize, |rows, group| rows.saturating_add(group.num_rows() as usize));
        Ok((
            names,
            Self {
                row_count,
                rows_read: 0,
                file,
                leaves,
                next_group: 0,
                readers: Vec::new(),
                rows_left: 0,
            },
        ))
    }

    /// Whether the file ends there, and the next rows of the `used` columns.
    pub fn read(&mut self, used: &[usize]) -> Result<(bool, Data)> {
        let mut columns: Vec<Option<Stored>> = self.leaves.iter().map(|_| None).collect();
        used.iter().for_each(|&column| columns[column] = Some(self.leaves[column].empty()));
        let rows = decode(|| {
            while self.rows_left == 0 && self.next_group < self.file.num_row_groups() {
                let group = self.file.get_row_group(self.next_group)?;
                let reader =
                    |&column: &usize| group.get_column_reader(self.leaves[column].position);
                self.readers = used.iter().map(reader).collect::<Result<_, _>>()?;
                self.rows_left = usize::try_from(group.metadata().num_rows())?;
                self.next_group += 1;
            }
            let rows = self.rows_left.min(BATCH_ROWS).min(BATCH_CELLS / used.len().max(1));
            for ((reader, &column), out) in
                self.readers.iter_mut().zip(used).zip(columns.iter_mut().flatten())
            {
                self.leaves[column].read(reader, rows, &mut out.values)?;
            }
            Ok(rows)
        })?;
        for stored in columns.iter().flatten() {
            if let Values::Cells(Cells::Text(texts)) = &stored.values {
                texts
                    .levels()
                    .iter()
                    .try_for_each(|level| limits::CELL_BYTES.check(level.len()))?;
            }
        }
        let data = Data::Stored { columns, rows, rows_before: self.rows_read };
        (self.rows_left, self.rows_read) = (self.rows_left - rows, self.rows_read + rows);
        Ok((rows == 0 || self.rows_read == self.row_count, data))
    }
}

fn decode<T>(read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T> {
    catching("Parquet", || read().map_err(|error| Error::damaged("Parquet", error)))
}

fn meaning(column: &ColumnDescriptor) -> Option<Meaning> {
    if column.max_rep_level() > 0 {
        return None;
    }
    let ticks = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => 1e3,
        TimeUnit::MICROS => 1e6,
        TimeUnit::NANOS => 1e9,
    };
    match column.logical_type_ref() {
        Some(LogicalType::Timestamp(timestamp)) => {
            return Some(Meaning::Ticks(ticks(&timestamp.unit)));
        }
        Some(LogicalType::Time(time)) => return Some(Meaning::Time(ticks(&time.unit))),
        _ => {}
    }
    Some(match (column.converted_type(), column.physical_type()) {
        (ConvertedType::DECIMAL, _) => Meaning::Number(10_f64.powi(column.type_scale())),
        (ConvertedType::DATE, _) => Meaning::Days,
        (ConvertedType::TIMESTAMP_MILLIS, _) => Meaning::Ticks(1e3),
        (ConvertedType::TIMESTAMP_MICROS, _) => Meaning::Ticks(1e6),
        (ConvertedType::UINT_32, _) => Meaning::Unsigned,
        // As text it comes back whole, even past the largest i64.
        (ConvertedType::UINT_64, _) | (_, PhysicalType::BYTE_ARRAY) => Meaning::Text,
        (_, PhysicalType::INT96) => Meaning::Ticks(1e6),
        (_, PhysicalType::INT32 | PhysicalType::INT64) => Meaning::Integer,
        (_, PhysicalType::FLOAT | PhysicalType::DOUBLE) => Meaning::Number(1.0),
        (_, PhysicalType::BOOLEAN) => Meaning::Boolean,
        (_, PhysicalType::FIXED_LEN_BYTE_ARRAY) => return None,
    })
}

/// A cell in one of Parquet's physical types.
enum Physical<'a> {
    Integer(i64),
    Float(f64),
    Bytes(&'a [u8]),
}

impl Leaf {
    fn empty(&self) -> Stored {
        let values = match self.meaning {
            Meaning::Integer | Meaning::Unsigned => Values::Integers(Vec::new()),
            Meaning::Number(_) => Values::Cells(Cells::empty(Kind::Number)),
            Meaning::Boolean => Values::Cells(Cells::empty(Kind::Boolean)),
            Meaning::Days | Meaning::Ticks(_) => Values::Cells(Cells::empty(Kind::Date)),
            Meaning::Time(_) | Meaning::Text => Values::Cells(Cells::empty(Kind::Text)),
        };
        Stored { values, is_category: self.is_category }
    }

    fn read(
        &self,
        reader: &mut ColumnReader,
        rows: usize,
        out: &mut Values,
    ) -> Result<(), ParquetError> {
        use ColumnReader::*;
        match reader {
            BoolColumnReader(reader) => {
                self.copy(reader, rows, out, |&v| Physical::Integer(v.into()))
            }
            Int32ColumnReader(reader) => {
                self.copy(reader, rows, out, |&v| Physical::Integer(v.into()))
            }
            Int64ColumnReader(reader) => self.copy(reader, rows, out, |&v| Physical::Integer(v)),
            Int96ColumnReader(reader) => {
                self.copy(reader, rows, out, |v| Physical::Integer(v.to_micros()))
            }
            FloatColumnReader(reader) => {
                self.copy(reader, rows, out, |&v| Physical::Float(v.into()))
            }
            DoubleColumnReader(reader) => self.copy(reader, rows, out, |&v| Physical::Float(v)),
            ByteArrayColumnReader(reader) => {
                self.copy(reader, rows, out, |v| Physical::Bytes(v.data()))
            }
            FixedLenByteArrayColumnReader(reader) => {
                self.copy(reader, rows, out, |v| Physical::Bytes(v.data()))
            }
        }
    }

    fn copy<T: DataType>(
        &self,
        reader: &mut ColumnReaderImpl<T>,
        rows: usize,
        out: &mut Values,
        raw: impl Fn(&T::T) -> Physical<'_>,
    ) -> Result<(), ParquetError> {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        if reader.read_records(rows, Some(&mut levels), None, &mut values)?.0 != rows {
            return Err(ParquetError::EOF("a column has too few rows".into()));
        }
        // A column that cannot be null has no levels.
        levels.resize(rows, self.present);
        let mut values = values.iter();
        for level in levels {
            let value = if level == self.present { values.next() } else { None };
            self.push(value.map(&raw), out);
        }
        Ok(())
    }

    #[inline]
    fn push(&self, cell: Option<Physical<'_>>, out: &mut Values) {
        match out {
            Values::Integers(values) => values.push(match cell {
                Some(Physical::Integer(value)) if self.meaning == Meaning::Unsigned => {
                    Some((value as u32).into())
                }
                Some(Physical::Integer(value)) => Some(value),
                _ => None,
            }),
            Values::Cells(Cells::Text(texts)) => match (cell, self.meaning) {
                (Some(Physical::Integer(value)), Meaning::Time(ticks)) => {
                    let time =
                        to_datetime(value as f64 / ticks).map(|moment| moment.time().to_string());
                    texts.push(time.as_deref());
                }
                (Some(Physical::Bytes(bytes)), _) => {
                    texts.push(Some(&String::from_utf8_lossy(bytes)))
                }
                (Some(Physical::Integer(value)), _) => {
                    texts.push(Some(&(value as u64).to_string()))
                }
                _ => texts.push(None),
            },
            Values::Cells(Cells::Number(values) | Cells::Boolean(values) | Cells::Date(values)) => {
                let value = match cell {
                    Some(Physical::Integer(value)) => value as f64,
                    Some(Physical::Float(value)) => value,
                    Some(Physical::Bytes([first, rest @ ..])) => {
                        let append = |sum: i128, &byte| (sum << 8) | i128::from(byte);
                        rest.iter().fold((*first as i8).into(), append) as f64
                    }
                    _ => f64::NAN,
                };
                values.push(match self.meaning {
                    Meaning::Number(divisor) | Meaning::Ticks(divisor) => value / divisor,
                    Meaning::Days => value * 86_400.0,
                    _ => value,
                });
            }
            Values::Cells(_) => {}
        }
    }
}
