//! The model file. `docs/model-file.md` describes the format.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use serde::{Deserialize, Serialize};

use super::column::{Kept, LARGEST_CELL};
use super::features::{Feature, Transform};
use super::options::{Metric, Note, Resources, Task};
use super::store::Store;
use super::{Model, Settings};
use crate::error::{Error, FileFault, Result};
use crate::frame::Kind;
use crate::predict::Recipe;
use crate::runtime::memory;

const MAGIC: [u8; 8] = *b"\x89VICINI\n";
const VERSION: u32 = 1;
/// The magic, the version and the length of the header.
const PREFIX_BYTES: usize = 8 + 4 + 8;
const CHECKSUM_BYTES: usize = 4;

#[derive(Serialize, Deserialize)]
struct Header<S, T, N> {
    rows: usize,
    table: T,
    settings: S,
    notes: N,
}

/// Whether `path` starts as a model file does, whatever its name.
pub fn is_model_file(path: impl AsRef<Path>) -> bool {
    let mut magic = [0; MAGIC.len()];
    // Only a regular file: reading the start of a pipe would take it from the next reader.
    path.as_ref().is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == MAGIC
}

/// Passes bytes through, and keeps their checksum.
struct Summed<T>(T, crc32fast::Hasher);

impl<T: Write> Summed<T> {
    fn put(&mut self, bytes: &[u8]) -> std::io::Result<()> {
        self.1.update(bytes);
        self.0.write_all(bytes)
    }

    fn put_words(&mut self, words: &[u64]) -> std::io::Result<()> {
        words.chunks(1 << 13).try_for_each(|words| {
            self.put(bytemuck::cast_slice(
                &words.iter().map(|word| word.to_le()).collect::<Vec<_>>(),
            ))
        })
    }
}

impl<T: Read> Summed<T> {
    fn take(&mut self, bytes: &mut [u8]) -> Result<(), FileFault> {
        // In pieces that are still in cache when they are summed.
        for piece in bytes.chunks_mut(1 << 18) {
            self.0.read_exact(piece)?;
            self.1.update(piece);
        }
        Ok(())
    }

    fn take_words<Word: bytemuck::Pod>(&mut self, count: usize) -> Result<Vec<Word>, FileFault> {
        let mut words = memory::zeroed::<Word>(count + count / 16)
            .map_err(|error| FileFault::Invalid(error.to_string()))?;
        words.truncate(count);
        self.take(bytemuck::cast_slice_mut(&mut words))?;
        bytemuck::cast_slice_mut::<Word, u64>(&mut words)
            .iter_mut()
            .for_each(|word| *word = u64::from_le(*word));
        Ok(words)
    }
}

impl Model {
    /// Saves the model, training rows included. Whatever happens, `path` holds either its old
    /// contents or the whole model.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let save = |path: &Path| {
            // Through a link, the file that it points to is the one to replace.
            let mut file = BufWriter::new(AtomicWriteFile::open(
                path.canonicalize().as_deref().unwrap_or(path),
            )?);
            self.write(&mut file)?;
            file.into_inner()?.commit()
        };
        save(path.as_ref()).map_err(|error| about(path.as_ref(), error.into()))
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
    pub fn update<T, E: From<Error>>(
        path: impl AsRef<Path>,
        resources: Resources,
        change: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let path = path.as_ref();
        let locked = lock(path).map_err(|error| about(path, error.into()))?;
        let mut model = Self::load_from(&locked, path, resources)?;
        let outcome = change(&mut model)?;
        model.save(path)?;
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
        let (store, settings, notes) =
            read(bytes, bytes.len() as u64).map_err(|fault| about(Path::new("memory"), fault))?;
        Self::assemble(store, settings, notes, resources)
    }

    fn load_from(file: &File, path: &Path, resources: Resources) -> Result<Self> {
        let contents = file
            .metadata()
            .map_err(FileFault::from)
            .and_then(|metadata| read(file, metadata.len()));
        let (store, settings, notes) = contents.map_err(|fault| about(path, fault))?;
        Self::assemble(store, settings, notes, resources)
    }

    fn write(&self, out: impl Write) -> std::io::Result<()> {
        let store = self.live_store();
        let header = Header {
            rows: store.ids.len(),
            table: &*store,
            settings: &self.settings,
            notes: &self.notes,
        };
        let header = serde_json::to_vec(&header)?;
        let mut out = Summed(out, crc32fast::Hasher::new());
        for part in
            [&MAGIC[..], &VERSION.to_le_bytes(), &(header.len() as u64).to_le_bytes(), &header]
        {
            out.put(part)?;
        }
        out.put_words(&store.ids)?;
        for column in &store.columns {
            out.put_words(bytemuck::cast_slice(&column.values))?;
        }
        let Summed(mut out, checksum) = out;
        out.write_all(&checksum.finalize().to_le_bytes())
    }
}

fn about(path: &Path, fault: FileFault) -> Error {
    Error::ModelFile { path: PathBuf::from(path), fault }
}

/// Saving replaces the file, so a lock that had to wait may be on one that is no longer at `path`.
fn lock(path: &Path) -> std::io::Result<File> {
    loop {
        let file = File::open(path)?;
        file.lock()?;
        if same_file::Handle::from_file(file.try_clone()?)? == same_file::Handle::from_path(path)? {
            return Ok(file);
        }
    }
}

