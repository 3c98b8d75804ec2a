//! Streams a table whose kinds are known from the training table.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use vicini::{Cells, Column, Frame, Kind};

use super::body::Body;
use super::convert::Job;
use super::layout::Expected;
use super::parquet::Parquet;
use super::source::{Input, Source};
use crate::batch::{Batch, Echo, Type};
use crate::cell::{Context, Marks, Reading};
use crate::error::Result;
use crate::names::{Finder, key};
use crate::note::Note;
use crate::options::{Conventions, Options};
use crate::place::{Place, Places};

/// A batch is large enough to keep the search's threads busy, and no larger.
const BATCH_ROWS: usize = 1 << 16;
const BATCH_GRIDS: usize = 32;

/// What a model needs from a table of queries.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The wanted columns. Names match in any order, as in [`find_column`](crate::find_column).
    pub columns: Vec<(String, Kind)>,
    /// More columns to read, if the table has them.
    pub optional: Vec<(String, Kind)>,
    /// How the training table was written.
    pub training: Option<Conventions>,
    /// The training table's target, which queries with no header may leave out.
    pub target: Option<String>,
}

impl Request {
    fn expected(&self) -> Expected<'_> {
        let names: Vec<String> = self.columns.iter().map(|(name, _)| name.clone()).collect();
        let mut orders = vec![names.clone()];
        if let Some(Conventions { names: all, .. }) = &self.training {
            let untargeted = all.iter().filter(|&name| Some(name) != self.target.as_ref());
            orders.extend([untargeted.cloned().collect(), all.clone()]);
        }
        Expected { training: self.training.as_ref(), names, orders }
    }
}

/// An iterator over the [`Batch`]es of a table. A table with no rows gives one empty batch, so
/// that its header can be written. It ends after an error.
pub struct Queries {
    source: Source,
    request: Request,
    options: Options,
    /// For each wanted column, its position in the table and, if it comes as text, its reading.
    positions: Vec<usize>,
    readings: Vec<Reading>,
    echo: Arc<Echo>,
    notes: Vec<Note>,
    rows_read: Option<usize>,
    is_done: bool,
}

impl Queries {
    /// Opens a file, or standard input for `-`, and finds the wanted columns.
    pub fn open(path: impl AsRef<Path>, request: &Request, options: &Options) -> Result<Self> {
        Self::from_input(Input::open(path.as_ref())?, request, options)
    }

    /// Opens the bytes of a table in any of the formats.
    pub fn from_stream(
        stream: impl Read + Send + 'static,
        request: &Request,
        options: &Options,
    ) -> Result<Self> {
        Self::from_input(Input::Stream(Box::new(stream)), request, options)
    }

    /// One query, from pairs of a column's name and its cell. A lone point is a decimal point.
    pub fn from_row(row: &[(&str, &str)], request: &Request, options: &Options) -> Result<Self> {
        Self::new(Source::Cells(Box::new(Body::of_row(row, options))), request, options, Vec::new())
    }

