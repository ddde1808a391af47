use std::path::Path;

use hopvec_core::{Progress, Result};
use serde_json::{Value, json};

use super::{Column, push_name};
use crate::{Output, parquet};

/// Writes a table as Parquet, CSV or JSON Lines if the path has that suffix, and as TSV otherwise.
pub struct TableWriter {
    output: Output,
    has_header: bool,
    parquet: Option<parquet::ParquetWriter>,
}

impl TableWriter {
    /// Opens `path`, or standard output if `path` is `None`.
    pub fn create(path: Option<&Path>) -> Result<Self> {
        let output = Output::create(path)?;
        output.reject_suffixes(
            &["npz", "bin", "mat", "xlsx", "json", "html"],
            "a table; use .tsv, .csv or .parquet",
        )?;
        Ok(Self::new(output))
    }

    pub fn new(output: Output) -> Self {
        Self { output, has_header: false, parquet: None }
    }

    /// Appends rows. Every call must pass the same column names and types.
    pub fn write(&mut self, columns: &[(&str, Column)], progress: &Progress) -> Result<()> {
        if self.output.suffix() == "parquet" {
            let writer = self.parquet.get_or_insert_with(|| parquet::ParquetWriter::new(columns));
            return writer.write(columns, &mut self.output, progress);
        }
        if self.output.suffix() == "jsonl" {
            return self.write_json_lines(columns, progress);
        }
        let separator = self.output.separator().unwrap_or(b'\t');
        if !std::mem::replace(&mut self.has_header, true) {
            let header_names: Vec<_> = columns
                .iter()
                .flat_map(|&(name, column)| column.format_header_names(name))
                .collect();
            // A label can be a column's name, so unusual names are escaped like cells.
            let mut header = Vec::new();
            for name in &header_names {
                match name
                    .chars()
                    .all(|character| character.is_ascii_alphanumeric() || character == '_')
                {
                    true => header.extend_from_slice(name.as_bytes()),
                    false => push_name(&mut header, name, separator),
                }
                header.push(separator);
            }
            header.pop();
            header.push(b'\n');
            self.output.write(&header)?;
        }
        let row_count = columns.first().map_or(0, |(_, column)| column.len());
        let cells_per_row = columns.iter().map(|(_, column)| column.width()).sum();
        self.output.write_rows(row_count, cells_per_row, progress, |row, buffer| {
            for (_, column) in columns {
                match *column {
                    Column::Names(names, ids) if ids[row] as usize >= names.len() => {}
                    Column::Names(names, ids) => push_name(buffer, &names[ids[row]], separator),
                    Column::Integers(cells) => {
                        buffer.extend_from_slice(itoa::Buffer::new().format(cells[row]).as_bytes())
                    }
                    Column::Floats(cells) if cells[row].is_nan() => {}
                    Column::Floats(cells) => push_float(buffer, cells[row]),
                    Column::Vectors(matrix) => {
                        push_vector(buffer, matrix.row(row as u32), separator)
                    }
                }
                buffer.push(separator);
            }
            buffer.pop();
            buffer.push(b'\n');
        })
    }

    fn write_json_lines(&mut self, columns: &[(&str, Column)], progress: &Progress) -> Result<()> {
        let row_count = columns.first().map_or(0, |(_, column)| column.len());
        self.output.write_rows(row_count, 4 * columns.len(), progress, |row, buffer| {
            let get_cell = |column| match column {
                Column::Names(names, ids) => {
                    json!(((ids[row] as usize) < names.len()).then(|| &names[ids[row]]))
                }
                Column::Integers(cells) => json!(cells[row]),
                Column::Floats(cells) => json!(cells[row]),
                Column::Vectors(matrix) => json!(matrix.row(row as u32)),
            };
            let object =
                Value::from_iter(columns.iter().map(|&(name, column)| (name, get_cell(column))));
            buffer.extend(format!("{object}\n").bytes());
        })
    }

    /// See [`Output::flush`].
    pub fn flush(&mut self) -> Result<()> {
        self.output.flush()
    }

    pub fn finish(mut self) -> Result<()> {
        self.parquet.map_or(Ok(()), |writer| writer.finish(&mut self.output))?;
        self.output.finish()
    }
}

/// Appends the shortest decimal form of `value` that round-trips, without a trailing `.0`.
#[inline]
pub fn push_float(buffer: &mut Vec<u8>, value: f64) {
    let mut formatter = zmij::Buffer::new();
    let digits = formatter.format(value);
    buffer.extend_from_slice(digits.strip_suffix(".0").unwrap_or(digits).as_bytes());
}

pub fn push_vector(buffer: &mut Vec<u8>, vector: &[f32], separator: u8) {
    let mut formatter = zmij::Buffer::new();
    for &value in vector {
        buffer.extend_from_slice(formatter.format_finite(value).as_bytes());
        buffer.push(separator);
    }
    buffer.pop();
}
