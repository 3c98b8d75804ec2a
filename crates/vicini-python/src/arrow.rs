//! Columns that come through Arrow's PyCapsule interface, from pandas, Polars or any other library.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, Float32Array, Float64Array, OffsetSizeTrait,
    RecordBatchReader,
};
use arrow_schema::{DataType, TimeUnit};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use vicini::Kind;
use vicini::table::{RawCell, RawColumn, Vector};
use vicini_model::data::cell::to_datetime;

use crate::copied::{Copied, CopiedCell, CopiedCells};
use crate::lists;

/// One column of an Arrow table, whose memory it shares.
#[pyclass(frozen, module = "vicini._native")]
pub struct ArrowColumn {
    #[pyo3(get)]
    name: String,
    chunks: Vec<ArrayRef>,
    /// Whether it is a dictionary whose values are in order.
    is_ordered: bool,
}

#[pymethods]
impl ArrowColumn {
    /// The columns of an object with `__arrow_c_stream__`.
    #[staticmethod]
    #[allow(unsafe_code)]
    fn all_of(table: &Bound<'_, PyAny>) -> PyResult<Vec<Self>> {
        let capsule = table.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
        let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: the interface promises that a capsule of this name points to a live stream. This
        // moves the stream out and leaves a released one, so the capsule will not release it again.
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(stream.as_ptr().cast()) };
        let failed =
            |error| PyValueError::new_err(format!("The Arrow table cannot be read: {error}"));
        let reader = RecordBatchStreamReader::try_new(stream).map_err(failed)?;
        let empty = |field: &arrow_schema::FieldRef| Self {
            name: field.name().clone(),
            chunks: Vec::new(),
            is_ordered: field.dict_is_ordered() == Some(true),
        };
        let mut columns: Vec<Self> = reader.schema().fields().iter().map(empty).collect();
        for batch in reader {
            let batch = batch.map_err(failed)?;
            columns
                .iter_mut()
                .zip(batch.columns())
                .for_each(|(column, chunk)| column.chunks.push(chunk.clone()));
        }
        Ok(columns)
    }
}

impl ArrowColumn {
    pub fn copy(&self, py: Python<'_>, threads: usize) -> PyResult<Copied> {
        let chunks: Option<Vec<Lists>> = self.chunks.iter().map(Lists::of).collect();
        if let Some(chunks) = chunks.filter(|chunks| !chunks.is_empty()) {
            let all: Vec<_> = chunks.iter().flat_map(Lists::vectors).collect();
            return lists::copy(py, &all, threads);
        }
        let mut values = Vec::new();
        let kinds: Option<Vec<Kind>> =
            self.chunks.iter().map(|chunk| append_typed(chunk, &mut values)).collect();
        if let Some(&[kind, ..]) = kinds.as_deref() {
            return Ok(Copied::Ready(RawColumn::Typed(kind, values.into())));
        }
        let mut cells = CopiedCells::default();
        for chunk in &self.chunks {
            append_cells(chunk, &mut cells).ok_or_else(|| {
                let (name, found) = (&self.name, chunk.data_type());
                PyValueError::new_err(format!(
                    "column {name:?} holds {found}, which cannot be read; pass ignore=[{name:?}]"
                ))
            })?;
        }
        let dictionaries = self.chunks.iter().filter_map(|chunk| chunk.as_any_dictionary_opt());
        let longest = dictionaries.map(|own| own.values()).max_by_key(|values| values.len());
        cells.order = longest.filter(|_| self.is_ordered).and_then(|values| {
            let mut levels = CopiedCells::default();
            append_cells(values, &mut levels).map(|()| levels.texts())
        });
        Ok(Copied::Cells(
            cells,
            match self.chunks.first().map(|chunk| chunk.data_type()) {
                Some(DataType::Dictionary(..)) => |cells| RawColumn::Categories(cells),
                _ => |cells| RawColumn::Cells(cells),
            },
        ))
    }
}

/// One chunk of a column of lists of numbers.
struct Lists {
    /// The numbers of all the lists: `f32` or `f64`, with NaN for a null.
    numbers: ArrayRef,
    /// Each list's place among them, unless it is null.
    ranges: Vec<Option<Range<usize>>>,
}

