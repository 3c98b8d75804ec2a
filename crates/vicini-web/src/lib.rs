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
mod service;
mod workspace;

pub use handout::handout;
pub use http::Server;
use vicini::table::{Model, ReadOptions};
pub use workspace::Workspace;

/// What a [`Server`] answers.
pub struct Site(axum::Router);

impl Site {
    /// `/predict`, `/explain`, `/model` and `/health`. Text in a request is read under `reading`.
    pub fn service(model: Model, reading: ReadOptions) -> Self {
        Self(service::routes(queries::Loaded { model, reading }))
    }

    /// The page, with whatever `workspace` holds as the user's own data.
    pub fn page(workspace: Workspace) -> Self {
        let files = assets::routes(workspace.is_open());
        let api = playground::routes().merge(replay::routes()).merge(workspace::routes(workspace));
        Self(files.nest("/api", api))
    }
}

/// The routes alone, without a [`Server`]'s checks of `Host` and `Origin`.
impl From<Site> for axum::Router {
    fn from(Site(routes): Site) -> Self {
        routes
    }
}
