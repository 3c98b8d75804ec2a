//! Tables as people saved them. `VICINI_DATA` names a folder with `messy/truth.json` and
//! `listings/truth.json`, which give each file's row count, and the count and sum of some columns.

use std::path::PathBuf;

use serde_json::Value as Json;

use super::*;

/// Each file of a folder, with its truth.
fn files(folder: &str) -> Vec<(PathBuf, Json)> {
    let folder = PathBuf::from(std::env::var_os("VICINI_DATA").expect("VICINI_DATA")).join(folder);
    let truth: serde_json::Map<String, Json> =
        serde_json::from_slice(&std::fs::read(folder.join("truth.json")).unwrap()).unwrap();
    truth.into_iter().map(|(file, truth)| (folder.join(file), truth)).collect()
}

/// `column` is a name or a position.
fn assert_totals(frame: &Frame, column: &Json, count: &Json, sum: &Json) {
    let is_wanted =
        |(at, own): &(usize, &vicini_model::data::Column)| *column == *at || *column == own.name;
    let cells = &frame.columns().iter().enumerate().find(is_wanted).unwrap().1.cells;
    let values = || cells.numbers().unwrap().iter().filter(|value| !value.is_nan());
    assert_eq!(*count, values().count(), "{column}");
    assert!((values().sum::<f64>() - sum.as_f64().unwrap()).abs() < 1e-4, "{column}");
}

#[test]
#[ignore = "needs VICINI_DATA"]
fn messy_files_read_to_their_known_values() {
    for (path, truth) in files("messy") {
        let frame = Reader::open(&path, &Options::default()).unwrap().read().unwrap().table.frame;
        assert_eq!(truth["rows"], frame.row_count(), "{path:?}");
        assert_totals(&frame, &truth["target"], &truth["target_count"], &truth["target_sum"]);
    }
}

#[test]
#[ignore = "needs VICINI_DATA"]
fn listings_read_to_their_known_values() {
    for (path, truth) in files("listings") {
        let flags = truth["flags"].as_array().into_iter().flatten().filter_map(Json::as_str);
        let number = flags.filter(|&flag| flag != "--number").map(String::from).collect();
        let reader = Reader::open(&path, &spelt(ReadOptions { number, ..Default::default() }));
        let frame = reader.unwrap().inspect(&Default::default()).unwrap().table.frame;
        assert_eq!(truth["rows"], frame.row_count(), "{path:?}");
        for (name, totals) in truth["columns"].as_object().unwrap() {
            assert_totals(&frame, &name.as_str().into(), &totals[0], &totals[1]);
        }
    }
}
