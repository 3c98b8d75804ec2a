//! Parquet, with a row group for each batch.

use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::data_type::{BoolType, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type as Schema;
use vicini_model::data::RawCell;

use super::destination::Destination;
use super::format::FileFormat;
use super::rows::Rows;
use crate::batch::Type;
use crate::error::{Error, Result};
use crate::names::make_distinct;
use crate::notes::Notes;
use crate::parquet::arrow_schema;
use crate::unwind::catching;

/// The metadata that stays true with more columns. Spark's, for one, would hide them.
const KEPT_KEYS: [&str; 2] = ["pandas", "geo"];

#[derive(Default)]
pub struct Parquet {
    /// It writes to a buffer, which is emptied after each row group.
    file: Option<SerializedFileWriter<Vec<u8>>>,
    /// The number of the first columns that are copied as a Parquet file stored them.
    copied: usize,
    /// The others.
    columns: Vec<(String, Type)>,
}

fn failed(error: ParquetError) -> Error {
    Error::Encode { format: "Parquet", cause: error.to_string() }
}

impl FileFormat for Parquet {
    fn start(&mut self, names: &[String], rows: &Rows<'_>) -> Result<()> {
        let own = rows.parquet_schema().cloned().unwrap_or_default();
        self.copied = rows.parquet_schema().map_or(0, |_| rows.own_width());
        // A struct's own name is not among those of the columns.
        let own_names = own.fields.iter().map(|field| field.name().to_owned());
        let mut names: Vec<String> =
            own_names.chain(names[self.copied..].iter().cloned()).collect();
        make_distinct(&mut names, &mut Notes::default());
        let types = rows.types().split_off(self.copied);
        self.columns = names.drain(own.fields.len()..).zip(types).collect();
        let added = self.columns.iter().map(|(name, kind)| field(name, *kind).map(Arc::new));
        let fields = own.fields.into_iter().map(Ok).chain(added);
        let fields = fields.collect::<Result<_, _>>().map_err(failed)?;
        let metadata = own.metadata.into_iter().filter_map(|pair| match &*pair.key {
            arrow_schema::KEY => {
                let extended = arrow_schema::extend(pair.value.as_deref()?, &self.columns)?;
                Some(KeyValue::new(pair.key, extended))
            }
            key => KEPT_KEYS.contains(&key).then_some(pair),
        });
        let metadata = Some(Vec::from_iter(metadata)).filter(|pairs| !pairs.is_empty());
        let schema =
            Schema::group_type_builder("schema").with_fields(fields).build().map_err(failed)?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
        let properties = properties.set_dictionary_page_size_limit(64 << 10);
        let properties = properties.set_key_value_metadata(metadata).build();
        let file = SerializedFileWriter::new(Vec::new(), schema.into(), properties.into());
        self.file = Some(file.map_err(failed)?);
        Ok(())
    }

    fn write(&mut self, rows: &Rows<'_>, out: &mut Destination) -> Result<()> {
        let Some(file) = self.file.as_mut().filter(|_| rows.count > 0) else { return Ok(()) };
        let mut group = file.next_row_group().map_err(failed)?;
        for column in 0..self.copied {
            let Some(mut writer) = group.next_column().map_err(failed)? else { break };
            for leaf in rows.leaves(column) {
                // Levels that a damaged file gave can make the library panic.
                catching("Parquet", || leaf.write(writer.untyped()).map_err(failed))?;
            }
            writer.close().map_err(failed)?;
        }
        for (column, (name, kind)) in (self.copied..).zip(&self.columns) {
            let Some(writer) = group.next_column().map_err(failed)? else { break };
            let values = rows.records().map(|record| record.cell(column));
            match kind {
                Type::Integer | Type::Date => {
                    put::<Int64Type>(writer, name, values, |value| match value {
                        RawCell::Integer(number) => Some(number),
                        RawCell::Date(seconds) => Some((seconds * 1e6).round() as i64),
                        _ => None,
                    })
                }
                Type::Number => put::<DoubleType>(writer, name, values, |value| {
                    if let RawCell::Number(number) | RawCell::Percent(number) = value {
                        Some(number)
                    } else {
                        None
                    }
                }),
                Type::Boolean => put::<BoolType>(writer, name, values, |value| {
                    if let RawCell::Boolean(truth) = value { Some(truth) } else { None }
                }),
                _ => put::<ByteArrayType>(writer, name, values, |value| {
                    Some(value.text().into_owned().into_bytes().into())
                }),
            }?;
        }
        group.close().map_err(failed)?;
        send(file, out)
    }

    fn finish(&mut self, out: &mut Destination) -> Result<()> {
        let Some(file) = &mut self.file else { return Ok(()) };
        file.finish().map_err(failed)?;
        send(file, out)
    }
}

fn send(file: &mut SerializedFileWriter<Vec<u8>>, out: &mut Destination) -> Result<()> {
    file.flush()?;
    Ok(out.stream().write_all(&std::mem::take(file.inner_mut()))?)
}

fn field(name: &str, kind: Type) -> Result<Schema, ParquetError> {
    let (physical, logical) = match kind {
        Type::Integer => (Physical::INT64, None),
        Type::Number => (Physical::DOUBLE, None),
        Type::Boolean => (Physical::BOOLEAN, None),
        Type::Date => (Physical::INT64, Some(LogicalType::timestamp(false, TimeUnit::MICROS))),
        _ => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
    };
    let field = Schema::primitive_type_builder(name, physical).with_logical_type(logical);
    field.with_repetition(Repetition::OPTIONAL).build()
}

fn put<'a, T: DataType>(
    mut writer: SerializedColumnWriter<'_>,
    name: &str,
    values: impl Iterator<Item = RawCell<'a>>,
    encode: impl Fn(RawCell<'a>) -> Option<T::T>,
) -> Result<()> {
    let (mut levels, mut present) = (Vec::new(), Vec::new());
    for value in values {
        let is_present = !matches!(value, RawCell::Missing);
        levels.push(i16::from(is_present));
        if is_present {
            let mixed = || Error::MixedColumn { column: name.into(), cell: value.text().into() };
            present.push(encode(value).ok_or_else(mixed)?);
        }
    }
    writer.typed::<T>().write_batch(&present, Some(&levels), None).map_err(failed)?;
    writer.close().map_err(failed)
}
