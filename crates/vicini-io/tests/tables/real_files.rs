//! Tables as people saved them. `VICINI_DATA` names a folder with `messy/truth.json`, which gives
//! each file's row count, and the count and sum of one column.

use std::path::PathBuf;

use vicini_core::CellFault;
use vicini_core::Error::UnreadableCell;
use vicini_io::Error;
use vicini_model::data::Decimal;

use super::*;

#[test]
#[ignore = "needs VICINI_DATA"]
fn messy_files_read_to_their_known_values() {
    let folder = PathBuf::from(std::env::var_os("VICINI_DATA").expect("VICINI_DATA")).join("messy");
    let truth: serde_json::Value =
        serde_json::from_slice(&std::fs::read(folder.join("truth.json")).unwrap()).unwrap();
    for (file, truth) in truth.as_object().unwrap() {
        let open = |decimal| {
            Reader::open(folder.join(file), &spelt(ReadOptions { decimal, ..Default::default() }))?
                .read()
        };
        let table = match open(None) {
            Err(Error::Model {
                error: UnreadableCell { fault: CellFault::AmbiguousNumber, .. },
                ..
            }) if file.starts_with("beer") => open(Some(Decimal::Comma)),
            table => table,
        };
        let frame = table.unwrap_or_else(|error| panic!("{file}: {error}")).table.frame;
        let column = match truth["target"].as_u64() {
            Some(position) => &frame.columns()[position as usize],
            None => frame.columns().iter().find(|column| truth["target"] == column.name).unwrap(),
        };
        let values = || column.cells.numbers().unwrap().iter().filter(|value| !value.is_nan());
        assert_eq!(truth["rows"], frame.row_count(), "{file}");
        assert_eq!(truth["target_count"], values().count(), "{file}");
        assert!(
            (values().sum::<f64>() - truth["target_sum"].as_f64().unwrap()).abs() < 1e-4,
            "{file}"
        );
    }
}
