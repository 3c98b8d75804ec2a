//! `vicini serve`

use anyhow::Result;
use clap::Args;
use vicini_web::Site;

use crate::flags::{ListenFlags, announce};
use crate::source::Source;

const DEFAULT_PORT: u16 = 8000;

const EXAMPLES: &str = r#"Routes: POST /predict, POST /explain, GET /model, GET /health. The port is 8000 unless given.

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
        let site = Site::service(self.source.model(None)?, self.source.options().cells);
        let server = self.listen.bind(DEFAULT_PORT)?;
        let url = server.url();
        Ok(server.run(site, &|| announce(&url))?)
    }
}
