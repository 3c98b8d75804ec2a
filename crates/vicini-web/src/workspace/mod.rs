//! The user's own data: the table or model that is open, and the routes that question it.

mod fitted;
mod overview;
mod question;
mod routes;

use std::sync::Arc;

use serde_json::{Value as Json, json};
use vicini::table::{Model, Options, Resources, name_key};
use vicini_table::{Reader, Table};

use self::fitted::Fitted;
pub(crate) use self::routes::routes;
use crate::http::Refusal;

/// What the page's "Your data" shows. By default, nothing.
#[derive(Clone, Default)]
pub struct Workspace {
    name: Option<String>,
    /// `None` for a saved model, whose target is settled.
    table: Option<Arc<Table>>,
    options: Options,
    resources: Resources,
    fitted: Option<Arc<Fitted>>,
}

impl Workspace {
    /// A fitted model. `name` is only a label.
    pub fn of_model(name: String, model: Model) -> vicini::Result<Self> {
        Ok(Self {
            name: Some(name),
            fitted: Some(Arc::new(Fitted::new(model)?)),
            ..Self::default()
        })
    }

    /// A table, which is fitted at once unless the target in `options` is empty.
    pub fn of_table(
        name: String,
        table: Table,
        options: Options,
        resources: Resources,
    ) -> vicini::Result<Self> {
        let target = options.target.clone();
        let workspace = Self {
            name: Some(name),
            table: Some(Arc::new(table)),
            options,
            resources,
            fitted: None,
        };
        if target.is_empty() { Ok(workspace) } else { workspace.with_target(&target) }
    }

    pub(crate) fn is_open(&self) -> bool {
        self.name.is_some()
    }

    /// A table in any format, or a saved model.
    fn of_bytes(
        name: String,
        bytes: impl AsRef<[u8]> + Send + 'static,
        resources: Resources,
    ) -> Result<Self, Refusal> {
        match Model::from_bytes(bytes.as_ref(), resources.clone()) {
            Ok(model) => return Ok(Self { resources, ..Self::of_model(name, model)? }),
            Err(error) if name.ends_with(".vicini") => return Err(error.into()),
            Err(_) => {}
        }
        let reader =
            Reader::from_stream(std::io::Cursor::new(bytes), &vicini_table::Options::default())?;
        Ok(Self::of_table(name, reader.read(|_| true)?, Options::default(), resources)?)
    }

    fn with_target(&self, target: &str) -> vicini::Result<Self> {
        let table = self.table.as_ref().ok_or_else(|| {
            vicini::Error::Conflict("only a table can be given a target; open one first".into())
        })?;
        let mut options = Options { target: target.into(), ..self.options.clone() };
        if !self.options.target.is_empty() && name_key(target) != name_key(&self.options.target) {
            // The task was given for the first target.
            options.task = None;
        }
        if let Some(features) = &mut options.features {
            features.retain(|feature| name_key(feature) != name_key(target));
        }
        let mut model = Model::fit(&table.frame, &options, self.resources.clone())?;
        table.conventions.keep_in(&mut model);
        Ok(Self { fitted: Some(Arc::new(Fitted::new(model)?)), ..self.clone() })
    }

    fn describe(&self) -> Result<Json, Refusal> {
        let mut json = json!({"name": self.name, "table": null, "fit": null});
        if let Some(table) = &self.table {
            let columns = table.frame.columns().iter();
            json["table"] = json!({
                "rows": table.frame.row_count(),
                "columns": columns.map(|column| column.name.as_str()).collect::<Json>(),
                "notes": table.notes.iter().map(ToString::to_string).collect::<Json>(),
            });
        }
        if let Some(fitted) = &self.fitted {
            json["fit"] = fitted.overview()?;
        }
        Ok(json)
    }
}
