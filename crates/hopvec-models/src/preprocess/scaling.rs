//! Per-feature scaling, which makes training independent of the features' units.

use hopvec_core::{Result, SparseMatrix, StateDict};
use itertools::Itertools;

use crate::persist::Persist;

/// Among counts, a column whose mean exceeds this multiple of the median has its own unit, like a price.
const MAX_MEAN_TO_MEDIAN_RATIO: f64 = 10.0;
const MEDIAN_SAMPLE_SIZE: usize = 100_000;
/// A column with a standard deviation up to this fraction of its largest magnitude is constant.
const MIN_STD_DEV: f64 = 1e-12;

/// Maps a feature's value to `(value / unit - mean) * factor`.
#[derive(Clone, Copy)]
pub struct Scale {
    unit: f64,
    /// If it is nonzero, the column's implicit zeros become explicit entries.
    mean: f64,
    /// 0 for a constant column, which is dropped.
    factor: f64,
}

impl Scale {
    pub fn is_informative(self) -> bool {
        self.factor > 0.0
    }
}

/// Saved as `unit`, `mean` and `factor` for each feature.
impl Persist for Vec<Scale> {
    fn save(&self, state: &mut StateDict, key: &str) {
        let numbers = self.iter().flat_map(|&Scale { unit, mean, factor }| [unit, mean, factor]);
        numbers.collect_vec().save(state, key);
    }

    fn load(state: &StateDict, key: &str) -> Result<Self> {
        let triples = Vec::<f64>::load(state, key)?.into_iter().tuples();
        Ok(triples.map(|(unit, mean, factor)| Scale { unit, mean, factor }).collect())
    }
}

fn count_nonempty_rows(values: &SparseMatrix) -> usize {
    values.offsets().array_windows().filter(|[start, end]| start < end).count()
}

/// Whether `values` are non-negative and at most half dense, like a bag of words.
pub fn are_counts(values: &SparseMatrix) -> bool {
    // The zeros of a single indicator look like nodes without features.
    let is_indicator = values.column_count() == 1
        && values.len() < values.row_count()
        && values.entries().all(|entry| entry.2 == 1.0);
    is_indicator
        || 2 * values.len() <= count_nonempty_rows(values) * values.column_count()
            && values.values().unwrap_or_default().iter().all(|&value| value >= 0.0)
}

/// The unit is the median of all counts, or the column's mean if that is much larger.
pub fn fit_counts(values: &SparseMatrix) -> Vec<Scale> {
    let stored = values.values().unwrap_or_default().iter().copied();
    let sample = stored.step_by(1 + values.len() / MEDIAN_SAMPLE_SIZE).filter(|&value| value > 0.0);
    let sample = sample.sorted_by(f64::total_cmp).collect_vec();
    let median = sample.get(sample.len() / 2).copied().unwrap_or(1.0);
    let mut running_means = vec![(0.0, 0.0); values.column_count()];
    values.entries().for_each(|(_, column, value)| {
        let (mean, count) = &mut running_means[column as usize];
        *count += 1.0;
        *mean += (value - *mean) / *count;
    });
    let to_scale = |(mean, _)| {
        let unit = if mean > MAX_MEAN_TO_MEDIAN_RATIO * median { mean } else { median };
        Scale { unit, mean: 0.0, factor: 1.0 }
    };
    running_means.into_iter().map(to_scale).collect()
}

/// Standardizes each column that is stored in most nonempty rows. The other columns stay sparse, and
/// their stored entries get a root mean square of 1.
pub fn fit_continuous(values: &SparseMatrix) -> Vec<Scale> {
    let columns = values.transposed();
    let nonempty_count = count_nonempty_rows(values);
    let fit_column = |column| {
        let magnitudes = columns.row(column).map(|(_, value)| value.abs());
        let unit = magnitudes.fold(f64::MIN_POSITIVE, f64::max);
        let entries = || columns.row(column).map(|(_, value)| value / unit);
        let is_dense = 2 * entries().len() > nonempty_count;
        let count = if is_dense { nonempty_count } else { entries().len() };
        let mean = if is_dense { entries().sum::<f64>() / count as f64 } else { 0.0 };
        let stored_squares: f64 = entries().map(|value| (value - mean).powi(2)).sum();
        let implicit_squares = (count - entries().len()) as f64 * mean * mean;
        let std_dev = ((stored_squares + implicit_squares) / count as f64).sqrt();
        Scale { unit, mean, factor: if std_dev > MIN_STD_DEV { std_dev.recip() } else { 0.0 } }
    };
    (0..values.column_count() as u32).map(fit_column).collect()
}

/// An empty row stays empty.
pub fn apply_scales(values: &SparseMatrix, scales: &[Scale]) -> SparseMatrix {
    let centered_columns = scales.iter().positions(|scale| scale.mean != 0.0);
    let explicit_zeros = centered_columns.map(|column| (column as u32, 0.0)).collect_vec();
    let scale_row = |row| {
        let zeros =
            explicit_zeros.iter().copied().filter(move |_| !values.row_range(row).is_empty());
        let entries = values.row(row).merge_join_by(zeros, |a, b| a.0.cmp(&b.0));
        entries.map(|entry| entry.into_left()).filter_map(|(column, value)| {
            let scale @ Scale { unit, mean, factor } = scales[column as usize];
            scale.is_informative().then(|| (column, (value / unit - mean) * factor))
        })
    };
    SparseMatrix::from_rows(values.row_count(), values.column_count(), true, scale_row)
}

/// Divides each row by `compute_norm(row)`. A row of zeros is unchanged.
pub fn divide_rows(values: &SparseMatrix, compute_norm: impl Fn(u32) -> f64) -> SparseMatrix {
    let norms = (0..values.row_count() as u32).map(compute_norm).collect_vec();
    values.map_values(|row, _, value| value / norms[row as usize].max(f64::MIN_POSITIVE))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_scaled(
        rows: &[&[(u32, f64)]],
        fit: fn(&SparseMatrix) -> Vec<Scale>,
        expected: &[(u32, u32, f64)],
    ) {
        let values =
            SparseMatrix::from_rows(rows.len(), 3, true, |row| rows[row as usize].iter().copied());
        for (actual, expected) in apply_scales(&values, &fit(&values)).entries().zip_eq(expected) {
            assert!(
                (actual.0, actual.1) == (expected.0, expected.1)
                    && (actual.2 - expected.2).abs() < 1e-12,
                "{actual:?}"
            );
        }
    }

    #[test]
    fn dense_columns_are_standardized_and_sparse_ones_keep_their_zeros() {
        let rows =
            [&[(0, 1e200), (1, -7.0), (2, 5.0)][..], &[(0, 2e200), (2, 5.0)], &[(2, 5.0)], &[]];
        let z_score = 1.5_f64.sqrt();
        assert_scaled(
            &rows,
            fit_continuous,
            &[(0, 0, 0.0), (0, 1, -1.0), (1, 0, z_score), (2, 0, -z_score)],
        );
    }

    #[test]
    fn counts_are_divided_by_the_median_and_large_columns_by_their_mean() {
        let rows = [&[(0, 100.0), (2, 6000.0)][..], &[(0, 100.0)], &[(1, 100.0)]];
        assert_scaled(&rows, fit_counts, &[(0, 0, 1.0), (0, 2, 1.0), (1, 0, 1.0), (2, 1, 1.0)]);
    }
}
