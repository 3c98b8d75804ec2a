//! Checks the training rows, and builds an [`Index`] on them.

use std::sync::Arc;

use super::builder::IndexBuilder;
use super::dense::Index;
use super::duplicates::Duplicates;
use super::plan::PlannerHints;
use super::planner::build_raw;
use super::proxied::ProxiedRows;
use super::raw::BuildInput;
use crate::error::{Error, Input, Result};
use crate::metric::{Definition, Formula, Metric};
use crate::rows::{
    AllowedValues, IntoRows, LARGEST_VALUE, MOST_COLUMNS, OwnedRows, Rows, check_size,
};
use crate::runtime::Executor;

/// Duplicates are removed if a typical row equals this many others. Fewer cost a search nothing.
const COMMON_EQUALS: f64 = 7.0;

impl IndexBuilder {
    /// Copies `rows` into an index. Fails if there are none, or if a value is not finite.
    pub fn build<'a>(&self, rows: impl IntoRows<'a>) -> Result<Index> {
        self.build_from(rows.into_rows()?.view(), None)
    }

    /// The same with one pass less over rows that hold no NaN, if their `largest` absolute value is
    /// known. It is for vicini's other crates.
    #[doc(hidden)]
    pub fn build_with_largest(&self, rows: Rows<'_>, largest: Option<f64>) -> Result<Index> {
        self.build_from(rows, largest.filter(|&largest| largest <= LARGEST_VALUE))
    }

    /// Not generic, so that the engine is compiled once, and not in every crate that calls it.
    fn build_from(&self, rows: Rows<'_>, largest: Option<f64>) -> Result<Index> {
        let executor = &Executor::new(&self.runtime)?;
        let nan = self.metric == Metric::NanEuclidean;
        let mut allowed = AllowedValues { nan, ..AllowedValues::finite(LARGEST_VALUE) };
        check_size(rows.len(), rows.columns(), MOST_COLUMNS)?;
        let largest = largest.map_or_else(|| rows.check(Input::Rows, allowed, executor), Ok)?;
        let largest = largest.max(self.largest_of_all);
        let scales = self.checked_scales(rows.columns())?;
        self.check_categories(rows.columns())?;
        let Definition { fold, proxied } = self.metric.define(rows, &scales, largest)?;
        let (distinct, duplicates) = Duplicates::find(rows, COMMON_EQUALS, executor)?;

        allowed.largest = proxied.as_ref().map_or(LARGEST_VALUE, |metric| metric.largest_value());
        if largest > allowed.largest {
            rows.check(Input::Rows, allowed, executor)?;
        }
        let copy = |metric| OwnedRows::copy(rows).map(|rows| ProxiedRows { metric, rows });
        let proxied = proxied.map(copy).transpose()?;
        // A metric that takes scales has a proxy on the rows as they are.
        let to_embed = proxied.as_ref().filter(|_| !self.metric.takes_scales());
        let embedded = to_embed.map(|proxied| proxied.embed_rows(executor)).transpose()?;
        let data = embedded.as_ref().map_or(rows, OwnedRows::view);
        let formula = if embedded.is_some() {
            let largest =
                data.check(Input::Rows, AllowedValues::finite(LARGEST_VALUE), executor)?;
            Formula::new(fold, vec![1.0; data.columns()], largest)?
        } else {
            let formula = Formula::new(fold, scales, largest)?.with_categories(&self.categories);
            allowed = formula.allowed;
            if allowed.smallest > 0.0 {
                rows.check(Input::Rows, allowed, executor)?;
            }
            formula
        };

        let hints = PlannerHints { k: self.hints.k.min(rows.len()), ..self.hints };
        let raw = build_raw(&BuildInput { data, formula: &formula, hints, executor }, distinct)?;
        Ok(Index {
            builder: Arc::new(self.clone()),
            formula: Arc::new(formula),
            plan: raw.plan(),
            raw,
            duplicates: duplicates.map(Arc::new),
            proxied: proxied.map(Arc::new),
            allowed,
            largest,
            len: rows.len(),
            columns: rows.columns(),
            slots: Arc::default(),
        })
    }

    fn check_categories(&self, columns: usize) -> Result<()> {
        match self.categories.iter().max() {
            Some(_) if !self.metric.takes_categories() => {
                let expected = "Euclidean, Manhattan or Chebyshev";
                Err(Error::parameter("a metric with categories", expected, &self.metric))
            }
            Some(&last) if last >= columns => {
                Err(Error::parameter("a column of categories", format!("below {columns}"), last))
            }
            _ => Ok(()),
        }
    }

    fn checked_scales(&self, columns: usize) -> Result<Vec<f64>> {
        let Some(scales) = self.scales.clone() else { return Ok(vec![1.0; columns]) };
        if !self.metric.takes_scales() {
            let name = "a metric with column scales";
            return Err(Error::parameter(name, "Hamming or of the Minkowski family", &self.metric));
        } else if scales.len() != columns {
            return Err(Error::parameter("the number of scales", columns, scales.len()));
        }
        match scales.iter().find(|scale| !(scale.is_finite() && **scale >= 0.0)) {
            Some(scale) => {
                Err(Error::parameter("a column's scale", "finite and not negative", scale))
            }
            None => Ok(scales),
        }
    }
}

/// Refuses training rows that cannot be indexed, and returns their greatest absolute value.
pub(crate) fn check_rows(rows: Rows<'_>, executor: &Executor) -> Result<f64> {
    check_size(rows.len(), rows.columns(), MOST_COLUMNS)?;
    rows.check(Input::Rows, AllowedValues::finite(LARGEST_VALUE), executor)
}

impl Index {
    /// A Euclidean index on `rows`, with default options.
    pub fn new<'a>(rows: impl IntoRows<'a>) -> Result<Self> {
        Self::builder().build(rows)
    }

    /// Starts from the default options.
    pub fn builder() -> IndexBuilder {
        IndexBuilder::default()
    }

    /// An index on a few more rows, whose reduced distances compare with this one's. `None` if the
    /// rows are so much larger that the two would be scaled differently.
    pub(crate) fn build_further_shard(&self, rows: Rows<'_>) -> Result<Option<Self>> {
        let builder = IndexBuilder::clone(&self.builder).shard_of(self.largest).expect_queries(0);
        Ok(Some(builder.build(rows)?).filter(|shard| shard.distance(1.0) == self.distance(1.0)))
    }
}
