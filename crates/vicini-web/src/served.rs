//! The model that a server answers from, which follows its file.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, UNIX_EPOCH};

use axum::extract::{Request, State};
use axum::http::HeaderValue;
use axum::middleware::Next;
use axum::response::Response;
use serde_json::{Value as Json, json};
use vicini::table::{Model, Purpose, ReadOptions, Resources, Value};
use vicini::{Error, FileFault};
use vicini_core::{counted, quoted};
use vicini_model::Edition;

use crate::queries::Loaded;

/// Looking works on every file system, where notifications do not.
const LOOK_INTERVAL: Duration = Duration::from_millis(250);

/// A saved model to serve, and then each that replaces it.
pub struct ModelFile {
    /// Where it is.
    pub path: PathBuf,
    /// What the first model was read from.
    pub edition: Edition,
    /// For the later ones.
    pub resources: Resources,
    /// Is told which model is served, and why a new file is not.
    pub report: fn(name: &str, text: &str),
}

/// One request is answered from one of these, whatever happens to the file meanwhile.
#[derive(Clone)]
struct Snapshot {
    loaded: Arc<Loaded>,
    file: Option<Arc<FileStatus>>,
}

/// Which file a model came from.
#[derive(Clone)]
pub struct FileStatus {
    name: String,
    edition: Edition,
    /// Why the file that is there now is not served.
    error: Option<String>,
}

impl FileStatus {
    fn checksum(&self) -> String {
        format!("{:08x}", self.edition.checksum)
    }

    pub fn json(&self) -> Json {
        let seconds = self.edition.modified.duration_since(UNIX_EPOCH).unwrap_or_default();
        let modified = vicini_report::cell_json(&Value::Date(seconds.as_secs() as f64));
        json!({"name": self.name, "checksum": self.checksum(), "modified": modified, "error": self.error})
    }
}

pub struct Served(Mutex<Snapshot>);

impl Served {
    pub fn fixed(model: Model, reading: ReadOptions) -> Arc<Self> {
        let loaded = Arc::new(Loaded { model, reading });
        Arc::new(Self(Mutex::new(Snapshot { loaded, file: None })))
    }

    pub fn following(model: Model, reading: ReadOptions, file: ModelFile) -> Arc<Self> {
        let name = file.path.file_name().unwrap_or_default().to_string_lossy().into();
        let status = FileStatus { name, edition: file.edition, error: None };
        file.say(&serving(&model, &status));
        let loaded = Arc::new(Loaded { model, reading });
        let served =
            Arc::new(Self(Mutex::new(Snapshot { loaded, file: Some(status.clone().into()) })));
        let followed = Arc::downgrade(&served);
        std::thread::spawn(move || file.follow(status, &followed));
        served
    }

    fn snapshot(&self) -> Snapshot {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn replace(&self, next: Snapshot) {
        let last =
            std::mem::replace(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner), next);
        // Freeing a large model takes a while, so the lock is let go first.
        drop(last);
    }
}

/// Gives a request its model as an extension, and names that model in the reply.
pub async fn attach(
    State(served): State<Arc<Served>>,
    mut request: Request,
    next: Next,
) -> Response {
    let Snapshot { loaded, file } = served.snapshot();
    let checksum = file.as_ref().and_then(|file| HeaderValue::try_from(file.checksum()).ok());
    request.extensions_mut().insert(loaded);
    request.extensions_mut().insert(file);
    let mut response = next.run(request).await;
    if let Some(checksum) = checksum {
        response.headers_mut().insert("vicini-model", checksum);
    }
    response
}

impl ModelFile {
    fn say(&self, text: &str) {
        (self.report)(&self.path.display().to_string(), text);
    }

    /// Runs for as long as the server does.
    fn follow(self, mut status: FileStatus, served: &Weak<Served>) {
        let mut last_tried = Some(self.edition);
        loop {
            std::thread::sleep(LOOK_INTERVAL);
            let Some(served) = served.upgrade() else { return };
            let found = Edition::at(&self.path).ok();
            if found.is_some() && found == last_tried {
                continue;
            }
            let mut loaded = served.snapshot().loaded;
            match Edition::load(&self.path, self.resources.clone()) {
                Ok((edition, model)) => {
                    (status.edition, status.error, last_tried) = (edition, None, Some(edition));
                    let text = serving(&model, &status) + &differences(&loaded.model, &model);
                    loaded = Arc::new(Loaded { model, reading: loaded.reading.clone() });
                    self.say(&text);
                }
                Err(error) => {
                    let (cause, may_pass) = match error {
                        Error::ModelFile { fault, .. } => {
                            (fault.to_string(), matches!(fault, FileFault::Io { .. }))
                        }
                        other => (other.to_string(), false),
                    };
                    last_tried = found.filter(|_| !may_pass);
                    if status.error.as_ref() != Some(&cause) {
                        self.say(&format!("{cause}; still serving model {}", status.checksum()));
                    }
                    status.error = Some(cause);
                }
            }
            served.replace(Snapshot { loaded, file: Some(status.clone().into()) });
        }
    }
}

fn serving(model: &Model, status: &FileStatus) -> String {
    format!("serving model {}, of {}", status.checksum(), counted(model.row_count(), "row"))
}

/// What the last model's clients should know of the next.
fn differences(last: &Model, next: &Model) -> String {
    let [known, mut needed] = [last, next].map(|model| Purpose::Predict.required_names(model));
    let mut text = String::new();
    needed.retain(|name| !known.contains(name));
    if !needed.is_empty() {
        text += &format!("; requests must now give {}", quoted(&needed));
    }
    if next.targets() != last.targets() {
        text += &format!("; it now predicts {}", quoted(&next.targets()));
    }
    text
}
