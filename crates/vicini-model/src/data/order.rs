//! Ordered categories, such as poor, fair and good.
//!
//! A stored column numbers its levels in that order, so each cell is its own rank. It is then measured as
//! a number is, and shown as text is.

use foldhash::HashSet;
use vicini_core::{Error, Result, quoted};

use super::cell::tidy;
use super::column::{StoredColumn, UNSEEN, spelling};
use super::entities::as_codes;
use super::filters::Filter;
use super::frame::{Cells, Column, Frame, Kind};
use super::names::Names;
use super::options::Options;
use super::schema::{Format, Schema};
use super::store::Store;

impl Format {
    /// That of categories with these `levels`, the lowest first.
    pub(super) fn ordered(levels: &[String]) -> Self {
        let levels = levels.iter().map(|level| tidy(level).into_owned());
        Self::Ordered { levels: levels.filter(|level| !level.is_empty()).collect() }
    }

    /// For ordered categories, their levels from the lowest.
    pub fn order(&self) -> Option<&[String]> {
        let Self::Ordered { levels } = self else { return None };
        Some(levels)
    }
}

/// The table with the orders that `options` give, unless it has been read with them.
pub(crate) fn with_orders(
    frame: &Frame,
    schema: &Schema,
    options: &Options,
) -> Result<Option<(Frame, Schema)>> {
    let (all, read) = (Names::new(&schema.names, "the table"), frame.names("the table"));
    let (mut named, mut changes) = (Vec::new(), Vec::new());
    for (name, levels) in &options.order {
        let name = &schema.names[all.find(name)?];
        let refuse = |expected: &str, found: String| {
            Err(Error::parameter("an order", format!("{expected}, for {name:?}"), found))
        };
        let distinct: HashSet<String> = levels.iter().map(|level| spelling(&tidy(level))).collect();
        if levels.len() < 2 || distinct.len() < levels.len() || distinct.contains("") {
            let found = if levels.is_empty() { "none".into() } else { quoted(levels) };
            return refuse("two or more different levels", found);
        } else if named.contains(&name) {
            return refuse("given once", "twice".into());
        } else if options
            .targets()
            .any(|own| all.find(own).is_ok_and(|at| schema.names[at] == *name))
        {
            let found = format!("the target {name:?}");
            return Err(Error::parameter("an ordered column", "an input", found));
        }
        named.push(name);
        // A column that is ignored need not have been read.
        if let Ok(at) = read.find(name)
            && schema.fields[at].format != Format::ordered(levels)
        {
            changes.push((at, Format::ordered(levels)));
        }
    }
    if changes.is_empty() {
        return Ok(None);
    }
    let (mut columns, mut schema) = (frame.columns().to_vec(), schema.clone());
    for (at, format) in changes {
        let Column { name, cells } = &mut columns[at];
        match cells.kind() {
            Kind::Text => {}
            Kind::Number => *cells = as_codes(cells),
            kind => {
                let (name, found) = (name.clone(), kind.name());
                return Err(Error::ColumnKind { name, expected: "text or number", found });
            }
        }
        schema.fields[at].format = format;
    }
    Ok(Some((Frame::new(columns)?, schema)))
}

impl Store {
    /// Whether distance or a filter reads the ranks of this column's levels.
    pub fn is_ranked(&self, column: usize) -> bool {
        let reads =
            |filter: &Filter<usize>| filter.needs_order() && filter.columns().contains(&column);
        self.columns[column].is_ordered
            && (self.roles.inputs.contains(&column) || self.roles.filters.iter().any(reads))
    }
}

impl StoredColumn {
    /// Whether its levels are only equal or not.
    pub fn is_nominal(&self) -> bool {
        self.kind == Kind::Text && !self.is_ordered
    }

    /// Refuses rows with a level that has no rank. `values` are the cells of `source`, conformed.
    pub(super) fn check_ranked(&self, source: &Column, values: &[f64]) -> Result<()> {
        let unranked = || (0..values.len()).filter(|&row| values[row] == UNSEEN);
        if !self.is_ordered || unranked().next().is_none() {
            return Ok(());
        }
        let Cells::Text(texts) = &*self.as_own(&source.cells) else { return Ok(()) };
        let mut seen = HashSet::default();
        let others = unranked().filter_map(|row| texts.get(row)).filter(|own| seen.insert(*own));
        Err(Error::parameter(
            "each cell of an ordered column",
            format!("one of its levels ({} for {:?})", quoted(&self.levels), self.name),
            quoted(&Vec::from_iter(others)),
        ))
    }
}
