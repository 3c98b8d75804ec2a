//! The levels of an ordered dictionary, which Arrow and Polars write in order as a dictionary page.

use parquet::basic::Type as PhysicalType;
use parquet::column::page::Page;
use parquet::errors::ParquetError;
use parquet::file::reader::FileReader;

/// The longest dictionary of any row group. `None` unless the column is text and has one.
pub fn read(file: &dyn FileReader, position: usize) -> Result<Option<Vec<String>>, ParquetError> {
    let mut longest = Vec::new();
    for at in 0..file.num_row_groups() {
        let group = file.get_row_group(at)?;
        if group.metadata().column(position).column_type() == PhysicalType::BYTE_ARRAY
            && let Some(Page::DictionaryPage { buf, .. }) =
                group.get_column_page_reader(position)?.get_next_page()?
        {
            longest = std::cmp::max_by_key(levels(&buf), longest, Vec::len);
        }
    }
    Ok(Some(longest).filter(|levels| !levels.is_empty()))
}

/// Each is four bytes of length, and then its text.
fn levels(mut page: &[u8]) -> Vec<String> {
    let next = || {
        let (length, rest) = page.split_first_chunk()?;
        let (text, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        page = rest;
        Some(String::from_utf8_lossy(text).into_owned())
    };
    std::iter::from_fn(next).collect()
}
