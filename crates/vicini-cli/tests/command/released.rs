//! Models that a release saved must give that release's predictions for complete queries. Never
//! regenerate these files.
//!
//! Beside each `NAME.vicini` are `NAME.csv`, some queries with their answers, and `NAME.json`, the
//! model's report.

use std::path::{Path, PathBuf};

use super::*;

const MISSING: [&str; 4] = ["", "NA", "-999", "-9999"];

fn released_models() -> Vec<PathBuf> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/format-1");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let models: Vec<_> = paths.filter(|path| path.extension().unwrap() == "vicini").collect();
    assert_eq!(models.len(), 12);
    models
}

/// Holds `model` to the files that lie beside `released`.
fn check(model: &Path, released: &Path) {
    let run = |words: &str, input: &str| {
        let mut command = command(words);
        command.arg(model).args((!input.is_empty()).then_some("-"));
        finish(command, input, 0).0
    };
    let answers = fs::read_to_string(released.with_extension("csv")).unwrap();
    let header = answers.lines().next().unwrap();
    let width = header.split(',').position(|name| name == "prediction").unwrap();
    let query = |line: &str| line.split(',').take(width).collect::<Vec<_>>().join(",") + "\n";
    let queries: String = answers.lines().map(query).collect();
    let extra = if header.ends_with("upper") { "--interval 0.8" } else { "--probabilities" };
    // The winner of a tied vote leads by the last bit of its probability.
    let found = run(&format!("predict {extra}"), &queries);
    let found = found.replace("0.5000000000000001", "0.5").replace("0.25000000000000006", "0.25");
    // Intervals, expected errors and importance are measured anew, and missing cells are imputed.
    let compared = |text: &str| -> Vec<String> {
        let cells = if header.ends_with("upper") { width + 1 } else { usize::MAX };
        let is_complete = |line: &&str| !line.split(',').any(|cell| MISSING.contains(&cell));
        let start = |line: &str| line.split(',').take(cells).collect::<Vec<_>>().join(",");
        text.lines().filter(is_complete).map(start).collect()
    };
    assert!(compared(&answers).len() > 1, "{released:?}");
    assert_eq!(compared(&found), compared(&answers), "{released:?}");

    let report = fs::read_to_string(released.with_extension("json")).unwrap();
    let found = parsed(&run("fit --json", ""));
    for (key, expected) in parsed(&report).as_object().unwrap() {
        if !["expected", "forward", "features", "importance"].contains(&key.as_str()) {
            assert_eq!(&found[key], expected, "{key} of {released:?}");
        }
    }
}

#[test]
fn released_models_give_their_answers() {
    for model in released_models() {
        check(&model, &model);
    }
}

#[test]
fn released_models_give_their_answers_once_saved_again() {
    let folder = tempdir().unwrap();
    let copy = folder.path().join("copy.vicini");
    for model in released_models() {
        let resources = vicini::table::Resources::default();
        vicini::table::Model::load(&model, resources).unwrap().save(&copy).unwrap();
        check(&copy, &model);
    }
}
