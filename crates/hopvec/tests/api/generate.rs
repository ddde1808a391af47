use hopvec::{GenerateOptions, GeneratedGraph, Progress};

fn generate_graph(nodes: usize, edges: usize, seed: u64) -> hopvec::Result<GeneratedGraph> {
    let options = GenerateOptions { nodes, edges, seed: Some(seed), ..Default::default() };
    hopvec::generate(&options, &Progress::default())
}

#[test]
fn the_counts_are_exact_up_to_a_complete_graph() {
    for (nodes, edges) in [(1, 0), (2, 1), (30, 5), (30, 435), (2000, 9000)] {
        let graph = generate_graph(nodes, edges, 1).unwrap().graph;
        assert_eq!(
            (graph.node_count(), graph.edge_count(), graph.self_loop_count()),
            (nodes, edges, 0)
        );
    }
    assert!(generate_graph(30, 436, 1).unwrap_err().to_string().contains("at most 435"));
}

#[test]
fn the_graph_has_hubs_communities_and_correlated_features() {
    let GeneratedGraph { graph, labels, features } = generate_graph(5000, 25_000, 1).unwrap();
    assert!(graph.nodes().map(|node| graph.neighbors(node).len()).max().unwrap() > 150);
    assert!(graph.isolated_nodes().is_empty());
    let intra_community_count =
        graph.edges().filter(|&(a, b, _)| labels[a as usize] == labels[b as usize]).count();
    assert!(
        (0.68..0.76).contains(&(intra_community_count as f64 / 25_000.0)),
        "{intra_community_count}"
    );
    let community_features =
        features.entries().filter(|&(node, feature, _)| feature / 20 == labels[node as usize]);
    assert!(
        (0.71..0.75).contains(&(community_features.map(|entry| entry.2).sum::<f64>() / 60_000.0))
    );
}

#[test]
fn the_seed_determines_the_graph() {
    let graph = |seed| generate_graph(100, 300, seed).unwrap().graph;
    assert!(graph(1) == graph(1) && graph(1) != graph(2));
}
