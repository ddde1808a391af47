use std::collections::BTreeSet;

use hopvec::{
    Attributes, EdgeOptions, Embedding, GenerateOptions, GeneratedGraph, Graph, GraphBuilder,
    Names, Progress, ReadOptions, Result, Seed,
};
use proptest::test_runner::{Config, RngSeed};
use rand::RngExt;

/// Builds `a-b:3 a-c d`, or with `>` for `-` a directed graph.
pub fn build_graph(edges: &str) -> Graph {
    let options = EdgeOptions { directed: edges.contains('>'), ..Default::default() };
    let mut builder = GraphBuilder::new(&options).unwrap();
    for edge in edges.split_whitespace() {
        let (ends, weight) =
            edge.split_once(':').map_or((edge, None), |(ends, weight)| (ends, weight.parse().ok()));
        match ends.split_once(['-', '>']) {
            Some((source, target)) => builder.edge(source, target, weight).unwrap(),
            None => drop(builder.node(ends).unwrap()),
        }
    }
    builder.finish().unwrap().0
}

/// A graph's edges and edgeless nodes in the notation of [`build_graph`], sorted.
pub fn format_edges(graph: &Graph) -> String {
    let name = |node| &graph.names()[node];
    let edge = |(source, target, weight)| {
        let (a, b) = (name(source), name(target));
        let ends = if graph.is_directed() {
            format!("{a}>{b}")
        } else {
            format!("{}-{}", a.min(b), a.max(b))
        };
        if graph.is_weighted() { format!("{ends}:{weight}") } else { ends }
    };
    let edgeless = graph.edgeless_nodes().into_iter();
    let parts: BTreeSet<_> =
        graph.edges().map(edge).chain(edgeless.map(|node| name(node).into())).collect();
    Vec::from_iter(parts).join(" ")
}

/// Independent edges, self-loops among them.
pub fn build_random_graph(
    nodes: u32,
    edges: usize,
    directed: bool,
    weighted: bool,
    seed: u64,
) -> Graph {
    let rng = &mut Seed::new(Some(seed)).rng();
    let mut builder = GraphBuilder::new(&EdgeOptions { directed, ..Default::default() }).unwrap();
    (0..nodes).for_each(|node| drop(builder.node(&node.to_string())));
    for _ in 0..edges {
        let weight = weighted.then(|| rng.random_range(0.1..5.0));
        builder
            .add_edge_by_id(rng.random_range(0..nodes), rng.random_range(0..nodes), weight)
            .unwrap();
    }
    builder.finish().unwrap().0
}

/// Calls `read` with a temporary file of this name and content.
pub fn with_file<T>(
    name: &str,
    content: impl AsRef<[u8]>,
    read: impl FnOnce(&std::path::Path) -> T,
) -> T {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(name);
    std::fs::write(&path, content).unwrap();
    read(&path)
}

/// The graph in a file, and the report.
pub fn read_with(
    name: &str,
    content: impl AsRef<[u8]>,
    options: &ReadOptions,
) -> Result<(Graph, String)> {
    let read =
        with_file(name, content, |path| hopvec::read_graph(path, options, &Progress::default()));
    read.map(|(graph, report)| (graph, report.to_string()))
}

/// The graph in a file, as [`format_edges`] writes it, or the error's message.
pub fn read_edges(name: &str, content: impl AsRef<[u8]>) -> String {
    read_with(name, content, &ReadOptions::default())
        .map_or_else(|error| error.to_string(), |(graph, _)| format_edges(&graph))
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in {text:?}");
    }
}

pub fn build_proptest_config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn generate_communities() -> GeneratedGraph {
    let options =
        GenerateOptions { nodes: 300, edges: 2400, communities: 5, mixing: 0.2, seed: Some(1) };
    hopvec::generate(&options, &Progress::default()).unwrap()
}

/// The fraction of the nodes whose nearest vector has their label.
pub fn compute_neighbor_accuracy(embedding: &Embedding, labels: &[u32]) -> f64 {
    let rows: Vec<_> = embedding.vectors().rows().collect();
    let distance =
        |a: usize, b: usize| rows[a].iter().zip(rows[b]).map(|(x, y)| (x - y).powi(2)).sum::<f32>();
    let nearest = |a| {
        (0..rows.len())
            .filter(|&b| b != a)
            .min_by(|&b, &c| distance(a, b).total_cmp(&distance(a, c)))
    };
    (0..rows.len()).filter(|&a| labels[nearest(a).unwrap()] == labels[a]).count() as f64
        / rows.len() as f64
}

pub fn with_features(GeneratedGraph { mut graph, features, .. }: GeneratedGraph) -> Graph {
    let columns = Names::from_range(0, features.column_count());
    graph
        .set_features(&Attributes::new(graph.names().clone(), columns, features).unwrap())
        .unwrap();
    graph
}
