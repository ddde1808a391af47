//! Samples the first records of a table, and detects the delimiter.

use itertools::Itertools;

use super::fields::{Delimiter, RecordSize, split_record};
use crate::table::{is_number, reader::SAMPLE_ROW_COUNT, vocabulary::has_endpoint_names};
use crate::text::line_length;

pub const MAX_COLUMNS: usize = 1_000_000;
/// Each candidate delimiter gets its own copy of the sample, so long lines are truncated.
const MAX_SAMPLED_BYTES: usize = 4 << 20;

/// The candidate delimiters. Ties go to the earliest.
const DELIMITERS: [Delimiter; 6] = [
    Delimiter::Byte(b'\t'),
    Delimiter::Byte(b';'),
    Delimiter::Byte(b','),
    Delimiter::Byte(b'|'),
    Delimiter::DoubleColon,
    Delimiter::Spaces,
];

#[derive(Debug, Clone)]
pub struct Record {
    pub cells: Vec<String>,
    /// The raw text, without the line terminator.
    pub text: String,
    /// The byte offset and line offset of the record.
    pub start: RecordSize,
    /// Whether the record starts with `#` or `%`, and so may be a comment.
    pub has_comment_prefix: bool,
    pub follows_blank_line: bool,
}

impl Record {
    /// Returns the number of cells, excluding trailing empty ones.
    pub fn trimmed_len(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

pub struct Sample {
    pub delimiter: Delimiter,
    /// The non-empty records.
    pub records: Vec<Record>,
    /// The byte offset and line offset of the end of the sample.
    pub end: RecordSize,
    pub width: usize,
}

fn truncate(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_SAMPLED_BYTES)].into()
}

#[inline]
pub fn has_comment_prefix(line: &str) -> bool {
    matches!(line.bytes().find(|&byte| byte != b' '), Some(b'#' | b'%'))
}

/// Returns whether a line with a comment prefix could start with a name such as `#rust`.
pub fn starts_with_hashtag(line: &str) -> bool {
    let second = line.trim_start_matches(' ').chars().nth(1);
    second.is_some_and(|next| next.is_alphanumeric() || next == '_')
}

impl Sample {
    pub fn new(text: &str, delimiter: Delimiter) -> Self {
        let mut records = Vec::new();
        let mut fields = Vec::new();
        let mut end = RecordSize::default();
        let mut row_count = 0;
        let mut follows_blank_line = false;
        while end.bytes < text.len() && row_count < SAMPLE_ROW_COUNT {
            let rest = &text[end.bytes..];
            let line = &rest[..line_length(rest)];
            let has_comment_prefix = has_comment_prefix(rest);
            // Comments are split too, because one may be the header.
            let comment_text = line.trim_start_matches(['#', '%', ' ']);
            let record = if !has_comment_prefix {
                rest
            } else if starts_with_hashtag(line) {
                line
            } else {
                comment_text
            };
            let size = split_record(record, delimiter, &mut fields);
            let cells: Vec<String> = match size {
                Some(_) => fields
                    .iter()
                    .take(MAX_COLUMNS + 1)
                    .map(|field| truncate(&field.text(record)))
                    .collect(),
                None => vec![truncate(line.trim_end())],
            };
            let line_size = RecordSize { bytes: line.len(), lines: 1 };
            let RecordSize { bytes, lines } =
                size.filter(|_| !has_comment_prefix).unwrap_or(line_size);
            let is_empty = cells.iter().all(String::is_empty);
            if !is_empty {
                row_count += usize::from(!has_comment_prefix || starts_with_hashtag(line));
                records.push(Record {
                    cells,
                    text: truncate(rest[..bytes].trim_end()),
                    start: end,
                    has_comment_prefix,
                    follows_blank_line,
                });
            }
            end = RecordSize { bytes: end.bytes + bytes, lines: end.lines + lines };
            follows_blank_line = is_empty;
        }
        let sample = Self { delimiter, records, end, width: 0 };
        Self { width: sample.compute_modal_width(), ..sample }
    }

    /// Returns the sample for the delimiter that gives the most consistent width of at least 2.
    pub fn detect_columns(text: &str) -> Self {
        let samples = DELIMITERS.map(|delimiter| Self::new(text, delimiter));
        let space_sample = &samples[DELIMITERS.len() - 1];
        let is_space_consistent = space_sample.score_consistency() == 1.0;
        let scores = samples.each_ref().map(|sample| match sample.delimiter {
            _ if sample.score_consistency() == 1.0 && sample.starts_with_edge_header() => 2.0,
            // Names such as `std::vec` have one.
            Delimiter::DoubleColon if sample.width < 3 || space_sample.is_inside_cells(b':') => 0.0,
            Delimiter::Byte(byte) if is_space_consistent && space_sample.is_inside_cells(byte) => {
                0.0
            }
            _ => sample.score_consistency(),
        });
        Self::select_best(samples, scores)
    }

