//! `auto`, smoothing, `compare`, and the option conflicts of the downstream tasks.

use hopvec::{
    Attributes, CompareOptions, Context, Embedding, Error, GenerateOptions, Graph, Method, Names,
    NodeOptions, PlotOptions, Progress, Result,
};
use serde_json::{from_value, json};

use crate::features::build_attributes;
use crate::helpers::{
    assert_mentions, build_graph, build_random_graph, generate_communities, with_features,
};
use crate::methods::fit_method;

/// Generates a graph with a weak community structure. Returns it without features, with features,
/// and its labels.
fn generate_weak_communities() -> (Graph, Graph, Attributes) {
    let options =
        GenerateOptions { nodes: 900, edges: 4000, communities: 6, mixing: 0.45, seed: Some(1) };
    let generated = hopvec::generate(&options, &Progress::default()).unwrap();
    let labels =
        build_attributes(&generated.graph, 6, |node| vec![(generated.labels[node as usize], 1.0)]);
    (generated.graph.clone(), with_features(generated), labels)
}

/// Builds two disjoint cliques of 8 nodes, and labels each node with its clique.
fn build_labeled_cliques() -> (Graph, Attributes) {
    let format_clique =
        |name| (0..8).flat_map(move |a| (0..a).map(move |b| format!("{name}{a}-{name}{b} ")));
    let graph = build_graph(&format_clique("x").chain(format_clique("y")).collect::<String>());
    let labels = build_attributes(&graph, 2, |node| vec![(node / 8, 1.0)]);
    (graph, labels)
}

fn compute_micro_f1(embedding: &Embedding, labels: &Attributes) -> f64 {
    let options = NodeOptions { repeats: 3, seed: Some(1), ..Default::default() };
    let (results, _) =
        hopvec::evaluate_nodes(embedding, labels, None, &options, &Progress::default()).unwrap();
    results[0].micro_f1.mean
}

/// Returns the Micro-F1 and the report of `auto`.
fn evaluate_auto(graph: &Graph, labels: &Attributes) -> (f64, String) {
    let options = json!({"method": "auto", "dimensions": 48});
    let fitted = fit_method(graph, &[&options]).unwrap();
    (compute_micro_f1(&fitted.embedding, labels), fitted.report.to_string())
}

#[test]
fn auto_gains_from_homophilous_features_and_tolerates_shuffled_features() {
    let (mut graph, attributed_graph, labels) = generate_weak_communities();
    let (baseline_f1, _) = evaluate_auto(&graph, &labels);
    let (homophilous_f1, report) = evaluate_auto(&attributed_graph, &labels);
    assert!(homophilous_f1 > baseline_f1 + 0.05, "{homophilous_f1}, {baseline_f1}");
    assert_mentions(&report, &["iterations", "features propagated"]);

    let features = attributed_graph.features().unwrap().values();
    let get_shuffled_row = |node| features.row((node * 7 + 3) % 900).collect();
    graph
        .set_features(&build_attributes(&graph, features.column_count(), get_shuffled_row))
        .unwrap();
    let (shuffled_f1, report) = evaluate_auto(&graph, &labels);
    assert!(shuffled_f1 > baseline_f1 - 0.02, "{shuffled_f1}, {baseline_f1}");
    assert_mentions(&report, &["without propagation"]);
}

#[test]
fn auto_preserves_features_that_are_independent_of_the_edges() {
    let mut graph = build_random_graph(600, 3000, true, true, 1);
    let features =
        build_attributes(&graph, 300, |node| vec![(node % 3, 1.0), (3 + node * 31 % 297, 1.0)]);
    graph.set_features(&features).unwrap();
    let labels = build_attributes(&graph, 3, |node| vec![(node % 3, 1.0)]);
    let (micro_f1, report) = evaluate_auto(&graph, &labels);
    assert!(micro_f1 > 0.9, "{micro_f1}");
    assert_mentions(&report, &["ignoring direction"]);
}

#[test]
fn smoothing_improves_noisy_vectors_and_equalizes_their_norms() {
    let (graph, _, labels) = generate_weak_communities();
    let [smoothed, unsmoothed] = [true, false].map(|smooth| {
        let options =
            json!({"method": "deepwalk", "num_walks": 3, "dimensions": 48, "smooth": smooth});
        fit_method(&graph, &[&options]).unwrap().embedding
    });
    assert!(compute_micro_f1(&smoothed, &labels) > compute_micro_f1(&unsmoothed, &labels));
    let squared_norms: Vec<f32> =
        smoothed.vectors().rows().map(|row| row.iter().map(|x| x * x).sum()).collect();
    for squared_norm in &squared_norms {
        assert!((squared_norm - squared_norms[0]).abs() < 1e-3);
        assert!((2.55..9.01).contains(squared_norm));
    }
}

