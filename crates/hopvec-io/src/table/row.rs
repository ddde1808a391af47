use std::{borrow::Cow, cell::Cell};

use hopvec_core::{Error, Result};

use super::frame::ColumnChunk;
use super::numbers::{DecimalMark, is_missing, resembles_missing, split_list};
use super::text::{Field, spreadsheet};
use super::{CellType, ColumnProfile};

pub struct Row<'a> {
    /// The number of lines that precede this row in its batch.
    pub line_offset: u64,
    pub(super) cells: RowCells<'a>,
    pub(super) decimal_marks: &'a [DecimalMark],
}

pub(super) enum RowCells<'a> {
    Text {
        record: &'a str,
        fields: &'a [Field],
        /// Counts the escape apostrophes removed. `None` unless the file is `.csv`.
        unescaped_count: Option<&'a Cell<usize>>,
    },
    /// The row `line_offset` of each column.
    Typed(&'a [ColumnChunk<'a>]),
}

impl<'a> Row<'a> {
    #[inline]
    pub fn field_count(&self) -> usize {
        match self.cells {
            RowCells::Text { fields, .. } => fields.len(),
            RowCells::Typed(columns) => columns.len(),
        }
    }

    /// Returns the number of cells, excluding trailing empty ones.
    #[inline]
    pub fn len(&self) -> usize {
        let last = (0..self.field_count()).rfind(|&column| !self.cell(column).is_empty());
        last.map_or(0, |last| last + 1)
    }

    /// Returns the cell in `column`, or an empty string if the row is shorter.
    #[inline(always)]
    pub fn cell(&self, column: usize) -> Cow<'a, str> {
        match self.cells {
            RowCells::Text { record, fields, .. } if let Some(field) = fields.get(column) => {
                field.text(record)
            }
            RowCells::Typed(columns) if let Some(chunk) = columns.get(column) => {
                chunk.get_text(self.index()).into()
            }
            _ => Cow::Borrowed(""),
        }
    }

    /// Returns the unescaped cell in `column`, or an error if it is empty.
    #[inline(always)]
    pub fn name(&self, column: usize) -> Result<Cow<'a, str>> {
        let cell = self.cell(column);
        match self.cells {
            _ if cell.is_empty() => Err(Error::data(format!(
                "column {} is empty, so a name is missing; complete or remove the row",
                column + 1
            ))),
            RowCells::Text { unescaped_count: Some(count), .. }
                if spreadsheet::is_escaped(&cell) =>
            {
                count.set(count.get() + 1);
                Ok(cell[1..].to_owned().into())
            }
            _ => Ok(cell),
        }
    }

    #[inline]
    pub fn number(&self, column: usize) -> Result<f64> {
        // A float32 gets the value of its shortest decimal form, as in the frame's CSV file.
        match self.get_chunk(column) {
            Some(chunk) if chunk.is_single_precision() => {
                DecimalMark::Point.parse(&self.cell(column))
            }
            _ => self.component(column),
        }
    }

    /// Like [`number`](Self::number), but faster for a value that will be rounded to float32.
    #[inline(always)]
    pub fn component(&self, column: usize) -> Result<f64> {
        match self.get_declared_number(column) {
            Some(number) if !number.is_nan() => Ok(number),
            _ => self.get_decimal_mark(column).parse(&self.cell(column)),
        }
    }

    /// Returns the number in `column`, or NaN if it is missing.
    #[inline(always)]
    pub fn optional_number(&self, column: usize) -> Result<f64> {
        if let Some(number) = self.get_declared_number(column) {
            return Ok(number);
        }
        match &*self.cell(column) {
            "0" => Ok(0.0),
            cell => self.get_decimal_mark(column).parse_optional(cell),
        }
    }

    /// Calls `push` with each number of the list in `column`, with NaN for a missing item.
    #[inline]
    pub fn read_number_list(&self, column: usize, mut push: impl FnMut(f64)) -> Result<()> {
        if let Some(numbers) = self.get_declared_list(column) {
            numbers.iter().copied().for_each(push);
            return Ok(());
        }
        let cell = self.cell(column);
        let items = split_list(&cell).filter(|_| !is_missing(&cell));
        items.map(|item| DecimalMark::Point.parse_optional(item)).try_for_each(|n| n.map(&mut push))
    }

    /// Returns the cell if its column has a numeric type. A null is NaN.
    #[inline(always)]
    pub(super) fn get_declared_number(&self, column: usize) -> Option<f64> {
        self.get_chunk(column)?.get_number(self.index())
    }

    /// Returns the cell if its column's type is a list of numbers. A null is empty.
    #[inline]
    pub(super) fn get_declared_list(&self, column: usize) -> Option<&'a [f64]> {
        self.get_chunk(column)?.get_list(self.index())
    }

    /// Returns the nanoseconds since the Unix epoch, if the cell has a date or timestamp type.
    #[inline]
    pub fn get_declared_time(&self, column: usize) -> Option<i128> {
        self.get_chunk(column)?.get_time(self.index())
    }

    #[inline(always)]
    fn get_chunk(&self, column: usize) -> Option<&'a ColumnChunk<'a>> {
        if let RowCells::Typed(columns) = self.cells { columns.get(column) } else { None }
    }

    #[inline(always)]
    fn index(&self) -> usize {
        self.line_offset as usize
    }

    #[inline(always)]
    fn get_decimal_mark(&self, column: usize) -> DecimalMark {
        self.decimal_marks.get(column).copied().unwrap_or_default()
    }
}

/// Reads the categories, labels or IDs of a column: none, one, or a list of them in each cell.
pub struct CategoryReader {
    column: usize,
    is_list: bool,
    is_missing: fn(&str) -> bool,
}

impl CategoryReader {
    pub(super) fn new(column: usize, profile: &ColumnProfile) -> Self {
        let is_missing: fn(&str) -> bool = match profile {
            // Among codes such as `EU`, `NA` is North America or Namibia.
            _ if profile.has_only(&[CellType::Code]) => str::is_empty,
            _ if profile.is_numeric() => resembles_missing,
            _ => is_missing,
        };
        Self { column, is_list: profile.is_list(), is_missing }
    }

    #[inline]
    pub fn read(&self, row: &Row, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
        match &*row.cell(self.column) {
            cell if (self.is_missing)(cell) => Ok(()),
            cell if self.is_list => split_list(cell).try_for_each(visit),
            _ => visit(&row.name(self.column)?),
        }
    }
}
