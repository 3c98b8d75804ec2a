//! Saved models: `fit`, `add` and `remove`.

use super::*;

fn run(folder: &TempDir, words: &str) -> String {
    finish(inside(folder, words), "", 0).0
}

fn with_homes() -> TempDir {
    let folder = tempdir().unwrap();
    run(&folder, "fit EXAMPLES/homes.csv --target price -k 3 -o homes.vicini");
    folder
}

#[test]
fn a_saved_model_answers_as_its_table_does() {
    let folder = with_homes();
    let from_table =
        run(&folder, "predict EXAMPLES/homes.csv EXAMPLES/new_homes.csv --target price -k 3");
    assert_eq!(run(&folder, "predict homes.vicini EXAMPLES/new_homes.csv"), from_table);
    assert!(
        finish(inside(&folder, "predict homes.vicini --at 1 -k 4"), "", 2)
            .1
            .contains("already fitted")
    );
}

#[test]
fn a_model_keeps_how_its_table_was_written() {
    let folder = tempdir().unwrap();
    let table = "day;x;y\n13/01/2024;1,5;10,5\n01/02/2024;-9;20,5\n02/01/2024;3,5;30,5\n";
    finish(inside(&folder, "fit - --target y -k 1 --missing -9 -o m.vicini"), table, 0);
    assert!(
        finish(inside(&folder, "predict m.vicini -"), "day,x\n01/02/2024,-9\n", 0)
            .0
            .ends_with(",20.5\n")
    );
}

#[test]
fn added_and_removed_rows_count_at_once() {
    let folder = with_homes();
    let sale = "price,sold,district,rooms,area,built,garden,station_km\n7,2025-02-01,Moon,9,400,1800,no,30\n";
    let nearest = || {
        parsed(&finish(inside(&folder, "explain homes.vicini - --json"), sale, 0).0)[0]["neighbours"][0]["row"].clone()
    };
    assert_eq!(
        finish(inside(&folder, "add homes.vicini -"), sale, 0).0,
        "added 1 row, with id 300; the model has 301\n"
    );
    assert_eq!(nearest(), 300);
    assert_eq!(
        run(&folder, "remove homes.vicini --rows 300,5-7"),
        "removed 4 rows; the model has 297\n"
    );
    assert_ne!(nearest(), 300);
    assert!(
        finish(inside(&folder, "remove homes.vicini --rows 1,6"), "", 1).1.contains("no row 6")
    );
    assert_eq!(parsed(&run(&folder, "info homes.vicini --json"))["rows"], 297);
}

