//! From text to cells.

use vicini_model::data::Separator;

use crate::grid::{Ending, Grid};

/// Stands in for the separator of a table with one column.
const NO_SEPARATOR: u8 = 0x1f;

/// Splits whole lines, the first of which is `line`, and moves `line` past those that it used.
/// Also returns what is left, from the first row with a quote that is still open.
pub fn split(text: String, separator: Option<Separator>, line: &mut u64) -> (Grid, String) {
    let byte = match separator {
        Some(Separator::Whitespace) => return quoted(&text.replace('\t', " "), b' ', true, line),
        Some(Separator::Byte(byte)) if byte.is_ascii() => byte,
        _ => NO_SEPARATOR,
    };
    match memchr::memchr(b'"', text.as_bytes()) {
        Some(_) => quoted(&text, byte, false, line),
        None => (unquoted(text, byte, line), String::new()),
    }
}

/// With no quotes, the cells are slices of the text as it is.
fn unquoted(mut text: String, separator: u8, line: &mut u64) -> Grid {
    let mut grid = Grid { verbatim: Some(separator), ending: ending(&text), ..Grid::default() };
    if grid.ending != Ending::LineBreak {
        text.push('\n');
    }
    grid.spans.reserve(text.len() / 8);
    let (bytes, mut start) = (text.as_bytes(), 0);
    for end in memchr::memchr3_iter(separator, b'\n', b'\r', bytes) {
        if bytes[end] == separator {
            grid.spans.push((start as u32, end as u32));
        } else {
            if start < end || grid.open_cells() > 0 {
                grid.spans.push((start as u32, end as u32));
                grid.end_row(*line);
            }
            *line += u64::from(ends_line(bytes, end));
        }
        start = end + 1;
    }
    Grid { text, ..grid }
}

fn quoted(text: &str, separator: u8, merge_runs: bool, line: &mut u64) -> (Grid, String) {
    let bytes = text.as_bytes();
    let count_lines = |from: usize, to: usize| {
        let breaks = memchr::memchr2_iter(b'\n', b'\r', &bytes[from..to]);
        breaks.filter(|at| ends_line(bytes, from + at)).count() as u64
    };
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(bytes);
    let (mut grid, mut record) = (Grid::default(), csv::StringRecord::new());
    let (mut counted, mut end) = (0, 0);
    // Reading valid UTF-8 from memory, with rows of any length, cannot fail.
    while reader.read_record(&mut record).unwrap_or(false) {
        let start = text.len() - text[end..].trim_start_matches(['\n', '\r']).len();
        end = reader.position().byte() as usize;
        *line += count_lines(counted, start);
        counted = start;
        if swallows_lines(&record, &text[start..end]) {
            return (grid, text[start..].into());
        }
        if end == text.len() {
            let is_open = ends_in_quotes(&record, &text[start..]);
            grid.ending = if is_open { Ending::InQuotes } else { ending(text) };
        }
        record
            .iter()
            .filter(|cell| !(merge_runs && cell.is_empty()))
            .for_each(|cell| grid.push_cell(cell));
        grid.end_row(*line);
    }
    *line += count_lines(counted, text.len());
    (grid, String::new())
}

/// The csv crate forgives a stray quote, and puts the rows that follow it into one cell.
fn swallows_lines(record: &csv::StringRecord, raw: &str) -> bool {
    let has_break = |text: &str| memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_some();
    let is_closed = |cell: &str| raw.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
    has_break(record.as_slice()) && record.iter().any(|cell| has_break(cell) && !is_closed(cell))
}

/// It also forgives a quote that is still open at the end of the text.
fn ends_in_quotes(record: &csv::StringRecord, raw: &str) -> bool {
    let last = record.iter().next_back().unwrap_or_default().replace('"', "\"\"");
    raw.matches('"').count() % 2 == 1
        && raw.strip_suffix(&last).is_some_and(|before| before.ends_with('"'))
}

fn ending(text: &str) -> Ending {
    if text.ends_with(['\n', '\r']) { Ending::LineBreak } else { Ending::NoBreak }
}

fn ends_line(bytes: &[u8], at: usize) -> bool {
    bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n')
}