/// Returns the name and the mean of the first metric for each row.
fn compare_methods(
    graph: &Graph,
    labels: Option<&Attributes>,
    methods: &[&str],
) -> Result<Vec<(&'static str, f64)>> {
    let methods = methods.iter().map(|&name| name.into()).collect();
    let options = CompareOptions { methods, seed: Some(1), ..Default::default() };
    let (comparison, _) = hopvec::compare(graph, labels, &options, &Progress::default())?;
    Ok(comparison.contestants.iter().map(|row| (row.name, row.scores.unwrap()[0].mean)).collect())
}

#[test]
fn compare_matches_evaluate_nodes_and_evaluate_links() {
    let graph = with_features(generate_communities());
    let labels = build_attributes(&graph, 3, |node| vec![(node % 3, 1.0)]);
    let method: Method = from_value(json!({"method": "gae", "seed": 1})).unwrap();
    let progress = Progress::default();

    let rows = compare_methods(&graph, Some(&labels), &["GAE", "gcn"]).unwrap();
    assert!(rows.len() == 5 && rows.is_sorted_by(|a, b| a.1 >= b.1));
    let embedding = method.fit(&graph, &progress).unwrap().embedding;
    assert!(rows.contains(&("gae", compute_micro_f1(&embedding, &labels))));

    let (expected, _) =
        hopvec::evaluate_links(&graph, &method, Some(1), &Default::default(), &progress).unwrap();
    let rows = compare_methods(&graph, None, &["gae"]).unwrap();
    assert!(rows.contains(&("gae", expected.scores.auc.mean)));
    for baseline in expected.baselines {
        assert!(rows.contains(&(baseline.name, baseline.scores.auc.mean)), "{}", baseline.name);
    }
}

#[test]
fn neighbor_vote_baseline_is_exact_on_cliques() {
    let (graph, labels) = build_labeled_cliques();
    let rows = compare_methods(&graph, Some(&labels), &["line"]).unwrap();
    assert!(rows.contains(&("neighbours' vote", 1.0)));
}

#[test]
fn compare_rejects_unknown_methods_and_supervised_methods_without_labels() {
    let (graph, _) = build_labeled_cliques();
    let get_error = |name| compare_methods(&graph, None, &[name]).unwrap_err().to_string();
    assert_mentions(&get_error("lime"), &["lime", "neat-vga"]);
    assert_mentions(&get_error("gcn"), &["--labels"]);
}

#[track_caller]
fn assert_conflict<T>(result: Result<T>, expected_option: &str, other_flag: &str) {
    let error = result.err().expect("the options conflict");
    assert!(matches!(error, Error::Option { option, .. } if option == expected_option), "{error}");
    assert_mentions(&error.to_string(), &[&format!("conflicts with {other_flag}")]);
}

#[test]
fn compare_with_labels_rejects_edge_split_options() {
    let (graph, labels) = build_labeled_cliques();
    for (option, value) in
        [("test", json!(0.2)), ("val", json!(0.1)), ("keep_connected", json!(true))]
    {
        let options =
            from_value(json!({"methods": ["deepwalk"], "repeats": 1, option: value})).unwrap();
        let compare = |labels| hopvec::compare(&graph, labels, &options, &Progress::default());
        assert_conflict(compare(Some(&labels)), option, "--labels");
        compare(None).unwrap();
    }
}

#[test]
fn evaluate_nodes_with_a_split_rejects_random_split_options() {
    let (graph, labels) = build_labeled_cliques();
    let embedding = fit_method(&graph, &[&json!({"method": "deepwalk"})]).unwrap().embedding;
    let parts = Names::from_unique(["train", "test"]).unwrap();
    let assignments = build_attributes(&graph, 2, |node| vec![(node % 2, 1.0)]).values().clone();
    let split = Attributes::new(graph.names().clone(), parts, assignments).unwrap();
    let evaluate = |options| {
        let options = from_value(options).unwrap();
        hopvec::evaluate_nodes(&embedding, &labels, Some(&split), &options, &Progress::default())
    };
    assert_conflict(evaluate(json!({"train": [0.5]})), "train", "--split");
    assert_conflict(evaluate(json!({"repeats": 3})), "repeats", "--split");
    assert_eq!(evaluate(json!({"seed": 1})).unwrap().0[0].train, 0.5);
}

#[test]
fn plot_with_labels_rejects_clusters() {
    let (graph, labels) = build_labeled_cliques();
    let embedding = fit_method(&graph, &[&json!({"method": "deepwalk"})]).unwrap().embedding;
    let context = Context { labels: Some(&labels), ..Default::default() };
    let options = PlotOptions { clusters: Some(2), ..Default::default() };
    let result = hopvec::plot(&embedding, context, &options, &Progress::default());
    assert_conflict(result, "clusters", "--labels");
}
