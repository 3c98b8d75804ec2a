//! `vicini explore`

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use clap::Args;
use vicini::Message;
use vicini::io::Reader;
use vicini_web::{Site, Workspace};

use crate::flags::{ListenFlags, ModelFlags, ReadingFlags, announce};
use crate::progress;
use crate::report::{self, Usage};
use crate::source::{Source, check_one_target, is_saved_model};

const EXAMPLES: &str = "\
A free port is picked unless one is given.

Examples:
  vicini explore
  vicini explore homes.csv --target price
  vicini explore homes.vicini --port 8000 --no-open";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Explore {
    /// A table or a saved model to question [default: open the playground]
    source: Option<PathBuf>,

    /// Print the address, and do not open a browser
    #[arg(long)]
    no_open: bool,

    #[command(flatten)]
    listen: ListenFlags,

    #[command(flatten)]
    model: ModelFlags,

    #[command(flatten)]
    reading: ReadingFlags,
}

impl Explore {
    pub fn run(self) -> Result<()> {
        let Self { source, no_open, listen, model, reading } = self;
        let mut server = listen.bind(0)?;
        let (options, empty) = (reading.options(), Workspace::new(reading.options()));
        let workspace = match source {
            None if model != ModelFlags::default() => {
                bail!(Usage("model flags need a table to fit".into()))
            }
            None => empty,
            Some(path) if is_saved_model(&path) => {
                let (name, model) = (label(&path), Source::new(path, model, reading).model(None)?);
                check_one_target(&model, "a model on the page")?;
                empty.with_model(name, model)?
            }
            Some(path) => {
                progress::stage(format!("opening {}", label(&path)));
                Reader::open(&path, &options)
                    .and_then(|reader| {
                        let options = model.options(reader.names());
                        empty.with_table(label(&path), reader, options)
                    })
                    .context(report::input_name(&path))?
            }
        };
        let url = server.page_url()?;
        Ok(server.run(Site::page(workspace), &|| {
            announce(&url);
            if !no_open {
                open_browser(url.clone());
            }
        })?)
    }
}

fn label(path: &Path) -> String {
    report::input_name(path.file_name().map_or(path, Path::new))
}

/// On a thread of its own, since some openers last as long as the browser.
fn open_browser(url: String) {
    let opener = std::env::var("BROWSER").ok().filter(|browser| !browser.is_empty());
    let opener = opener.unwrap_or_else(|| match std::env::consts::OS {
        "macos" => "open".into(),
        "windows" => "explorer".into(),
        _ => "xdg-open".into(),
    });
    std::thread::spawn(move || {
        let mut command = Command::new(&opener);
        command.arg(&url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        // Windows' explorer reports failure even when it worked.
        if !command.status().is_ok_and(|status| status.success() || cfg!(windows)) {
            report::notes(
                &opener,
                &[Message::new(format!("could not open a browser; visit {url} in one"))],
            );
        }
    });
}
