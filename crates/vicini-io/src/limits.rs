//! Input past these sizes is refused. `docs/tables.md` lists them.

use crate::error::{Error, Result};

pub struct Limit {
    pub most: usize,
    what: &'static str,
}

pub const COLUMNS: Limit = Limit { most: 100_000, what: "columns" };
pub const ROW_BYTES: Limit = Limit { most: 16 << 20, what: "bytes in one row" };
pub const CELL_BYTES: Limit = Limit { most: ROW_BYTES.most, what: "bytes in one cell" };
pub const CELLS: Limit = Limit { most: 2_000_000_000, what: "cells to hold in memory" };
pub const WORKBOOK_BYTES: Limit = Limit { most: 1 << 30, what: "bytes in the unpacked workbook" };
pub const SHEET_CELLS: Limit = Limit { most: 50_000_000, what: "cells in one sheet" };
pub const ABSENT_CELLS: Limit =
    Limit { most: SHEET_CELLS.most, what: "cells left out by short rows in one megabyte of text" };

impl Limit {
    pub fn check(&self, count: usize) -> Result<()> {
        if count > self.most {
            return Err(Error::TooLarge { what: self.what, limit: self.most });
        }
        Ok(())
    }
}
