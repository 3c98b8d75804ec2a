//! Decides what each column of a training table is for.

use vicini_core::{Error, Metric, Result, Setting, quoted};

use super::entities;
use super::filters::{self, Filter};
use super::frame::{Column, Frame, Kind};
use super::ids::Id;
use super::names::Names;
use super::options::{Note, Options};
use super::place::{find_place, named_place};
use super::schema::Schema;
use super::unused::Reason;

/// Positions of columns.
#[derive(Clone, Debug, Default)]
pub(crate) struct Roles {
    /// What distance is measured by.
    pub inputs: Vec<usize>,
    /// Those of them that tuning gave no weight. A model works this out from its settings.
    pub unused: Vec<usize>,
    /// The one that is predicted.
    pub target: usize,
    /// All that share these rows and their neighbours, which is usually that one alone.
    pub targets: Vec<usize>,
    pub weight: Option<usize>,
    pub group: Option<usize>,
    pub time: Option<usize>,
    /// Ids, kept only to name the rows in explanations.
    pub labels: Vec<usize>,
    /// The columns of each kind of [entity](super::entities).
    pub entities: Vec<Vec<usize>>,
    /// In the unit of `time`.
    pub horizon: Option<f64>,
    pub filters: Vec<Filter<usize>>,
}

impl Roles {
    pub fn choose(
        frame: &Frame,
        schema: &Schema,
        options: &Options,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let (columns, read) = (frame.columns(), frame.names("the table"));
        let names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
        let all = Names::new(&schema.names, "the table");
        let find = |name: &String| read.find(&schema.names[all.find(name)?]);
        // A column that is ignored need not have been read.
        let find_all = |names: &[String]| {
            names.iter().try_for_each(|name| all.find(name).map(drop))?;
            Ok::<Vec<usize>, Error>(names.iter().filter_map(|name| find(name).ok()).collect())
        };
        let mut roles = Self {
            target: find(&options.target)?,
            targets: options.targets().map(find).collect::<Result<_>>()?,
            weight: options.row_weights.as_ref().map(find).transpose()?,
            group: options.group.as_ref().map(find).transpose()?,
            time: options.time.as_ref().map(find).transpose()?,
            ..Self::default()
        };
        let mut seen = foldhash::HashSet::default();
        if let Some(&again) = roles.targets.iter().find(|&&column| !seen.insert(column)) {
            let found = format!("{:?} twice", names[again]);
            return Err(Error::parameter("the targets", "different columns", found));
        }
        let ignored = find_all(&options.ignore)?;
        let id = options.id.as_ref().map(find).transpose()?;
        for (column, expected) in [(roles.weight, "number"), (roles.time, "date or number")] {
            if let Some(column) = column.map(|column| &columns[column])
                && column.cells.numbers().is_none()
            {
                return Err(Error::ColumnKind {
                    name: column.name.clone(),
                    expected,
                    found: column.cells.kind().name(),
                });
            }
        }

        let forced = options.forced_inputs().map(find).collect::<Result<Vec<usize>>>()?;
        for &column in &forced {
            if roles.targets.contains(&column) {
                return Err(Error::TargetAsFeature { name: names[column].into() });
            } else if ignored.contains(&column) {
                let found = format!("{:?}, which is ignored", names[column]);
                return Err(Error::parameter(
                    "a column that is kept or has a weight",
                    "an input",
                    found,
                ));
            }
        }
        let mut left_out: Vec<(Reason, usize)> = Vec::new();
        if let Some(features) = &options.features {
            for column in find_all(features)?.into_iter().chain(forced.iter().copied()) {
                if roles.targets.contains(&column) {
                    return Err(Error::TargetAsFeature { name: names[column].into() });
                } else if !ignored.contains(&column) && !roles.inputs.contains(&column) {
                    roles.inputs.push(column);
                }
            }
        } else {
            let mut taken = roles.targets.clone();
            taken.extend([roles.weight, roles.group, id].into_iter().flatten());
            for column in 0..columns.len() {
                if forced.contains(&column) {
                    roles.inputs.push(column);
                    continue;
                } else if taken.contains(&column) || ignored.contains(&column) {
                    continue;
                }
                // A column that goes with any target is no id.
                let reason = |&target: &usize| Reason::for_leaving_out(columns, column, target);
                match roles.targets.iter().map(reason).min().flatten() {
                    Some(reason) => left_out.push((reason, column)),
                    None => roles.inputs.push(column),
                }
            }
            // With nothing else to go by, 0, 1, 2... is the x of a curve. And rows that are all alike
            // still have a mean.
            for excused in [Id::RunningCount, Id::Unnamed]
                .map(Reason::Id)
                .into_iter()
                .chain([Reason::Constant])
            {
                if roles.inputs.is_empty() {
                    let restored = left_out.extract_if(.., |(reason, _)| *reason == excused);
                    roles.inputs.extend(restored.map(|(_, column)| column));
                }
            }
        }
        let is_haversine = options.metric == Some(Metric::Haversine);
        let measured =
            is_haversine.then(|| find_place(columns, &roles.inputs, notes)).transpose()?;
        // Other columns join haversine distance only if they are asked for.
        if let Some(place) =
            measured.filter(|_| options.features.is_none() || roles.inputs.len() == 2)
        {
            let others = roles.inputs.iter().copied().filter(|column| !place.contains(column));
            let (asked, others): (Vec<_>, Vec<_>) = others.partition(|own| forced.contains(own));
            left_out.extend(others.into_iter().map(|column| (Reason::NotAPlace, column)));
            roles.inputs = [&place[..], &asked].concat();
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
        notes.extend(described.map(|(_, text)| {
            Note::new(format!("left out {text}")).hint("to overrule this", Setting::Features)
        }));
        let is_label = |&&(reason, _): &&(Reason, usize)| matches!(reason, Reason::Id(_));
        roles.labels = left_out.iter().filter(is_label).map(|&(_, column)| column).collect();
        if let Some(id) = id {
            let is_taken = roles.targets.contains(&id) || roles.inputs.contains(&id);
            if is_taken || columns[id].cells.kind() == Kind::Vector {
                let expected = "one of single values, other than the target and the features";
                return Err(Error::parameter("the column of ids", expected, quoted(&[names[id]])));
            }
            roles.labels.insert(0, id);
        }
        let place = named_place(columns, &roles.inputs);
        let all: Vec<usize> = (0..columns.len()).collect();
        let unignored = all.iter().copied().filter(|column| !ignored.contains(column));
        let filtered_place = (measured.or(place))
            .or_else(|| named_place(columns, &Vec::from_iter(unignored)))
            .or_else(|| named_place(columns, &all));
        roles.filters = filters::choose(options, (columns, schema), &find, filtered_place)?;
        roles.find_entities(columns);
        Ok(roles)
    }

    pub fn find_entities(&mut self, columns: &[Column]) {
        let candidates = [&self.labels[..], &self.inputs].concat();
        self.entities = entities::find(columns, &candidates, named_place(columns, &self.inputs));
    }

    /// The columns other than inputs that say what kind of row a query is. It need not have them.
    pub fn context(&self) -> Vec<usize> {
        let all = self.entities.iter().flatten().chain(&self.group).chain(&self.time);
        let mut context: Vec<usize> =
            all.copied().filter(|&column| !self.is_needed_in_new_rows(column)).collect();
        context.sort_unstable();
        context.dedup();
        context
    }

    /// The columns that filters read, in order.
    pub fn filtered(&self) -> Vec<usize> {
        let mut filtered: Vec<usize> =
            self.filters.iter().flat_map(Filter::columns).copied().collect();
        filtered.sort_unstable();
        filtered.dedup();
        filtered
    }

    fn is_filtered(&self, column: usize) -> bool {
        self.filters.iter().any(|filter| filter.columns().contains(&column))
    }

    /// Those of them that are not inputs. A query must have them too.
    pub fn only_filtered(&self) -> Vec<usize> {
        self.filtered().into_iter().filter(|column| !self.inputs.contains(column)).collect()
    }

    /// The inputs whose order no filter needs.
    pub fn unordered_inputs(&self) -> Vec<usize> {
        let ordered =
            || self.filters.iter().filter(|own| own.needs_order()).flat_map(Filter::columns);
        self.inputs.iter().copied().filter(|column| !ordered().any(|own| own == column)).collect()
    }

    pub fn has_several_targets(&self) -> bool {
        self.targets.len() > 1
    }

    /// Whether rows that are added must have this column.
    pub fn is_needed_in_new_rows(&self, column: usize) -> bool {
        self.targets.contains(&column) || self.inputs.contains(&column) || self.is_filtered(column)
    }

    /// Whether a table of queries or of new rows may lack this column.
    pub fn may_be_absent(&self, column: usize) -> bool {
        !self.is_needed_in_new_rows(column)
            || (self.unused.contains(&column) && !self.is_filtered(column))
    }

    pub fn all_mut(&mut self) -> impl Iterator<Item = &mut usize> {
        let Self {
            inputs, target, targets, weight, group, time, labels, entities, filters, ..
        } = self;
        labels
            .iter_mut()
            .chain(entities.iter_mut().flatten())
            .chain(inputs)
            .chain([target])
            .chain(targets)
            .chain(weight)
            .chain(group)
            .chain(time)
            .chain(filters.iter_mut().flat_map(Filter::columns_mut))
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
