//! The interface of a table's rows, and iteration over them, sequentially or in parallel.

use std::ops::Range;

use hopvec_core::{Error, FileLocation, Report, Result};
use rayon::prelude::*;

use super::{Row, Table, numbers::DecimalMark};

const CHUNKS_PER_WINDOW: usize = 32;

/// How the lines of a text table are split.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowShape {
    Columns,
    /// Rows of any length, with a header only if the `header` option is set.
    Lists,
    /// Each line is one cell.
    Lines,
}

/// A buffer of rows, from text or from typed columns. Offsets are in the source's own unit.
pub trait RowSource: Send + Sync {
    /// Appends rows to the buffer. Returns `false` at the end of the input.
    fn read_additional(&mut self) -> Result<bool>;
    /// Prefetches for the next `read_additional`, concurrently with other work.
    fn read_ahead(&self);
    /// Returns the end of one worker's chunk, or `start` at the end of the buffer.
    fn find_chunk_end(&self, start: usize) -> usize;
    /// Visits the rows that start in `range`, until an error or an incomplete row.
    fn scan(&self, range: Range<usize>, settings: ScanSettings, visit: Visitor) -> Scan;
    /// Removes the rows of `scan` from the front of the buffer.
    fn consume(&mut self, scan: &Scan);
    /// Returns the 1-based line or row number of the first buffered row.
    fn line(&self) -> u64;
    fn set_shape(&mut self, _shape: RowShape) {}
}

pub type Visitor<'a> = &'a mut dyn FnMut(&Row) -> Result<()>;

#[derive(Clone, Copy)]
pub struct ScanSettings<'a> {
    pub decimal_marks: &'a [DecimalMark],
    pub checks_width: bool,
}

/// The result of scanning one chunk.
#[derive(Default)]
pub struct Scan {
    pub length: usize,
    pub line_count: u64,
    /// The counts of the [`ADJUSTMENTS`].
    pub adjustment_counts: [usize; ADJUSTMENTS.len()],
    /// The error of the row that follows `length`.
    pub error: Option<Error>,
}

/// The noun and the report template of each adjustment that a text source makes.
const ADJUSTMENTS: [(&str, &str); 4] = [
    ("repeated header", "skipped {}"),
    ("line", "treated {} with a leading # or % as comments"),
    ("cell", "removed the spreadsheet apostrophe from {}"),
    ("row", "read {} with a line break inside quotes"),
];

/// Adds `line` to `error`: as a line if `location` has one, and otherwise as a row.
pub fn locate_error(error: Error, location: &FileLocation, line: u64) -> Error {
    let file = location.file.clone();
    match location.line {
        Some(_) => error.with_location(FileLocation { file, line: Some(line) }),
        None => error.with_context(format_args!("row {line}")).with_location(location.clone()),
    }
}

fn list_first_lines(scans: &[Scan], first_line: u64) -> Vec<u64> {
    let advance =
        |line: &mut u64, scan: &Scan| Some(std::mem::replace(line, *line + scan.line_count));
    scans.iter().scan(first_line, advance).collect()
}

