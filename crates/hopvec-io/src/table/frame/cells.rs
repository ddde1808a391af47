//! Converts Arrow arrays to text, numbers and times. Each conversion happens on first use, so an
//! unused column costs nothing.

use std::{cell::OnceCell, fmt::Write, ops::Range};

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, LargeStringArray, StringArray, StringViewArray, downcast_integer_array,
};
use arrow_schema::{DataType, TimeUnit};
use jiff::{SignedDuration, Timestamp, civil, tz::Offset};

/// The concatenated items, and the range of each list.
type NumberLists = (Vec<f64>, Vec<Range<usize>>);

/// The text of a column, if it can be borrowed.
enum Strings<'a> {
    Small(&'a StringArray),
    Large(&'a LargeStringArray),
    View(&'a StringViewArray),
    Formatted,
}

/// Consecutive cells of one column.
pub struct ColumnChunk<'a> {
    array: &'a dyn Array,
    rows: Range<usize>,
    strings: Strings<'a>,
    /// The concatenated cells, and their boundaries.
    text: OnceCell<(String, Vec<usize>)>,
    numbers: OnceCell<Option<Vec<f64>>>,
    lists: OnceCell<Option<NumberLists>>,
    times: OnceCell<Option<Vec<Option<i128>>>>,
}

impl<'a> ColumnChunk<'a> {
    pub fn new(array: &'a dyn Array, rows: Range<usize>) -> Self {
        let (text, numbers, lists, times) = Default::default();
        let strings = match array.data_type() {
            _ if array.null_count() > 0 => Strings::Formatted,
            DataType::Utf8 => Strings::Small(array.as_string()),
            DataType::LargeUtf8 => Strings::Large(array.as_string()),
            DataType::Utf8View => Strings::View(array.as_string_view()),
            _ => Strings::Formatted,
        };
        Self { array, rows, strings, text, numbers, lists, times }
    }

    #[inline(always)]
    pub fn get_text(&self, index: usize) -> &str {
        match self.strings {
            Strings::Small(strings) => strings.value(self.rows.start + index),
            Strings::Large(strings) => strings.value(self.rows.start + index),
            Strings::View(strings) => strings.value(self.rows.start + index),
            Strings::Formatted => self.get_formatted(index),
        }
    }

    #[inline(always)]
    fn get_formatted(&self, index: usize) -> &str {
        let (text, offsets) = self.text.get_or_init(|| {
            let format = build_formatter(self.array);
            let mut text = String::with_capacity(8 * self.rows.len());
            let ends = self.rows.clone().map(|row| {
                format(row, &mut text);
                text.len()
            });
            let offsets = [0].into_iter().chain(ends).collect();
            (text, offsets)
        });
        &text[offsets[index]..offsets[index + 1]]
    }

    #[inline(always)]
    pub fn get_number(&self, index: usize) -> Option<f64> {
        Some(
            self.numbers.get_or_init(|| to_numbers(self.array, self.rows.clone())).as_ref()?[index],
        )
    }

    #[inline]
    pub fn is_single_precision(&self) -> bool {
        matches!(self.array.data_type(), DataType::Float32)
    }

    pub fn get_list(&self, index: usize) -> Option<&[f64]> {
        let convert = || {
            let (items, get_range) = as_list(self.array)?;
            let span = get_range(self.rows.start).start..get_range(self.rows.end - 1).end;
            let ranges = self.rows.clone().map(|row| match get_range(row) {
                _ if self.array.is_null(row) => 0..0,
                range => range.start - span.start..range.end - span.start,
            });
            Some((to_numbers(items, span.clone())?, ranges.collect()))
        };
        let (numbers, ranges) = self.lists.get_or_init(convert).as_ref()?;
        Some(&numbers[ranges[index].clone()])
    }

    #[inline]
    pub fn get_time(&self, index: usize) -> Option<i128> {
        let convert = || {
            let is_instant = matches!(
                self.array.data_type(),
                DataType::Timestamp(..) | DataType::Date32 | DataType::Date64
            );
            let get_time = as_nanoseconds(self.array).filter(|_| is_instant)?;
            Some(
                self.rows
                    .clone()
                    .map(|row| self.array.is_valid(row).then(|| get_time(row)))
                    .collect(),
            )
        };
        self.times.get_or_init(convert).as_ref()?[index]
    }
}

/// Returns whether cells of `data_type` have a text form. Other cells appear to be missing.
pub fn is_supported(data_type: &DataType) -> bool {
    use DataType::*;
    match data_type {
        List(item) | LargeList(item) | FixedSizeList(item, _) => is_supported(item.data_type()),
        Dictionary(_, values) => is_supported(values),
        RunEndEncoded(..) | Interval(_) => false,
        other => !other.is_nested(),
    }
}

/// Returns the approximate number of values in a row, counting the items of lists.
pub fn count_per_row(arrays: &[ArrayRef]) -> usize {
    let count =
        |array: &ArrayRef| as_list(array).map_or(1, |list| list.0.len() / array.len().max(1));
    arrays.iter().map(count).sum::<usize>().max(1)
}

type Accessor<'a, T> = Box<dyn Fn(usize) -> T + 'a>;

/// Returns the items of a list array, and the range of each row in them.
fn as_list(array: &dyn Array) -> Option<(&dyn Array, Accessor<'_, Range<usize>>)> {
    Some(if let Some(list) = array.as_list_opt::<i32>() {
        (
            list.values(),
            Box::new(|row| list.offsets()[row] as usize..list.offsets()[row + 1] as usize),
        )
    } else if let Some(list) = array.as_list_opt::<i64>() {
        (
            list.values(),
            Box::new(|row| list.offsets()[row] as usize..list.offsets()[row + 1] as usize),
        )
    } else {
        let list = array.as_fixed_size_list_opt()?;
        let length = list.value_length() as usize;
        (list.values(), Box::new(move |row| row * length..(row + 1) * length))
    })
}

/// Returns the values of a date, time or duration array in nanoseconds.
fn as_nanoseconds(array: &dyn Array) -> Option<Accessor<'_, i128>> {
    use DataType::*;
    let scale: i128 = match array.data_type() {
        Date32 => 86_400_000_000_000,
        Date64 => 1_000_000,
        Timestamp(unit, _) | Time32(unit) | Time64(unit) | Duration(unit) => match unit {
            TimeUnit::Second => 1_000_000_000,
            TimeUnit::Millisecond => 1_000_000,
            TimeUnit::Microsecond => 1000,
            TimeUnit::Nanosecond => 1,
        },
        _ => return None,
    };
    let data = array.to_data();
    Some(match array.data_type() {
        Date32 | Time32(_) => Box::new(move |row| scale * i128::from(data.buffer::<i32>(0)[row])),
        _ => Box::new(move |row| scale * i128::from(data.buffer::<i64>(0)[row])),
    })
}

