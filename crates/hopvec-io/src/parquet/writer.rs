use std::{io, ops::Range, sync::Arc};

use bytes::Bytes;
use hopvec_core::{Progress, Result};
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::column::writer::{ColumnWriter, get_column_writer, get_typed_column_writer_mut};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, FloatType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::types::{ColumnDescPtr, Type};
use rayon::prelude::*;

use crate::{Column, Output};

const CELLS_PER_GROUP: usize = 1 << 22;
const ROWS_PER_BATCH: usize = 1024;

/// Encodes each row group in memory, and then writes it to the output.
pub struct ParquetWriter(SerializedFileWriter<Vec<u8>>);

impl ParquetWriter {
    pub fn new(columns: &[(&str, Column)]) -> Self {
        let fields = columns.iter().flat_map(|(name, column)| {
            let (physical, logical) = match column {
                Column::Names(..) => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
                Column::Integers(_) => (Physical::INT64, None),
                Column::Floats(_) => (Physical::DOUBLE, None),
                Column::Vectors(_) => (Physical::FLOAT, None),
            };
            column.format_header_names(name).into_iter().map(move |name| {
                let field = Type::primitive_type_builder(&name, physical)
                    .with_logical_type(logical.clone());
                field.with_repetition(Repetition::OPTIONAL).build().map(Arc::new)
            })
        });
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_dictionary_enabled(false);
        let schema = fields
            .collect::<Result<_, _>>()
            .and_then(|fields| Type::group_type_builder("table").with_fields(fields).build());
        let writer = schema.and_then(|schema| {
            SerializedFileWriter::new(Vec::new(), schema.into(), properties.build().into())
        });
        Self(writer.expect("the schema is valid, and writing to a Vec cannot fail"))
    }

    pub fn write(
        &mut self,
        columns: &[(&str, Column)],
        output: &mut Output,
        progress: &Progress,
    ) -> Result<()> {
        let row_count = columns.first().map_or(0, |(_, column)| column.len());
        let rows_per_group =
            CELLS_PER_GROUP.div_ceil(columns.iter().map(|(_, column)| column.width()).sum());
        for first_row in (0..row_count).step_by(rows_per_group) {
            let group = first_row..row_count.min(first_row + rows_per_group);
            progress.advance(group.len() as u64)?;
            output.write_with(|stream| {
                self.encode(columns, group)?;
                self.drain_buffer(stream)
            })?;
        }
        Ok(())
    }

    pub fn finish(mut self, output: &mut Output) -> Result<()> {
        output.write_with(|stream| {
            self.0.finish()?;
            self.drain_buffer(stream)
        })
    }

    fn drain_buffer(&mut self, stream: &mut dyn io::Write) -> io::Result<()> {
        self.0.flush()?;
        stream.write_all(&std::mem::take(self.0.inner_mut()))
    }

    /// Encodes `rows` as one row group, with the columns in parallel.
    fn encode(
        &mut self,
        columns: &[(&str, Column)],
        rows: Range<usize>,
    ) -> Result<(), ParquetError> {
        let fields = columns.iter().flat_map(|named_column| {
            (0..named_column.1.width()).map(|matrix_column| (named_column.1, matrix_column))
        });
        let fields = Vec::from_iter(fields.zip(self.0.schema_descr().columns()));
        let properties = self.0.properties();
        let encode = |((column, matrix_column), field): ((Column, usize), &ColumnDescPtr)| {
            let mut bytes = TrackedWrite::new(Vec::new());
            let pages = Box::new(SerializedPageWriter::new(&mut bytes));
            let mut writer = get_column_writer(field.clone(), properties.clone(), pages);
            for first_row in rows.clone().step_by(ROWS_PER_BATCH) {
                encode_rows(
                    &mut writer,
                    column,
                    matrix_column,
                    first_row..rows.end.min(first_row + ROWS_PER_BATCH),
                )?;
            }
            Ok((writer.close()?, Bytes::from(bytes.into_inner()?)))
        };
        let encoded: Vec<_> =
            fields.into_par_iter().map(encode).collect::<Result<_, ParquetError>>()?;
        let mut group = self.0.next_row_group()?;
        encoded
            .into_iter()
            .try_for_each(|(close_result, bytes)| group.append_column(&bytes, close_result))?;
        group.close().map(drop)
    }
}

/// Encodes `rows` of one column. `matrix_column` selects the column of a [`Column::Vectors`].
fn encode_rows(
    writer: &mut ColumnWriter,
    column: Column,
    matrix_column: usize,
    rows: Range<usize>,
) -> Result<(), ParquetError> {
    match column {
        Column::Names(names, ids) => {
            let cells =
                ids[rows].iter().map(|&id| ((id as usize) < names.len()).then(|| &names[id]));
            // All names share one allocation.
            let mut text = Bytes::from(String::from_iter(cells.clone().flatten()));
            let slice_name =
                |name: Option<&str>| name.map(|name| ByteArray::from(text.split_to(name.len())));
            write_cells::<ByteArrayType>(writer, cells.map(slice_name))
        }
        Column::Integers(cells) => {
            write_cells::<Int64Type>(writer, cells[rows].iter().map(|&value| Some(value.into())))
        }
        Column::Floats(cells) => write_cells::<DoubleType>(
            writer,
            cells[rows].iter().map(|&value| (!value.is_nan()).then_some(value)),
        ),
        Column::Vectors(matrix) => write_cells::<FloatType>(
            writer,
            rows.map(|row| Some(matrix.row(row as u32)[matrix_column])),
        ),
    }
}

fn write_cells<T: DataType>(
    writer: &mut ColumnWriter,
    cells: impl Iterator<Item = Option<T::T>>,
) -> Result<(), ParquetError> {
    let mut definition_levels = Vec::with_capacity(ROWS_PER_BATCH);
    let mut values = Vec::with_capacity(ROWS_PER_BATCH);
    for cell in cells {
        definition_levels.push(i16::from(cell.is_some()));
        values.extend(cell);
    }
    get_typed_column_writer_mut::<T>(writer)
        .write_batch(&values, Some(&definition_levels), None)
        .map(drop)
}
