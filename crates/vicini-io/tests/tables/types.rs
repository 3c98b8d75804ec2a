//! The kinds of columns, gaps, and cells that read two ways.

use vicini_model::data::{DateOrder, Decimal};

use super::*;

#[test]
fn kinds_and_gaps() {
    let table = read(
        "n,ok,day,garage,region,city\n$1.50,YES,1 Mar 2024,None,NA,NA\n-,no,NA,Large,EU,Rome\n#N/A,?,2024-03-02 10:00,,APAC,Oslo\n",
    );
    assert_eq!(
        show(&table.frame),
        "n: 1.5 _ _ | ok: true false _ | day: 2024-03-01 _ 2024-03-02T10:00:00 | \
         garage: 'None' 'Large' _ | region: 'NA' 'EU' 'APAC' | city: _ 'Rome' 'Oslo'"
    );
}

#[test]
fn a_stray_word_is_an_error_only_in_a_used_column() {
    let text = "a,b\n1,10\n2,about 20\n3,30\n";
    assert_has(
        &refusal(text),
        &["line 3, column \"b\"", "\"about 20\" is not a number", "`number`", "`text`"],
    );
    assert_has(&refusal("a,b\n1,abc\n2,20\n3,30\n"), &["line 2, column \"b\""]);
    assert_has(&refusal("a,b\n1,10\n2,20\n3,inf\n"), &["line 4, column \"b\""]);
    let reader = Reader::from_stream(stream(text), &Options::default()).unwrap();
    let only_a = vicini_model::Options { ignore: vec!["b".into()], ..Default::default() };
    assert_eq!(show(&reader.read_for(&only_a).unwrap().table.frame), "a: 1 2 3");
    let options = spelt(ReadOptions { text: vec![" B".into()], ..Default::default() });
    assert_has(&show(&read_with(text, &options).unwrap().frame), &["b: '10' 'about 20' '30'"]);
}

#[test]
fn a_row_of_sums_with_no_label_is_skipped() {
    let rows = "a,b,c\n1,x,10\n2,y,20\n3,x,30\n4,y,40\n5,x,50.5\n";
    for sums in [",,150.5", "15,,150.5"] {
        let table = read(format!("{rows}{sums}\n"));
        assert_eq!(show(&table.frame), show(&read(rows).frame));
        assert_has(&notes(&table), &["line 7", "a total"]);
    }
    for data in ["6,,150.5", ",x,150.5", ",,150"] {
        assert_eq!(read(format!("{rows}{data}\n")).frame.row_count(), 6);
    }
}

#[test]
fn negative_nines_among_large_amounts_are_named() {
    let table = read("a\n-9999\n100000\n-9999\n900000\n-9999\n");
    assert_has(&notes(&table), &["`missing` to \"-9999\""]);
}

#[test]
fn ambiguous_numbers() {
    let text = "t;litres\n27;25.461\n28;30.100\n";
    assert_has(&refusal(text), &["line 2, column \"litres\"", "25.461", "`decimal`"]);
    let with = |decimal| {
        show(&read_with(text, &spelt(ReadOptions { decimal, ..Default::default() })).unwrap().frame)
    };
    assert_eq!(with(Some(Decimal::Comma)), "t: 27 28 | litres: 25461 30100");
    assert_eq!(with(Some(Decimal::Point)), "t: 27 28 | litres: 25.461 30.1");
    let table = read(text.replace("27", "27,3"));
    assert_eq!(show(&table.frame), "t: 27.3 28 | litres: 25461 30100");
    assert_has(&notes(&table), &["\"25.461\" is read as 25461", "`decimal` to \"point\""]);
    assert_eq!(show(&read("a;b\n1.234;1\n1.234,5;2\n").frame), "a: 1234 1234.5 | b: 1 2");
    assert_has(&refusal("a;b\n1,5;1\n2,5;2\n3.5;3\n"), &["line 4", "decimal mark"]);
    let table = read("a,b\n\"1,234\",1\n");
    assert_eq!(show(&table.frame), "a: 1234 | b: 1");
    assert_has(&notes(&table), &["`decimal` to \"comma\""]);
}

#[test]
fn ambiguous_dates() {
    let text = "day,n\n01/02/2024,1\n03/04/2024,2\n";
    assert_has(&refusal(text), &["line 2, column \"day\"", "`date_order`"]);
    let options =
        spelt(ReadOptions { date_order: Some(DateOrder::MonthFirst), ..Default::default() });
    assert_has(&show(&read_with(text, &options).unwrap().frame), &["2024-01-02 2024-03-04"]);
    assert_has(&show(&read(format!("{text}13/04/2024,3\n")).frame), &["2024-02-01 2024-04-03"]);
    assert_has(&refusal(format!("{text}13/04/2024,3\n04/13/2024,4\n")), &["line 5", "order"]);
}

#[test]
fn what_the_first_megabyte_leaves_open_is_settled_later() {
    let start = format!("day,late,n\n{}", "01/02/2024,,1\n".repeat(120_000));
    let table = read(format!("{start}01/13/2024,word,1.5\n"));
    let [day, late, _] = table.frame.columns() else { panic!() };
    assert_eq!(format_date(day.cells.numbers().unwrap()[0]), "2024-01-02");
    assert_eq!(late.cells.kind(), Kind::Text);
    assert_has(&refusal(format!("{start}01/13/2024,,oops\n")), &["line 120002, column \"n\""]);
}

#[test]
fn a_number_that_marks_missing_cells() {
    let text = "a;b\n1,5;-1\n-200;-1\n-200,0;-1\n-200;0\n9;1\n";
    assert_eq!(notes(&read(text)).lines().count(), 1);
    assert_has(&notes(&read(text)), &["in \"a\";", "`missing` to \"-200\""]);
    let table =
        read_with(text, &spelt(ReadOptions { missing: vec!["-200".into()], ..Default::default() }))
            .unwrap();
    assert_has(&show(&table.frame), &["a: 1.5 _ _ _ 9"]);
    assert_eq!(table.notes, []);
}

#[test]
fn a_unit_or_a_stray_past_the_first_megabyte_is_not_missed() {
    let start = format!("rent,area\n{}", "950 €,\"1,200 sq ft\"\n".repeat(80_000));
    let table = read(format!("{start}1.100 €,90 m²\n"));
    let last = |column: usize| table.frame.columns()[column].cells.numbers().unwrap()[80_000];
    assert!(last(0) == 1100.0 && last(1).is_nan());
    assert_has(&notes(&table), &["1 cell in another unit", "90 m²"]);
    let strays = format!("{start}{}", "950 €,ask\n".repeat(3));
    assert_has(&refusal(strays), &["line 80002", "\"ask\"", "3 such cells"]);
}
