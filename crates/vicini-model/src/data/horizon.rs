//! How far past the last known row predictions are for.

use std::str::FromStr;

use vicini_core::{Error, Result};

use super::cell::NaValues;
use super::column::StoredColumn;
use super::frame::Kind;
use super::raw::RawCell;
use super::schema::Format;

/// How far past the last known row predictions are for. It parses from `14d`, `6 months` or `30`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Horizon {
    /// For a column of dates.
    Seconds(f64),
    /// For a column of numbers, in its own unit.
    Number(f64),
}

impl FromStr for Horizon {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let format = Format::Duration { is_minutes_first: false };
        let seconds =
            || format.parse(RawCell::Text(text), &NaValues::default()).ok().map(Self::Seconds);
        (text.trim().parse().ok().map(Self::Number).or_else(seconds)).ok_or_else(|| {
            Error::parameter(
                "the horizon",
                "a duration such as 14d, or a number",
                format!("{text:?}"),
            )
        })
    }
}

impl Horizon {
    /// In the unit of the column of times.
    pub(crate) fn along(self, times: Option<&StoredColumn>) -> Result<f64> {
        let refuse =
            |expected: &str, found: String| Err(Error::parameter("the horizon", expected, found));
        let Some(StoredColumn { name, kind, values, .. }) = times else {
            return Err(Error::HorizonWithoutTime);
        };
        let has_whole_days = || values.iter().all(|time| time.is_nan() || time % 86_400.0 == 0.0);
        match (self, kind) {
            (Self::Seconds(length) | Self::Number(length), _)
                if !(length > 0.0 && length.is_finite()) =>
            {
                refuse("above 0", length.to_string())
            }
            (Self::Seconds(seconds), Kind::Date) if seconds < 86_400.0 && has_whole_days() => {
                refuse(
                    &format!(
                        "a day or more, since {name:?} holds whole days (3mo is three months)"
                    ),
                    format!("{} minutes", seconds / 60.0),
                )
            }
            (Self::Seconds(length), Kind::Date) | (Self::Number(length), Kind::Number) => {
                Ok(length)
            }
            (Self::Number(length), _) => refuse(
                &format!("a duration such as {length}d, since {name:?} holds dates"),
                length.to_string(),
            ),
            (Self::Seconds(_), _) => refuse(
                &format!("a plain number, since {name:?} holds numbers"),
                "a duration".into(),
            ),
        }
    }
}
