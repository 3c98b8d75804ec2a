//! The kinds of query whose errors differ, and so are measured apart: later rows, and rows of a new
//! entity.

use foldhash::HashSet;

use crate::data::{Conformed, FEWEST_ENTITIES, Kind, Store, UNSEEN};
use crate::validation::{Blocks, Rule, Timeline};

/// Leads are halved at most this many times.
const SHORTEST_LEAD: f64 = 12.0;

/// The default is that of a row like the training rows, under the model's own validation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Situation {
    pub novelty: Novelty,
    /// For a row after the last, how many times the longest lead is halved to give its own.
    pub lead: Option<u8>,
}

impl Situation {
    /// In place of a number of halvings: at every lead up to the length of a block.
    pub const IN_BLOCKS: u8 = u8::MAX;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Novelty {
    /// If the model has groups, that is a new group.
    #[default]
    Usual,
    KnownGroup,
    /// A new one of the kind at this position.
    Entity(usize),
    /// A category that this column has not had.
    Level(usize),
}

/// One kind of entity.
#[derive(Clone)]
pub(crate) struct Entities {
    pub name: String,
    columns: Vec<usize>,
    /// Each row's.
    keys: Vec<f64>,
    known: HashSet<u64>,
}

/// Equal for equal cells, and NaN if one is missing.
fn key(cells: impl Iterator<Item = f64>) -> f64 {
    let mix = |key: u64, cell: f64| {
        (key ^ (cell + 0.0).to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32)
    };
    let mixed = cells
        .map(|cell| Some(cell).filter(|cell| !cell.is_nan()))
        .try_fold(0, |key, cell| Some(mix(key, cell?)));
    mixed.map_or(f64::NAN, |key| (mix(key, 0.0) >> 11) as f64)
}

impl Entities {
    fn new(store: &Store, columns: &[usize], rows: &[u32]) -> Self {
        let own = |row| key(columns.iter().map(|&column| store.columns[column].values[row]));
        let keys: Vec<f64> = (0..store.ids.len()).map(own).collect();
        let known = rows
            .iter()
            .map(|&row| keys[row as usize])
            .filter(|key| !key.is_nan())
            .map(f64::to_bits)
            .collect();
        let name = if let [column] = columns {
            store.columns[*column].name.clone()
        } else {
            "place".into()
        };
        Self { name, columns: columns.into(), keys, known }
    }

    /// Whether a query's is known, or `None` if it does not say which it belongs to.
    fn has(&self, queries: &Conformed<'_>, row: usize) -> Option<bool> {
        let key = key(self
            .columns
            .iter()
            .map(|&column| queries[column].get(row).copied().unwrap_or(f64::NAN)));
        (!key.is_nan()).then(|| self.known.contains(&key.to_bits()))
    }
}

/// What a model's present rows say of the situation of any query.
#[derive(Clone)]
pub(crate) struct Situations {
    /// The column of times, and when the rows lie by it.
    pub time: Option<(usize, Timeline)>,
    group: Option<Entities>,
    /// The kind with the fewest first, since leaving one of those out leaves out the most.
    pub entities: Vec<Entities>,
    /// The columns of categories that distance is measured by.
    categories: Vec<usize>,
}

impl Situations {
    /// `used` are the columns that distance is measured by.
    pub fn of(store: &Store, rows: &[u32], used: &[usize]) -> Self {
        let timeline =
            |column: usize| Some((column, Timeline::of(&store.columns[column].values, rows)?));
        let mut entities: Vec<_> = store
            .roles
            .entities
            .iter()
            .map(|columns| Entities::new(store, columns, rows))
            .collect();
        entities.retain(|kind| {
            kind.known.len() >= FEWEST_ENTITIES && Some(kind.columns[0]) != store.roles.group
        });
        entities.sort_by_key(|kind| kind.known.len());
        let is_category = |&column: &usize| {
            store.columns[column].is_nominal()
                && store.columns[column].levels.len() >= FEWEST_ENTITIES
        };
        Self {
            time: store.time_column().and_then(timeline),
            group: store.roles.group.map(|column| Entities::new(store, &[column], rows)),
            entities,
            categories: used.iter().copied().filter(is_category).collect(),
        }
    }

