//! The model file: it is refused, or it gives a model that can be used, changed and saved.

#![no_main]

use serde_json::{Deserializer, Value};
use vicini::table::{Extras, Model, Task};
use vicini_fuzz::resources;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let open = |bytes: &[u8]| Model::from_bytes(bytes, resources()).ok();
    if let Some(model) = open(bytes).or_else(|| open(&repaired(bytes)?)) {
        exercise(model);
    }
});

/// With the header's length and the checksum put right, which a fuzzer would never do by chance.
fn repaired(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = bytes.get(..bytes.len().checked_sub(4)?)?.to_vec();
    let mut values = Deserializer::from_slice(bytes.get(20..)?).into_iter::<Value>();
    values.next()?.ok()?;
    let header_bytes = values.byte_offset() as u64;
    bytes[12..20].copy_from_slice(&header_bytes.to_le_bytes());
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    Some(bytes)
}

/// Any of these calls may return an error.
fn exercise(mut model: Model) {
    let rows = model.rows().unwrap();
    let is_vote = model.task() == Task::Classify;
    let extras =
        Extras { coverage: (!is_vote).then_some(0.5), probabilities: is_vote, ..Extras::default() };
    for extras in [Extras::default(), extras] {
        if let Ok(predictions) = model.predict_with(&rows, extras) {
            assert_eq!(predictions.values.len(), model.row_count());
        }
    }
    if let Ok(explanations) = model.explain(&rows) {
        vicini_report::explanation_json(&explanations[0]);
    }
    vicini_report::settings_json(&model);
    _ = (model.expected(), model.importance());
    _ = model.remove(&model.ids()[..1]);
    _ = model.add_with(&rows, vicini::table::Repeats::Skip);
    _ = model.add_with(&rows, vicini::table::Repeats::Keep);
    _ = model.find_rows(&["1"], None);
    _ = model.predict(&rows);
    let saved = Model::from_bytes(&model.to_bytes().unwrap(), resources()).unwrap();
    assert_eq!(saved.ids(), model.ids());
}
