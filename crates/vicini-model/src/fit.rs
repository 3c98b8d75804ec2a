//! From a table to a model. Every front end comes through here.

use vicini_core::predict::{Ensemble, Member};
use vicini_core::runtime::Executor;
use vicini_core::topk::check_k;
use vicini_core::{Aggregate, Error, Metric, Result, Scale, Setting, Ties};

use crate::data::{
    FittedClassWeights, Frame, Note, Options, Resources, Roles, Schema, Store, Table, choose_task,
    with_ids_as_categories, with_orders,
};
use crate::settings::Settings;
use crate::{Model, features, filtering, tune};

impl Model {
    /// Copies what it needs of `table`. [`Model::notes`] then says what was assumed or left out.
    pub fn fit(table: &Frame, options: &Options, resources: Resources) -> Result<Self> {
        Self::fit_with_schema(table, &Schema::of(table), options, resources)
    }

    /// The same for a table that was read from a file or from raw columns. The model keeps its
    /// [`Schema`], and so reads queries as that table was read.
    pub fn fit_table(table: &Table, options: &Options, resources: Resources) -> Result<Self> {
        let names = table.frame.names("the table");
        for target in options.targets().map(|target| names.find(target).ok()) {
            table.check(target.map(|at| table.frame.columns()[at].name.as_str()))?;
        }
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
        let ordered = with_orders(table, schema, options)?;
        let (table, schema) =
            ordered.as_ref().map_or((table, schema), |(table, schema)| (table, schema));
        let mut notes = Vec::new();
        let roles = Roles::choose(table, schema, options, &mut notes)?;
        Self::fit_with_roles((table, schema), roles, notes, options, resources)
    }

    pub(crate) fn fit_with_roles(
        (table, schema): (&Frame, &Schema),
        roles: Roles,
        mut notes: Vec<Note>,
        options: &Options,
        resources: Resources,
    ) -> Result<Self> {
        let metric =
            Options::metric_named(options.metric.as_ref().unwrap_or(&Metric::Euclidean).name())?;
        // A column that was named as an input to textbook kNN stays as it is.
        let as_categories = with_ids_as_categories(table, schema, &roles.unordered_inputs())
            .filter(|_| options.k.is_none() || options.features.is_none());
        let (table, schema) =
            as_categories.as_ref().map_or((table, schema), |(table, schema, _)| (table, schema));
        notes.extend(as_categories.iter().flat_map(|(.., ids)| ids).map(|&at| {
            let text = format!(
                "{:?} is named like an id, so its numbers are categories",
                table.columns()[at].name
            );
            Note::new(text).hint("for numbers in textbook kNN", Setting::Features)
        }));
        let task = |&at: &usize| choose_task(&table.columns()[at], options, &mut notes);
        let tasks = roles.targets.iter().map(task).collect::<Result<Vec<_>>>()?;
        let task = tasks[0];
        let mut store = Store { options: options.clone(), ..Store::like(table, schema, roles) };
        store.settle_column_weights()?;
        let (admitted, conformed) = store.admit(table, &mut notes)?;
        if admitted.kept.is_empty() {
            return Err(Error::NoTargets);
        } else if let Some(place) = store.place().filter(|_| metric == Metric::Haversine) {
            store.check_degrees(&place, &conformed)?;
        }
        store.append(admitted, conformed)?;
        if let Some(asked) = &options.class_weights {
            if tasks.len() > 1 {
                let found = format!("for {}, which share their rows' weights", tasks.len());
                return Err(Error::parameter("class weights", "for one target", found));
            }
            store.class_weights =
                Some(FittedClassWeights::new(asked, &store, store.classes(task))?);
        }
        let times = store.roles.time.map(|column| &store.columns[column]);
        store.roles.horizon = options.horizon.map(|horizon| horizon.along(times)).transpose()?;
        notes.extend(store.missing_cells_note());
        notes.extend(store.validation_notes());

        // Standardising would move the origin that angles are measured from.
        let is_by_angle = features::point_metric(&store, metric.clone()) == Metric::Cosine;
        let scale =
            options.scale.unwrap_or(if is_by_angle { Scale::None } else { Scale::Standard });
        options.check_comparables(store.ids.len())?;
        let k = options.k.or(options.comparables).unwrap_or(1);
        check_k(k, store.ids.len())?;
        let member = Member::new(
            k,
            options.weights.unwrap_or_default(),
            options.aggregate.unwrap_or(Aggregate::Mean),
        );
        // A shared place would bring more rows than the comparables.
        let ties = options.comparables.map_or(options.ties.unwrap_or(Ties::Share), |_| Ties::First);
        let ensemble = |(&task, &column): (_, &usize)| {
            let mut ensemble = Ensemble::new(task, ties, member, &store.columns[column].values)?;
            ensemble.clamp.at_zero &= !options.allow_negative;
            Ok(ensemble)
        };
        let ensembles = tasks.iter().zip(&store.roles.targets).map(ensemble);
        let ensembles = ensembles.collect::<Result<Vec<_>>>()?;
        let first = Settings {
            ensemble: ensembles[0].clone(),
            features: features::textbook(
                &store,
                scale,
                &metric,
                &Executor::new(&resources.runtime)?,
            )?,
            metric: features::point_metric(&store, metric),
            scale: Some(scale),
            optimism: None,
            tempering: None,
            later: None,
            newcomers: None,
            other_targets: Vec::new(),
        };
        let own = |ensemble| Settings { ensemble, ..first.clone() };
        let mut settings: Vec<Settings> = ensembles.into_iter().map(own).collect();
        if options.k.is_none() {
            notes.extend(store.repeats_note());
            filtering::check_tunable(&store, &first, &resources)?;
            settings = tune::tune(&store, &settings, options, &resources.runtime)?;
        }
        let mut model = Self::assemble(store, Settings::of_targets(settings), notes, resources)?;
        model.notes.extend(model.fitted_notes()?);
        Ok(model)
    }
}