    /// How far past the last row a query lies, as a multiple of the longest lead that can be validated.
    pub fn lead(&self, queries: &Conformed<'_>, row: usize) -> Option<f64> {
        let (column, timeline) = self.time?;
        Some((queries[column].get(row)? - timeline.last) / timeline.longest_lead())
            .filter(|&lead| lead > 0.0)
    }

    /// Whether a query has an id or a place that no row has.
    pub fn names_new_entity(&self, queries: &Conformed<'_>, row: usize) -> bool {
        self.entities.iter().any(|kind| kind.has(queries, row) == Some(false))
    }

    /// A query that does not say which entity it belongs to is taken as new, which is the safer.
    pub fn of_query(&self, queries: &Conformed<'_>, row: usize) -> Situation {
        let entity = || {
            self.entities
                .iter()
                .position(|kind| kind.has(queries, row) != Some(true))
                .map(Novelty::Entity)
        };
        let level = || {
            self.categories
                .iter()
                .copied()
                .find(|&column| queries[column][row] == UNSEEN)
                .map(Novelty::Level)
        };
        let novelty = match &self.group {
            Some(group) if group.has(queries, row) != Some(true) => Novelty::Usual,
            Some(_) => entity().or_else(level).unwrap_or(Novelty::KnownGroup),
            None => entity().or_else(level).unwrap_or(Novelty::Usual),
        };
        let halvings = |lead: f64| (-libm::log2(lead)).floor().clamp(0.0, SHORTEST_LEAD) as u8;
        Situation { novelty, lead: self.lead(queries, row).map(halvings) }
    }

    /// The rule under which the training `rows` are in that situation too.
    pub fn rule<'a>(
        &'a self,
        store: &'a Store,
        rows: &[u32],
        Situation { novelty, lead }: Situation,
    ) -> Rule<'a> {
        let mut rule = Rule::of(store, rows);
        rule.groups = match novelty {
            Novelty::Usual => rule.groups,
            Novelty::KnownGroup => None,
            Novelty::Entity(kind) => Some(&self.entities[kind].keys),
            Novelty::Level(column) => Some(&store.columns[column].values),
        };
        if let (Some(halvings), Some((column, timeline))) = (lead, self.time) {
            let times = &store.columns[column].values;
            rule.blocks = Some(match halvings {
                Situation::IN_BLOCKS => Blocks::up_to(times, timeline, store.roles.horizon),
                _ => Blocks::at_lead(
                    times,
                    timeline,
                    timeline.longest_lead() / f64::from(1 << halvings),
                ),
            });
        }
        rule
    }

    /// The inputs whose cells in that situation are like those of the training rows.
    pub fn familiar_inputs(
        &self,
        store: &Store,
        Situation { novelty, lead }: Situation,
    ) -> Vec<usize> {
        let is_new = |column: usize| match novelty {
            Novelty::Usual => store.roles.group == Some(column),
            Novelty::KnownGroup => false,
            Novelty::Entity(kind) => self.entities[kind].columns.contains(&column),
            Novelty::Level(own) => own == column,
        };
        let time = self
            .time
            .map(|(column, _)| column)
            .filter(|_| lead.is_some() || store.roles.time.is_some());
        let is_familiar = |&column: &usize| {
            !is_new(column) && time != Some(column) && store.columns[column].kind != Kind::Vector
        };
        store.roles.inputs.iter().copied().filter(is_familiar).collect()
    }
}

/// Which cells a query lacks. A wide table has too many sets of columns to measure each.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Pattern {
    Columns(Vec<usize>),
    /// About this many, of any columns.
    Several(usize),
}
