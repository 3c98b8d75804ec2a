//! Chooses the format of each column. What its own cells leave open is settled by the user's
//! options, by the table's other columns, and for queries by the training table.

use vicini_core::statistics::{extent, quantile};
use vicini_core::{Setting, excerpt};

use super::cell::{NaValues, Profile};
use super::frame::Kind;
use super::options::{Note, ReadOptions};
use super::raw::RawTable;
use super::schema::{DateOrder, Decimal, Format, Percent, Separator};

/// What the first rows of a table show of its columns.
pub struct Sample {
    /// One for each column.
    pub profiles: Vec<Profile>,
    names: Vec<String>,
    options: ReadOptions,
    separator: Option<Separator>,
    /// The spellings that the table's columns prove.
    decimals: Vec<Decimal>,
    orders: Vec<DateOrder>,
}

/// The training column that a column of queries stands for.
#[derive(Clone, Copy)]
pub(crate) struct Trained<'a> {
    pub format: &'a Format,
    pub values: &'a [f64],
    pub separator: Option<Separator>,
}

impl Trained<'_> {
    /// The sizes of a sample of its values, other than 0.
    fn magnitudes(self) -> impl Iterator<Item = f64> {
        let sample = self.values.iter().step_by(self.values.len().div_ceil(4096).max(1));
        sample.map(|value| value.abs()).filter(|&size| size > 0.0)
    }
}

impl Sample {
    /// Profiles the columns of `table` that `is_evidence` accepts, by their position.
    pub fn new(
        table: &dyn RawTable,
        is_evidence: &dyn Fn(usize) -> bool,
        options: &ReadOptions,
        missing: &NaValues,
    ) -> Self {
        let profile = |at| match is_evidence(at) {
            true => Profile::of(&table.column(at), missing),
            false => Profile::default(),
        };
        let mut sample = Self {
            profiles: (0..table.names().len()).map(profile).collect(),
            names: table.names().to_vec(),
            options: options.clone(),
            separator: table.dialect().separator,
            decimals: Vec::new(),
            orders: Vec::new(),
        };
        sample.compare_columns();
        sample
    }

    /// To be called when the profiles have changed.
    pub(super) fn compare_columns(&mut self) {
        let of_kind = |kind| self.profiles.iter().filter(move |profile| profile.kind() == kind);
        self.decimals = of_kind(Kind::Number).filter_map(Profile::decimal).collect();
        self.orders = of_kind(Kind::Date).filter_map(Profile::date_order).collect();
        self.decimals.dedup();
        self.orders.dedup();
    }

    /// The format of a column whose type is not known beforehand.
    pub fn infer(&self, column: usize, notes: &mut Vec<Note>) -> Format {
        let (name, profile) = (&self.names[column], &self.profiles[column]);
        if profile.is_labels {
            return Format::Label;
        } else if self.options.is_text(name) {
            return Format::Text { na_is_code: profile.is_all_codes() };
        } else if let Some(word) = profile.word_among_values().map(excerpt) {
            let text = format!(
                "column {name:?} mixes values with text such as {word:?}, so it is read as categories"
            );
            notes.push(Note::new(text).hint_value(
                "if that marks a missing cell",
                Setting::Missing,
                &word,
            ));
        }
        match profile.kind() {
            Kind::Number => {
                let percent = profile.has_percent.then_some(Percent::Points);
                notes.extend(
                    percent.map(|_| Note::new(format!("column {name:?}: 12% is read as 12"))),
                );
                Format::Number {
                    decimal: self.decimal(column, None, notes),
                    percent,
                    unit: None,
                    has_multipliers: false,
                }
            }
            Kind::Boolean => {
                Format::Boolean { words: profile.boolean_words().filter(|_| profile.has_text) }
            }
            Kind::Date => Format::Date { order: self.date_order(profile) },
            Kind::Vector => Format::Vector,
            Kind::Text => Format::Text { na_is_code: profile.is_all_codes() },
        }
    }

