//! `--at`: whatever is accepted is one row, with every input of the model.

#![no_main]

#[path = "../../crates/vicini-cli/src/flags/at.rs"]
mod at;

use std::sync::LazyLock;

use vicini::table::Model;

static MODEL: LazyLock<Model> = LazyLock::new(|| vicini_fuzz::homes("price"));

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(error) = predict(text) {
        assert!(!error.to_string().is_empty());
    }
});

fn predict(text: &str) -> anyhow::Result<()> {
    let at: at::At = text.parse().map_err(anyhow::Error::msg)?;
    let batches = at.queries(&MODEL, &Default::default())?.collect::<Result<Vec<_>, _>>()?;
    let [batch] = &batches[..] else { panic!("{} batches", batches.len()) };
    assert_eq!((batch.frame.row_count(), batch.frame.columns().len()), (1, MODEL.inputs().len()));
    let predictions = MODEL.predict(&batch.frame)?;
    assert!(predictions.values.numbers().unwrap()[0].is_finite());
    Ok(())
}
