//! The table model, as a user calls it.

mod cells;
mod classes;
mod columns;
mod editing;
mod evaluation;
mod file;
mod filters;
mod imputer;
mod missing;
mod notes;
mod pipeline;
mod raw;
mod tuning;
mod vectors;
mod weighting;

use fastrand::Rng;
use vicini::table::{Model, Options, Resources, Value};
use vicini::{Cells, Column, Frame};

fn numbers(name: &str, values: impl IntoIterator<Item = f64>) -> Column {
    Column { name: name.into(), cells: Cells::Number(values.into_iter().collect()) }
}

/// Empty text is a missing cell.
fn texts(name: &str, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Column {
    let cells: Vec<_> = cells.into_iter().collect();
    let cells = cells.iter().map(|cell| Some(cell.as_ref()).filter(|cell| !cell.is_empty()));
    Column { name: name.into(), cells: Cells::Text(cells.collect()) }
}

fn frame(columns: impl Into<Vec<Column>>) -> Frame {
    Frame::new(columns.into()).unwrap()
}

fn notes(notes: &[vicini::table::Note]) -> String {
    notes.iter().map(|note| format!("{note}\n")).collect()
}

fn xy(x: &[f64], y: &[f64]) -> Frame {
    frame([numbers("x", x.to_vec()), numbers("y", y.to_vec())])
}

fn with_k(k: impl Into<Option<usize>>) -> Options {
    Options { target: "y".into(), k: k.into(), ..Options::default() }
}

fn fit(table: &Frame, options: &Options) -> Model {
    Model::fit(table, options, Resources::default()).unwrap()
}

fn predict(model: &Model, queries: &Frame) -> Vec<f64> {
    model.predict(queries).unwrap().values.numbers().unwrap().to_vec()
}

fn predict_at(model: &Model, x: f64) -> f64 {
    predict(model, &xy(&[x], &[0.0]))[0]
}

fn select(table: &Frame, rows: &[usize]) -> Frame {
    let column = |Column { name, cells }: &Column| match cells {
        Cells::Text(all) => texts(name, rows.iter().map(|&row| all.get(row).unwrap_or(""))),
        _ => numbers(name, rows.iter().map(|&row| cells.numbers().unwrap()[row])),
    };
    frame(table.columns().iter().map(column).collect::<Vec<_>>())
}

/// Few distinct values, so that ties and duplicates abound, with a category and some missing cells.
fn lumpy(random: &mut Rng, rows: usize, distinct: u32) -> Frame {
    let mut tenths =
        || -> Vec<f64> { (0..rows).map(|_| 0.1 * f64::from(random.u32(..distinct))).collect() };
    let (a, b) = (tenths(), tenths());
    frame([
        numbers("a", a),
        numbers("b", b.into_iter().map(|b| if random.u8(..20) == 0 { f64::NAN } else { 7.0 * b })),
        texts("c", (0..rows).map(|_| ["red", "green", ""][random.usize(..3)])),
        numbers("y", (0..rows).map(|_| random.f64())),
    ])
}

/// The rows that lack no cell. The others are filled in from a sample, which the rows' order can change.
fn complete(table: &Frame) -> Frame {
    let is_complete = |&row: &usize| {
        table.columns().iter().all(|column| Value::of(&column.cells, row) != Value::Missing)
    };
    select(table, &(0..table.row_count()).filter(is_complete).collect::<Vec<_>>())
}

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    for (at, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!((actual - expected).abs() <= tolerance, "at {at}: {actual}, not {expected}");
    }
}
