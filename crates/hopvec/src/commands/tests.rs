use std::collections::HashSet;

use hopvec_core::{Progress, Ranking};
use hopvec_graph::{Graph, Query};
use hopvec_io::AttributeOptions;
use hopvec_models::methods::Method;
use serde_json::json;

use super::*;

fn generate_graph() -> Graph {
    let options = GenerateOptions { nodes: 60, edges: 300, seed: Some(1), ..Default::default() };
    generate(&options, &Progress::default()).unwrap().graph
}

fn build_deepwalk(seed: Option<u64>) -> Method {
    let options = json!({"method": "deepwalk", "dimensions": 4, "num_walks": 2, "seed": seed});
    serde_json::from_value(options).unwrap()
}

#[test]
fn rwr_is_dense_unless_top_or_exclude_start_is_set() {
    let graph = generate_graph();
    let queries = [Query::new([(7, 1.0)]).unwrap()];
    let solve = |options| rwr(&graph, &queries, &options, &Progress::default()).unwrap().remove(0);
    let dense = solve(RwrOptions::default());
    assert!(matches!(&dense, NodeScores::Dense(scores) if scores.len() == 60));
    let all_nodes = Ranking::from(dense).nodes;
    let expected = Vec::from_iter(all_nodes.into_iter().filter(|&node| node != 7).take(3));
    let top = solve(RwrOptions { top: Some(3), exclude_start: true, ..Default::default() });
    assert!(matches!(top, NodeScores::Ranked(ranking) if ranking.nodes == expected));
}

#[test]
fn evaluate_links_takes_the_seed_from_the_options_or_the_method() {
    let graph = generate_graph();
    let evaluate = |seed, method_seed| {
        let options = EvaluateLinksOptions { seed, ..Default::default() };
        let method = build_deepwalk(method_seed);
        evaluate_links(&graph, &method, &options, &Progress::default()).unwrap().0
    };
    let expected = evaluate(Some(1), Some(1));
    assert_eq!(evaluate(Some(1), None), expected);
    assert_eq!(evaluate(None, Some(1)), expected);
    let with_other_method_seed = evaluate(Some(1), Some(2));
    assert_eq!(with_other_method_seed.baselines, expected.baselines);
    assert_ne!(with_other_method_seed.scores, expected.scores);
}

#[test]
fn a_method_is_trained_on_the_training_edges_of_a_given_split() {
    let progress = Progress::default();
    let split = split(&generate_graph(), &SplitCommandOptions::default(), &progress).unwrap().0;
    let scoring = LinkScoring::default();
    let embedding = embed(&build_deepwalk(Some(1)), &split.train, &progress).unwrap().embedding;
    let expected = evaluate_split(&embedding, &split, &scoring, &progress).unwrap().0;
    let method = build_deepwalk(None);
    let actual = evaluate_method_on_split(&split, None, &method, Some(1), &scoring, &progress);
    assert_eq!(actual.unwrap().0, expected);
}

#[test]
fn only_supervised_methods_take_labels_and_a_split() {
    let inputs = OptionalInputs { has_labels: true, has_split: true, ..Default::default() };
    for method in Method::all() {
        let is_supervised = method.info().is_supervised;
        assert_eq!(check_method(&method, inputs).is_ok(), is_supervised);
        assert_eq!(check_method(&method, OptionalInputs::default()).is_ok(), !is_supervised);
    }
}

#[test]
fn schema_names_are_unique_and_attribute_options_are_complete() {
    let schemas = list_option_schemas();
    assert_eq!(HashSet::<_>::from_iter(schemas.iter().map(|(name, _)| name)).len(), schemas.len());
    for (name, options) in schemas {
        let defaults = serde_json::Map::from_iter(
            options.iter().map(|option| (option.name.to_owned(), option.default.clone())),
        );
        assert_eq!(defaults.len(), options.len(), "{name}");
        if name == "read attributes" {
            assert_eq!(json!(defaults), json!(AttributeOptions::default()));
        }
    }
}
