use hopvec_core::{Error, FileLocation, NameBatch, NameTable, Names, Progress, Report, Result};
use rayon::prelude::*;

use super::profile::{CellType, ColumnProfile, Profile};
use super::row::{CategoryReader, Row};
use super::scan::{RowShape, RowSource, Visitor};
use super::text::TextRows;
use super::{Delimiter, FrameRows, TableOptions, numbers::DecimalMark, workbook};
use crate::{format::has_parquet_signature, parquet, source::Source};

pub(super) const SAMPLE_ROW_COUNT: usize = 200;
const SAMPLE_COLUMN_COUNT: usize = 256;

/// The rows of text, Parquet, a workbook or a data frame, positioned at the first data row.
///
/// Its *known rows* are at first the sample, and after [`load`](Self::load) all rows. A reader may
/// rely on the sample only for a decision that parsing then checks in every row.
pub struct Table {
    pub(super) rows: Box<dyn RowSource>,
    pub layout: Layout,
    /// The leading cells of the first rows.
    pub sample: Vec<Vec<String>>,
    /// The statistics of the known rows.
    pub profile: Profile,
    /// Whether all rows are known.
    pub is_loaded: bool,
    pub(super) decimal_marks: Vec<DecimalMark>,
    pub report: Report,
    file: String,
    pub(super) progress: Progress,
}

/// What a source knows about its columns before any row is read.
#[derive(Default)]
pub struct Layout {
    pub width: usize,
    pub header: Option<Vec<String>>,
    /// `None` for typed columns.
    pub delimiter: Option<Delimiter>,
    /// The columns of a declared type that cannot be read, such as maps.
    pub unsupported_columns: Vec<usize>,
    /// The number of rows that the source declares, or 0.
    pub declared_row_count: usize,
    /// The tokens of the first line, if it is a comment.
    pub first_comment: Vec<String>,
    /// Such as `a table separated by tabs, with a header`.
    pub description: String,
}

impl Table {
    /// `column_choices` are the values of the column options. A row with one of them is the header.
    pub fn open(
        mut source: Source,
        options: &TableOptions,
        shape: RowShape,
        column_choices: &[&Option<String>],
    ) -> Result<Self> {
        options.check()?;
        let (file, progress) = (source.name.clone(), source.progress.clone());
        let mut report = Report::default();
        let is_workbook = workbook::is_workbook(&source);
        if options.sheet.is_some() && !is_workbook {
            return Err(Error::option("sheet", "applies only to an .xlsx workbook"));
        }
        let box_frame = |(rows, layout): (FrameRows, _)| (Box::new(rows) as _, layout);
        let (rows, layout): (Box<dyn RowSource>, _) = if let Some(frame) = source.frame.take() {
            box_frame(frame)
        } else if has_parquet_signature(&source.head) {
            box_frame(parquet::open_file(source)?)
        } else {
            let mut options = options.clone();
            let mut sheet_name = None;
            if is_workbook {
                (source, sheet_name) = workbook::read_sheet(source, options.sheet.as_deref())?;
                (options.delimiter, options.encoding) = (Some("tab".into()), None);
            }
            let choices = Vec::from_iter(column_choices.iter().filter_map(|name| name.as_deref()));
            let (rows, mut layout) =
                TextRows::open(source, &options, shape, &choices, &mut report)?;
            sheet_name.inspect(|name| layout.description = format!("the sheet {name:?}"));
            (Box::new(rows), layout)
        };
        let (sample, profile, is_loaded, decimal_marks) = Default::default();
        let mut table = Self {
            rows,
            layout,
            sample,
            profile,
            is_loaded,
            decimal_marks,
            report,
            file,
            progress,
        };
        table.read_sample()?;
        Ok(table)
    }

    fn read_sample(&mut self) -> Result<()> {
        loop {
            let mut profile = Profile::new(self.layout.width);
            let mut sample = Vec::new();
            let is_full = self.visit_buffered_rows(SAMPLE_ROW_COUNT, &mut |row| {
                let columns = 0..row.field_count().min(SAMPLE_COLUMN_COUNT);
                sample.push(columns.map(|column| row.cell(column).into()).collect());
                profile.add(row)
            })?;
            if is_full || !self.rows.read_additional()? {
                (self.sample, self.is_loaded) = (sample, !is_full);
                self.set_profile(profile);
                return Ok(());
            }
        }
    }

    /// Buffers all rows, and profiles them.
    pub fn load(&mut self) -> Result<()> {
        if self.is_loaded {
            return Ok(());
        }
        while self.rows.read_additional()? {}
        let new_profile = || Profile::new(self.layout.width);
        let mut profile = new_profile();
        self.process_buffer(new_profile, Profile::add, |profiles, line_offsets| {
            profiles
                .iter()
                .zip(line_offsets)
                .for_each(|(later, &offset)| profile.merge(later, offset));
            Ok(())
        })?;
        self.is_loaded = true;
        self.set_profile(profile);
        Ok(())
    }

    fn set_profile(&mut self, profile: Profile) {
        let has_semicolons = self.layout.delimiter == Some(Delimiter::Byte(b';'));
        self.decimal_marks = profile.infer_decimal_marks(has_semicolons);
        self.profile = profile;
    }

    /// Visits up to `max_rows` rows. Returns whether the buffer has more.
    pub fn visit_buffered_rows(&self, max_rows: usize, visit: Visitor) -> Result<bool> {
        let (mut start, mut row_count) = (0, 0);
        loop {
            self.progress.check()?;
            let range = start..self.rows.find_chunk_end(start);
            let scan = self.rows.scan(range, self.get_settings(false), &mut |row| {
                row_count += 1;
                if row_count > max_rows { Err(Error::Cancelled) } else { visit(row) }
            });
            match scan.error {
                _ if row_count > max_rows => return Ok(true),
                Some(error) => return Err(error),
                None if scan.length == 0 => return Ok(false),
                None => start += scan.length,
            }
        }
    }

