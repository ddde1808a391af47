use hopvec_core::{Matrix, Names};

/// The cells of one output column, or of several for a matrix.
#[derive(Clone, Copy)]
pub enum Column<'a> {
    /// Indices into a list of names. An out-of-range index gives an empty cell.
    Names(&'a Names, &'a [u32]),
    Integers(&'a [u32]),
    Floats(&'a [f64]),
    Vectors(&'a Matrix),
}

impl Column<'_> {
    /// Returns the header names: `name`, or for a matrix `name` followed by each column index.
    pub(crate) fn format_header_names(&self, name: &str) -> Vec<String> {
        match self {
            Self::Vectors(_) => (0..self.width()).map(|index| format!("{name}{index}")).collect(),
            _ => vec![name.into()],
        }
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Names(_, cells) | Self::Integers(cells) => cells.len(),
            Self::Floats(cells) => cells.len(),
            Self::Vectors(matrix) => matrix.row_count(),
        }
    }

    pub(crate) fn width(&self) -> usize {
        if let Self::Vectors(matrix) = self { matrix.column_count() } else { 1 }
    }
}
