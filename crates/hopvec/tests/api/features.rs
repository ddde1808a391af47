//! Tests of the methods that use node features.

use hopvec::{
    Attributes, GcnOptions, Graph, Method, Names, Progress, Report, Seed, SparseMatrix,
    WalkOptions, Walker, walks::prepare_metropolis_graph, with_workers,
};
use rand::RngExt;
use serde_json::json;

use crate::helpers::{
    assert_mentions, build_graph, build_random_graph, compute_neighbor_accuracy,
    generate_communities, with_features,
};
use crate::methods::fit_method;

pub fn build_attributes(
    graph: &Graph,
    width: usize,
    row: impl Fn(u32) -> Vec<(u32, f64)> + Sync,
) -> Attributes {
    let values = SparseMatrix::from_rows(graph.node_count(), width, true, row);
    Attributes::new(graph.names().clone(), Names::from_range(0, width), values).unwrap()
}

#[test]
fn metropolis_walks_have_exact_transition_probabilities_and_uniform_visits() {
    for edges in ["h-a h-b h-c", "a-b:3 a-c:1 b-c:2 c-d:5 d-d:1", "a>b b>c c>a a>d"] {
        let original = build_graph(edges);
        let mut report = Report::default();
        let graph = prepare_metropolis_graph(&original, &mut report);
        assert_eq!(report.to_string().lines().count(), usize::from(original.is_directed()));
        let options = WalkOptions { num_walks: 20, walk_length: 5000 };
        let walker = Walker::metropolis(&graph, &options, Seed::new(Some(1))).unwrap();
        let mut counts = [[0.0; 4]; 4];
        for walk in walker.walks(0..walker.walk_count()).iter() {
            walk.windows(2).for_each(|step| counts[step[0] as usize][step[1] as usize] += 1.0);
        }
        let degree = |node| graph.arcs().row(node).map(|arc| arc.1).sum::<f64>();
        for (source, counts) in graph.nodes().zip(counts) {
            let mut expected = [0.0; 4];
            let total = counts.iter().sum::<f64>();
            for (target, weight) in graph.arcs().row(source) {
                expected[target as usize] =
                    weight / degree(source) * (degree(source) / degree(target)).min(1.0);
            }
            expected[source as usize] += 1.0 - expected.iter().sum::<f64>();
            assert!(
                counts
                    .iter()
                    .zip(expected)
                    .all(|(count, expected)| (count / total - expected).abs() < 0.006),
                "{edges}"
            );
            assert!((total / 400_000.0 - 0.25).abs() < 0.006, "{edges}");
        }
    }
}

/// The edges are random, so only the features separate the three groups.
#[test]
fn methods_learn_from_counts_and_continuous_features_of_any_scale() {
    let groups: Vec<u32> = (0..120).map(|node| node % 3).collect();
    let noise = |node: u32, column: u32| f64::from((node * 7919 + column * 104_729) % 13) / 40.0;
    let counts = |node: u32| {
        (0..30)
            .filter(|column| column / 10 == node % 3 && !(column + node / 3).is_multiple_of(4))
            .map(|column| (column, 2.0))
            .collect()
    };
    let continuous = |node: u32| {
        let sign = |column| if column % 3 == node % 3 { 1.0 } else { -1.0 };
        (0..6)
            .map(|column| {
                (column, (sign(column) + noise(node, column)) * 1e9_f64.powi(column as i32 - 2))
            })
            .collect()
    };
    let mut graph = build_random_graph(120, 10, true, true, 1);
    for features in [build_attributes(&graph, 30, counts), build_attributes(&graph, 6, continuous)]
    {
        graph.set_features(&features).unwrap();
        for method in ["gae", "vgae", "mhrwae", "neat-vga"] {
            let options = json!({"method": method, "hidden": [24], "mhrwae_dimensions": 16});
            let accuracy = compute_neighbor_accuracy(
                &fit_method(&graph, &[&options]).unwrap().embedding,
                &groups,
            );
            assert!(accuracy > 0.8, "{method}: {accuracy}");
        }
    }
}

#[test]
fn subgraphs_and_splits_preserve_node_features() {
    let mut graph = with_features(generate_communities());
    let get_features = |graph: &Graph, name| {
        Vec::from_iter(graph.features().unwrap().values().row(graph.names().id(name).unwrap()))
    };
    let seed = Seed::new(Some(1));
    let progress = Progress::default();
    let train = hopvec::Split::new(&graph, &Default::default(), seed, &progress).unwrap().0.train;
    assert_eq!(get_features(&graph.subgraph(&[3, 9]), "9"), get_features(&train, "9"));
    graph.add_nodes(&Names::from_unique(["new"]).unwrap()).unwrap();
    assert!(get_features(&graph, "new").is_empty() && !get_features(&graph, "9").is_empty());
}

#[test]
fn held_out_edges_do_not_leak_into_any_method() {
    let graph = build_random_graph(600, 4000, false, false, 1);
    for method in ["auto", "line", "sdne", "vgae", "mhrwae", "neat-vga"] {
        let options = json!({"method": method, "dimensions": 8, "samples": 100_000, "hidden": [16], "mhrwae_dimensions": 16, "seed": 1});
        let method: Method = serde_json::from_value(options).unwrap();
        let link_options = hopvec::LinkOptions { repeats: 1, ..Default::default() };
        let result =
            hopvec::evaluate_links(&graph, &method, Some(1), &link_options, &Progress::default())
                .unwrap()
                .0;
        assert!((result.scores.auc.mean - 0.5).abs() < 0.07, "{}: {result:?}", method.name());
    }
}

