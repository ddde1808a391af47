use std::collections::HashMap;

use hopvec::{Bias, Graph, NodeId, Seed, Sequences, WalkOptions, Walker};

use crate::helpers::{build_graph, build_random_graph};

fn generate_walks(graph: &Graph, num_walks: usize, walk_length: usize, bias: &Bias) -> Sequences {
    let options = WalkOptions { num_walks, walk_length };
    let walker = Walker::new(graph, &options, bias, Seed::new(Some(1))).unwrap();
    walker.walks(0..walker.walk_count())
}

fn build_bias(p: f64, q: f64) -> Bias {
    Bias { p, q, plus: false }
}

/// Returns the relative frequency of each node in `next` after the subsequence `prefix`.
fn compute_transition_frequencies(
    graph: &Graph,
    walks: &Sequences,
    prefix: &[&str],
    next: &[&str],
) -> Vec<f64> {
    let id = |name: &&str| graph.names().id(name).unwrap();
    let prefix: Vec<_> = prefix.iter().map(id).collect();
    let steps = walks.iter().flat_map(|walk| walk.windows(prefix.len() + 1));
    let successors: Vec<_> =
        steps.filter(|step| step.starts_with(&prefix)).map(|step| step[prefix.len()]).collect();
    next.iter()
        .map(|name| {
            successors.iter().filter(|&&node| node == id(name)).count() as f64
                / successors.len() as f64
        })
        .collect()
}

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64]) {
    assert!(
        actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.01),
        "{actual:?} != {expected:?}"
    );
}

#[test]
fn node2vec_transitions_match_hand_computed_probabilities() {
    let graph = build_graph("t-v t-a v-a v-b");
    let frequencies = compute_transition_frequencies(
        &graph,
        &generate_walks(&graph, 2000, 50, &build_bias(0.25, 2.0)),
        &["t", "v"],
        &["t", "a", "b"],
    );
    assert_close(&frequencies, &[8.0 / 11.0, 2.0 / 11.0, 1.0 / 11.0]);
}

#[test]
fn transitions_are_proportional_to_weights() {
    let graph = build_graph("a-b:3 a-c:1");
    let frequencies = compute_transition_frequencies(
        &graph,
        &generate_walks(&graph, 1000, 40, &Bias::default()),
        &["a"],
        &["b", "c"],
    );
    assert_close(&frequencies, &[0.75, 0.25]);
}

/// The unnormalized transition weight of `t -> v -> x`, as defined in the papers.
fn compute_exact_weight(graph: &Graph, bias: &Bias, [t, v, x]: [NodeId; 3]) -> f64 {
    let arcs = graph.arcs();
    let weight = |a, b| arcs.find_entry(a, b).map_or(0.0, |arc| arcs.value(arc));
    let mean = |a| arcs.row(a).map(|arc| arc.1).sum::<f64>() / arcs.row(a).len().max(1) as f64;
    let factor = match weight(x, t) {
        _ if x == t => 1.0 / bias.p,
        triangle_weight if triangle_weight > 0.0 && (!bias.plus || triangle_weight >= mean(x)) => {
            1.0
        }
        _ if !bias.plus => 1.0 / bias.q,
        _ if weight(v, x) < mean(v) => 1f64.min(1.0 / bias.q),
        0.0 => 1.0 / bias.q,
        triangle_weight => 1.0 / bias.q + (1.0 - 1.0 / bias.q) * triangle_weight / mean(x),
    };
    weight(v, x) * factor
}

#[test]
fn transition_frequencies_match_the_definition() {
    assert_exact_frequencies(|walker| walker.walks(0..walker.walk_count()));
}

