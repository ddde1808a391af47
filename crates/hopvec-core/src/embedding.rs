use std::sync::Arc;

use crate::{Error, Matrix, Names, Report, Result, matching::Matching};

/// One finite vector for each named node.
#[derive(Debug, Clone, PartialEq)]
pub struct Embedding {
    names: Arc<Names>,
    vectors: Matrix,
}

impl Embedding {
    pub fn new(names: impl Into<Arc<Names>>, vectors: Matrix) -> Result<Self> {
        let names = names.into();
        if names.len() != vectors.row_count() {
            let (name_count, row_count) = (names.len(), vectors.row_count());
            return Err(Error::data(format!(
                "there are {name_count} names for {row_count} vectors"
            )));
        }
        let is_finite = |row: &[f32]| row.iter().fold(true, |all, value| all & value.is_finite());
        if let Some(row) = vectors.rows().position(|row| !is_finite(row)) {
            let name = &names[row as u32];
            return Err(Error::data(format!("the vector of {name:?} contains NaN or infinity")));
        }
        Ok(Self { names, vectors })
    }

    pub fn names(&self) -> &Arc<Names> {
        &self.names
    }

    pub fn vectors(&self) -> &Matrix {
        &self.vectors
    }

    pub fn into_vectors(self) -> Matrix {
        self.vectors
    }

    pub fn dimensions(&self) -> usize {
        self.vectors.column_count()
    }

    /// Returns the vectors of `nodes`, matched by name or else by formatting. An unknown node gets zeros.
    pub fn for_nodes(&self, nodes: &Names) -> Result<(Matrix, Report)> {
        let matching = Matching::new(&self.names, nodes, &Default::default())?;
        let report = matching.check("vectors")?;
        let zeros = vec![0.0; self.dimensions()];
        let mut values = crate::memory::allocate_buffer(nodes.len() * self.dimensions());
        for row in matching.rows {
            values.extend_from_slice(row.map_or(&zeros, |row| self.vectors.row(row)));
        }
        Ok((Matrix::new(self.dimensions(), values), report))
    }

    pub fn vector(&self, name: &str) -> Result<&[f32]> {
        Ok(self.vectors.row(self.names.id(name)?))
    }
}
