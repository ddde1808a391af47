//! Reads a directory of Parquet parts as one table, as Spark, Hive, Dask and PyArrow write it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray};
use hopvec_core::{Error, FileLocation, Progress, Result};
use itertools::Itertools;

use super::reader::decode;
use crate::format::format_error;
use crate::source::{Source, corrupt_file_error};
use crate::table::{Batches, FrameRows, Layout};

const MAX_DEPTH: usize = 16;
const HIVE_NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// Returns `None` if `directory` has no parts.
pub fn open_directory(
    directory: &Path,
    progress: &Progress,
) -> Result<Option<(FrameRows, Layout)>> {
    // These formats keep replaced and deleted rows in their directory.
    if ["_delta_log", ".hoodie", "metadata"].iter().any(|name| directory.join(name).is_dir()) {
        return Err(format_error("a Delta, Hudi or Iceberg table", "export it as plain Parquet"));
    }
    let paths = list_parts(directory, 0)?;
    let (directory, progress) = (directory.to_owned(), progress.clone());
    let mut parts = paths.into_iter().map(move |path| open_part(&directory, &path, &progress));
    let Some((first, first_batches)) = parts.next().transpose()? else { return Ok(None) };
    let schema = first.schema();
    let list_names = |batch: &RecordBatch| {
        batch.schema_ref().fields().iter().map(|field| field.name().clone()).collect_vec()
    };
    let check_columns = move |part: Result<(RecordBatch, Batches)>| match part? {
        (empty, batches) if list_names(&empty) == list_names(&first) => Ok(batches),
        (empty, _) => Err(Error::data(format!(
            "one part has the columns {:?}, and another {:?}; keep only one table in the directory",
            list_names(&first),
            list_names(&empty)
        ))),
    };
    let later_batches = parts.map(check_columns).flatten_ok().map(Result::flatten);
    FrameRows::new(
        schema,
        Box::new(first_batches.chain(later_batches)),
        "a directory of Parquet parts",
    )
    .map(Some)
}

/// Returns the files in name order, without markers and checksums, whose names start with `_` or `.`.
fn list_parts(directory: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    let entries =
        directory.read_dir().and_then(|entries| entries.map_ok(|entry| entry.path()).collect());
    let entries: Vec<PathBuf> = entries.map_err(|source| Error::Io {
        action: "read",
        path: directory.display().to_string(),
        source,
    })?;
    let is_data = |path: &PathBuf| {
        path.file_name().is_some_and(|name| !name.to_string_lossy().starts_with(['_', '.']))
    };
    let list_entry = |path: PathBuf| {
        if path.is_dir() && depth < MAX_DEPTH {
            list_parts(&path, depth + 1)
        } else {
            Ok(vec![path])
        }
    };
    entries.into_iter().filter(is_data).sorted().map(list_entry).flatten_ok().collect()
}

/// Returns an empty batch with the columns of the part, and its batches. Each `key=value` directory
/// in `path` adds a column.
fn open_part(directory: &Path, path: &Path, progress: &Progress) -> Result<(RecordBatch, Batches)> {
    let source = Source::open(path, progress)?;
    if !source.head.starts_with(b"PAR1") {
        let problem =
            "a directory is read as Parquet parts, but this file is not Parquet; pass one file";
        return Err(
            Error::data(problem).with_location(FileLocation { file: source.name, line: None })
        );
    }
    let subdirectories = path.parent().and_then(|parent| parent.strip_prefix(directory).ok());
    let decode_name =
        |name| percent_encoding::percent_decode_str(name).decode_utf8_lossy().into_owned();
    let parse_partition = |name| {
        let (key, value) = std::ffi::OsStr::to_str(name)?.split_once('=')?;
        Some((decode_name(key), (value != HIVE_NULL).then(|| decode_name(value))))
    };
    let mut partitions =
        subdirectories.into_iter().flatten().filter_map(parse_partition).collect_vec();
    let (schema, batches, _) = decode(source)?;
    partitions.retain(|(key, _)| schema.index_of(key).is_err());
    let add_partitions = move |batch: RecordBatch| {
        let (schema, mut arrays, row_count) = batch.into_parts();
        let mut schema = arrow_schema::SchemaBuilder::from(&*schema);
        for (key, value) in &partitions {
            schema.push(arrow_schema::Field::new(key, arrow_schema::DataType::Utf8, true));
            let values = std::iter::repeat_n(value.as_deref(), row_count);
            arrays.push(Arc::new(StringArray::from_iter(values)) as ArrayRef);
        }
        RecordBatch::try_new(schema.finish().into(), arrays).map_err(corrupt_file_error)
    };
    let empty = add_partitions(RecordBatch::new_empty(schema))?;
    Ok((empty, Box::new(batches.map(move |batch| add_partitions(batch?)))))
}
