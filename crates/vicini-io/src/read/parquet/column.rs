//! One leaf of a Parquet schema as a column of the table.

use std::sync::{Arc, LazyLock};

use parquet::basic::{ConvertedType, Repetition};
use parquet::schema::types::Type as Node;
use vicini_core::CellFault;
use vicini_model::data::{Cells, Texts, Vector, Vectors};

use super::meaning::Meaning;
use crate::chunk::{Stored, Type, Values};
use crate::grid::Declared;
use crate::parquet::{Leaf, Physical, Scalar};

/// Where a leaf is in the schema.
#[derive(Clone, Default)]
pub struct Path {
    /// Such as `address.town`, without the groups that only spell a list.
    pub name: String,
    /// The definition level of a value that is not null.
    present: i16,
    /// For each list around it, from the outermost, the definition level of an element.
    pub lists: Vec<i16>,
}

/// Appends the paths of the leaves below `group`, whose own is `path`. With `is_wrapper`, its only
/// field is the element of a list.
pub fn add_paths(group: &Node, path: &Path, is_wrapper: bool, paths: &mut Vec<Path>) {
    let annotation = group.get_basic_info().converted_type();
    let is_list = annotation == ConvertedType::LIST;
    for field in group.get_fields() {
        let (mut path, info) = (path.clone(), field.get_basic_info());
        if !(is_wrapper || is_list || annotation == ConvertedType::MAP) {
            path.name.extend([if path.name.is_empty() { "" } else { "." }, field.name()]);
        }
        if info.has_repetition() {
            path.present += i16::from(info.repetition() != Repetition::REQUIRED);
            path.lists.extend((info.repetition() == Repetition::REPEATED).then_some(path.present));
        }
        match field.is_primitive() {
            true => paths.push(path),
            false => add_paths(field, &path, is_list && field.get_fields().len() == 1, paths),
        }
    }
}

pub struct Column {
    pub path: Path,
    pub meaning: Meaning,
    pub declared: Declared,
    pub order: Option<Arc<[String]>>,
}

impl Column {
    /// A fault comes with its row.
    pub fn convert(self: &Arc<Self>, given: Leaf) -> Result<Stored, (usize, CellFault)> {
        use Meaning::*;
        let leaf = &given;
        let (meaning, is_list) = (self.meaning, !self.path.lists.is_empty());
        let numbers = || match &leaf.values {
            Physical::Double(values) if leaf.definitions.len() <= values.len() => values.clone(),
            _ => {
                self.cells(leaf).map(|cell| cell.map_or(f64::NAN, |v| meaning.number(v))).collect()
            }
        };
        let values = match meaning {
            _ if self.declared == Declared::Lists => Values::Cells(Cells::Text(self.texts(leaf))),
            _ if is_list => Values::Cells(Cells::Vector(self.vectors(leaf)?)),
            Integer | Unsigned32 => {
                Values::Integers(self.cells(leaf).map(|cell| meaning.integer(cell?)).collect())
            }
            Boolean => Values::Cells(Cells::Boolean(numbers())),
            Decimal { .. } | Half | Single | Double => Values::Cells(Cells::Number(numbers())),
            Days | Timestamp { .. } => Values::Cells(Cells::Date(numbers())),
            // As text, a long id stays whole, and a time of day is read as in a CSV file.
            Unsigned64 | LongInteger | TimeOfDay { .. } | Uuid | Bytes => {
                Values::Cells(Cells::Text(self.texts(leaf)))
            }
        };
        let mut stored =
            Stored { declared: self.declared, order: self.order.clone(), ..values.into() };
        stored.kind = match meaning {
            _ if is_list => Type::Json,
            Unsigned64 | LongInteger | Decimal { .. } => Type::Digits,
            Timestamp { .. } => Type::DateText,
            _ => return Ok(stored),
        };
        if !matches!(stored.values, Values::Cells(Cells::Text(_))) {
            let column = self.clone();
            stored.exact = Some(LazyLock::new(Box::new(move || column.texts(&given))));
        }
        Ok(stored)
    }

