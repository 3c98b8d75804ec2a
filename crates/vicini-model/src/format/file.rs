//! Saving and loading.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use vicini_core::{Error, FileFault, Result};

use super::container;
use crate::Model;
use crate::data::Resources;
use crate::replace::{Replacement, open_writable};

impl Model {
    /// Saves the model, training rows included. Whatever happens, `path` holds either its old
    /// contents or the whole model. A file that is replaced keeps its permissions and its group, and
    /// one that is read-only is refused.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        self.draft(path).and_then(Replacement::commit).map_err(|error| about(path, error.into()))
    }

    fn draft(&self, path: &Path) -> io::Result<Replacement> {
        let mut file = BufWriter::new(Replacement::open(path)?);
        self.write(&mut file)?;
        Ok(file.into_inner()?)
    }

    /// Opens a model that [`Model::save`] wrote, in this release or an earlier one.
    pub fn load(path: impl AsRef<Path>, resources: Resources) -> Result<Self> {
        let path = path.as_ref();
        Self::load_from(
            &File::open(path).map_err(|error| about(path, error.into()))?,
            path,
            resources,
        )
    }

    /// Loads the model at `path`, changes it and saves it, while other such updates wait their turn.
    /// Fails if anything else replaces the file meanwhile.
    pub fn update<T, E: From<Error>>(
        path: impl AsRef<Path>,
        resources: Resources,
        change: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let path = path.as_ref();
        let locked = lock(path).map_err(|error| about(path, error.into()))?;
        let mut model = Self::load_from(&locked, path, resources)?;
        let outcome = change(&mut model)?;
        let commit = |draft: Replacement| match is_at(&locked, path)? {
            true => draft.commit(),
            false => {
                Err(io::Error::other("the file was replaced meanwhile, so nothing was changed"))
            }
        };
        model.draft(path).and_then(commit).map_err(|error| about(path, error.into()))?;
        Ok(outcome)
    }

    /// The bytes that [`Model::save`] would write.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.write(&mut bytes).map_err(|error| about(Path::new("memory"), error.into()))?;
        Ok(bytes)
    }

    /// The inverse of [`Model::to_bytes`].
    pub fn from_bytes(bytes: &[u8], resources: Resources) -> Result<Self> {
        Self::read(&mut &*bytes, bytes.len() as u64, Path::new("memory"), resources)
    }

    pub(super) fn load_from(mut file: &File, path: &Path, resources: Resources) -> Result<Self> {
        let size = file.metadata().map_err(|error| about(path, error.into()))?.len();
        Self::read(&mut file, size, path, resources)
    }

    fn read(source: &mut dyn Read, size: u64, path: &Path, resources: Resources) -> Result<Self> {
        let (store, settings, notes) =
            container::read(source, size).map_err(|fault| about(path, fault))?;
        Self::assemble(store, settings, notes, resources)
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        container::write(&self.live_store(), &self.settings, &self.notes, out)
    }
}

/// A model is stored as the bytes of its file, so it too opens in every later release.
#[cfg(feature = "serde")]
impl serde::Serialize for Model {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        self.to_bytes().map_err(serde::ser::Error::custom)?.serialize(output)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Model {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let bytes = Vec::<u8>::deserialize(input)?;
        Self::from_bytes(&bytes, Resources::default()).map_err(serde::de::Error::custom)
    }
}

pub(super) fn about(path: &Path, fault: FileFault) -> Error {
    Error::ModelFile { path: PathBuf::from(path), fault }
}

/// Saving replaces the file, so a lock that had to wait may be on one that is no longer at `path`.
fn lock(path: &Path) -> io::Result<File> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("only a regular file can be changed in place"));
    }
    loop {
        // NFS grants an exclusive lock only to a descriptor that is open for writing.
        let file = open_writable(path, OpenOptions::new().read(true))?;
        file.lock()?;
        if is_at(&file, path)? {
            return Ok(file);
        }
    }
}

fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    Ok(same_file::Handle::from_file(file.try_clone()?)? == same_file::Handle::from_path(path)?)
}
