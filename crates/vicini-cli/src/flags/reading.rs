//! Flags that overrule the guesses about how a table is written.

use std::num::NonZeroUsize;

use clap::Args;
use vicini::Runtime;
use vicini::io::Options;
use vicini::table::{DateOrder, Decimal, ReadOptions, Separator};

use super::choice::one_of;

#[derive(Args)]
#[command(next_help_heading = "Reading tables (found from the file unless given)")]
pub struct ReadingFlags {
    /// What divides cells: one character, "tab" or "whitespace"
    #[arg(long, value_name = "CHAR", value_parser = separator)]
    separator: Option<Separator>,

    /// The decimal mark
    #[arg(long, value_name = "MARK", value_parser = one_of(Decimal::ALL))]
    decimal: Option<Decimal>,

    /// Whether 01/02/2024 has the day or the month first
    #[arg(long, value_name = "ORDER", value_parser = one_of(DateOrder::ALL))]
    date_order: Option<DateOrder>,

    /// The first row holds the columns' names
    #[arg(long, conflicts_with = "no_header")]
    header: bool,

    /// The first row is data; the columns are called 1, 2, ...
    #[arg(long)]
    no_header: bool,

    /// The text encoding, such as windows-1252
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,

    /// The sheet of a workbook, or the file in a zip archive: its name, or its position from 1
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,

    /// Read a file that was cut off in its last row; the lost cells are missing
    #[arg(long)]
    allow_truncated: bool,

    /// One more mark for a missing cell, such as -9999; may be repeated
    #[arg(long, value_name = "MARK", allow_hyphen_values = true)]
    missing: Vec<String>,

    /// Read this column as text, whatever it holds; may be repeated
    #[arg(long, value_name = "COL")]
    text: Vec<String>,

    /// Read this column as numbers, and its other cells as missing; may be repeated
    #[arg(long, value_name = "COL")]
    number: Vec<String>,

    /// The number of threads [default: every core]
    #[arg(long, value_name = "N", help_heading = "Options")]
    threads: Option<NonZeroUsize>,
}

impl ReadingFlags {
    pub fn options(&self) -> Options {
        Options {
            separator: self.separator,
            header: (self.header || self.no_header).then_some(self.header),
            encoding: self.encoding.clone(),
            sheet: self.sheet.clone(),
            allow_truncated: self.allow_truncated,
            keep_empty_rows: false,
            cells: ReadOptions {
                decimal: self.decimal,
                date_order: self.date_order,
                missing: self.missing.clone(),
                text: self.text.clone(),
                number: self.number.clone(),
            },
            runtime: Runtime::default().threads(self.threads.map_or(0, usize::from)),
        }
    }
}

fn separator(text: &str) -> Result<Separator, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(Separator::Byte(b'\t')),
        b"comma" => Ok(Separator::Byte(b',')),
        b"semicolon" => Ok(Separator::Byte(b';')),
        b"whitespace" | b"space" | b" " => Ok(Separator::Whitespace),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(Separator::Byte(byte)),
        _ => Err("give one ASCII character other than a quote, or \"tab\" or \"whitespace\""),
    }
}
