//! From a table to a model. Every front end comes through here.

use vicini_core::predict::{Ensemble, Member};
use vicini_core::runtime::Executor;
use vicini_core::topk::check_k;
use vicini_core::{Aggregate, Error, Metric, Result, Scale, Ties};

use crate::data::{Frame, Options, Resources, Roles, Schema, Store, Table, choose_task};
use crate::settings::Settings;
use crate::{Model, features, tune};

impl Model {
    /// Copies what it needs of `table`. [`Model::notes`] then says what was assumed or left out.
    pub fn fit(table: &Frame, options: &Options, resources: Resources) -> Result<Self> {
        Self::fit_with_schema(table, &Schema::of(table), options, resources)
    }

    /// The same for a table that was read from a file or from raw columns. The model keeps its
    /// [`Schema`], and so reads queries as that table was read.
    pub fn fit_table(table: &Table, options: &Options, resources: Resources) -> Result<Self> {
        let target = table.frame.names("the table").find(&options.target).ok();
        table.check(target.map(|at| table.frame.columns()[at].name.as_str()))?;
        Self::fit_with_schema(&table.frame, &table.schema, options, resources)
    }

    fn fit_with_schema(
        table: &Frame,
        schema: &Schema,
        options: &Options,
        resources: Resources,
    ) -> Result<Self> {
        let fields = schema.fields.iter().map(|field| (&field.name, field.format.kind()));
        if table.row_count() == 0 {
            return Err(Error::NoRows);
        } else if !fields
            .eq(table.columns().iter().map(|column| (&column.name, column.cells.kind())))
        {
            return Err(Error::parameter("a table's schema", "that of its frame", "another"));
        }
        let metric =
            Options::metric_named(options.metric.as_ref().unwrap_or(&Metric::Euclidean).name())?;
        let mut notes = Vec::new();
        let roles = Roles::choose(table, schema, options, &mut notes)?;
        let task = choose_task(&table.columns()[roles.target], options, &mut notes)?;
        let mut store = Store::like(table, schema, roles);
        let (admitted, conformed) = store.admit(table, &mut notes)?;
        if admitted.kept.is_empty() {
            return Err(Error::NoTargets);
        } else if metric == Metric::Haversine {
            features::check_places(&store, &conformed)?;
        }
        store.append(admitted, conformed)?;
        notes.extend(store.missing_cells_note(&store.borrowed(), "training rows"));

        let (k, scale) = (options.k.unwrap_or(1), options.scale.unwrap_or(Scale::Standard));
        check_k(k, store.ids.len())?;
        let member = Member::new(
            k,
            options.weights.unwrap_or_default(),
            options.aggregate.unwrap_or(Aggregate::Mean),
        );
        let ties = options.ties.unwrap_or(Ties::Share);
        let mut settings = Settings {
            ensemble: Ensemble::new(task, ties, member, &store.target().values)?,
            features: features::textbook(
                &store,
                scale,
                &metric,
                &Executor::new(&resources.runtime)?,
            )?,
            metric: features::point_metric(&store, metric),
            scale: Some(scale),
            optimism: None,
        };
        if options.k.is_none() {
            notes.extend(store.repeats_note());
            settings = tune::tune(&store, settings, options, &resources.runtime)?;
        }
        Self::assemble(store, settings, notes, resources)
    }
}
