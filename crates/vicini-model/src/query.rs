//! From the raw columns of queries to a model's answers. Every front end comes through here.

use vicini_core::{Error, Metric, Result, Runtime, Unreadable};

use crate::Model;
use crate::data::cell::NaValues;
use crate::data::{
    Cells, Column, Conformed, ConformedColumn, Format, Frame, Kind, Names, Note, Parsed, RawColumn,
    RawTable, ReadOptions, Sample, Schema, Store, StoredColumn, Strays, Trained, UNSEEN,
    parse_columns,
};
use crate::features;
use crate::notes::Findings;
use crate::settings::{Answer, Detail};

/// Bounds the features that are held at once.
pub(crate) const CELLS_PER_CHUNK: usize = 1 << 21;

/// Takes the model that answered some rows, those rows, and their answers.
type Accept<'a> = dyn FnMut(&Model, &[usize], Vec<Answer>) -> Result<()> + 'a;

/// What some rows are given to a model for, which decides the columns that it needs of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// The inputs, and the columns that filters read. An id, a group or a time that the rows have tells which errors to expect.
    Predict,
    /// The same, and any ids, which name the queries beside their neighbours.
    Neighbours,
    /// The inputs and the targets.
    Evaluate,
    /// Those, and whichever of the model's id, weight, group and time columns the rows have.
    Add,
}

impl Purpose {
    /// The positions of its columns among the model's.
    fn columns(self, model: &Model) -> Vec<usize> {
        let roles = &model.store.roles;
        let given = [&roles.inputs[..], &roles.only_filtered()].concat();
        match self {
            Self::Predict => [given, roles.context()].concat(),
            Self::Neighbours => {
                let mut columns = Self::Predict.columns(model);
                columns.extend(Vec::from_iter(
                    roles.labels.iter().filter(|own| !columns.contains(own)),
                ));
                columns
            }
            Self::Evaluate => [given, model.target_columns().into(), roles.context()].concat(),
            Self::Add => (0..model.store.columns.len()).collect(),
        }
    }

    /// The names of the columns that the rows give, in the model's order. Of these, they may leave out
    /// the [unused inputs](Model::unused_inputs).
    pub fn needed_names(self, model: &Model) -> Vec<String> {
        let is_needed = |&column: &usize| model.store.roles.is_needed_in_new_rows(column);
        let needed = self.columns(model).into_iter().filter(is_needed);
        needed.map(|column| model.store.columns[column].name.clone()).collect()
    }

    /// Those that they may not leave out.
    pub fn required_names(self, model: &Model) -> Vec<String> {
        let required =
            self.columns(model).into_iter().filter(|&at| !model.store.roles.may_be_absent(at));
        required.map(|column| model.store.columns[column].name.clone()).collect()
    }

    /// The names of the columns that the rows may have too.
    pub fn optional_names(self, model: &Model) -> Vec<&str> {
        let columns = self.columns(model).into_iter();
        let optional = columns.filter(|&column| !model.store.roles.is_needed_in_new_rows(column));
        optional.map(|column| model.store.columns[column].name.as_str()).collect()
    }

    /// The names of `count` columns that have none: the needed ones in order, or else the training
    /// table's, without or with its target, or else only those that are used.
    pub fn names_by_position(self, model: &Model, count: usize) -> Result<Vec<String>> {
        let (needed, all) = (self.needed_names(model), &model.store.schema.names);
        let Store { columns, roles, .. } = &model.store;
        let is_no_target =
            |name: &&String| roles.targets.iter().all(|&at| columns[at].name != **name);
        let untargeted: Vec<String> = all.iter().filter(is_no_target).cloned().collect();
        let used = self.required_names(model);
        let order =
            [&needed, &untargeted, all, &used].into_iter().find(|names| names.len() == count);
        order.cloned().ok_or(Error::UnnamedColumns { found: count, needed })
    }

    /// Each column that the model takes from a table with these `names`: its position among the
    /// model's [columns](Model::columns), and its position in the table.
    pub fn locate(self, model: &Model, names: &[String]) -> Result<Vec<(usize, usize)>> {
        let (names, mut found) = (Names::new(names, "the table"), Vec::new());
        for (likely, column) in self.columns(model).into_iter().enumerate() {
            match names.find_at(&model.store.columns[column].name, likely) {
                Err(Error::NoSuchColumn { .. }) if model.store.roles.may_be_absent(column) => {}
                position => found.push((column, position?)),
            }
        }
        Ok(found)
    }
}

/// Reads raw columns as a model's training table was read, one batch of rows after another.
pub struct Converter<'a> {
    /// What the first batch showed.
    pub sample: Sample,
    notes: Vec<Note>,
    /// The stray cells that were taken as missing.
    strays: Vec<Unreadable>,
    stored: &'a [StoredColumn],
    runtime: &'a Runtime,
    missing: NaValues,
    columns: Vec<Converted>,
}

