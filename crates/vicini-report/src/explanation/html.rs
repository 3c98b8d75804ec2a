//! The grid as HTML, for a notebook and in a report. Every text from a table is escaped.

use vicini::table::{Adjusted, Explanation, Value};
use vicini_core::counted;

use super::figures::{Figures, percent};
use super::grid::{Entry, Figure, GridRow, Style, Table};
use super::layout::{Layout, total_weight};
use super::map::map;
use super::report::Page;
use super::text::heading;

/// The rules that [`explanation_html`] needs, for a `style` element.
pub const NOTEBOOK_STYLE: &str = include_str!("grid.css");
const PAGE_STYLE: &str = include_str!("page.css");

/// As many inputs as fit on a printed page, and as many comparables as fit across it.
const LINES: usize = 10;
const COLUMNS: usize = 6;
/// Any number of rows can tie for a place.
const MOST_LISTED: usize = 500;

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>", escaped(text))
}

/// The prediction and its grid.
pub fn explanation_html(explanation: &Explanation) -> String {
    let target = &explanation.target;
    let lines: Vec<String> = heading(explanation, target).iter().map(|own| escaped(own)).collect();
    format!("<p>{}</p>{}", lines.join("<br>"), grid(&Layout::new(explanation), target))
}

/// A whole file, which needs no other and runs no script.
pub(super) fn document(pages: &[Page], targets: &[&str]) -> String {
    let pages: String = pages.iter().map(|own| page(own, &own.explanation.target)).collect();
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <link rel=\"icon\" href=\"data:,\">\n{}\n<style>\n{NOTEBOOK_STYLE}{PAGE_STYLE}</style>\n{pages}</html>\n",
        element("title", &format!("Predicted {}", targets.join(", ")))
    )
}

fn page(page: &Page, target: &str) -> String {
    let layout = Layout::new(&page.explanation);
    let value = match &page.explanation.prediction {
        Value::Missing => "none".into(),
        value => layout.figures.value(value),
    };
    let range = page.range(layout.figures).map_or(String::new(), |range| element("p", &range));
    let notes: String = page.notes().map(|note| element("li", &note)).collect();
    let notes = if notes.is_empty() { notes } else { format!("<ul class=\"notes\">{notes}</ul>") };
    let method: String = page.method.iter().map(|paragraph| element("p", paragraph)).collect();
    format!(
        "<article>\n<header>{}<div>{}{}{range}</div></header>\n{notes}{}\n\
         <footer>{}<section><h2>Method</h2>{method}</section></footer>\n</article>\n",
        element("h1", &page.name),
        element("p", &page.label(target)),
        element("strong", &value),
        grid(&layout, target),
        map(&layout).unwrap_or_default(),
    )
}

fn grid(layout: &Layout<'_>, target: &str) -> String {
    let (table, grid) = (Table::new(layout), &layout.explanation.grid);
    if grid.comparables.is_empty() {
        return String::new();
    }
    let mut html = tables(&table.rows(target, LINES), layout.figures);
    let mut fold = |summary: String, inside: String| {
        html += &format!("<details>{}{inside}</details>", element("summary", &summary));
    };
    if let folded @ [_, rest @ ..] = &table.folded(LINES)[..] {
        fold(counted(rest.len(), "other column"), tables(folded, layout.figures));
    }
    if !grid.others.is_empty() {
        let (count, weight) = (grid.others.len(), percent(total_weight(&grid.others)));
        fold(format!("{count} more rows, with {weight} of the weight"), others(layout, target));
    }
    format!("<div class=\"vicini-grid\">{html}</div>")
}

/// One table, or several below each other if it would be too wide.
fn tables(rows: &[GridRow], figures: Figures) -> String {
    let table = |first: usize| {
        let row = |GridRow { style, label, rate, query, entries }: &GridRow| {
            let tag = if *style == Style::Heading { "th" } else { "td" };
            let cells = [query].into_iter().chain(entries.iter().skip(first).take(COLUMNS));
            let cells: String =
                cells.map(|own| format!("<{tag}>{}</{tag}>", entry(own, figures))).collect();
            let class = ["heading", "plain", "total"][*style as usize];
            let rate = rate.as_ref().map_or(String::new(), |rate| element("small", rate));
            format!(
                "<tr class=\"{class}\"><th scope=\"row\">{}{rate}</th>{cells}</tr>\n",
                escaped(label).replace('_', "_<wbr>")
            )
        };
        format!("<table>\n{}</table>", rows.iter().map(row).collect::<String>())
    };
    (0..rows[0].entries.len()).step_by(COLUMNS).map(table).collect()
}

fn entry(Entry { text, gap, figure }: &Entry, figures: Figures) -> String {
    let figure = match figure {
        Some(Figure::Value(value)) => escaped(&figures.value(value)),
        Some(Figure::Share(share)) => percent(*share),
        Some(Figure::Adjustment(amount)) => element("b", &figures.signed(*amount)),
        None => String::new(),
    };
    let gap = gap.as_ref().map_or(String::new(), |gap| element("small", gap));
    format!("{}{gap}{figure}", escaped(text).replace('_', "_<wbr>"))
}

/// A line for each of the other rows.
fn others(layout: &Layout<'_>, target: &str) -> String {
    let (grid, figures) = (&layout.explanation.grid, layout.figures);
    let line = |tag: &str, texts: [&str; 6]| {
        let cells = texts.into_iter().take(if grid.is_adjusted { 6 } else { 3 });
        format!("<tr>{}</tr>\n", cells.map(|text| element(tag, text)).collect::<String>())
    };
    let row = |row: &Adjusted| {
        let lines = layout.lines.iter().filter(|line| line.amount(row) != 0.0);
        let largest = lines.max_by(|a, b| a.amount(row).abs().total_cmp(&b.amount(row).abs()));
        let largest = largest.and_then(|line| {
            let amount = figures.signed(line.amount(row));
            Some(format!("{}: {}: {amount}", line.name, layout.difference(line, row)?))
        });
        let (name, weight) = (layout.name(row), format!("{:.2}%", 100.0 * row.weight));
        let [own, adjusted] =
            [&layout.neighbour(row).target, &row.value].map(|own| figures.value(own));
        let net = figures.signed(layout.net(row));
        line("td", [&name, &weight, &own, &net, &adjusted, &largest.unwrap_or_default()])
    };
    let headings =
        line("th", ["", "weight", target, "net adjustment", "adjusted", "largest adjustment"]);
    let rows: String = grid.others.iter().take(MOST_LISTED).map(row).collect();
    let unlisted = match grid.others.len().saturating_sub(MOST_LISTED) {
        0 => String::new(),
        count => element("p", &format!("and {} of no greater weight", counted(count, "row"))),
    };
    format!("<table class=\"others\">\n{headings}{rows}</table>{unlisted}")
}
