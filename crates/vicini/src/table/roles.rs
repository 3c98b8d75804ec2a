//! Decides what each column of a training table is for.

use serde::{Deserialize, Serialize};

use super::column::{find_column, names};
use super::options::{Metric, Note, Options, Task};
use crate::error::{Error, Result, quoted};
use crate::frame::{Cells, Column, Frame, Kind, Texts};

/// Positions of columns.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Roles {
    /// What distance is measured by.
    pub inputs: Vec<usize>,
    pub target: usize,
    pub weight: Option<usize>,
    pub group: Option<usize>,
    pub time: Option<usize>,
    /// Ids, kept only to name the rows in explanations.
    pub labels: Vec<usize>,
}

impl Roles {
    pub fn choose(frame: &Frame, options: &Options, notes: &mut Vec<Note>) -> Result<Self> {
        let (columns, names) = (frame.columns(), names(frame));
        let find = |name: &String| find_column(&names, name, "the table");
        let find_all = |names: &[String]| names.iter().map(find).collect::<Result<Vec<_>>>();
        let mut roles = Self {
            target: find(&options.target)?,
            weight: options.row_weights.as_ref().map(find).transpose()?,
            group: options.group.as_ref().map(find).transpose()?,
            time: options.time.as_ref().map(find).transpose()?,
            ..Self::default()
        };
        let ignored = find_all(&options.ignore)?;
        if roles.group.is_some() && roles.time.is_some() {
            return Err(Error::Conflict(
                "errors can be estimated by group or by time, not both".into(),
            ));
        }
        for column in roles.weight.iter().chain(&roles.time).map(|&column| &columns[column]) {
            if column.cells.kind() == Kind::Text {
                return Err(Error::ColumnKind {
                    name: column.name.clone(),
                    expected: Kind::Number,
                    found: Kind::Text,
                });
            }
        }

        let mut left_out: Vec<(Reason, usize)> = Vec::new();
        if let Some(features) = &options.features {
            for column in find_all(features)? {
                if column == roles.target {
                    return Err(Error::Conflict(format!(
                        "the target {:?} cannot also be a feature",
                        names[column]
                    )));
                } else if !ignored.contains(&column) && !roles.inputs.contains(&column) {
                    roles.inputs.push(column);
                }
            }
        } else {
            let taken = [Some(roles.target), roles.weight, roles.group];
            for column in (0..columns.len())
                .filter(|&column| !taken.contains(&Some(column)) && !ignored.contains(&column))
            {
                match Reason::for_leaving_out(&columns[column]) {
                    Some(reason) => left_out.push((reason, column)),
                    None => roles.inputs.push(column),
                }
            }
            // With nothing else to go by, 0, 1, 2... is the x of a curve.
            if roles.inputs.is_empty() {
                roles.inputs.extend(
                    left_out
                        .extract_if(.., |(reason, _)| *reason == Reason::RunningCount)
                        .map(|(_, column)| column),
                );
            }
            // And rows that are all alike still have a mean.
            if roles.inputs.is_empty() {
                roles.inputs.extend(
                    left_out
                        .extract_if(.., |(reason, _)| *reason == Reason::Constant)
                        .map(|(_, column)| column),
                );
            }
        }
        if options.metric == Some(Metric::Haversine) {
            let place = find_place(columns, &roles.inputs)?;
            let others = roles.inputs.iter().filter(|column| !place.contains(column));
            left_out.extend(others.map(|&column| (Reason::NotAPlace, column)));
            roles.inputs = place.to_vec();
        }

        left_out.sort_by_key(|&(reason, _)| reason);
        let described = left_out.chunk_by(|a, b| a.0 == b.0).map(|group| {
            let names: Vec<&str> = group.iter().map(|&(_, column)| names[column]).collect();
            (group[0].0, format!("{}: {}", quoted(&names), group[0].0.words()))
        });
        if roles.inputs.is_empty() {
            let reasons: Vec<String> = described.map(|(_, text)| text).collect();
            let reasons = if reasons.is_empty() {
                "the table has no other".into()
            } else {
                reasons.join("; ")
            };
            return Err(Error::NoFeatures { reasons });
        }
        notes.extend(described.map(|(reason, text)| {
            Note::new(format!("left out {text}")).overruled_by(if reason == Reason::NotAPlace {
                "metric"
            } else {
                "features"
            })
        }));
        let is_label = |&&(reason, _): &&(Reason, usize)| {
            matches!(reason, Reason::NamedId | Reason::RunningCount)
        };
        roles.labels = left_out.iter().filter(is_label).map(|&(_, column)| column).collect();
        Ok(roles)
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut usize> {
        let Self { inputs, target, weight, group, time, labels } = self;
        labels.iter_mut().chain(inputs).chain([target]).chain(weight).chain(group).chain(time)
    }

    /// Renumbers the columns that have a role from 0, and returns their old positions.
    pub fn compact(&mut self) -> Vec<usize> {
        let mut used: Vec<usize> = self.all_mut().map(|column| *column).collect();
        used.sort_unstable();
        used.dedup();
        self.all_mut().for_each(|column| *column = used.partition_point(|used| used < column));
        used
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    NamedId,
    RunningCount,
    FreeText,
    Constant,
    Empty,
    NotAPlace,
}

impl Reason {
    /// No rule depends on the order of the rows.
    fn for_leaving_out(Column { name, cells }: &Column) -> Option<Self> {
        let words = words(name);
        let first_or_last = |wanted: &[&str]| {
            [words.first(), words.last()]
                .into_iter()
                .flatten()
                .any(|word| wanted.contains(&word.as_str()))
        };
        let bare =
            ["index", "row", "rowid", "rownames", "row names", "row number", "no", "unnamed 0"];
        if first_or_last(&["id", "uuid", "guid"]) || bare.contains(&words.join(" ").as_str()) {
            return Some(Self::NamedId);
        }
        match cells {
            Cells::Text(texts) => Self::for_text(texts),
            Cells::Number(values) if is_running_count(values) && !first_or_last(&["year"]) => {
                Some(Self::RunningCount)
            }
            Cells::Number(values) | Cells::Boolean(values) | Cells::Date(values) => {
                let mut present = values.iter().filter(|value| !value.is_nan());
                let Some(first) = present.next() else { return Some(Self::Empty) };
                present.all(|value| value == first).then_some(Self::Constant)
            }
        }
    }

    fn for_text(texts: &Texts) -> Option<Self> {
        let present = texts.codes().iter().filter(|&&code| code != Texts::MISSING).count();
        let levels = texts.levels().len();
        let words: usize =
            texts.levels().iter().map(|level| level.split_whitespace().count()).sum();
        // Sentences repeat less than names do, so fewer distinct ones give them away.
        let (fewest, distinct_share) = if words >= 4 * levels { (3, 0.5) } else { (10, 0.9) };
        match levels {
            0 => Some(Self::Empty),
            1 if present == texts.codes().len() => Some(Self::Constant),
            _ => (levels >= fewest && levels as f64 > distinct_share * present as f64)
                .then_some(Self::FreeText),
        }
    }

    fn words(self) -> &'static str {
        match self {
            Self::NamedId => "named like an id",
            Self::RunningCount => "a running count, like an id",
            Self::FreeText => "free text, which seldom repeats",
            Self::Constant => "the same in every row",
            Self::Empty => "empty",
            Self::NotAPlace => "haversine distance uses only latitude and longitude",
        }
    }
}

/// The lower-case words of a name, split at punctuation and where a capital follows a small letter.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

/// Whether the values are consecutive whole numbers, in any order, and at least 50 of them.
fn is_running_count(values: &[f64]) -> bool {
    if values.len() < 50 || values.iter().any(|value| value.fract() != 0.0) {
        return false;
    }
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    let mut seen = vec![false; values.len()];
    values.iter().all(|value| {
        seen.get_mut((value - least) as usize).is_some_and(|seen| !std::mem::replace(seen, true))
    })
}

/// Latitude and longitude: by name, or else the only two features, in that order.
fn find_place(columns: &[Column], inputs: &[usize]) -> Result<[usize; 2]> {
    let named = |wanted: &[&str]| -> Vec<usize> {
        let is_wanted = |&column: &usize| {
            words(&columns[column].name).iter().any(|word| wanted.contains(&word.as_str()))
        };
        inputs.iter().copied().filter(is_wanted).collect()
    };
    let place = match (
        &named(&["lat", "latitude"])[..],
        &named(&["lon", "long", "lng", "longitude"])[..],
        inputs,
    ) {
        (&[latitude], &[longitude], _) | ([], [], &[latitude, longitude]) => {
            Some([latitude, longitude])
        }
        _ => None,
    };
    place.filter(|place| place.iter().all(|&column| columns[column].cells.kind() == Kind::Number)).ok_or_else(|| {
        Error::Conflict("haversine distance needs one latitude and one longitude column, in degrees; name the two as the features, in that order".into())
    })
}

pub(super) fn choose_task(
    target: &Column,
    asked: Option<Task>,
    notes: &mut Vec<Note>,
) -> Result<Task> {
    const FEW: usize = 12;
    let name = &target.name;
    let values = match (&target.cells, asked) {
        (Cells::Text(_), Some(Task::Regress)) => {
            return Err(Error::ColumnKind {
                name: name.clone(),
                expected: Kind::Number,
                found: Kind::Text,
            });
        }
        (_, Some(task)) => return Ok(task),
        (Cells::Text(_) | Cells::Boolean(_), None) => return Ok(Task::Classify),
        (Cells::Date(_), None) => return Ok(Task::Regress),
        (Cells::Number(values), None) => values,
    };
    let mut distinct = Vec::new();
    for value in values.iter().filter(|value| !value.is_nan()) {
        if !distinct.contains(value) {
            distinct.push(*value);
        }
        if value.fract() != 0.0 || distinct.len() > FEW.min(values.len() - 1) {
            return Ok(Task::Regress);
        }
    }
    let (task, assumed) = match distinct[..] {
        [] | [_] => return Ok(Task::Regress),
        [0.0, 1.0] | [1.0, 0.0] => (Task::Classify, "classes"),
        _ => (Task::Regress, "numbers to average"),
    };
    let text = format!(
        "the target {name:?} has only {} whole values, which were taken as {assumed} ({task})",
        distinct.len()
    );
    notes.push(Note::new(text).overruled_by("task"));
    Ok(task)
}
