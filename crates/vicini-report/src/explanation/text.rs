//! An explanation for a terminal.

use vicini::table::{Adjusted, Explanation, Value};
use vicini_core::counted;

use super::figures::amount;
use super::layout::{Layout, mean, total_weight, with_unit};
use crate::format::{aligned, cell, number, printable, shares};

/// A longer list of unadjusted rows shows the weightiest, and sums up the rest.
const SHOWN_ROWS: usize = 15;
/// Likewise for one comparable's adjustments.
const SHOWN_ADJUSTMENTS: usize = 8;

/// The lines above the table.
pub(super) fn heading(explanation: &Explanation, target: &str) -> Vec<String> {
    let (name, prediction) = (with_unit(target, &explanation.unit), cell(&explanation.prediction));
    let prediction = if explanation.prediction == Value::Missing { "none" } else { &prediction };
    let mut lines = vec![printable(&format!("Predicted {name}: {prediction}"))];
    if !explanation.votes.is_empty() {
        let votes = explanation.votes.iter().map(|(class, share)| (cell(class), *share));
        lines.push(format!("Votes: {}", shares(votes)));
    }
    if !explanation.grid.is_adjusted
        && explanation.distance_shares.iter().any(|(_, share)| *share > 0.0)
    {
        let columns = shares(explanation.distance_shares.iter().cloned());
        lines.push(format!("Distance comes from: {columns}"));
    }
    lines.extend(explanation.findings.filter_notes().iter().map(|note| format!("Note: {note}")));
    let warning = explanation.notes.last().filter(|_| explanation.is_far);
    lines.extend(warning.map(|note| format!("Warning: {note}")));
    lines
}

/// With `is_open`, nothing is folded into one line.
pub fn explanation_text(explanation: &Explanation, is_open: bool) -> String {
    let target = &explanation.target;
    let (layout, grid) = (Layout::new(explanation), &explanation.grid);
    let mut parts = vec![heading(explanation, target).join("\n")];
    if grid.is_adjusted {
        parts.push(aligned(&summary(&layout, target, is_open)));
        let rows = grid.comparables.iter().chain(grid.others.iter().filter(|_| is_open));
        let blocks: Vec<_> = rows.map(|row| block(&layout, row, target, is_open)).collect();
        parts.push(aligned(&blocks.join(&Vec::new())));
    } else if !grid.comparables.is_empty() {
        parts.push(aligned(&unadjusted(&layout, target, is_open)));
    }
    parts.join("\n\n")
}

/// One table: the headings, the query, the rows with their cells and any adjustments, and the totals.
pub fn explanation_rows(explanation: &Explanation, target: &str) -> Vec<Vec<String>> {
    let layout = Layout::new(explanation);
    if !explanation.grid.is_adjusted {
        return unadjusted(&layout, target, false);
    }
    let mut rows = summary(&layout, target, false);
    let mut query = vec![String::new(); rows[0].len()];
    query[0] = "query".into();
    for line in &layout.lines {
        rows[0].push(line.name.clone());
        query.push(layout.cells(line, &explanation.query));
        for (texts, row) in rows[1..].iter_mut().zip(&explanation.grid.comparables) {
            let cells = layout.cells(line, &layout.neighbour(row).cells);
            texts.push(match line.amount(row) {
                0.0 => cells,
                amount => format!("{cells} ({})", layout.figures.signed(amount)),
            });
        }
    }
    rows.insert(1, query);
    rows
}

/// A line for each comparable, one for the others, and the total.
fn summary(layout: &Layout<'_>, target: &str, is_open: bool) -> Vec<Vec<String>> {
    let (Explanation { grid, columns, id_columns, prediction, .. }, figures) =
        (layout.explanation, layout.figures);
    let line = |name: String, mut ids: Vec<String>, rest: [String; 5]| -> Vec<String> {
        ids.resize(*id_columns, String::new());
        let rest = rest.into_iter().take(if figures.is_date { 4 } else { 5 });
        [name].into_iter().chain(ids).chain(rest).collect()
    };
    let sums = |rows: &[Adjusted]| {
        let ([own, adjusted], weight) = (layout.means(rows), total_weight(rows));
        [
            figures.value(&own),
            figures.signed(mean(rows, |row| layout.net(row))),
            figures.value(&adjusted),
            format!("{weight:.4}"),
            figures.plain(weight * amount(&adjusted).unwrap_or(f64::NAN)),
        ]
    };
    let headings = [target, "adjustments", "adjusted", "weight", "weight x adjusted"];
    let mut lines = vec![line("row".into(), columns.clone(), headings.map(String::from))];
    for row in grid.comparables.iter().chain(grid.others.iter().filter(|_| is_open)) {
        let id = layout.neighbour(row).id.to_string();
        lines.push(line(id, layout.ids(row), sums(std::slice::from_ref(row))));
    }
    if !is_open && !grid.others.is_empty() {
        lines.push(line(format!("{} more", grid.others.len()), Vec::new(), sums(&grid.others)));
    }
    let weight = total_weight(&grid.comparables) + total_weight(&grid.others);
    let total = ["", "", "", &format!("{weight:.4}"), &figures.value(prediction)].map(String::from);
    lines.push(line("total".into(), Vec::new(), total));
    lines
}

