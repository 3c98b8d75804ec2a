//! An index is stored as its options and its rows, and built again for the CPU at hand.

use super::builder::IndexBuilder;
use super::dense::Index;
use crate::error::Result;
use crate::rows::{OwnedRows, Rows};

impl serde::Serialize for Index {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        let (values, columns) = (self.all_rows(), self.columns);
        let rows = match values.iter().all(|&value| f64::from(value as f32) == value) {
            true => OwnedRows::new(values.iter().map(|&value| value as f32).collect(), columns),
            false => OwnedRows::new(values, columns),
        };
        (&*self.builder, self.builder.hints.k, rows).serialize(output)
    }
}

impl<'de> serde::Deserialize<'de> for Index {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let (builder, k, rows) = <(IndexBuilder, usize, OwnedRows)>::deserialize(input)?;
        let rows = match &rows {
            OwnedRows::F32(values, columns) => Rows::new(values, *columns),
            OwnedRows::F64(values, columns) => Rows::new(values, *columns),
        };
        let builder = builder.clone().shard_of(builder.largest_of_all).expect_k(k);
        rows.and_then(|rows| builder.build(rows)).map_err(serde::de::Error::custom)
    }
}
