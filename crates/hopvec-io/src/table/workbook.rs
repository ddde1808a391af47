//! Converts a sheet of an .xlsx workbook to tab-separated text, whose title rows and header are then
//! detected as in any text file.

use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};
use hopvec_core::{Error, Result, memory};

use super::{push_float, push_name};
use crate::guard::catch_panic;
use crate::source::{Seekable, Source, corrupt_file_error};

/// The limits of Excel.
const MAX_ROWS: u32 = 1 << 20;
const MAX_COLUMNS: u32 = 1 << 14;

pub fn is_workbook(source: &Source) -> bool {
    let is_first_entry =
        |name: &str| source.head.get(30..).is_some_and(|entry| entry.starts_with(name.as_bytes()));
    source.head.starts_with(b"PK\x03\x04")
        && (["xlsx", "xlsm"].contains(&source.suffix.as_str())
            || ["[Content_Types].xml", "_rels/", "docProps/", "xl/"]
                .into_iter()
                .any(is_first_entry))
}

/// Returns the text and the name of the sheet `choice`, or else of the only visible sheet with cells.
pub fn read_sheet(source: Source, choice: Option<&str>) -> Result<(Source, Option<String>)> {
    let (location, progress) = (source.location(), source.progress.clone());
    let read = || {
        let mut workbook = Xlsx::new(source.into_seekable()?.0).map_err(corrupt_file_error)?;
        let mut names = Vec::new();
        for sheet in workbook.sheets_metadata().to_vec() {
            let is_visible = sheet.visible == SheetVisible::Visible || choice.is_some();
            if sheet.typ == SheetType::WorkSheet
                && is_visible
                && has_cells(&mut workbook, &sheet.name).map_err(corrupt_file_error)?
            {
                names.push(sheet.name);
            }
        }
        let is_chosen = |name: &&String| {
            choice.is_none_or(|choice| choice.to_lowercase() == name.to_lowercase())
        };
        let [name] = Vec::from_iter(names.iter().filter(is_chosen))[..] else {
            return Err(Error::data(format!(
                "the sheets with cells are {names:?}; choose one with `sheet`, or, for a file \
                 other than the graph or the log, save the sheet as its own workbook"
            )));
        };
        let text = format_sheet(&mut workbook, name, || progress.check())?;
        Ok((Source::from_stream(&location.file, Cursor::new(text), &progress), Some(name.clone())))
    };
    let result =
        catch_panic(read).unwrap_or_else(|| Err(corrupt_file_error("its data is inconsistent")));
    result.map_err(|error| error.with_location(location))
}

fn has_cells(workbook: &mut Xlsx<Box<dyn Seekable>>, name: &str) -> Result<bool, XlsxError> {
    let mut cells = workbook.worksheet_cells_reader(name)?;
    let mut values = std::iter::from_fn(|| cells.next_cell().transpose());
    values
        .find(|cell| !cell.as_ref().is_ok_and(|cell| *cell.get_value() == DataRef::Empty))
        .transpose()
        .map(|cell| cell.is_some())
}

/// Each row keeps its line number, and all rows get the same number of fields.
fn format_sheet(
    workbook: &mut Xlsx<Box<dyn Seekable>>,
    name: &str,
    check_cancelled: impl Fn() -> Result<()>,
) -> Result<Vec<u8>> {
    let mut cells = workbook.worksheet_cells_reader(name).map_err(corrupt_file_error)?;
    // The text of each row, and its number of tabs.
    let mut rows: Vec<(Vec<u8>, u32)> = Vec::new();
    let (mut first_column, mut last_column) = (MAX_COLUMNS, 0);
    while let Some(cell) = cells.next_cell().map_err(corrupt_file_error)? {
        check_cancelled()?;
        let (row, column) = cell.get_position();
        if row >= MAX_ROWS || column >= MAX_COLUMNS {
            return Err(corrupt_file_error("a cell is outside the sheet"));
        } else if *cell.get_value() == DataRef::Empty {
            continue;
        }
        (first_column, last_column) = (first_column.min(column), last_column.max(column));
        if row as usize >= rows.len() {
            rows.resize(row as usize + 1, Default::default());
            if rows.len().is_power_of_two() {
                memory::check_available(
                    4 * rows.len() as u64 * u64::from(last_column),
                    "use a subset of the rows",
                )?;
            }
        }
        let (text, tab_count) = &mut rows[row as usize];
        text.extend((std::mem::replace(tab_count, column)..column).map(|_| b'\t'));
        push_cell(text, cell.get_value());
    }
    let mut text = Vec::new();
    for (row, tab_count) in rows {
        if let Some(cells) = row.get(first_column as usize..).filter(|_| !row.is_empty()) {
            text.extend(cells.iter().copied().chain((tab_count..last_column).map(|_| b'\t')));
        }
        text.push(b'\n');
    }
    Ok(text)
}

fn push_cell(text: &mut Vec<u8>, cell: &DataRef) {
    let mut push_text = |cell: &str| push_name(text, cell.trim(), b'\t');
    match cell {
        DataRef::Int(value) => push_text(&value.to_string()),
        DataRef::Float(value) => push_float(text, *value),
        DataRef::String(value) | DataRef::DateTimeIso(value) | DataRef::DurationIso(value) => {
            push_text(value)
        }
        DataRef::SharedString(value) => push_text(value),
        DataRef::Bool(value) => push_text(if *value { "True" } else { "False" }),
        DataRef::DateTime(time) if time.is_duration() => push_float(text, time.as_f64() * 86_400.0),
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let date = format!("{year:04}-{month:02}-{day:02}");
            let clock = format!("{hour:02}:{minute:02}:{second:02}.{milli:03}");
            push_text(&match time.as_f64() {
                ..1.0 => clock,
                days if days.fract() == 0.0 => date,
                _ => format!("{date} {clock}"),
            })
        }
        DataRef::Error(_) | DataRef::Empty => {}
    }
}
