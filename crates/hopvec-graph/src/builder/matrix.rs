//! Building a graph from an adjacency or biadjacency matrix.

use hopvec_core::{Error, Names, NodeId, Result, SparseMatrix};

use crate::{Direction, GraphBuilder, NodeTypes};

/// The names of a matrix's rows and columns.
#[derive(Debug, Clone)]
pub enum MatrixNames {
    /// Consecutive integers, starting at this value.
    NumberedFrom(usize),
    /// The same names for rows and columns.
    Nodes(Names),
    /// Row names and column names, which are nodes of different types.
    Bipartite(Names, Names),
}

impl GraphBuilder {
    /// Adds each entry as an edge. A non-square matrix is bipartite, and a matrix of ones is
    /// unweighted.
    pub fn add_matrix(&mut self, matrix: &SparseMatrix, names: MatrixNames) -> Result<()> {
        let shape = (matrix.row_count(), matrix.column_count());
        let is_bipartite = shape.0 != shape.1
            || self.node_types.is_some()
            || matches!(names, MatrixNames::Bipartite(..));
        let (rows, columns) = match names {
            MatrixNames::NumberedFrom(first) => (
                Names::from_range(first, shape.0),
                is_bipartite.then(|| Names::from_range(first, shape.1)),
            ),
            MatrixNames::Nodes(names) => (names, None),
            MatrixNames::Bipartite(rows, columns) => (rows, Some(columns)),
        };
        let columns = columns.as_ref().unwrap_or(&rows);
        if (rows.len(), columns.len()) != shape {
            return Err(Error::data(format!(
                "there are {} names for a matrix of shape {shape:?}",
                rows.len()
            )));
        }
        let is_weighted =
            matrix.values().is_some_and(|values| values.iter().any(|&value| value != 1.0));
        let first_column = if is_bipartite { shape.0 as NodeId } else { 0 };
        if is_bipartite {
            self.declare_direction(Direction::Unspecified);
        }
        let is_stored_as_csr = !is_bipartite && self.try_set_csr(matrix, is_weighted);
        for (row, column, value) in matrix.entries().take_while(|_| !is_stored_as_csr) {
            let result =
                self.add_edge_by_id(row, first_column + column, is_weighted.then_some(value));
            result.map_err(|error| {
                error.with_context(format_args!("row {}, column {}", &rows[row], &columns[column]))
            })?;
        }
        if !is_bipartite {
            self.set_names(rows);
            return Ok(());
        }
        let types = NodeTypes::new(vec!["row".into(), "column".into()], &Names::default());
        let row_nodes = rows.iter().map(|name| types.format_name(NodeTypes::SOURCE, name));
        let column_nodes = columns.iter().map(|name| types.format_name(NodeTypes::TARGET, name));
        self.set_names(Names::from_unique(row_nodes.chain(column_nodes))?);
        self.node_types = Some(types);
        Ok(())
    }
}
