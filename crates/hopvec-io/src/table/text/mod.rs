//! The rows of delimited text.

mod fields;
mod header;
mod sample;
pub mod spreadsheet;

use std::{cell::Cell, ops::Range};

use hopvec_core::{Error, Report, Result, format_count, memory};

use super::row::{Row, RowCells};
use super::scan::{RowShape, RowSource, Scan, ScanSettings, Visitor};
use super::{Layout, TableOptions, is_number};
use crate::source::Source;
use crate::text::{MAX_LINE_BYTES, TextReader, line_length};
pub use fields::{Delimiter, Field, push_name, push_quoted, split_words};
use fields::{RecordSize, split_record};
use header::{HeaderLayout, detect_layout};
use sample::{MAX_COLUMNS, Sample, has_comment_prefix, starts_with_hashtag};

const MIN_CHUNK_BYTES: usize = 1 << 16;

pub struct TextRows {
    text: TextReader,
    shape: RowShape,
    delimiter: Delimiter,
    width: usize,
    /// Whether names such as `#rust` occur after the first column.
    has_hashtags: bool,
    has_numeric_first_column: bool,
    /// The raw header line, which concatenated files repeat.
    header_text: Option<String>,
    is_csv: bool,
}

impl TextRows {
    pub fn open(
        source: Source,
        options: &TableOptions,
        shape: RowShape,
        column_choices: &[&str],
        report: &mut Report,
    ) -> Result<(Self, Layout)> {
        let is_csv = source.suffix == "csv";
        let mut text = TextReader::new(source, options.encoding.as_deref())?;
        let needs_more_text = |text: &TextReader| {
            text.buffered().lines().nth(20).is_none() && text.buffered().len() < 1 << 23
        };
        while text.read_additional()? && needs_more_text(&text) {}
        let sample = match (options.parse_delimiter()?, shape) {
            (Some(delimiter), _) => Sample::new(text.buffered(), delimiter),
            (None, RowShape::Columns) => Sample::detect_columns(text.buffered()),
            (None, _) => Sample::detect_lists(text.buffered()),
        };
        if shape == RowShape::Columns && sample.width > MAX_COLUMNS {
            let problem = "the table has more than 1,000,000 columns, which is the limit; check its line endings";
            return Err(Error::data(problem).with_location(text.location(text.line())));
        }
        let HeaderLayout { header, first_row, title_row_count } = match shape {
            RowShape::Columns => detect_layout(&sample, options.has_header(), column_choices),
            _ => HeaderLayout { first_row: options.header.into(), ..Default::default() },
        };
        let Sample { delimiter, width, .. } = sample;
        let start = sample.records.get(first_row).map_or(sample.end, |row| row.start);
        text.consume(start.bytes, start.lines);
        report.add_count(title_row_count, "title row", "skipped {}");

        let is_non_numeric = |names: &&Vec<String>| !names.iter().any(|name| is_number(name));
        let header_text = header.as_ref().filter(is_non_numeric);
        let header_text = header_text.map(|_| sample.records[first_row - 1].text.clone());
        let rows = || sample.rows().filter(|row| row.start.bytes >= start.bytes);
        let has_hashtags = (rows().flat_map(|row| row.cells.iter().skip(1).take(64)))
            .any(|cell| has_comment_prefix(cell) && starts_with_hashtag(cell));
        let has_numeric_first_column = rows().all(|row| is_number(&row.cells[0]));
        let comment = sample.records.first().filter(|record| record.has_comment_prefix);
        let words = comment.into_iter().flat_map(|record| record.text.split_whitespace());
        let words =
            words.map(|word| word.trim_start_matches(['%', '#'])).filter(|word| !word.is_empty());
        let layout = Layout {
            width,
            delimiter: Some(delimiter),
            first_comment: words.map(String::from).collect(),
            description: format!(
                "a table separated by {delimiter}, with {} header",
                if header.is_some() { "a" } else { "no" }
            ),
            header,
            ..Layout::default()
        };
        let rows = Self {
            text,
            shape,
            delimiter,
            width,
            has_hashtags,
            has_numeric_first_column,
            header_text,
            is_csv,
        };
        Ok((rows, layout))
    }

    /// `#rust,#python` is a row; `# note`, and `#1,2` among numbers, are comments.
    fn is_comment(&self, line: &str, fields: &[Field]) -> bool {
        if !starts_with_hashtag(line)
            || self.shape == RowShape::Columns && fields.len() != self.width
        {
            return true;
        }
        let has_hashtags = self.has_hashtags
            || fields[1..].iter().any(|field| has_comment_prefix(&field.text(line)));
        let is_commented_out_row =
            is_number(&fields[0].text(line)[1..]) && self.has_numeric_first_column;
        !has_hashtags && (is_commented_out_row || self.delimiter == Delimiter::Spaces)
    }

    /// Trailing empty cells may be surplus, or omitted unless the delimiter is spaces.
    #[cold]
    fn check_width(&self, fields: &[Field]) -> Result<()> {
        let Self { width, delimiter, .. } = *self;
        let hint = match fields.get(width..) {
            Some(surplus) if surplus.iter().all(|field| field.is_empty()) => return Ok(()),
            None if delimiter != Delimiter::Spaces && fields.len() > 1 => return Ok(()),
            Some(_) => "quote names that contain the delimiter, or specify `delimiter`",
            None => "complete or remove the row",
        };
        let field_count = format_count(fields.len(), "field");
        Err(Error::data(format!(
            "the row has {field_count} where others have {width}, separated by {delimiter}; {hint}"
        )))
    }

