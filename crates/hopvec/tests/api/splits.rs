use std::collections::BTreeSet;

use hopvec::{Graph, Pair, Progress, ReadOptions, Result, Seed, Split, SplitOptions};
use proptest::prelude::*;

use crate::helpers::{
    assert_mentions, build_graph, build_proptest_config, build_random_graph, read_with,
};

fn split_graph(graph: &Graph, options: &SplitOptions) -> Result<Split> {
    Split::new(graph, options, Seed::new(Some(1)), &Progress::default()).map(|(split, _)| split)
}

fn to_unordered_set(pairs: &[Pair]) -> BTreeSet<Pair> {
    pairs.iter().map(|&(a, b)| (a.min(b), a.max(b))).collect()
}

fn collect_edges(graph: &Graph) -> Vec<Pair> {
    graph.edges().map(|edge| (edge.0, edge.1)).collect()
}

proptest! {
    #![proptest_config(build_proptest_config(200))]

    #[test]
    fn sets_are_disjoint_and_no_non_edge_is_an_edge(
        (nodes, edges, seed) in (12..40_u32, 20..150_usize, any::<u64>()),
        (directed, weighted, keep_connected) in any::<(bool, bool, bool)>(),
    ) {
        let graph = build_random_graph(nodes, edges, directed, weighted, seed);
        let Ok(split) = split_graph(&graph, &SplitOptions { test: 0.2, val: 0.1, keep_connected }) else { return Err(TestCaseError::reject("too few pairs")) };
        let Split { train, train_non_edges, val, test } = split;
        let edge_parts = [collect_edges(&train), val.edges, test.edges];
        let non_edge_parts = [train_non_edges, val.non_edges, test.non_edges];
        let parts: Vec<_> = edge_parts.iter().chain(&non_edge_parts).map(|pairs| to_unordered_set(pairs)).collect();
        prop_assert_eq!(parts.iter().flatten().collect::<BTreeSet<_>>().len(), parts.iter().map(BTreeSet::len).sum::<usize>());
        prop_assert_eq!(BTreeSet::from_iter(edge_parts.concat()), BTreeSet::from_iter(collect_edges(&graph)));
        prop_assert!(non_edge_parts.iter().all(|pairs| to_unordered_set(pairs).len() == pairs.len() && pairs.iter().all(|pair| pair.0 != pair.1)));
        prop_assert!(train.edges().all(|(a, b, weight)| graph.arcs().value(graph.arcs().find_entry(a, b).unwrap()) == weight));
        prop_assert!(!keep_connected || hopvec::components(&train) == hopvec::components(&graph));
    }
}

#[test]
fn a_complete_graph_has_no_non_edges() {
    let complete = build_graph(
        &(0..12).flat_map(|a| (0..a).map(move |b| format!("{a}-{b} "))).collect::<String>(),
    );
    assert_mentions(
        &split_graph(&complete, &SplitOptions::default()).unwrap_err().to_string(),
        &["no non-edges"],
    );
    assert_mentions(
        &split_graph(&build_graph("a-b c"), &SplitOptions::default()).unwrap_err().to_string(),
        &["cannot be held out"],
    );
}

#[test]
fn bipartite_non_edges_have_one_node_of_each_type() {
    for size in [7, 40] {
        let content: String = (0..30)
            .map(|index| format!("{} {}\n", index % size, index * index / 3 % size))
            .collect();
        let graph =
            read_with("g.txt", content, &ReadOptions { bipartite: true, ..Default::default() })
                .unwrap()
                .0;
        let types = graph.node_types().unwrap();
        let split = split_graph(&graph, &SplitOptions::default()).unwrap();
        let mut non_edges = split.train_non_edges.iter().chain(&split.test.non_edges);
        assert!(non_edges.all(|&(a, b)| types.type_of(a) != types.type_of(b)));
    }
}
