//! vicini over HTTP: the prediction server, and the page with the routes behind it.
//!
//! The page, in `page/`, only draws. Each number on it is the answer to a request, which a module
//! here turns into a call to the library.

mod assets;
mod handout;
mod http;
mod playground;
mod queries;
mod replay;
mod served;
mod service;
mod workspace;

pub use handout::handout;
pub use http::{Limits, Server};
pub use served::ModelFile;
use served::Served;
use vicini::table::{Model, ReadOptions};
pub use workspace::Workspace;

/// What a [`Server`] answers.
pub struct Site(axum::Router);

impl Site {
    /// `/predict`, `/explain`, `/model` and `/health`. Text in a request is read under `reading`.
    pub fn service(model: Model, reading: ReadOptions) -> Self {
        Self(service::routes(Served::fixed(model, reading)))
    }

    /// The same for a `model` that was read from `file`. Each model that replaces it there is served in turn.
    pub fn following(model: Model, reading: ReadOptions, file: ModelFile) -> Self {
        Self(service::routes(Served::following(model, reading, file)))
    }

    /// The page, with whatever `workspace` holds as the user's own data.
    pub fn page(workspace: Workspace) -> Self {
        let files = assets::routes(workspace.is_open());
        let own_data = http::showing_rows(workspace::routes(workspace));
        let api = playground::routes().merge(replay::routes()).merge(own_data);
        Self(files.nest("/api", api))
    }
}

/// The routes alone, without a [`Server`]'s checks of `Host`, `Origin` and the token.
impl From<Site> for axum::Router {
    fn from(Site(routes): Site) -> Self {
        routes
    }
}
