//! Neighbours as data.

use serde_json::{Map, Value as Json, json};
use vicini::table::{Model, Nearest, Value};
use vicini::{Cells, Column, Frame, Result};

use crate::format::cell_json;

/// The queries that some neighbours are of.
#[derive(Clone, Copy)]
pub enum Asked<'a> {
    /// The model's own rows.
    TrainingRows,
    /// A table, or a batch of one.
    Queries {
        /// Its columns. Any of the model's ids among them name the queries.
        frame: &'a Frame,
        /// The position of its first row in the table.
        first: usize,
    },
}

/// A row for each neighbour of each query: the query's position or row id and its own ids, and then the
/// neighbour's rank from 1, its row id, its distance, its own ids and its target.
pub fn neighbour_columns(
    model: &Model,
    nearest: &Nearest,
    asked: Asked<'_>,
) -> Result<Vec<Column>> {
    let places: Vec<usize> =
        (0..nearest.ids.len()).filter(|&at| nearest.ids[at] != Nearest::NO_ROW).collect();
    let numbers = |name: &str, number: &dyn Fn(usize) -> f64| Column {
        name: name.into(),
        cells: Cells::Number(places.iter().map(|&at| number(at)).collect()),
    };
    let queries = || places.iter().map(|at| at / nearest.width);
    let (query, own_ids) = match asked {
        Asked::TrainingRows => {
            let ids = model.ids();
            let mut own = model.identify(&Vec::from_iter(queries().map(|query| ids[query])))?;
            own.truncate(model.id_columns().len());
            (numbers("query", &|at| ids[at / nearest.width] as f64), own)
        }
        Asked::Queries { frame, first } => {
            let repeated = |Column { name, cells }: &Column| Column {
                name: name.clone(),
                cells: cells.pick(queries().map(Some)),
            };
            let own = frame.columns().iter().filter(|own| model.id_columns().contains(&own.name));
            (
                numbers("query", &|at| (first + at / nearest.width) as f64),
                own.map(repeated).collect(),
            )
        }
    };
    let mut columns = vec![query];
    columns.extend(
        own_ids
            .into_iter()
            .map(|Column { name, cells }| Column { name: format!("query_{name}"), cells }),
    );
    columns.extend([
        numbers("rank", &|at| (at % nearest.width + 1) as f64),
        numbers("row", &|at| nearest.ids[at] as f64),
        numbers("distance", &|at| nearest.distances[at]),
    ]);
    columns.extend(model.identify(&Vec::from_iter(places.iter().map(|&at| nearest.ids[at])))?);
    Ok(columns)
}

/// A list for each query under `rows`, under `distances`, and in `columns` under the name of each id
/// and of the target.
pub fn neighbours_json(model: &Model, nearest: &Nearest) -> Result<Json> {
    let ids: Vec<u64> = nearest.ids.iter().copied().filter(|&id| id != Nearest::NO_ROW).collect();
    let lists = |values: &mut dyn Iterator<Item = Json>| {
        let list = |query| values.take(nearest.of(query).count()).collect::<Json>();
        (0..nearest.query_count()).map(list).collect::<Json>()
    };
    let column = |Column { name, cells }: Column| {
        (name, lists(&mut (0..cells.len()).map(|at| cell_json(&Value::of(&cells, at)))))
    };
    let distances = (0..nearest.query_count()).flat_map(|query| nearest.of(query));
    Ok(Json::Object(Map::from_iter([
        ("rows".into(), lists(&mut ids.iter().map(|&id| json!(id)))),
        ("distances".into(), lists(&mut distances.map(|(_, distance)| json!(distance)))),
        ("columns".into(), Json::Object(model.identify(&ids)?.into_iter().map(column).collect())),
    ])))
}
