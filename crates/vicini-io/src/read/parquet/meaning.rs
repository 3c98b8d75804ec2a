//! What a stored value stands for: as a number for the model, and as text that loses nothing.

use std::fmt::Write;

use chrono::{DateTime, NaiveDateTime, NaiveTime};
use num_bigint::BigInt;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as PhysicalType};
use parquet::schema::types::ColumnDescriptor;
use vicini_model::data::cell::push_number;

use crate::parquet::Scalar;
use crate::parquet::arrow_schema::ArrowType;

/// The widest decimal of any writer has 76 digits. A wider one is taken for plain bytes.
const MOST_DIGITS: i32 = 100;
const MOST_DECIMAL_BYTES: usize = 48;

/// `places` are decimal places: 3 for a count of milliseconds.
#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Boolean,
    Integer,
    Unsigned32,
    Unsigned64,
    /// A decimal, or a duration in seconds.
    Decimal {
        places: i32,
    },
    /// A decimal with no places, too long for an `f64`. It is most likely an id.
    LongInteger,
    Half,
    Single,
    Double,
    Days,
    Timestamp {
        places: i32,
        is_utc: bool,
    },
    TimeOfDay {
        places: i32,
    },
    Uuid,
    /// Text, or bytes in hexadecimal if they are not text.
    Bytes,
}

impl Meaning {
    pub fn of(column: &ColumnDescriptor, arrow: ArrowType) -> Self {
        let places = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 3,
            TimeUnit::MICROS => 6,
            TimeUnit::NANOS => 9,
        };
        match column.logical_type_ref() {
            Some(LogicalType::Timestamp(kind)) => {
                let is_utc = kind.is_adjusted_to_u_t_c;
                return Self::Timestamp { places: places(&kind.unit), is_utc };
            }
            Some(LogicalType::Time(kind)) => return Self::TimeOfDay { places: places(&kind.unit) },
            Some(LogicalType::Float16) => return Self::Half,
            Some(LogicalType::Uuid) => return Self::Uuid,
            _ => {}
        }
        match (column.converted_type(), column.physical_type()) {
            (ConvertedType::DECIMAL, _) => match (column.type_precision(), column.type_scale()) {
                (16..=MOST_DIGITS, 0) => Self::LongInteger,
                (..=MOST_DIGITS, places @ 0..=MOST_DIGITS) => Self::Decimal { places },
                _ => Self::Bytes,
            },
            (ConvertedType::DATE, _) => Self::Days,
            (ConvertedType::TIMESTAMP_MILLIS, _) => Self::Timestamp { places: 3, is_utc: true },
            (ConvertedType::TIMESTAMP_MICROS, _) => Self::Timestamp { places: 6, is_utc: true },
            (ConvertedType::TIME_MILLIS, _) => Self::TimeOfDay { places: 3 },
            (ConvertedType::TIME_MICROS, _) => Self::TimeOfDay { places: 6 },
            (ConvertedType::UINT_32, _) => Self::Unsigned32,
            (ConvertedType::UINT_64, _) => Self::Unsigned64,
            (_, PhysicalType::INT96) => Self::Timestamp { places: 9, is_utc: false },
            (_, PhysicalType::INT32 | PhysicalType::INT64) => {
                arrow.duration.map_or(Self::Integer, |places| Self::Decimal { places })
            }
            (_, PhysicalType::FLOAT) => Self::Single,
            (_, PhysicalType::DOUBLE) => Self::Double,
            (_, PhysicalType::BOOLEAN) => Self::Boolean,
            (_, PhysicalType::BYTE_ARRAY | PhysicalType::FIXED_LEN_BYTE_ARRAY) => Self::Bytes,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Single | Self::Double)
    }

    pub fn is_number(self) -> bool {
        use Meaning::*;
        self.is_float()
            || matches!(self, Integer | Unsigned32 | Unsigned64 | Decimal { .. } | LongInteger)
    }

    #[inline]
    pub fn integer(self, value: Scalar<'_>) -> Option<i64> {
        let Scalar::Integer(value) = value else { return None };
        Some(if self == Self::Unsigned32 { (value as u32).into() } else { value })
    }

    /// A date is in seconds since 1970. NaN for text.
    #[inline]
    pub fn number(self, value: Scalar<'_>) -> f64 {
        match (self, value) {
            (_, Scalar::Float(value)) => value,
            (Self::Half, Scalar::Bytes(&[low, high])) => {
                half::f16::from_le_bytes([low, high]).into()
            }
            (Self::Days, Scalar::Integer(days)) => days as f64 * 86_400.0,
            (Self::Unsigned64, Scalar::Integer(value)) => value as u64 as f64,
            (Self::Timestamp { places, .. }, Scalar::Integer(ticks)) => {
                ticks as f64 / 10_f64.powi(places)
            }
            (_, Scalar::Int96(moment)) => moment.to_micros() as f64 / 1e6,
            (Self::Decimal { places }, _) => decimal(value, places),
            (Self::LongInteger, _) => decimal(value, 0),
            _ => self.integer(value).map_or(f64::NAN, |value| value as f64),
        }
    }

    pub fn push_text(self, value: Scalar<'_>, out: &mut String) {
        _ = match (self, value) {
            (Self::Boolean, Scalar::Integer(value)) => write!(out, "{}", value != 0),
            (Self::Unsigned64, Scalar::Integer(value)) => write!(out, "{}", value as u64),
            (Self::Decimal { places }, _) => return push_decimal(value, places as usize, out),
            (Self::LongInteger, _) => return push_decimal(value, 0, out),
            (Self::Half | Self::Single, _) => write!(out, "{:?}", self.number(value) as f32),
            (_, Scalar::Float(value)) => return push_number(out, value),
            (Self::Uuid, Scalar::Bytes(bytes)) => {
                bytes.iter().zip(0..).try_for_each(|(byte, at)| {
                    write!(out, "{}{byte:02x}", if matches!(at, 4 | 6 | 8 | 10) { "-" } else { "" })
                })
            }
            (_, Scalar::Bytes(bytes)) => match std::str::from_utf8(bytes) {
                Ok(text) if !text.contains('\0') => out.write_str(text),
                _ => {
                    out.push_str("0x");
                    bytes.iter().try_for_each(|byte| write!(out, "{byte:02x}"))
                }
            },
            _ => match (self, self.moment(value)) {
                (Self::TimeOfDay { .. }, Some(moment)) => write!(out, "{}", moment.time()),
                (Self::Timestamp { is_utc: true, .. }, Some(moment)) => write!(out, "{moment:?}Z"),
                (_, Some(day)) if day.time() == NaiveTime::MIN => write!(out, "{}", day.date()),
                (_, Some(moment)) => write!(out, "{moment:?}"),
                // A whole number, or a date past the calendar's years.
                (_, None) => write!(out, "{}", self.integer(value).unwrap_or_default()),
            },
        };
    }

    fn moment(self, value: Scalar<'_>) -> Option<NaiveDateTime> {
        let (seconds, nanos) = match (self, value) {
            (Self::Days, Scalar::Integer(days)) => (days.checked_mul(86_400)?, 0),
            (
                Self::Timestamp { places, .. } | Self::TimeOfDay { places },
                Scalar::Integer(ticks),
            ) => {
                let second = 10_i64.pow(places as u32);
                (ticks.div_euclid(second), ticks.rem_euclid(second) * (1_000_000_000 / second))
            }
            // Its first two words are the nanoseconds of the day.
            (_, Scalar::Int96(moment)) => {
                let nanos = i64::from(moment.data()[1]) << 32 | i64::from(moment.data()[0]);
                (moment.to_seconds(), nanos.rem_euclid(1_000_000_000))
            }
            _ => return None,
        };
        Some(DateTime::from_timestamp(seconds, nanos as u32)?.naive_utc())
    }
}

