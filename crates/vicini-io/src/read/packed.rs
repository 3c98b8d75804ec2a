//! gzip, zstd and zip around a table. Each is unpacked as it is read.

use std::io::{self, Cursor, Read, Seek};
use std::sync::mpsc;
use std::thread;

use vicini_model::Note;
use zip::ZipArchive;
use zip::result::ZipError;

use super::input::Input;
use super::sheet;
use crate::error::{Error, Result};
use crate::limits;
use crate::notes::Notes;

const BLOCK_BYTES: u64 = 256 << 10;
/// The starts and the ends of the names of files that describe a table, in lower case.
const DOCUMENT_STARTS: [&str; 4] = ["readme", "license", "licence", "citation"];
const DOCUMENT_ENDS: [&str; 11] =
    [".md", ".pdf", ".doc", ".docx", ".rtf", ".htm", ".html", ".xml", ".names", ".png", ".jpg"];

pub fn gzip(input: Input) -> Input {
    unpacked("gzip", flate2::read::MultiGzDecoder::new(input))
}

pub fn zstd(input: Input) -> Result<Input> {
    Ok(unpacked("zstd", zstd::Decoder::new(input)?))
}

fn unpacked(format: &'static str, decoder: impl Read + Send + 'static) -> Input {
    Input::Stream(Box::new(Unpacked { format, decoder: Box::new(decoder) }))
}

/// Names the format in a decoder's errors, which surface far from here.
struct Unpacked {
    format: &'static str,
    decoder: Box<dyn Read + Send>,
}

impl Read for Unpacked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(buffer).map_err(|error| {
            let is_from_below = error.raw_os_error().is_some()
                || error.get_ref().is_some_and(|inner| inner.is::<Error>());
            if is_from_below { error } else { io::Error::other(Error::damaged(self.format, error)) }
        })
    }
}

pub trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

pub struct Zip(ZipArchive<Box<dyn Seekable>>);

pub fn zip_error(error: ZipError) -> Error {
    match error {
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => Error::Password,
        ZipError::CompressionMethodNotSupported(_) => {
            Error::Unsupported("a zip archive that is not packed by Deflate, so unpack it first")
        }
        error => Error::damaged("zip, xlsx or ods", error),
    }
}

impl Zip {
    pub fn open(input: Input) -> Result<Self> {
        // The list of files is at the end.
        let bytes: Box<dyn Seekable> = match input {
            Input::File(file) => Box::new(file),
            stream => Box::new(Cursor::new(stream.hold(&limits::HELD_BYTES)?)),
        };
        ZipArchive::new(bytes).map(Self).map_err(zip_error)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.index_for_name(name).is_some()
    }

    pub fn into_inner(self) -> Box<dyn Seekable> {
        self.0.into_inner()
    }

    /// The archive's table. If it has several, this takes `asked` to choose one.
    pub fn into_table(mut self, asked: &mut Option<String>, notes: &mut Notes) -> Result<Input> {
        let names = self.0.file_names().map(|name| name.map(String::from));
        let names: Vec<String> = names.collect::<Result<_, _>>().map_err(zip_error)?;
        let mut files: Vec<usize> = (0..names.len()).filter(|&at| !is_litter(&names[at])).collect();
        let has_others = files.len() > 1;
        if files.iter().any(|&at| !is_document(&names[at])) {
            files.retain(|&at| !is_document(&names[at]));
        }
        let tables: Vec<String> = files.iter().map(|&at| names[at].clone()).collect();
        let asked = asked.take_if(|_| tables.len() > 1).map(|asked| full_name(&tables, asked));
        let at = files[sheet::choose(&tables, asked.as_deref())?];
        if has_others && asked.is_none() {
            notes.add(Note::new(format!("read {:?}, the archive's only table", names[at])));
        }
        self.0.by_index(at).map_err(zip_error)?;

        // An open file borrows its archive, so a thread holds the two. It ends with its receiver.
        let (sender, blocks) = mpsc::sync_channel(4);
        thread::Builder::new().spawn(move || {
            let Ok(mut file) = self.0.by_index(at) else { return };
            loop {
                let mut block = Vec::new();
                let read = file.by_ref().take(BLOCK_BYTES).read_to_end(&mut block);
                let has_more = matches!(read, Ok(1..));
                if sender.send(read.map(|_| block)).is_err() || !has_more {
                    return;
                }
            }
        })?;
        Ok(unpacked("zip", Blocks { blocks, block: Cursor::default(), is_done: false }))
    }
}

/// An empty block marks the end, so that a thread that fails is not taken for it.
struct Blocks {
    blocks: mpsc::Receiver<io::Result<Vec<u8>>>,
    block: Cursor<Vec<u8>>,
    is_done: bool,
}

impl Read for Blocks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.block.position() == self.block.get_ref().len() as u64 && !self.is_done {
            self.block = Cursor::new(self.blocks.recv().map_err(io::Error::other)??);
            self.is_done = self.block.get_ref().is_empty();
        }
        self.block.read(buffer)
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// `train` and `train.csv` stand for `data/train.csv`, unless they fit two files.
fn full_name(tables: &[String], asked: String) -> String {
    let fits = |path: &&String| {
        let rest = file_name(path).strip_prefix(&asked);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    match tables.iter().filter(fits).collect::<Vec<_>>()[..] {
        [only] => only.clone(),
        _ => asked,
    }
}

/// A folder, or a file that the system or an editor left there.
fn is_litter(path: &str) -> bool {
    let name = file_name(path);
    path.starts_with("__MACOSX/")
        || [".", "~$"].iter().any(|start| name.starts_with(start))
        || ["", "Thumbs.db", "desktop.ini"].contains(&name)
}

fn is_document(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    DOCUMENT_STARTS.contains(&name.split('.').next().unwrap_or_default())
        || DOCUMENT_ENDS.iter().any(|end| name.ends_with(end))
}
