//! A *specialist* is the same rows under another tuning, for the queries that the usual one fails.
//!
//! Between two known dates, the rows of the nearest days predict best. Past the last one they mislead.
//! So do a shop's own rows, for a new shop.

use std::ops::Range;

use vicini_core::Result;

use crate::Model;
use crate::data::Conformed;

impl Model {
    /// The model that [`Model::predict`] uses for queries dated after all the training rows. That is this
    /// one, unless another tuning does better there.
    pub fn for_later_rows(&self) -> Result<&Self> {
        self.specialist(0)
    }

    /// The same for queries with an id or a place that no training row has.
    pub fn for_new_entities(&self) -> Result<&Self> {
        self.specialist(1)
    }

    /// It is built when first needed.
    fn specialist(&self, position: usize) -> Result<&Self> {
        let Some(settings) = [&self.settings.later, &self.settings.newcomers][position] else {
            return Ok(self);
        };
        if let Some(model) = self.specialists[position].get() {
            return Ok(model);
        }
        let mut settings = (**settings).clone();
        settings.ensemble.clamp.at_zero = self.settings.ensemble.clamp.at_zero;
        let mut model =
            Self::assemble(self.store.clone(), settings, Vec::new(), self.resources.clone())?;
        model.remove_as_in(self);
        Ok(self.specialists[position].get_or_init(|| model.into()))
    }

    /// Makes the same change to each that has been built, and to the models of its other targets. One that
    /// cannot follow is built again later.
    pub(crate) fn change_dependants(&mut self, change: impl Fn(&mut Self) -> Result<()>) {
        self.other_targets.change(|model| change(model).is_ok());
        for specialist in &mut self.specialists {
            if specialist.get_mut().is_some_and(|model| change(model).is_err()) {
                specialist.take();
            }
        }
    }

    /// Each model that answers some of these `rows` of `queries`, with those rows.
    pub(crate) fn routes(
        &self,
        queries: &Conformed<'_>,
        rows: Range<usize>,
    ) -> Result<Vec<(&Self, Vec<usize>)>> {
        let mut routes = [Vec::new(), Vec::new(), Vec::new()];
        for row in rows {
            let is_later =
                self.settings.later.is_some() && self.situations().lead(queries, row).is_some();
            let is_new = || {
                self.settings.newcomers.is_some()
                    && self.situations().names_new_entity(queries, row)
            };
            routes[if is_later {
                0
            } else if is_new() {
                1
            } else {
                2
            }]
            .push(row);
        }
        let route = |(at, rows)| Ok((if at < 2 { self.specialist(at)? } else { self }, rows));
        routes.into_iter().enumerate().filter(|(_, rows)| !rows.is_empty()).map(route).collect()
    }
}
