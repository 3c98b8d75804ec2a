//! `vicini explore`

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use clap::Args;
use vicini_table::{Reader, find_column};
use vicini_web::{Site, Workspace};

use crate::flags::{ListenFlags, ModelFlags, ReadingFlags, announce};
use crate::progress;
use crate::report::{self, Usage};
use crate::source::{Source, is_saved_model, resources};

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
        let server = listen.bind(0)?;
        let workspace = match source {
            None if model != ModelFlags::default() => {
                bail!(Usage("model flags need a table to fit".into()))
            }
            None => Workspace::default(),
            Some(path) if is_saved_model(&path) => {
                Workspace::of_model(label(&path), Source::new(path, model, reading).model(None)?)?
            }
            Some(path) => open_table(&path, model, &reading).context(report::input_name(&path))?,
        };
        let url = server.url();
        Ok(server.run(Site::page(workspace), || {
            announce(&url);
            if !no_open {
                open_browser(url);
            }
        })?)
    }
}

fn label(path: &Path) -> String {
    report::input_name(path.file_name().map_or(path, Path::new))
}

/// Reads every column that is not ignored, since any of them may become the target.
fn open_table(path: &Path, mut flags: ModelFlags, reading: &ReadingFlags) -> Result<Workspace> {
    progress::stage(format!("reading {}", label(path)));
    let reader = Reader::open(path, &reading.options())?;
    flags.target.get_or_insert_default();
    let mut options = flags.options().unwrap_or_default();
    let exact =
        |name: &String| find_column(reader.names(), name).map(|at| reader.names()[at].clone());
    let ignored = options.ignore.iter().map(exact).collect::<Result<Vec<_>, _>>()?;
    let special = [&options.row_weights, &options.group, &options.time].into_iter().flatten();
    let special = special.map(exact).collect::<Result<Vec<_>, _>>()?;
    let is_read = |name: &str| {
        !ignored.iter().any(|other| other == name) || special.iter().any(|other| other == name)
    };
    options.ignore = ignored.iter().filter(|name| is_read(name)).cloned().collect();
    if let Some(features) = &mut options.features {
        *features = features.iter().map(exact).collect::<Result<_, _>>()?;
        features.retain(|feature| !ignored.contains(feature));
    }
    let table = reader.read(is_read)?;
    let places = table.places.clone();
    progress::stage("fitting".into());
    Workspace::of_table(label(path), table, options, resources(&reading.options(), None))
        .map_err(|error| report::in_context(error, |row| places.of(row)))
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
            report::notes(&opener, [format!("could not open a browser; visit {url} in one")]);
        }
    });
}
