//! Streams a table of rows for a fitted model.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use vicini_model::data::cell::NaValues;
use vicini_model::data::{Format, Frame, Kind, RawTable, Sample};
use vicini_model::{Converter, Model, Note, Purpose};

use super::footer::drop_sums;
use super::input::Input;
use super::layout::Expected;
use super::source::Source;
use crate::batch::{Batch, PassThrough};
use crate::chunk::{Chunk, Data, Type};
use crate::error::Result;
use crate::options::Options;
use crate::place::Places;

/// A batch is large enough to keep the search's threads busy, and no larger.
const BATCH_ROWS: usize = 1 << 16;
const BATCH_CHUNKS: usize = 32;
const BATCH_VALUES: usize = 1 << 22;

/// An iterator over the [`Batch`]es of a table. A table with no rows gives one empty batch, so
/// that its header can be written. It ends after an error.
pub struct Queries<'a> {
    source: Source,
    converter: Converter<'a>,
    purpose: Purpose,
    pass_through: Arc<PassThrough>,
    /// `None` once the table has ended.
    next: Option<Chunk>,
}

impl<'a> Queries<'a> {
    /// Opens a file, or standard input for `-`, and finds the columns that `model` needs.
    pub fn open(
        path: impl AsRef<Path>,
        model: &'a Model,
        purpose: Purpose,
        options: &Options,
    ) -> Result<Self> {
        Self::from_input(Input::open(path.as_ref())?, Expected { model, purpose }, options)
    }

    /// Opens the bytes of a table in any of the formats.
    pub fn from_stream(
        stream: impl Read + Send + 'static,
        model: &'a Model,
        purpose: Purpose,
        options: &Options,
    ) -> Result<Self> {
        Self::from_input(Input::Stream(Box::new(stream)), Expected { model, purpose }, options)
    }

    /// One query to predict for, from pairs of a column's name and its cell.
    pub fn from_row(row: &[(&str, &str)], model: &'a Model, options: &Options) -> Result<Self> {
        Self::new(Source::of_row(row), Expected { model, purpose: Purpose::Predict }, options)
    }

    /// What to tell the user. It is complete after the last batch.
    pub fn notes(&self) -> Vec<Note> {
        [self.source.notes.all(), self.converter.notes()].concat()
    }

    /// All the rows that are left, without the cells to give back. Unless they are to be predicted,
    /// a last row of sums is left out, as in a training table.
    pub fn read_all(&mut self) -> Result<(Frame, Places)> {
        let batch = self.read_rest(false)?;
        Ok((batch.frame, batch.places))
    }

    /// The same as one batch, with the cells to give back. A row of sums is among those, though it is
    /// not in the frame.
    pub fn read_whole(&mut self) -> Result<Batch> {
        self.read_rest(true)
    }

    fn read_rest(&mut self, keeps_cells: bool) -> Result<Batch> {
        let mut batch = self.read(false, keeps_cells)?;
        if self.purpose != Purpose::Predict {
            drop_sums(&mut batch.frame, &batch.places, &mut self.source.notes);
        }
        Ok(batch)
    }

    fn from_input(input: Input, expected: Expected<'a>, options: &Options) -> Result<Self> {
        Self::new(Source::open(input, options, Some(expected))?, expected, options)
    }

    fn new(
        mut source: Source,
        Expected { model, purpose }: Expected<'a>,
        options: &Options,
    ) -> Result<Self> {
        let first = source.next_chunk(&Vec::from_iter(0..source.names.len()))?;
        let is_text = matches!(first.data, Data::Text { .. });
        let converter = Converter::new(model, &first, purpose, &options.cells, is_text)?;
        let missing = NaValues::new(model.schema().missing.iter().chain(&options.cells.missing));
        let pass_through = Arc::new(pass_through(
            &source,
            &first,
            &converter.sample,
            converter.formats(),
            missing,
        ));
        Ok(Self { source, converter, purpose, pass_through, next: Some(first) })
    }