struct Converted {
    /// Its position among the model's columns, and in the raw table.
    column: usize,
    position: usize,
    parsed: Parsed,
    strays: Strays,
    /// Whether the model can do without it, and so without a cell that it cannot read.
    is_optional: bool,
    /// Whether its cells are text from a file, for a column of labels that are exactly as given.
    needs_respelling: bool,
}

impl<'a> Converter<'a> {
    /// Finds the columns and their spellings from the `first` batch, which must then be pushed like
    /// the rest. With `samples_all`, columns that the model does not use count as evidence too.
    pub fn new(
        model: &'a Model,
        first: &dyn RawTable,
        purpose: Purpose,
        options: &ReadOptions,
        samples_all: bool,
    ) -> Result<Self> {
        let (store, located) = (&model.store, purpose.locate(model, first.names())?);
        let is_optional =
            |column| purpose != Purpose::Add && !store.roles.is_needed_in_new_rows(column);
        let trained = (&store.schema, &store.columns[..], &model.resources.runtime);
        Ok(Self::of_columns(trained, first, located, &is_optional, options, samples_all))
    }

    /// The same for any training columns. `located` pairs their positions with those in the table.
    pub(crate) fn of_columns(
        (schema, stored, runtime): (&Schema, &'a [StoredColumn], &'a Runtime),
        first: &dyn RawTable,
        located: Vec<(usize, usize)>,
        is_optional: &dyn Fn(usize) -> bool,
        options: &ReadOptions,
        samples_all: bool,
    ) -> Self {
        let missing = NaValues::new(schema.missing.iter().chain(&options.missing));
        let mut is_evidence = vec![samples_all; first.names().len()];
        for &(column, position) in &located {
            is_evidence[position] |= stored[column].kind != Kind::Text;
        }
        let (sample, mut notes) =
            (Sample::new(first, &|at| is_evidence[at], options, &missing), Vec::new());
        let start = |(column, position): (usize, usize)| {
            let (format, values) = (&schema.fields[column].format, &stored[column].values);
            let trained = Trained { format, values, separator: schema.dialect.separator };
            let needs_respelling = *format == Format::Label
                && !matches!(*first.column(position), RawColumn::Labels(_));
            let mut parsed = Parsed::new(sample.follow(position, trained, &mut notes));
            parsed.cells = stored[column].empty_cells();
            let is_forced = format.kind() == Kind::Number && sample.is_forced(position);
            let strays = schema.fields[column].strays;
            let strays = if is_forced { strays.forced() } else { strays };
            let is_optional = is_optional(column);
            Converted { column, position, parsed, strays, is_optional, needs_respelling }
        };
        let columns = located.into_iter().map(start).collect();
        Self { sample, notes, strays: Vec::new(), stored, runtime, missing, columns }
    }

    /// What has been assumed so far.
    pub fn notes(&self) -> Vec<Note> {
        self.notes.iter().cloned().chain(self.strays.iter().map(Unreadable::as_missing)).collect()
    }

    /// The position in the raw table of each column that is read, and how it is read.
    pub fn formats(&self) -> impl Iterator<Item = (usize, &Format)> {
        self.columns.iter().map(|column| (column.position, &column.parsed.format))
    }

    /// Appends a batch. An error counts its row from the last [`take`](Self::take).
    pub fn push(&mut self, batch: &dyn RawTable) -> Result<()> {
        let columns = self.columns.iter_mut().map(|own| (own.position, &mut own.parsed));
        parse_columns(batch, columns.collect(), &self.missing, self.runtime)?;
        let mut refused = Vec::new();
        for Converted { position, parsed, strays, is_optional, .. } in &mut self.columns {
            let faults = std::mem::take(&mut parsed.faults);
            for found in faults.of_column(&batch.names()[*position], parsed.format.unit()) {
                let is_alike =
                    |seen: &&mut Unreadable| (&seen.name, seen.fault) == (&found.name, found.fault);
                match self.strays.iter_mut().find(is_alike) {
                    Some(seen) => seen.count += found.count,
                    None if *is_optional => {}
                    None if strays.are_missing(found.fault) => self.strays.push(found),
                    None => refused.push(found),
                }
            }
        }
        Error::unless_empty(refused)
    }

    /// The rows that have been pushed since the last call, under the model's own names.
    pub fn take(&mut self) -> Result<Frame> {
        let take = |own: &mut Converted| {
            let stored = &self.stored[own.column];
            let mut cells = std::mem::replace(&mut own.parsed.cells, stored.empty_cells());
            if let (Cells::Text(texts), true) = (&mut cells, own.needs_respelling) {
                let levels: Vec<&str> =
                    texts.levels().iter().map(|level| stored.respell(level)).collect();
                *texts =
                    texts.codes().iter().map(|&code| levels.get(code as usize).copied()).collect();
            }
            Column { name: stored.name.clone(), cells }
        };
        Frame::new(self.columns.iter_mut().map(take).collect())
    }
}