/// From one row's target to its adjusted value, the largest adjustment first.
fn block(layout: &Layout<'_>, row: &Adjusted, target: &str, is_open: bool) -> Vec<Vec<String>> {
    let (figures, remainder) = (layout.figures, layout.explanation.grid.remainder);
    let mut steps = Vec::new();
    for line in layout.lines.iter().filter(|line| is_open || line.amount(row) != 0.0) {
        let words = layout.difference(line, row);
        steps.extend(words.map(|words| (format!("{}: {words}", line.name), line.amount(row))));
    }
    steps.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    if !is_open && steps.len() > SHOWN_ADJUSTMENTS + 1 {
        let rest = steps.split_off(SHOWN_ADJUSTMENTS);
        steps.push((counted(rest.len(), "smaller difference"), rest.iter().map(|own| own.1).sum()));
    }
    steps.extend((remainder != 0.0).then(|| ("no one column".into(), remainder)));

    let own = figures.value(&layout.neighbour(row).target);
    let mut lines = vec![vec![format!("{target} of {}", layout.name(row)), own]];
    lines.extend(steps.iter().map(|(words, own)| vec![format!("  {words}"), figures.signed(*own)]));
    lines.push(vec!["  adjusted".into(), figures.value(&row.value)]);
    lines
}

/// A plain mean or a vote, the nearest row first.
fn unadjusted(layout: &Layout<'_>, target: &str, is_open: bool) -> Vec<Vec<String>> {
    let explanation = layout.explanation;
    let adds_up = !layout.is_vote() && matches!(explanation.prediction, Value::Number(_));
    let line = |start: [String; 4], sum: String, cells: Vec<String>| -> Vec<String> {
        start.into_iter().chain(adds_up.then_some(sum)).chain(cells).collect()
    };
    let product = |row: &Adjusted| row.weight * layout.target(row);
    let summed = |name: &dyn Fn(usize) -> String, rows: &[&Adjusted]| {
        let total = |count, weight: f64, class: String| {
            let start = [name(count), String::new(), format!("{weight:.4}"), class];
            line(start, number(rows.iter().map(|row| product(row)).sum()), Vec::new())
        };
        if layout.is_vote() {
            let tally = layout.tally(rows).into_iter();
            return tally.map(|(class, count, weight)| total(count, weight, cell(class))).collect();
        }
        let weight = rows.iter().map(|row| row.weight).sum();
        Vec::from_iter((!rows.is_empty()).then(|| total(rows.len(), weight, String::new())))
    };

    let mut all: Vec<&Adjusted> = explanation.grid.rows().collect();
    let is_long = all.len() > SHOWN_ROWS + 5 && !explanation.grid.others.is_empty();
    let count = if is_long && !is_open { SHOWN_ROWS } else { all.len() };
    all[..count].sort_by_key(|row| row.neighbour);
    let headings = ["row", "distance", "weight", target].map(String::from);
    let columns = explanation.columns.iter().zip(&explanation.units);
    let columns = columns.map(|(name, unit)| with_unit(name, unit)).collect();
    let query = explanation.query.iter().map(cell).collect();
    let mut lines = vec![
        line(headings, format!("weight x {target}"), columns),
        line(["query", "", "", ""].map(String::from), String::new(), query),
    ];
    lines.extend(all[..count].iter().map(|row| {
        let neighbour = layout.neighbour(row);
        let start = [
            neighbour.id.to_string(),
            format!("{:.4}", neighbour.distance),
            format!("{:.4}", row.weight),
            cell(&neighbour.target),
        ];
        line(start, number(product(row)), neighbour.cells.iter().map(cell).collect())
    }));
    lines.extend(summed(&|count| format!("{count} more"), &all[count..]));
    lines.extend(summed(&|_| "total".into(), &all));
    lines
}
