//! Contract tests for every embedding method.

use hopvec::{Error, FitResult, GenerateOptions, Graph, Method, Progress, Result, with_workers};
use serde_json::{Value, json};

use crate::helpers::{
    assert_mentions, build_graph, compute_neighbor_accuracy, generate_communities, with_features,
};

/// Each method with fast options, and overrides that must each change its result.
pub fn list_method_cases() -> Vec<(Value, Value)> {
    vec![
        (
            json!({"method": "line", "samples": 400_000}),
            json!({"order": "first", "importance": "pagerank", "densify": 0, "samples": 5000, "negative": 2}),
        ),
        (
            json!({"method": "sdne", "hidden": [20], "epochs": 15, "batch_size": 64}),
            json!({"hidden": [0], "alpha": 0, "beta": 1, "nu": 0, "batch_size": 7, "exact_up_to": 0}),
        ),
        (json!({"method": "gae", "epochs": 60}), json!({"hidden": [0]})),
        (json!({"method": "vgae", "epochs": 60}), json!({"hidden": [8, 8]})),
        (
            json!({"method": "mhrwae"}),
            json!({"walk_length": 5, "window": 0, "draws": 3, "negative": 2, "plain_walks": true}),
        ),
        (
            json!({"method": "neat-vga", "epochs": 60, "hidden": [24, 24], "mhrwae_dimensions": 20}),
            json!({"alpha": 0, "heads": "relu", "no_mhrwae": true, "mhrwae_dimensions": 9, "mhrwae_epochs": 9, "mhrwae_learning_rate": 0.01, "plain_walks": true}),
        ),
        (json!({"method": "propagate"}), json!({"iterations": 5})),
        (json!({"method": "auto"}), json!({"num_walks": 3})),
        (json!({"method": "auto", "num_walks": 4}), json!({"num_walks": 2})),
    ]
}

fn has_option(method: &Value, name: &str) -> bool {
    json!(serde_json::from_value::<Method>(method.clone()).unwrap()).get(name).is_some()
}

/// Trains with 16 dimensions and seed 1, unless `options` override them; later entries take precedence.
pub fn fit_method(graph: &Graph, options: &[&Value]) -> Result<FitResult> {
    build_method(options).fit(graph, &Progress::default())
}

pub fn build_method(options: &[&Value]) -> Method {
    let mut merged = json!({"dimensions": 16, "seed": 1});
    options
        .iter()
        .flat_map(|object| object.as_object().unwrap())
        .for_each(|(key, value)| merged[key] = value.clone());
    serde_json::from_value(merged).unwrap()
}

#[test]
fn communities_are_recovered() {
    let labels = generate_communities().labels;
    let graph = with_features(generate_communities());
    for (method, _) in list_method_cases() {
        for variant in [json!({}), json!({"exact_up_to": 0, "order": "second"})] {
            let accuracy = compute_neighbor_accuracy(
                &fit_method(&graph, &[&method, &variant]).unwrap().embedding,
                &labels,
            );
            assert!(accuracy > 0.8, "{method} {variant}: {accuracy}");
        }
    }
}

#[test]
fn seeded_results_are_identical_for_any_worker_count() {
    let options = GenerateOptions { nodes: 2500, edges: 9000, seed: Some(1), ..Default::default() };
    let graph = with_features(hopvec::generate(&options, &Progress::default()).unwrap());
    let fast_options = json!({"epochs": 1, "dimensions": 40, "batch_size": 500});
    for (method, _) in list_method_cases() {
        let fit_with_workers = |workers| {
            with_workers(Some(workers), || fit_method(&graph, &[&method, &fast_options])).unwrap()
        };
        let baseline = fit_with_workers(1);
        assert!(baseline == fit_with_workers(2) && baseline == fit_with_workers(7), "{method}");
    }
}

