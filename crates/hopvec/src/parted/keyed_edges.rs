//! A graph builder whose nodes are identified by integer keys.

use foldhash::HashMap;
use hopvec_core::{Error, Names, NodeId, Report, Result};
use hopvec_graph::{EdgeOptions, Graph, GraphBuilder};

/// Collects edges between *keys*, such as hashes of the nodes' names.
pub struct KeyedEdges {
    keys: Vec<i64>,
    ids: HashMap<i64, NodeId>,
    builder: GraphBuilder,
}

impl KeyedEdges {
    /// `keys` has one value for each node, in any order.
    pub fn new(mut keys: Vec<i64>, options: &EdgeOptions) -> Result<Self> {
        keys.sort_unstable();
        let ids: HashMap<_, _> = keys.iter().copied().zip(0..).collect();
        if ids.len() < keys.len() {
            return Err(Error::data("two node names have the same hash; use another `seed`"));
        }
        let mut builder = GraphBuilder::new(options)?;
        builder.set_names(Names::placeholders(keys.len()));
        Ok(Self { keys, ids, builder })
    }

    pub fn add(&mut self, sources: &[i64], targets: &[i64], weights: Option<&[f64]>) -> Result<()> {
        let get_id = |key| {
            self.ids
                .get(key)
                .copied()
                .ok_or_else(|| Error::data(format!("no node has the key {key}")))
        };
        for (index, (source, target)) in sources.iter().zip(targets).enumerate() {
            self.builder.add_edge_by_id(
                get_id(source)?,
                get_id(target)?,
                weights.and_then(|weights| weights.get(index).copied()),
            )?;
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Result<(Vec<i64>, Graph, Report)> {
        let (graph, builder_report) = self.builder.finish()?;
        let mut report = Report::default();
        report.add_line(graph.to_string());
        report.append(builder_report);
        Ok((self.keys, graph, report))
    }
}