    /// Returns the distinct values of each of `columns` in the known rows, without missing values.
    pub fn collect_distinct(&self, columns: &[usize]) -> Result<Vec<Names>> {
        self.collect_distinct_in(columns, (!self.is_loaded).then_some(SAMPLE_ROW_COUNT))
    }

    /// Like [`collect_distinct`](Self::collect_distinct), for the first `max_rows` buffered rows, or all.
    pub fn collect_distinct_in(
        &self,
        columns: &[usize],
        max_rows: Option<usize>,
    ) -> Result<Vec<Names>> {
        let readers =
            Vec::from_iter(columns.iter().map(|&column| self.build_category_reader(column)));
        let new_batch = || Vec::from_iter(columns.iter().map(|_| NameBatch::default()));
        let add_row = |batch: &mut Vec<NameBatch>, row: &Row| {
            batch.iter_mut().zip(&readers).try_for_each(|(names, reader)| {
                reader.read(row, |value| {
                    names.push("", value);
                    Ok(())
                })
            })
        };
        let mut tables = Vec::from_iter(columns.iter().map(|_| NameTable::default()));
        let mut intern = |batches: &[Vec<NameBatch>], _: &[u64]| {
            tables.par_iter_mut().enumerate().try_for_each(|(index, table)| {
                table
                    .intern_all(&Vec::from_iter(batches.iter().map(|batch| &batch[index])))
                    .map(drop)
            })
        };
        if let Some(max_rows) = max_rows {
            let mut batch = new_batch();
            self.visit_buffered_rows(max_rows, &mut |row| add_row(&mut batch, row))?;
            intern(&[batch], &[])?;
        } else if !columns.is_empty() {
            self.process_buffer(new_batch, add_row, intern)?;
        }
        Ok(tables.into_iter().map(NameTable::finish).collect())
    }

    /// Returns whether no value occurs twice in the known rows of `column`.
    pub fn is_unique(&self, column: usize) -> Result<bool> {
        Ok(self.collect_distinct(&[column])?[0].len() >= self.column(column).count_values())
    }

    /// Removes the first row, which is not data.
    pub fn skip_first_row(&mut self) -> Result<()> {
        let range = 0..self.rows.find_chunk_end(0);
        let stop_after_first = &mut |row: &Row| match row.line_offset {
            0 => Ok(()),
            _ => Err(Error::Cancelled),
        };
        let scan = self.rows.scan(range, self.get_settings(false), stop_after_first);
        self.rows.consume(&scan);
        self.read_sample()
    }

    pub fn set_shape(&mut self, shape: RowShape) -> Result<()> {
        self.rows.set_shape(shape);
        if shape == RowShape::Lines {
            self.layout.width = 1;
            self.read_sample()?;
        }
        Ok(())
    }

    pub fn width(&self) -> usize {
        self.layout.width
    }

    pub fn has_header(&self) -> bool {
        self.layout.header.is_some()
    }

    /// Returns whether there is a header other than the defaults of pandas and R: `0`, `V1`, `X1`.
    pub fn has_custom_header(&self) -> bool {
        self.column_names().iter().any(|name| {
            !name.trim_start_matches(['V', 'X']).bytes().all(|byte| byte.is_ascii_digit())
        })
    }

    /// Returns the header, which is empty if the table has none.
    pub fn column_names(&self) -> &[String] {
        self.layout.header.as_deref().unwrap_or_default()
    }

    /// Returns the name of `column`, which is empty if it has none.
    pub fn column_name(&self, column: usize) -> &str {
        self.column_names().get(column).map_or("", String::as_str)
    }

    pub fn column(&self, column: usize) -> &ColumnProfile {
        &self.profile.columns[column]
    }

    pub fn is_empty(&self) -> bool {
        self.sample.is_empty()
    }

    pub fn is_space_delimited(&self) -> bool {
        self.layout.delimiter == Some(Delimiter::Spaces)
    }

    /// Returns whether the decimal separator of `column` could differ from what the known rows show.
    pub fn has_unknown_decimal_mark(&self, column: usize) -> bool {
        self.decimal_marks[column] == DecimalMark::Unknown
            && self.layout.delimiter.is_some()
            && (self.layout.delimiter == Some(Delimiter::Byte(b';'))
                || self.column(column).count(&[CellType::Fraction, CellType::Amount]) > 0)
    }

    /// Returns the location of the next row. Errors about the whole table use that of the first
    /// row.
    pub fn location(&self) -> FileLocation {
        let line = self.layout.delimiter.map(|_| self.rows.line());
        FileLocation { file: self.file.clone(), line }
    }

    pub fn error(&self, problem: impl Into<String>) -> Error {
        Error::data(problem).with_location(self.location())
    }

    /// Returns the quoted column name, such as `"weight"`, or else a 1-based number, such as
    /// `column 3`.
    pub fn describe_column(&self, column: usize) -> String {
        match self.column_name(column) {
            "" => format!("column {}", column + 1),
            name => format!("{name:?}"),
        }
    }

    /// Returns the sampled cells of `column`, excluding missing values.
    pub fn sample_cells(&self, column: usize) -> impl Iterator<Item = &str> {
        let cells = self.sample.iter().filter_map(move |row| row.get(column));
        cells.map(String::as_str).filter(|cell| !super::is_missing(cell))
    }

    pub fn build_category_reader(&self, column: usize) -> CategoryReader {
        let profile = self.profile.columns.get(column);
        CategoryReader::new(column, profile.unwrap_or(&ColumnProfile::default()))
    }
}
