//! Input past these sizes is refused. `docs/files.md` lists them.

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
pub const ABSENT_KEYS: Limit =
    Limit { most: SHEET_CELLS.most, what: "cells for keys that their records lack" };
pub const KEY_BYTES: Limit = Limit { most: 4096, what: "bytes in one key" };
pub const JSON_BYTES: Limit =
    Limit { most: 1 << 30, what: "bytes in one JSON value (JSON lines may be any length)" };
pub const HELD_BYTES: Limit =
    Limit { most: 2 << 30, what: "bytes in a file that must be held in memory to be read" };
pub const LAYERS: Limit = Limit { most: 3, what: "archives inside one another" };

impl Limit {
    pub fn check(&self, count: usize) -> Result<()> {
        if count > self.most {
            return Err(Error::TooLarge { what: self.what, limit: self.most });
        }
        Ok(())
    }
}
