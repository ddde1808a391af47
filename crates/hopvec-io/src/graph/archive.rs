//! Reads a graph from .npz or .mat: an adjacency matrix, or an array of edges.

use hopvec_core::{Error, Names, Report, Result, SparseMatrix};
use hopvec_graph::{Direction, GraphBuilder, MatrixNames};

use crate::arrays::{Archive, MatrixRole};
use crate::format::check_declared_size;

/// The array that marks a symmetric matrix as directed.
pub const DIRECTED_ARRAY: &str = "directed";
pub const NODE_TYPES_ARRAY: &str = "node_type_names";

pub fn read(mut archive: Archive, builder: &mut GraphBuilder) -> Result<Report> {
    let (name, matrix) = archive.read_matrix(MatrixRole::Graph)?;
    let names = archive.read_node_names()?;
    let mut report = Report::default();
    let shape = [matrix.row_count(), matrix.column_count()];
    let has_pairs =
        shape.contains(&2) && shape != [2, 2] && !name.is_empty() && matrix.max_abs_value() > 1.0;
    if name.to_lowercase().starts_with("edge") || has_pairs {
        let weights = archive.read_optional_matrix("edge_weight")?;
        add_edge_array(&matrix, weights, names, builder)
            .map_err(|error| error.with_context(format_args!("the array {name:?}")))?;
        report.add_line(format!("the edges are the pairs in {name:?}"));
        return Ok(report);
    }
    let is_directed =
        archive.read_optional_matrix(DIRECTED_ARRAY)?.is_some_and(|flag| !flag.is_empty());
    builder.declare_direction(if is_directed { Direction::Directed } else { Direction::Matrix });
    if let Some(types) = archive.read_names(&[NODE_TYPES_ARRAY])?.filter(|types| types.len() == 2) {
        builder.declare_type_prefixes([types[0].into(), types[1].into()]);
    }
    builder.add_matrix(&matrix, names.map_or(MatrixNames::NumberedFrom(0), MatrixNames::Nodes))?;
    if !name.is_empty() {
        report.add_line(format!("the edges are the matrix {name:?}"));
    }
    Ok(report)
}

/// Adds the columns of a (2, m) array of node indices, or the rows of an (m, 2) or (m, 3) array.
fn add_edge_array(
    matrix: &SparseMatrix,
    weights: Option<SparseMatrix>,
    names: Option<Names>,
    builder: &mut GraphBuilder,
) -> Result<()> {
    let to_rows = |matrix: &SparseMatrix, is_transposed: bool| {
        let matrix = if is_transposed { &matrix.transposed() } else { matrix };
        let mut rows = vec![vec![0.0; matrix.column_count()]; matrix.row_count()];
        matrix
            .entries()
            .for_each(|(row, column, value)| rows[row as usize][column as usize] = value);
        rows
    };
    if matrix.row_count() != 2 && !(2..=3).contains(&matrix.column_count()) {
        return Err(Error::data("edges must have the shape (2, m), (m, 2) or (m, 3)"));
    }
    let mut rows = to_rows(matrix, matrix.row_count() != 2);
    rows.extend(
        weights.into_iter().flat_map(|weights| to_rows(&weights, weights.row_count() != 1).pop()),
    );
    if rows[..2].iter().flatten().any(|&index| index < 0.0 || index.fract() != 0.0) {
        return Err(Error::data("the endpoints must be integers from 0"));
    } else if rows.iter().any(|row| row.len() != rows[0].len()) {
        return Err(Error::data("\"edge_weight\" must have one value for each edge"));
    }
    let max_index = rows[..2].iter().flatten().fold(0.0, |max: f64, &index| max.max(index));
    let node_count = check_declared_size((max_index + 1.0) as u64, rows[0].len())?;
    builder.set_names(names.unwrap_or_else(|| Names::from_range(0, node_count)));
    (0..rows[0].len()).try_for_each(|edge| {
        builder.add_edge_by_id(
            rows[0][edge] as u32,
            rows[1][edge] as u32,
            rows.get(2).map(|weights| weights[edge]),
        )
    })
}