impl Table {
    /// Calls `visit` with each row, and adds the file and line to its errors.
    pub fn for_each_row(self, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<Report> {
        self.consume_rows(|table| {
            let range = 0..table.rows.find_chunk_end(0);
            Ok(vec![table.rows.scan(range, table.get_settings(true), &mut visit)])
        })
    }

    /// Parses rows into batches in parallel. `consume` receives the batches in file order, with the
    /// first line number of each.
    pub fn process_in_batches<B: Send + Sync>(
        self,
        new_batch: impl Fn() -> B + Sync,
        add_row: impl Fn(&mut B, &Row) -> Result<()> + Sync,
        mut consume: impl FnMut(&[B], &[u64]) -> Result<()> + Send,
    ) -> Result<Report> {
        self.consume_rows(|table| {
            let (batches, scans) = table.scan_window(0, true, &new_batch, &add_row);
            let first_lines = list_first_lines(&scans, table.rows.line());
            let (result, ()) =
                rayon::join(|| consume(&batches, &first_lines), || table.rows.read_ahead());
            result.map(|()| scans)
        })
    }

    /// Like [`process_in_batches`](Self::process_in_batches), but leaves the buffered rows in place,
    /// and accepts any width. `consume` receives each batch's line offset from the first row.
    pub(super) fn process_buffer<B: Send>(
        &self,
        new_batch: impl Fn() -> B + Sync,
        add_row: impl Fn(&mut B, &Row) -> Result<()> + Sync,
        mut consume: impl FnMut(&[B], &[u64]) -> Result<()>,
    ) -> Result<()> {
        let (mut start, mut line_offset) = (0, 0);
        loop {
            self.progress.check()?;
            let (batches, scans) = self.scan_window(start, false, &new_batch, &add_row);
            if scans.iter().all(|scan| scan.length == 0) {
                return Ok(());
            }
            consume(&batches, &list_first_lines(&scans, line_offset))?;
            start += scans.iter().map(|scan| scan.length).sum::<usize>();
            line_offset += scans.iter().map(|scan| scan.line_count).sum::<u64>();
        }
    }

    pub(super) fn get_settings(&self, checks_width: bool) -> ScanSettings<'_> {
        ScanSettings { decimal_marks: &self.decimal_marks, checks_width }
    }

    /// Scans consecutive buffered chunks from `start` in parallel, into one batch each.
    fn scan_window<B: Send>(
        &self,
        mut start: usize,
        checks_width: bool,
        new_batch: &(impl Fn() -> B + Sync),
        add_row: &(impl Fn(&mut B, &Row) -> Result<()> + Sync),
    ) -> (Vec<B>, Vec<Scan>) {
        let fill_batch = |range| {
            let mut batch = new_batch();
            let settings = self.get_settings(checks_width);
            let scan = self.rows.scan(range, settings, &mut |row| add_row(&mut batch, row));
            (batch, scan)
        };
        let next_range = || {
            let end = self.rows.find_chunk_end(start);
            (end > start).then(|| std::mem::replace(&mut start, end)..end)
        };
        let ranges = Vec::from_iter(std::iter::from_fn(next_range).take(CHUNKS_PER_WINDOW));
        let mut results: Vec<_> = ranges.par_iter().cloned().map(fill_batch).collect();
        // If a chunk ends inside a quoted field, the later chunks started in the middle of a row.
        let is_misaligned = |&index: &usize| results[index].1.length != ranges[index].len();
        if let Some(last) = (0..ranges.len()).find(is_misaligned) {
            results.truncate(last + 1);
            if results[last].1.length > ranges[last].len() {
                results.push(fill_batch(ranges[last].start + results[last].1.length..start));
            }
        }
        results.into_iter().unzip()
    }

    fn consume_rows(
        mut self,
        mut scan_front: impl FnMut(&Self) -> Result<Vec<Scan>>,
    ) -> Result<Report> {
        let mut counts = [0; ADJUSTMENTS.len()];
        loop {
            self.progress.check()?;
            let scans = scan_front(&self)?;
            let is_exhausted = scans.iter().all(|scan| scan.length == 0);
            for scan in scans {
                self.rows.consume(&scan);
                if let Some(error) = scan.error {
                    return Err(locate_error(error, &self.location(), self.rows.line()));
                }
                counts = std::array::from_fn(|index| counts[index] + scan.adjustment_counts[index]);
            }
            if is_exhausted && !self.rows.read_additional()? {
                break;
            }
        }
        if self.rows.find_chunk_end(0) > 0 {
            let problem = "a quote opens on this line and is never closed; close or remove it";
            return Err(self.error(problem));
        }
        for (count, (noun, template)) in counts.into_iter().zip(ADJUSTMENTS) {
            self.report.add_count(count, noun, template);
        }
        Ok(self.report)
    }
}
