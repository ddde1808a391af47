//! Sparse matrices from the index arrays in an archive.

use hopvec_core::{CooMatrix, Result, SparseMatrix};
use rayon::prelude::*;

use crate::{format::check_declared_size, source::corrupt_file_error};

/// Builds a matrix from `(row, column, value)` entries, and checks them against the declared shape.
pub fn build_from_entries(
    row_count: u64,
    column_count: u64,
    cells: impl Iterator<Item = (u64, u64, f64)>,
) -> Result<SparseMatrix> {
    let mut entries = CooMatrix::default();
    let mut stored_count = 0;
    for (row, column, value) in cells {
        if row >= row_count || column >= column_count {
            return Err(corrupt_file_error("an index exceeds the matrix shape"));
        }
        stored_count += 1;
        if value != 0.0 {
            entries.push(row as u32, column as u32, Some(value));
        }
    }
    Ok(SparseMatrix::from_entries(
        check_declared_size(row_count, stored_count)?,
        check_declared_size(column_count, stored_count)?,
        entries,
    ))
}

/// Builds a matrix from CSR arrays, which may be unsorted and contain explicit zeros.
pub fn build_from_csr(
    row_count: u64,
    column_count: u64,
    offsets: Vec<f64>,
    indices: Vec<u32>,
    values: Vec<f64>,
) -> Result<SparseMatrix> {
    let are_offsets_valid = offsets.first() == Some(&0.0)
        && offsets.is_sorted()
        && offsets.last().is_some_and(|&end| end <= indices.len().min(values.len()) as f64);
    if !are_offsets_valid {
        return Err(corrupt_file_error("the offsets of a sparse matrix do not match its entries"));
    }
    let offsets = Vec::from_iter(offsets.into_iter().map(|offset| offset as usize));
    let is_canonical = row_count == offsets.len() as u64 - 1
        && indices.len() == values.len()
        && values.par_iter().all(|&value| value != 0.0)
        && SparseMatrix::is_valid_csr(column_count as usize, &offsets, &indices);
    // `from_parts` validates again, but consumes the arrays that the fallback needs.
    if is_canonical {
        return SparseMatrix::from_parts(
            check_declared_size(column_count, indices.len())?,
            offsets,
            indices,
            values,
        );
    }
    let cells = (0..)
        .zip(offsets.windows(2))
        .flat_map(|(row, bounds)| (bounds[0]..bounds[1]).map(move |index| (row, index)));
    build_from_entries(
        row_count,
        column_count,
        cells.map(|(row, index)| (row, indices[index].into(), values[index])),
    )
}
