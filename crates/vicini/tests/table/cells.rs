//! Cells as people write them: what a column is read as, and what is said of it.

use vicini::table::{Purpose, RawCell, RawColumn, RawFrame, ReadOptions, Table, Task};
use vicini::{Error, Runtime};

use super::*;

/// The column `x` of these cells, which `|` divides, and a column `y` of numbers.
fn raw(cells: &str) -> RawFrame<'_> {
    let x: Vec<RawCell> = cells.split('|').map(RawCell::Text).collect();
    let y = (0..x.len()).map(|row| RawCell::Number((row as f64).sqrt())).collect();
    RawFrame::from_iter([("x", RawColumn::Cells(x)), ("y", RawColumn::Cells(y))])
}

fn forced() -> ReadOptions {
    ReadOptions { number: vec!["X".into()], ..ReadOptions::default() }
}

fn read_with(cells: &str, options: &ReadOptions) -> vicini::Result<Table> {
    Table::read(&raw(cells), &[0, 1], options, &Runtime::default())
}

#[track_caller]
fn read(cells: &str) -> Table {
    read_with(cells, &ReadOptions::default()).unwrap_or_else(|error| panic!("{cells}: {error}"))
}

/// The cells of `x` as a file would hold them.
fn shown(frame: &Frame) -> String {
    let cells = &frame.columns()[0].cells;
    (0..cells.len()).map(|row| RawCell::of(cells, row).text()).collect::<Vec<_>>().join("|")
}

fn model_of(table: &Table, target: &str, task: Option<Task>) -> vicini::Result<Model> {
    let features = Some(vec![if target == "x" { "y" } else { "x" }.into()]);
    let options = Options { target: target.into(), features, task, ..with_k(1) };
    Model::from_bytes(
        &Model::fit_table(table, &options, Resources::default())?.to_bytes()?,
        Resources::default(),
    )
}

#[track_caller]
fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{text:?} lacks one of {parts:?}");
}

#[test]
fn numbers_keep_their_value_and_their_unit_with_a_note() {
    for (cells, values, unit) in [
        ("€ 9 800,-|€ 210.990,-", "9800|210990", Some("€")),
        ("950 €|1.100 €|1.255 €", "950|1100|1255", Some("€")),
        ("950|1.100", "950|1100", None),
        ("R$ 120.000|R$ 165.500|R$ 210.990", "120000|165500|210990", Some("R$")),
        ("Rs. 120,000|Rs. 123,000", "120000|123000", Some("Rs.")),
        ("CHF 950|CHF 1200|CHF 2400", "950|1200|2400", Some("CHF")),
        ("8GB|16 gb", "8|16", Some("GB")),
        ("1 stop|2 stops", "1|2", Some("stop")),
        ("1 pokój|2 pokoje|5 pokoi", "1|2|5", Some("pokój")),
        ("築5年|築6年", "5|6", Some("築 年")),
        ("141 kW (191 PS)|85 kW (116 PS)", "141|85", Some("kW")),
        ("７６㎡|８０㎡", "76|80", Some("m2")),
        ("500+|10,000+", "500|10000", Some("+")),
        ("45,000 kms|40 kms|9000", "45000|40|9000", Some("kms")),
        ("$3,610/mo|$900/mo", "3610|900", Some("$/mo")),
        ("$361K|$1.2M|$950", "361000|1200000|950", Some("$")),
        ("950k|1.2m", "950000|1200000", None),
        ("1.2m|35m", "1.2|35", Some("m")),
        ("8.61 Lakh|1.2 Crore|95,000", "861000|12000000|95000", None),
        ("5.3万円|12万円", "53000|120000", Some("円")),
        ("90 min|120 min", "90|120", Some("min")),
        ("1h 25m|2h|45m", "5100|7200|2700", Some("seconds")),
        ("06:15|18:00|6:15:30", "22500|64800|22530", Some("seconds")),
        ("9:30 AM|1:00 PM", "34200|46800", Some("seconds")),
        ("12:30|1:02:03", "750|3723", Some("seconds")),
    ] {
        let table = read(cells);
        assert_eq!((&*shown(&table.frame), table.schema.fields[0].format.unit()), (values, unit));
        assert_has(notes(&table.notes), &["\"x\"", "is read as", "set `"]);
        let model = model_of(&table, "y", None).unwrap();
        let (again, _) =
            model.convert(&raw(cells), Purpose::Predict, &ReadOptions::default()).unwrap();
        assert_eq!(shown(&again), values);
    }
}