    /// The value of each entry. Outside lists, the entries are the rows.
    fn cells<'a>(&self, leaf: &'a Leaf) -> impl Iterator<Item = Option<Scalar<'a>>> {
        let (present, mut taken) = (self.path.present, 0);
        let len = if present == 0 { leaf.values.len() } else { leaf.definitions.len() };
        (0..len).map(move |entry| {
            let is_present = present == 0 || leaf.definitions[entry] == present;
            taken += usize::from(is_present);
            is_present.then(|| leaf.values.get(taken - 1))?
        })
    }

    /// The definition levels of each row of a column of lists.
    fn rows<'a>(&self, leaf: &'a Leaf) -> impl Iterator<Item = &'a [i16]> {
        let mut rest = &leaf.definitions[..];
        let rows = leaf.repetitions.chunk_by(|_, &next| next != 0);
        rows.map_while(move |row| rest.split_off(..row.len()))
    }

    /// The length of each list that has elements.
    pub fn lengths(&self, leaf: &Leaf) -> impl Iterator<Item = usize> {
        self.rows(leaf).filter(|row| row[0] >= self.path.lists[0]).map(<[i16]>::len)
    }

    fn vectors(&self, leaf: &Leaf) -> Result<Vectors, (usize, CellFault)> {
        let (mut vectors, mut taken) = (Vectors::default(), 0);
        for (row, levels) in self.rows(leaf).enumerate() {
            let start = taken;
            taken += levels.iter().filter(|&&level| level == self.path.present).count();
            let is_whole = taken - start == levels.len();
            match &leaf.values {
                _ if levels[0] < self.path.lists[0] => vectors.push(None),
                Physical::Float(all) if is_whole => {
                    vectors.push(all.get(start..taken).map(Vector::F32))
                }
                Physical::Double(all) if is_whole => {
                    vectors.push(all.get(start..taken).map(Vector::F64))
                }
                values => {
                    let mut next = start..;
                    let numbers = levels.iter().map(|&level| {
                        let value = (level == self.path.present).then(|| values.get(next.next()?));
                        value.flatten().map_or(f64::NAN, |value| self.meaning.number(value))
                    });
                    if matches!(self.meaning, Meaning::Half | Meaning::Single) {
                        vectors.push(Some(Vector::F32(&Vec::from_iter(numbers.map(|v| v as f32)))))
                    } else {
                        vectors.push(Some(Vector::F64(&Vec::from_iter(numbers))))
                    }
                }
            }
            .map_err(|fault| (row, fault))?;
        }
        Ok(vectors)
    }

    /// Each cell in full. A list is JSON.
    fn texts(&self, leaf: &Leaf) -> Texts {
        let (mut texts, mut text, mut cells) = (Texts::default(), String::new(), self.cells(leaf));
        if self.path.lists.is_empty() {
            for cell in cells {
                text.clear();
                cell.inspect(|&value| self.meaning.push_text(value, &mut text));
                texts.push(cell.map(|_| &text[..]));
            }
            return texts;
        }
        let mut repetitions = leaf.repetitions.iter();
        for levels in self.rows(leaf) {
            let mut open = 0;
            text.clear();
            for ((&level, &depth), cell) in levels.iter().zip(&mut repetitions).zip(&mut cells) {
                let depth = open.min(depth as usize);
                text.extend(std::iter::repeat_n(']', open - depth));
                text.push_str(if text.is_empty() { "" } else { ", " });
                open = self.path.lists.partition_point(|&element| element <= level).max(depth);
                text.extend(std::iter::repeat_n('[', open - depth));
                match (cell, self.path.lists.get(open)) {
                    (Some(value), _) => self.push_json(value, &mut text),
                    (None, Some(&element)) if level + 1 == element => text.push_str("[]"),
                    (None, _) => text.push_str("null"),
                }
            }
            text.extend(std::iter::repeat_n(']', open));
            texts.push(Some(&text[..]).filter(|&text| text != "null"));
        }
        texts
    }

    fn push_json(&self, value: Scalar<'_>, out: &mut String) {
        let start = out.len();
        self.meaning.push_text(value, out);
        if !self.meaning.is_number() && self.meaning != Meaning::Boolean {
            let string = serde_json::Value::from(out.split_off(start));
            out.push_str(&string.to_string());
        }
    }
}
