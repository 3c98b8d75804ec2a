//! Tells one saved model from the next at the same path, without reading either whole.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::SystemTime;

use vicini_core::Result;

use super::file::about;
use crate::{Model, Resources};

/// What a model file held at one time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edition {
    /// That of its contents, which the file ends with. Copies of a model share it.
    pub checksum: u32,
    /// When it was written.
    pub modified: SystemTime,
    size: u64,
}

impl Edition {
    /// That of the file at `path` now.
    pub fn at(path: &Path) -> Result<Self> {
        Ok(Self::open(path)?.0)
    }

    /// The model at `path`, with the edition that it was read from even if another replaces it meanwhile.
    pub fn load(path: &Path, resources: Resources) -> Result<(Self, Model)> {
        let (edition, file) = Self::open(path)?;
        Ok((edition, Model::load_from(&file, path, resources)?))
    }

    fn open(path: &Path) -> Result<(Self, File)> {
        let open = || {
            // Opening a named pipe would wait for its writer.
            if !path.metadata()?.is_file() {
                return Err(io::Error::other("this is not a regular file"));
            }
            let (mut file, mut tail) = (File::open(path)?, [0; 4]);
            let found = file.metadata()?;
            if let Some(start) = found.len().checked_sub(tail.len() as u64) {
                file.seek(SeekFrom::Start(start))?;
                file.read_exact(&mut tail)?;
                file.rewind()?;
            }
            let (checksum, modified) = (u32::from_le_bytes(tail), found.modified()?);
            Ok((Self { checksum, modified, size: found.len() }, file))
        };
        open().map_err(|error| about(path, error.into()))
    }
}