impl Lists {
    fn of(array: &ArrayRef) -> Option<Self> {
        fn bounds<Offset: OffsetSizeTrait>(array: &ArrayRef) -> (&ArrayRef, Vec<usize>) {
            let lists = array.as_list::<Offset>();
            (lists.values(), lists.value_offsets().iter().map(|offset| offset.as_usize()).collect())
        }
        let (items, bounds) = match *array.data_type() {
            DataType::List(_) => bounds::<i32>(array),
            DataType::LargeList(_) => bounds::<i64>(array),
            DataType::FixedSizeList(_, width) => {
                let bounds = (0..=array.len()).map(|row| row * width as usize);
                (array.as_fixed_size_list().values(), bounds.collect())
            }
            _ => return None,
        };
        // A slice of a column still has all the column's numbers.
        let first = bounds[0];
        let items = items.slice(first, bounds[array.len()] - first);
        let numbers: ArrayRef = match items.data_type() {
            DataType::Float32 | DataType::Float64 if items.null_count() == 0 => items,
            other => {
                let mut values = Vec::new();
                append_typed(&items, &mut values).filter(|&kind| kind != Kind::Date)?;
                if matches!(other, DataType::Float16 | DataType::Float32) {
                    Arc::new(Float32Array::from_iter_values(
                        values.iter().map(|&value| value as f32),
                    ))
                } else {
                    Arc::new(Float64Array::from(values))
                }
            }
        };
        let range = |row| array.is_valid(row).then(|| bounds[row] - first..bounds[row + 1] - first);
        Some(Self { numbers, ranges: (0..array.len()).map(range).collect() })
    }

    fn vectors(&self) -> impl Iterator<Item = Option<Vector<'_>>> {
        let single = self.numbers.as_primitive_opt::<Float32Type>();
        let vector = move |range: Range<usize>| match single {
            Some(numbers) => Vector::F32(&numbers.values()[range]),
            None => Vector::F64(&self.numbers.as_primitive::<Float64Type>().values()[range]),
        };
        self.ranges.iter().map(move |range| range.clone().map(vector))
    }
}

fn ticks_per_second(unit: &TimeUnit) -> f64 {
    match unit {
        TimeUnit::Second => 1.0,
        TimeUnit::Millisecond => 1e3,
        TimeUnit::Microsecond => 1e6,
        TimeUnit::Nanosecond => 1e9,
    }
}

/// The whole numbers that an array of integers, dates, times or durations is stored as.
fn integers(array: &ArrayRef) -> Option<Vec<Option<i128>>> {
    fn widen<T: ArrowPrimitiveType<Native: Into<i128>>>(
        array: &ArrayRef,
    ) -> Option<Vec<Option<i128>>> {
        let values = array.to_data().into_builder().data_type(T::DATA_TYPE).build().ok()?;
        Some(
            arrow_array::PrimitiveArray::<T>::from(values)
                .iter()
                .map(|value| value.map(Into::into))
                .collect(),
        )
    }
    match array.data_type() {
        DataType::Int8 => widen::<Int8Type>(array),
        DataType::Int16 => widen::<Int16Type>(array),
        DataType::Int32 | DataType::Date32 | DataType::Time32(_) => widen::<Int32Type>(array),
        DataType::UInt8 => widen::<UInt8Type>(array),
        DataType::UInt16 => widen::<UInt16Type>(array),
        DataType::UInt32 => widen::<UInt32Type>(array),
        DataType::UInt64 => widen::<UInt64Type>(array),
        other if *other == DataType::Int64 || other.is_temporal() => widen::<Int64Type>(array),
        _ => None,
    }
}

