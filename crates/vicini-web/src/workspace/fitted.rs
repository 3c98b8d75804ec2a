//! A model that is open in the page, with what is worked out once for it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde_json::{Map, Value as Json, json};
use vicini::table::{Field, Value};
use vicini::{Cells, Column, Frame, Kind};
use vicini_report::cell_json;

use super::overview::overview;
use crate::http::Refusal;
use crate::queries::Loaded;

/// How many of a text column's commonest values are offered.
const MOST_LEVELS: usize = 30;
/// How many values of a number or a date are tried when it is slid.
const STOPS: usize = 81;
/// How many training rows' vectors are tried when a vector is slid.
const VECTOR_STOPS: usize = 8;
/// A vector is too long for a field, so the page names it by its training row, as in "row 12".
const ROW_PREFIX: &str = "row ";

pub struct Fitted {
    /// Tells it from the models that were open before, which another tab may still be showing.
    pub serial: u64,
    pub loaded: Loaded,
    pub inputs: Vec<Input>,
    rows: Frame,
    ids: Vec<u64>,
    overview: OnceLock<Json>,
}

pub struct Input {
    pub name: String,
    unit: Option<String>,
    kind: Kind,
    /// The median, the commonest text, or the first vector.
    typical: Json,
    /// Values across its range, its commonest texts, or a few vectors.
    pub stops: Vec<Json>,
}

impl Fitted {
    pub fn new(loaded: Loaded) -> vicini::Result<Self> {
        static OPENED: AtomicU64 = AtomicU64::new(0);
        let (model, rows) = (&loaded.model, loaded.model.rows()?);
        let columns = || model.schema().fields.iter().zip(rows.columns());
        let find = |(name, _): (&str, Kind)| columns().find(|(field, _)| field.name == name);
        let (inputs, ids) = (model.needed_columns().into_iter().filter_map(find), model.ids());
        Ok(Self {
            serial: OPENED.fetch_add(1, Relaxed),
            inputs: inputs.map(|(field, column)| Input::new(field, &column.cells, &ids)).collect(),
            ids,
            rows,
            loaded,
            overview: OnceLock::new(),
        })
    }

    pub fn overview(&self) -> Result<Json, Refusal> {
        if let Some(known) = self.overview.get() {
            return Ok(known.clone());
        }
        let mut json = overview(&self.loaded.model)?;
        let describe = |Input { name, unit, kind, typical, stops }: &Input| json!({"name": name, "unit": unit, "type": kind.name(), "typical": typical, "stops": stops});
        json["inputs"] = self.inputs.iter().map(describe).collect();
        json["serial"] = self.serial.into();
        Ok(self.overview.get_or_init(|| json).clone())
    }

    /// A training row's cells, by name.
    pub fn row(&self, id: u64) -> vicini::Result<Map<String, Json>> {
        let at = self.position(id)?;
        let columns = self.loaded.model.schema().fields.iter().zip(self.rows.columns());
        let cell = |field: &Field, cells| match Value::of(cells, at) {
            Value::Vector(_) => row_name(id),
            // The form takes a duration as its number of seconds.
            value @ Value::Number(_) => cell_json(&value),
            value => cell_json(&field.format.show(value)),
        };
        Ok(columns
            .map(|(field, column)| (field.name.clone(), cell(field, &column.cells)))
            .collect())
    }

    /// A row of the inputs in order, with the numbers of each vector that is named by its row.
    pub fn with_vectors(&self, mut cells: Vec<Json>) -> vicini::Result<Json> {
        for (cell, input) in cells.iter_mut().zip(&self.inputs) {
            let id =
                cell.as_str().and_then(|text| text.strip_prefix(ROW_PREFIX)?.trim().parse().ok());
            let column = self.rows.columns().iter().find(|column| column.name == input.name);
            if let (Some(id), Some(Column { cells: Cells::Vector(vectors), .. })) = (id, column) {
                let vector = vectors.get(self.position(id)?);
                *cell = vector.map_or(Json::Null, |vector| vector.iter().collect());
            }
        }
        Ok(cells.into())
    }

    fn position(&self, id: u64) -> vicini::Result<usize> {
        self.ids.binary_search(&id).map_err(|_| vicini::Error::NoSuchRow { id })
    }
}

fn row_name(id: u64) -> Json {
    format!("{ROW_PREFIX}{id}").into()
}

impl Input {
    fn new(Field { name, format, .. }: &Field, cells: &Cells, ids: &[u64]) -> Self {
        let (typical, stops) = match cells {
            Cells::Text(texts) => {
                let mut counts: Vec<(usize, &String)> =
                    texts.levels().iter().map(|level| (0, level)).collect();
                for &code in texts.codes() {
                    if let Some((count, _)) = counts.get_mut(code as usize) {
                        *count += 1;
                    }
                }
                counts.sort_by_key(|&(count, _)| std::cmp::Reverse(count));
                let stops: Vec<Json> = counts
                    .iter()
                    .take(MOST_LEVELS)
                    .map(|&(_, level)| level.as_str().into())
                    .collect();
                (stops.first().cloned().into(), stops)
            }
            Cells::Vector(vectors) => {
                let present = (0..ids.len()).filter(|&at| vectors.get(at).is_some());
                let spaced = present.step_by(ids.len().div_ceil(VECTOR_STOPS));
                let stops: Vec<Json> = spaced.map(|at| row_name(ids[at])).collect();
                (stops.first().cloned().into(), stops)
            }
            _ => {
                let mut values = cells.numbers().unwrap_or_default().to_vec();
                values.retain(|value| !value.is_nan());
                values.sort_unstable_by(f64::total_cmp);
                let json = |value: f64| match cells.kind() {
                    Kind::Date => cell_json(&Value::Date(value)),
                    Kind::Boolean => cell_json(&format.show(Value::Boolean(value != 0.0))),
                    _ => value.into(),
                };
                let median = values.get(values.len() / 2).copied().map(json);
                (median.into(), stops(values, cells.kind()).into_iter().map(json).collect())
            }
        };
        Self {
            name: name.into(),
            unit: format.unit().map(Into::into),
            kind: cells.kind(),
            typical,
            stops,
        }
    }
}

/// Round values, evenly spaced across the column's range; or its own, if it has a few dates.
fn stops(mut sorted: Vec<f64>, kind: Kind) -> Vec<f64> {
    sorted.dedup();
    let &[low, .., high] = &sorted[..] else { return sorted };
    let is_whole = sorted.iter().all(|value| value.fract() == 0.0);
    if kind == Kind::Date && sorted.len() <= STOPS {
        return sorted;
    } else if is_whole && high - low < STOPS as f64 {
        return (0..=(high - low) as usize).map(|stop| low + stop as f64).collect();
    }
    let step = (high - low) / (STOPS - 1) as f64;
    let round = |value: f64| match kind {
        Kind::Date if step >= 86_400.0 => (value / 86_400.0).round() * 86_400.0,
        Kind::Date => value.round(),
        _ if is_whole => value.round(),
        _ => {
            let decimals = (1.0 - step.log10().floor()).clamp(0.0, 300.0) as usize;
            format!("{value:.decimals$}").parse().unwrap_or(value)
        }
    };
    (0..STOPS).map(|stop| round(low + step * stop as f64)).collect()
}
