use hopvec::{
    Attributes, EdgeOptions, Edit, Graph, GraphBuilder, Names, Progress, Query, RestartOptions,
    SparseMatrix, with_workers,
};
use rayon::prelude::*;

use crate::helpers::{assert_mentions, build_graph, build_random_graph, format_edges};

#[test]
fn restart_scores_match_hand_computed_values() {
    let cases: [(&str, &[f64], &[f64]); 4] = [
        ("a>b b>c", &[1.0], &[4.0 / 7.0, 2.0 / 7.0, 1.0 / 7.0]),
        ("a-b:3 a-c:1", &[1.0], &[8.0 / 12.0, 3.0 / 12.0, 1.0 / 12.0]),
        ("a>b", &[0.0, 1.0], &[0.0, 1.0]),
        ("a-b", &[3.0, 1.0], &[7.0 / 12.0, 5.0 / 12.0]),
    ];
    for (edges, start, expected) in cases {
        let query = Query::new((0..).zip(start.iter().copied())).unwrap();
        let options = RestartOptions { restart: 0.5, ..Default::default() };
        let scores =
            hopvec::rwr(&build_graph(edges), &query, &options, &Progress::default()).unwrap();
        assert!(
            scores.iter().zip(expected).map(|(a, b)| (a - b).abs()).sum::<f64>() <= 1e-8,
            "{edges}: {scores:?}"
        );
    }
}

#[test]
fn scores_do_not_depend_on_the_worker_count() {
    let graph = build_random_graph(30_000, 150_000, false, true, 1);
    let run_pagerank = |workers| {
        with_workers(Some(workers), || {
            hopvec::pagerank(&graph, &Default::default(), &Progress::default())
        })
    };
    assert!(run_pagerank(1).unwrap() == run_pagerank(5).unwrap());
}

/// A search from each of these components would take minutes.
#[test]
fn a_chain_of_small_cycles_needs_few_searches() {
    let chain: String = (0..100_000)
        .map(|index| format!("{0}>{1} {1}>{0} {1}>{2} ", 2 * index, 2 * index + 1, 2 * index + 2))
        .collect();
    assert_eq!(
        hopvec::diameter(&build_graph(&chain), &Default::default(), &Progress::default())
            .unwrap()
            .length,
        200_000.0
    );
}

#[test]
fn a_path_of_ten_million_nodes_needs_no_recursion_and_few_searches() {
    let node_count = 10_000_000;
    let names = Names::from_range(0, node_count as usize);
    for directed in [false, true] {
        let mut builder =
            GraphBuilder::new(&EdgeOptions { directed, ..Default::default() }).unwrap();
        builder.set_names(names.clone());
        (1..node_count).for_each(|node| builder.add_edge_by_id(node - 1, node, None).unwrap());
        let path = builder.finish().unwrap().0;
        assert_eq!(hopvec::components(&path).sizes, [node_count]);
        assert_eq!(
            hopvec::strong_components(&path).count(),
            if directed { node_count as usize } else { 1 }
        );
        let diameter = hopvec::diameter(&path, &Default::default(), &Progress::default()).unwrap();
        assert_eq!(
            (diameter.length, diameter.source.abs_diff(diameter.target)),
            (f64::from(node_count - 1), node_count - 1)
        );
    }
}

#[test]
fn concurrent_calls_to_incoming_do_not_deadlock() {
    let graph = build_random_graph(2000, 200_000, true, false, 1);
    for _ in 0..30 {
        let uncached = graph.clone();
        let count_arcs = || {
            Ok(uncached
                .nodes()
                .into_par_iter()
                .map(|node| uncached.incoming().row_range(node).len())
                .sum())
        };
        assert_eq!(hopvec::with_workers::<usize>(Some(8), count_arcs).unwrap(), graph.edge_count());
    }
}

fn build_bipartite_graph(type_names: [&str; 2], edges: &[(&str, &str)], nodes: &[&str]) -> Graph {
    let mut builder = GraphBuilder::new(&EdgeOptions::default()).unwrap();
    builder.set_node_types(type_names.map(String::from));
    edges.iter().for_each(|(source, target)| builder.edge(source, target, None).unwrap());
    nodes.iter().for_each(|name| _ = builder.node(name).unwrap());
    builder.finish().unwrap().0
}

fn get_type_names(graph: &Graph) -> Vec<&str> {
    let types = graph.node_types().expect("the graph has node types");
    graph.nodes().map(|node| types.names()[usize::from(types.type_of(node))].as_str()).collect()
}

#[test]
fn node_types_survive_subgraphs_permutation_added_nodes_and_edits() {
    let mut graph = build_bipartite_graph(["user", "item"], &[("1", "1"), ("2", "1")], &[]);
    assert_eq!(get_type_names(&graph), ["user", "item", "user"]);
    assert_eq!(get_type_names(&graph.subgraph(&[1, 2])), ["item", "user"]);
    assert_eq!(get_type_names(&graph.permute_nodes(&[2, 0, 1])), ["user", "user", "item"]);

    graph.add_nodes(&Names::from_unique(["item:2", "user:1", "user:3"]).unwrap()).unwrap();
    assert_eq!(get_type_names(&graph), ["user", "item", "user", "item", "user"]);

    let edit = Edit {
        add: Some(&build_bipartite_graph(["source", "target"], &[("4", "3")], &["item:4"])),
        remove: Some(&build_bipartite_graph(["item", "user"], &[("1", "2")], &[])),
        remove_nodes: Some(&Names::from_unique(["user:1"]).unwrap()),
        features: None,
    };
    let edited = graph.apply_edit(&edit).unwrap().0.graph;
    assert_eq!(format_edges(&edited), "item:1 item:2 item:3-user:4 item:4 user:2 user:3");
    assert_eq!(get_type_names(&edited), ["item", "user", "item", "user", "user", "item", "item"]);
}

#[test]
fn an_edit_rejects_a_new_node_without_a_type_prefix() {
    let graph = build_bipartite_graph(["user", "item"], &[("1", "1")], &[]);
    let added = build_bipartite_graph(["user", "item"], &[("2", "1")], &["x"]);
    let error = graph.apply_edit(&Edit { add: Some(&added), ..Default::default() }).unwrap_err();
    assert_mentions(&error.to_string(), &["no type prefix", r#""user:x" or "item:x""#]);
}

#[test]
fn a_graph_with_placeholder_names_can_be_permuted() {
    let arcs = build_graph("a>b b>c").arcs().clone();
    let graph = Graph::from_parts(Names::placeholders(3).into(), arcs, true, None, None).unwrap();
    assert!(graph.permute_nodes(&[2, 0, 1]).non_loop_edges().eq([(1, 2), (2, 0)]));
}

#[test]
fn graph_equality_compares_node_types_and_features() {
    let typed = build_bipartite_graph(["user", "item"], &[("1", "1")], &[]);
    let untyped =
        Graph::from_parts(typed.names().clone(), typed.arcs().clone(), false, None, None).unwrap();
    assert_eq!(typed, typed.clone());
    assert_ne!(typed, untyped);

    let with_features = |value: f64| {
        let values = SparseMatrix::from_rows(2, 1, true, |_| [(0, value)]);
        let features = Attributes::new(typed.names().clone(), Names::from_range(0, 1), values);
        let mut graph = typed.clone();
        graph.set_features(&features.unwrap()).unwrap();
        graph
    };
    assert_eq!(with_features(2.0), with_features(2.0));
    assert_ne!(with_features(2.0), with_features(3.0));
    assert_ne!(with_features(2.0), typed);
}
