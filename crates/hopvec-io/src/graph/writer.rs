use std::path::Path;

use hopvec_core::{Names, NodeId, Progress, Result};
use hopvec_graph::Graph;
use itertools::Itertools;

use super::archive::{DIRECTED_ARRAY, NODE_TYPES_ARRAY};
use super::{edge_chunks::iter_edge_chunks, graphml, matrix_market, networkx_list};
use crate::{Column, Output, TableWriter, arrays::NpzWriter};

const EDGE_LIST_SUFFIXES: [&str; 4] = ["txt", "edgelist", "edges", "edg"];

/// Writes a graph in the format that the path's suffix selects.
pub struct GraphWriter {
    output: Output,
}

impl GraphWriter {
    /// Opens `path`, or standard output in TSV format if `path` is `None`.
    pub fn create(path: Option<&Path>) -> Result<Self> {
        let output = Output::create(path)?;
        match output.suffix() {
            "" | "tsv" | "csv" | "parquet" | "mtx" | "npz" | "graphml" => Ok(Self { output }),
            suffix if EDGE_LIST_SUFFIXES.contains(&suffix) => Ok(Self { output }),
            _ => Err(output.unsupported_content_error(
                "a graph; use .tsv, .csv, .edgelist, .parquet, .mtx, .npz or .graphml",
            )),
        }
    }

    pub fn write(self, graph: &Graph, progress: &Progress) -> Result<()> {
        progress.begin("writing", graph.edge_count() as u64, "edges");
        match self.output.suffix() {
            "mtx" => matrix_market::write(self.output, graph, progress),
            suffix if EDGE_LIST_SUFFIXES.contains(&suffix) => {
                networkx_list::write(self.output, graph, progress)
            }
            "npz" => write_npz(self.output, graph),
            "graphml" => graphml::write(self.output, graph, progress),
            _ => write_table(self.output, graph, progress),
        }
    }
}

fn write_npz(mut output: Output, graph: &Graph) -> Result<()> {
    let type_names = collect_type_names(graph)?;
    output.write_with(|stream| {
        let mut archive = NpzWriter::new(stream);
        archive.write_sparse(graph.arcs())?;
        archive.write_names("nodes", graph.names())?;
        if graph.is_directed() {
            archive.write_numbers(DIRECTED_ARRAY, "u1", [1_u8].into_iter())?;
        }
        type_names.map_or(Ok(()), |names| archive.write_names(NODE_TYPES_ARRAY, &names))?;
        archive.finish()
    })?;
    output.finish()
}

fn collect_type_names(graph: &Graph) -> Result<Option<Names>> {
    graph.node_types().map(|types| Names::from_unique(types.names())).transpose()
}

/// Writes an edge table. A Gephi-style `type` column is added for a directed graph or edgeless
/// nodes, and the endpoints' types for a bipartite graph.
fn write_table(output: Output, graph: &Graph, progress: &Progress) -> Result<()> {
    let edgeless = graph.edgeless_nodes();
    let has_type_column = graph.is_directed() || !edgeless.is_empty();
    let type_names =
        Names::from_unique([if graph.is_directed() { "Directed" } else { "Undirected" }, "Node"])?;
    let node_type_names = collect_type_names(graph)?;
    let mut table = TableWriter::new(output);

    let edgeless_count = edgeless.len();
    let edgeless_chunk = (edgeless_count > 0).then(|| {
        ((edgeless, vec![NodeId::MAX; edgeless_count], vec![f64::NAN; edgeless_count]), 1)
    });
    for ((mut sources, mut targets, weights), type_id) in
        iter_edge_chunks(graph).map(|chunk| (chunk, 0)).chain(edgeless_chunk)
    {
        let type_ids = vec![type_id; sources.len()];
        let [source_types, target_types] = graph.node_types().map_or_default(|types| {
            let get_type =
                |node| if node == NodeId::MAX { node } else { types.type_of(node).into() };
            // The first row then gives the order of the types.
            for (source, target) in sources.iter_mut().zip(&mut targets) {
                if !graph.is_directed() && get_type(*source) > get_type(*target) {
                    std::mem::swap(source, target);
                }
            }
            [&sources, &targets].map(|nodes| nodes.iter().map(|&node| get_type(node)).collect_vec())
        });
        let columns = [
            Some(("source", Column::Names(graph.names(), &sources))),
            Some(("target", Column::Names(graph.names(), &targets))),
            graph.is_weighted().then_some(("weight", Column::Floats(&weights))),
            has_type_column.then_some(("type", Column::Names(&type_names, &type_ids))),
            node_type_names
                .as_ref()
                .map(|names| ("source_type", Column::Names(names, &source_types))),
            node_type_names
                .as_ref()
                .map(|names| ("target_type", Column::Names(names, &target_types))),
        ];
        table.write(&columns.into_iter().flatten().collect_vec(), progress)?;
    }
    table.finish()
}
