//! Reads formats with a node and any number of its neighbours per row.

use hopvec_core::{Error, Report, Result};
use hopvec_graph::GraphBuilder;

use crate::table::{Row, Table, vocabulary::has_endpoint_names};

/// Reads rows of `node neighbour neighbour ...`.
pub fn read_adjacency(table: Table, builder: &mut GraphBuilder) -> Result<Report> {
    super::unsupported_formats::reject_multiline_list(&table)?;
    table.for_each_row(|row| add_neighbors(row, 1, builder))
}

/// Reads Cytoscape's rows of `node relation neighbour neighbour ...`.
pub fn read_sif(mut table: Table, builder: &mut GraphBuilder) -> Result<Report> {
    if table.sample.first().is_some_and(|row| has_endpoint_names(row)) {
        table.skip_first_row()?;
        table.report.add_line("skipped the header");
    }
    table.for_each_row(|row| match row.len() {
        2 => Err(Error::data("the relation has no target node; complete or remove the row")),
        _ => add_neighbors(row, 2, builder),
    })
}

fn add_neighbors(row: &Row, first_column: usize, builder: &mut GraphBuilder) -> Result<()> {
    let node = row.name(0)?;
    if row.len() == 1 {
        builder.node(&node)?;
    }
    (first_column..row.len()).try_for_each(|column| builder.edge(&node, &row.name(column)?, None))
}
