//! Finds the table in one JSON value, in any of the shapes that pandas and Polars write.

use std::collections::HashMap;

use vicini_model::Note;

use super::records::Records;
use super::value::{Value, flatten};
use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::limits;
use crate::read::sheet;

type Members<'a> = Vec<(String, Value<'a>)>;

pub enum Table {
    Named(Vec<String>, Grid),
    /// Rows whose first may hold the names, as in a sheet.
    Rows(Grid),
}

impl From<Records> for Table {
    fn from(mut records: Records) -> Self {
        records.remove_null_objects();
        Self::Named(records.names, records.grid)
    }
}

/// `asked` chooses among several arrays of records. `is_input` tells a model's inputs by their names.
pub fn read(
    document: Value<'_>,
    asked: Option<&str>,
    is_input: &dyn Fn(&str) -> bool,
) -> Result<Table> {
    if document.is_array() {
        return of_array(document);
    }
    let (members, mut flat) = (document.members()?, Vec::new());
    flatten(String::new(), document, &mut flat)?;
    let member = |key| members.iter().find(|(own, value)| own == key && value.is_array());
    if let (Some((_, columns)), Some((_, data))) = (member("columns"), member("data"))
        && !data.is_array_of('{')
    {
        return of_split(*columns, *data);
    }
    // One line of JSON lines can look like any of the other shapes.
    let is_record = flat.iter().any(|(key, value)| is_input(key) && !value.is_array());
    flat.retain(|(_, value)| value.is_array_of('{'));
    // pandas' table schema is an array of objects too.
    flat.retain(|(key, _)| key != "schema.fields");
    let are_all = |is: fn(Value<'_>) -> bool| members.iter().all(|&(_, value)| is(value));
    let mut records = Records::default();
    if is_record || members.is_empty() {
        records.push(members, 1)?;
    } else if !flat.is_empty() {
        let keys: Vec<String> = flat.iter().map(|(key, _)| key.clone()).collect();
        let (key, array) = &flat[sheet::choose(&keys, asked)?];
        records.grid.notes.push(Note::new(format!("read the records under {key:?}")));
        push_records(*array, &mut records)?;
    } else if are_all(|value| value.is_array()) {
        push_column_arrays(members, &mut records)?;
    } else if are_all(|value| value.is_object()) {
        push_objects(members, &mut records)?;
    } else if let Some((_, rows)) = members.iter().find(|(_, value)| value.is_array_of('[')) {
        return of_array(*rows);
    } else {
        records.push(members, 1)?;
    }
    Ok(records.into())
}

fn of_array(array: Value<'_>) -> Result<Table> {
    if array.is_array_of('{') {
        let mut records = Records::default();
        push_records(array, &mut records)?;
        return Ok(records.into());
    }
    let mut grid = Grid::default();
    (1..).zip(array.elements()?).try_for_each(|(at, row)| push_row(row, at, &mut grid))?;
    Ok(Table::Rows(grid))
}

fn push_records(array: Value<'_>, records: &mut Records) -> Result<()> {
    (1..).zip(array.elements()?).try_for_each(|(at, record)| records.push_object(record, at))
}

/// A row is an array of cells, or one cell by itself.
pub fn push_row(row: Value<'_>, line: u64, grid: &mut Grid) -> Result<()> {
    let cells = if row.is_array() { row.elements()? } else { vec![row] };
    limits::COLUMNS.check(cells.len())?;
    for cell in if cells.is_empty() { vec![Value("null")] } else { cells } {
        limits::CELL_BYTES.check(cell.0.len())?;
        cell.push_to(grid)?;
    }
    grid.end_row(line);
    Ok(())
}

/// `{"columns": ["a", "b"], "data": [[1, 2], [3, 4]]}`
fn of_split(columns: Value<'_>, data: Value<'_>) -> Result<Table> {
    let names: Vec<String> =
        columns.elements()?.into_iter().map(Value::text).collect::<Result<_>>()?;
    let mut grid = Grid::default();
    (1..).zip(data.elements()?).try_for_each(|(at, row)| push_row(row, at, &mut grid))?;
    if let Some(row) = grid.rows.iter().find(|row| row.len as usize != names.len()) {
        let (at, found, expected) = (row.line, row.len, names.len());
        return Err(Error::NotTable(format!("row {at} has {found} cells for {expected} columns")));
    }
    Ok(Table::Named(names, grid))
}

/// `{"a": [1, 3], "b": [2, 4]}`
fn push_column_arrays(members: Members<'_>, records: &mut Records) -> Result<()> {
    let columns: Vec<_> =
        members.iter().map(|(_, column)| column.elements()).collect::<Result<_>>()?;
    if let Some(other) = columns.iter().position(|column| column.len() != columns[0].len()) {
        let (first, other) = (&members[0].0, &members[other].0);
        return Err(Error::NotTable(format!("{first:?} and {other:?} differ in length")));
    }
    for row in 0..columns[0].len() {
        let cells = members.iter().zip(&columns).map(|((key, _), cells)| (key.clone(), cells[row]));
        records.push(cells, row as u64 + 1)?;
    }
    Ok(())
}

/// Columns by their names, `{"a": {"0": 1, "1": 3}}`, or rows by their index, `{"0": {"a": 1}}`.
fn push_objects(outer: Members<'_>, records: &mut Records) -> Result<()> {
    let inner: Vec<Members<'_>> =
        outer.iter().map(|(_, object)| object.members()).collect::<Result<_>>()?;
    let is_index =
        |members: &Members<'_>| members.iter().all(|(key, _)| key.parse::<i64>().is_ok());
    // The cells of a column are of one type, and those of a row seldom are.
    let mixes_types = |members: &Members<'_>| {
        let given = || members.iter().filter(|(_, value)| !value.is_null());
        let strings = given().filter(|(_, value)| value.0.starts_with('"')).count();
        strings > 0 && strings < given().count()
    };
    let is_by_row = !is_index(&inner[0]) && (is_index(&outer) || inner.iter().all(mixes_types));
    if !is_index(if is_by_row { &outer } else { &inner[0] }) {
        let what = if is_by_row { "row" } else { "column" };
        records.grid.notes.push(Note::new(format!(
            "took {:?} for the name of a {what}; if it is not, save an array of records",
            outer[0].0
        )));
    }
    let rows = if is_by_row { inner } else { transpose(&outer, inner) };
    (1..).zip(rows).try_for_each(|(at, row)| records.push(row, at))
}

fn transpose<'a>(names: &Members<'_>, columns: Vec<Members<'a>>) -> Vec<Members<'a>> {
    let (mut rows, mut by_index) = (Vec::new(), HashMap::new());
    for ((name, _), column) in names.iter().zip(columns) {
        for (index, cell) in column {
            let row = *by_index.entry(index).or_insert(rows.len());
            rows.resize(by_index.len(), Vec::new());
            rows[row].push((name.clone(), cell));
        }
    }
    rows
}
