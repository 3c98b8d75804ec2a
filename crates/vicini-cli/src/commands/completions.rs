//! `vicini completions`

use anyhow::Result;
use clap::{Args, Command};
use clap_complete::Shell;

use crate::output::Text;

#[derive(Args)]
#[command(after_help = "Example:\n  source <(vicini completions bash)")]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut command: Command) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "vicini", &mut script);
        Text::open(None, &[])?.finish(&String::from_utf8_lossy(&script))
    }
}
