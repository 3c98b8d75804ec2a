//! The training rows, in their own units.

use std::borrow::Cow;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::column::{Kept, UNSEEN, require};
use super::names::{find_column, names};
use super::options::{Note, counted};
use super::roles::Roles;
use crate::error::{Error, Result, quoted};
use crate::frame::{Cells, Column, Frame, Kind};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Store {
    pub columns: Vec<Kept>,
    pub roles: Roles,
    /// Rising. A row's id is its position among all the rows that the model was ever given.
    #[serde(skip)]
    pub ids: Vec<u64>,
    pub next_id: u64,
    /// See [`Model::origin`](super::Model::origin).
    pub origin: String,
    /// Found when first needed.
    #[serde(skip)]
    originals: OnceLock<Option<Vec<f64>>>,
}

/// Another table's cells for each kept column, as that column holds them. Empty if not asked for.
pub(super) type Conformed<'a> = Vec<Cow<'a, [f64]>>;

/// Rows that have passed every check, and can be appended.
pub(super) struct Admitted<'a> {
    sources: Vec<Option<&'a Column>>,
    /// The rows that have a target and a weight.
    pub kept: Vec<usize>,
    offered: usize,
}

/// How far a store had been filled.
pub(super) struct Mark {
    rows: usize,
    next_id: u64,
    levels: Vec<usize>,
}

impl Store {
    /// `roles` are positions in `frame`. The store starts with no rows.
    pub fn like(frame: &Frame, mut roles: Roles) -> Self {
        let columns = roles
            .compact()
            .into_iter()
            .map(|column| Kept::like(&frame.columns()[column]))
            .collect();
        Self {
            columns,
            roles,
            ids: Vec::new(),
            next_id: 0,
            origin: String::new(),
            originals: OnceLock::new(),
        }
    }

    pub fn target(&self) -> &Kept {
        &self.columns[self.roles.target]
    }

    /// If some records were entered twice, the position of each row's first copy.
    pub fn originals(&self) -> Option<&[f64]> {
        self.originals.get_or_init(|| super::repeats::originals(self)).as_deref()
    }

    pub fn repeats_note(&self) -> Option<Note> {
        let copies =
            self.originals()?.iter().enumerate().filter(|&(row, &first)| first != row as f64);
        Some(Note::new(format!(
            "found {} repeating another in every column; repeats vote, but errors are estimated without them",
            counted(copies.count(), "row")
        )))
    }

    /// `rows` says what `columns` belong to.
    pub fn missing_cells_note(&self, columns: &Conformed<'_>, rows: &str) -> Option<Note> {
        let has_gaps = |&&column: &&usize| {
            self.columns[column].kind != Kind::Text
                && columns[column].iter().any(|value| value.is_nan())
        };
        let with_gaps = self.roles.inputs.iter().filter(has_gaps);
        let names: Vec<&str> =
            with_gaps.map(|&column| self.columns[column].name.as_str()).collect();
        (!names.is_empty()).then(|| {
            Note::new(format!(
                "the {rows} have missing cells in {}; the training median stands in for them",
                quoted(&names)
            ))
        })
    }