/// Checks the transition frequencies of `generate`, which returns all walks of a walker.
pub fn assert_exact_frequencies(generate: impl Fn(&Walker) -> Sequences) {
    let parameters = [
        (1.0, 1.0),
        (0.25, 0.25),
        (4.0, 1.0),
        (0.1, 3.0),
        (1000.0, 1000.0),
        (1000.0, 0.001),
        (0.001, 0.02),
    ];
    let graph_configs = [
        (false, false, false),
        (true, false, false),
        (false, true, false),
        (true, true, false),
        (false, true, true),
        (true, true, true),
    ];
    for (seed, (directed, weighted, plus)) in (0..).zip(graph_configs) {
        let graph =
            build_random_graph(10, if directed { 40 } else { 24 }, directed, weighted, seed);
        for (p, q) in parameters {
            let bias = Bias { p, q, plus };
            let mut counts: HashMap<[NodeId; 2], [f64; 10]> = HashMap::new();
            let options = WalkOptions { num_walks: 4000, walk_length: 5 };
            let walks =
                generate(&Walker::new(&graph, &options, &bias, Seed::new(Some(1))).unwrap());
            for step in walks.iter().flat_map(|walk| walk.windows(3)) {
                counts.entry([step[0], step[1]]).or_default()[step[2] as usize] += 1.0;
            }
            assert!(counts.len() > 20);
            for ([t, v], counts) in counts {
                let weights: Vec<_> =
                    graph.nodes().map(|x| compute_exact_weight(&graph, &bias, [t, v, x])).collect();
                let (total, steps) = (weights.iter().sum::<f64>(), counts.iter().sum::<f64>());
                for (count, probability) in
                    counts.iter().zip(weights.iter().map(|weight| weight / total))
                {
                    let tolerance = if probability == 0.0 {
                        0.0
                    } else {
                        5.0 * (steps * probability * (1.0 - probability)).sqrt() + 2.0
                    };
                    assert!(
                        (count - steps * probability).abs() <= tolerance,
                        "{bias:?} on graph {seed} after {t} -> {v}: {counts:?}, {weights:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn walks_end_at_nodes_with_out_degree_zero() {
    for bias in [Bias::default(), build_bias(0.5, 2.0)] {
        let mut walks: Vec<_> = generate_walks(&build_graph("a>b b>c d"), 1, 80, &bias)
            .iter()
            .map(<[_]>::to_vec)
            .collect();
        walks.sort();
        assert_eq!(walks, [vec![0, 1, 2], vec![1, 2], vec![2], vec![3]]);
    }
}

#[test]
fn walks_have_the_requested_length() {
    for length in [1, 2, 3, 81] {
        let walks = generate_walks(&build_graph("a-b b-c"), 3, length, &build_bias(2.0, 0.5));
        assert_eq!(walks.iter().map(<[_]>::len).collect::<Vec<_>>(), [length; 9]);
    }
}

/// Plain rejection sampling would need up to a million trials for one of these steps.
#[test]
fn a_large_star_is_walked_exactly_with_extreme_biases() {
    let leaf_count = 100_000;
    let star = build_graph(&(0..leaf_count).map(|leaf| format!("hub-{leaf} ")).collect::<String>());
    for (p, q) in
        [0.001, 1.0, 1000.0].into_iter().flat_map(|p| [0.001, 1.0, 1000.0].map(|q| (p, q)))
    {
        let walks = generate_walks(&star, 1, 5, &build_bias(p, q));
        let through_hub: Vec<_> =
            walks.iter().flat_map(|walk| walk.windows(3)).filter(|step| step[1] == 0).collect();
        let returns = through_hub.iter().filter(|step| step[0] == step[2]).count();
        assert_close(
            &[returns as f64 / through_hub.len() as f64],
            &[1.0 / (1.0 + f64::from(leaf_count - 1) * p / q)],
        );
    }
}

#[test]
fn walks_are_invariant_to_weight_scale() {
    let build_scaled_graph = |scale: f64| {
        let edges = [("a-b", 1.0), ("a-c", 2.0), ("a-d", 3.0), ("b-c", 0.7), ("c-d", 5.0)];
        build_graph(&edges.map(|(edge, weight)| format!("{edge}:{:e} ", weight * scale)).concat())
    };
    for bias in [Bias::default(), Bias { p: 0.3, q: 2.0, plus: true }] {
        let expected = generate_walks(&build_scaled_graph(1.0), 50, 40, &bias);
        for scale in [1e-30, 1e30, 1e-300, 1e300] {
            assert_eq!(
                generate_walks(&build_scaled_graph(scale), 50, 40, &bias),
                expected,
                "{scale}"
            );
        }
    }
}

#[test]
fn a_walk_does_not_depend_on_its_batch() {
    let graph = build_random_graph(50, 200, true, true, 1);
    let walker =
        Walker::new(&graph, &WalkOptions::default(), &build_bias(0.5, 40.0), Seed::new(Some(2)))
            .unwrap();
    let all_walks = walker.walks(0..200);
    for index in [0, 63, 64, 199] {
        assert_eq!(walker.walks(index..index + 1).get(0), all_walks.get(index as usize));
    }
}
