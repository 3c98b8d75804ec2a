//! The training rows, in their own units.

use std::sync::OnceLock;

use vicini_core::predict::{Targets, Task};
use vicini_core::{Error, Result, counted, quoted};

use super::cell::NaValues;
use super::class_weights::FittedClassWeights;
use super::classes::Classes;
use super::column::{ConformedColumn, StoredColumn, UNSEEN, require};
use super::frame::{Cells, Column, Frame, Kind};
use super::options::{Note, Options};
use super::repeats::first_copies;
use super::roles::Roles;
use super::schema::Schema;
use super::shared::Shared;
use super::value::Value;

#[derive(Clone, Debug)]
pub(crate) struct Store {
    /// It has a field for each of `columns`.
    pub schema: Schema,
    pub columns: Shared<Vec<StoredColumn>>,
    pub roles: Roles,
    pub class_weights: Option<FittedClassWeights>,
    /// What the user asked for, which a later tuning keeps to.
    pub options: Options,
    /// Rising. A row's id is its position among all the rows that the model was ever given.
    pub ids: Vec<u64>,
    pub next_id: u64,
    /// Found when first needed.
    pub first_copies: OnceLock<Option<Vec<f64>>>,
}

/// Another table's cells for each kept column, as that column holds them. Empty if not asked for.
pub(crate) type Conformed<'a> = Vec<ConformedColumn<'a>>;

/// Rows that have passed every check, and can be appended.
pub(crate) struct Admitted<'a> {
    sources: Vec<Option<&'a Column>>,
    /// The rows that have every target, a weight, and a vector if that is the only input.
    pub kept: Vec<usize>,
    offered: usize,
}

impl Admitted<'_> {
    /// Whether the rows came with this column of the store.
    pub fn has(&self, column: usize) -> bool {
        self.sources[column].is_some()
    }
}

/// How far a store had been filled.
pub(crate) struct Checkpoint {
    rows: usize,
    next_id: u64,
    levels: Vec<usize>,
}

impl Store {
    /// `roles` are positions in `frame`, whose columns `schema` describes. The store starts empty.
    pub fn like(frame: &Frame, schema: &Schema, mut roles: Roles) -> Self {
        let kept = roles.compact();
        let fields = kept.iter().map(|&at| schema.fields[at].clone()).collect();
        let column = |&at: &usize| StoredColumn::like(&schema.fields[at], &frame.columns()[at]);
        Self {
            schema: Schema { fields, ..schema.clone() },
            columns: Vec::from_iter(kept.iter().map(column)).into(),
            roles,
            class_weights: None,
            options: Options::default(),
            ids: Vec::new(),
            next_id: 0,
            first_copies: OnceLock::new(),
        }
    }

    /// The same rows, with no copy of their cells, to predict only this one of their targets.
    pub fn for_target(&self, target: usize) -> Self {
        let name = self.columns[target].name.clone();
        Self {
            schema: self.schema.clone(),
            columns: self.columns.share(),
            roles: Roles { target, ..self.roles.clone() },
            class_weights: self.class_weights.clone(),
            options: Options { target: name, other_targets: Vec::new(), ..self.options.clone() },
            ids: self.ids.clone(),
            next_id: self.next_id,
            first_copies: OnceLock::new(),
        }
    }

    pub fn target(&self) -> &StoredColumn {
        &self.columns[self.roles.target]
    }

    /// The position of the input, if it is the only one and holds vectors.
    pub fn lone_vector(&self) -> Option<usize> {
        let &[column] = &self.roles.inputs[..] else { return None };
        (self.columns[column].kind == Kind::Vector).then_some(column)
    }

    /// Whether any input holds vectors.
    pub fn has_vectors(&self) -> bool {
        self.roles.inputs.iter().any(|&column| self.columns[column].kind == Kind::Vector)
    }

