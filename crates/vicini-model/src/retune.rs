//! Fitting a model again, on the rows that it now has.

use vicini_core::Result;

use crate::Model;
use crate::data::{ClassWeights, FittedClassWeights, Options, Roles};

impl Model {
    /// A new fit on this model's rows, with the options that it was fitted with. Whatever those left
    /// open is tuned anew, and the scaling is measured anew. Rows keep their ids and columns their roles.
    pub fn retune(&self) -> Result<Self> {
        let (rows, store) = (self.rows()?, &self.store);
        let mut roles = Roles {
            unused: Vec::new(),
            targets: self.target_columns().into(),
            ..store.roles.clone()
        };
        roles.find_entities(rows.columns());
        let is_one_task = self.settings.each_target().all(|own| own.ensemble.task == self.task());
        let task = is_one_task.then_some(self.task());
        let mut options = Options { task, ..store.options.clone() };
        if let Some(ClassWeights::Given(given)) = &mut options.class_weights {
            // A class may have lost all its rows.
            let mut live = self.live_store().into_owned();
            live.columns[roles.target].drop_unused_levels();
            given.retain(|pair| {
                let alone = ClassWeights::Given(vec![pair.clone()]);
                FittedClassWeights::new(&alone, &live, live.classes(self.task())).is_ok()
            });
        }
        let table = (&rows, &store.schema);
        let mut model =
            Self::fit_with_roles(table, roles, Vec::new(), &options, self.resources.clone())?;
        let ids = self.ids();
        model.store.ids.iter_mut().for_each(|id| *id = ids[*id as usize]);
        (model.store.next_id, model.store.options) = (store.next_id, store.options.clone());
        // Any that the fit built have the ids that it gave.
        model.specialists = Default::default();
        model.other_targets.change(|_| false);
        Ok(model)
    }
}
