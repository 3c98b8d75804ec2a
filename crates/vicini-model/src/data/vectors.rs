//! A column whose cells are lists of numbers, such as embeddings.

use std::fmt::Write;

use vicini_core::CellFault;

/// One list of numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Vector<'a> {
    /// Single precision.
    F32(&'a [f32]),
    /// Double precision.
    F64(&'a [f64]),
}

/// Vectors of one length, in the precision that they came in.
#[derive(Clone, Debug, Default)]
pub struct Vectors {
    rows: usize,
    /// 0 while every cell is missing.
    width: usize,
    /// One vector after another. A missing one is all NaN.
    values: Floats,
}

#[derive(Clone, Debug)]
enum Floats {
    F32(Vec<f32>),
    F64(Vec<f64>),
}

impl Default for Floats {
    fn default() -> Self {
        Self::F32(Vec::new())
    }
}

impl Vectors {
    /// The number of cells, missing ones included.
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Whether there are no cells.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// The length of each vector, or 0 if all are missing.
    pub fn width(&self) -> usize {
        self.width
    }

    /// One cell, or `None` if it is missing.
    pub fn get(&self, row: usize) -> Option<Vector<'_>> {
        let range = row * self.width..(row + 1) * self.width;
        let (vector, first) = match &self.values {
            Floats::F32(values) => {
                (Vector::F32(&values[range.clone()]), values[range].first().map(|&v| f64::from(v)))
            }
            Floats::F64(values) => {
                (Vector::F64(&values[range.clone()]), values[range].first().copied())
            }
        };
        first.filter(|first| !first.is_nan()).map(|_| vector)
    }

    /// Appends a cell. `None` and an empty list are missing ones. A list of another length is refused.
    pub fn push(&mut self, cell: Option<Vector<'_>>) -> Result<(), CellFault> {
        let len = cell.map_or(0, |cell| match cell {
            Vector::F32(values) => values.len(),
            Vector::F64(values) => values.len(),
        });
        if self.width == 0 {
            self.width = len;
            self.fill();
        } else if len != 0 && len != self.width {
            return Err(CellFault::OtherLength(self.width));
        }
        match (&mut self.values, cell) {
            (Floats::F32(own), Some(Vector::F32(new))) => own.extend(new),
            (Floats::F64(own), Some(Vector::F64(new))) => own.extend(new),
            (Floats::F64(own), Some(Vector::F32(new))) => {
                own.extend(new.iter().map(|&v| f64::from(v)))
            }
            (Floats::F32(own), Some(Vector::F64(new))) => {
                let widened = own.iter().map(|&value| f64::from(value));
                self.values = Floats::F64(widened.chain(new.iter().copied()).collect());
            }
            (_, None) => {}
        }
        self.rows += 1;
        self.fill();
        Ok(())
    }

    /// Appends a cell of text such as `[0.1, 0.2]`.
    pub(crate) fn push_text(&mut self, text: &str) -> Result<(), CellFault> {
        let values = parse(text).ok_or(CellFault::WrongType("a list of numbers"))?;
        self.push(Some(Vector::F64(&values)))
    }

    /// Gives NaN to the rows that have no values yet.
    fn fill(&mut self) {
        match &mut self.values {
            Floats::F32(values) => values.resize(self.rows * self.width, f32::NAN),
            Floats::F64(values) => values.resize(self.rows * self.width, f64::NAN),
        }
    }
}

/// The numbers of a trimmed cell such as `[0.1, 0.2]`, or `[0.1 0.2]` as NumPy prints it.
pub(super) fn parse(text: &str) -> Option<Vec<f64>> {
    let list = text.strip_prefix('[')?.strip_suffix(']')?;
    let numbers = list.split([',', ' ', '\n', '\r']).filter(|part| !part.is_empty());
    numbers.map(|part| fast_float2::parse(part).ok()).collect()
}

/// Appends a vector as JSON.
pub(super) fn push_vector(out: &mut String, vector: Vector<'_>) {
    _ = match vector {
        Vector::F32(values) => write!(out, "{values:?}"),
        Vector::F64(values) => write!(out, "{values:?}"),
    };
}
