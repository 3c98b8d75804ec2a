//! `predict`, and what every command shares.

use std::io::Read;
use std::process::Stdio;

use super::*;

#[test]
fn the_worked_example() {
    let expected = "a,b,prediction\n2,2,21.666666666666668\n";
    assert_eq!(
        finish(command(&format!("{WORKED} --at 2,2")), "", 0),
        (expected.into(), String::new())
    );
    assert_eq!(output(&format!("{WORKED} --at a=2,b=2 --weights equal --threads 1"), ""), expected);
    assert_eq!(output(&format!("{WORKED} -"), "2,2\n"), expected);
    assert_eq!(
        output(&format!("{WORKED} -"), "name, B,A\nx,1.0,4\n"),
        "name, B,A,prediction\nx,1.0,4,21.666666666666668\n"
    );
}

#[test]
fn model_flags_change_the_prediction() {
    let predict = |flags: &str| -> f64 {
        output(&format!("{WORKED} {flags}"), "").trim().rsplit(',').next().unwrap().parse().unwrap()
    };
    // Manhattan distances 1, 2 and 3, to targets 20, 10 and 35.
    let expected = (20.0 + 10.0 / 2.0 + 35.0 / 3.0) / (1.0 + 1.0 / 2.0 + 1.0 / 3.0);
    assert!((predict("--at 2,2 --metric manhattan --weights distance") - expected).abs() < 1e-12);
    assert_eq!(predict("--at 8 --features b"), 85.0);
    assert_eq!(predict("--at -1,-1"), 65.0 / 3.0);
}

#[test]
fn a_text_target_is_voted_on_and_rows_without_one_are_counted() {
    let table = "x,size\n1,small\n2,small\n3,\n8,large\n9,large\n";
    let (out, notes) = finish(command("predict - --target size -k 3 --at 7"), table, 0);
    assert_eq!(out, "x,prediction\n7,large\n");
    assert_eq!(notes, "note: standard input: left out 1 row with no \"size\"\n");
}

#[test]
fn the_output_file_takes_its_format_from_its_name() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("out.jsonl");
    let mut predict =
        command("predict homes.csv new_homes.csv --target price --features area,rooms -o");
    predict.arg(&path);
    assert_eq!(finish(predict, "", 0).0, "");
    let text = fs::read_to_string(path).unwrap();
    let rows: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((rows.len(), &rows[0]["id"]), (5, &json!(1301)));
    assert!(rows.iter().all(|row| row["prediction"].as_f64().unwrap() > 50_000.0));
}

#[test]
fn the_output_never_replaces_an_input() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("queries.csv");
    fs::write(&path, "a,b\n2,2\n").unwrap();
    let mut by_name = command(WORKED);
    by_name.arg(&path).arg("-o").arg(&path);
    let mut by_redirection = command(&format!("{WORKED} - -o"));
    by_redirection.arg(&path).stdin(fs::File::open(&path).unwrap());
    for mut predict in [by_name, by_redirection] {
        assert_eq!(predict.output().unwrap().status.code(), Some(1));
        assert_eq!(fs::read_to_string(&path).unwrap(), "a,b\n2,2\n");
    }
}

#[test]
fn a_failure_is_one_message_with_its_cause() {
    for (words, input, cause) in [
        ("predict absent.csv --target y --at 1", "", "absent.csv: "),
        (
            "predict worked.csv --target z --at 1",
            "",
            "no column \"z\" in the table; its columns are \"a\", \"b\", \"y\"",
        ),
        ("predict worked.csv --target y --at 1", "", "the model needs 2: a, b"),
        ("predict worked.csv --target y --at a=1", "", "\"b\" has no value"),
        ("predict worked.csv --target y --at a=1,b=x", "", "column \"b\": \"x\" is not a number"),
        ("predict worked.csv --target y --at 1,1 -k 7", "", "smaller -k"),
        ("predict worked.csv --target y --at 1,1 -k 0", "", "k is 0"),
        ("predict worked.csv --target y --at 1,1 -o out.png", "", "cannot write .png"),
        ("predict worked.csv - --target y", "a,b\n1,2\n3,1e200\n", "line 3, column \"b\""),
        ("predict - --target y --at 1 -k 1", "a,y\n1,1\ninf,2\n3,3\n", "line 3, column \"a\""),
        ("predict worked.csv --target y --at 1,1 --interval 0.9", "", "at least 9 rows"),
        ("predict worked.csv --target y --at 1,1 --interval 90", "", "between 0 and 1"),
        ("predict - --target y --at 1", "a,y\n", "no rows"),
        ("predict - - --target y", "", "only one of the two tables"),
        ("fit - --target b", "a,b\n1,2\nx,3\n4,5\n", "line 3, column \"a\""),
    ] {
        let (out, message) = finish(command(words), input, 1);
        let errors: Vec<_> = message.lines().filter(|line| !line.starts_with("note: ")).collect();
        assert!(
            out.is_empty() && errors.len() == 1 && errors[0].contains(cause),
            "{words}: {message}"
        );
    }
}

#[test]
fn wrong_usage_has_status_2() {
    for words in [
        "",
        WORKED,
        "predict worked.csv --at 1,1",
        "predict worked.csv --target y --at 1,1 --weights heavy",
        "predict worked.csv worked.csv --target y --at 1,1",
        "info worked.csv --decimal x",
    ] {
        assert!(finish(command(words), "", 2).1.contains("--help"), "{words}");
    }
    assert!(output("predict --help", "").contains("Examples:"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("queries.csv");
    fs::write(&path, format!("a,b\n{}", "2,2\n".repeat(50_000))).unwrap();
    let mut child =
        command(WORKED).arg(path).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let done = child.wait_with_output().unwrap();
    assert_eq!((done.status.code(), done.stderr), (Some(0), Vec::new()));
}

#[test]
fn info_reports_types_gaps_and_means() {
    let report = output("info - --json --missing -9", "n;t\n1,5;x\n-9;\n2,5;y\n");
    let columns = json!([
        {"name": "n", "type": "number", "missing": 1, "mean": 2.0},
        {"name": "t", "type": "text", "missing": 1},
    ]);
    assert_eq!(
        serde_json::from_str::<Value>(&report).unwrap(),
        json!({"rows": 3, "columns": columns})
    );
    let report = output("info homes.csv", "");
    assert!(
        ["rows: 300", "date", "boolean", "4 distinct"].iter().all(|part| report.contains(part)),
        "{report}"
    );
}

#[test]
fn the_readme_job_gives_intervals_around_each_prediction() {
    let (out, notes) =
        finish(command("predict homes.csv new_homes.csv --target price --interval 0.9"), "", 0);
    assert!(
        notes.contains("\"id\": named like an id; to overrule this, pass --features"),
        "{notes}"
    );
    assert!(out.starts_with(
        "id,sold,district,rooms,area,built,garden,station_km,prediction,lower,upper\n1301,"
    ));
    for line in out.lines().skip(1) {
        let last: Vec<f64> = line.rsplit(',').take(3).map(|cell| cell.parse().unwrap()).collect();
        assert!(last[1] < last[2] && last[2] < last[0], "{line}");
    }
}

#[test]
fn class_probabilities_get_a_column_each() {
    let out = output(
        "predict - --target size -k 3 --at 1 --probabilities",
        "x,size\n1,small\n2,Small\n3,small\n2,big\n",
    );
    assert_eq!(
        out,
        "x,prediction,probability_big,probability_small\n1,small,0.3333333333333333,0.6666666666666666\n"
    );
}