    /// Returns the sample for the delimiter that splits the most rows, which may differ in length.
    pub fn detect_lists(text: &str) -> Self {
        let samples = DELIMITERS.map(|delimiter| Self::new(text, delimiter));
        let space_sample = &samples[DELIMITERS.len() - 1];
        let count_cells = |sample: &Self| sample.rows().map(Record::trimmed_len).sum::<usize>();
        let count_split_rows =
            |sample: &Self| sample.rows().filter(|row| row.trimmed_len() > 1).count() as f64;
        let count_stray_quotes = |sample: &Self| {
            let cells = sample.rows().flat_map(|row| &row.cells);
            cells.filter(|cell| cell.starts_with('"') || cell.ends_with('"')).count()
        };
        let scores = samples.each_ref().map(|sample| match sample.delimiter {
            // A few commas inside names do not make a comma the delimiter.
            _ if 4 * count_cells(sample) < count_cells(space_sample)
                || count_stray_quotes(sample) > count_stray_quotes(space_sample) =>
            {
                0.0
            }
            Delimiter::Byte(byte) if space_sample.is_inside_cells(byte) => 0.0,
            Delimiter::DoubleColon => 0.0,
            Delimiter::Spaces => 0.5 * count_split_rows(sample) + 0.1,
            _ => count_split_rows(sample),
        });
        Self::select_best(samples, scores)
    }

    fn select_best<const N: usize>(samples: [Self; N], scores: [f64; N]) -> Self {
        let keep_best =
            |best: (Self, f64), next: (Self, f64)| if next.1 > best.1 { next } else { best };
        samples.into_iter().zip(scores).reduce(keep_best).expect("DELIMITERS is not empty").0
    }

    /// Returns the records without a comment prefix or, if there are none, those that start with a
    /// hashtag.
    pub fn rows(&self) -> impl Iterator<Item = &Record> + Clone {
        let are_all_prefixed = self.records.iter().all(|record| record.has_comment_prefix);
        self.records.iter().filter(move |record| {
            !record.has_comment_prefix
                || are_all_prefixed
                    && record.cells.first().is_some_and(|cell| has_comment_prefix(cell))
        })
    }

    /// Returns the most frequent cell count. Ties prefer a count above 1, then the earliest row.
    fn compute_modal_width(&self) -> usize {
        let counts = self.rows().map(|row| row.cells.len()).counts();
        let widths = self.rows().map(|row| row.cells.len()).collect_vec();
        widths.into_iter().rev().max_by_key(|&width| (counts[&width], width > 1)).unwrap_or(0)
    }

    /// Returns the mean row score: 1 for the modal width, 0 for a single cell, and otherwise 0.9,
    /// or 0.1 for spaces.
    fn score_consistency(&self) -> f64 {
        let score_row = |row: &Record| match row.cells.len() {
            0 | 1 => 0.0,
            cell_count if cell_count == self.width => 1.0,
            _ if self.delimiter == Delimiter::Spaces => 0.1,
            _ => 0.9,
        };
        self.rows().map(score_row).sum::<f64>() / self.rows().count().max(1) as f64
    }

    /// Returns whether the first line is a header such as `source,target`, which determines the
    /// delimiter.
    fn starts_with_edge_header(&self) -> bool {
        self.records.first().is_some_and(|first| {
            first.cells.len() == self.width && has_endpoint_names(&first.cells)
        })
    }

    /// Returns whether, in every row, `byte` is inside both of the first two cells, as in `sp|P1
    /// sp|P2` and `(0, 1) (0, 2)`, or is a comma in the value only, as in `a b 0,5`.
    fn is_inside_cells(&self, byte: u8) -> bool {
        let candidate = char::from(byte);
        let is_tuple = |cell: &String| cell.starts_with('(') && cell.ends_with(')');
        // `1,Ann Lee,5` and `1,2024-01-31 09:00,a` have a space inside a cell instead.
        let is_coordinate =
            |cell: &str| !cell.contains(|other: char| other.is_alphabetic() || other == ':');
        let contains_candidate = |cell: &String| {
            cell.trim_matches(candidate).contains(candidate)
                && !cell.ends_with(candidate)
                && (b"|:".contains(&byte) || is_coordinate(cell))
        };
        let is_value = |cell: &str| is_number(cell) || cell.starts_with('{');
        let is_in_value = |row: &Record| {
            candidate == ','
                && row.cells.len() == 3
                && !row.cells[..2].concat().contains(candidate)
                && is_value(&row.cells[2])
        };
        self.rows().all(|row| {
            row.cells.len() > 1 && row.cells[..2].iter().all(contains_candidate)
                || candidate == ',' && row.cells.iter().take(2).all(is_tuple)
                || is_in_value(row)
        })
    }
}
