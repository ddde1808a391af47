//! Decodes a Parquet file to Arrow batches.

use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Schema, SchemaRef, TimeUnit};
use bytes::Bytes;
use hopvec_core::{Error, Result};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::{Compression, Type};
use parquet::errors::ParquetError;
use rayon::prelude::*;

use crate::format::format_error;
use crate::guard::catch_panic;
use crate::source::{Source, corrupt_file_error};
use crate::table::{Batches, FrameRows, Layout};

const CELLS_PER_BATCH: u64 = 1 << 19;

pub fn open_file(source: Source) -> Result<(FrameRows, Layout)> {
    let (schema, batches, declared_row_count) = decode(source)?;
    let (rows, layout) = FrameRows::new(schema, batches, "a Parquet table")?;
    Ok((rows, Layout { declared_row_count, ..layout }))
}

/// Returns the schema, the batches and the declared number of rows.
pub(super) fn decode(source: Source) -> Result<(SchemaRef, Batches, usize)> {
    let location = source.location();
    let locate = move |error: Error| error.with_location(location.clone());
    let bytes = Bytes::from(source.into_bytes()?);
    let metadata = catch_corruption(|| load_metadata(&bytes)).map_err(&locate)?;
    let chunks = || metadata.metadata().row_groups().iter().flat_map(|group| group.columns());
    if chunks()
        .any(|chunk| matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO))
    {
        return Err(locate(format_error(
            "Parquet compressed with Brotli or LZO",
            "save it with zstd",
        )));
    }
    let value_count =
        chunks().fold(0_u64, |sum, chunk| sum.saturating_add(chunk.num_values() as u64));
    let row_count = metadata.metadata().file_metadata().num_rows().max(1) as u64;
    let rows_per_batch = (CELLS_PER_BATCH / (value_count / row_count).max(1)).max(128);

    // Each worker decodes its own columns.
    let schema = metadata.schema().clone();
    let columns = Vec::from_iter(0..schema.fields().len());
    let open_reader = |columns: &[usize]| {
        let builder =
            ParquetRecordBatchReaderBuilder::new_with_metadata(bytes.clone(), metadata.clone());
        let mask = ProjectionMask::roots(builder.parquet_schema(), columns.iter().copied());
        catch_corruption(|| {
            builder.with_projection(mask).with_batch_size(rows_per_batch as usize).build()
        })
    };
    let groups = columns.chunks(columns.len().div_ceil(2 * rayon::current_num_threads()).max(1));
    let mut readers: Vec<_> = groups.map(open_reader).collect::<Result<_>>().map_err(&locate)?;
    let batch_schema = schema.clone();
    let mut read_batch = move || {
        let parts =
            readers.par_iter_mut().map(|reader| catch_corruption(|| reader.next().transpose()));
        let parts: Vec<_> = parts.collect::<Result<_>>()?;
        let arrays =
            Vec::from_iter(parts.iter().flatten().flat_map(|part| part.columns().to_vec()));
        let join =
            || RecordBatch::try_new(batch_schema.clone(), arrays).map_err(corrupt_file_error);
        parts.iter().any(Option::is_some).then(join).transpose()
    };
    let batches = std::iter::from_fn(move || read_batch().map_err(&locate).transpose());
    Ok((schema, Box::new(batches.fuse()), row_count.min(value_count) as usize))
}

/// Reads INT96 timestamps in microseconds, as Spark writes them. Nanoseconds would overflow in 2262.
fn load_metadata(bytes: &Bytes) -> Result<ArrowReaderMetadata, ParquetError> {
    let metadata = ArrowReaderMetadata::load(bytes, ArrowReaderOptions::new())?;
    let mut fields = metadata.schema().fields().to_vec();
    for (field, column) in
        fields.iter_mut().zip(metadata.parquet_schema().root_schema().get_fields())
    {
        if column.is_primitive() && column.get_physical_type() == Type::INT96 {
            Arc::make_mut(field).set_data_type(DataType::Timestamp(TimeUnit::Microsecond, None));
        }
    }
    if fields[..] == metadata.schema().fields()[..] {
        return Ok(metadata);
    }
    let schema = Schema::new_with_metadata(fields, metadata.schema().metadata().clone());
    ArrowReaderMetadata::try_new(
        metadata.metadata().clone(),
        ArrowReaderOptions::new().with_schema(schema.into()),
    )
}

/// Runs `operation`, and converts both its error and a panic of the `parquet` crate.
fn catch_corruption<T, E: std::fmt::Display>(
    operation: impl FnOnce() -> Result<T, E>,
) -> Result<T> {
    let result =
        catch_panic(operation).ok_or_else(|| corrupt_file_error("its data is inconsistent"))?;
    result.map_err(corrupt_file_error)
}
