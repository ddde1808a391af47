//! The edge-list format that hopvec writes for `networkx.read_edgelist`.
//!
//! networkx skips comments and single-field rows, so those store the direction, the node types and
//! the edgeless nodes.

use hopvec_core::{Progress, Report, Result};
use hopvec_graph::{Direction, EdgeBatch, Graph, GraphBuilder};

use super::{edge_chunks::write_edges, edge_table::parse_dictionary_weight, node_types};
use crate::Output;
use crate::source::Source;
use crate::table::{Row, RowShape, Table, TableOptions, push_float, push_name};

pub const HEADER_PREFIX: &str = "# hopvec edge list: ";

pub fn read(source: Source, builder: &mut GraphBuilder) -> Result<Report> {
    let head = String::from_utf8_lossy(&source.head[HEADER_PREFIX.len()..]).into_owned();
    let comment = head.lines().next().unwrap_or_default();
    builder.declare_direction(if comment.starts_with("directed") {
        Direction::Directed
    } else {
        Direction::Unspecified
    });
    comment.split_once(node_types::LABEL).inspect(|parts| node_types::declare(parts.1, builder));
    let options = TableOptions { delimiter: Some("tab".into()), ..Default::default() };
    let add_row = |batch: &mut EdgeBatch, row: &Row| {
        if row.len() == 1 {
            batch.node(&row.name(0)?);
            return Ok(());
        }
        batch.edge(
            &row.name(0)?,
            &row.name(1)?,
            parse_dictionary_weight(&row.cell(2), "'weight':")?,
            None,
        )
    };
    Table::open(source, &options, RowShape::Lists, &[])?.process_in_batches(
        builder.batch_factory(),
        add_row,
        |batches, _| builder.extend(batches),
    )
}

pub fn write(mut output: Output, graph: &Graph, progress: &Progress) -> Result<()> {
    let direction = if graph.is_directed() { "directed" } else { "undirected" };
    let types =
        node_types::format(graph).map_or_default(|types| format!("; {}{types}", node_types::LABEL));
    output.write(format!("{HEADER_PREFIX}{direction}{types}\n").as_bytes())?;
    let push_node = |node, buffer: &mut Vec<u8>| push_name(buffer, &graph.names()[node], b'\t');
    write_edges(&mut output, graph, progress, |source, target, weight, buffer| {
        push_node(source, buffer);
        buffer.push(b'\t');
        push_node(target, buffer);
        if graph.is_weighted() {
            buffer.extend_from_slice(b"\t{'weight': ");
            push_float(buffer, weight);
            buffer.push(b'}');
        }
        buffer.push(b'\n');
    })?;
    let edgeless = graph.edgeless_nodes();
    output.write_rows(edgeless.len(), 1, progress, |index, buffer| {
        push_node(edgeless[index], buffer);
        buffer.push(b'\n');
    })?;
    output.finish()
}
