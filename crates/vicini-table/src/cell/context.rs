//! Settles what a column's own cells leave open: by the flags, the other columns, and the
//! training table.

use vicini::Kind;

use super::{Reading, Survey};
use crate::note::Note;
use crate::options::{Conventions, DateOrder, Decimal, Options, Separator};

pub struct Context<'a> {
    options: &'a Options,
    training: Option<&'a Conventions>,
    separator: Option<Separator>,
    /// The spellings that the table's columns prove.
    decimals: Vec<Decimal>,
    orders: Vec<DateOrder>,
}

impl<'a> Context<'a> {
    pub fn new(
        surveys: &[Survey],
        separator: Option<Separator>,
        options: &'a Options,
        training: Option<&'a Conventions>,
    ) -> Self {
        let of_kind = |kind| surveys.iter().filter(move |survey| survey.kind() == kind);
        let mut decimals: Vec<_> = of_kind(Kind::Number).filter_map(Survey::decimal).collect();
        let mut orders: Vec<_> = of_kind(Kind::Date).filter_map(Survey::date_order).collect();
        decimals.dedup();
        orders.dedup();
        Self { options, training, separator, decimals, orders }
    }

    fn table_decimal(&self) -> Option<Decimal> {
        self.options.decimal.or(only(&self.decimals))
    }

    /// Chooses the reading of a training column, and records it for the queries.
    pub fn learn(
        &self,
        name: &str,
        is_text: bool,
        survey: &Survey,
        conventions: &mut Conventions,
        notes: &mut Vec<Note>,
    ) -> Reading {
        if !is_text {
            survey.note_mixture(name, notes);
        }
        let kind = if is_text { Kind::Text } else { survey.kind() };
        let reading = self.reading(name, kind, survey, notes);
        match reading {
            Reading::Number(_) => {
                conventions.decimal = conventions.decimal.or(self.table_decimal())
            }
            Reading::Date(order) => conventions.date_order = conventions.date_order.or(order),
            Reading::Text { na_is_code: true } => conventions.na_is_code.push(name.into()),
            Reading::Text { .. } | Reading::Boolean => {}
        }
        reading
    }

    pub fn reading(
        &self,
        name: &str,
        kind: Kind,
        survey: &Survey,
        notes: &mut Vec<Note>,
    ) -> Reading {
        match kind {
            Kind::Number => {
                survey.note_percent(name, notes);
                Reading::Number(self.decimal(name, survey, notes))
            }
            Kind::Boolean => Reading::Boolean,
            Kind::Date => Reading::Date(self.date_order(survey)),
            Kind::Text => Reading::Text {
                na_is_code: match self.training {
                    Some(training) => training.na_is_code.iter().any(|other| other == name),
                    None => survey.is_all_codes(),
                },
            },
        }
    }

    fn decimal(&self, name: &str, survey: &Survey, notes: &mut Vec<Note>) -> Option<Decimal> {
        let (flag, own) = (self.options.decimal, survey.decimal());
        let chosen = if survey.numbers.ambiguous > 0 { flag.or(own) } else { own.or(flag) };
        if let Some(decimal) = survey.stores_fractions.then_some(Decimal::Point).or(chosen) {
            return Some(decimal);
        }
        // A file with another separator came from another program, with habits of its own.
        let alike = self.training.filter(|training| training.separator == self.separator);
        let trained = alike.and_then(|training| training.decimal);
        match (&self.decimals[..], trained) {
            // Programs write points even where people write commas, so files mix the two.
            ([Decimal::Comma], None | Some(Decimal::Point)) if survey.ambiguous_points > 0 => None,
            (&[decimal], _) | (&[], Some(decimal)) => Some(decimal),
            ([], None) if self.separator != Some(Separator::Byte(b';')) => {
                if survey.numbers.ambiguous > survey.ambiguous_points {
                    notes.push(Note::Thousands { column: name.into() });
                }
                Some(Decimal::Point)
            }
            _ => None,
        }
    }

    fn date_order(&self, survey: &Survey) -> Option<DateOrder> {
        // Those who write dates with dots put the day first.
        let dotted = survey.dotted_dates > 0 && survey.dotted_dates == survey.dates.ambiguous;
        (self.options.date_order.or(survey.date_order()).or(only(&self.orders)))
            .or(dotted.then_some(DateOrder::DayFirst))
            .or(self.training.and_then(|training| training.date_order))
    }
}

fn only<Way: Copy>(ways: &[Way]) -> Option<Way> {
    ways.first().copied().filter(|_| ways.len() == 1)
}
