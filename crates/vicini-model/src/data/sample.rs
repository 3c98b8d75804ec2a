//! Chooses the format of each column. What its own cells leave open is settled by the user's
//! options, by the table's other columns, and for queries by the training table.
//!
//! Each guess that changes what a cell says gets a note, with the setting that overrules it.

use vicini_core::statistics::quantile;
use vicini_core::{Setting, excerpt};

use super::cell::{Grammar, NaValues, Profile, is_symbol};
use super::decimal::{Evidence, Trained};
use super::frame::Kind;
use super::options::{Note, ReadOptions};
use super::raw::{RawCell, RawTable};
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
        let with_text = self.profiles.iter().filter(|profile| profile.has_text);
        let read_by =
            |grammar| with_text.clone().filter(move |profile| profile.grammar() == grammar);
        self.decimals = read_by(Grammar::Number).filter_map(Profile::decimal).collect();
        self.orders = read_by(Grammar::Date).filter_map(Profile::date_order).collect();
        self.decimals.dedup();
        self.orders.dedup();
    }

    /// Whether the user asked for this column to be read as numbers.
    pub(crate) fn is_forced(&self, column: usize) -> bool {
        self.options.is_number(&self.names[column])
    }

    /// The format of a column whose type is not known beforehand.
    pub fn infer(&self, column: usize, notes: &mut Vec<Note>) -> Format {
        let (name, profile) = (&self.names[column], &self.profiles[column]);
        let text = Format::Text { na_is_code: profile.is_all_short_codes() };
        let grammar = match profile.grammar() {
            _ if profile.is_labels => return Format::Label,
            Grammar::Code(digits) if self.options.is_text(name) => return Format::Code { digits },
            _ if self.options.is_text(name) => return text,
            _ if self.is_forced(column) && profile.is_mostly_durations() => Grammar::Duration,
            _ if self.is_forced(column) => Grammar::Number,
            grammar => grammar,
        };
        let format = match grammar {
            Grammar::Number => return self.numbers(column, notes),
            Grammar::Duration => Format::Duration { is_minutes_first: profile.is_minutes_first() },
            Grammar::Date => Format::Date { order: self.date_order(profile) },
            Grammar::Boolean => {
                Format::Boolean { words: profile.boolean_words().filter(|_| profile.has_text) }
            }
            Grammar::Vector => Format::Vector,
            Grammar::Code(digits) => Format::Code { digits },
            Grammar::Text => text,
        };
        let example = match grammar {
            Grammar::Duration => Some(&profile.durations.example),
            Grammar::Date if profile.versions > 0 && profile.versions == profile.filled => {
                Some(&profile.dates.example)
            }
            Grammar::Date => profile.month_and_year.as_ref(),
            _ => None,
        };
        let guess = example.and_then(|cell| reading_note(name, cell, &format));
        notes.extend(guess.map(|note| note.hint_value("for categories", Setting::Text, name)));
        if format == (Format::Date { order: Some(DateOrder::YearFirst) })
            && self.options.date_order.is_none()
        {
            let note = reading_note(name, &profile.dates.example, &format);
            notes.extend(
                note.map(|note| {
                    note.hint_value("if the day comes first", Setting::DateOrder, "dmy")
                }),
            );
        }
        notes.extend(categories_note(name, profile, grammar));
        format
    }

    pub(super) fn numbers(&self, column: usize, notes: &mut Vec<Note>) -> Format {
        let (name, profile) = (&self.names[column], &self.profiles[column]);
        let cells = profile.unit(self.is_forced(column)).0;
        let unit = cells.map(|cells| cells.unit.as_str());
        let (decimal, is_guess) = self.decimal(column, unit, None);
        let format = Format::Number {
            decimal,
            unit: unit.map(Into::into),
            has_multipliers: profile.units.multiplier().is_some(),
            percent: (unit == Some("%")).then_some(Percent::Points),
        };
        let example = profile.units.multiplied().or(cells.map(|cells| cells.example.as_str()));
        match decimal.filter(|_| is_guess) {
            Some(decimal) => notes.extend(self.thousands_note(column, &format, decimal)),
            None => notes.extend(
                example
                    .and_then(|cell| reading_note(name, cell, &format))
                    .map(|note| note.hint_value("for categories", Setting::Text, name)),
            ),
        }
        if let Some(cells) = cells.filter(|cells| profile.units.is_apart(cells)) {
            let (plain, unit) = (&profile.units.bare.example, &cells.unit);
            let text = format!(
                "column {name:?}: plain numbers such as {plain:?} are taken to be in {unit} too, though their size differs"
            );
            notes.push(Note::new(text).hint_value("for categories", Setting::Text, name));
        }
        format
    }

    /// The format of a column of queries.
    pub(crate) fn follow(&self, column: usize, trained: Trained, notes: &mut Vec<Note>) -> Format {
        let (name, profile) = (&self.names[column], &self.profiles[column]);
        match trained.format.clone() {
            Format::Number { unit, has_multipliers, mut percent, .. } => {
                // Where the training cells were plain, a symbol adds nothing but any other unit may.
                let own =
                    profile.unit(true).0.map(|cells| &cells.unit).filter(|own| is_symbol(own));
                let unit = unit.or(own.cloned());
                if unit.as_deref() == Some("%") && percent.is_none() {
                    let mut sizes: Vec<f64> = trained.magnitudes().collect();
                    let is_fraction = !sizes.is_empty() && quantile(&mut sizes, 0.5) < 1.0;
                    percent = is_fraction.then_some(Percent::Fraction);
                    let value = if is_fraction { "0.12" } else { "12" };
                    let text = format!(
                        "column {name:?}: 12% is read as {value}, to match the training values"
                    );
                    notes.push(Note::new(text));
                }
                let (decimal, is_guess) = self.decimal(column, unit.as_deref(), Some(trained));
                let is_new = !matches!(trained.format, Format::Number { decimal: used, .. } if *used == decimal);
                let format = Format::Number { decimal, unit, has_multipliers, percent };
                let guess = decimal.filter(|_| is_guess && is_new);
                notes.extend(
                    guess.and_then(|decimal| self.thousands_note(column, &format, decimal)),
                );
                format
            }
            // A few queries could as well start with their day.
            format @ Format::Date { order: Some(DateOrder::YearFirst) }
                if self.options.date_order.is_none() && profile.could_be_year_first() =>
            {
                format
            }
            Format::Date { order } => Format::Date { order: self.date_order(profile).or(order) },
            format => format,
        }
    }

    /// The column's mark, and whether it is a guess by which some cell's mark groups thousands.
    fn decimal(
        &self,
        column: usize,
        unit: Option<&str>,
        trained: Option<Trained>,
    ) -> (Option<Decimal>, bool) {
        let profile = &self.profiles[column];
        let (asked, own) = (self.options.decimal, profile.decimal());
        let chosen = if profile.numbers.ambiguous > 0 { asked.or(own) } else { own.or(asked) };
        if chosen.is_some() || !profile.has_text {
            return (chosen, false);
        }
        let (others, separator) = (&self.decimals[..], self.separator);
        let guess = Evidence { profile, unit, others, separator, trained }.decimal();
        (
            guess,
            if guess == Some(Decimal::Comma) {
                profile.marks.point.is_some()
            } else {
                profile.marks.comma.is_some()
            },
        )
    }

    fn thousands_note(&self, column: usize, format: &Format, decimal: Decimal) -> Option<Note> {
        let note =
            reading_note(&self.names[column], &self.profiles[column].numbers.example, format)?;
        Some(note.hint_value("if that is a fraction", Setting::Decimal, decimal.other().name()))
    }

    fn date_order(&self, profile: &Profile) -> Option<DateOrder> {
        // Those who write dates with dots put the day first.
        let is_dotted = profile.dotted_dates > 0 && profile.dotted_dates == profile.dates.ambiguous;
        let of_others = self.orders.first().copied().filter(|_| self.orders.len() == 1);
        (self
            .options
            .date_order
            .or(profile.is_year_first().then_some(DateOrder::YearFirst))
            .or(profile.date_order())
            .or(of_others))
        .or(is_dotted.then_some(DateOrder::DayFirst))
    }
}

