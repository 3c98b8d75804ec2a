//! Tests through the public API, on fixtures that they write themselves.

mod layout;
mod limits;
mod queries;
mod real_files;
mod types;
mod writing;

use std::io::Cursor;

use vicini_io::{Options, Queries, Reader, Result};
use vicini_model::data::cell::format_date;
use vicini_model::data::{Cells, Frame, Kind, ReadOptions, Table};
use vicini_model::{Model, Purpose};

fn stream(bytes: impl AsRef<[u8]>) -> Cursor<Vec<u8>> {
    Cursor::new(bytes.as_ref().to_vec())
}

fn read_with(bytes: impl AsRef<[u8]>, options: &Options) -> Result<Table> {
    Ok(Reader::from_stream(stream(bytes), options)?.read()?.table)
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

fn spelt(cells: ReadOptions) -> Options {
    Options { cells, ..Options::default() }
}

/// A model of the first column of `training`, from these features.
fn model_of(training: &str, features: &[&str]) -> Model {
    let table = read(training);
    let (target, features) =
        (table.schema.names[0].clone(), Some(features.iter().map(|&name| name.into()).collect()));
    let options = vicini_model::Options { target, features, k: Some(1), ..Default::default() };
    Model::fit_table(&table, &options, Default::default()).unwrap()
}

fn queries(bytes: impl AsRef<[u8]>, model: &Model) -> Result<Queries<'_>> {
    Queries::from_stream(stream(bytes), model, Purpose::Predict, &Options::default())
}

fn place_of(bytes: impl AsRef<[u8]>, options: &Options, row: usize) -> vicini_io::Place {
    Reader::from_stream(stream(bytes), options).unwrap().read().unwrap().places.of(row)
}

/// Such as `a: 1 2 _ | b: 'x' 'y' 'z'`, with `_` for a missing cell.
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
        _ => unreachable!(),
    };
    (0..cells.len()).map(cell).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{text:?} lacks one of {parts:?}");
}