#[test]
fn adds_at_the_same_time_lose_no_rows() {
    let folder = with_homes();
    let start = |_| {
        inside(&folder, "add homes.vicini EXAMPLES/homes.csv --repeats keep")
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut child in Vec::from_iter((0..8).map(start)) {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(parsed(&run(&folder, "info homes.vicini --json"))["rows"], 9 * 300);
}

/// A limit on file size kills the process part way through, or with its signal ignored fails the
/// write as a full disk does.
#[test]
#[cfg(target_os = "linux")]
fn a_kill_or_a_full_disk_during_a_save_leaves_the_old_file() {
    let folder = with_homes();
    let before = fs::read(folder.path().join("homes.vicini")).unwrap();
    for (trap, status) in [("", None), ("trap '' XFSZ;", Some(1))] {
        let script = format!(
            "{trap} ulimit -c 0; ulimit -f 8; exec \"$0\" add homes.vicini \"$1/homes.csv\" --repeats keep"
        );
        let done = Command::new("sh")
            .current_dir(&folder)
            .args(["-c", &script, env!("CARGO_BIN_EXE_vicini"), EXAMPLES])
            .output()
            .unwrap();
        assert_eq!(done.status.code(), status);
        assert!(fs::read(folder.path().join("homes.vicini")).unwrap() == before);
    }
}

#[test]
fn a_damaged_model_and_an_output_over_an_input_are_refused() {
    let folder = with_homes();
    let bytes = fs::read(folder.path().join("homes.vicini")).unwrap();
    fs::write(folder.path().join("cut.vicini"), &bytes[..5000]).unwrap();
    assert!(
        finish(inside(&folder, "info cut.vicini"), "", 1)
            .1
            .contains("cut short or has been altered")
    );

    fs::write(folder.path().join("table"), "x,y\n1,2\n").unwrap();
    for words in [
        "fit table --target y -o table",
        "evaluate homes.vicini table -o table",
        "info homes.vicini -o ./homes.vicini",
    ] {
        finish(inside(&folder, words), "", 1);
    }
    assert_eq!(fs::read_to_string(folder.path().join("table")).unwrap(), "x,y\n1,2\n");
    assert!(fs::read(folder.path().join("homes.vicini")).unwrap() == bytes);
}

#[test]
fn a_target_of_yes_and_no_keeps_its_words() {
    let out = output("predict - --target y -k 1 --at 2", "x,y\n1,Yes\n2,No\n3,no\n");
    assert_eq!(out, "x,prediction\n2,No\n");
}

#[test]
fn exported_rows_are_the_tables_and_are_not_added_twice() {
    let folder = with_homes();
    let table = fs::read_to_string(format!("{EXAMPLES}/homes.csv")).unwrap();
    let exported = run(&folder, "export homes.vicini");
    assert_eq!(exported.replace(".0,", ","), table.replace(".0,", ","));
    for name in ["rows.csv", "rows.parquet", "rows.xlsx", "rows.jsonl"] {
        run(&folder, &format!("export homes.vicini -o {name}"));
        let refusal = finish(inside(&folder, &format!("add homes.vicini {name}")), "", 1).1;
        assert!(refusal.contains("299 more") && refusal.contains("--repeats skip"), "{refusal}");
    }
    run(&folder, "remove homes.vicini --rows 7");
    assert!(
        run(&folder, "add homes.vicini rows.csv --repeats skip")
            .starts_with("added 1 row, with id 307")
    );
    assert!(
        run(&folder, "export homes.vicini --row-ids").lines().last().unwrap().starts_with("307,")
    );
}

#[test]
fn rows_are_removed_by_the_users_own_ids() {
    let folder = tempdir().unwrap();
    let table = "address,zip,x,y\nElm 1,01234,1,1.5\nElm 2,01234,2,2.5\nOak 1,99501,3,3.5\nOak 2,99501,4,4.5\n";
    let fails = |words| finish(inside(&folder, words), "", 1).1;
    finish(inside(&folder, "fit - --target y -k 1 --features x,zip -o m"), table, 0);
    assert!(fails("remove m --ids 1").contains("no column of ids"));
    finish(inside(&folder, "fit - --target y -k 1 --features x,zip --id address -o m"), table, 0);
    assert!(fails("remove m --ids 01234,7 --by zip").contains("\"zip\" \"7\""));
    assert_eq!(run(&folder, "remove m --ids 1234 --by zip"), "removed 2 rows; the model has 2\n");
    let corrected = finish(inside(&folder, "add m -"), "address,zip,x,y\nOak 1,99501,3,9\n", 0).1;
    assert!(corrected.contains("\"address\" the model already has"), "{corrected}");
    let mut remove = inside(&folder, "remove m --ids");
    remove.arg("Oak 1");
    finish(remove, "", 0);
    assert_eq!(run(&folder, "export m"), "address,zip,x,y\nOak 2,99501,4,4.5\n");
}

#[test]
fn fitting_a_saved_model_tunes_it_again() {
    let folder = tempdir().unwrap();
    let table = fs::read_to_string(format!("{EXAMPLES}/homes.csv")).unwrap();
    let start: String = table.split_inclusive('\n').take(41).collect();
    let flags = "--target price --time sold --horizon 30d --aggregate mean --ignore rooms";
    finish(inside(&folder, &format!("fit - {flags} -o m.vicini")), &start, 0);
    run(&folder, "add m.vicini EXAMPLES/homes.csv --repeats skip");
    let fresh = run(&folder, &format!("fit EXAMPLES/homes.csv {flags}"));
    assert_ne!(run(&folder, "fit m.vicini"), fresh);
    for name in ["new.vicini", "m.vicini"] {
        assert_eq!(run(&folder, &format!("fit m.vicini -o {name}")), fresh);
        assert_eq!(run(&folder, &format!("fit {name}")), fresh);
    }
}