    /// Rejects a record of several lines that each look like a row, between two stray quotes.
    #[cold]
    fn check_quotes(&self, record: &str, line_count: u64) -> Result<()> {
        let Delimiter::Byte(byte) = self.delimiter else { return Ok(()) };
        let is_row = |line: &str| {
            let cells = line.split(char::from(byte));
            cells.clone().count() == self.width && cells.take(2).all(|cell| !cell.is_empty())
        };
        let mut lines = record.split(['\n', '\r']).filter(|line| !line.is_empty());
        let ends_with_line_break = record.contains(&format!("\n\"{}", char::from(byte)));
        if self.width > 1
            && (line_count > 2 || self.width > 2)
            && !ends_with_line_break
            && lines.all(is_row)
        {
            return Err(Error::data(format!(
                "a quote opens on this line and joins {line_count} lines that look like rows; \
                 remove the quote, or close it on this line"
            )));
        }
        Ok(())
    }
}

impl RowSource for TextRows {
    fn read_additional(&mut self) -> Result<bool> {
        let text = self.text.buffered();
        if text.len() > MAX_LINE_BYTES {
            if split_record(text, self.delimiter, &mut Vec::new()).is_none() {
                return Ok(false);
            }
            memory::check_available(4 * text.len() as u64, "use a subset of the rows")?;
        }
        self.text.read_additional()
    }

    fn read_ahead(&self) {
        self.text.read_ahead();
    }

    fn find_chunk_end(&self, start: usize) -> usize {
        let text = self.text.buffered();
        // A batch may have state for each column, which enough rows must amortize.
        let min_end = text.floor_char_boundary(start + MIN_CHUNK_BYTES.max(128 * self.width));
        min_end + line_length(&text[min_end..])
    }

    fn scan(&self, range: Range<usize>, settings: ScanSettings, visit: Visitor) -> Scan {
        let text = &self.text.buffered()[range.start..];
        let mut scan = Scan::default();
        let mut fields = Vec::new();
        let (mut header_count, mut comment_count, mut multiline_count) = (0, 0, 0);
        let unescaped_count = Cell::new(0);
        let checks_width = settings.checks_width && self.shape == RowShape::Columns;
        while scan.length < range.len() {
            let rest = &text[scan.length..];
            if has_comment_prefix(rest) {
                let line = &rest[..line_length(rest)];
                if split_record(line, self.delimiter, &mut fields).is_none()
                    || self.is_comment(line, &fields)
                {
                    comment_count += usize::from(starts_with_hashtag(line));
                    (scan.length, scan.line_count) =
                        (scan.length + line.len(), scan.line_count + 1);
                    continue;
                }
            }
            let Some(RecordSize { bytes, lines }) = split_record(rest, self.delimiter, &mut fields)
            else {
                break;
            };
            let record = &rest[..bytes];
            if fields.len() < self.width && self.delimiter == Delimiter::Byte(b'\t') {
                resplit_numeric_row(record, self.width, &mut fields);
            }
            let mut visit_row = || {
                if checks_width && fields.len() != self.width {
                    self.check_width(&fields)?;
                }
                if checks_width && lines > 1 {
                    self.check_quotes(record, lines)?;
                    multiline_count += 1;
                }
                let unescaped_count = self.is_csv.then_some(&unescaped_count);
                let cells = RowCells::Text { record, fields: &fields, unescaped_count };
                visit(&Row {
                    line_offset: scan.line_count,
                    cells,
                    decimal_marks: settings.decimal_marks,
                })
            };
            if self.header_text.as_deref().is_some_and(|header| header == record.trim_ascii_end()) {
                header_count += 1;
            } else if !fields.iter().all(|field| field.is_empty())
                && let Err(error) = visit_row()
            {
                scan.error = Some(error);
                break;
            }
            (scan.length, scan.line_count) = (scan.length + bytes, scan.line_count + lines);
        }
        scan.adjustment_counts =
            [header_count, comment_count, unescaped_count.get(), multiline_count];
        scan
    }

    fn consume(&mut self, scan: &Scan) {
        self.text.consume(scan.length, scan.line_count);
    }

    fn line(&self) -> u64 {
        self.text.line()
    }

    fn set_shape(&mut self, shape: RowShape) {
        self.shape = shape;
        if shape == RowShape::Lines {
            (self.delimiter, self.width) = (Delimiter::Byte(0), 1);
        }
    }
}

/// Resplits an all-numeric row that has spaces in place of tabs. For names, that would be
/// ambiguous.
fn resplit_numeric_row(record: &str, width: usize, fields: &mut Vec<Field>) {
    let mut numeric_fields = Vec::new();
    split_record(record, Delimiter::Spaces, &mut numeric_fields);
    if numeric_fields.len() == width
        && numeric_fields.iter().all(|field| is_number(&field.text(record)))
    {
        *fields = numeric_fields;
    }
}
