//! Detects the header, and any title rows above it, in a table sample.

use itertools::Itertools;

use super::fields::Delimiter;
use super::sample::{Record, Sample};
use crate::table::vocabulary::{self, has_endpoint_names, is_known_column_name, normalize_name};
use crate::table::{is_missing, is_number};

/// The number of leading non-comment records that are searched for a header.
const MAX_TITLE_ROWS: usize = 12;

/// The header of a table, and the index of its first data row in [`Sample::records`].
#[derive(Debug, Default)]
pub struct HeaderLayout {
    pub header: Option<Vec<String>>,
    pub first_row: usize,
    pub title_row_count: usize,
}

/// Detects the layout. `has_header` is the value of the `header` or `no_header` option, if set.
/// `column_choices` are the values of the column options.
pub fn detect_layout(
    sample: &Sample,
    has_header: Option<bool>,
    column_choices: &[&str],
) -> HeaderLayout {
    let detector = HeaderDetector::new(sample, column_choices);
    let layout = match has_header {
        Some(false) => None,
        Some(true) => detector
            .find_uncommented_header(true)
            .or(detector.find_commented_header())
            .or(detector.use_first_row_as_header()),
        None => match (detector.find_uncommented_header(false), detector.find_commented_header()) {
            (Some(uncommented), Some(commented)) => {
                let text = &sample.records[uncommented.first_row - 1].text;
                let is_certain = uncommented.header.as_deref().is_some_and(has_endpoint_names)
                    && !text.starts_with('"');
                Some(if is_certain { uncommented } else { commented })
            }
            (uncommented, commented) => uncommented.or(commented),
        },
    };
    layout.unwrap_or_else(|| detector.build_headerless_layout())
}

/// The leading records of a sample, among which the header is searched.
struct HeaderDetector<'a> {
    sample: &'a Sample,
    column_choices: &'a [&'a str],
    /// The indices of the records without a comment prefix.
    uncommented: Vec<usize>,
    /// The number of those records that are titles, even if no header follows.
    title_count: usize,
}

impl<'a> HeaderDetector<'a> {
    fn new(sample: &'a Sample, column_choices: &'a [&'a str]) -> Self {
        let uncommented =
            (0..sample.records.len()).filter(|&index| !sample.records[index].has_comment_prefix);
        let mut detector = Self {
            sample,
            column_choices,
            uncommented: uncommented.take(MAX_TITLE_ROWS).collect(),
            title_count: 0,
        };
        detector.title_count =
            detector.uncommented.iter().take_while(|&&index| detector.is_title(index)).count();
        detector
    }

    fn has_chosen_name(&self, names: &[String]) -> bool {
        let mut choices =
            self.column_choices.iter().filter(|choice| !is_number(choice) && **choice != "none");
        choices.any(|choice| names.iter().any(|name| name.eq_ignore_ascii_case(choice)))
    }

    /// Returns the full-width, non-comment records after record `index`, excluding copies of it.
    fn rows_below(&self, index: usize) -> Vec<&'a Record> {
        let record = &self.sample.records[index];
        let width = self.sample.width;
        let is_row = |row: &&Record| {
            !row.has_comment_prefix && row.cells.len() == width && row.text != record.text
        };
        self.sample.records[index + 1..].iter().filter(is_row).collect()
    }

    /// Returns whether record `index` differs from the later rows too much to be a malformed row.
    fn is_title(&self, index: usize) -> bool {
        let record = &self.sample.records[index];
        let rows = self.rows_below(index);
        let max_trimmed_len = rows.iter().map(|row| row.trimmed_len()).max().unwrap_or(0);
        let is_irregular = record.cells.len() != self.sample.width
            || record.trimmed_len() == 1 && max_trimmed_len > 1;
        let first_cell = record.cells.first().map_or("", String::as_str);
        let is_prose =
            self.sample.delimiter != Delimiter::Spaces && first_cell.split_whitespace().count() > 2;
        let last_blank_line =
            self.sample.records[index + 1..].iter().rposition(|row| row.follows_blank_line);
        let is_separated = last_blank_line.is_some_and(|distance| distance < 3);
        let is_text_over_numbers = !is_number(first_cell) && is_numeric(&rows, 0);
        max_trimmed_len > 0
            && is_irregular
            && (is_prose || is_separated || is_text_over_numbers || first_cell.starts_with("sep="))
    }

