use std::ops::Range;

/// A sparse matrix in coordinate format. Entries are unordered and may be duplicated.
#[derive(Debug, Clone, Default)]
pub struct CooMatrix {
    pub(super) coordinates: Vec<(u32, u32)>,
    /// Empty until an entry with a value is pushed.
    pub(super) values: Vec<f64>,
}

impl CooMatrix {
    pub fn new(rows: Vec<u32>, columns: Vec<u32>, values: Vec<f64>) -> Self {
        Self { coordinates: rows.into_iter().zip(columns).collect(), values }
    }

    /// Appends an entry. A missing value defaults to 1 if any other entry has a value.
    #[inline]
    pub fn push(&mut self, row: u32, column: u32, value: Option<f64>) {
        if value.is_some() || self.has_values() {
            self.values.resize(self.coordinates.len(), 1.0);
            self.values.push(value.unwrap_or(1.0));
        }
        self.coordinates.push((row, column));
    }

    pub fn len(&self) -> usize {
        self.coordinates.len()
    }

    pub fn is_empty(&self) -> bool {
        self.coordinates.is_empty()
    }

    pub fn has_values(&self) -> bool {
        !self.values.is_empty()
    }

    /// Appends the transpose of each off-diagonal entry in the range `indices`.
    pub fn mirror(&mut self, indices: Range<usize>) {
        for index in indices {
            let (row, column) = self.coordinates[index];
            if row != column {
                self.push(column, row, self.values.get(index).copied());
            }
        }
    }

    /// Replaces duplicate entries by the smallest. If `is_symmetric`, an entry and its transpose are
    /// duplicates, and both get that value.
    pub fn keep_minimums(&mut self, is_symmetric: bool) {
        let orient = |(row, column): (u32, u32)| {
            if is_symmetric && column < row { (column, row) } else { (row, column) }
        };
        let mut entries =
            Vec::from_iter(self.coordinates.drain(..).map(orient).zip(self.values.drain(..)));
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        entries.dedup_by_key(|entry| entry.0);
        (self.coordinates, self.values) = entries.into_iter().unzip();
        if is_symmetric {
            self.mirror(0..self.len());
        }
    }

    /// Sets missing values to 1, so that duplicate entries are summed.
    pub fn count_repeats(&mut self) {
        self.values.resize(self.coordinates.len(), 1.0);
    }
}
