//! Adding and removing edges, nodes and features, all matched by name.

mod features;

use std::{borrow::Cow, sync::Arc};

use foldhash::HashSet;
use hopvec_core::matching::respell_ids;
use hopvec_core::{
    Attributes, CooMatrix, Error, NameTable, Names, NodeId, Report, Result, SparseMatrix,
    format_count,
};
use itertools::{EitherOrBoth, Itertools};
use rayon::prelude::*;

use crate::Graph;
use features::merge_features;

/// Changes to a graph. Removals are applied first, so an edge that is both removed and added gets
/// the added weight.
#[derive(Debug, Clone, Copy, Default)]
pub struct Edit<'a> {
    /// Nodes and edges to add. In a weighted graph, weights are added to the existing weights.
    pub add: Option<&'a Graph>,
    /// Edges to remove, regardless of weight. Their endpoints remain.
    pub remove: Option<&'a Graph>,
    /// Nodes to remove, with their incident edges.
    pub remove_nodes: Option<&'a Names>,
    /// Replacement feature rows, for existing or new nodes.
    pub features: Option<&'a Attributes>,
}

#[derive(Debug, Clone)]
pub struct EditedGraph {
    /// The retained nodes in their original order, followed by the new nodes.
    pub graph: Graph,
    /// The original ID of each retained node.
    pub old_ids: Vec<NodeId>,
    pub old_node_count: usize,
    /// For each node, the fraction of its incident edge weight that was added or removed. It is 1
    /// for a new node, and for a node whose features changed.
    pub changed_fractions: Vec<f64>,
}

impl EditedGraph {
    pub fn is_unchanged(&self) -> bool {
        self.old_ids.len() == self.old_node_count
            && self.changed_fractions.iter().all(|&fraction| fraction == 0.0)
    }
}

impl Graph {
    pub fn apply_edit(&self, edit: &Edit) -> Result<(EditedGraph, Report)> {
        let mut report = Report::default();
        let old_ids = find_retained_nodes(self, edit.remove_nodes, &mut report)?;
        let mut retained = if old_ids.len() == self.node_count() {
            Cow::Borrowed(self)
        } else {
            Cow::Owned(self.subgraph(&old_ids))
        };
        if let Some(edges) = edit.remove {
            retained = Cow::Owned(remove_edges(&retained, edges, &mut report)?);
        }
        let graph = apply_additions(&retained, edit, &mut report)?;

        report.add_line(format!(
            "added {} and {}, and removed {} and {}",
            format_count(graph.node_count() - retained.node_count(), "node"),
            format_count(graph.edge_count() - retained.edge_count(), "edge"),
            format_count(self.node_count() - retained.node_count(), "node"),
            format_count(self.edge_count() - retained.edge_count(), "edge"),
        ));
        let edgeless_nodes = graph.nodes().skip(old_ids.len()).filter(|&node| {
            graph.neighbors(node).is_empty() && graph.incoming().row_range(node).is_empty()
        });
        report.add_count(edgeless_nodes.count(), "new node", "added {} without edges");
        let changed_fractions = compute_changed_fractions(self, &graph, &old_ids);
        let old_node_count = self.node_count();
        Ok((EditedGraph { graph, old_ids, old_node_count, changed_fractions }, report))
    }
}

/// Returns the nodes of `graph` that are not in `removed_names`, in ascending order.
fn find_retained_nodes(
    graph: &Graph,
    removed_names: Option<&Names>,
    report: &mut Report,
) -> Result<Vec<NodeId>> {
    let Some(names) = removed_names else { return Ok(graph.nodes().collect()) };
    let (names, respelling) =
        respell_ids(names, graph.names(), &Default::default(), "removed nodes")?;
    report.append(respelling);
    let removed = names.iter().filter_map(|name| graph.names().get(name)).sorted().collect_vec();
    report.add_count(names.len() - removed.len(), "unknown node", "could not remove {}");
    Ok(graph.nodes().filter(|node| removed.binary_search(node).is_err()).collect())
}

