//! Replaces struct and UUID columns by plain ones.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type};
use arrow_array::{Array, ArrayRef, ListArray, RecordBatch, StringArray, StructArray};
use arrow_schema::Field;
use hopvec_core::{Error, Result};

use crate::format::check_declared_size;

/// Returns the named columns of `batch`. The field `id` of a struct `user` becomes `user.id`.
pub fn flatten_batch(batch: &RecordBatch) -> Result<Vec<(String, ArrayRef)>> {
    let mut columns = Vec::new();
    for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        flatten(field.name().clone(), field, array, &mut columns)?;
    }
    Ok(columns)
}

fn flatten(
    name: String,
    field: &Field,
    array: &ArrayRef,
    columns: &mut Vec<(String, ArrayRef)>,
) -> Result<()> {
    if let Some(parent) = array.as_struct_opt() {
        if parent.column_names() == ["type", "size", "indices", "values"] {
            columns.push((name, Arc::new(convert_spark_vectors(parent)?)));
            return Ok(());
        }
        let (fields, children) = parent.flatten();
        for (field, child) in fields.iter().zip(&children) {
            flatten(format!("{name}.{}", field.name()), field, child, columns)?;
        }
    } else if let Some(uuids) = array.as_fixed_size_binary_opt()
        && field.extension_type_name() == Some("arrow.uuid")
    {
        let format = |bytes| uuid::Uuid::from_slice(bytes).ok().map(|uuid| uuid.to_string());
        columns.push((
            name,
            Arc::new(StringArray::from_iter(uuids.iter().map(|bytes| format(bytes?)))),
        ));
    } else {
        columns.push((name, array.clone()));
    }
    Ok(())
}

/// Converts Spark's `VectorUDT` to lists. A sparse vector has a `size` and `indices`; a dense one has
/// only `values`.
fn convert_spark_vectors(vectors: &StructArray) -> Result<ListArray> {
    let convert = |row| {
        let values = vectors.column(3).as_list_opt::<i32>()?.value(row);
        let values = values.as_primitive_opt::<Float64Type>()?;
        let sizes = vectors.column(1).as_primitive_opt::<Int32Type>()?;
        if sizes.is_null(row) {
            return Some(Vec::from_iter(values));
        }
        let size = check_declared_size(sizes.value(row).try_into().ok()?, 0).ok()?;
        let indices = vectors.column(2).as_list_opt::<i32>()?.value(row);
        let mut dense = vec![Some(0.0); size];
        for (index, value) in indices.as_primitive_opt::<Int32Type>()?.iter().zip(values) {
            *dense.get_mut(usize::try_from(index?).ok()?)? = value;
        }
        Some(dense)
    };
    let rows = (0..vectors.len()).map(|row| match vectors.is_null(row) {
        true => Ok(None),
        false => convert(row).map(Some).ok_or_else(|| Error::data("a Spark vector is malformed")),
    });
    itertools::process_results(rows, |rows| {
        ListArray::from_iter_primitive::<Float64Type, _, _>(rows)
    })
}