/// Shows a guess by what it makes of one cell.
fn reading_note(name: &str, cell: &str, format: &Format) -> Option<Note> {
    let value = format.parse(RawCell::Text(cell), &NaValues::default()).ok()?;
    let unit = format.unit().map_or(String::new(), |unit| format!(", in {unit}"));
    let value = RawCell::typed(format.kind(), value).text();
    Some(Note::new(format!("column {name:?}: {:?} is read as {value}{unit}", excerpt(cell))))
}

/// Says why a column whose cells look like values is read as categories.
fn categories_note(name: &str, profile: &Profile, grammar: Grammar) -> Option<Note> {
    let (units, filled) = (profile.units.ranked(), profile.filled);
    let (numbers, dates) = (profile.unit(false).1, profile.date_count());
    let why = match (grammar, &profile.first_word, &units[..]) {
        (Grammar::Code(_), ..) => {
            format!("holds codes such as {:?}", profile.digits.code.as_ref()?)
        }
        _ if grammar != Grammar::Text || profile.declared == Some(Kind::Text) => return None,
        (_, Some(word), _) if 4 * dates >= filled && dates > numbers => {
            let text = format!("column {name:?} mixes dates with text such as {:?}", excerpt(word));
            let note = Note::new(text + ", so it is read as categories");
            return Some(note.hint_value("if that marks a missing cell", Setting::Missing, word));
        }
        _ if 4 * numbers < filled
            && !units.first().is_some_and(|first| {
                profile.units.is_apart(first)
                    && 4 * first.count >= filled.min(4 * profile.units.bare.count)
            }) =>
        {
            return None;
        }
        (_, Some(word), _) if 2 * profile.units.quantities() < numbers + filled => {
            format!("mixes numbers with text such as {:?}", excerpt(word))
        }
        (_, _, [first, second, ..]) => {
            format!("mixes units, as in {:?} and {:?}", first.example, second.example)
        }
        (_, _, [only]) => format!("mixes plain numbers with cells such as {:?}", only.example),
        _ => return None,
    };
    let note = Note::new(format!("column {name:?} {why}, so it is read as categories"));
    Some(note.hint_value("for numbers", Setting::Number, name))
}
