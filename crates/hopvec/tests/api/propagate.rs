//! The walk-free method, beyond the contract that all methods meet.

use hopvec::{Edit, Embedding, Graph, GraphBuilder, NodeId};
use serde_json::json;

use crate::defaults::convert_communities;
use crate::helpers::{
    assert_mentions, build_graph, compute_neighbor_accuracy, generate_communities,
};
use crate::methods::fit_method;
use crate::models::{fit_model, update_model};

fn propagate(graph: &Graph) -> Embedding {
    fit_method(graph, &[&json!({"method": "propagate", "dimensions": 32})]).unwrap().embedding
}

fn compute_cosine(embedding: &Embedding, first: &str, second: &str) -> f32 {
    let dot = |a, b| {
        let [a, b] = [a, b].map(|name| embedding.vector(name).unwrap());
        a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>()
    };
    dot(first, second) / (dot(first, first) * dot(second, second)).sqrt()
}

#[test]
fn the_order_of_the_edges_does_not_change_the_geometry() {
    let graph = generate_communities().graph;
    let mut builder = GraphBuilder::new(&Default::default()).unwrap();
    for (source, target, _) in Vec::from_iter(graph.edges()).into_iter().rev() {
        builder.edge(&graph.names()[target], &graph.names()[source], None).unwrap();
    }
    let embeddings = [propagate(&graph), propagate(&builder.finish().unwrap().0)];
    for name in graph.names().iter() {
        let [expected, actual] =
            embeddings.each_ref().map(|embedding| compute_cosine(embedding, "0", name));
        assert!((actual - expected).abs() < 0.05, "{name}: {actual}, {expected}");
    }
}

#[test]
fn communities_are_recovered_from_weights_arcs_and_two_sides() {
    let labels = generate_communities().labels;
    let is_internal = |a: NodeId, b: NodeId| labels[a as usize] == labels[b as usize];
    // The few internal edges that remain are the heavy ones.
    let weighted = convert_communities(false, |a, b| match is_internal(a, b) {
        true => ((a + b) % 3 == 0).then_some(50.0),
        false => Some(1.0),
    });
    let bipartite = convert_communities(false, |a, b| (a % 7 % 2 != b % 7 % 2).then_some(1.0));
    for graph in [weighted, bipartite, convert_communities(true, |_, _| Some(1.0))] {
        let accuracy = compute_neighbor_accuracy(&propagate(&graph), &labels);
        assert!(accuracy > 0.8, "{graph}: {accuracy}");
    }
}

#[test]
fn any_iteration_count_and_dimension_gives_vectors_of_one_length() {
    let graph = build_graph("a-b b-c c-a c-d d-e e-f f-d x-y");
    for (iterations, dimensions) in [(1, 1), (1, 32), (2, 33), (7, 128), (50, 2), (200, 2048)] {
        let options =
            json!({"method": "propagate", "iterations": iterations, "dimensions": dimensions});
        let result = fit_method(&graph, &[&options]).unwrap();
        assert_mentions(&result.report.to_string(), &[&format!("for {iterations} iteration")]);
        for row in result.embedding.vectors().rows() {
            assert_eq!(row.len(), dimensions);
            assert!(
                (2.5..9.1).contains(&row.iter().map(|value| value * value).sum::<f32>()),
                "{options}"
            );
        }
    }
}

#[test]
fn an_update_moves_only_nearby_nodes_and_embeds_new_subgraphs() {
    let mut graph = generate_communities().graph;
    graph.add_nodes(build_graph("p q").names()).unwrap();
    let before = fit_model(&graph, &json!({"method": "propagate", "dimensions": 64}));
    let after = update_model(
        &before,
        Edit { add: Some(&build_graph("new-0 p-q x-y x-z z-1 z-w w-v")), ..Default::default() },
    );
    let [old, new] = [&before, &after].map(|model| model.embedding());
    assert!(
        (0..300).filter(|&node| old.vectors().row(node) != new.vectors().row(node)).count() < 10
    );
    assert!(compute_cosine(new, "v", "1") < 0.98);
    for (first, second) in [("new", "0"), ("p", "q"), ("x", "y")] {
        assert!(compute_cosine(new, first, second) > 0.9, "{first}");
    }
    assert!(compute_cosine(new, "p", "x") < 0.6);
}

#[test]
fn graphs_that_mix_at_once_get_nonzero_vectors() {
    let format_clique =
        |size| String::from_iter((0..size).flat_map(|a| (0..a).map(move |b| format!("{a}-{b} "))));
    let star = String::from_iter((1..3000).map(|leaf| format!("0-{leaf} ")));
    for edges in [3, 4, 5, 8].map(format_clique).into_iter().chain([star, "0-1 1-2 0-2 2-3".into()])
    {
        let embedding = propagate(&build_graph(&edges));
        assert!(embedding.vectors().rows().all(|row| row.iter().any(|value| value.abs() > 0.1)));
    }
    assert!(compute_cosine(&propagate(&build_graph(&format_clique(3))), "0", "1") < 0.9);
}
