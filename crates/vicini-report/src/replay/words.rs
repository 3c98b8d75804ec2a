//! Recorded values, for people to read.

use serde_json::Value as Json;

use crate::number;

/// To four decimals, as one would work by hand.
pub fn figure(value: f64) -> String {
    match value.abs() {
        1e-3..1e9 => format!("{value:.4}").trim_end_matches('0').trim_end_matches('.').into(),
        _ => number(value),
    }
}

/// A recorded value, for people to read.
pub fn written(value: &Json) -> String {
    match value {
        Json::Null => String::new(),
        Json::Number(value) => figure(value.as_f64().unwrap_or(f64::NAN)),
        Json::String(text) => text.clone(),
        Json::Array(values) => {
            format!("[{}]", values.iter().map(written).collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}
