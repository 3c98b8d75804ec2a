//! Finds *entities*: things such as shops, patients and places, which several rows belong to. A row
//! of a known one is easier to predict than a row of a new one.

use foldhash::HashSet;

use super::frame::{Cells, Column, Frame};
use super::ids::is_named_id;
use super::raw::RawCell;
use super::schema::{Format, Schema};

/// With fewer, leaving one out says little about the next.
pub(crate) const FEWEST_ENTITIES: usize = 4;

/// The columns of each kind of entity: one of `candidates` that is named like an id, or a `place`.
pub(super) fn find(
    columns: &[Column],
    candidates: &[usize],
    place: Option<[usize; 2]>,
) -> Vec<Vec<usize>> {
    let repeats = |own: &Vec<usize>| {
        let key = |row: usize| {
            let bits = |&column: &usize| match &columns[column].cells {
                Cells::Text(texts) => Some(texts.get(row).map(|_| u64::from(texts.codes()[row]))?),
                cells => {
                    Some(cells.numbers()?[row]).filter(|value| !value.is_nan()).map(f64::to_bits)
                }
            };
            own.iter().try_fold(0_u64, |key, column| Some(key.rotate_left(29) ^ bits(column)?))
        };
        let keys = (0..columns[0].cells.len()).filter_map(key);
        let distinct = keys.clone().collect::<HashSet<_>>().len();
        distinct >= FEWEST_ENTITIES && 5 * distinct <= 4 * keys.count()
    };
    let ids = candidates.iter().filter(|&&column| is_named_id(&columns[column].name));
    ids.map(|&column| vec![column]).chain(place.map(Vec::from)).filter(repeats).collect()
}

/// The table with those of its `inputs` that are numbered ids as categories, if it has any: shop 4 is
/// no more like shop 5 than like shop 90.
pub(crate) fn with_ids_as_categories(
    frame: &Frame,
    schema: &Schema,
    inputs: &[usize],
) -> Option<(Frame, Schema, Vec<usize>)> {
    let is_numbered_id = |&&at: &&usize| {
        let Column { name, cells } = &frame.columns()[at];
        is_named_id(name)
            && matches!(cells, Cells::Number(values) if !values.iter().any(|value| value.fract().abs() > 0.0))
    };
    let ids: Vec<usize> = inputs.iter().filter(is_numbered_id).copied().collect();
    let (mut columns, mut schema) =
        (!ids.is_empty()).then(|| (frame.columns().to_vec(), schema.clone()))?;
    for &at in &ids {
        (columns[at].cells, schema.fields[at].format) =
            (as_codes(&columns[at].cells), Format::Code { digits: 0 });
    }
    Some((Frame::new(columns).ok()?, schema, ids))
}

/// Numbers as the texts that they are written as.
pub(super) fn as_codes(cells: &Cells) -> Cells {
    let mut texts = super::frame::Texts::default();
    (0..cells.len()).for_each(|row| {
        texts.push(Some(&*RawCell::of(cells, row).text()).filter(|text| !text.is_empty()))
    });
    Cells::Text(texts)
}
