//! The grid as appraisers lay it out: a column for each comparable, and a line for each way in which
//! they can differ. The page and the workbook both draw this.

use vicini::table::{Adjusted, Explanation, Value};
use vicini_core::counted;

use super::figures::amount;
use super::layout::{Layout, Line, mean, total_weight, with_unit};
use crate::format::cell;

/// Its heading stands over the query's cell, and its entries over the comparables and then the others.
pub struct GridRow {
    pub style: Style,
    pub label: String,
    /// What one more unit is worth.
    pub rate: Option<String>,
    pub query: Entry,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Heading,
    Plain,
    Total,
}

#[derive(Default)]
pub struct Entry {
    pub text: String,
    /// How that differs from the query's, such as "12 m² larger".
    pub gap: Option<String>,
    pub figure: Option<Figure>,
}

pub enum Figure {
    Value(Value),
    Adjustment(f64),
    Share(f64),
}

impl Entry {
    fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    fn figure(figure: Figure) -> Self {
        Self { figure: Some(figure), ..Self::default() }
    }
}

pub struct Table<'a> {
    layout: &'a Layout<'a>,
    /// The rows behind each column: one comparable, or all the others.
    groups: Vec<&'a [Adjusted]>,
}

impl<'a> Table<'a> {
    pub fn new(layout: &'a Layout<'a>) -> Self {
        let grid = &layout.explanation.grid;
        let others = Some(&grid.others[..]).filter(|others| !others.is_empty());
        Self { layout, groups: grid.comparables.chunks(1).chain(others).collect() }
    }

    /// With a row for each of the first `lines`, and one for the rest together.
    pub fn rows(&self, target: &str, lines: usize) -> Vec<GridRow> {
        let (layout, Explanation { grid, columns, id_columns, unit, prediction, .. }) =
            (self.layout, self.layout.explanation);
        let mut rows = vec![self.heading()];
        rows.push(self.each("row", &|row| Entry::text(layout.neighbour(row).id.to_string())));
        for (at, name) in columns[..*id_columns].iter().enumerate() {
            rows.push(self.each(name, &|row| Entry::text(cell(&layout.neighbour(row).cells[at]))));
        }
        rows.push(self.row(Style::Total, &with_unit(target, unit), &|group| match group {
            [row] => Entry::figure(Figure::Value(layout.neighbour(row).target.clone())),
            _ if layout.is_vote() => Entry::default(),
            _ => Entry::figure(Figure::Value(layout.means(group)[0].clone())),
        }));
        let (shown, rest) = self.split(lines);
        rows.extend(shown.iter().map(|line| self.line(line)));

        let sum = |style, label: &str, of: &dyn Fn(&Adjusted) -> f64| {
            self.row(style, label, &|group| Entry::figure(Figure::Adjustment(mean(group, of))))
        };
        if grid.is_adjusted {
            if !rest.is_empty() {
                let total = |row: &Adjusted| rest.iter().map(|line| line.amount(row)).sum();
                rows.push(sum(Style::Plain, &counted(rest.len(), "other column"), &total));
            }
            if grid.remainder != 0.0 {
                rows.push(sum(Style::Plain, "no one column", &|_| grid.remainder));
            }
            rows.push(sum(Style::Total, "net adjustment", &|row| layout.net(row)));
            rows.push(self.row(Style::Total, &format!("adjusted {target}"), &|group| {
                Entry::figure(Figure::Value(layout.means(group)[1].clone()))
            }));
        }
        let share = |group: &[Adjusted]| Entry::figure(Figure::Share(total_weight(group)));
        let whole =
            Entry::figure(Figure::Share(self.groups.iter().map(|own| total_weight(own)).sum()));
        rows.push(GridRow { query: whole, ..self.row(Style::Plain, "weight", &share) });
        if let (Value::Number(_), false) = (prediction, layout.is_vote()) {
            let label = format!("weight × {}", if grid.is_adjusted { "adjusted" } else { target });
            let product = |group: &[Adjusted]| {
                let value = amount(&layout.means(group)[1]).unwrap_or(f64::NAN);
                Entry::figure(Figure::Value(Value::Number(total_weight(group) * value)))
            };
            let query = Entry::figure(Figure::Value(prediction.clone()));
            rows.push(GridRow { query, ..self.row(Style::Total, &label, &product) });
        }
        for (class, total) in &layout.explanation.votes {
            let votes = |group: &[Adjusted]| {
                let own = group.iter().filter(|row| row.value == *class).map(|row| row.weight);
                Entry { figure: own.reduce(|a, b| a + b).map(Figure::Share), ..Entry::default() }
            };
            let row = self.row(Style::Total, &format!("votes for {}", cell(class)), &votes);
            let query = Entry::figure(Figure::Share(*total));
            rows.extend((*total > 0.0).then_some(GridRow { query, ..row }));
        }
        rows
    }

    /// The rows that [`Table::rows`] leaves out, under the same heading.
    pub fn folded(&self, lines: usize) -> Vec<GridRow> {
        let rest = self.split(lines).1;
        let heading = (!rest.is_empty()).then(|| self.heading());
        heading.into_iter().chain(rest.iter().map(|line| self.line(line))).collect()
    }

    /// One line is no shorter for being folded.
    fn split(&self, lines: usize) -> (&[Line], &[Line]) {
        let all = &self.layout.lines;
        all.split_at(if all.len().saturating_sub(1) > lines { lines } else { all.len() })
    }

    fn heading(&self) -> GridRow {
        let name = |(group, number): (&&[Adjusted], usize)| match group.len() {
            1 => Entry::text(format!("Comparable {number}")),
            count => Entry::text(format!("{count} more")),
        };
        GridRow {
            style: Style::Heading,
            label: String::new(),
            rate: None,
            query: Entry::text("Query"),
            entries: self.groups.iter().zip(1..).map(name).collect(),
        }
    }

    fn line(&self, line: &Line) -> GridRow {
        let layout = self.layout;
        let entry = |group: &[Adjusted]| {
            let amount = Some(mean(group, |row| line.amount(row))).filter(|&own| own != 0.0);
            let figure = amount.map(Figure::Adjustment);
            let [row] = group else { return Entry { figure, ..Entry::default() } };
            let text = layout.cells(line, &layout.neighbour(row).cells);
            Entry { text, gap: layout.gap(line, row), figure }
        };
        GridRow {
            rate: layout.rate(line),
            query: Entry::text(layout.cells(line, &layout.explanation.query)),
            ..self.row(Style::Plain, &line.name, &entry)
        }
    }

    /// With nothing for the others.
    fn each(&self, label: &str, entry: &dyn Fn(&Adjusted) -> Entry) -> GridRow {
        let own =
            |group: &[Adjusted]| if let [row] = group { entry(row) } else { Entry::default() };
        self.row(Style::Plain, label, &own)
    }

    fn row(&self, style: Style, label: &str, entry: &dyn Fn(&[Adjusted]) -> Entry) -> GridRow {
        let entries = self.groups.iter().map(|group| entry(group)).collect();
        GridRow { style, label: label.into(), rate: None, query: Entry::default(), entries }
    }
}
