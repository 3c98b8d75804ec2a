//! Streaming a table whose kinds are known.

use vicini_io::Place;

use super::*;

fn first_batch(text: &str, model: &Model) -> Result<String> {
    Ok(show(&queries(text, model)?.next().unwrap()?.frame))
}

#[test]
fn columns_match_by_name_and_keep_their_trained_kind() {
    let model = model_of("y,floor_area,code\n1,2,x\n", &["floor_area", "code"]);
    let found = first_batch("CODE ,junk,Floor Area\n007,?!,90\n", &model);
    assert_eq!(found.unwrap(), "floor_area: 90 | code: '007'");
    assert_eq!(first_batch("code,floor_area\n", &model).unwrap(), "floor_area:  | code: ");
    let error = |text| first_batch(text, &model).unwrap_err().to_string();
    assert_has(&error("code,size\nx,1\n"), &["no column \"floor_area\"", "\"size\""]);
    assert_has(&error("code,floor_area\nx,big\n"), &["line 2", "not a number"]);
}

#[test]
fn queries_with_no_header_go_by_position() {
    for (training, [a, b]) in
        [("y,a,id,b\n1,2,3,4\n", ["a", "b"]), ("5,6,7,9\n5,6,7,9\n", ["2", "4"])]
    {
        let model = model_of(training, &[a, b]);
        for text in ["2,4\n", "2,0,4\n", "0,2,0,4\n", ",2,0,4\n"] {
            assert_eq!(first_batch(text, &model).unwrap(), format!("{a}: 2 | {b}: 4"), "{text:?}");
        }
        assert_has(
            &first_batch("1,2,3,5,7\n", &model).unwrap_err().to_string(),
            &["5 columns with no names"],
        );
    }
}

#[test]
fn the_training_table_settles_what_one_row_leaves_open() {
    let text = "day;n\n01/02/2024;1.234\n";
    assert!(first_batch(text, &model_of("y,day,n\n1,2024-01-13,2\n", &["day", "n"])).is_err());
    let model = model_of("y;day;n\n1;01/13/2024;1,5\n", &["day", "n"]);
    assert_eq!(first_batch(text, &model).unwrap(), "day: 2024-01-02 | n: 1234");
    assert_eq!(first_batch(&text.replace(';', ","), &model).unwrap(), "day: 2024-01-02 | n: 1.234");
}

#[test]
fn a_row_that_could_be_a_query_is_kept() {
    let model = model_of("y,n\n1,2\n", &["n"]);
    for (end, expected) in [
        ("Total,3.5\n", "n: 1 2 3.5"),
        ("Total\n", "n: 1 2 _"),
        ("The house by the lake,\n", "n: 1 2 _"),
        (",\nc,3\n", "n: 1 2 _ 3"),
        (",\n,\n", "n: 1 2"),
        ("name,n\nc,3\n", "n: 1 2 3"),
        ("\nSource: the shop\n", "n: 1 2"),
    ] {
        let text = format!("name,n\na,1\nb,2\n{end}");
        assert_eq!(first_batch(&text, &model).unwrap(), expected, "{end:?}");
    }
    let error = first_batch("n,m\n1,2\n3,4\nTotal,6\n", &model).unwrap_err();
    assert_has(&error.to_string(), &["line 4", "Total"]);
}

#[test]
fn a_total_is_neither_evaluated_nor_added() {
    let model = model_of("y,n\n1,2\n", &["n"]);
    for total in ["Total,7,1", ",10,15"] {
        let text = format!("name,y,n\n{}{total}\n", "a,2,3\n".repeat(5));
        for purpose in [Purpose::Evaluate, Purpose::Add] {
            let rows = Queries::from_stream(stream(&text), &model, purpose, &Options::default());
            assert_eq!(rows.unwrap().read_all().unwrap().0.row_count(), 5);
        }
    }
}

#[test]
fn batches_are_bounded_and_in_order() {
    let rows: String = (0..400_000).map(|row| format!("{row},some text\n")).collect();
    let (model, mut seen) = (model_of("y,n\n1,2\n", &["n"]), 0);
    for batch in queries(format!("n,t\n{rows}"), &model).unwrap() {
        let batch = batch.unwrap();
        let values = batch.frame.columns()[0].cells.numbers().unwrap();
        assert!(values.len() < 200_000);
        assert_eq!(batch.places.of(0), Place::Line(seen as u64 + 2));
        assert!(values.iter().zip(seen..).all(|(&value, row)| value == row as f64));
        seen += values.len();
    }
    assert_eq!(seen, 400_000);
}