    fn find_uncommented_header(&self, is_required: bool) -> Option<HeaderLayout> {
        let mut headers = (0..self.uncommented.len())
            .filter_map(|position| self.try_header_at(position, is_required));
        let first = headers.next()?;
        // A title with one word per column resembles a header, so a header directly below it takes
        // precedence.
        let is_uncertain = !is_required
            && first.header.as_ref().is_some_and(|names| !is_known_column_name(&names[0]));
        let next_header = headers
            .next()
            .filter(|next| is_uncertain && next.title_row_count == first.title_row_count + 1);
        next_header.or(Some(first))
    }

    /// Returns the layout in which the non-comment record at `position` is the header, if it
    /// qualifies as one.
    fn try_header_at(&self, position: usize, is_required: bool) -> Option<HeaderLayout> {
        let records = &self.sample.records;
        let width = self.sample.width;
        let index = self.uncommented[position];
        let record = &records[index];
        let rows = self.rows_below(index);
        // R omits the row-name column from the header.
        let is_row_counter =
            || rows.iter().zip(1..).all(|(row, count)| row.cells[0].parse() == Ok(count));
        let is_r_header = record.text.starts_with('"')
            || has_endpoint_names(&record.cells)
            || !record.cells.iter().any(|cell| is_number(cell)) && is_row_counter();
        let lacks_index_name = record.cells.len() + 1 == width && width > 2 && is_r_header;
        if !lacks_index_name && (record.cells.len() != width || record.trimmed_len() < width.min(2))
        {
            return None;
        }
        let names: Vec<_> =
            lacks_index_name.then(String::new).into_iter().chain(record.cells.clone()).collect();
        let differs_from_header = |&title: &usize| {
            records[title].trimmed_len() != record.trimmed_len() || self.is_title(title)
        };
        let is_first = self.uncommented[..position].iter().all(differs_from_header);
        let is_header = has_endpoint_names(&names)
            && (is_first
                || position < 3
                    && !has_recurring_name(&names, &rows)
                    && !record.text.starts_with('"'))
            || is_first
                && (self.has_chosen_name(&names)
                    || has_conventional_names(&names, &rows)
                    || is_pandas_header(&names, &rows)
                    || differs_in_type(&names, &rows))
            || is_first && is_required && record.trimmed_len() == width;
        is_header.then_some(HeaderLayout {
            header: Some(names),
            first_row: index + 1,
            title_row_count: position,
        })
    }

    fn use_first_row_as_header(&self) -> Option<HeaderLayout> {
        let index = *self.uncommented.get(self.title_count)?;
        let mut names = self.sample.records[index].cells.clone();
        names.resize(self.sample.width, String::new());
        Some(HeaderLayout {
            header: Some(names),
            first_row: index + 1,
            title_row_count: self.title_count,
        })
    }

    /// Returns the indices of the comment-prefixed records between the titles and the next
    /// non-comment record.
    fn comment_range(&self) -> std::ops::Range<usize> {
        let start = self.uncommented[..self.title_count].last().map_or(0, |last| last + 1);
        start..self.uncommented.get(self.title_count).copied().unwrap_or(self.sample.records.len())
    }

    fn find_commented_header(&self) -> Option<HeaderLayout> {
        self.comment_range().rev().find_map(|index| {
            let mut names = self.sample.records[index].cells.clone();
            names.first_mut()?.retain(|character| character != '#' && character != '%');
            let is_header = names.len() == self.sample.width
                && (has_endpoint_names(&names)
                    || self.has_chosen_name(&names)
                    || has_conventional_names(&names, &self.rows_below(index)));
            is_header.then_some(HeaderLayout {
                header: Some(names),
                first_row: index + 1,
                title_row_count: self.title_count,
            })
        })
    }

    /// Returns the layout without a header. Before the first non-comment record, a line such as
    /// `#made by hand, 2020` is a comment regardless of its width.
    fn build_headerless_layout(&self) -> HeaderLayout {
        let rows: Vec<_> = self.sample.rows().skip(self.title_count).collect();
        let is_prose = |&index: &usize| {
            self.sample.records[index].cells.first().is_none_or(|cell| cell.contains([' ', ':']))
        };
        let comment_count = if is_numeric(&rows, 0) {
            self.comment_range().len()
        } else {
            self.comment_range().take_while(is_prose).count()
        };
        HeaderLayout {
            header: None,
            first_row: self.comment_range().start + comment_count,
            title_row_count: self.title_count,
        }
    }
}

