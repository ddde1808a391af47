//! Clipping of extreme feature values, such as a placeholder of 999999, which would otherwise set the
//! scale of their column and flatten all other values.

use std::borrow::Cow;

use hopvec_core::SparseMatrix;
use rayon::prelude::*;

use crate::persist::persist;

/// A continuous value is clipped at this multiple of the interdecile range beyond either decile.
const MAX_DECILE_DISTANCE: f64 = 3.0;
/// A count is clipped at this multiple of its column's median.
const MAX_COUNT_RATIO: f64 = 100.0;
const MAX_SAMPLE_SIZE: usize = 2000;

#[derive(Clone)]
pub struct Clipper {
    minimums: Vec<f64>,
    maximums: Vec<f64>,
}

persist!(Clipper { minimums: "minimums", maximums: "maximums" });

impl Clipper {
    /// Returns `None` for indicators, which have no extreme values.
    pub fn fit(values: &SparseMatrix, are_counts: bool) -> Option<Self> {
        values.values().filter(|values| values.iter().any(|&value| value != 1.0))?;
        let columns = values.transposed();
        let stored = columns.values()?;
        let [_, overall_median, _] = estimate_quantiles(stored);
        let fit_column = |column: u32| {
            let [low, median, high] = estimate_quantiles(&stored[columns.row_range(column)]);
            let distance = MAX_DECILE_DISTANCE * (high - low);
            match are_counts {
                true => (0.0, MAX_COUNT_RATIO * median.max(overall_median)),
                false if distance == 0.0 => (f64::MIN, f64::MAX),
                // Zeros are not stored, so they stay.
                false => ((low - distance).min(0.0), (high + distance).max(0.0)),
            }
        };
        let (minimums, maximums) =
            (0..values.column_count() as u32).into_par_iter().map(fit_column).unzip();
        Some(Self { minimums, maximums })
    }

    /// Returns the clipped values, and how many changed.
    pub fn apply<'a>(&self, values: &'a SparseMatrix) -> (Cow<'a, SparseMatrix>, usize) {
        let clip = |column: u32, value: f64| {
            value.max(self.minimums[column as usize]).min(self.maximums[column as usize])
        };
        match values.entries().filter(|&(_, column, value)| clip(column, value) != value).count() {
            0 => (Cow::Borrowed(values), 0),
            count => (Cow::Owned(values.map_values(|_, column, value| clip(column, value))), count),
        }
    }
}

/// Returns the first decile, the median and the last decile of a sample of `values`.
fn estimate_quantiles(values: &[f64]) -> [f64; 3] {
    let mut sample =
        Vec::from_iter(values.iter().copied().step_by(1 + values.len() / MAX_SAMPLE_SIZE));
    sample.sort_unstable_by(f64::total_cmp);
    let last = sample.len().saturating_sub(1);
    [last / 10, last / 2, last - last / 10].map(|index| sample.get(index).copied().unwrap_or(0.0))
}
