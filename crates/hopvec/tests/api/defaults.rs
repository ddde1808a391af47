//! Inputs on which a method's default settings must still give a useful result.

use hopvec::{
    Attributes, EdgeOptions, Embedding, GcnOptions, Graph, GraphBuilder, Matrix, Names,
    NodeOptions, Progress, Seed, Sequences, SimilarOptions,
};
use rand::RngExt;
use serde_json::{Value, json};

use crate::attributes::read_labels;
use crate::features::build_attributes;
use crate::helpers::{
    assert_mentions, build_graph, compute_neighbor_accuracy, generate_communities,
};
use crate::methods::fit_method;
use crate::models::list_method_options;

/// Rebuilds the graph of communities with the arcs and weights that `convert` returns.
pub fn convert_communities(directed: bool, convert: impl Fn(u32, u32) -> Option<f64>) -> Graph {
    let original = generate_communities().graph;
    let mut builder = GraphBuilder::new(&EdgeOptions { directed, ..Default::default() }).unwrap();
    builder.set_names(Names::clone(original.names()));
    for (source, target, _) in original.edges() {
        convert(source, target)
            .inspect(|&weight| builder.add_edge_by_id(source, target, Some(weight)).unwrap());
    }
    builder.finish().unwrap().0
}

fn sample_uniform(row: u32, column: u32) -> f64 {
    Seed::new(Some(row.into())).child(column.into()).rng().random_range(-1.0..1.0)
}

fn with_dense_features(width: u32, value: impl Fn(u32, u32) -> f64 + Sync) -> Graph {
    let mut graph = generate_communities().graph;
    let row = |node| Vec::from_iter((0..width).map(|column| (column, value(node, column))));
    graph.set_features(&build_attributes(&graph, width as usize, row)).unwrap();
    graph
}

#[track_caller]
fn assert_recovers_communities(graph: &Graph, methods: &[Value], report: &str) {
    for method in methods {
        let result = fit_method(graph, &[method]).unwrap();
        let accuracy = compute_neighbor_accuracy(&result.embedding, &generate_communities().labels);
        assert!(accuracy > 0.8, "{method}: {accuracy}");
        assert_mentions(&result.report.to_string(), &[report]);
    }
}

#[test]
fn direction_is_ignored_only_where_walks_end_early() {
    let acyclic = convert_communities(true, |source, target| {
        (source % 7 < 3 || target % 7 < 3).then_some(1.0)
    });
    let methods = [
        json!({"method": "deepwalk", "walk_length": 30}),
        json!({"method": "line", "samples": 400_000}),
    ];
    assert_recovers_communities(&acyclic, &methods, "ignored the direction");
    let report = fit_method(&build_graph("a>b b>c c>a"), &[&methods[0]]).unwrap().report;
    assert!(!report.to_string().contains("direction"));
}

#[test]
fn sdne_compresses_heavy_tailed_weights() {
    let graph = convert_communities(false, |source, target| {
        Some(if sample_uniform(source, target) > 0.96 { 10_000.0 } else { 1.0 })
    });
    let sdne = json!({"method": "sdne", "hidden": [128], "epochs": 30, "batch_size": 64});
    assert_recovers_communities(&graph, &[sdne], "heavy-tailed");
}

#[test]
fn a_row_of_outliers_does_not_flatten_the_features() {
    let labels = generate_communities().labels;
    let graph = with_dense_features(10, |node, column| match node {
        7 => 999_999.0,
        _ => 2.0 * f64::from(column % 5 == labels[node as usize]) + sample_uniform(node, column),
    });
    let methods = [json!({"method": "gae", "epochs": 60}), json!({"method": "mhrwae"})];
    assert_recovers_communities(&graph, &methods, "clipped 10 extreme");
}

#[test]
fn noise_features_do_not_replace_the_structure() {
    for width in [2, 12] {
        let methods = [json!({"method": "vgae"}), json!({"method": "mhrwae", "epochs": 600})];
        assert_recovers_communities(
            &with_dense_features(width, sample_uniform),
            &methods,
            "added one-hot",
        );
    }
}

fn format_labels(format_cell: impl Fn(usize) -> String) -> Attributes {
    let rows = (0..300).map(|node| format!("{node},{}\n", format_cell(node)));
    read_labels("l.csv", &format!("node,label\n{}", String::from_iter(rows))).unwrap()
}

#[test]
fn gcn_adds_node_ids_to_noise_and_reports_its_split_and_baseline() {
    let communities = generate_communities().labels;
    let labels = format_labels(|node| communities[node].to_string());
    let options = GcnOptions { seed: Some(1), ..Default::default() };
    let result = hopvec::gcn(
        &with_dense_features(2, sample_uniform),
        &labels,
        None,
        &options,
        &Progress::default(),
    )
    .unwrap()
    .0;
    let scores = result.scores.unwrap();
    assert!(scores.accuracy > 0.85 && scores.baseline_micro_f1.unwrap() < 0.3, "{scores:?}");
    let split = result.predictions.split.unwrap();
    assert_eq!([split.train.len(), split.val.len(), split.test.len()], [210, 30, 60]);
}

#[test]
fn thresholded_f1_does_not_know_the_label_count_and_macro_f1_skips_absent_labels() {
    let embedding =
        Embedding::new(Names::from_range(0, 300), Matrix::new(1, vec![1.0; 300])).unwrap();
    let evaluate = |labels: &Attributes, split: Option<&Attributes>| {
        hopvec::evaluate_nodes(
            &embedding,
            labels,
            split,
            &NodeOptions::default(),
            &Progress::default(),
        )
        .unwrap()
        .0
        .remove(0)
    };
    let split = format_labels(|node| if node < 200 { "train" } else { "test" }.into());
    // The vectors say nothing, so only the true count reveals the second label.
    let scores = evaluate(
        &format_labels(|node| if node % 4 == 0 { "\"['a', 'b']\"" } else { "['a']" }.into()),
        Some(&split),
    );
    assert_eq!(scores.micro_f1.mean, 1.0);
    assert!((scores.thresholded_micro_f1.unwrap().mean - 200.0 / 225.0).abs() < 1e-9);
    let scores = evaluate(
        &format_labels(|node| if node < 3 { "rare" } else { "common" }.into()),
        Some(&split),
    );
    assert_eq!((scores.macro_f1.mean, scores.thresholded_micro_f1), (1.0, None));
}

#[test]
fn a_node_without_information_has_a_zero_vector_and_no_neighbors() {
    let (graph, progress) =
        (build_graph("a-b b-c c-a c-d isolated loop-loop"), Progress::default());
    let [a, isolated, self_loop] =
        ["a", "isolated", "loop"].map(|name| graph.names().id(name).unwrap());
    for method in list_method_options() {
        let embedding = fit_method(&graph, &[&method]).unwrap().embedding;
        assert!(
            [isolated, self_loop].iter().all(|&node| embedding.vectors().row(node) == [0.0; 16]),
            "{method}"
        );
        let rankings =
            hopvec::similar(&embedding, &[isolated, a], &SimilarOptions::default(), &progress)
                .unwrap()
                .0;
        assert_eq!([rankings[0].nodes.len(), rankings[1].nodes.len()], [0, 3], "{method}");
    }
    let mut sequences = Sequences::default();
    [&[0, 1][..], &[2]].into_iter().for_each(|sequence| sequences.push(sequence));
    let embedding = hopvec::embed_sequences(
        Names::from_range(0, 3),
        &sequences,
        &Default::default(),
        &progress,
    )
    .unwrap();
    assert!(embedding.vectors().rows().map(|row| row[0] == 0.0).eq([false, false, true]));
}