#[test]
fn what_only_looks_like_a_quantity_stays_as_it_is() {
    for cells in [
        "Store 1|Store 2|Store 30",
        "A3|A4|A6",
        "Bus 5|Bus 12|Bus 140|Bus 38",
        "0.25|40%|0.5|0.1",
        "$821K|450|$300K|620",
        "1.85m|1.70m|1.62M",
        "5 mW|20 MW|7 mW|9 MW",
        "6m|18m|2y|3y",
        "1|1½|2|2½|3½|4½|5½",
        "SKU 10023|SKU 48211|SKU 77109",
        "P001|P020|P500",
        "3 Main St|5 Main St|7 Oak Rd",
        "1920x1080|1366x768",
        "<5|>10|<5",
        "1001.jpg|1002.jpg",
        "01001|90210|00501",
        "9007199254740993|9007199254740995",
        "2.2.11|2.0.1|3.1.10",
        "1 stop|non-stop|1 stop|2 stops|1 stop|1 stop|1 stop|1 stop|1 stop",
        "[1, 2]|[3]",
    ] {
        let frame = read(cells).frame;
        assert_eq!((frame.columns()[0].cells.kind(), &*shown(&frame)), (vicini::Kind::Text, cells));
    }
    for (cells, values) in
        [("01|02|12", "1|2|12"), ("0630|1415", "630|1415"), ("1.250|2.500|0", "1.25|2.5|0")]
    {
        assert_eq!(shown(&read(cells).frame), values);
    }
    let bearings = (1..36).map(|tens| format!("{tens:02}0")).collect::<Vec<_>>().join("|");
    assert!(shown(&read(&bearings).frame).starts_with("10|20|30"));
    assert_eq!(shown(&read("1|#SPILL!|#WERT!|#name?").frame), "1|||");
    assert_has(notes(&read("0.25|40%|0.5|0.1").notes), &["mixes plain numbers", "\"40%\""]);
    assert_has(notes(&read("01001|90210").notes), &["codes such as \"01001\"", "`number`"]);
    assert_has(notes(&read("1.2kg|2kg|800g|900g").notes), &["mixes units", "\"800g\""]);
}

#[test]
fn partial_dates_keep_their_order_and_a_doubtful_one_is_noted() {
    for (cells, values, is_noted) in [
        ("12/2023|05/2024", "2023-12-01|2024-05-01", false),
        ("12.2023|05.2024", "2023-12-01|2024-05-01", false),
        ("3 May 2024|16 May 2024", "2024-05-03|2024-05-16", false),
        ("04/2024|05/2024", "2024-04-01|2024-05-01", false),
        ("2023Q4|2024Q2", "2023-10-01|2024-04-01", false),
        ("Dec-23|May-24", "2023-12-01|2024-05-01", true),
        ("2.2.11|3.1.10", "2011-02-02|2010-01-03", true),
        ("02.02.11|13.01.10", "2011-02-02|2010-01-13", false),
    ] {
        let table = read(cells);
        assert_eq!(
            (&*shown(&table.frame), notes(&table.notes).contains("`text`")),
            (values, is_noted)
        );
    }
}

#[test]
fn dates_that_start_with_a_short_year_keep_their_order() {
    let table = read("24-09-02|23-08-10|22-01-30");
    assert_eq!(shown(&table.frame), "2024-09-02|2023-08-10|2022-01-30");
    assert_has(notes(&table.notes), &["\"24-09-02\" is read as 2024-09-02", "`date_order`"]);
    let model = model_of(&table, "y", None).unwrap();
    let (query, _) =
        model.convert(&raw("25-01-13"), Purpose::Predict, &ReadOptions::default()).unwrap();
    assert_eq!(shown(&query), "2025-01-13");
    assert_eq!(shown(&read("31-01-05|28-02-21").frame), "2005-01-31|2021-02-28");
    let typed =
        RawFrame::from_iter([("x", RawColumn::Typed(vicini::Kind::Date, vec![0.0].into()))]);
    assert_eq!(
        Table::read(&typed, &[0], &ReadOptions::default(), &Runtime::default()).unwrap().notes,
        []
    );
}

#[test]
fn where_two_readings_remain_both_are_named() {
    for cells in ["$3.459|$3.519", "1.250 kg|2.375 kg", "120.000 km|35.500 km"] {
        let error = read_with(cells, &ReadOptions::default()).unwrap_err();
        assert_has(error, &["\"point\"", "\"comma\""]);
    }
}