    /// The cells of a column of weights, groups or times, which vectors cannot be.
    pub fn single_values(&self, column: usize) -> Result<&[f64]> {
        let StoredColumn { name, kind, values, .. } = &self.columns[column];
        match kind {
            Kind::Vector => {
                Err(Error::ColumnKind { name: name.clone(), expected: "number", found: "vector" })
            }
            _ => Ok(values),
        }
    }

    /// The column that says when a row is: the one that was named, or else the most complete date
    /// among the inputs.
    pub fn time_column(&self) -> Option<usize> {
        let dates = self
            .roles
            .inputs
            .iter()
            .copied()
            .filter(|&column| self.columns[column].kind == Kind::Date);
        let missing = |&column: &usize| {
            self.columns[column].values.iter().filter(|time| time.is_nan()).count()
        };
        self.roles.time.or_else(|| dates.min_by_key(missing))
    }

    /// The classes, if `task` has any.
    pub fn classes(&self, task: Task) -> Option<Classes> {
        (task == Task::Classify).then(|| Classes::of(self.target()))
    }

    /// Those of the rows from `first` on. A target that is not among `classes` becomes NaN.
    pub fn targets_from(&self, first: usize, classes: Option<&Classes>) -> Targets {
        let number = |&value: &f64| match classes {
            Some(classes) => classes.number(value).map_or(f64::NAN, |class| class as f64),
            None => value,
        };
        let mut values = Vec::with_capacity(self.target().values.capacity() - first);
        values.extend(self.target().values[first..].iter().map(number));
        let mut weights =
            self.roles.weight.map(|column| self.columns[column].values[first..].to_vec());
        if let Some(by_class) = &self.class_weights {
            let weight = |row| self.row_weight(row) * by_class.of(self.target().values[row]);
            weights = Some((first..self.ids.len()).map(weight).collect());
        }
        Targets { values, columns: 1, row_weights: weights.unwrap_or_default() }
    }

    /// A row's own weight, without that of its class.
    pub fn row_weight(&self, row: usize) -> f64 {
        self.roles.weight.map_or(1.0, |column| self.columns[column].values[row])
    }

    /// One cell, as its table showed it.
    pub fn value(&self, column: usize, row: usize) -> Value {
        let stored = &self.columns[column];
        self.schema.fields[column].format.show(stored.value(stored.values[row]))
    }

    /// If some records were entered twice, the position of each row's first copy.
    pub fn first_copies(&self) -> Option<&[f64]> {
        self.first_copies.get_or_init(|| first_copies(&self.columns, &self.roles)).as_deref()
    }

    pub fn repeats_note(&self) -> Option<Note> {
        let copies =
            self.first_copies()?.iter().enumerate().filter(|&(row, &first)| first != row as f64);
        Some(Note::new(format!(
            "found {} repeating another, more than chance explains; copies vote, but errors are estimated without them",
            counted(copies.count(), "row")
        )))
    }

    /// For a column of times or of groups that tells no rows apart.
    pub fn validation_notes(&self) -> impl Iterator<Item = Note> {
        let asked = [(self.roles.time, "forward in time"), (self.roles.group, "by group")];
        asked.into_iter().filter_map(|(column, way)| {
            let StoredColumn { name, values, .. } = &self.columns[column?];
            let (low, high) = vicini_core::statistics::extent(values.iter().copied());
            (low >= high).then(|| Note::new(format!(
                "{} has fewer than two different values, so the model cannot be validated {way}", quoted(&[name])
            )))
        })
    }

