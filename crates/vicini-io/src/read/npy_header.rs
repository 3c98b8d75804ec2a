//! The header of a NumPy `.npy` file: its shape, and the type of each field.

use std::io::Read;

use serde_json::Value;

use crate::error::{Error, Result};
use crate::limits;

pub struct Header {
    pub shape: Vec<usize>,
    /// Whether it is stored column by column.
    pub is_fortran: bool,
    /// One with no name, unless the array is structured.
    pub fields: Vec<Field>,
    /// The size of one element of the array.
    pub item_bytes: usize,
}

#[derive(Clone)]
pub struct Field {
    pub name: String,
    pub offset: usize,
    pub scalar: Scalar,
    /// The size of one scalar.
    pub bytes: usize,
    pub is_big_endian: bool,
    /// The number of scalars, if the field is itself an array.
    pub len: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    Boolean,
    Signed,
    Unsigned,
    Float,
    /// Seconds since 1970, as the ratio of these to a tick.
    Date(f64, f64),
    Duration(f64, f64),
    Bytes,
    /// UTF-32.
    Letters,
}

pub fn damaged(cause: &str) -> Error {
    Error::damaged(".npy", cause)
}

/// Fails unless the input has so many more bytes. Memory grows only with those that it has.
pub fn read_bytes(input: &mut dyn Read, len: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match input.take(len as u64).read_to_end(&mut bytes)? == len {
        true => Ok(bytes),
        false => Err(damaged("it ends early")),
    }
}

impl Header {
    pub fn read(input: &mut dyn Read) -> Result<Self> {
        let version = read_bytes(input, 8)?[6];
        let len = read_bytes(input, if version == 1 { 2 } else { 4 })?;
        let len = len.iter().rev().fold(0, |len, &byte| len << 8 | usize::from(byte));
        limits::ROW_BYTES.check(len)?;
        let text = read_bytes(input, len)?;
        let text = match version {
            1 | 2 => encoding_rs::mem::decode_latin1(&text),
            _ => String::from_utf8_lossy(&text),
        };
        let header: Value = serde_json::from_str(&to_json(&text)).map_err(|_| bad_header())?;
        let (mut fields, mut item_bytes) = (Vec::new(), 0);
        add_fields("", &header["descr"], None, &mut item_bytes, &mut fields)?;
        let is_fortran = header["fortran_order"].as_bool().ok_or_else(bad_header)?;
        Ok(Self { shape: shape(&header["shape"])?, is_fortran, fields, item_bytes })
    }
}

fn bad_header() -> Error {
    damaged("its header cannot be read")
}

/// The header is a Python literal, which differs from JSON only in its punctuation. The crates for
/// the format bring a parser generator for it, which would slow the first build.
fn to_json(literal: &str) -> String {
    let (mut json, mut letters) = (String::new(), literal.chars());
    while let Some(letter) = letters.next() {
        match letter {
            '\'' | '"' => {
                let mut text = String::new();
                while let Some(next) = letters.next().filter(|&next| next != letter) {
                    text.extend(if next == '\\' { letters.next() } else { Some(next) });
                }
                json += &Value::from(text).to_string();
            }
            '(' => json.push('['),
            ')' | ']' | '}' => {
                json.truncate(json.trim_end_matches([',', ' ']).len());
                json.push(if letter == ')' { ']' } else { letter });
            }
            // Python 2's mark of a long integer.
            'L' => {}
            _ => json.push(letter.to_ascii_lowercase()),
        }
    }
    json
}

fn shape(tuple: &Value) -> Result<Vec<usize>> {
    let sizes = tuple.as_array().ok_or_else(bad_header)?.iter();
    sizes.map(|size| Some(size.as_u64()? as usize)).collect::<Option<_>>().ok_or_else(bad_header)
}

/// `descr` is a type such as `<f8`, or a list of names with their types. Moves `offset` past it.
fn add_fields(
    name: &str,
    descr: &Value,
    len: Option<usize>,
    offset: &mut usize,
    fields: &mut Vec<Field>,
) -> Result<()> {
    if let Some(members) = descr.as_array() {
        if len.is_some() {
            return Err(Error::Unsupported("a .npy array with a list of records in a cell"));
        }
        for member in members {
            // A field with a title has the pair of its title and its name.
            let inner = member[0].as_str().or(member[0][1].as_str()).ok_or_else(bad_header)?;
            let name = if name.is_empty() { inner.into() } else { format!("{name}.{inner}") };
            limits::KEY_BYTES.check(name.len())?;
            let sizes = member.get(2).map(shape).transpose()?;
            let len = sizes.map(|sizes| sizes.into_iter().fold(1, usize::saturating_mul));
            add_fields(&name, &member[1], len, offset, fields)?;
        }
        return Ok(());
    }
    let code = descr.as_str().ok_or_else(bad_header)?;
    let (code, unit) = code.trim_end_matches(']').split_once('[').unwrap_or((code, ""));
    let &[order, letter, ..] = code.as_bytes() else { return Err(bad_header()) };
    if letter == b'O' {
        return Err(Error::Unsupported("a .npy array of Python objects, which is never unpickled"));
    }
    let size: u32 = code.get(2..).and_then(|size| size.parse().ok()).ok_or_else(bad_header)?;
    let bytes = (size as usize).saturating_mul(if letter == b'U' { 4 } else { 1 });
    let scalar = match (letter, bytes, tick(unit)) {
        (b'b', 1, _) => Some(Scalar::Boolean),
        (b'i', 1 | 2 | 4 | 8, _) => Some(Scalar::Signed),
        (b'u', 1 | 2 | 4 | 8, _) => Some(Scalar::Unsigned),
        (b'f', 2 | 4 | 8, _) => Some(Scalar::Float),
        (b'M', 8, Some((seconds, ticks))) => Some(Scalar::Date(seconds, ticks)),
        (b'm', 8, Some((seconds, ticks))) => Some(Scalar::Duration(seconds, ticks)),
        (b'S', 1.., _) => Some(Scalar::Bytes),
        (b'U', 1.., _) => Some(Scalar::Letters),
        // The padding between aligned fields.
        (b'V', ..) => None,
        _ => return Err(Error::NotTable(format!("NumPy's type {descr} is not read"))),
    };
    if let Some(scalar) = scalar {
        let is_big_endian = order == b'>';
        fields.push(Field {
            name: name.into(),
            offset: *offset,
            scalar,
            bytes,
            is_big_endian,
            len,
        });
    }
    *offset = offset.saturating_add(bytes.saturating_mul(len.unwrap_or(1)));
    limits::ROW_BYTES.check(*offset)
}

/// So many seconds are so many ticks.
fn tick(unit: &str) -> Option<(f64, f64)> {
    Some(match unit {
        "W" => (604_800.0, 1.0),
        "D" => (86_400.0, 1.0),
        "h" => (3600.0, 1.0),
        "m" => (60.0, 1.0),
        "s" => (1.0, 1.0),
        "ms" => (1.0, 1e3),
        "us" => (1.0, 1e6),
        "ns" => (1.0, 1e9),
        _ => return None,
    })
}