    /// One batch, or else all the rows.
    fn read(&mut self, is_batch: bool, keeps_cells: bool) -> Result<Batch> {
        let (mut places, mut chunks, mut rows) = (Places::default(), Vec::new(), 0);
        let mut values = 0;
        while let Some(chunk) = self.next.take() {
            values += chunk.value_count();
            chunk.locate(rows, &mut places);
            rows += chunk.row_count();
            self.converter.push(&chunk).map_err(|error| places.locate(error))?;
            if !chunk.is_last {
                self.next = Some(self.source.next_chunk(&Vec::from_iter(0..chunk.names.len()))?);
            }
            chunks.extend((keeps_cells && chunk.row_count() > 0).then_some(chunk));
            let is_full = rows >= BATCH_ROWS || values >= BATCH_VALUES;
            if is_batch && (is_full || chunks.len() >= BATCH_CHUNKS) {
                break;
            }
        }
        Ok(Batch {
            frame: self.converter.take()?,
            places,
            chunks,
            pass_through: self.pass_through.clone(),
        })
    }
}

impl Iterator for Queries<'_> {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        self.next.is_some().then(|| self.read(true, true))
    }
}

/// `formats` says how the column at each of some positions was read.
pub(super) fn pass_through<'a>(
    source: &Source,
    first: &Chunk,
    sample: &Sample,
    formats: impl Iterator<Item = (usize, &'a Format)>,
    missing: NaValues,
) -> PassThrough {
    let is_text = matches!(first.data, Data::Text { .. });
    let mut types: Vec<_> =
        (0..source.names.len()).map(|at| type_to_give_back(first, at, sample)).collect();
    // Text is given back as the model read it: 1.250 must not become 1.25 beside a price for 1250.
    for (position, format) in formats.filter(|_| is_text) {
        match (&mut types[position], format) {
            ((Type::Json, _), _) => {}
            ((kind, _), _) if format.kind() == Kind::Text => *kind = Type::Text,
            ((kind @ (Type::Text | Type::DateText), own), Format::Date { .. }) => {
                (*kind, *own) = (Type::DateText, format.clone())
            }
            ((_, Format::Number { decimal, .. }), Format::Number { decimal: used, .. }) => {
                *decimal = *used
            }
            _ => {}
        }
    }
    PassThrough {
        labels: source.rows.labels().to_vec(),
        types,
        missing,
        fills: Vec::new(),
        #[cfg(feature = "parquet")]
        original: source.rows.original().map(Arc::new),
    }
}

/// Numbers go back as numbers, and so do a workbook's dates and booleans. Other text stays as typed.
fn type_to_give_back(first: &Chunk, column: usize, sample: &Sample) -> (Type, Format) {
    let (profile, format) = (&sample.profiles[column], sample.infer(column, &mut Vec::new()));
    // JSON has booleans, but its dates are text. Unlike a workbook, it has an encoding.
    let (is_sheet, has_dates) = match &first.data {
        Data::Text { origin, grid, .. } => {
            (origin.is_sheet(), origin.is_sheet() && grid.encoding.is_none())
        }
        Data::Stored { columns, .. } => {
            return (columns[column].as_ref().map_or(Type::Text, |stored| stored.kind), format);
        }
    };
    let kind = match format {
        // As numbers, 8GB and 1.2k would not come out as they went in.
        Format::Number { .. } if profile.has_words() => Type::Text,
        Format::Number { decimal: None, .. } if profile.is_ambiguous() => Type::Text,
        Format::Number { .. } if !profile.is_all(Kind::Number) || profile.has_identifier => {
            Type::Text
        }
        // Past the sample there may be fractions, and a Parquet column cannot change its type.
        Format::Number { .. } if first.is_last && !profile.has_non_integer => Type::Integer,
        Format::Number { .. } => Type::Number,
        Format::Date { .. }
            if has_dates && profile.is_all(Kind::Date) && !profile.is_ambiguous() =>
        {
            Type::Date
        }
        Format::Date { .. } if profile.is_all(Kind::Date) => Type::DateText,
        Format::Vector | Format::Label => Type::Json,
        Format::Boolean { words: None } if is_sheet => Type::Boolean,
        _ => Type::Text,
    };
    (kind, format)
}