#[test]
fn strays_get_one_message_and_an_option_settles_them() {
    let cells = "40|60 - 64|41|ask|42|ask|43|44";
    let error = read_with(cells, &ReadOptions::default()).unwrap_err();
    assert_has(error, &["row 1", "\"60 - 64\"", "3 such cells", "\"ask\"", "`number` to \"x\""]);
    let table = read_with(cells, &forced()).unwrap();
    assert_eq!(shown(&table.frame), "40||41||42||43|44");
    assert_has(notes(&table.notes), &["3 cells", "\"ask\""]);
    let model = model_of(&table, "y", None).unwrap();
    let (queries, said) =
        model.convert(&raw("n/k|7|n/k"), Purpose::Predict, &ReadOptions::default()).unwrap();
    assert_eq!(shown(&queries), "|7|");
    assert_has(notes(&said), &["2 cells", "\"n/k\""]);
    assert_eq!(shown(&read_with("Store 1|Store 2", &forced()).unwrap().frame), "1|2");
}

#[test]
fn a_query_is_in_its_training_unit_or_is_refused() {
    let ask = |training: &str, options: &ReadOptions, cells| {
        let model = model_of(&read_with(training, options).unwrap(), "y", None).unwrap();
        model.convert(&raw(cells), Purpose::Predict, options).map(|(frame, _)| shown(&frame))
    };
    let usual = &ReadOptions::default();
    assert_eq!(ask("10 km|20 km", usual, "15 KM|16|1.5k km").unwrap(), "15|16|1500");
    assert_eq!(ask("640 €|950 €", usual, "1.100 €").unwrap(), "1100");
    assert_eq!(ask("01001|90210", usual, "1001|1001.0|01001").unwrap(), "01001|01001|01001");
    assert_eq!(ask("118.000 €|1.250.000 €", usual, "350,000 €").unwrap(), "350000");
    assert_eq!(ask("10|20", usual, "$15").unwrap(), "15");
    for options in [usual, &forced()] {
        assert_has(ask("10 km|20 km", options, "15 miles").unwrap_err(), &["15 miles", "\"km\""]);
        assert_has(ask("10 km|20 km", options, "500 m").unwrap_err(), &["500 m", "\"km\""]);
        assert_has(ask("$10|$20", options, "€15").unwrap_err(), &["€15", "\"$\""]);
    }
    assert!(ask("10|20", usual, "$15|€15").is_err() && ask("6:15|7:30", usual, "7").is_err());
}

#[test]
fn mixed_units_are_never_averaged() {
    let few = read("₹120|₹165|$2|₹210|₹255");
    assert_eq!(shown(&few.frame), "120|165||210|255");
    assert_has(notes(&few.notes), &["1 cell in another unit", "\"$2\""]);
    assert!(model_of(&few, "y", None).is_ok());
    let many = read("₹120|$1|₹165|$2|₹210|$3|₹255|$4|₹120|$1");
    for table in [few, many] {
        assert_has(model_of(&table, "x", None).unwrap_err(), &["\"$2\"", "\"₹\"", "`number`"]);
    }
}

#[test]
fn a_target_that_could_only_give_a_senseless_model_is_refused() {
    let column = |cell: fn(usize) -> String| (0..200).map(cell).collect::<Vec<_>>().join("|");
    let prices =
        column(|row| if row % 7 == 0 { "on request".into() } else { (row % 30).to_string() });
    let table = read(&prices);
    for task in [None, Some(Task::Regress)] {
        assert_has(
            model_of(&table, "x", task).unwrap_err(),
            &["\"on request\"", "29 such", "`number`"],
        );
    }
    assert_eq!(model_of(&table, "x", Some(Task::Classify)).unwrap().task(), Task::Classify);
    assert_eq!(
        model_of(&read_with(&prices, &forced()).unwrap(), "x", None).unwrap().row_count(),
        171
    );

    let names = read(&column(|row| format!("name {}", row % 190)));
    assert!(matches!(model_of(&names, "x", None), Err(Error::TooManyClasses { classes: 190, .. })));
    assert!(model_of(&names, "x", Some(Task::Classify)).is_ok());
    let padded = read(&column(|row| format!("{:05}", 1000 + 7 * (row % 30))));
    assert_has(model_of(&padded, "x", None).unwrap_err(), &["\"01000\"", "`number`", "`task`"]);
    let grades = read(&column(|row| ["1", "2", "other"][row % 3].into()));
    assert_eq!(model_of(&grades, "x", None).unwrap().task(), Task::Classify);
}
