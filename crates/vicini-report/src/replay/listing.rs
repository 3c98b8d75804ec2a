//! The short program that a replay steps through, worded for one model.

use vicini::Scale;
use vicini::table::{Aggregate, Metric, Model, Task, Weights};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Line {
    EachRow,
    Subtract,
    Measure,
    Sort,
    Keep,
    Reset,
    EachNeighbour,
    Weigh,
    Add,
    Decide,
    Return,
}

/// The variable that rows are sorted by, and the same in words.
pub fn reduced_names(model: &Model) -> (&'static str, &'static str) {
    match model.metric() {
        Metric::Euclidean => ("d2", "squared distance"),
        _ => ("d", "distance"),
    }
}

pub fn listing(model: &Model, is_weighted: bool) -> Vec<(Line, String)> {
    let (reduced, is_vote) = (reduced_names(model).0, model.task() == Task::Classify);
    let subtract = match model.scale() {
        Some(Scale::None) => "row - query",
        Some(_) => "(row - query) / spread",
        None => "(row - query) * importance",
    };
    let measure = match model.metric() {
        Metric::Euclidean => "sum(diff ** 2)",
        Metric::Manhattan => "sum(abs(diff))",
        Metric::Chebyshev => "max(abs(diff))",
        Metric::Cosine => "1 - cos(angle(row, query))",
        Metric::Haversine => "kilometres(row, query)",
        other => &format!("{other}(row, query)"),
    };
    let weigh = match model.members() {
        [only] => match (only.aggregate, only.weights) {
            (Aggregate::Mean, Weights::Uniform) => "share_of_a_place(row)".into(),
            (Aggregate::Mean, Weights::Distance) if reduced == "d2" => "1 / sqrt(row.d2)".into(),
            (Aggregate::Mean, Weights::Distance) => "1 / row.d".into(),
            (Aggregate::Mean, kernel) => format!("{kernel}(row)"),
            (aggregate, _) => format!("weight_in_{aggregate}(row)"),
        },
        _ => "weight_in_blend(row)".into(),
    };
    let (reset, add, decide) = match (is_vote, is_weighted) {
        (true, true) => ("votes = {}", "votes[row.target] += w", "most_voted(votes)"),
        (true, false) => ("votes = {}", "votes[row.target] += 1", "most_voted(votes)"),
        (false, true) => {
            ("total = weight = 0", "total += w * row.target; weight += w", "total / weight")
        }
        (false, false) => ("total = 0", "total += row.target", "total / k"),
    };
    let mut lines = vec![
        (Line::EachRow, "for row in rows:".into()),
        (Line::Subtract, format!("    diff = {subtract}")),
        (Line::Measure, format!("    row.{reduced} = {measure}")),
        (Line::Sort, format!("order = sort(rows, by={reduced})")),
        (Line::Keep, "nearest = order[:k]".into()),
        (Line::Reset, reset.into()),
        (Line::EachNeighbour, "for row in nearest:".into()),
        (Line::Weigh, format!("    w = {weigh}")),
        (Line::Add, format!("    {add}")),
        (Line::Decide, format!("prediction = {decide}")),
        (Line::Return, "return prediction".into()),
    ];
    lines.retain(|(line, _)| match line {
        Line::Subtract => model.metric().takes_scales(),
        Line::Weigh => is_weighted,
        _ => true,
    });
    lines
}