/// Appends numbers, booleans or dates, and returns which. `None` if `f64` cannot hold them.
fn append_typed(array: &ArrayRef, out: &mut Vec<f64>) -> Option<Kind> {
    fn floats<T: ArrowPrimitiveType<Native: Into<f64>>>(array: &ArrayRef, out: &mut Vec<f64>) {
        out.extend(
            array.as_primitive::<T>().iter().map(|value| value.map_or(f64::NAN, Into::into)),
        );
    }
    // Through its digits, so that it is rounded once, as the same number in a text file is.
    fn decimals<T: DecimalType>(array: &ArrayRef, out: &mut Vec<f64>) {
        let array = array.as_primitive::<T>();
        let value = |row| array.is_valid(row).then(|| array.value_as_string(row).parse().ok())?;
        out.extend((0..array.len()).map(|row| value(row).unwrap_or(f64::NAN)));
    }
    let mut scaled = |kind, factor: f64, divisor: f64| {
        let number =
            |value: Option<i128>| value.map_or(f64::NAN, |value| value as f64 * factor / divisor);
        let values = integers(array)?;
        let is_exact = |value: &i128| !array.data_type().is_integer() || value.abs() <= 1 << 53;
        values
            .iter()
            .flatten()
            .all(is_exact)
            .then(|| out.extend(values.into_iter().map(number)))?;
        Some(kind)
    };
    match array.data_type() {
        DataType::Date32 => return scaled(Kind::Date, 86_400.0, 1.0),
        DataType::Date64 => return scaled(Kind::Date, 1.0, 1e3),
        DataType::Timestamp(unit, _) => return scaled(Kind::Date, 1.0, ticks_per_second(unit)),
        DataType::Duration(unit) => return scaled(Kind::Number, 1.0, ticks_per_second(unit)),
        other if other.is_integer() => return scaled(Kind::Number, 1.0, 1.0),
        DataType::Boolean => {
            out.extend(array.as_boolean().iter().map(|truth| truth.map_or(f64::NAN, f64::from)));
            return Some(Kind::Boolean);
        }
        DataType::Null => out.resize(out.len() + array.len(), f64::NAN),
        DataType::Float16 => floats::<Float16Type>(array, out),
        DataType::Float32 => floats::<Float32Type>(array, out),
        DataType::Float64 => floats::<Float64Type>(array, out),
        DataType::Decimal32(..) => decimals::<Decimal32Type>(array, out),
        DataType::Decimal64(..) => decimals::<Decimal64Type>(array, out),
        DataType::Decimal128(..) => decimals::<Decimal128Type>(array, out),
        DataType::Decimal256(..) => decimals::<Decimal256Type>(array, out),
        _ => return None,
    }
    Some(Kind::Number)
}

/// `None` for a type whose cells are not single values.
fn append_cells(array: &ArrayRef, out: &mut CopiedCells) -> Option<()> {
    let mut values = Vec::new();
    if let Some(kind) = append_typed(array, &mut values) {
        values.into_iter().for_each(|value| out.push(RawCell::typed(kind, value)));
        return Some(());
    }
    let mut text = |cell: Option<&str>| out.push_text(cell.unwrap_or_default());
    match array.data_type() {
        DataType::Utf8 => array.as_string::<i32>().iter().for_each(text),
        DataType::LargeUtf8 => array.as_string::<i64>().iter().for_each(text),
        DataType::Utf8View => array.as_string_view().iter().for_each(text),
        DataType::Time32(unit) | DataType::Time64(unit) => {
            let time = |ticks: i128| {
                Some(to_datetime(ticks as f64 / ticks_per_second(unit))?.time().to_string())
            };
            integers(array)?.into_iter().for_each(|ticks| text(ticks.and_then(time).as_deref()));
        }
        DataType::Dictionary(..) => {
            let (dictionary, start) = (array.as_any_dictionary(), out.cells.len());
            append_cells(dictionary.values(), out)?;
            let levels = out.cells.split_off(start);
            let level = |key: Option<i128>| levels.get(usize::try_from(key?).ok()?).copied();
            let keys = integers(&arrow_array::make_array(dictionary.keys().to_data()))?;
            out.cells.extend(
                keys.into_iter()
                    .map(|key| level(key).unwrap_or(CopiedCell::Value(RawCell::Missing))),
            );
        }
        // Ids past 2^53, whose digits are all kept.
        other if other.is_integer() => {
            integers(array)?.into_iter().for_each(|id| text(id.map(|id| id.to_string()).as_deref()))
        }
        _ => return None,
    }
    Some(())
}
