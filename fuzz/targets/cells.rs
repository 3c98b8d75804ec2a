//! Cells and dates. The first byte picks the flags, and the rest is read as cells, one to a line,
//! and then as a whole file.

#![no_main]

use std::io::Cursor;

use vicini::{Cells, Kind, Texts};
use vicini_table::{Conventions, DateOrder, Decimal, Options, Reader, Result};
use vicini_table::{convert, format_date, infer, parse_cell};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [flags, bytes @ ..] = bytes else { return };
    let choice = |place: u8| usize::from(flags / place % 3);
    let options = Options {
        decimal: [None, Some(Decimal::Point), Some(Decimal::Comma)][choice(1)],
        date_order: [None, Some(DateOrder::DayFirst), Some(DateOrder::MonthFirst)][choice(3)],
        header: [None, Some(true), Some(false)][choice(9)],
        threads: 1,
        ..Options::default()
    };
    let text = String::from_utf8_lossy(bytes);
    text.lines().take(4).for_each(|cell| check_cell(cell, &options));
    check_column(&text.lines().map(Some).collect(), &options);
    let reader = Reader::from_stream(Cursor::new(bytes.to_vec()), &options);
    if let Some(table) = shown(reader.and_then(|reader| reader.read(|_| true))) {
        assert!(table.notes.iter().all(|note| !note.to_string().is_empty()));
    }
});

/// Making a message can panic too.
fn shown<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| assert!(!error.to_string().is_empty())).ok()
}

/// No value is infinite, and a date that is written reads back.
fn check_cell(cell: &str, options: &Options) {
    let read =
        |cell: &str, kind| Some(shown(parse_cell("x", cell, kind, options, None))?.numbers()?[0]);
    for kind in [Kind::Number, Kind::Boolean, Kind::Text] {
        assert!(!read(cell, kind).is_some_and(f64::is_infinite));
    }
    // The years 1000 to 9999, which an offset can leave.
    let years = -30_610_224_000.0..253_402_300_799.0;
    if let Some(seconds) = read(cell, Kind::Date).filter(|seconds| years.contains(seconds)) {
        assert!((read(&format_date(seconds), Kind::Date).unwrap() - seconds).abs() < 1e-3);
    }
}

/// A training column's cells mean the same when they come back as queries.
fn check_column(texts: &Texts, options: &Options) {
    let mut conventions = Conventions::default();
    let Some(trained) = shown(infer("x", texts, options, &mut conventions, &mut Vec::new())) else {
        return;
    };
    let asked = convert("x", texts, trained.kind(), options, Some(&conventions)).unwrap();
    let bits = |cells: &Cells| match cells {
        Cells::Text(texts) => texts.codes().iter().map(|&code| code.into()).collect::<Vec<u64>>(),
        _ => cells.numbers().unwrap().iter().map(|value| value.to_bits()).collect(),
    };
    assert_eq!(bits(&trained), bits(&asked));
}
