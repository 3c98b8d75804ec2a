//! The *forecaster*: the same rows under a second tuning, for queries dated after all of them.
//!
//! Between two known dates, the rows of the nearest days predict best. Past the last one they mislead,
//! so one tuning cannot serve both.

use vicini_core::Result;

use crate::Model;
use crate::data::Conformed;

impl Model {
    /// It is built when first needed, and `None` if one tuning serves.
    pub(crate) fn forecaster(&self) -> Result<Option<&Self>> {
        let Some(settings) = &self.settings.later else { return Ok(None) };
        if self.forecaster.get().is_none() {
            let (mut store, mut settings) = (self.store.clone(), (**settings).clone());
            store.roles.time = store.time_column();
            settings.ensemble.clamp.at_zero = self.settings.ensemble.clamp.at_zero;
            let mut model = Self::assemble(store, settings, Vec::new(), self.resources.clone())?;
            let removed = (0..self.index.slots()).filter(|&row| !self.index.is_live(row));
            removed.for_each(|row| model.index.remove(row));
            _ = self.forecaster.set(model.into());
        }
        Ok(self.forecaster.get().map(|model| &**model))
    }

    /// Each model that answers some of these `rows` of `queries`, with those rows.
    pub(crate) fn routes(
        &self,
        queries: &Conformed<'_>,
        rows: std::ops::Range<usize>,
    ) -> Result<Vec<(&Self, Vec<usize>)>> {
        let is_later = |&row: &usize| {
            self.settings.later.is_some() && self.situations().lead(queries, row).is_some()
        };
        let (later, others): (Vec<usize>, Vec<usize>) = rows.partition(is_later);
        let forecaster = if later.is_empty() { None } else { self.forecaster()? };
        let routes = [Some((self, others)), forecaster.map(|model| (model, later))];
        Ok(routes.into_iter().flatten().filter(|(_, rows)| !rows.is_empty()).collect())
    }

    /// The model that [`Model::predict`] uses for queries dated after all the training rows. That is this
    /// one, unless a second tuning does better there.
    pub fn for_later_rows(&self) -> Result<&Self> {
        Ok(self.forecaster()?.unwrap_or(self))
    }
}