    /// What to tell the user. It is complete after the last batch.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    fn from_input(input: Input, request: &Request, options: &Options) -> Result<Self> {
        let mut notes = Vec::new();
        let source = Source::open(input, options, &request.expected(), &mut notes)?;
        Self::new(source, request, options, notes)
    }

    fn new(
        source: Source,
        request: &Request,
        options: &Options,
        mut notes: Vec<Note>,
    ) -> Result<Self> {
        let finder = Finder::new(source.names());
        let find = |(name, _): &(String, Kind)| finder.find(name);
        let mut request = request.clone();
        request.columns.extend(request.optional.drain(..).filter(|column| find(column).is_ok()));
        let positions: Vec<usize> = request.columns.iter().map(find).collect::<Result<_>>()?;
        let marks = Marks::new(&options.missing);
        let mut echo = Echo { labels: source.names().to_vec(), types: Vec::new(), marks };
        let mut readings = Vec::new();
        if let Source::Cells(body) = &source {
            let training = request.training.as_ref();
            let context = Context::new(&body.surveys, body.origin.separator(), options, training);
            echo.labels.clone_from(&body.layout.labels);
            echo.types = (0..echo.labels.len())
                .map(|column| echo_type(body, column, &context, options))
                .collect();
            for ((name, kind), &column) in request.columns.iter().zip(&positions) {
                readings.push(context.reading(name, *kind, &body.surveys[column], &mut notes));
                if *kind == Kind::Text {
                    echo.types[column].0 = Type::Text;
                }
            }
        }
        let (options, echo) = (options.clone(), Arc::new(echo));
        Ok(Self {
            source,
            request,
            options,
            positions,
            readings,
            echo,
            notes,
            rows_read: None,
            is_done: false,
        })
    }

    fn read_batch(&mut self) -> Result<Batch> {
        let mut batch = Batch {
            frame: Frame::default(),
            places: Places::default(),
            row_count: 0,
            echo: Arc::clone(&self.echo),
            grids: Vec::new(),
            stored: Vec::new(),
        };
        let cells = match &mut self.source {
            Source::Cells(body) => {
                let mut cells: Vec<Cells> =
                    self.readings.iter().map(|reading| reading.no_cells()).collect();
                while batch.row_count == 0
                    || (batch.row_count < BATCH_ROWS && batch.grids.len() < BATCH_GRIDS)
                {
                    let Some(grid) = body.next_grid(&mut self.notes)? else { break };
                    let wanted = self.positions.iter().zip(&self.readings).zip(&mut cells);
                    let jobs =
                        wanted.map(|((&column, &reading), cells)| Job { column, reading, cells });
                    body.convert(&grid, jobs.collect())?;
                    body.locate(&grid, batch.row_count, &mut batch.places);
                    batch.row_count += grid.rows.len();
                    batch.grids.extend(Some(grid).filter(|grid| !grid.rows.is_empty()));
                }
                cells
            }
            Source::Parquet(file) => {
                read_stored(file, &mut batch, self.rows_read.unwrap_or(0))?;
                let wanted = self.request.columns.iter().zip(&self.positions);
                wanted
                    .map(|((name, kind), &column)| self.stored_as(&batch, column, name, *kind))
                    .collect::<Result<_>>()?
            }
        };
        let column =
            |((name, _), cells): (&(String, Kind), _)| Column { name: name.clone(), cells };
        batch.frame = Frame::new(self.request.columns.iter().zip(cells).map(column).collect())?;
        Ok(batch)
    }

    /// A column of another type, such as integers for a category, is read from its text.
    fn stored_as(&self, batch: &Batch, column: usize, name: &str, kind: Kind) -> Result<Cells> {
        let (stored, marks) = (&batch.stored[column], &self.echo.marks);
        if let (Type::Integer | Type::Number, Kind::Number)
        | (Type::Boolean, Kind::Boolean)
        | (Type::Date, Kind::Date) = (stored.kind(), kind)
        {
            return Ok(stored.clone().into_cells(marks));
        }
        let texts = stored.to_texts(batch.row_count);
        Reading::for_texts(name, &texts, kind, &self.options, self.request.training.as_ref())
            .convert(name, &texts, marks, &batch.places)
    }
}

impl Iterator for Queries {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        if self.is_done {
            return None;
        }
        let batch = self.read_batch();
        let rows = batch.as_ref().map_or(0, |batch| batch.row_count);
        let before = self.rows_read.replace(self.rows_read.unwrap_or(0) + rows);
        self.is_done = rows == 0;
        (rows > 0 || before.is_none() || batch.is_err()).then_some(batch)
    }
}

fn read_stored(file: &mut Parquet, batch: &mut Batch, before: usize) -> Result<()> {
    let all: Vec<usize> = (0..file.names.len()).collect();
    batch.stored = all.iter().map(|&column| file.no_cells(column)).collect();
    batch.row_count = file.read(&all, &mut batch.stored)?;
    batch.places.record(0, Place::Row(before as u64 + 1));
    Ok(())
}

/// Numbers go back as numbers, and so do a workbook's dates and booleans. The rest stays as typed.
fn echo_type(
    body: &Body,
    column: usize,
    context: &Context<'_>,
    options: &Options,
) -> (Type, Reading) {
    let (name, survey) = (&body.layout.names[column], &body.surveys[column]);
    let reading = context.reading(name, survey.kind(), survey, &mut Vec::new());
    let is_sheet = body.origin.is_sheet();
    let kind = match reading {
        _ if options.text.iter().any(|other| key(other) == key(name)) => Type::Text,
        Reading::Number(None) if survey.numbers.ambiguous > 0 => Type::Text,
        Reading::Number(_) if !survey.is_all_numbers() || survey.has_identifier => Type::Text,
        // Past the sample there may be fractions, and a Parquet column cannot change its type.
        Reading::Number(_) if body.is_all_surveyed && !survey.has_non_integer => Type::Integer,
        Reading::Number(_) => Type::Number,
        Reading::Date(_) if is_sheet && survey.is_all_plain_dates() => Type::Date,
        Reading::Boolean if is_sheet && !survey.has_yes_or_no => Type::Boolean,
        _ => Type::Text,
    };
    (kind, reading)
}
