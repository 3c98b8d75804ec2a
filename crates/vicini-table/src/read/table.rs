//! Reads a whole table, and finds the kind of each column.

use std::io::Read;
use std::path::Path;

use vicini::{Cells, Column, Frame, Kind, Texts};

use super::body::Body;
use super::convert::Job;
use super::layout::Expected;
use super::parquet::Parquet;
use super::sentinel::note_sentinels;
use super::source::{Input, Source};
use super::total::drop_total;
use crate::batch::{Stored, Type};
use crate::cell::{Context, Marks, Reading, Survey, infer};
use crate::error::Result;
use crate::limits;
use crate::names::find_column;
use crate::note::{Note, Oddity};
use crate::options::{Conventions, Options};
use crate::place::Places;

/// A table that has been read.
#[derive(Debug, Default)]
pub struct Table {
    /// The used columns, in the file's order.
    pub frame: Frame,
    /// Where each row is in the file.
    pub places: Places,
    /// How the file was written.
    pub conventions: Conventions,
    /// What to tell the user.
    pub notes: Vec<Note>,
}

/// A table whose header has been read.
pub struct Reader {
    source: Source,
    options: Options,
    notes: Vec<Note>,
}

impl Reader {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        Self::new(Input::open(path.as_ref())?, options)
    }

    /// Opens the bytes of a table in any of the formats.
    pub fn from_stream(stream: impl Read + Send + 'static, options: &Options) -> Result<Self> {
        Self::new(Input::Stream(Box::new(stream)), options)
    }

    fn new(input: Input, options: &Options) -> Result<Self> {
        let mut notes = Vec::new();
        let source = Source::open(input, options, &Expected::default(), &mut notes)?;
        let mut options = options.clone();
        for name in &mut options.text {
            *name = source.names()[find_column(source.names(), name)?].clone();
        }
        Ok(Self { source, options, notes })
    }

    /// The names of the columns: distinct, and never empty.
    pub fn names(&self) -> &[String] {
        self.source.names()
    }

    /// Names a column of classes. If it holds yes and no, those words are kept.
    pub fn keep_words_of(&mut self, name: &str) {
        self.options.classes = Some(name.into());
    }

    /// Reads the columns whose names `uses` accepts. A fault in any other does not matter.
    pub fn read(self, mut uses: impl FnMut(&str) -> bool) -> Result<Table> {
        let names = self.names().to_vec();
        let used: Vec<usize> = (0..names.len()).filter(|&column| uses(&names[column])).collect();
        let conventions =
            Conventions { names: names.clone(), header: true, ..Conventions::default() };
        let mut table = Table { conventions, notes: self.notes, ..Table::default() };
        let cells = match self.source {
            Source::Cells(body) => table.read_cells(*body, &used, &self.options)?,
            Source::Parquet(file) => table.read_parquet(file, &used, &self.options)?,
        };
        let column = |(&at, cells): (&usize, _)| Column { name: names[at].clone(), cells };
        let mut columns: Vec<Column> = used.iter().zip(cells).map(column).collect();
        if drop_total(&mut columns) {
            Note::count(&mut table.notes, Oddity::Footer, table.places.of(columns[0].cells.len()));
        }
        note_sentinels(&columns, &mut table.notes);
        Ok(Table { frame: Frame::new(columns)?, ..table })
    }
}

/// A column while it is read.
enum Growing {
    Settled(Reading, Cells),
    /// The sample did not show how to read it, so it is kept as typed until the end.
    Waiting(Texts),
}

impl Table {
    fn read_cells(
        &mut self,
        mut body: Body,
        used: &[usize],
        options: &Options,
    ) -> Result<Vec<Cells>> {
        let (names, separator) = (body.layout.names.clone(), body.origin.separator());
        let context = Context::new(&body.surveys, separator, options, None);
        let mut growing = Vec::new();
        for &column in used {
            let survey = &body.surveys[column];
            let is_open = survey.filled() == 0
                || survey.kind() == Kind::Boolean
                || (survey.dates.ambiguous > 0 && survey.date_order().is_none());
            growing.push(if is_open && !body.is_all_surveyed {
                Growing::Waiting(Texts::default())
            } else {
                let reading = self.learn(&context, &names[column], survey, options);
                Growing::Settled(reading, reading.no_cells())
            });
        }

        let mut rows = 0;
        while let Some(grid) = body.next_grid(&mut self.notes)? {
            body.locate(&grid, rows, &mut self.places);
            rows += grid.rows.len();
            limits::CELLS.check(rows.saturating_mul(used.len()))?;
            let mut jobs = Vec::new();
            for (&column, growing) in used.iter().zip(&mut growing) {
                match growing {
                    Growing::Settled(reading, cells) => {
                        jobs.push(Job { column, reading: *reading, cells })
                    }
                    Growing::Waiting(texts) => {
                        grid.column(column).for_each(|cell| texts.push(Some(cell)))
                    }
                }
            }
            body.convert(&grid, jobs)?;
        }

        for (&column, growing) in used.iter().zip(&growing) {
            if let Growing::Waiting(texts) = growing {
                body.surveys[column] = Survey::of_texts(texts, &body.marks);
            }
        }
        let context = Context::new(&body.surveys, separator, options, None);
        let mut columns = Vec::new();
        for (&column, growing) in used.iter().zip(growing) {
            let name = &names[column];
            let cells = match growing {
                Growing::Settled(_, cells) => cells,
                Growing::Waiting(texts) => (self.learn(
                    &context,
                    name,
                    &body.surveys[column],
                    options,
                ))
                .convert(name, &texts, &body.marks, &self.places)?,
            };
            columns.push(cells);
        }
        self.conventions.separator = separator;
        self.conventions.missing.clone_from(&options.missing);
        self.conventions.header = body.layout.has_header;
        self.conventions.encoding = body.encoding.map(str::to_owned);
        Ok(columns)
    }

    fn learn(
        &mut self,
        context: &Context<'_>,
        name: &str,
        survey: &Survey,
        options: &Options,
    ) -> Reading {
        let is_answer = survey.kind() == Kind::Boolean && survey.is_only_yes_or_no();
        let is_text = options.text.iter().any(|other| other == name)
            || (is_answer && options.classes.as_deref() == Some(name));
        context.learn(name, is_text, survey, &mut self.conventions, &mut self.notes)
    }

    fn read_parquet(
        &mut self,
        mut file: Parquet,
        used: &[usize],
        options: &Options,
    ) -> Result<Vec<Cells>> {
        let rows = file.row_count();
        limits::CELLS.check(rows.saturating_mul(used.len().max(1)))?;
        let mut stored: Vec<Stored> = used.iter().map(|&column| file.no_cells(column)).collect();
        while file.read(used, &mut stored)? > 0 {}
        let marks = Marks::new(&options.missing);
        let finish = |(&column, stored): (&usize, Stored)| {
            let name = &file.names[column];
            if stored.kind() == Type::Text || options.text.contains(name) {
                infer(name, &stored.to_texts(rows), options, &mut self.conventions, &mut self.notes)
            } else {
                Ok(stored.into_cells(&marks))
            }
        };
        used.iter().zip(stored).map(finish).collect()
    }
}
