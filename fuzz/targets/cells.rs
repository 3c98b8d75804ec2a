//! Cells and dates. The first byte picks the flags, and the rest is read as cells, one to a line,
//! and then as a whole file.

#![no_main]

use std::io::Cursor;

use vicini::io::{Options, Reader};
use vicini::table::{
    DateOrder, Decimal, Format, Model, Purpose, RawCell, RawColumn, RawFrame, Table,
};
use vicini::{Cells, Kind};
use vicini_fuzz::resources;
use vicini_model::data::cell::{NaValues, format_date};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [flags, bytes @ ..] = bytes else { return };
    let choice = |place: u8| usize::from(flags / place % 3);
    let header = [None, Some(true), Some(false)][choice(9)];
    let mut options = Options { header, runtime: resources().runtime, ..Options::default() };
    options.cells.decimal = [None, Some(Decimal::Point), Some(Decimal::Comma)][choice(1)];
    options.cells.date_order =
        [None, Some(DateOrder::DayFirst), Some(DateOrder::MonthFirst)][choice(3)];
    options.cells.number.extend((choice(27) == 1).then(|| "x".into()));
    let text = String::from_utf8_lossy(bytes);
    text.lines().take(4).for_each(|cell| check_cell(cell, &options));
    check_column(text.lines().map(RawCell::Text).collect(), &options);
    options.cells.number.clear();
    let reader = Reader::from_stream(Cursor::new(bytes.to_vec()), &options);
    if let Some(file) = shown(reader.and_then(Reader::read)) {
        assert!(file.table.notes.iter().all(|note| !note.to_string().is_empty()));
    }
});

/// Making a message can panic too.
fn shown<T>(result: Result<T, impl ToString>) -> Option<T> {
    result.inspect_err(|error| assert!(!error.to_string().is_empty())).ok()
}

/// No value is infinite, and a date that is written reads back.
fn check_cell(cell: &str, options: &Options) {
    let read =
        |cell: &str, format: &Format| format.parse(RawCell::Text(cell), &NaValues::default()).ok();
    let number = Format::Number {
        decimal: options.cells.decimal,
        unit: None,
        has_multipliers: false,
        percent: None,
    };
    let duration = Format::Duration { is_minutes_first: false };
    for format in [number, duration, Format::of(Kind::Boolean)] {
        assert!(!read(cell, &format).is_some_and(f64::is_infinite));
    }
    let date = &Format::Date { order: options.cells.date_order };
    // The years 1000 to 9999, which an offset can leave.
    let years = -30_610_224_000.0..253_402_300_799.0;
    if let Some(seconds) = read(cell, date).filter(|seconds| years.contains(seconds)) {
        assert!((read(&format_date(seconds), date).unwrap() - seconds).abs() < 1e-3);
    }
}

/// A training column's cells mean the same when they come back as queries.
fn check_column(cells: Vec<RawCell<'_>>, options: &Options) {
    let y = RawColumn::Typed(Kind::Number, vec![0.5; cells.len()].into());
    let raw = RawFrame::from_iter([("x", RawColumn::Cells(cells)), ("y", y)]);
    let Some(table) = shown(Table::read(&raw, &[0, 1], &options.cells, &options.runtime)) else {
        return;
    };
    let (target, features) = ("y".into(), Some(vec!["x".into()]));
    let fit = vicini::table::Options { target, features, k: Some(1), ..Default::default() };
    let Some(model) = shown(Model::fit_table(&table, &fit, resources())) else { return };
    // Cells in a second unit are missing in a training column, but an error in a query.
    if !table.doubts.is_empty() {
        return;
    }
    let (asked, _) = model.convert(&raw, Purpose::Predict, &options.cells).unwrap();
    let bits = |cells: &Cells| match cells {
        Cells::Text(texts) => texts.codes().iter().map(|&code| code.into()).collect::<Vec<u64>>(),
        _ => cells.numbers().unwrap_or_default().iter().map(|value| value.to_bits()).collect(),
    };
    assert_eq!(bits(&table.frame.columns()[0].cells), bits(&asked.columns()[0].cells));
}
