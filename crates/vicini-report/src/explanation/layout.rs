//! What every form of a grid shares: its lines, their order, and the words for a difference.

use vicini::table::{Adjusted, Comparable, Explanation, Value};
use vicini_core::counted;

use super::figures::{Figures, SECONDS_PER_DAY, amount, rough};
use crate::format::cell;

const KM_PER_DEGREE: f64 = 111.195;

/// One input, or the latitude and the longitude together.
pub struct Line {
    pub name: String,
    /// Positions in [`Explanation::columns`].
    pub columns: Vec<usize>,
}

pub struct Layout<'a> {
    pub explanation: &'a Explanation,
    pub figures: Figures,
    /// By the size of their adjustments, and then by their share of the distance.
    pub lines: Vec<Line>,
}

impl<'a> Layout<'a> {
    pub fn new(explanation: &'a Explanation) -> Self {
        let Explanation { columns, place, id_columns, distance_shares, grid, .. } = explanation;
        let line = |at: usize| match *place {
            Some([latitude, longitude]) if at == latitude => {
                Some(Line { name: "location".into(), columns: vec![latitude, longitude] })
            }
            Some([_, longitude]) if at == longitude => None,
            _ => Some(Line { name: columns[at].clone(), columns: vec![at] }),
        };
        let ranks: std::collections::HashMap<&String, usize> =
            distance_shares.iter().map(|(name, _)| name).zip(0..).collect();
        let keyed = |line: Line| {
            let sizes = grid.comparables.iter().map(|row| row.weight * line.amount(row).abs());
            (sizes.sum::<f64>(), ranks.get(&columns[line.columns[0]]), line)
        };
        let mut lines: Vec<_> = (*id_columns..columns.len()).filter_map(line).map(keyed).collect();
        lines.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let lines = lines.into_iter().map(|(.., line)| line).collect();
        Self { explanation, figures: Figures::of(explanation), lines }
    }

