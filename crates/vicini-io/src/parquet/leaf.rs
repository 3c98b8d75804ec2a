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
    ($($name:ident($type:ty): $reader:ident, $writer:ident, $value:ident => $scalar:expr;)*) => {
        pub enum Physical {
            $($name(Vec<$type>),)*
        }

        impl Physical {
            pub fn len(&self) -> usize {
                match self {
                    $(Self::$name(values) => values.len(),)*
                }
            }

            /// No values, of the same type.
            pub fn emptied(&self) -> Self {
                match self {
                    $(Self::$name(_) => Self::$name(Vec::new()),)*
                }
            }

            /// Appends one of the values of `other`, which is of the same type.
            pub fn push_from(&mut self, other: &Self, at: usize) {
                match (self, other) {
                    $((Self::$name(own), Self::$name(other)) => own.extend_from_slice(&other[at..=at]),)*
                    _ => {}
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

            /// Writes a column that is outside any list.
            pub fn write(&self, writer: &mut ColumnWriter<'_>) -> Result<usize> {
                let levels = Some(&self.definitions[..]).filter(|levels| !levels.is_empty());
                match (writer, &self.values) {
                    $((ColumnWriter::$writer(to), Physical::$name(all)) => {
                        to.write_batch(all, levels, None)
                    })*
                    _ => Err(ParquetError::General("a column has changed its type".into())),
                }
            }
        }
    };
}

physical_types! {
    Boolean(bool): BoolColumnReader, BoolColumnWriter, v => Scalar::Integer((*v).into());
    Int32(i32): Int32ColumnReader, Int32ColumnWriter, v => Scalar::Integer((*v).into());
    Int64(i64): Int64ColumnReader, Int64ColumnWriter, v => Scalar::Integer(*v);
    Int96(Int96): Int96ColumnReader, Int96ColumnWriter, v => Scalar::Int96(v);
    Float(f32): FloatColumnReader, FloatColumnWriter, v => Scalar::Float((*v).into());
    Double(f64): DoubleColumnReader, DoubleColumnWriter, v => Scalar::Float(*v);
    Bytes(ByteArray): ByteArrayColumnReader, ByteArrayColumnWriter, v => Scalar::Bytes(v.data());
    FixedBytes(FixedLenByteArray):
        FixedLenByteArrayColumnReader, FixedLenByteArrayColumnWriter, v => Scalar::Bytes(v.data());
}

impl Leaf {
    /// With no levels yet.
    pub fn of(values: Physical) -> Self {
        Self { definitions: Vec::new(), repetitions: Vec::new(), values }
    }
}
