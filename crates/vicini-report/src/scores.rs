//! Errors and accuracy.

use serde_json::{Value as Json, json};
use vicini::table::Score;

use crate::format::{aligned, number};

/// One score.
pub fn scores_json(score: Score) -> Json {
    match score {
        Score::Errors { rmse, mae, r2 } => {
            json!({"rmse": rmse, "mae": mae, "r2": r2, "mse": rmse * rmse})
        }
        Score::Accuracy(accuracy) => json!({"accuracy": accuracy}),
        _ => json!({}),
    }
}

/// A table of named scores of one kind.
pub fn scores_text(scores: &[(String, Score)]) -> String {
    let headings: &[&str] = match scores.first() {
        Some((_, Score::Accuracy(_))) => &["", "accuracy"],
        _ => &["", "RMSE", "MAE", "R2", "MSE"],
    };
    let row = |(name, score): &(String, Score)| match *score {
        Score::Accuracy(accuracy) => vec![name.clone(), format!("{:.2}%", 100.0 * accuracy)],
        Score::Errors { rmse, mae, r2 } => {
            let r2 = if r2.is_nan() {
                "-".into()
            } else {
                format!("{:.4}", (r2 * 1e4).round() / 1e4 + 0.0)
            };
            vec![name.clone(), number(rmse), number(mae), r2, number(rmse * rmse)]
        }
        _ => Vec::new(),
    };
    let rows: Vec<_> = [headings.iter().map(ToString::to_string).collect()]
        .into_iter()
        .chain(scores.iter().map(row))
        .collect();
    aligned(&rows)
}
