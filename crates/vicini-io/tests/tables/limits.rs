//! Input past each limit is refused. Where the input is endless, so is any other outcome.

use std::io::{self, Read};

use rust_xlsxwriter::Workbook;
use vicini_io::Writer;
use vicini_model::data::Column;

use super::*;

fn endless_refusal(start: &'static str, byte: u8) -> String {
    let input = start.as_bytes().chain(io::repeat(byte));
    let table = Reader::from_stream(input, &Options::default()).and_then(|reader| reader.read());
    table.unwrap_err().to_string()
}

fn header(columns: usize, letter: char) -> String {
    Vec::from_iter((0..columns).map(|column| format!("{letter}{column}"))).join(",") + "\n"
}

fn parquet(cells: Cells) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.parquet");
    let mut writer = Writer::create(Some(&path), &[]).unwrap();
    writer.write_columns(&[Column { name: "a".into(), cells }]).unwrap();
    writer.finish().unwrap();
    std::fs::read(path).unwrap()
}

#[test]
fn columns() {
    assert_has(&refusal("1,".repeat(100_001)), &["100000 columns"]);
}

/// A pass over the names for each name would take hours.
#[test]
fn the_widest_table_is_matched_by_name() {
    let names: Vec<String> = (0..99_999).rev().map(|column| format!("X{}", column + 1)).collect();
    let training = header(100_000, 'X') + &"1,".repeat(99_999) + "2\n";
    let model = model_of(&training, &names.iter().map(String::as_str).collect::<Vec<_>>());
    let file = header(100_000, 'x') + &"1,".repeat(99_999) + "2\n";
    let frame = queries(file, &model).unwrap().next().unwrap().unwrap().frame;
    assert_eq!(frame.columns()[0].cells.numbers(), Some(&[2.0][..]));
}

#[test]
fn a_row_of_text() {
    assert_has(&endless_refusal("a,b\n1,", b'x'), &["16777216 bytes in one row"]);
    assert_has(&endless_refusal("a,b\n1,2\n3,\"", b'\n'), &["line 3 opens a quote"]);
    let one_too_many = format!("a,b\n1,{}\n2,y\n", "x".repeat((16 << 20) - 1));
    assert_has(&refusal(one_too_many), &["bytes in one row"]);
}

#[test]
fn a_cell_of_parquet() {
    let cell = "x".repeat((16 << 20) + 1);
    let file = parquet(Cells::Text([Some(&*cell)].into_iter().collect()));
    assert_has(&refusal(file), &["16777216 bytes in one cell"]);
}

#[test]
fn short_rows_under_a_wide_header() {
    let file = header(10_000, 'x') + &"1,2\n".repeat(6000);
    let options = Options { header: Some(true), ..Options::default() };
    assert_has(&read_with(file, &options).unwrap_err().to_string(), &["short rows"]);

    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write_row(0, 0, header(10_000, 'x').split(',')).unwrap();
    (1..6000).for_each(|row| _ = sheet.write_row(row, 0, [1, 2]).unwrap());
    assert_has(&refusal(book.save_to_buffer().unwrap()), &["cells in one sheet"]);
}

#[test]
fn a_workbook_by_its_declared_size() {
    let mut book = Workbook::new();
    book.add_worksheet().write(0, 0, 1).unwrap();
    let mut bytes = book.save_to_buffer().unwrap();
    let entry = bytes.windows(4).position(|start| start == b"PK\x01\x02").unwrap();
    bytes[entry + 24..][..4].copy_from_slice(&((1_u32 << 30) + 1).to_le_bytes());
    assert_has(&refusal(bytes), &["bytes in the unpacked workbook"]);
}

#[test]
fn parquet_by_its_declared_rows() {
    let bytes = parquet(Cells::Number(vec![1.5; 37]));
    // The footer holds the count three times, each as a field's tag and a zigzag varint.
    let (count, huge) = ([0x16, 74], [0x16, 0x80, 0x80, 0x80, 0x80, 0x10]);
    let last = bytes.windows(2).rposition(|field| field == count).unwrap();
    let mut bytes = [&bytes[..last], &huge, &bytes[last + 2..]].concat();
    let footer_length = bytes.len() - 8;
    bytes[footer_length] += 4;
    assert_has(&refusal(bytes), &["2000000000 cells"]);
}