/// Returns whether one of `names` also occurs as a cell in `rows`, as a node name would.
fn has_recurring_name(names: &[String], rows: &[&Record]) -> bool {
    let candidates: Vec<_> = names.iter().filter(|name| !name.is_empty()).take(4).collect();
    rows.iter().flat_map(|row| row.cells.iter().take(5)).any(|cell| candidates.contains(&cell))
}

fn has_conventional_names(names: &[String], rows: &[&Record]) -> bool {
    let cells = || rows.iter().flat_map(|row| row.cells.iter().take(8));
    let is_pair = |[first, second]: [&String; 2]| {
        let Some(stem) = vocabulary::find_shared_stem(first, second) else { return false };
        // `node1, node2` above `node7, node9` is an edge.
        let is_numbering_suffix = |rest: &str| rest.len() == 1 || is_number(rest);
        (stem.len() > 3 || ["v", "x", "id"].contains(&stem.as_str()))
            && !cells().any(|cell| {
                normalize_name(cell).strip_prefix(&stem).is_some_and(is_numbering_suffix)
            })
    };
    let known_count = names.iter().take(32).filter(|name| is_known_column_name(name)).count();
    let is_letters = matches!(names, [a, b, ..] if [["u", "v"], ["i", "j"]].contains(&[a.as_str(), b.as_str()]))
        && rows.iter().all(|row| row.cells[0].len() > 1);
    let is_conventional = known_count >= names.len().min(2)
        || is_letters
        || names.iter().take(8).array_combinations().any(is_pair);
    is_conventional && !rows.is_empty() && !has_recurring_name(names, rows)
}

/// Returns whether `names` is a pandas header: an unnamed index column, or numbered columns.
fn is_pandas_header(names: &[String], rows: &[&Record]) -> bool {
    let is_index_sequence =
        |names: &[String]| names.iter().enumerate().all(|(index, name)| *name == index.to_string());
    let Some(first_row) = rows.first().filter(|_| names.len() > 1) else { return false };
    if !names[0].is_empty() {
        return is_index_sequence(names)
            && (names.len() > 4 || !first_row.cells[..2].iter().any(|cell| is_number(cell)));
    }
    // A data row with an empty first cell has numbers, or names that recur in later rows.
    let column_names = &names[1..];
    let is_word = |name: &String| !name.is_empty() && !is_number(name);
    let has_words = column_names.iter().take(2).all(is_word)
        && (column_names.len() > 1 || !has_recurring_name(names, rows));
    let matches_row_names = column_names.len() > 2
        && rows.iter().zip(column_names).all(|(row, column_name)| row.cells[0] == *column_name);
    is_index_sequence(column_names)
        || column_names.len() > 2
            && is_word(&column_names[0])
            && is_index_sequence(&column_names[1..])
        || has_words
        || matches_row_names
}

/// Returns whether `names` are non-numeric in columns where `rows` are numeric.
fn differs_in_type(names: &[String], rows: &[&Record]) -> bool {
    let is_word = |&column: &usize| {
        !is_number(&names[column]) && !names[column].starts_with('[') && !is_missing(&names[column])
    };
    let numeric_columns: Vec<_> =
        (0..names.len().min(16)).filter(|&column| is_numeric(rows, column)).collect();
    let has_digit = |cell: &String| cell.contains(|character: char| character.is_ascii_digit());
    let is_above_codes = rows.len() >= 5
        && !names.iter().any(has_digit)
        && rows.iter().all(|row| row.cells.iter().take(2).all(has_digit));
    let is_above_numbers = !numeric_columns.is_empty() && numeric_columns.iter().all(is_word);
    // `node,0,1,2` names the columns of a matrix.
    let has_numbered_columns = names.len() > 2
        && names[1..].iter().enumerate().all(|(index, name)| *name == index.to_string());
    let is_certain = is_known_column_name(&names[0])
        && (has_numbered_columns || is_above_numbers && numeric_columns.contains(&1));
    let is_likely = is_above_codes
        || is_above_numbers
        || vocabulary::matches_keywords(vocabulary::NODE, &names[0]) && !rows.is_empty()
        || numeric_columns.contains(&0) && is_known_column_name(&names[0]);
    is_certain || is_likely && !has_recurring_name(&names[..names.len().min(2)], rows)
}

/// Returns whether `column` has at least one number or list, and otherwise only missing values.
fn is_numeric(rows: &[&Record], column: usize) -> bool {
    let mut cells = rows
        .iter()
        .filter_map(|row| row.cells.get(column))
        .filter(|cell| !is_missing(cell))
        .peekable();
    cells.peek().is_some() && cells.all(|cell| is_number(cell) || cell.starts_with('['))
}
