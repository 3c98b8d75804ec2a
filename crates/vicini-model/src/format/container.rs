//! The bytes of a model file: a prefix, the header, the rows and a checksum.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use vicini_core::FileFault;
use vicini_core::rows::Floats;
use vicini_core::runtime::memory;

use super::check::check;
use super::{header, v1, v2};
use crate::data::{Kind, Note, Store};
use crate::settings::Settings;

const MAGIC: [u8; 8] = *b"\x89VICINI\n";
const VERSION: u32 = 2;
/// The magic, the version and the length of the header.
const PREFIX_BYTES: usize = 8 + 4 + 8;
const CHECKSUM_BYTES: usize = 4;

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
    fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.1.update(bytes);
        self.0.write_all(bytes)
    }

    fn put_words<Word: bytemuck::Pod>(&mut self, words: &[Word]) -> io::Result<()> {
        words.chunks(1 << 13).try_for_each(|words| {
            let mut words = words.to_vec();
            swap_if_big_endian(&mut words);
            self.put(bytemuck::cast_slice(&words))
        })
    }
}

fn swap_if_big_endian<Word: bytemuck::Pod>(words: &mut [Word]) {
    if cfg!(target_endian = "big") {
        words.iter_mut().for_each(|word| bytemuck::bytes_of_mut(word).reverse());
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
        let mut words = memory::zeroed_with_room::<Word>(count)
            .map_err(|error| FileFault::Invalid(error.to_string()))?;
        self.take(bytemuck::cast_slice_mut(&mut words))?;
        swap_if_big_endian(&mut words);
        Ok(words)
    }

    fn take_column(&mut self, column: &v2::Column, rows: usize) -> Result<Floats, FileFault> {
        let count = rows * column.vectors.map_or(1, |vectors| vectors.width);
        match column.vectors.map(|vectors| vectors.precision) {
            Some(v2::Precision::F32) => self.take_words::<f32>(count).map(Floats::from),
            _ => self.take_words::<f64>(count).map(Floats::from),
        }
    }
}

pub fn write(
    store: &Store,
    settings: &Settings,
    notes: &[Note],
    out: &mut dyn Write,
) -> io::Result<()> {
    let header = serde_json::to_vec(&header::write(store, settings, notes))?;
    let mut out = Summed(out, crc32fast::Hasher::new());
    for part in [&MAGIC[..], &VERSION.to_le_bytes(), &(header.len() as u64).to_le_bytes(), &header]
    {
        out.put(part)?;
    }
    out.put_words(&store.ids)?;
    for column in store.columns.iter() {
        match (column.kind, column.vectors.floats()) {
            (Kind::Vector, Floats::F32(values)) => out.put_words(values)?,
            (Kind::Vector, Floats::F64(values)) => out.put_words(values)?,
            _ => out.put_words(&column.values)?,
        }
    }
    let Summed(out, checksum) = out;
    out.write_all(&checksum.finalize().to_le_bytes())
}

/// Nothing is allocated for a length that the file's own size does not bear out.
pub fn read(source: &mut dyn Read, size: u64) -> Result<(Store, Settings, Vec<Note>), FileFault> {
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
    if version > VERSION {
        return Err(FileFault::NewerVersion(version));
    }
    let data_bytes = rest.checked_sub(header_bytes).ok_or(FileFault::Damaged)?;
    let mut header = vec![0; header_bytes as usize];
    source.take(&mut header)?;
    let header: Option<v2::Header> = match version {
        1 => serde_json::from_slice::<v1::Header>(&header).ok().map(Into::into),
        2 => serde_json::from_slice(&header).ok(),
        _ => None,
    };
    let fills_file = |header: &v2::Header| {
        let add = |bytes: u64, column: &v2::Column| bytes.checked_add(column.cell_bytes()?);
        let row_bytes = header.columns.iter().try_fold(size_of::<u64>() as u64, add);
        row_bytes.and_then(|bytes| bytes.checked_mul(header.rows as u64)) == Some(data_bytes)
    };
    let header = header.filter(fills_file).ok_or(FileFault::Damaged)?;
    let ids = source.take_words(header.rows)?;
    let values = header.columns.iter().map(|column| source.take_column(column, header.rows));
    let values = values.collect::<Result<_, _>>()?;
    let (Summed(source, checksum), mut stored) = (source, [0; CHECKSUM_BYTES]);
    source.read_exact(&mut stored)?;
    if checksum.finalize() != u32::from_le_bytes(stored) {
        return Err(FileFault::Damaged);
    }
    let (mut store, settings, notes) =
        header::read(header, ids, values).map_err(|error| FileFault::Invalid(error.to_string()))?;
    check(&mut store, &settings)
        .map_err(|part| FileFault::Invalid(format!("its {part} make no sense")))?;
    Ok((store, settings, notes))
}
