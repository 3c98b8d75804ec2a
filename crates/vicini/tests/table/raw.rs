//! Raw columns: how they are read for a fit, and how the schema then reads queries.

use vicini::table::{Purpose, RawCell, RawColumn, RawFrame, ReadOptions, Table, Value};
use vicini::{CellFault, Error, Runtime, Setting};

use super::*;

fn cells<'a>(cells: &[&'a str]) -> Vec<RawCell<'a>> {
    cells.iter().copied().map(RawCell::Text).collect()
}

fn try_fit(x: RawColumn, y: RawColumn, reading: &ReadOptions) -> vicini::Result<Model> {
    let raw = RawFrame::from_iter([("x", x), ("y", y)]);
    let table = Table::read(&raw, &[0, 1], reading, &Runtime::default())?;
    let model = Model::fit_table(&table, &with_k(1), Resources::default())?;
    // Whatever the tests then see has been through the file.
    Model::from_bytes(&model.to_bytes()?, Resources::default())
}

fn fit_to(x: &[&str], reading: &ReadOptions) -> Model {
    let y = (0..x.len()).map(|row| RawCell::Number(row as f64 + 0.5)).collect();
    try_fit(RawColumn::Cells(cells(x)), RawColumn::Cells(y), reading).unwrap()
}

fn read(model: &Model, cell: RawCell) -> vicini::Result<Value> {
    let raw = RawFrame::from_iter([("X", RawColumn::Cells(vec![cell]))]);
    let (frame, _) = model.convert(&raw, Purpose::Predict, &ReadOptions::default())?;
    Ok(Value::of(&frame.columns()[0].cells, 0))
}

#[test]
fn a_query_is_read_as_its_training_column_was() {
    let read = |x: &[&str], cell| read(&fit_to(x, &ReadOptions::default()), RawCell::Text(cell));
    let number = |value| Ok(Value::Number(value));
    assert_eq!(read(&["120.000 €", "1.250.000 €"], "350.000 €"), number(350_000.0));
    assert_eq!(read(&["1,5", "30,25"], "25.461"), number(25.461));
    assert_eq!(read(&["1,5", "30,25"], "25,461"), number(25.461));
    assert_eq!(read(&["0.5", "9000"], "1,234"), number(1234.0));
    let fault = read(&["0,5", "9.000,5"], "2.125");
    assert!(
        matches!(fault, Err(Error::UnreadableCells(cells)) if cells[0].fault == CellFault::AmbiguousNumber)
    );
    assert_eq!(read(&["13/01/1970", "14/01/1970"], "02/01/1970"), Ok(Value::Date(86_400.0)));
    assert_eq!(read(&["NA", "EU"], "NA"), Ok(Value::Text("NA".into())));
    assert_eq!(read(&["north", "south"], "NA"), Ok(Value::Missing));
    assert_eq!(read(&["yes", "no"], "1"), Ok(Value::Boolean(true)));
}

#[test]
fn a_percentage_has_one_value_as_text_and_from_a_sheet() {
    for (x, expected) in [(["5%", "20%"], 7.0), (["5", "20"], 7.0), (["0.05", "0.2"], 0.07)] {
        let model = fit_to(&x, &ReadOptions::default());
        for cell in [RawCell::Text("7%"), RawCell::Percent(7.0)] {
            assert_eq!(read(&model, cell), Ok(Value::Number(expected)), "{x:?} {cell:?}");
        }
    }
}

#[test]
fn a_mark_for_missing_cells_holds_however_the_query_spells_it() {
    let reading = ReadOptions { missing: vec!["-999.9".into(), "-1".into()], ..Default::default() };
    let model = fit_to(&["1", "2", "90"], &reading);
    let single = RawCell::Number((-999.9_f32).into());
    for cell in [RawCell::Text("-999.90"), RawCell::Number(-999.9), single, RawCell::Integer(-1)] {
        assert_eq!(read(&model, cell), Ok(Value::Missing), "{cell:?}");
    }
    // It holds also for a frame that never was raw.
    assert_eq!(predict_at(&model, -999.9), predict_at(&model, f64::NAN));
}

#[test]
fn labels_come_back_as_given_and_yes_and_no_in_their_own_words() {
    let classes = |y| {
        let model = try_fit(RawColumn::Cells(cells(&["1", "2", "3"])), y, &ReadOptions::default());
        let classes = model.unwrap().classes().unwrap();
        (0..classes.len()).map(|class| Value::of(&classes, class)).collect::<Vec<_>>()
    };
    let texts =
        |texts: &[&str]| texts.iter().map(|&text| Value::Text(text.into())).collect::<Vec<_>>();
    assert_eq!(
        classes(RawColumn::Labels(cells(&["CoA", "COA", " NA"]))),
        texts(&[" NA", "COA", "CoA"])
    );
    assert_eq!(classes(RawColumn::Cells(cells(&["Yes", "NO", "Yes"]))), texts(&["NO", "Yes"]));
}

#[test]
fn an_error_names_its_row_and_the_setting_that_mends_it() {
    let dates = || RawColumn::Cells(cells(&["2024-01-05", "01/02/2024"]));
    let error = try_fit(dates(), dates(), &ReadOptions::default()).unwrap_err();
    let message = error.message();
    assert_eq!((message.row, message.hints[0].setting), (Some(1), Setting::DateOrder));
    assert!(error.to_string().contains("set `date_order` to \"dmy\""), "{error}");
}