fn remove_edges(graph: &Graph, edges: &Graph, report: &mut Report) -> Result<Graph> {
    let ids = convert_names(graph, edges, report)?
        .iter()
        .map(|name| graph.names().get(name))
        .collect_vec();
    let find_arc = |(source, target, _)| {
        let arc = ids[source as usize].zip(ids[target as usize]);
        arc.filter(|&(source, target)| graph.arcs().find_entry(source, target).is_some())
    };
    let unknown_count = edges.edges().filter(|&edge| find_arc(edge).is_none()).count();
    report.add_count(unknown_count, "unknown edge", "could not remove {}");
    let removed_arcs: HashSet<_> =
        convert_direction(graph, edges).arcs().entries().filter_map(find_arc).collect();
    Ok(graph.filter_arcs(|source, target| !removed_arcs.contains(&(source, target))))
}

/// Applies `edit.add` and `edit.features`. New nodes are appended.
fn apply_additions(graph: &Graph, edit: &Edit, report: &mut Report) -> Result<Graph> {
    let mut name_table = NameTable::from(Names::clone(graph.names()));
    let mut added_arcs = CooMatrix::default();
    let mut origin = graph.origin().clone();
    if let Some(added) = edit.add {
        let ids: Vec<_> = convert_names(graph, added, report)?
            .iter()
            .map(|name| name_table.intern(name))
            .try_collect()?;
        for (source, target, weight) in convert_direction(graph, added).arcs().entries() {
            added_arcs.push(ids[source as usize], ids[target as usize], Some(weight));
        }
        check_added_edges(graph, added, report)?;
        if !added.origin().logs.is_empty() {
            origin.logs.extend(&added.origin().logs);
            origin.log_options = added.origin().log_options.clone();
        }
    }
    let mut replacements = None;
    if let Some(features) = edit.features {
        let (ids, respelling) =
            respell_ids(features.nodes(), graph.names(), features.origin(), "features")?;
        report.append(respelling);
        ids.iter().try_for_each(|id| name_table.intern(id).map(drop))?;
        replacements = Some(features.with_nodes(ids.into_owned())?);
    }
    let names = Arc::new(name_table.finish());
    let node_count = names.len();
    if node_count == 0 {
        return Err(Error::data("the edit removes every node of the graph"));
    }
    if let Some(types) = graph.node_types() {
        names.iter().skip(graph.node_count()).try_for_each(|name| types.check_name(name))?;
    }

    let added_arcs = SparseMatrix::from_entries(node_count, node_count, added_arcs);
    let combine_weights: fn(f64, f64) -> f64 =
        if origin.edge_options.min_repeats { f64::min } else { std::ops::Add::add };
    let arcs = SparseMatrix::from_rows(node_count, node_count, graph.is_weighted(), |node| {
        let old_row = graph.nodes().contains(&node).then(|| graph.arcs().row(node));
        let arcs =
            old_row.into_iter().flatten().merge_join_by(added_arcs.row(node), |a, b| a.0.cmp(&b.0));
        arcs.map(|arcs| arcs.reduce(|old, new| (old.0, combine_weights(old.1, new.1))))
    });
    if arcs.max_abs_value().is_infinite() {
        return Err(Error::data("an edge's summed weight exceeds 1e308; rescale the weights"));
    }
    let is_reweighted = |&(source, target, _): &(NodeId, NodeId, f64)| {
        (graph.is_directed() || source <= target)
            && graph.nodes().contains(&source)
            && graph.arcs().find_entry(source, target).is_some()
    };
    if graph.is_weighted() {
        let count = added_arcs.entries().filter(is_reweighted).count();
        report.add_count(count, "existing edge", "reweighted {}");
    }
    let features =
        merge_features(graph, replacements.as_ref(), &names, &mut origin.fill_values, report)?;
    let node_types = graph.node_types().map(|types| types.with_appended_nodes(&names));
    let mut graph = Graph::new(names, arcs, graph.is_directed());
    *graph.origin_mut() = origin;
    Ok(graph.with_node_types(node_types).with_features(features))
}

