//! Writing each format, and reading Parquet and xlsx back.

use std::fs;

use tempfile::tempdir;
use vicini_io::{Error, Place, Writer};
use vicini_model::data::Column;

use super::*;

const QUERIES: &str = "zip; Size ;note;n\n007; 1,50 ;=1+1;9\n120;n/a;\"a \"\"b\"\", c\";8\n";

fn numbers(name: &str, values: Vec<f64>) -> Column {
    Column { name: name.into(), cells: Cells::Number(values) }
}

/// The queries with a column called `n` added, as a file with this extension.
fn give_back(table: impl AsRef<[u8]>, extension: &str) -> Result<Vec<u8>> {
    let folder = tempdir()?;
    let path = folder.path().join(format!("out.{extension}"));
    let mut writer = Writer::create(Some(&path), &[])?;
    for batch in queries(table, &model_of("y,size\n1,2\n", &["size"]))? {
        let batch = batch?;
        writer.write(&batch, &[numbers("n", vec![0.1 + 0.2; batch.frame.row_count()])])?;
    }
    writer.finish()?;
    Ok(fs::read(path)?)
}

fn give_back_text(queries: impl AsRef<[u8]>, extension: &str) -> String {
    String::from_utf8(give_back(queries, extension).unwrap()).unwrap()
}

#[test]
fn text_formats_give_cells_back_as_typed() {
    assert_eq!(
        give_back_text(QUERIES, "CSV"),
        "zip, Size ,note,n,n_2\n007,\" 1,50 \",=1+1,9,0.30000000000000004\n\
         120,n/a,\"a \"\"b\"\", c\",8,0.30000000000000004\n"
    );
    assert_eq!(
        give_back_text("size,b\r\n1.50,\r\n", "tsv"),
        "size\tb\tn\n1.50\t\t0.30000000000000004\n"
    );
    assert_eq!(give_back_text("size,b,\n1e0,x,\n", "csv"), "size,b,n\n1e0,x,0.30000000000000004\n");
    assert_eq!(give_back_text("size,b\n", "csv"), "size,b,n\n");
}

#[test]
fn typed_formats_hold_numbers_as_numbers() {
    let expected = r#"{"zip":"007"," Size ":1.5,"note":"=1+1","n":9,"n_2":0.30000000000000004}"#;
    assert_eq!(give_back_text(QUERIES, "jsonl").lines().next(), Some(expected));
    for extension in ["parquet", "xlsx"] {
        let again = give_back_text(give_back(QUERIES, extension).unwrap(), "jsonl");
        assert_has(
            &again,
            &[expected.trim_end_matches('}'), r#"" Size ":null,"note":"a \"b\", c""#],
        );
        assert_eq!(read(give_back("size,b\n", extension).unwrap()).frame.row_count(), 0);
    }
}

#[test]
fn a_frame_survives_each_format() {
    let table = read(
        "n,ok,day,text\n25.461,yes,2024-03-01,é\n,,,x\n-1e300,no,1899-12-31 23:59:58,\n0.5,no,2024-03-01T10:00:00.5,y\n",
    );
    let folder = tempdir().unwrap();
    for name in ["t.csv", "t.tsv", "t.parquet", "t.xlsx"] {
        let path = folder.path().join(name);
        let mut writer = Writer::create(Some(&path), &[]).unwrap();
        writer.write_columns(table.frame.columns()).unwrap();
        writer.finish().unwrap();
        let again = Reader::open(&path, &Options::default()).unwrap().read().unwrap().table;
        assert_eq!(show(&again.frame), show(&table.frame), "{name}");
    }
}

#[test]
fn long_parquet_streams_and_refuses_a_change_of_type() {
    let rows: String = (0..200_000).map(|row| format!("{row},{row}.5\n")).collect();
    let parquet = give_back(format!("size,b\n{rows}"), "parquet").unwrap();
    let text = give_back_text(&parquet, "csv");
    assert!(text.lines().skip(1).zip(rows.lines()).all(|(line, row)| line.starts_with(row)));
    assert_eq!(text.lines().count(), 200_001);
    let error = give_back(format!("size,b\n{rows}1,word\n"), "parquet").unwrap_err();
    assert_has(&error.to_string(), &["\"word\"", "`text` to \"b\""]);
}

#[test]
fn damaged_files_are_refused() {
    for extension in ["parquet", "xlsx"] {
        let bytes = give_back(QUERIES, extension).unwrap();
        for len in (8..bytes.len()).step_by(97) {
            assert_has(&refusal(&bytes[..len]), &["damaged"]);
        }
    }
}

#[test]
fn a_workbook_with_notes_and_a_title() {
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().set_name("Notes").unwrap().write(0, 0, "Read me").unwrap();
    let sheet = book.add_worksheet().set_name("Data").unwrap();
    sheet.write(0, 1, "Title").unwrap().write_row(2, 1, ["a", "b"]).unwrap();
    sheet.write(3, 1, 25.461).unwrap().write(3, 2, "1,5").unwrap();
    let bytes = book.save_to_buffer().unwrap();
    let table = read(&bytes);
    assert_eq!(
        (show(&table.frame).as_str(), place_of(&bytes, &Options::default(), 0)),
        ("a: 25.461 | b: 1.5", Place::Row(4))
    );
    assert_has(&notes(&table), &["\"Data\"", "`sheet`"]);
    let sheet =
        |name: &str| read_with(&bytes, &Options { sheet: Some(name.into()), ..Options::default() });
    assert_eq!(sheet("1").unwrap().schema.names, ["Read me"]);
    assert_has(&sheet("x").unwrap_err().to_string(), &["\"Notes\", \"Data\""]);
}

#[test]
fn a_failed_write_leaves_the_old_file() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("out.xlsx");
    fs::write(&path, "old").unwrap();
    let mut writer = Writer::create(Some(&path), &[]).unwrap();
    let error = writer.write_columns(&[numbers("n", vec![0.0; 1 << 20])]).unwrap_err();
    assert_has(&error.to_string(), &["1,048,575 rows"]);
    drop(writer);
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn an_input_is_never_the_output() {
    let folder = tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::write(path("in.csv"), "a\n1\n").unwrap();
    fs::create_dir(path("sub")).unwrap();
    fs::hard_link(path("in.csv"), path("hard.csv")).unwrap();
    let refused = |name| {
        matches!(Writer::create(Some(&path(name)), &[&path("in.csv")]), Err(Error::OutputIsInput))
    };
    assert!(
        refused("in.csv") && refused("sub/../in.csv") && refused("hard.csv") && !refused("new.csv")
    );
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(path("in.csv"), path("soft.csv")).unwrap();
        assert!(refused("soft.csv"));
    }
}
