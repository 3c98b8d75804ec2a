//! Streaming a table whose kinds are known.

use vicini_table::{Place, Queries};

use super::*;

fn first_batch(text: &str, request: &Request) -> Result<String> {
    let mut queries = Queries::from_stream(stream(text), request, &Options::default())?;
    Ok(show(&queries.next().unwrap()?.frame))
}

#[test]
fn columns_match_by_name_and_keep_their_trained_kind() {
    let request = request(&[("floor_area", Kind::Number), ("code", Kind::Text)]);
    let found = first_batch("CODE ,junk,Floor Area\n007,?!,90\n", &request);
    assert_eq!(found.unwrap(), "floor_area: 90 | code: '007'");
    assert_eq!(first_batch("code,floor_area\n", &request).unwrap(), "floor_area:  | code: ");
    let error = |text| first_batch(text, &request).unwrap_err().to_string();
    assert_has(&error("code,size\nx,1\n"), &["no column \"floor_area\"", "\"size\""]);
    assert_has(&error("code,floor_area\nx,big\n"), &["line 2", "not a number"]);
}

#[test]
fn queries_with_no_header_go_by_position() {
    for (training, [a, b, y]) in
        [("y,a,id,b\n1,2,3,4\n", ["a", "b", "y"]), ("5,6,7,9\n5,6,7,9\n", ["2", "4", "1"])]
    {
        let (training, target) = (Some(read(training).conventions), Some(y.into()));
        let request =
            Request { training, target, ..request(&[(a, Kind::Number), (b, Kind::Number)]) };
        for text in ["2,4\n", "2,0,4\n", "0,2,0,4\n", ",2,0,4\n"] {
            assert_eq!(
                first_batch(text, &request).unwrap(),
                format!("{a}: 2 | {b}: 4"),
                "{text:?}"
            );
        }
        assert_has(
            &first_batch("1,2,3,5,7\n", &request).unwrap_err().to_string(),
            &["5 columns and no header"],
        );
    }
}

#[test]
fn the_training_table_settles_what_one_row_leaves_open() {
    let mut request = request(&[("day", Kind::Date), ("n", Kind::Number)]);
    let text = "day;n\n01/02/2024;1.234\n";
    assert!(first_batch(text, &request).is_err());
    request.training = Some(read("day;n\n01/13/2024;1,5\n").conventions);
    assert_eq!(first_batch(text, &request).unwrap(), "day: 2024-01-02 | n: 1234");
    assert_eq!(
        first_batch(&text.replace(';', ","), &request).unwrap(),
        "day: 2024-01-02 | n: 1.234"
    );
}

#[test]
fn batches_are_bounded_and_in_order() {
    let rows: String = (0..400_000).map(|row| format!("{row},some text\n")).collect();
    let (request, mut seen) = (request(&[("n", Kind::Number)]), 0);
    for batch in
        Queries::from_stream(stream(format!("n,t\n{rows}")), &request, &Options::default()).unwrap()
    {
        let batch = batch.unwrap();
        let values = batch.frame.columns()[0].cells.numbers().unwrap();
        assert!(values.len() < 200_000);
        assert_eq!(batch.places.of(0), Place::Line(seen as u64 + 2));
        assert!(values.iter().zip(seen..).all(|(&value, row)| value == row as f64));
        seen += values.len();
    }
    assert_eq!(seen, 400_000);
}
