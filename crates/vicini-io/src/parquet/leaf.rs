//! Some rows of one leaf of a Parquet schema, as the file stores them.

use parquet::column::reader::ColumnReader;
use parquet::column::writer::ColumnWriter;
use parquet::data_type::{ByteArray, FixedLenByteArray, Int96};
use parquet::errors::{ParquetError, Result};

pub struct Leaf {
    /// For each entry, how many of its optional and repeated ancestors are present. Empty if it has none.
    pub definitions: Vec<i16>,
    /// For each entry, the depth of the list that it continues, or 0 to start a row. Empty outside lists.
    pub repetitions: Vec<i16>,
    /// Those of the entries that are not null.
    pub values: Physical,
}

/// A value of any physical type.
#[derive(Clone, Copy)]
pub enum Scalar<'a> {
    Integer(i64),
    Float(f64),
    Bytes(&'a [u8]),
    /// The timestamp of Hive and Spark.
    Int96(&'a Int96),
}

macro_rules! physical_types {
    ($($name:ident($type:ty): $reader:ident, $value:ident => $scalar:expr;)*) => {
        pub enum Physical {
            $($name(Vec<$type>),)*
        }

        impl Physical {
            pub fn len(&self) -> usize {
                match self {
                    $(Self::$name(values) => values.len(),)*
                }
            }

            #[inline]
            pub fn get(&self, at: usize) -> Option<Scalar<'_>> {
                match self {
                    $(Self::$name(values) => values.get(at).map(|$value| $scalar),)*
                }
            }
        }

        impl Leaf {
            pub fn read(reader: &mut ColumnReader, rows: usize) -> Result<Self> {
                let (mut definitions, mut repetitions) = (Vec::new(), Vec::new());
                let levels = (Some(&mut definitions), Some(&mut repetitions));
                let (found, values) = match reader {
                    $(ColumnReader::$reader(reader) => {
                        let mut values = Vec::new();
                        let counts = reader.read_records(rows, levels.0, levels.1, &mut values)?;
                        (counts.0, Physical::$name(values))
                    })*
                };
                if found != rows {
                    return Err(ParquetError::EOF("a column has too few rows".into()));
                }
                Ok(Self { definitions, repetitions, values })
            }

        }
    };
}

physical_types! {
    Boolean(bool): BoolColumnReader, v => Scalar::Integer((*v).into());
    Int32(i32): Int32ColumnReader, v => Scalar::Integer((*v).into());
    Int64(i64): Int64ColumnReader, v => Scalar::Integer(*v);
    Int96(Int96): Int96ColumnReader, v => Scalar::Int96(v);
    Float(f32): FloatColumnReader, v => Scalar::Float((*v).into());
    Double(f64): DoubleColumnReader, v => Scalar::Float(*v);
    Bytes(ByteArray): ByteArrayColumnReader, v => Scalar::Bytes(v.data());
    FixedBytes(FixedLenByteArray):
        FixedLenByteArrayColumnReader, v => Scalar::Bytes(v.data());
}

impl Leaf {
    /// Writes an optional column outside any list, in a type that new columns have.
    pub fn write(&self, writer: &mut ColumnWriter<'_>) -> Result<usize> {
        use ColumnWriter::*;
        let levels = Some(&self.definitions[..]);
        match (writer, &self.values) {
            (BoolColumnWriter(to), Physical::Boolean(all)) => to.write_batch(all, levels, None),
            (Int64ColumnWriter(to), Physical::Int64(all)) => to.write_batch(all, levels, None),
            (DoubleColumnWriter(to), Physical::Double(all)) => to.write_batch(all, levels, None),
            (ByteArrayColumnWriter(to), Physical::Bytes(all)) => to.write_batch(all, levels, None),
            _ => Err(ParquetError::General("a column has changed its type".into())),
        }
    }

    /// With no levels yet.
    pub fn of(values: Physical) -> Self {
        Self { definitions: Vec::new(), repetitions: Vec::new(), values }
    }
}
