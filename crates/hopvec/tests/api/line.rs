use hopvec::Progress;
use hopvec_graph::densify;
use serde_json::json;

use crate::helpers::{assert_mentions, build_graph, build_random_graph, format_edges};
use crate::methods::fit_method;

fn format_densified(edges: &str, neighbor_count: usize) -> String {
    format_edges(&densify(&build_graph(edges), neighbor_count, &Progress::default()).unwrap())
}

#[test]
fn densifying_adds_the_heaviest_two_hop_neighbours() {
    assert_eq!(format_densified("a-b b-c", 5), "a-b:1 a-c:0.5 b-c:1");
    assert_eq!(
        format_densified("a>b:2 b>c:1 b>d:3 b>e:4", 2),
        "a>b:2 a>d:0.75 a>e:1 b>c:1 b>d:3 b>e:4"
    );
    assert_eq!(format_densified("a-b b-c c-a", 5), "a-b:1 a-c:1 b-c:1");
}

#[test]
fn densified_weights_are_the_sum_over_all_paths() {
    let graph = build_random_graph(40, 70, false, true, 3);
    let arcs = graph.arcs();
    let dense = densify(&graph, 4, &Progress::default()).unwrap();
    let weight = |a, b| arcs.find_entry(a, b).map_or(0.0, |index| arcs.value(index));
    assert!(dense.edge_count() > graph.edge_count() + 20);
    for (a, b, actual) in dense.edges().filter(|edge| weight(edge.0, edge.1) == 0.0) {
        let paths = arcs
            .row(a)
            .map(|(k, w)| w * weight(k, b) / arcs.row(k).map(|(_, weight)| weight).sum::<f64>());
        assert!((actual - paths.sum::<f64>()).abs() < 1e-12);
    }
}

#[test]
fn densifying_a_star_makes_no_new_hub() {
    let star: String = (0..5000).map(|leaf| format!("hub-{leaf} ")).collect();
    let dense = densify(&build_graph(&star), 3, &Progress::default()).unwrap();
    assert!(dense.nodes().skip(1).all(|leaf| (4..20).contains(&dense.neighbors(leaf).len())));
}

fn fit_and_compute_cosines(
    edges: &str,
    options: serde_json::Value,
    pairs: [(&str, &str); 2],
) -> [f32; 2] {
    let line = json!({"method": "line", "densify": 0, "samples": 200_000});
    let embedding = fit_method(&build_graph(edges), &[&line, &options]).unwrap().embedding;
    let vector = |name| embedding.vector(name).unwrap();
    let dot = |a, b| vector(a).iter().zip(vector(b)).map(|(a, b)| a * b).sum::<f32>();
    pairs.map(|(a, b)| dot(a, b) / (dot(a, a) * dot(b, b)).sqrt())
}

#[test]
fn first_order_preserves_edges_and_second_order_shared_neighbours() {
    let squares: String =
        (0..8).map(|i| format!("a{i}-x{i} a{i}-y{i} b{i}-x{i} b{i}-y{i} ")).collect();
    let [adjacent, unrelated] =
        fit_and_compute_cosines(&squares, json!({"order": "first"}), [("a0", "x0"), ("a0", "x1")]);
    assert!(adjacent > unrelated + 0.3, "{adjacent}, {unrelated}");
    let [equivalent, adjacent] =
        fit_and_compute_cosines(&squares, json!({"order": "second"}), [("a0", "b0"), ("a0", "x0")]);
    assert!(equivalent > 0.9 && equivalent > adjacent + 0.3, "{equivalent}, {adjacent}");
}

#[test]
fn edges_are_sampled_by_weight() {
    let ring: String =
        (0..20).map(|i| format!("{i}-{}:{} ", (i + 1) % 20, [50, 1][i % 2])).collect();
    let [heavy, light] =
        fit_and_compute_cosines(&ring, json!({"order": "first"}), [("0", "1"), ("1", "2")]);
    assert!(heavy > light + 0.2, "{heavy}, {light}");
}

#[test]
fn a_directed_graph_uses_only_second_order_and_distinguishes_sinks() {
    let fans: String = (0..8).map(|i| format!("a{i}>x{i} a{i}>y{i} ")).collect();
    let [equivalent, unrelated] =
        fit_and_compute_cosines(&fans, json!({}), [("x0", "y0"), ("x0", "y1")]);
    assert!(equivalent > 0.9 && equivalent > unrelated + 0.2, "{equivalent}, {unrelated}");
    for order in ["first", "both"] {
        let error = fit_method(&build_graph(&fans), &[&json!({"method": "line", "order": order})])
            .unwrap_err();
        assert_mentions(&error.to_string(), &["--order", "--undirected"]);
    }
}
