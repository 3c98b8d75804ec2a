//! Merged cells. A sheet stores the value in the first, and shows it over all.

use std::io::BufRead;

use calamine::Dimensions;
use quick_xml::events::{BytesStart, Event};

use crate::error::Result;
use crate::grid::{Grid, Row, is_filled};
use crate::limits;

/// A heading over several columns is among the first rows.
const HEADING_ROWS: usize = 20;

/// Gives each merged value to the cells that it covers. A row that has no cell of its own stays empty.
pub fn spread(grid: &mut Grid, merges: &[Dimensions]) -> Result<()> {
    let rows_above = |row: u32| grid.rows.partition_point(|own| own.line <= u64::from(row));
    let mut lens: Vec<usize> = grid.rows.iter().map(|row| row.len as usize).collect();
    let (mut areas, mut covered) = (Vec::new(), 0_usize);
    for &Dimensions { start, end } in merges {
        let rows = rows_above(start.0)..rows_above(end.0.saturating_add(1));
        let columns = start.1 as usize..end.1 as usize + 1;
        covered = covered.saturating_add(rows.len().saturating_mul(columns.len()));
        limits::SHEET_CELLS.check(covered)?;
        let has_value = |row: &Row| {
            row.line == u64::from(start.0) + 1 && is_filled(grid.cell(*row, columns.start))
        };
        if !grid.rows.get(rows.start).is_some_and(has_value) || columns.is_empty() {
            continue;
        }
        let row = grid.rows[rows.start];
        let is_alone = grid.extent(row) == columns.start + 1
            && (0..columns.start).rev().all(|column| !is_filled(grid.cell(row, column)));
        let is_heading = |&below: &Row| {
            rows.end < HEADING_ROWS
                && columns.clone().all(|column| is_filled(grid.cell(below, column)))
                && ![row, below].iter().any(|&row| grid.has_number(row))
        };
        // Spread over its columns, a title or a heading would look like the header.
        if columns.len() == 1 || !(is_alone || grid.rows.get(rows.end).is_some_and(is_heading)) {
            limits::COLUMNS.check(columns.end)?;
            rows.clone().for_each(|row| lens[row] = lens[row].max(columns.end));
            areas.push((rows, columns));
        }
    }
    if areas.is_empty() {
        return Ok(());
    }
    limits::SHEET_CELLS.check(lens.iter().sum())?;
    grid.rearrange(|row| lens[row], |column| column);
    for (rows, columns) in areas {
        let source = grid.rows[rows.start].start as usize + columns.start;
        for row in rows {
            let start = grid.rows[row].start as usize;
            let cells = start + columns.start..start + columns.end;
            let (span, is_number) = (grid.spans[source], grid.is_number[source]);
            grid.spans[cells.clone()].fill(span);
            grid.is_number[cells].fill(is_number);
        }
    }
    Ok(())
}

/// The merged areas of one sheet in the `content.xml` of an ods file, which calamine does not give.
pub fn in_ods(content: impl BufRead, sheet: usize) -> quick_xml::Result<Vec<Dimensions>> {
    let count = |tag: &BytesStart<'_>, name| {
        let attribute = tag.try_get_attribute(name).ok().flatten();
        attribute.and_then(|attribute| attribute.value.parse().ok()).unwrap_or(1_u32).max(1)
    };
    let (mut xml, mut buffer) = (quick_xml::Reader::from_reader(content), Vec::new());
    let (mut merges, mut sheets) = (Vec::new(), 0);
    let (mut row, mut next_row, mut column) = (0, 0_u32, 0_u32);
    loop {
        buffer.clear();
        let tag = match xml.read_event_into(&mut buffer)? {
            Event::Start(tag) | Event::Empty(tag) => tag,
            Event::Eof => return Ok(merges),
            _ => continue,
        };
        match tag.name().0 {
            "table:table" => sheets += 1,
            _ if sheets != sheet + 1 => {}
            "table:table-row" => {
                (row, column) = (next_row, 0);
                next_row = row.saturating_add(count(&tag, "table:number-rows-repeated"));
            }
            "table:table-cell" | "table:covered-table-cell" => {
                let end = (
                    row.saturating_add(count(&tag, "table:number-rows-spanned") - 1),
                    column.saturating_add(count(&tag, "table:number-columns-spanned") - 1),
                );
                merges.extend(
                    (end != (row, column)).then_some(Dimensions { start: (row, column), end }),
                );
                column = column.saturating_add(count(&tag, "table:number-columns-repeated"));
            }
            _ => {}
        }
    }
}
