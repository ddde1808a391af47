//! Counts the types of each column's cells. The result does not depend on the order of the rows.

use hopvec_core::Result;

use super::numbers::{DecimalMark, is_missing, parse_boolean, resembles_missing, split_list};
use super::{Row, datetime};
use CellType::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CellType {
    Missing,
    /// Such as `-`, which is missing only among numbers.
    Placeholder,
    Zero,
    One,
    Integer,
    Fraction,
    /// A number with a comma, a space, a currency symbol or a percent sign.
    Amount,
    Boolean,
    DateTime,
    TimeOfDay,
    NumberList,
    TextList,
    /// A networkx attribute dictionary, such as `{'weight': 3}`.
    Dictionary,
    /// Two capital letters.
    Code,
    Text,
}

const NUMBER_TYPES: [CellType; 5] = [Zero, One, Integer, Fraction, Amount];

#[derive(Clone, Default)]
pub struct ColumnProfile {
    counts: [usize; Text as usize + 1],
    /// The numbers that are Unix times from 1980 to 2100, in any unit.
    pub unix_time_count: usize,
    pub max_list_length: usize,
    /// Whether a number rules out a decimal comma, and whether one rules out a decimal point.
    has_decimal_marks: [bool; 2],
    /// Whether a date is invalid in day-first order, and whether one is in month-first order.
    pub has_invalid_dates: [bool; 2],
}

impl ColumnProfile {
    pub fn count(&self, types: &[CellType]) -> usize {
        types.iter().map(|&cell_type| self.counts[cell_type as usize]).sum()
    }

    /// Returns the number of cells that are not missing.
    pub fn count_values(&self) -> usize {
        self.counts[Zero as usize..].iter().sum()
    }

    pub fn is_blank(&self) -> bool {
        self.count_values() == 0
    }

    /// Returns whether the column has values, and all are of `types`.
    pub fn has_only(&self, types: &[CellType]) -> bool {
        !self.is_blank() && self.count(types) == self.count_values()
    }

    /// Returns whether at least half of the values are of `types`. Other values then count as errors.
    pub fn has_mostly(&self, types: &[CellType]) -> bool {
        2 * self.count(types) >= self.count_values()
    }

    pub fn is_numeric(&self) -> bool {
        self.has_mostly(&NUMBER_TYPES)
    }

    pub fn has_only_numbers(&self) -> bool {
        self.count(&NUMBER_TYPES) == self.count_values()
    }

    /// Returns whether the column is numeric with non-integers, which is rare for node IDs.
    pub fn has_fractions(&self) -> bool {
        self.has_only_numbers() && (self.count(&[Fraction]) > 0 || self.has_decimal_marks[1])
    }

    pub fn is_list(&self) -> bool {
        self.has_only(&[NumberList, TextList])
    }

    #[inline]
    fn classify(&mut self, row: &Row, column: usize) -> CellType {
        if let Some(number) = row.get_declared_number(column) {
            return self.classify_number(number);
        } else if let Some(numbers) = row.get_declared_list(column) {
            self.max_list_length = self.max_list_length.max(numbers.len());
            return if numbers.is_empty() { Missing } else { NumberList };
        } else if row.get_declared_time(column).is_some() {
            return DateTime;
        }
        match &*row.cell(column) {
            "0" => Zero,
            // Too short for a Unix time.
            cell if matches!(cell.as_bytes(), [b'1'..=b'9', rest @ ..] if rest.len() < 8 && rest.iter().all(u8::is_ascii_digit)) => {
                if cell == "1" {
                    One
                } else {
                    Integer
                }
            }
            cell => match cell.parse() {
                Ok(number) => {
                    if !self.has_decimal_marks[0] && cell.contains('.') {
                        self.add_decimal_mark(cell);
                    }
                    self.classify_number(number)
                }
                Err(_) => self.classify_text(cell),
            },
        }
    }

    #[inline]
    fn classify_number(&mut self, number: f64) -> CellType {
        let is_time = |unit: &f64| (3.15e8 * unit..4.1e9 * unit).contains(&number);
        self.unix_time_count +=
            usize::from(number > 3e8 && [1.0, 1e3, 1e6, 1e9].iter().any(is_time));
        match number {
            0.0 => Zero,
            1.0 => One,
            _ if number.is_nan() => Missing,
            _ if number as i64 as f64 == number || number.abs() > 1e18 => Integer,
            _ => Fraction,
        }
    }

