//! Finds the columns that only name their rows. Neither a name nor the values are enough alone, unless
//! chance could not give those values. No rule depends on the order of the rows.

use foldhash::HashSet;
use vicini_core::statistics::{design_effect, extent};

use super::frame::{Cells, Column, Texts};
use super::names::words;

/// Names that a row number has, but that other things have too.
const ROW_NUMBERS: [&str; 14] = [
    "",
    "index",
    "row",
    "rowid",
    "rownames",
    "row names",
    "row number",
    "no",
    "nr",
    "s no",
    "sr no",
    "unnamed 0",
    "index level 0",
    "level 0",
];
/// With fewer rows, the values alone prove nothing.
const FEWEST_ROWS: usize = 50;

/// What shows a column to be an id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Id {
    Named,
    /// The first column has no name, as pandas and R save their index.
    Unnamed,
    RunningCount,
    Serial,
}

impl Id {
    pub fn of(columns: &[Column], at: usize, target: usize) -> Option<Self> {
        let Column { name, cells } = &columns[at];
        let words = words(name);
        let is_named = is_named_id(name);
        let is_row_number =
            name == "#" || (ROW_NUMBERS.contains(&words.join(" ").as_str()) && name.is_ascii());
        let is_unnamed =
            name == "column_1" && columns.get(at + 1).is_none_or(|next| next.name != "column_2");
        let by_values = match cells {
            Cells::Number(values) if values.iter().any(|value| value.fract().abs() > 0.0) => {
                return None;
            }
            Cells::Number(values) => of_numbers(values, &columns[target].cells)
                .filter(|_| !has_at_an_end(name, &["year"])),
            Cells::Text(texts) => are_serials(texts).then_some(Self::Serial),
            _ => return None,
        };
        if !(is_named || is_row_number || is_unnamed) {
            return by_values;
        }
        let (present, distinct) = (cells.len() - cells.missing_count(), distinct_count(cells));
        match (is_named, is_unnamed) {
            // An id with few levels, such as that of a shop, is a category.
            (true, _) => (distinct > 12 && 10 * distinct > present || 2 * distinct > present)
                .then_some(Self::Named),
            (_, true) => (2 * distinct >= present && present > 0).then_some(Self::Unnamed),
            _ => (2 * distinct >= present && present > 0).then_some(Self::Named),
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Named => "named like an id",
            Self::Unnamed => "a saved index, with no name and seldom repeated",
            Self::RunningCount => "a running count, like an id",
            Self::Serial => "never repeated, like an id",
        }
    }
}

pub(super) fn is_named_id(name: &str) -> bool {
    has_at_an_end(name, &["id", "uuid", "guid"])
}

fn has_at_an_end(name: &str, wanted: &[&str]) -> bool {
    let words = words(name);
    [words.first(), words.last()].into_iter().flatten().any(|word| wanted.contains(&word.as_str()))
}

fn distinct_count(cells: &Cells) -> usize {
    match cells {
        Cells::Text(texts) => texts.levels().len(),
        _ => {
            let present =
                cells.numbers().unwrap_or_default().iter().filter(|value| !value.is_nan());
            present.map(|value| value.to_bits()).collect::<HashSet<_>>().len()
        }
    }
}

/// For whole numbers.
fn of_numbers(values: &[f64], target: &Cells) -> Option<Id> {
    let ((low, high), count) = (extent(values.iter().copied()), values.len() as f64);
    let is_time = [
        (19e6, 21e6),
        (19e8, 21e8),
        (19e10, 21e10),
        (19e12, 21e12),
        (5e8, 2e9),
        (5e11, 2e12),
        (5e14, 2e15),
        (5e17, 2e18),
    ]
    .iter()
    .any(|&(first, last)| first <= low && high <= last);
    // Measurements this close together would repeat some 50 times, by the birthday problem.
    let is_crowded = count >= 200.0 && count * count > 100.0 * (high - low) && !is_time;
    let has_one_length = low >= 1e7 && low.log10().floor() == high.log10().floor() && !is_time;
    let id = match high - low + 1.0 == count {
        true => Id::RunningCount,
        // Large amounts never repeat either.
        false if is_crowded || (has_one_length && !goes_with(values, target)) => Id::Serial,
        false => return None,
    };
    let mut seen = HashSet::default();
    let never_repeat = values.len() >= FEWEST_ROWS
        && values.iter().all(|value| !value.is_nan() && seen.insert(value.to_bits()));
    // Evenly spaced values are the x of a curve, and round ones are amounts.
    let step =
        || values.iter().fold(0, |step, value| greatest_common_divisor(step, (value - low) as u64));
    (never_repeat && step() == 1).then_some(id)
}

/// Whether the targets differ between the quarters of `values` by more than chance.
fn goes_with(values: &[f64], target: &Cells) -> bool {
    let number = |row: usize| match target {
        Cells::Text(texts) => f64::from(texts.codes()[row]),
        _ => target.numbers().map_or(f64::NAN, |targets| targets[row]),
    };
    let mut rows: Vec<usize> = (0..values.len()).filter(|&row| !number(row).is_nan()).collect();
    rows.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let targets: Vec<f64> = rows.iter().map(|&row| number(row)).collect();
    let quarters: Vec<u64> = (0..rows.len()).map(|rank| (4 * rank / rows.len()) as u64).collect();
    design_effect(&targets, &quarters) > 2.5
}

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// Whether each cell is a code of its own, such as `C0042` or a UUID.
fn are_serials(texts: &Texts) -> bool {
    let is_code = |level: &String| {
        level.bytes().any(|byte| byte.is_ascii_digit())
            && level.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    let levels = texts.levels();
    levels.len() >= 10 && levels.len() == texts.codes().len() && levels.iter().all(is_code)
}
