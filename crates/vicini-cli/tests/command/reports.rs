//! What `fit`, `evaluate` and `explain` say.

use super::*;

#[test]
fn fit_reports_the_error_ahead_and_the_curve() {
    let report = parsed(&output("fit homes.csv --target price --curve --json", ""));
    let rmse = |entry: &Value| entry["rmse"].as_f64().unwrap();
    assert!(rmse(&report["expected"]) < 0.4 * rmse(&report["expected"]["baseline"]));
    assert_eq!(report["forward"]["validation"], "forward in time by sold");
    assert!(report["curve"]["triangular"].as_array().unwrap().len() >= 50);
    assert_eq!(report["importance"].as_object().unwrap().len(), 7);
}

#[test]
fn evaluate_shows_training_error_beside_leave_one_out() {
    let report = parsed(&output("evaluate worked.csv --target y -k 1 --scale none --json", ""));
    // Each row's nearest other is 10, 10, 15, 10, 10 and, by a tie, 0 away in y.
    assert!((report["mse"].as_f64().unwrap() - 625.0 / 6.0).abs() < 1e-9);
    assert_eq!((&report["training"]["mse"], &report["baseline"]["r2"]), (&json!(0.0), &json!(0.0)));
    let report = parsed(&output(
        "evaluate worked.csv - --target y -k 1 --json",
        "y,b,a\n13,1,1\n,1,1\n16,1,2\n",
    ));
    assert_eq!((&report["rows"], &report["mae"]), (&json!(2), &json!(3.5)));
}

#[test]
fn classes_get_a_confusion_matrix_and_stay_text_in_plots() {
    let folder = tempdir().unwrap();
    let table = "x,<b>\n1,<i>\n2,<i>\n4,z\n8,z\n9,z\n";
    let report = parsed(
        &finish(inside(&folder, "evaluate - --target <b> -k 1 --json --plot c.svg"), table, 0).0,
    );
    assert_eq!(report["accuracy"], 0.8);
    assert_eq!(report["confusion"], json!({"classes": ["<i>", "z"], "matrix": [[2, 0], [1, 2]]}));
    let svg = fs::read_to_string(folder.path().join("c.svg")).unwrap();
    assert!(
        svg.contains("&lt;b&gt;") && svg.contains("&lt;i&gt;") && !svg.contains("<i>"),
        "{svg}"
    );
}

#[test]
fn explain_shows_the_worked_example() {
    let expected = "\
Predicted y: 21.6667
Distance comes from: a 62%, b 38%

row    distance  weight   y  weight x y  a  b
query                                    2  2
1        1.0000  0.3333  20     6.66667  2  1
0        1.4142  0.3333  10     3.33333  1  1
2        2.2361  0.3333  35     11.6667  4  1
total            1.0000         21.6667
";
    assert_eq!(output("explain worked.csv --target y -k 3 --scale none --at 2,2", ""), expected);
    assert!(
        output("explain worked.csv --target y -k 3 --at 2,200", "")
            .contains("Warning: this query is far")
    );
}

#[test]
fn completions_know_the_flags() {
    assert!(output("completions bash", "").contains("--interval"));
}

/// Some of these make the Parquet library panic.
#[test]
fn a_corrupt_parquet_file_gets_one_message() {
    let folder = tempdir().unwrap();
    let gappy =
        |row: usize| if row.is_multiple_of(4) { String::new() } else { (row % 5).to_string() };
    let rows = (0..40).map(|row| format!("{},{},t{}\n", row % 3, gappy(row), row % 3));
    let command = inside(&folder, "predict EXAMPLES/worked.csv - --target y -k 1 -o a.parquet");
    finish(command, &format!("a,b,c\n{}", rows.collect::<String>()), 0);
    let bytes = fs::read(folder.path().join("a.parquet")).unwrap();
    let mut undecodable = 0;
    for at in 100..220 {
        let mut corrupt = bytes.clone();
        corrupt[at] ^= 0x0e;
        fs::write(folder.path().join("b.parquet"), corrupt).unwrap();
        let done = inside(&folder, "info b.parquet").output().unwrap();
        let message = String::from_utf8(done.stderr).unwrap();
        assert!(
            matches!(done.status.code(), Some(0 | 1)) && !message.contains("panicked"),
            "{message}"
        );
        undecodable += usize::from(message.contains("could not be decoded"));
    }
    assert!(undecodable > 0);
}

#[test]
fn info_shows_a_table_that_has_doubts() {
    let table = "area,day,price\n40 m²,01/02/2024,$1\nask,03/04/2024,$2\n".to_owned()
        + &(50..60).map(|area| format!("{area} m²,,$3\n")).collect::<String>();
    let (out, said) = finish(command("info - --json"), &table, 0);
    let json = parsed(&out);
    let area =
        json!({"name": "area", "type": "number", "missing": 1, "mean": 585.0 / 11.0, "unit": "m²"});
    assert_eq!((&json["columns"][0], &json["columns"][1]["type"]), (&area, &json!("text")));
    assert!(json["doubts"][0].as_str().unwrap().contains("--number area"));
    assert!(
        said.contains("doubt: standard input: line 2, column \"day\"")
            && said.contains("--date-order")
    );
    assert_eq!(
        parsed(&output("info - --json --number area --date-order dmy", &table))["doubts"],
        Value::Null
    );
    assert!(
        output("fit - --target price --number area --ignore day", &table).contains("price in $")
    );
}
