//! Where the bytes go: a file that is replaced all at once, or a stream.

use std::io::{self, Write};
use std::path::Path;

use same_file::Handle;
use vicini_model::replace::Replacement;

use crate::STANDARD_STREAM;
use crate::error::{Error, Result};

/// Where output goes.
#[non_exhaustive]
pub enum Destination {
    /// A file that appears, or is replaced, only on [`commit`](Self::commit).
    File(Replacement),
    /// Standard output, a pipe or a device.
    Stream(Box<dyn Write + Send>),
}

impl Destination {
    /// `None` and `-` mean standard output. Refuses a file that is one of the `inputs`.
    pub fn open(path: Option<&Path>, inputs: &[&Path]) -> Result<Self> {
        let Some(path) = path.filter(|&path| path != Path::new(STANDARD_STREAM)) else {
            // Appending to the queries, as `>>` does, would never end.
            check_not_input(Handle::stdout(), inputs)?;
            return Ok(Self::Stream(Box::new(io::stdout())));
        };
        // Opening a named pipe would wait for its writer.
        if path.is_file() {
            check_not_input(Handle::from_path(path), inputs)?;
        }
        let file = Replacement::open(path)?;
        Ok(if file.is_stream() { Self::Stream(Box::new(file)) } else { Self::File(file) })
    }

    /// Completes the output.
    pub fn commit(self) -> io::Result<()> {
        match self {
            Self::File(file) => file.commit(),
            Self::Stream(mut stream) => stream.flush(),
        }
    }

    /// What to write to.
    pub fn stream(&mut self) -> &mut (dyn Write + Send) {
        match self {
            Self::File(file) => file,
            Self::Stream(stream) => stream,
        }
    }
}

fn check_not_input(output: io::Result<Handle>, inputs: &[&Path]) -> Result<()> {
    let is_file = |handle: &Handle| handle.as_file().metadata().is_ok_and(|found| found.is_file());
    let Some(output) = output.ok().filter(is_file) else { return Ok(()) };
    let is_output = |&input: &&Path| {
        if input == Path::new(STANDARD_STREAM) {
            return Handle::stdin().is_ok_and(|input| input == output);
        }
        // Opening a named pipe would wait for its writer.
        input.is_file() && Handle::from_path(input).is_ok_and(|input| input == output)
    };
    if inputs.iter().any(is_output) { Err(Error::OutputIsInput) } else { Ok(()) }
}

/// Sends text on once it has grown to a good size for one write.
pub fn drain(text: &mut String, at_least: usize, out: &mut Destination) -> io::Result<()> {
    if text.len() >= at_least {
        out.stream().write_all(text.as_bytes())?;
        text.clear();
    }
    Ok(())
}

pub const WRITE_BYTES: usize = 128 << 10;