    fn classify_text(&mut self, cell: &str) -> CellType {
        let has_digit = cell.bytes().any(|byte| byte.is_ascii_digit());
        let has_separator = cell.bytes().any(|byte| !byte.is_ascii_alphanumeric() && byte != b'_');
        let may_be_numeric = has_digit && has_separator;
        let is_bracketed = cell.starts_with('[') && cell.ends_with(']');
        let is_item = |item: &str| item.parse::<f64>().is_ok() || resembles_missing(item);
        match cell.as_bytes() {
            _ if is_missing(cell) => Missing,
            _ if resembles_missing(cell) => Placeholder,
            _ if parse_boolean(cell).is_some() => Boolean,
            [b'A'..=b'Z', b'A'..=b'Z'] => Code,
            b"{}" | [b'{', b'\'', ..] => Dictionary,
            _ if may_be_numeric && self.add_decimal_mark(cell) => Amount,
            _ if (may_be_numeric || is_bracketed) && split_list(cell).all(is_item) => {
                self.max_list_length = self.max_list_length.max(split_list(cell).count());
                NumberList
            }
            _ if is_bracketed => TextList,
            _ if !may_be_numeric => Text,
            _ if let Ok(time) = datetime::parse(cell) => {
                (0..2).for_each(|order| {
                    self.has_invalid_dates[order] |= time.candidates[order].is_none()
                });
                DateTime
            }
            _ if datetime::is_time_of_day(cell) => TimeOfDay,
            _ => Text,
        }
    }

    /// Records the decimal separator of `cell`. Returns whether it is a number.
    fn add_decimal_mark(&mut self, cell: &str) -> bool {
        let mark = DecimalMark::infer_from(cell);
        self.has_decimal_marks[0] |= mark == Some(DecimalMark::Point);
        self.has_decimal_marks[1] |= mark == Some(DecimalMark::Comma);
        mark.is_some()
    }
}

#[derive(Default)]
pub struct Profile {
    pub columns: Vec<ColumnProfile>,
    pub row_count: usize,
    /// The number of rows whose field count differs from the table's width.
    pub ragged_count: usize,
    /// The number of lines from the first row to the last, which exceeds `row_count` if some are empty.
    pub line_count: u64,
}

impl Profile {
    pub(super) fn new(width: usize) -> Self {
        Self { columns: vec![ColumnProfile::default(); width], ..Self::default() }
    }

    pub(super) fn add(&mut self, row: &Row) -> Result<()> {
        self.row_count += 1;
        self.ragged_count += usize::from(row.field_count() != self.columns.len());
        self.line_count = row.line_offset + 1;
        for (column, profile) in self.columns.iter_mut().enumerate() {
            let cell_type = profile.classify(row, column);
            profile.counts[cell_type as usize] += 1;
        }
        Ok(())
    }

    /// Adds the profile of later rows, which start `line_offset` lines after the first row.
    pub(super) fn merge(&mut self, later: &Self, line_offset: u64) {
        self.row_count += later.row_count;
        self.ragged_count += later.ragged_count;
        if later.row_count > 0 {
            self.line_count = line_offset + later.line_count;
        }
        for (column, other) in self.columns.iter_mut().zip(&later.columns) {
            column.counts.iter_mut().zip(other.counts).for_each(|(sum, count)| *sum += count);
            column.unix_time_count += other.unix_time_count;
            column.max_list_length = column.max_list_length.max(other.max_list_length);
            for index in 0..2 {
                column.has_decimal_marks[index] |= other.has_decimal_marks[index];
                column.has_invalid_dates[index] |= other.has_invalid_dates[index];
            }
        }
    }

    /// Returns each column's decimal separator: its own if a cell shows it, and else that of the
    /// other columns.
    pub(super) fn infer_decimal_marks(&self, has_semicolons: bool) -> Vec<DecimalMark> {
        let to_mark = |marks: [bool; 2]| match marks {
            [true, _] => Some(DecimalMark::Point),
            [false, true] => Some(DecimalMark::Comma),
            _ => None,
        };
        let numeric = || self.columns.iter().skip(1).filter(|column| column.is_numeric());
        let shared = to_mark(
            [0, 1].map(|mark: usize| numeric().any(|column| column.has_decimal_marks[mark])),
        );
        // Spreadsheets separate fields by semicolons where the comma is the decimal separator.
        let implies_comma = has_semicolons && numeric().any(|column| column.count(&[Amount]) > 0);
        let shared = shared.or(implies_comma.then_some(DecimalMark::Comma)).unwrap_or_default();
        let infer_mark = |column: &ColumnProfile| match to_mark(column.has_decimal_marks) {
            Some(mark) => mark,
            // A list such as `101,2033` in another column must not turn 1.234 into 1234.
            None if !has_semicolons
                && column.count(&[Amount]) == 0
                && shared == DecimalMark::Comma =>
            {
                DecimalMark::Unknown
            }
            None => shared,
        };
        self.columns.iter().map(infer_mark).collect()
    }
}
