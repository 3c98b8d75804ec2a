//! The types that Parquet lacks, which pandas, Polars and Arrow keep in a file's metadata.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use polars_arrow_format::ipc::planus::{Builder, ReadAsRoot};
use polars_arrow_format::ipc::{self, Field, Message, MessageHeader, MessageRef, TimeUnit};

use crate::chunk::Type;

pub const KEY: &str = "ARROW:schema";
/// An IPC message starts with this and its length, which old writers leave out.
const MARKER: [u8; 4] = [0xff; 4];

/// What Arrow says of one column.
#[derive(Clone, Copy, Default)]
pub struct ArrowType {
    /// For a duration, the decimal places of a second that it counts.
    pub duration: Option<i32>,
    pub is_category: bool,
    pub is_ordered: bool,
}

fn decode(encoded: &str) -> Option<Message> {
    let bytes = BASE64_STANDARD.decode(encoded).ok()?;
    let message = if bytes.starts_with(&MARKER) { bytes.get(8..)? } else { &bytes };
    MessageRef::read_as_root(message).ok()?.try_into().ok()
}

/// The type of each leaf, in Parquet's order, or `None` if `encoded` is no Arrow schema.
pub fn read(encoded: &str) -> Option<Vec<ArrowType>> {
    let MessageHeader::Schema(schema) = decode(encoded)?.header? else { return None };
    let mut leaves = Vec::new();
    schema.fields?.iter().for_each(|field| add_leaves(field, &mut leaves));
    Some(leaves)
}

fn add_leaves(field: &Field, leaves: &mut Vec<ArrowType>) {
    if let Some(children @ [_, ..]) = field.children.as_deref() {
        return children.iter().for_each(|child| add_leaves(child, leaves));
    }
    let duration = match &field.type_ {
        Some(ipc::Type::Duration(duration)) => Some(match duration.unit {
            TimeUnit::Second => 0,
            TimeUnit::Millisecond => 3,
            TimeUnit::Microsecond => 6,
            TimeUnit::Nanosecond => 9,
        }),
        _ => None,
    };
    let is_ordered = field.dictionary.as_ref().is_some_and(|dictionary| dictionary.is_ordered);
    leaves.push(ArrowType { duration, is_category: field.dictionary.is_some(), is_ordered });
}

/// The schema with more columns. Readers ignore one that lacks any of a file's columns.
pub fn extend(encoded: &str, added: &[(String, Type)]) -> Option<String> {
    let mut message = decode(encoded)?;
    let Some(MessageHeader::Schema(schema)) = &mut message.header else { return None };
    schema.fields.as_mut()?.extend(added.iter().map(|(name, kind)| Field {
        name: Some(name.clone()),
        nullable: true,
        type_: Some(arrow_type(*kind)),
        dictionary: None,
        children: Some(Vec::new()),
        custom_metadata: None,
    }));
    let mut body = Builder::new().finish(&message, None).to_vec();
    body.resize(body.len().next_multiple_of(8), 0);
    Some(BASE64_STANDARD.encode([&MARKER, &(body.len() as u32).to_le_bytes(), &body[..]].concat()))
}

fn arrow_type(kind: Type) -> ipc::Type {
    match kind {
        Type::Integer => ipc::Type::Int(ipc::Int { bit_width: 64, is_signed: true }.into()),
        Type::Number => ipc::Type::FloatingPoint(
            ipc::FloatingPoint { precision: ipc::Precision::Double }.into(),
        ),
        Type::Boolean => ipc::Type::Bool(Box::default()),
        Type::Date => ipc::Type::Timestamp(
            ipc::Timestamp { unit: TimeUnit::Microsecond, timezone: None }.into(),
        ),
        _ => ipc::Type::Utf8(Box::default()),
    }
}
