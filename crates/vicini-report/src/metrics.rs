//! The scores beside the RMSE or the accuracy, overall and by segment.

use serde_json::{Value as Json, json};
use vicini::table::{
    ClassMetrics, ClassScore, ErrorMetrics, Metrics, Model, Score, Segment, Value,
};

use crate::format::{aligned, cell, cell_json, number, printable};
use crate::scores::scores_json;

/// A longer table shows only the classes or the segments with the most rows.
const SHOWN: usize = 40;

fn percent(share: f64) -> String {
    if share.is_nan() { "-".into() } else { format!("{:.1}%", 100.0 * share) }
}

fn decimals(value: f64) -> String {
    if value.is_nan() { "-".into() } else { format!("{value:.3}") }
}

pub(crate) fn metrics_json(Metrics { scores, errors, classes, .. }: &Metrics) -> Json {
    let mut json = scores_json(scores.model);
    json["rows"] = scores.rows.into();
    if let Some(ErrorMetrics { bias, median_ape, coverage, width, .. }) = *errors {
        (json["bias"], json["median_ape"]) = (bias.into(), median_ape.into());
        (json["coverage"], json["width"]) = (coverage.into(), width.into());
    }
    classes.iter().for_each(|classes| add_classes(&mut json, classes));
    json
}

pub(crate) fn add_classes(json: &mut Json, metrics: &ClassMetrics) {
    let entry = |ClassScore { class, rows, recall, precision, .. }: &ClassScore| json!({"class": cell_json(class), "rows": rows, "recall": recall, "precision": precision});
    json["balanced_accuracy"] = metrics.balanced_accuracy.into();
    (json["auc"], json["log_loss"]) = (metrics.auc.into(), metrics.log_loss.into());
    json["classes"] = metrics.each.iter().map(entry).collect();
}

/// Those that the table of scores lacks.
pub(crate) fn metrics_text(metrics: &Metrics) -> String {
    let mut lines = Vec::new();
    if let Some(ErrorMetrics { bias, median_ape, coverage, width, .. }) = metrics.errors {
        lines.push(format!("Bias:      {} (the mean of prediction less actual)", number(bias)));
        if !median_ape.is_nan() {
            lines.push(format!(
                "Median:    half the predictions are within {} of the actual",
                percent(median_ape)
            ));
        }
        lines.push(match coverage.is_nan() {
            true => "Intervals: none, since the model has too few rows".into(),
            false => format!(
                "Intervals: the 90% intervals cover {} of rows, with a mean width of {}",
                percent(coverage),
                number(width)
            ),
        });
    }
    if let Some(ClassMetrics { balanced_accuracy, auc, log_loss, each, .. }) = &metrics.classes {
        lines.push(format!(
            "Balanced accuracy {}, AUC {}, log loss {}\n",
            percent(*balanced_accuracy),
            decimals(*auc),
            decimals(*log_loss)
        ));
        let row = |own: &ClassScore| {
            (cell(&own.class), own.rows, vec![percent(own.recall), percent(own.precision)])
        };
        lines.push(table("class", &["recall", "precision"], each.iter().map(row).collect()));
    }
    lines.join("\n")
}

/// For a fit's report, if a class is so rare that the accuracy could mislead.
pub(crate) fn rare_classes_lines(model: &Model, metrics: &ClassMetrics) -> Option<String> {
    const NAMED: usize = 6;
    let rare: Vec<&ClassScore> = metrics.rare().collect();
    let total: usize = metrics.each.iter().map(|own| own.rows).sum();
    let words = |own: &&ClassScore| {
        let share = percent(own.rows as f64 / total as f64);
        format!("{} for {} ({share} of rows)", percent(own.recall), printable(&cell(&own.class)))
    };
    let mut recalls: Vec<String> = rare.iter().take(NAMED).map(words).collect();
    recalls.extend(
        (rare.len() > NAMED).then(|| format!("and {} more rare classes", rare.len() - NAMED)),
    );
    let advice = match model.class_weights().is_none() && rare.iter().any(|own| own.recall < 0.5) {
        true => {
            "\n          to find more of a rare class, rank by probability, or use balanced class weights"
        }
        false => "",
    };
    (!rare.is_empty()).then(|| {
        format!(
            "Recall:   {}; balanced accuracy {}, AUC {}{advice}",
            recalls.join(", "),
            percent(metrics.balanced_accuracy),
            decimals(metrics.auc)
        )
    })
}

pub(crate) fn segments_text(column: &str, segments: &[Segment]) -> String {
    let headings: &[&str] = match segments.first().map(|first| first.metrics.scores.model) {
        Some(Score::Accuracy(_)) => &["accuracy", "balanced", "AUC", "log loss"],
        _ => &["RMSE", "MAE", "R2", "bias", "median error", "covered", "width"],
    };
    let row = |Segment { name, metrics, .. }: &Segment| {
        let cells = match (metrics.scores.model, metrics.errors, &metrics.classes) {
            (Score::Errors { rmse, mae, r2 }, Some(own), _) => vec![
                number(rmse),
                number(mae),
                decimals(r2),
                number(own.bias),
                percent(own.median_ape),
                percent(own.coverage),
                number(own.width),
            ],
            (Score::Accuracy(right), _, Some(own)) => {
                vec![
                    percent(right),
                    percent(own.balanced_accuracy),
                    decimals(own.auc),
                    decimals(own.log_loss),
                ]
            }
            _ => Vec::new(),
        };
        (
            if *name == Value::Missing { "(missing)".into() } else { cell(name) },
            metrics.scores.rows,
            cells,
        )
    };
    table(column, headings, segments.iter().map(row).collect())
}

/// Each of `rows` is a name, a count of rows, and cells under `headings`.
fn table(what: &str, headings: &[&str], rows: Vec<(String, usize, Vec<String>)>) -> String {
    let mut shown: Vec<usize> = (0..rows.len()).collect();
    shown.sort_by_key(|&at| std::cmp::Reverse(rows[at].1));
    shown.truncate(SHOWN);
    shown.sort_unstable();
    let mut lines = vec![[what, "rows"].iter().chain(headings).map(ToString::to_string).collect()];
    lines.extend(
        shown
            .iter()
            .map(|&at| &rows[at])
            .map(|(name, count, cells)| [&[name.clone(), count.to_string()], &cells[..]].concat()),
    );
    match rows.len() - shown.len() {
        0 => aligned(&lines),
        more => format!("{}\nand {more} more, with fewer rows", aligned(&lines)),
    }
}
