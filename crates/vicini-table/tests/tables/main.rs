//! Tests through the public API, on fixtures that they write themselves.

mod layout;
mod limits;
mod queries;
mod real_files;
mod types;
mod writing;

use std::io::Cursor;

use vicini::{Cells, Frame, Kind};
use vicini_table::{Options, Reader, Request, Result, Table, format_date};

fn stream(bytes: impl AsRef<[u8]>) -> Cursor<Vec<u8>> {
    Cursor::new(bytes.as_ref().to_vec())
}

fn read_with(bytes: impl AsRef<[u8]>, options: &Options) -> Result<Table> {
    Reader::from_stream(stream(bytes), options)?.read(|_| true)
}

#[track_caller]
fn read(bytes: impl AsRef<[u8]>) -> Table {
    read_with(bytes, &Options::default()).unwrap()
}

#[track_caller]
fn refusal(bytes: impl AsRef<[u8]>) -> String {
    read_with(bytes, &Options::default()).unwrap_err().to_string()
}

fn notes(table: &Table) -> String {
    table.notes.iter().map(|note| format!("{note}\n")).collect()
}

fn request(columns: &[(&str, Kind)]) -> Request {
    let columns = columns.iter().map(|&(name, kind)| (name.into(), kind)).collect();
    Request { columns, ..Request::default() }
}

/// Such as `a: 1 2 _ | b: 'x' 'y' 'z'`, with `_` for a gap.
fn show(frame: &Frame) -> String {
    let columns = frame
        .columns()
        .iter()
        .map(|column| format!("{}: {}", column.name, show_cells(&column.cells)));
    columns.collect::<Vec<_>>().join(" | ")
}

fn show_cells(cells: &Cells) -> String {
    let cell = |row: usize| match cells {
        Cells::Text(texts) => texts.get(row).map_or("_".into(), |text| format!("'{text}'")),
        _ if cells.numbers().unwrap()[row].is_nan() => "_".into(),
        Cells::Number(values) => values[row].to_string(),
        Cells::Boolean(values) => (values[row] == 1.0).to_string(),
        Cells::Date(values) => format_date(values[row]),
    };
    (0..cells.len()).map(cell).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{text:?} lacks one of {parts:?}");
}