/// A decimal without its point, if it fits. Its bytes are big-endian two's complement.
fn unscaled(value: Scalar<'_>) -> Option<i128> {
    match value {
        Scalar::Integer(value) => Some(value.into()),
        Scalar::Bytes([first, rest @ ..]) => {
            rest.iter().try_fold(i128::from(*first as i8), |sum, &byte| {
                Some(sum.checked_mul(256)? | i128::from(byte))
            })
        }
        _ => None,
    }
}

/// The nearest `f64`.
fn decimal(value: Scalar<'_>, places: i32) -> f64 {
    match unscaled(value) {
        // Both are exact, so the quotient is rounded once.
        Some(whole) if whole.unsigned_abs() < 1 << 53 && places <= 22 => {
            whole as i64 as f64 / 10_f64.powi(places)
        }
        _ => {
            let mut text = String::new();
            push_decimal(value, places as usize, &mut text);
            text.parse().unwrap_or(f64::NAN)
        }
    }
}

/// With no zeros at the end of its fraction.
fn push_decimal(value: Scalar<'_>, places: usize, out: &mut String) {
    let whole = match (unscaled(value), value) {
        (Some(whole), _) => whole.to_string(),
        (None, Scalar::Bytes(bytes)) if bytes.len() <= MOST_DECIMAL_BYTES => {
            BigInt::from_signed_bytes_be(bytes).to_string()
        }
        _ => return Meaning::Bytes.push_text(value, out),
    };
    let (sign, digits) = whole.split_at(usize::from(whole.starts_with('-')));
    let digits = format!("{digits:0>width$}", width = places + 1);
    let (integer, fraction) = digits.split_at(digits.len() - places);
    let fraction = fraction.trim_end_matches('0');
    out.extend([sign, integer, if fraction.is_empty() { "" } else { "." }, fraction]);
}