/// Returns `rows` of a numeric array, with NaN for a null.
fn to_numbers(array: &dyn Array, rows: Range<usize>) -> Option<Vec<f64>> {
    macro_rules! convert {
        ($array:expr, $to_f64:expr) => {
            $array.values()[rows.clone()].iter().copied().map($to_f64).collect()
        };
    }
    let mut numbers: Vec<f64> = downcast_integer_array!(
        array => convert!(array, |value| value as f64),
        DataType::Float16 => convert!(array.as_primitive::<Float16Type>(), f64::from),
        DataType::Float32 => convert!(array.as_primitive::<Float32Type>(), f64::from),
        DataType::Float64 => convert!(array.as_primitive::<Float64Type>(), f64::from),
        _ => return None,
    );
    if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
        let cells = numbers.iter_mut().zip(rows);
        cells.filter(|cell| nulls.is_null(cell.1)).for_each(|cell| *cell.0 = f64::NAN);
    }
    Some(numbers)
}

type Formatter<'a> = Box<dyn Fn(usize, &mut String) + 'a>;

/// Returns a function that appends a cell as a CSV file has it. A null, a NaN and a value of an
/// unsupported type append nothing.
fn build_formatter(array: &dyn Array) -> Formatter<'_> {
    macro_rules! formatter {
        ($array:expr, |$value:ident, $text:ident| $push:expr) => {{
            let array = $array;
            Box::new(move |row: usize, $text: &mut String| {
                if array.is_valid(row) {
                    let $value = array.value(row);
                    $push;
                }
            })
        }};
    }
    macro_rules! decimal_formatter {
        ($type:ty) => {{
            let array = array.as_primitive::<$type>();
            let (precision, scale) = (array.precision(), array.scale());
            formatter!(array, |value, text| push_decimal(
                text,
                &<$type>::format_decimal(value, precision, scale)
            ))
        }};
    }
    use DataType::*;
    downcast_integer_array!(
        array => formatter!(array, |value, text| text.push_str(itoa::Buffer::new().format(value))),
        Utf8 => formatter!(array.as_string::<i32>(), |value, text| text.push_str(value)),
        LargeUtf8 => formatter!(array.as_string::<i64>(), |value, text| text.push_str(value)),
        Utf8View => formatter!(array.as_string_view(), |value, text| text.push_str(value)),
        Binary => formatter!(array.as_binary::<i32>(), |value, text| push_bytes(text, value)),
        LargeBinary => formatter!(array.as_binary::<i64>(), |value, text| push_bytes(text, value)),
        BinaryView => formatter!(array.as_binary_view(), |value, text| push_bytes(text, value)),
        FixedSizeBinary(_) => formatter!(array.as_fixed_size_binary(), |value, text| push_bytes(text, value)),
        Boolean => formatter!(array.as_boolean(), |value, text| text.push_str(if value { "True" } else { "False" })),
        Float16 => formatter!(array.as_primitive::<Float16Type>(), |value, text| push_float(text, value.to_f32())),
        Float32 => formatter!(array.as_primitive::<Float32Type>(), |value, text| push_float(text, value)),
        Float64 => formatter!(array.as_primitive::<Float64Type>(), |value, text| push_float(text, value)),
        Decimal32(..) => decimal_formatter!(Decimal32Type),
        Decimal64(..) => decimal_formatter!(Decimal64Type),
        Decimal128(..) => decimal_formatter!(Decimal128Type),
        Decimal256(..) => decimal_formatter!(Decimal256Type),
        _ => build_compound_formatter(array),
    )
}