/// Fails if the edges of `added` would be counted twice, or lose weights that the user gave.
fn check_added_edges(graph: &Graph, added: &Graph, report: &mut Report) -> Result<()> {
    let logs = &added.origin().logs;
    if graph.is_weighted() && logs.iter().any(|log| graph.origin().logs.contains(log)) {
        return Err(Error::data(
            "the graph already counts the events of this log; pass a newer one",
        ));
    }
    let has_weights =
        added.arcs().values().is_some_and(|weights| weights.iter().any(|&weight| weight != 1.0));
    if has_weights && !graph.is_weighted() {
        if logs.is_empty() && !graph.origin().edge_options.unweighted {
            return Err(Error::data(
                "the added edges have weights, but the model's graph has none; read them with `unweighted=true`, or train again on a weighted graph",
            ));
        }
        report.add_line("ignored the weights of the added edges, as the graph is unweighted");
    }
    Ok(())
}

/// Returns the node names of `other`, with the type prefixes and the spelling of `graph`.
fn convert_names(graph: &Graph, other: &Graph, report: &mut Report) -> Result<Vec<String>> {
    let convert = |name| match (graph.node_types(), other.node_types()) {
        (Some(types), Some(other_types)) => types.convert_name(other_types, name),
        _ => name.into(),
    };
    let mut distinct = NameTable::default();
    let indices: Vec<_> =
        other.names().iter().map(|name| distinct.intern(&convert(name))).try_collect()?;
    let distinct = distinct.finish();
    let (names, respelling) = respell_ids(&distinct, graph.names(), &Default::default(), "edges")?;
    report.append(respelling);
    Ok(indices.into_iter().map(|index| names[index].into()).collect())
}

/// Returns `other`, symmetrized if `graph` is undirected.
fn convert_direction<'a>(graph: &Graph, other: &'a Graph) -> Cow<'a, Graph> {
    if graph.is_directed() { Cow::Borrowed(other) } else { other.undirected() }
}

/// Computes [`EditedGraph::changed_fractions`].
fn compute_changed_fractions(old: &Graph, new: &Graph, old_ids: &[NodeId]) -> Vec<f64> {
    let mut adjacencies = vec![(old.arcs(), new.arcs())];
    adjacencies.extend(old.is_directed().then(|| (old.incoming(), new.incoming())));
    let features = old.features().zip(new.features());
    let get_old_id = |node: NodeId| old_ids.get(node as usize).copied();
    let compute_fraction = |node| {
        let Some(old_id) = get_old_id(node) else { return 1.0 };
        // An imputed mean may differ in its last digits.
        let is_close = |pair: EitherOrBoth<(u32, f64)>| {
            pair.both().is_some_and(|(a, b)| a.0 == b.0 && (a.1 - b.1).abs() <= 1e-9 * a.1.abs())
        };
        if features.is_some_and(|(old, new)| {
            !old.values().row(old_id).zip_longest(new.values().row(node)).all(is_close)
        }) {
            return 1.0;
        }
        let (mut changed_weight, mut total_weight) = (0.0, 0.0);
        for (old_arcs, new_arcs) in &adjacencies {
            let arc_pairs = old_arcs.row(old_id).merge_join_by(new_arcs.row(node), |a, b| {
                a.0.cmp(&get_old_id(b.0).unwrap_or(NodeId::MAX))
            });
            for pair in arc_pairs {
                let (old_weight, new_weight) = pair.map_any(|arc| arc.1, |arc| arc.1).or_default();
                changed_weight += (new_weight - old_weight).abs();
                total_weight += new_weight.max(old_weight);
            }
        }
        if changed_weight > 0.0 { changed_weight / total_weight } else { 0.0 }
    };
    new.nodes().into_par_iter().map(compute_fraction).collect()
}
