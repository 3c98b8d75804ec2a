//! The table or model that is open in the page.

use std::sync::Arc;

use serde_json::{Value as Json, json};
use vicini::io::{self, Reader, TableFile};
use vicini::table::{Model, Options, Resources};
use vicini_model::data::name_key;

use super::fitted::Fitted;
use super::overview::worded;
use crate::http::Refusal;
use crate::queries::Loaded;

/// What the page's "Your data" shows. By default, nothing.
#[derive(Clone, Default)]
pub struct Workspace {
    /// How every file is read, whether it was opened at the start or is dropped on the page.
    reading: io::Options,
    name: Option<String>,
    /// `None` for a saved model, whose target is settled.
    file: Option<Arc<TableFile>>,
    options: Options,
    pub(super) fitted: Option<Arc<Fitted>>,
}

impl Workspace {
    /// With nothing open yet.
    pub fn new(reading: io::Options) -> Self {
        Self { reading, ..Self::default() }
    }

    /// Opens a fitted model. `name` is only a label.
    pub fn with_model(&self, name: String, model: Model) -> io::Result<Self> {
        Self { name: Some(name), ..Self::new(self.reading.clone()) }.with_fitted(model)
    }

    /// Opens a table, which is fitted at once unless the target in `options` is empty.
    pub fn with_table(&self, name: String, reader: Reader, options: Options) -> io::Result<Self> {
        // Any column that is not ignored may become the target.
        let file = reader.read_for(&Options { features: None, ..options.clone() })?;
        let (name, file, target) = (Some(name), Some(Arc::new(file)), options.target.clone());
        let workspace = Self { name, file, options, ..Self::new(self.reading.clone()) };
        if target.is_empty() { Ok(workspace) } else { workspace.with_target(&target) }
    }

    pub(crate) fn is_open(&self) -> bool {
        self.name.is_some()
    }

    /// Opens a table in any format, or a saved model.
    pub(super) fn with_bytes(
        &self,
        name: String,
        bytes: impl AsRef<[u8]> + Send + 'static,
    ) -> io::Result<Self> {
        match Model::from_bytes(bytes.as_ref(), self.resources()) {
            Ok(model) => self.with_model(name, model),
            Err(error) if name.ends_with(".vicini") => Err(error.into()),
            Err(_) => {
                let reader = Reader::from_stream(std::io::Cursor::new(bytes), &self.reading)?;
                self.with_table(name, reader, Options::default())
            }
        }
    }

    pub(super) fn with_target(&self, target: &str) -> io::Result<Self> {
        let file = self.file.as_ref().ok_or_else(|| {
            vicini::Error::parameter(
                "what is given a target",
                "an open table",
                "a model or nothing",
            )
        })?;
        let mut options = Options { target: target.into(), ..self.options.clone() };
        if !self.options.target.is_empty() && name_key(target) != name_key(&self.options.target) {
            // The task was given for the first target.
            options.task = None;
        }
        if let Some(features) = &mut options.features {
            features.retain(|feature| name_key(feature) != name_key(target));
        }
        self.clone().with_fitted(file.fit(&options, self.resources())?)
    }

    fn with_fitted(self, model: Model) -> io::Result<Self> {
        model.check_one_target("a model on the page")?;
        let fitted = Fitted::new(Loaded { model, reading: self.reading.cells.clone() })?;
        Ok(Self { fitted: Some(Arc::new(fitted)), ..self })
    }

    fn resources(&self) -> Resources {
        Resources { runtime: self.reading.runtime.clone(), queries: None }
    }

    pub(super) fn describe(&self) -> Result<Json, Refusal> {
        let mut json = json!({"name": self.name, "table": null, "fit": null});
        if let Some(TableFile { table, .. }) = self.file.as_deref() {
            json["table"] = json!({
                "rows": table.frame.row_count(),
                "columns": table.frame.columns().iter().map(|column| column.name.as_str()).collect::<Json>(),
                "notes": table.notes.iter().map(worded).collect::<Json>(),
            });
        }
        if let Some(fitted) = &self.fitted {
            json["fit"] = fitted.overview()?;
        }
        Ok(json)
    }
}
