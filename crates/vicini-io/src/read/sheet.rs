//! Chooses among the tables of one file: a workbook's sheets, an archive's files or JSON's arrays.

use vicini_model::data::find_column;

use crate::error::{Error, Result};

/// The position of the table that the user asked for, by its name or by its position from 1.
pub fn find(tables: &[String], asked: &str) -> Result<usize> {
    let by_position = || asked.parse::<usize>().ok()?.checked_sub(1);
    (find_column(tables, asked, "the file").ok())
        .or_else(by_position)
        .filter(|&at| at < tables.len())
        .ok_or_else(|| Error::NoSheet { name: asked.into(), sheets: tables.to_vec() })
}

/// For a file in which nothing shows the main table. If it has several, the user must ask for one.
pub fn choose(tables: &[String], asked: Option<&str>) -> Result<usize> {
    match (tables, asked) {
        ([], _) => Err(Error::Empty),
        ([_], _) => Ok(0),
        (_, Some(asked)) => find(tables, asked),
        (_, None) => Err(Error::SeveralTables(tables.to_vec())),
    }
}
