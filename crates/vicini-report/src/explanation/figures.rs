//! Targets and adjustments, all to the same decimal place, so that a reader can add them up.

use vicini::table::{Explanation, Value};

use crate::format::{cell, number};

pub const SECONDS_PER_DAY: f64 = 86_400.0;

#[derive(Clone, Copy)]
pub struct Figures {
    /// `None` for figures too large or too small to write out.
    pub places: Option<usize>,
    /// Whether the target is a date, whose adjustments are shown in days.
    pub is_date: bool,
}

impl Figures {
    /// Five significant digits of the largest target among the comparables.
    pub fn of(explanation: &Explanation) -> Self {
        let comparables = explanation.grid.comparables.iter();
        let targets = comparables.map(|row| &explanation.neighbours[row.neighbour].target);
        let all = targets.chain([&explanation.prediction]).filter_map(amount);
        let is_date = matches!(explanation.prediction, Value::Date(_));
        let places = match all.fold(0.0, |size: f64, own| size.max(own.abs())) {
            _ if is_date => Some(1),
            0.0 => Some(4),
            size @ 1e-4..1e15 => Some((4.0 - size.log10().floor()).max(0.0) as usize),
            _ => None,
        };
        Self { places, is_date }
    }

    /// A target, adjusted or not.
    pub fn value(self, value: &Value) -> String {
        match *value {
            Value::Number(own) => self.plain(own),
            Value::Date(seconds) => cell(&Value::Date(seconds.round())),
            _ => cell(value),
        }
    }

    pub fn plain(self, value: f64) -> String {
        self.places.map_or_else(|| number(value), |places| grouped(value, places))
    }

    /// An adjustment, with its sign.
    pub fn signed(self, value: f64) -> String {
        let text = self.plain(self.scaled(value));
        let is_positive = value > 0.0 && text.contains(|digit| ('1'..='9').contains(&digit));
        let (sign, unit) =
            (if is_positive { "+" } else { "" }, if self.is_date { " days" } else { "" });
        format!("{sign}{text}{unit}")
    }

    /// An adjustment, in the unit that it is shown in.
    pub fn scaled(self, value: f64) -> f64 {
        if self.is_date { value / SECONDS_PER_DAY } else { value }
    }
}

/// A number, or a date in seconds.
pub fn amount(value: &Value) -> Option<f64> {
    match *value {
        Value::Number(own) | Value::Date(own) => Some(own),
        _ => None,
    }
}

/// With commas between thousands, and no sign on what rounds to 0.
pub fn grouped(value: f64, places: usize) -> String {
    let mut text = format!("{:.places$}", value.abs());
    let is_negative = value < 0.0 && text.contains(|digit| ('1'..='9').contains(&digit));
    let whole = text.find('.').unwrap_or(text.len());
    (1..whole).rev().skip(2).step_by(3).for_each(|at| text.insert(at, ','));
    if is_negative { format!("-{text}") } else { text }
}

/// To at least three significant digits, with no zeros after the last.
pub fn rough(value: f64) -> String {
    match value.abs() {
        100.0..1e15 => grouped(value, 0),
        _ => number(format!("{value:.2e}").parse().unwrap_or(value)),
    }
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thousands_are_grouped_and_zero_has_no_sign() {
        let cases = [(-31_000.4, 0), (999.96, 1), (1_234_567.0, 0), (-0.004, 2), (100.0, 0)];
        let texts = cases.map(|(value, places)| grouped(value, places));
        assert_eq!(texts, ["-31,000", "1,000.0", "1,234,567", "0.00", "100"]);
    }
}