fn build_compound_formatter(array: &dyn Array) -> Formatter<'_> {
    let format: Formatter = if let Some(dictionary) = array.as_any_dictionary_opt() {
        let (keys, format_value) = (dictionary.keys(), build_formatter(dictionary.values()));
        downcast_integer_array!(
            keys => Box::new(move |row, text| format_value(keys.value(row) as usize, text)),
            _ => Box::new(|_, _| {}),
        )
    } else if let Some((items, get_range)) = as_list(array) {
        let format_item = build_formatter(items);
        Box::new(move |row, text| {
            let quote_item = |index| {
                let mut item = String::new();
                format_item(index, &mut item);
                if item.contains('\'') { format!("\"{item}\"") } else { format!("'{item}'") }
            };
            *text += &format!("[{}]", Vec::from_iter(get_range(row).map(quote_item)).join(", "));
        })
    } else if let Some(get_time) = as_nanoseconds(array) {
        Box::new(move |row, text| _ = push_time(text, get_time(row), array.data_type()))
    } else {
        Box::new(|_, _| {})
    };
    Box::new(move |row, text| {
        if array.is_valid(row) {
            format(row, text);
        }
    })
}

fn push_time(text: &mut String, nanoseconds: i128, data_type: &DataType) -> std::fmt::Result {
    let duration = SignedDuration::try_from_nanos_i128(nanoseconds);
    let time = duration.and_then(|duration| Timestamp::from_duration(duration).ok());
    let time: Option<civil::DateTime> = time.map(|time| Offset::UTC.to_datetime(time));
    match (data_type, time) {
        (DataType::Date32 | DataType::Date64, Some(time)) => write!(text, "{}", time.date()),
        (DataType::Time32(_) | DataType::Time64(_), Some(time)) => write!(text, "{}", time.time()),
        (DataType::Timestamp(_, None), Some(time)) => write!(text, "{time}"),
        (DataType::Timestamp(..), Some(time)) => write!(text, "{time}Z"),
        _ => write!(text, "{}", nanoseconds as f64 / 1e9),
    }
}

fn push_float<T: zmij::Float + Into<f64> + Copy>(text: &mut String, value: T) {
    if !value.into().is_nan() {
        push_decimal(text, zmij::Buffer::new().format(value));
    }
}

/// Omits a fraction of zeros, so that an ID has the same text in every numeric type.
fn push_decimal(text: &mut String, digits: &str) {
    text.push_str(digits.trim_end_matches('0').strip_suffix('.').unwrap_or(digits));
}

fn push_bytes(text: &mut String, bytes: &[u8]) {
    match str::from_utf8(bytes) {
        Ok(string) if !string.contains('\0') => text.push_str(string),
        _ => bytes.iter().for_each(|byte| _ = write!(text, "{byte:02x}")),
    }
}
