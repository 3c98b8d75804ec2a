//! `vicini serve`

use anyhow::Result;
use clap::Args;
use vicini_model::Edition;
use vicini_web::{ModelFile, Site};

use crate::flags::{ListenFlags, announce};
use crate::report;
use crate::source::{Source, resources};

const DEFAULT_PORT: u16 = 8000;

const EXAMPLES: &str = r#"Routes: POST /predict, POST /explain, GET /model, GET /health. The port is 8000 unless given.
When a saved model is replaced, the new one is served.

Examples:
  vicini serve homes.vicini --port 8000
  vicini serve worked.csv --target y -k 3 --scale none
  curl localhost:8000/predict -d '{"rows": [{"a": 2, "b": 2}]}'"#;

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Serve {
    #[command(flatten)]
    listen: ListenFlags,

    #[command(flatten)]
    source: Source,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        // The port opens only once requests can be answered, which is what health checks look for.
        let site = self.site()?;
        let server = self.listen.bind(DEFAULT_PORT)?;
        if !server.is_local() && server.token.is_none() {
            let text = "others can ask for predictions; to show training rows too, pass --token";
            report::line("note", "--host", text);
        }
        let url = server.url();
        Ok(server.run(site, &|| announce(&url))?)
    }

    fn site(&self) -> Result<Site> {
        let options = self.source.options();
        let Some(path) = self.source.saved_model() else {
            return Ok(Site::service(self.source.model(None)?, options.cells));
        };
        let resources = resources(&options, None);
        let (edition, model) = Edition::load(path, resources.clone())?;
        self.source.refuse_model_flags(&model)?;
        let report = |name: &str, text: &str| report::line("note", name, text);
        let file = ModelFile { path: path.into(), edition, resources, report };
        Ok(Site::following(model, options.cells, file))
    }
}