/// Nothing is allocated for a length that the file's own size does not bear out.
fn read(source: impl Read, size: u64) -> Result<(Store, Settings, Vec<Note>), FileFault> {
    let mut source = Summed(source, crc32fast::Hasher::new());
    let mut prefix = [0; PREFIX_BYTES];
    let present = size.min(PREFIX_BYTES as u64) as usize;
    source.take(&mut prefix[..present])?;
    if size == 0 || !MAGIC.starts_with(&prefix[..present.min(MAGIC.len())]) {
        return Err(FileFault::NotAModel);
    }
    let rest =
        size.checked_sub((PREFIX_BYTES + CHECKSUM_BYTES) as u64).ok_or(FileFault::Damaged)?;
    let version = u32::from_le(bytemuck::pod_read_unaligned(&prefix[8..12]));
    let header_bytes = u64::from_le(bytemuck::pod_read_unaligned(&prefix[12..]));
    if version != VERSION {
        return Err(if version > VERSION {
            FileFault::NewerVersion(version)
        } else {
            FileFault::Damaged
        });
    }
    let data_bytes = rest.checked_sub(header_bytes).ok_or(FileFault::Damaged)?;
    let mut header = vec![0; header_bytes as usize];
    source.take(&mut header)?;
    let header: Header<Settings, Store, Vec<Note>> =
        serde_json::from_slice(&header).map_err(|_| FileFault::Damaged)?;
    let Header { rows, table: mut store, settings, notes } = header;
    if (rows as u64).checked_mul(8 * (store.columns.len() as u64 + 1)) != Some(data_bytes) {
        return Err(FileFault::Damaged);
    }
    store.ids = source.take_words(rows)?;
    for column in &mut store.columns {
        column.values = source.take_words(rows)?;
        column.index_levels();
    }
    let (Summed(mut source, checksum), mut stored) = (source, [0; CHECKSUM_BYTES]);
    source.read_exact(&mut stored)?;
    if checksum.finalize() != u32::from_le_bytes(stored) {
        return Err(FileFault::Damaged);
    }
    check(&mut store, &settings)
        .map_err(|part| FileFault::Invalid(format!("its {part} make no sense")))?;
    Ok((store, settings, notes))
}

/// A right checksum shows only that a file is as it was written, not that vicini wrote it.
fn check(store: &mut Store, settings: &Settings) -> Result<(), &'static str> {
    let require = |holds: bool, part| if holds { Ok(()) } else { Err(part) };
    let count = store.columns.len();
    require(
        store.roles.all_mut().all(|column| *column < count) && !store.roles.inputs.is_empty(),
        "column roles",
    )?;
    let Store { columns, roles, ids, next_id, .. } = &*store;
    let mut is_input = vec![false; count];
    roles.inputs.iter().for_each(|&column| is_input[column] = true);
    let is_input = |column: usize| is_input.get(column) == Some(&true);
    let rising = ids.is_sorted_by(|a, b| a < b) && ids.last().is_some_and(|last| last < next_id);
    require(rising && *next_id < 1 << 62, "row ids")?;

    let all = |column: &Kept, holds: &dyn Fn(f64) -> bool| {
        column.values.iter().all(|&value| holds(value))
    };
    let is_sound = |column: &Kept| match column.kind {
        Kind::Text => all(column, &|value| {
            value.is_nan() || (value as usize) < column.levels.len() && value >= 0.0
        }),
        _ => {
            column.levels.is_empty()
                && !column
                    .values
                    .iter()
                    .fold(false, |bad, value| bad | (value.abs() > LARGEST_CELL))
        }
    };
    require(columns.iter().all(is_sound), "cells")?;
    let is_numeric = store.target().kind != Kind::Text || settings.task == Task::Classify;
    require(is_numeric && all(store.target(), &|value| !value.is_nan()), "targets")?;
    require(
        roles.weight.is_none_or(|column| all(&columns[column], &|weight| weight > 0.0)),
        "row weights",
    )?;
    require(
        roles.labels.iter().all(|&column| !is_input(column) && column != roles.target),
        "column roles",
    )?;

    let is_usable = |Feature { column, transform, .. }: &Feature| {
        is_input(*column)
            && match transform {
                Transform::Rank { values, ranks, .. } => {
                    values.len() >= 2 && values.len() == ranks.len()
                }
                Transform::Residual { basis, .. } => {
                    basis.iter().all(|basis| is_input(basis.column))
                }
                _ => true,
            }
    };
    let has_place = settings.metric != Metric::Haversine || roles.inputs.len() == 2;
    require(
        !settings.features.is_empty() && settings.features.iter().all(is_usable) && has_place,
        "features",
    )?;
    let is_valid = |recipe: &Recipe| {
        (1..1 << 32).contains(&(recipe.k as u64)) && recipe.share > 0.0 && recipe.damping >= 0.0
    };
    require(
        !settings.recipes.is_empty()
            && settings.recipes.iter().all(is_valid)
            && settings.farthest >= 0.0,
        "settings",
    )
}
