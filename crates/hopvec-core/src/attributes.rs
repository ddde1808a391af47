use std::sync::Arc;

use crate::{
    Error, Names, Report, Result, SparseMatrix, imputation::Imputation, matching::Matching,
};

/// Features or labels: a sparse matrix with a row for each named node.
#[derive(Debug, Clone, PartialEq)]
pub struct Attributes {
    nodes: Arc<Names>,
    columns: Names,
    values: SparseMatrix,
    origin: AttributeOrigin,
}

/// What the table of some [`Attributes`] says beside their values.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct AttributeOrigin {
    pub row_ids: RowIds,
    /// The header of the node IDs, which may name their type. Empty if there is none.
    pub node_column: String,
    /// Other names of the type that `node_column` names, in lowercase and separated by spaces.
    pub type_synonyms: &'static str,
    /// The headers of the labels, which no feature may have.
    pub label_columns: Vec<String>,
    /// `None` unless these are the features of a wide table.
    pub imputation: Option<Imputation>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum RowIds {
    #[default]
    Names,
    /// The rows of an array, numbered from 0. The nodes may be numbered from 1, and be a subset.
    Indices,
    /// The rows of a table without a node column, numbered from 0. The nodes must be numbered too.
    Positions,
}

impl Attributes {
    pub fn new(nodes: impl Into<Arc<Names>>, columns: Names, values: SparseMatrix) -> Result<Self> {
        let nodes = nodes.into();
        let shape = (values.row_count(), values.column_count());
        if shape != (nodes.len(), columns.len()) {
            return Err(Error::data(format!(
                "a matrix of shape {shape:?} has {} row names and {} column names",
                nodes.len(),
                columns.len()
            )));
        }
        if let Some((node, column, value)) = values.entries().find(|entry| !entry.2.is_finite()) {
            let (node, column) = (&nodes[node], &columns[column]);
            return Err(Error::data(format!(
                "{column:?} of node {node:?} is {value}; values must be finite"
            )));
        }
        Ok(Self { nodes, columns, values, origin: AttributeOrigin::default() })
    }

    pub fn with_origin(self, origin: AttributeOrigin) -> Self {
        Self { origin, ..self }
    }

    /// Returns a copy in which the rows have the names `nodes`.
    pub fn with_nodes(&self, nodes: Names) -> Result<Self> {
        Ok(Self::new(nodes, self.columns.clone(), self.values.clone())?
            .with_origin(self.origin.clone()))
    }

    pub fn origin(&self) -> &AttributeOrigin {
        &self.origin
    }

    pub fn nodes(&self) -> &Arc<Names> {
        &self.nodes
    }

    /// The names of the features, or of the labels.
    pub fn columns(&self) -> &Names {
        &self.columns
    }

    pub fn values(&self) -> &SparseMatrix {
        &self.values
    }

    /// Matches the IDs to `nodes`: by name, or else by formatting.
    pub fn match_nodes<'a>(&'a self, nodes: &'a Names) -> Result<Matching<'a>> {
        Matching::new(&self.nodes, nodes, &self.origin)
    }

    /// Reports the IDs that are only here or only in `nodes`, and fails if under 10% match.
    /// `content` is `"labels"` or `"features"`.
    pub fn compare_nodes(&self, nodes: &Names, content: &str) -> Result<Report> {
        self.match_nodes(nodes)?.check(content)
    }

    /// Returns the rows of `nodes`. An unknown node gets an empty row. Where
    /// [`match_nodes`](Self::match_nodes) fails, only exact names match.
    pub fn for_nodes(&self, nodes: &Arc<Names>) -> Self {
        let rows =
            self.match_nodes(nodes).unwrap_or_else(|_| Matching::exact(&self.nodes, nodes)).rows;
        let row = |node: u32| rows[node as usize].into_iter().flat_map(|row| self.values.row(row));
        let values = SparseMatrix::from_rows(
            nodes.len(),
            self.columns.len(),
            self.values.values().is_some(),
            row,
        );
        Self {
            nodes: nodes.clone(),
            columns: self.columns.clone(),
            values,
            origin: AttributeOrigin::default(),
        }
    }
}
