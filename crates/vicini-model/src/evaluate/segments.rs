//! Divides rows by a column: categories by level, numbers by fifths and dates by period.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{Datelike, Days, NaiveDateTime};
use vicini_core::statistics::{quantile_of_sorted, sorted};

use crate::data::cell::to_datetime;
use crate::data::{Cells, Value, readable};

/// Numbers with more distinct values than this are divided into fifths.
const MOST_VALUES: usize = 12;
/// Dates are divided by the shortest period that gives no more segments than this.
const MOST_PERIODS: usize = 16;

/// Each names the period of a time. The names sort as the periods do.
const PERIODS: [fn(NaiveDateTime) -> String; 7] = [
    |time| time.format("%Y-%m-%d %H:00").to_string(),
    |time| time.date().to_string(),
    |time| {
        let back = Days::new(time.weekday().num_days_from_monday().into());
        format!("week of {}", time.date().checked_sub_days(back).unwrap_or(time.date()))
    },
    |time| format!("{:04}-{:02}", time.year(), time.month()),
    |time| format!("{:04} Q{}", time.year(), time.month0() / 3 + 1),
    |time| format!("{:04}", time.year()),
    |time| format!("{:04}s", time.year().div_euclid(10) * 10),
];

/// A segment's name or value, and the positions of its cells.
pub(super) type Part = (Value, Vec<usize>);

/// The segments of `cells`, in order. That of the missing cells is the last.
pub(super) fn divide(cells: &Cells) -> Vec<Part> {
    let (missing, present): (Vec<usize>, Vec<usize>) =
        (0..cells.len()).partition(|&row| Value::of(cells, row) == Value::Missing);
    let mut parts = match cells {
        Cells::Text(texts) => {
            by_name(&present, |row| texts.get(row).unwrap_or_default().to_owned())
        }
        Cells::Date(times) => by_period(times, &present),
        _ => by_size(cells, present),
    };
    parts.extend((!missing.is_empty()).then_some((Value::Missing, missing)));
    parts
}

fn by_name(rows: &[usize], name: impl Fn(usize) -> String) -> Vec<Part> {
    let mut parts = BTreeMap::<String, Vec<usize>>::new();
    rows.iter().for_each(|&row| parts.entry(name(row)).or_default().push(row));
    parts.into_iter().map(|(name, rows)| (Value::Text(name), rows)).collect()
}

fn by_period(times: &[f64], rows: &[usize]) -> Vec<Part> {
    let name = |period: usize, row: usize| {
        to_datetime(times[row]).map_or("past any calendar".into(), PERIODS[period])
    };
    let is_short_enough = |&period: &usize| {
        let mut names = BTreeSet::new();
        rows.iter().all(|&row| {
            names.insert(name(period, row));
            names.len() <= MOST_PERIODS
        })
    };
    let first = usize::from(rows.iter().all(|&row| times[row] % 86_400.0 == 0.0));
    let period = (first..PERIODS.len()).find(is_short_enough).unwrap_or(PERIODS.len() - 1);
    by_name(rows, |row| name(period, row))
}

fn by_size(cells: &Cells, mut rows: Vec<usize>) -> Vec<Part> {
    let values = cells.numbers().unwrap_or_default();
    rows.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let equal = rows.chunk_by(|&a, &b| values[a] == values[b]);
    if equal.clone().count() <= MOST_VALUES {
        return equal.map(|rows| (Value::of(cells, rows[0]), rows.into())).collect();
    }
    let all = sorted(rows.iter().map(|&row| values[row]).collect());
    let edges = [0.2, 0.4, 0.6, 0.8].map(|share| quantile_of_sorted(&all, share));
    // Equal numbers stay in one segment.
    let fifth = |row: usize| edges.partition_point(|&edge| edge < values[row]);
    let part = |rows: &[usize]| {
        let [low, high] = [rows[0], rows[rows.len() - 1]].map(|row| readable(values[row]));
        (Value::Text(if low == high { low } else { format!("{low} to {high}") }), rows.into())
    };
    rows.chunk_by(|&a, &b| fifth(a) == fifth(b)).map(part).collect()
}
