//! Parquet, with a row group for each batch, or for each row group of queries that came as Parquet.

use std::sync::Arc;
use std::{io, mem};

use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as PhysicalType};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::{KeyValue, RowGroupMetaData};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type as Schema;
use vicini_model::data::RawCell;

use super::destination::Destination;
use super::format::FileFormat;
use super::rows::Rows;
use crate::chunk::Type;
use crate::error::{Error, Result};
use crate::names::make_distinct;
use crate::notes::Notes;
use crate::parquet::{Leaf, Original, Physical, arrow_schema};

/// The metadata that stays true with more columns. Spark's, for one, would hide them.
const KEPT_KEYS: [&str; 2] = ["pandas", "geo"];

type File = SerializedFileWriter<Lent>;

#[derive(Default)]
pub struct Parquet {
    file: Option<File>,
    /// The file that the first columns are copied from, and its next row group.
    original: Option<Arc<Original>>,
    next_group: usize,
    /// For each of those columns that has filled cells, a leaf for each row group.
    refilled: Vec<Option<Vec<Leaf>>>,
    /// The other columns, with their cells for the next row group.
    columns: Vec<(String, Type)>,
    pending: Vec<Leaf>,
    pending_rows: usize,
    /// The rows that have come, pending or not.
    rows: usize,
}

/// The library must own what it writes to, so it is lent the destination for each call.
struct Lent(Destination);

impl io::Write for Lent {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.stream().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.stream().flush()
    }
}

/// The file's first bytes wait in the library's buffer until the first of these calls.
fn lending(
    file: &mut File,
    out: &mut Destination,
    write: impl FnOnce(&mut File) -> Result<(), ParquetError>,
) -> Result<()> {
    mem::swap(&mut file.inner_mut().0, out);
    let written = write(file).map_err(failed).and_then(|()| Ok(file.flush()?));
    mem::swap(&mut file.inner_mut().0, out);
    written
}

fn failed(error: ParquetError) -> Error {
    let cause = match error {
        ParquetError::External(cause) => match cause.downcast::<io::Error>() {
            Ok(error) => return (*error).into(),
            Err(cause) => cause.to_string(),
        },
        error => error.to_string(),
    };
    Error::Encode { format: "Parquet", cause }
}

fn out_of_order() -> Error {
    let cause = "every batch of a Parquet file must be written, in order".into();
    Error::Encode { format: "Parquet", cause }
}

impl FileFormat for Parquet {
    fn start(&mut self, names: &[String], rows: &Rows<'_>) -> Result<()> {
        self.original = rows.original().cloned();
        let own = self.original.as_ref().map(|original| original.metadata.file_metadata());
        let copied = own.map_or(0, |_| rows.own_width());
        for (column, original) in (0..copied).zip(self.original.iter().cycle()) {
            let fills = Some(rows.fills(column)).filter(|fills| !fills.is_empty());
            let leaves = fills.map(|fills| original.refilled(column, fills));
            self.refilled.push(leaves.transpose().map_err(failed)?);
        }
        let mut fields = own.map_or(Vec::new(), |own| own.schema().get_fields().to_vec());
        // A struct's own name is not among those of the columns.
        let own_names = fields.iter().map(|field| field.name().to_owned());
        let mut names: Vec<String> = own_names.chain(names[copied..].iter().cloned()).collect();
        make_distinct(&mut names, &mut Notes::default());
        self.columns = names.drain(fields.len()..).zip(rows.types().split_off(copied)).collect();
        self.pending = self.columns.iter().map(|&(_, kind)| empty(kind)).collect();
        for (name, kind) in &self.columns {
            fields.push(field(name, *kind).map_err(failed)?.into());
        }
        let schema =
            Schema::group_type_builder("schema").with_fields(fields).build().map_err(failed)?;
        let pairs = own.and_then(|own| own.key_value_metadata());
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_page_size_limit(64 << 10)
            .set_key_value_metadata(pairs.map(|pairs| kept_metadata(pairs, &self.columns)))
            .build();
        let nowhere = Lent(Destination::Stream(Box::new(io::sink())));
        self.file = Some(File::new(nowhere, schema.into(), properties.into()).map_err(failed)?);
        Ok(())
    }

