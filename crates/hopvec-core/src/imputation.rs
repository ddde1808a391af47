//! The values that replace missing features.

use std::collections::BTreeMap;

use crate::{Names, NodeId, SparseMatrix};

/// A table with at least this many numeric columns and a density below `MAX_SPARSE_DENSITY` is
/// treated as counts or TF-IDF scores, in which a missing value is 0.
const MIN_SPARSE_COLUMNS: usize = 20;
const MAX_SPARSE_DENSITY: f64 = 0.25;

/// The replacement for a missing value of each feature, by name. It is 0 for an absent feature.
pub type FillValues = BTreeMap<String, f64>;

/// How the missing cells of a wide table were filled.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Imputation {
    pub fill_values: FillValues,
    /// The row and column of each missing cell, in ascending order.
    pub cells: Vec<(NodeId, u32)>,
}

/// Returns each feature's mean over `row_count` rows, in which NaN is a missing value. Indicators and
/// counts get none.
pub fn compute_fill_values(values: &SparseMatrix, columns: &Names, row_count: usize) -> FillValues {
    #[derive(Clone, Default)]
    struct Statistics {
        scaled_sum: f64,
        missing_count: usize,
        nonzero_count: usize,
        is_measurement: bool,
    }
    let mut statistics = vec![Statistics::default(); columns.len()];
    // A power of two prevents overflow without rounding.
    let scale = (row_count.next_power_of_two() as f64).recip();
    for (&column, &value) in values.columns().iter().zip(values.values().unwrap_or_default()) {
        let column = &mut statistics[column as usize];
        if value.is_nan() {
            column.missing_count += 1;
        } else {
            column.scaled_sum += value * scale;
            column.nonzero_count += 1;
            column.is_measurement |= value != 1.0;
        }
    }
    let numeric = || columns.iter().zip(&statistics).filter(|(name, _)| !name.contains('='));
    let nonzero_count: usize = numeric().map(|(_, column)| column.nonzero_count).sum();
    let is_sparse = numeric().count() >= MIN_SPARSE_COLUMNS
        && (nonzero_count as f64) < MAX_SPARSE_DENSITY * (numeric().count() * row_count) as f64;
    let measurements =
        columns.iter().zip(&statistics).filter(|(_, column)| column.is_measurement && !is_sparse);
    let compute_mean =
        |column: &Statistics| column.scaled_sum / (row_count - column.missing_count) as f64 / scale;
    measurements.map(|(name, column)| (name.into(), compute_mean(column))).collect()
}