fn train_gcn(
    graph: &Graph,
    labels: &Attributes,
    options: GcnOptions,
) -> (hopvec::GcnResult, String) {
    let options = GcnOptions { seed: Some(1), ..options };
    let (result, report) =
        hopvec::gcn(graph, labels, None, &options, &Progress::default()).unwrap();
    (result, report.to_string())
}

#[test]
fn gcn_labels_every_node_at_any_depth_with_one_or_several_labels() {
    let communities = generate_communities().labels;
    let graph = with_features(generate_communities());
    let single_label = build_attributes(&graph, 5, |node| vec![(communities[node as usize], 1.0)]);
    let multilabel = build_attributes(&graph, 7, |node| {
        vec![(communities[node as usize], 1.0), (5 + communities[node as usize] % 2, 1.0)]
    });
    for (graph, labels, hidden) in [
        (&graph, &single_label, vec![0]),
        (&graph, &multilabel, vec![]),
        (&generate_communities().graph, &single_label, vec![16, 16]),
    ] {
        let result = train_gcn(graph, labels, GcnOptions { hidden, ..Default::default() }).0;
        assert!(result.scores.unwrap().accuracy > 0.85);
        let rows = result.predictions.nodes.iter().zip(&result.predictions.labels);
        let correct_count = rows
            .filter(|&(&node, &label)| labels.values().find_entry(node, label).is_some())
            .count();
        assert!(correct_count as f64 > 0.9 * labels.values().len() as f64);
    }
}

#[test]
fn gcn_stops_early_unless_epochs_is_set_and_does_not_leak_test_labels() {
    let graph = build_random_graph(400, 1200, true, false, 1);
    let labels = build_attributes(&graph, 2, |node| vec![(node % 2, 1.0)]);
    let (early, report) =
        train_gcn(&graph, &labels, GcnOptions { patience: 5, ..Default::default() });
    assert_mentions(&report, &["for 200 epochs", "80 test nodes"]);
    assert!(early.losses.epochs() == 200 && !report.contains("kept epoch 200"));
    let fixed =
        train_gcn(&graph, &labels, GcnOptions { epochs: Some(300), ..Default::default() }).0;
    assert_eq!(fixed.losses.epochs(), 300);
    assert!(fixed.scores.unwrap().accuracy < 0.65);
    assert!(
        train_gcn(&graph, &labels, GcnOptions { train: 0.9, ..Default::default() })
            .0
            .scores
            .is_none()
    );
}

#[test]
fn gcn_is_deterministic_for_any_worker_count_and_every_option_has_an_effect() {
    let graph = build_random_graph(5000, 20_000, true, true, 1);
    let labels = build_attributes(&graph, 3, |node| vec![(node % 3, 1.0)]);
    let base_options = || GcnOptions { epochs: Some(2), ..Default::default() };
    let train_with_workers = |workers, options| {
        with_workers(Some(workers), || Ok(train_gcn(&graph, &labels, options).0)).unwrap()
    };
    let baseline = train_with_workers(1, base_options());
    assert!(
        baseline == train_with_workers(2, base_options())
            && baseline == train_with_workers(7, base_options())
    );
    for options in [
        GcnOptions { dropout: 0.0, ..base_options() },
        GcnOptions { weight_decay: Some(0.0), ..base_options() },
        GcnOptions { learning_rate: 0.1, ..base_options() },
        GcnOptions { train: 0.2, ..base_options() },
    ] {
        assert!(
            baseline.predictions != train_with_workers(2, options.clone()).predictions,
            "{options:?}"
        );
    }
}

#[test]
fn counts_are_scale_invariant_and_constant_features_are_ignored() {
    let mut graph = build_random_graph(60, 150, false, false, 1);
    let gae = json!({"method": "gae", "epochs": 5});
    let featureless = fit_method(&graph, &[&gae]).unwrap().embedding;
    let mut train = |width, value| {
        graph
            .set_features(&build_attributes(&graph, width, |node| {
                vec![(node % width as u32, value)]
            }))
            .unwrap();
        fit_method(&graph, &[&gae]).unwrap().embedding
    };
    assert!(
        train(7, 1.0) == train(7, 100.0)
            && train(7, 1.0) != featureless
            && train(1, 1.0) == featureless
    );
}

#[test]
fn hundreds_of_features_per_node_do_not_cause_dead_relus() {
    for density in [0.4, 0.8] {
        let generated = generate_communities();
        let rng = &mut Seed::new(Some(1)).rng();
        let mut entries = hopvec::CooMatrix::default();
        for (node, word) in (0..300_000).map(|index| (index / 1000, index % 1000)) {
            let is_topic_word = word % 5 == generated.labels[node as usize];
            if rng.random_bool(if is_topic_word { density + 0.1 } else { density }) {
                entries.push(node, word, None);
            }
        }
        let features = hopvec::SparseMatrix::from_entries(300, 1000, entries);
        let labels = generated.labels.clone();
        let graph = with_features(hopvec::GeneratedGraph { features, ..generated });
        let trained = fit_method(&graph, &[&json!({"method": "gae"})]).unwrap();
        assert!(compute_neighbor_accuracy(&trained.embedding, &labels) > 0.8, "{density}");
    }
}

#[test]
fn dead_relus_are_reported_as_divergence() {
    let result = fit_method(
        &with_features(generate_communities()),
        &[&json!({"method": "gae", "learning_rate": 5})],
    );
    assert_mentions(&result.map(drop).unwrap_err().to_string(), &["diverged"]);
}