    /// The format of a column of queries.
    pub(crate) fn follow(&self, column: usize, trained: Trained, notes: &mut Vec<Note>) -> Format {
        let (name, profile) = (&self.names[column], &self.profiles[column]);
        match *trained.format {
            Format::Number { mut percent, .. } => {
                if profile.has_percent && percent.is_none() {
                    let mut sizes: Vec<f64> = trained.magnitudes().collect();
                    let is_fraction = !sizes.is_empty() && quantile(&mut sizes, 0.5) < 1.0;
                    percent = is_fraction.then_some(Percent::Fraction);
                    let value = if is_fraction { "0.12" } else { "12" };
                    let text = format!(
                        "column {name:?}: 12% is read as {value}, to match the training values"
                    );
                    notes.push(Note::new(text));
                }
                Format::Number {
                    decimal: self.decimal(column, Some(trained), notes),
                    percent,
                    unit: None,
                    has_multipliers: false,
                }
            }
            Format::Date { order } => Format::Date { order: self.date_order(profile).or(order) },
            _ => trained.format.clone(),
        }
    }

    fn decimal(
        &self,
        column: usize,
        trained: Option<Trained>,
        notes: &mut Vec<Note>,
    ) -> Option<Decimal> {
        let profile = &self.profiles[column];
        let (asked, own) = (self.options.decimal, profile.decimal());
        let chosen = if profile.numbers.ambiguous > 0 { asked.or(own) } else { own.or(asked) };
        if chosen.is_some() || !profile.has_text {
            return chosen;
        }
        let trained_mark = trained.and_then(|trained| match *trained.format {
            Format::Number { decimal, .. } => decimal,
            _ => None,
        });
        // A file with another separator came from another program, with habits of its own.
        let is_alike = trained.is_some_and(|trained| trained.separator == self.separator);
        if let (Some(trained), Some(Decimal::Comma), Some(readings)) =
            (trained, trained_mark, profile.ambiguous_point)
        {
            let is_unopposed = is_alike && !self.decimals.contains(&Decimal::Point);
            // Programs that write points also write plain CSV, so only another separator is proof.
            if is_unopposed && !matches!(self.separator, None | Some(Separator::Byte(b','))) {
                return trained_mark;
            }
            // The readings are a thousand times apart, so the training values can usually choose.
            let (least, greatest) = extent(trained.magnitudes());
            return match readings
                .map(|value| (least / 10.0..=greatest * 10.0).contains(&value.abs()))
            {
                [true, false] => Some(Decimal::Point),
                [false, true] => Some(Decimal::Comma),
                _ => trained_mark.filter(|_| is_unopposed && self.separator.is_some()),
            };
        }
        let is_semicolon = self.separator == Some(Separator::Byte(b';'));
        match (&self.decimals[..], trained_mark.filter(|_| is_alike || !is_semicolon)) {
            // Programs write points even where people write commas, so files mix the two.
            ([Decimal::Comma], _) if profile.ambiguous_point.is_some() => None,
            (&[decimal], _) => Some(decimal),
            // A later cell with a point must not be taken for thousands unseen.
            ([], Some(Decimal::Comma)) if !is_alike && !profile.has_ambiguous_comma => None,
            (&[], Some(decimal)) => Some(decimal),
            ([], None) if !is_semicolon => {
                if profile.has_ambiguous_comma {
                    let text = format!("column {:?}: commas group thousands", self.names[column]);
                    notes.push(Note::new(text).hint_value("if not", Setting::Decimal, "comma"));
                }
                Some(Decimal::Point)
            }
            _ => None,
        }
    }

    fn date_order(&self, profile: &Profile) -> Option<DateOrder> {
        // Those who write dates with dots put the day first.
        let is_dotted = profile.dotted_dates > 0 && profile.dotted_dates == profile.dates.ambiguous;
        let of_others = self.orders.first().copied().filter(|_| self.orders.len() == 1);
        (self.options.date_order.or(profile.date_order()).or(of_others))
            .or(is_dotted.then_some(DateOrder::DayFirst))
    }
}