impl Model {
    /// Reads raw columns as the training table was read. Returns the frame to predict from, evaluate
    /// on or add, and notes on what was assumed.
    pub fn convert(
        &self,
        raw: &dyn RawTable,
        purpose: Purpose,
        options: &ReadOptions,
    ) -> Result<(Frame, Vec<Note>)> {
        let mut converter = Converter::new(self, raw, purpose, options, false)?;
        converter.push(raw)?;
        Ok((converter.take()?, converter.notes()))
    }

    /// The input columns of `queries` as the model holds its own.
    pub(crate) fn conform<'a>(&self, queries: &'a Frame) -> Result<Conformed<'a>> {
        let (store, missing) = (&self.store, self.store.missing());
        let mut columns: Conformed<'_> = store.columns.iter().map(|_| Default::default()).collect();
        for (&column, source) in store.roles.inputs.iter().zip(store.input_sources(queries)?) {
            columns[column] = match source {
                Some(source) => store.columns[column].conform(source, &missing)?,
                None => ConformedColumn::of(vec![f64::NAN; queries.row_count()]),
            };
        }
        let names = queries.names("the queries");
        for column in store.roles.only_filtered() {
            let source = &queries.columns()[names.find(&store.columns[column].name)?];
            columns[column] = store.columns[column].conform(source, &missing)?;
        }
        // A level outside an order has no rank, so it counts as a missing cell.
        for column in (0..columns.len()).filter(|&column| store.is_ranked(column)) {
            let unranked = columns[column].values.to_mut().iter_mut().filter(|own| **own == UNSEEN);
            unranked.for_each(|cell| *cell = f64::NAN);
        }
        store.check_filtered_places(&columns)?;
        for column in store.roles.context() {
            let source = names.find(&store.columns[column].name).map(|at| &queries.columns()[at]);
            columns[column] = source
                .and_then(|source| store.columns[column].conform(source, &missing))
                .unwrap_or_default();
        }
        self.check_place(&columns)?;
        Ok(columns)
    }

    /// Refuses a latitude or a longitude that it measures on the globe and that cannot be degrees.
    pub(crate) fn check_place(&self, columns: &Conformed<'_>) -> Result<()> {
        let place = match self.settings.metric {
            Metric::Haversine => self.store.place(),
            _ => self.settings.location(),
        };
        place.map_or(Ok(()), |place| self.store.check_degrees(&place, columns))
    }

    /// Answers `queries` from their conformed `columns`. Each call of `accept` gets some of the rows.
    pub(crate) fn answer_each(
        &self,
        queries: &Frame,
        columns: &Conformed<'_>,
        detail: Detail,
        accept: &mut Accept<'_>,
    ) -> Result<Findings> {
        let (count, mut findings) = (queries.row_count(), Findings::default());
        let step = (CELLS_PER_CHUNK / (self.index.columns() + 8)).max(64);
        for first in (0..count).step_by(step) {
            for (model, rows) in self.routes(columns, first..count.min(first + step))? {
                let answers = model.answer(columns, &rows, detail);
                let answers = answers.map_err(|error| model.about_column(error, columns, &rows))?;
                findings.merge(&model.findings(queries, columns, &rows, &answers)?);
                accept(model, &rows, answers)?;
            }
        }
        Ok(findings)
    }

    /// The points of some `rows` of conformed columns, which are in order.
    pub(crate) fn points_at(&self, columns: &Conformed<'_>, rows: &[usize]) -> Result<Vec<f64>> {
        if let (Some(&first), Some(&last)) = (rows.first(), rows.last())
            && last - first + 1 == rows.len()
        {
            return self.encode(columns, first..last + 1);
        }
        let chosen = |column: &ConformedColumn<'_>| {
            rows.iter().filter_map(|&row| column.get(row).copied()).collect()
        };
        let chosen = columns
            .iter()
            .map(|column| ConformedColumn { values: chosen(column), vectors: column.vectors });
        self.encode(&chosen.collect(), 0..rows.len())
    }

    /// Turns an error about a feature into one about its column.
    pub(crate) fn about_column(
        &self,
        error: Error,
        columns: &Conformed<'_>,
        rows: &[usize],
    ) -> Error {
        let (Error::TooLarge { row, column, .. } | Error::NotFinite { row, column, .. }) = error
        else {
            return error;
        };
        let mut spans = features::spans(&self.settings.features);
        let Some((feature, span)) = spans.find(|(_, span)| span.contains(&column)) else {
            return error;
        };
        let (cells, row) = (&columns[feature.column], rows.get(row).copied().unwrap_or(row));
        let value = cells.get(row).and_then(|&value| match cells.vector(row) {
            Some(vector) => vector.iter().nth(column - span.start),
            None => Some(value),
        });
        Error::BadCell {
            name: self.store.columns[feature.column].name.clone(),
            row,
            value: value.unwrap_or(f64::NAN),
            expected: "near enough to the training rows to measure from",
        }
    }
}