    pub fn neighbour(&self, row: &Adjusted) -> &'a Comparable {
        &self.explanation.neighbours[row.neighbour]
    }

    pub fn is_vote(&self) -> bool {
        !self.explanation.votes.is_empty()
    }

    /// The cells of its id columns.
    pub fn ids(&self, row: &Adjusted) -> Vec<String> {
        self.neighbour(row).cells[..self.explanation.id_columns].iter().map(cell).collect()
    }

    /// Such as "row 12 (id 1013)".
    pub fn name(&self, row: &Adjusted) -> String {
        let ids = self.explanation.columns.iter().zip(self.ids(row));
        let ids: Vec<String> =
            ids.filter(|(_, id)| !id.is_empty()).map(|(name, id)| format!("{name} {id}")).collect();
        let ids = if ids.is_empty() { String::new() } else { format!(" ({})", ids.join(", ")) };
        format!("row {}{ids}", self.neighbour(row).id)
    }

    /// All that is added to a row's target.
    pub fn net(&self, row: &Adjusted) -> f64 {
        row.adjustments.iter().sum::<f64>() + self.explanation.grid.remainder
    }

    /// A row's target, in seconds if it is a date.
    pub fn target(&self, row: &Adjusted) -> f64 {
        amount(&self.neighbour(row).target).unwrap_or(f64::NAN)
    }

    /// The weighted mean of some rows' targets, and of their adjusted values.
    pub fn means(&self, rows: &[Adjusted]) -> [Value; 2] {
        let target = mean(rows, |row| self.target(row));
        [target, target + mean(rows, |row| self.net(row))].map(if self.figures.is_date {
            Value::Date
        } else {
            Value::Number
        })
    }

    /// The weight that `rows` give to each class which has any of it, in the order of the votes.
    pub fn tally(&self, rows: &[&Adjusted]) -> Vec<(&'a Value, usize, f64)> {
        let total = |(class, _): &'a (Value, f64)| {
            let own = rows.iter().filter(|row| row.value == *class);
            (class, own.clone().count(), own.map(|row| row.weight).sum())
        };
        self.explanation.votes.iter().map(total).filter(|&(_, count, _)| count > 0).collect()
    }

    /// A line's cells, with their unit.
    pub fn cells(&self, line: &Line, cells: &[Value]) -> String {
        let shown = |&at: &usize| match (&cells[at], &self.explanation.units[at]) {
            (Value::Number(degrees), _) if line.columns.len() > 1 => format!("{degrees:.4}"),
            (own @ Value::Number(_), Some(unit)) => format!("{} {unit}", cell(own)),
            (Value::Missing, _) => "unknown".into(),
            (own, _) => cell(own),
        };
        line.columns.iter().map(shown).collect::<Vec<_>>().join(", ")
    }

    /// How far a row's cell is from the query's, such as "12 m² larger", if both are numbers or dates.
    pub fn gap(&self, line: &Line, row: &Adjusted) -> Option<String> {
        let (cells, query) = (&self.neighbour(row).cells, &self.explanation.query);
        if line.columns.len() > 1 {
            return self.offset(row).filter(|offset| *offset != [0.0; 2]).map(direction);
        }
        let at = line.columns[0];
        let gap = Some(amount(&cells[at])? - amount(&query[at])?).filter(|&gap| gap != 0.0)?;
        let (size, words) = match (&cells[at], &self.explanation.units[at]) {
            (Value::Date(_), _) => (time_span(gap.abs()), ["earlier", "later"]),
            (_, Some(unit)) => (format!("{} {unit}", rough(gap.abs())), ["smaller", "larger"]),
            _ => (rough(gap.abs()), ["lower", "higher"]),
        };
        Some(format!("{size} {}", words[usize::from(gap > 0.0)]))
    }

    /// How a row differs from the query, or `None` if it does not.
    pub fn difference(&self, line: &Line, row: &Adjusted) -> Option<String> {
        let (cells, query) = (&self.neighbour(row).cells, &self.explanation.query);
        self.gap(line, row).or_else(|| match [&cells[line.columns[0]], &query[line.columns[0]]] {
            [Value::Vector(_), Value::Vector(_)] => {
                (line.amount(row) != 0.0).then(|| "differs".into())
            }
            _ if line.columns.iter().all(|&at| cells[at] == query[at]) => None,
            [Value::Missing, _] => Some("unknown".into()),
            [_, Value::Missing] => {
                Some(format!("{}, the query's is unknown", self.cells(line, cells)))
            }
            _ => Some(format!("{}, not {}", self.cells(line, cells), self.cells(line, query))),
        })
    }

    /// Kilometres east and north of the query, on a map that is true near it.
    pub fn offset(&self, row: &Adjusted) -> Option<[f64; 2]> {
        let [latitude, longitude] = self.explanation.place?;
        let degrees = |cells: &[Value]| {
            let (north, east) = (amount(&cells[latitude])?, amount(&cells[longitude])?);
            (north.abs() <= 90.0 && east.abs() <= 360.0).then_some((north, east))
        };
        let (own, query) =
            (degrees(&self.neighbour(row).cells)?, degrees(&self.explanation.query)?);
        let east = own.1 - query.1;
        let east = (east - 360.0 * (east / 360.0).round()) * query.0.to_radians().cos();
        Some([east, own.0 - query.0].map(|degrees| degrees * KM_PER_DEGREE))
    }

    /// What one more unit of a line is worth, such as "+2,583 per m²".
    pub fn rate(&self, line: &Line) -> Option<String> {
        let &[at] = &line.columns[..] else { return None };
        let rate = self.explanation.grid.rates.get(at)?.filter(|&rate| rate != 0.0)?;
        let unit = match (&self.explanation.query[at], &self.explanation.units[at]) {
            (Value::Date(_), _) => "day",
            (Value::Number(_), unit) => unit.as_deref().unwrap_or("unit"),
            _ => return None,
        };
        let days = if self.figures.is_date { " days" } else { "" };
        let sign = if rate > 0.0 { "+" } else { "" };
        Some(format!("{sign}{}{days} per {unit}", rough(self.figures.scaled(rate))))
    }
}

impl Line {
    /// What it adds to a row's target.
    pub fn amount(&self, row: &Adjusted) -> f64 {
        self.columns.iter().filter_map(|&at| row.adjustments.get(at)).sum()
    }
}

pub fn total_weight(rows: &[Adjusted]) -> f64 {
    rows.iter().fold(0.0, |total, row| total + row.weight)
}

/// Under the rows' weights.
pub fn mean(rows: &[Adjusted], of: impl Fn(&Adjusted) -> f64) -> f64 {
    rows.iter().map(|row| row.weight * of(row)).sum::<f64>() / total_weight(rows)
}

pub fn with_unit(name: &str, unit: &Option<String>) -> String {
    unit.as_ref().map_or(name.into(), |unit| format!("{name} ({unit})"))
}

/// In metres or kilometres.
pub fn length(km: f64) -> String {
    if km < 1.0 { format!("{:.0} m", 1000.0 * km) } else { format!("{} km", rough(km)) }
}

/// Such as "1.2 km NE".
fn direction([east, north]: [f64; 2]) -> String {
    let eighths = (east.atan2(north) / std::f64::consts::FRAC_PI_4).round().rem_euclid(8.0);
    let point = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"][eighths as usize % 8];
    format!("{} {point}", length(east.hypot(north)))
}

fn time_span(seconds: f64) -> String {
    let units = [(SECONDS_PER_DAY, "day"), (3600.0, "hour"), (60.0, "minute")];
    let fits = |&(size, _): &(f64, &str)| seconds >= 2.0 * size || seconds == size;
    match units.into_iter().find(fits) {
        Some((size, unit)) => counted((seconds / size).round() as usize, unit),
        None => format!("{} s", rough(seconds)),
    }
}