    pub fn missing_cells_note(&self) -> Option<Note> {
        let clause = |(kinds, what, treatment): (&[Kind], &str, &str)| {
            let has_missing = |&&column: &&usize| {
                kinds.contains(&self.columns[column].kind)
                    && !self.columns[column].is_nominal()
                    && self.columns[column].values.iter().any(|value| value.is_nan())
            };
            let incomplete = self.roles.inputs.iter().filter(has_missing);
            let names: Vec<&str> =
                incomplete.map(|&column| self.columns[column].name.as_str()).collect();
            (!names.is_empty()).then(|| {
                format!("the training rows have {what} in {}; {treatment}", quoted(&names))
            })
        };
        let clauses = [
            (
                &[Kind::Number, Kind::Boolean, Kind::Date, Kind::Text][..],
                "missing cells",
                "the training median stands in for them",
            ),
            (
                &[Kind::Vector],
                "vectors that are missing or hold a NaN",
                "they are measured from the training mean",
            ),
        ];
        let clauses: Vec<String> = clauses.into_iter().filter_map(clause).collect();
        (!clauses.is_empty()).then(|| Note::new(clauses.join("; ")))
    }

    pub fn borrowed(&self) -> Conformed<'_> {
        self.columns.iter().map(|column| column.view(column.values[..].into())).collect()
    }

    /// Some of the rows, in any order.
    pub fn rows_at(&self, rows: &[u32]) -> Conformed<'_> {
        let chosen = |values: &[f64]| rows.iter().map(|&row| values[row as usize]).collect();
        self.columns.iter().map(|column| column.view(chosen(&column.values))).collect()
    }

    /// The columns of `frame` that stand for the inputs. It may lack those that are not used.
    pub fn input_sources<'a>(&self, frame: &'a Frame) -> Result<Vec<Option<&'a Column>>> {
        let names = frame.names("the queries");
        let source = |(likely, &column): (usize, &usize)| match names
            .find_at(&self.columns[column].name, likely)
        {
            Err(Error::NoSuchColumn { .. }) if self.roles.may_be_absent(column) => Ok(None),
            position => Ok(Some(&frame.columns()[position?])),
        };
        self.roles.inputs.iter().enumerate().map(source).collect()
    }

    pub fn missing(&self) -> NaValues {
        NaValues::new(&self.schema.missing)
    }

    /// Checks new rows without changing anything. Only their inputs and target must be there.
    pub fn admit<'a>(
        &self,
        frame: &'a Frame,
        notes: &mut Vec<Note>,
    ) -> Result<(Admitted<'a>, Conformed<'a>)> {
        for column in [self.roles.weight, self.roles.group, self.roles.time].into_iter().flatten() {
            self.single_values(column)?;
        }
        let (mut sources, mut conformed) = (Vec::new(), Vec::new());
        let (names, missing) = (frame.names("the new rows"), self.missing());
        for (column, kept) in self.columns.iter().enumerate() {
            let needed = self.roles.is_needed_in_new_rows(column);
            let source = match names.find_at(&kept.name, column) {
                Err(Error::NoSuchColumn { .. }) if self.roles.may_be_absent(column) => None,
                position => Some(&frame.columns()[position?]),
            };
            conformed.push(match source {
                Some(source) => kept.conform(source, &missing)?,
                None => ConformedColumn::of(vec![
                    if Some(column) == self.roles.weight {
                        1.0
                    } else {
                        f64::NAN
                    };
                    frame.row_count()
                ]),
            });
            if let Some(source) = source.filter(|_| self.is_ranked(column)) {
                kept.check_ranked(source, &conformed[column])?;
            }
            if let Some((given, kept_as)) =
                source.filter(|_| needed).and_then(|source| kept.merged_spellings(source))
            {
                notes.push(Note::new(format!(
                    "in {:?}, spellings such as {given:?} and {kept_as:?} count as one",
                    kept.name
                )));
            }
            sources.push(source);
        }

        let mut kept: Vec<usize> = (0..frame.row_count()).collect();
        let mut report = |dropped: usize, why: &str| {
            notes.extend(
                (dropped > 0)
                    .then(|| Note::new(format!("left out {} {why}", counted(dropped, "row")))),
            );
        };
        for &column in &self.roles.targets {
            let dropped = kept.extract_if(.., |row| conformed[column][*row].is_nan()).count();
            report(dropped, &format!("with no {:?}", self.columns[column].name));
        }
        if let Some(column) = self.roles.weight {
            let (name, weights) = (&self.columns[column].name, &conformed[column]);
            let expected = "a weight: 0, or from 1e-100 to 1e100";
            require(name, weights, expected, Targets::is_row_weight)?;
            if let Some(&row) = kept.iter().find(|&&row| weights[row].is_nan()) {
                return Err(Error::BadCell { name: name.clone(), row, value: f64::NAN, expected });
            }
            report(kept.extract_if(.., |row| weights[*row] == 0.0).count(), "of weight 0");
        }
        if let Some(column) = self.lone_vector() {
            let (name, vectors) = (&self.columns[column].name, &conformed[column]);
            let dropped = kept.extract_if(.., |row| vectors[*row].is_nan()).count();
            if dropped > 0 && kept.is_empty() && self.ids.is_empty() {
                let reasons = format!("every vector of {name:?} is missing or holds a NaN");
                return Err(Error::NoFeatures { reasons });
            }
            report(dropped, &format!("whose {name:?}, the only input, is missing or holds a NaN"));
        }
        self.check_filtered_places(&conformed)?;
        notes.extend(self.filter_notes(&conformed, &kept));
        Ok((Admitted { sources, kept, offered: frame.row_count() }, conformed))
    }

    pub fn append(
        &mut self,
        Admitted { sources, kept, offered }: Admitted<'_>,
        conformed: Conformed<'_>,
    ) -> Result<()> {
        let missing = self.missing();
        for ((column, source), mut values) in self.columns.iter_mut().zip(sources).zip(conformed) {
            if let Some(source) = source
                && column.kind == Kind::Text
                && values.contains(&UNSEEN)
                && let Cells::Text(texts) = &*column.as_own(&source.cells)
            {
                let levels = texts
                    .levels()
                    .iter()
                    .filter(|level| level.is_empty() || !missing.has_own(level));
                levels.for_each(|level| _ = column.learn(level));
                values = column.conform(source, &missing)?;
            }
            column.append(&values, &kept)?;
        }
        self.ids.reserve(kept.len() + kept.len() / 16);
        self.ids.extend(kept.iter().map(|&row| self.next_id + row as u64));
        self.next_id += offered as u64;
        self.first_copies.take();
        Ok(())
    }

    pub fn checkpoint(&self) -> Checkpoint {
        let levels = self.columns.iter().map(|column| column.levels.len()).collect();
        Checkpoint { rows: self.ids.len(), next_id: self.next_id, levels }
    }

    /// Undoes everything appended since `checkpoint`.
    pub fn rewind(&mut self, checkpoint: &Checkpoint) {
        self.ids.truncate(checkpoint.rows);
        self.next_id = checkpoint.next_id;
        for (column, &levels) in self.columns.iter_mut().zip(&checkpoint.levels) {
            column.values.truncate(checkpoint.rows);
            column.resize_vectors();
            column.levels.truncate(levels);
            column.index_levels();
        }
    }

    /// Keeps the rows that are marked. Ids that only the others had are erased.
    pub fn retain(&mut self, keep: &[bool]) {
        fn retain<T>(values: &mut Vec<T>, keep: &[bool]) {
            let mut keep = keep.iter();
            values.retain(|_| keep.next() == Some(&true));
        }
        retain(&mut self.ids, keep);
        self.first_copies.take();
        for column in self.columns.iter_mut() {
            if column.kind == Kind::Vector {
                let rows: Vec<usize> = (0..keep.len()).filter(|&row| keep[row]).collect();
                column.set_vectors(column.vectors.select(&rows));
            } else {
                retain(&mut column.values, keep);
            }
        }
        self.roles.labels.iter().for_each(|&column| self.columns[column].drop_unused_levels());
    }
}