    pub fn borrowed(&self) -> Conformed<'_> {
        self.columns.iter().map(|column| Cow::Borrowed(&column.values[..])).collect()
    }

    /// The column of `frame` that stands for a kept one. `hint` is where it is likely to be.
    pub fn source<'a>(
        &self,
        frame: &'a Frame,
        column: usize,
        hint: usize,
        input: &'static str,
    ) -> Result<&'a Column> {
        let name = &self.columns[column].name;
        match frame.columns().get(hint) {
            Some(source) if source.name == *name => Ok(source),
            _ => Ok(&frame.columns()[find_column(&names(frame), name, input)?]),
        }
    }

    /// The input columns of some queries.
    pub fn conform<'a>(&self, frame: &'a Frame) -> Result<Conformed<'a>> {
        let mut conformed = vec![Cow::Borrowed(&[][..]); self.columns.len()];
        for (hint, &column) in self.roles.inputs.iter().enumerate() {
            conformed[column] =
                self.columns[column].conform(self.source(frame, column, hint, "the queries")?)?;
        }
        Ok(conformed)
    }

    /// Checks new rows without changing anything. Only their inputs and target must be there.
    pub fn admit<'a>(
        &self,
        frame: &'a Frame,
        notes: &mut Vec<Note>,
    ) -> Result<(Admitted<'a>, Conformed<'a>)> {
        let (mut sources, mut conformed) = (Vec::new(), Vec::new());
        for (column, kept) in self.columns.iter().enumerate() {
            let needed = column == self.roles.target || self.roles.inputs.contains(&column);
            let source = match self.source(frame, column, column, "the new rows") {
                Err(Error::NoSuchColumn { .. }) if !needed => None,
                source => Some(source?),
            };
            conformed.push(match source {
                Some(source) => kept.conform(source)?,
                None => vec![
                    if Some(column) == self.roles.weight { 1.0 } else { f64::NAN };
                    frame.row_count()
                ]
                .into(),
            });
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

        let targets = &conformed[self.roles.target];
        let mut kept: Vec<usize> =
            (0..frame.row_count()).filter(|&row| !targets[row].is_nan()).collect();
        let mut report = |dropped: usize, why: &str| {
            notes.extend(
                (dropped > 0)
                    .then(|| Note::new(format!("left out {} {why}", counted(dropped, "row")))),
            );
        };
        report(frame.row_count() - kept.len(), &format!("with no {:?}", self.target().name));
        if let Some(column) = self.roles.weight {
            let (name, weights) = (&self.columns[column].name, &conformed[column]);
            let expected = "a weight: 0, or from 1e-100 to 1e100";
            require(name, weights, expected, |weight| {
                weight == 0.0 || (1e-100..=1e100).contains(&weight)
            })?;
            if let Some(&row) = kept.iter().find(|&&row| weights[row].is_nan()) {
                return Err(Error::BadCell { name: name.clone(), row, value: f64::NAN, expected });
            }
            report(kept.extract_if(.., |row| weights[*row] == 0.0).count(), "of weight 0");
        }
        Ok((Admitted { sources, kept, offered: frame.row_count() }, conformed))
    }

    pub fn append(
        &mut self,
        Admitted { sources, kept, offered }: Admitted<'_>,
        conformed: Conformed<'_>,
    ) -> Result<()> {
        for ((column, source), mut values) in self.columns.iter_mut().zip(sources).zip(conformed) {
            if let Some(source @ Column { cells: Cells::Text(texts), .. }) = source
                && column.kind == Kind::Text
                && values.contains(&UNSEEN)
            {
                texts.levels().iter().for_each(|level| _ = column.learn(level));
                values = column.conform(source)?;
            }
            // Room to spare, so that the first rows added do not copy the column.
            column.values.reserve(kept.len() + kept.len() / 16);
            column.values.extend(kept.iter().map(|&row| values[row]));
        }
        self.ids.reserve(kept.len() + kept.len() / 16);
        self.ids.extend(kept.iter().map(|&row| self.next_id + row as u64));
        self.next_id += offered as u64;
        self.originals.take();
        Ok(())
    }

    pub fn mark(&self) -> Mark {
        let levels = self.columns.iter().map(|column| column.levels.len()).collect();
        Mark { rows: self.ids.len(), next_id: self.next_id, levels }
    }

    /// Undoes everything appended since `mark`.
    pub fn rewind(&mut self, mark: &Mark) {
        self.ids.truncate(mark.rows);
        self.next_id = mark.next_id;
        for (column, &levels) in self.columns.iter_mut().zip(&mark.levels) {
            column.values.truncate(mark.rows);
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
        self.originals.take();
        self.columns.iter_mut().for_each(|column| retain(&mut column.values, keep));
        self.roles.labels.iter().for_each(|&column| self.columns[column].drop_unused_levels());
    }
}