#[test]
fn every_option_has_an_effect() {
    let options =
        GenerateOptions { nodes: 40, edges: 90, communities: 2, mixing: 0.2, seed: Some(1) };
    let graph = with_features(hopvec::generate(&options, &Progress::default()).unwrap());
    let shared =
        json!({"seed": 2, "epochs": 2, "learning_rate": 0.002, "dimensions": 6, "smooth": true});
    for (method, changes) in list_method_cases() {
        let baseline = fit_method(&graph, &[&method]).unwrap().embedding;
        let overrides =
            [&changes, &shared].into_iter().flat_map(|object| object.as_object().unwrap());
        for (key, value) in overrides.filter(|(key, _)| has_option(&method, key)) {
            let changed = fit_method(&graph, &[&method, &json!({key: value})]).unwrap().embedding;
            assert!(changed != baseline, "{method}: {key}");
        }
    }
}

#[test]
fn results_are_invariant_to_the_scale_of_edge_weights() {
    for (method, _) in list_method_cases() {
        let fit_scaled = |unit: f64| {
            let edges =
                format!("a-b:{unit:e} b-c:{:e} c-d:{:e} a-d:{unit:e}", 4.0 * unit, 2.0 * unit);
            fit_method(&build_graph(&edges), &[&method]).unwrap().embedding
        };
        assert!(
            fit_scaled(2_f64.powi(-100)) == fit_scaled(1.0)
                && fit_scaled(1.0) == fit_scaled(2_f64.powi(100)),
            "{method}"
        );
    }
}

#[test]
fn invalid_options_divergence_and_cancellation_are_errors() {
    let graph = generate_communities().graph;
    let cancelled = Progress::default();
    cancelled.cancel();
    for (method, _) in list_method_cases() {
        let get_error =
            |change| fit_method(&graph, &[&method, &change]).map(drop).unwrap_err().to_string();
        assert_mentions(&get_error(json!({"dimensions": 0})), &["--dimensions", "not 0"]);
        if has_option(&method, "epochs") {
            assert_mentions(&get_error(json!({"epochs": 0})), &["--epochs"]);
            assert_mentions(&get_error(json!({"learning_rate": 1e6})), &["diverged"]);
        }
        let method: Method = serde_json::from_value(method).unwrap();
        assert!(matches!(method.fit(&graph, &cancelled), Err(Error::Cancelled)));
    }
}

#[test]
fn sdne_reports_its_loss_and_a_larger_weight_reduces_its_unweighted_term() {
    let graph = generate_communities().graph;
    let method = &list_method_cases()[1].0;
    let run = |change| fit_method(&graph, &[method, &change]).unwrap();
    assert_mentions(&run(json!({})).report.to_string(), &["15 epochs", "exact loss"]);
    assert_mentions(&run(json!({"exact_up_to": 299})).report.to_string(), &["sampled loss"]);
    for (option, term) in [("alpha", 1), ("nu", 2)] {
        let get_unweighted_loss = |weight: f64| {
            let losses = run(json!({option: weight, "learning_rate": 0.04})).losses;
            losses.terms().nth(term).unwrap().1[14] / weight
        };
        let ratio = get_unweighted_loss(30.0) / get_unweighted_loss(0.01);
        assert!(ratio < 0.7, "{option}: {ratio}");
    }
}

#[test]
fn memory_error_reports_the_total_requirement() {
    let node_count = 4_000_000;
    let mut arcs = hopvec::SparseMatrix::identity(1);
    arcs.grow(node_count, node_count);
    let names = hopvec::Names::placeholders(node_count).into();
    let graph = Graph::from_parts(names, arcs, false, None, None).unwrap();
    let matrix_bytes = 4 * 16_384 * node_count as u64;
    for (options, matrix_count) in [
        (json!({"method": "deepwalk"}), 2),
        (json!({"method": "deepwalk", "smooth": true}), 3),
        (json!({"method": "gae"}), 2),
    ] {
        let result = fit_method(&graph, &[&options, &json!({"dimensions": 16_384})]).map(drop);
        assert!(
            matches!(result, Err(Error::Memory { needed, .. }) if needed >= matrix_count * matrix_bytes),
            "{options}: {result:?}"
        );
    }
}