    fn write(&mut self, rows: &Rows<'_>, out: &mut Destination) -> Result<()> {
        if self.original.is_some() && rows.rows_before().is_some_and(|before| before != self.rows) {
            return Err(out_of_order());
        }
        let (copied, original) = (rows.width() - self.columns.len(), self.original.clone());
        let groups = original.as_ref().map_or(&[][..], |original| original.metadata.row_groups());
        for record in rows.records() {
            for ((column, (name, _)), leaf) in (copied..).zip(&self.columns).zip(&mut self.pending)
            {
                push(leaf, record.cell(column), name)?;
            }
            self.pending_rows += 1;
            while groups.get(self.next_group).is_some_and(|group| group.num_rows() == 0) {
                self.next_group += 1;
            }
            let group = groups.get(self.next_group);
            if self.pending_rows == group.map_or(rows.count, |group| group.num_rows() as usize) {
                self.write_group(group, out)?;
            }
        }
        self.rows += rows.count;
        Ok(())
    }

    fn finish(&mut self, out: &mut Destination) -> Result<()> {
        match &mut self.file {
            _ if self.pending_rows > 0 => Err(out_of_order()),
            Some(file) => lending(file, out, |file| file.finish().map(drop)),
            None => Ok(()),
        }
    }
}

impl Parquet {
    /// Writes the columns of the original's `group`, if there is one, and then the pending ones.
    fn write_group(
        &mut self,
        group: Option<&RowGroupMetaData>,
        out: &mut Destination,
    ) -> Result<()> {
        let Some(file) = &mut self.file else { return Ok(()) };
        let rows_written = mem::take(&mut self.pending_rows) as u64;
        self.next_group += 1;
        lending(file, out, |file| {
            let mut writer = file.next_row_group()?;
            if let Some((original, group)) = self.original.as_ref().zip(group) {
                for (column, refilled) in group.columns().iter().zip(&self.refilled) {
                    if let Some(leaves) = refilled {
                        let Some(mut column) = writer.next_column()? else { break };
                        leaves[self.next_group - 1].write(column.untyped())?;
                        column.close()?;
                        continue;
                    }
                    let copy = ColumnCloseResult {
                        bytes_written: column.compressed_size() as u64,
                        rows_written,
                        metadata: column.clone(),
                        bloom_filter: None,
                        column_index: None,
                        offset_index: None,
                    };
                    writer.append_column(&original.storage, copy)?;
                }
            }
            for (leaf, &(_, kind)) in self.pending.iter_mut().zip(&self.columns) {
                let Some(mut column) = writer.next_column()? else { break };
                mem::replace(leaf, empty(kind)).write(column.untyped())?;
                column.close()?;
            }
            writer.close().map(drop)
        })
    }
}

fn kept_metadata(pairs: &[KeyValue], added: &[(String, Type)]) -> Vec<KeyValue> {
    let keep = |pair: &KeyValue| match &*pair.key {
        arrow_schema::KEY => Some(KeyValue::new(
            pair.key.clone(),
            arrow_schema::extend(pair.value.as_ref()?, added)?,
        )),
        key => KEPT_KEYS.contains(&key).then(|| pair.clone()),
    };
    pairs.iter().filter_map(keep).collect()
}

fn field(name: &str, kind: Type) -> Result<Schema, ParquetError> {
    let (physical, logical) = match kind {
        Type::Integer => (PhysicalType::INT64, None),
        Type::Number => (PhysicalType::DOUBLE, None),
        Type::Boolean => (PhysicalType::BOOLEAN, None),
        Type::Date => (PhysicalType::INT64, Some(LogicalType::timestamp(false, TimeUnit::MICROS))),
        _ => (PhysicalType::BYTE_ARRAY, Some(LogicalType::String)),
    };
    let field = Schema::primitive_type_builder(name, physical).with_logical_type(logical);
    field.with_repetition(Repetition::OPTIONAL).build()
}

fn empty(kind: Type) -> Leaf {
    Leaf::of(match kind {
        Type::Integer | Type::Date => Physical::Int64(Vec::new()),
        Type::Number => Physical::Double(Vec::new()),
        Type::Boolean => Physical::Boolean(Vec::new()),
        _ => Physical::Bytes(Vec::new()),
    })
}

fn push(leaf: &mut Leaf, cell: RawCell<'_>, name: &str) -> Result<()> {
    match (&mut leaf.values, cell) {
        (_, RawCell::Missing) => {}
        (Physical::Int64(values), RawCell::Integer(number)) => values.push(number),
        (Physical::Int64(values), RawCell::Date(seconds)) => {
            values.push((seconds * 1e6).round() as i64)
        }
        (Physical::Double(values), RawCell::Number(number) | RawCell::Percent(number)) => {
            values.push(number)
        }
        (Physical::Boolean(values), RawCell::Boolean(truth)) => values.push(truth),
        (Physical::Bytes(values), _) => values.push(cell.text().into_owned().into_bytes().into()),
        _ => return Err(Error::MixedColumn { column: name.into(), cell: cell.text().into() }),
    }
    leaf.definitions.push(i16::from(!matches!(cell, RawCell::Missing)));
    Ok(())
}
