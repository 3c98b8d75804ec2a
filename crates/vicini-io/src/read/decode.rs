//! From bytes to text.

use std::io::Read;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Decoder, Encoding, UTF_8};
use vicini_core::Setting;
use vicini_model::Note;

use crate::error::{Error, Result};

const READ_BYTES: usize = 256 << 10;
/// The detector is slow, so it sees only this much, from the first byte that is not ASCII.
const GUESS_BYTES: usize = 32 << 10;

pub struct Decoding {
    input: Box<dyn Read + Send>,
    bytes: Vec<u8>,
    decoder: Decoder,
    /// False while every byte has been ASCII, which leaves the encoding open.
    is_settled: bool,
    /// The training table's encoding: a few queries are too little to guess from.
    trained: Option<&'static Encoding>,
    pub is_done: bool,
    pub notes: Vec<Note>,
}

impl Decoding {
    pub fn new(
        input: Box<dyn Read + Send>,
        label: Option<&str>,
        trained: Option<&str>,
    ) -> Result<Self> {
        let find = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
        let given =
            label.map(|label| find(label).ok_or_else(|| Error::UnknownEncoding(label.into())));
        let given = given.transpose()?;
        Ok(Self {
            input,
            bytes: Vec::new(),
            decoder: given.unwrap_or(UTF_8).new_decoder(),
            is_settled: given.is_some(),
            trained: trained
                .and_then(find)
                .filter(|known| *known != UTF_8 && known.is_ascii_compatible()),
            is_done: false,
            notes: Vec::new(),
        })
    }

    pub fn encoding(&self) -> &'static str {
        self.decoder.encoding().name()
    }

    /// Appends to `text` until it has `len` bytes, or the input ends.
    pub fn fill(&mut self, text: &mut String, len: usize) -> Result<()> {
        while text.len() < len && !self.is_done {
            self.bytes.clear();
            self.is_done = self.read(READ_BYTES)?;
            if !self.is_settled && !self.bytes.is_ascii() {
                self.settle()?;
            }
            let most = self.decoder.max_utf8_buffer_length(self.bytes.len());
            text.reserve(most.unwrap_or_default());
            let (_, _, malformed) = self.decoder.decode_to_string(&self.bytes, text, self.is_done);
            if malformed {
                let text = format!("bytes that are not {} became \u{fffd}", self.encoding());
                self.notes.push(Note::new(text).hint("to mend that", Setting::Encoding));
            }
        }
        Ok(())
    }

    /// Whether the input has ended.
    fn read(&mut self, len: usize) -> Result<bool> {
        Ok(self.input.by_ref().take(len as u64).read_to_end(&mut self.bytes)? < len)
    }

    fn settle(&mut self) -> Result<()> {
        self.is_settled = true;
        self.is_done = self.is_done || self.read(GUESS_BYTES)?;
        let encoding = match Encoding::for_bom(&self.bytes) {
            Some((encoding, _)) => encoding,
            None => {
                let end =
                    self.bytes.len().min(Encoding::ascii_valid_up_to(&self.bytes) + GUESS_BYTES);
                let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
                detector.feed(&self.bytes[..end], self.is_done && end == self.bytes.len());
                let mut guess = detector.guess(None, Utf8Detection::Allow);
                if guess != UTF_8 {
                    guess = self.trained.unwrap_or(guess);
                    let note = Note::new(format!("read the text as {}", guess.name()));
                    self.notes.push(note.hint("if letters look wrong", Setting::Encoding));
                }
                guess
            }
        };
        self.decoder = encoding.new_decoder();
        Ok(())
    }
}
