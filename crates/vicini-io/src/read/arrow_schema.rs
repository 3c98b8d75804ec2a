//! The types that Parquet lacks, which pandas, Polars and Arrow keep in a file's metadata.

use base64::Engine;
use polars_arrow_format::ipc::planus::ReadAsRoot;
use polars_arrow_format::ipc::{MessageHeaderRef, MessageRef, TimeUnit, TypeRef};

pub const KEY: &str = "ARROW:schema";

/// What Arrow says of one column.
#[derive(Clone, Copy, Default)]
pub struct ArrowType {
    /// For a duration, its ticks to the second.
    pub duration: Option<f64>,
    pub is_category: bool,
}

/// Each column's name and type, or `None` if `encoded` is no Arrow schema.
pub fn read(encoded: &str) -> Option<Vec<(String, ArrowType)>> {
    let bytes = base64::prelude::BASE64_STANDARD.decode(encoded).ok()?;
    // An IPC message starts with a marker and its length, which old writers leave out.
    let message = if bytes.starts_with(&[0xff; 4]) { bytes.get(8..)? } else { &bytes };
    let MessageHeaderRef::Schema(schema) =
        MessageRef::read_as_root(message).ok()?.header().ok()??
    else {
        return None;
    };
    let mut columns = Vec::new();
    for field in schema.fields().ok()?? {
        let field = field.ok()?;
        let duration = match field.type_().ok()? {
            Some(TypeRef::Duration(duration)) => Some(match duration.unit().ok()? {
                TimeUnit::Second => 1.0,
                TimeUnit::Millisecond => 1e3,
                TimeUnit::Microsecond => 1e6,
                TimeUnit::Nanosecond => 1e9,
            }),
            _ => None,
        };
        let is_category = field.dictionary().ok()?.is_some();
        columns.push((
            field.name().ok()?.unwrap_or_default().to_owned(),
            ArrowType { duration, is_category },
        ));
    }
    Some(columns)
}
