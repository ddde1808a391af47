use std::{fs, path::Path};

use hopvec::{
    Dataset, Edit, GcnOptions, Graph, GraphBuilder, Method, Model, Names, Progress, UpdateOptions,
    with_workers,
};
use serde_json::{Value, json};

use crate::features::build_attributes;
use crate::helpers::{
    assert_mentions, build_graph, format_edges, generate_communities, read_with, with_features,
};
use crate::methods::{build_method, list_method_cases};

pub fn list_method_options() -> Vec<Value> {
    let walks = [
        json!({"method": "deepwalk", "walk_length": 30}),
        json!({"method": "node2vec", "walk_length": 30, "q": 2, "smooth": true}),
    ];
    list_method_cases().into_iter().map(|(options, _)| options).chain(walks).collect()
}

pub fn fit_model(graph: &Graph, options: &Value) -> Model {
    Model::fit(&build_method(&[options]), graph.clone(), &Progress::default()).unwrap().0
}

pub fn update_model(model: &Model, edit: Edit) -> Model {
    model.updated(&edit, &UpdateOptions::default(), &Progress::default()).unwrap().0
}

fn compute_squared_distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum()
}

/// The fraction of nodes 280 to 299 whose nearest among the vectors *before* the update has their label.
fn compute_new_node_accuracy(before: &Model, after: &Model) -> f64 {
    let (labels, old) = (generate_communities().labels, before.embedding().vectors());
    let is_correct = |&node: &usize| {
        let new = after.embedding().vector(&node.to_string()).unwrap();
        let nearest = (0..280).min_by(|&a, &b| {
            compute_squared_distance(old.row(a), new)
                .total_cmp(&compute_squared_distance(old.row(b), new))
        });
        labels[nearest.unwrap() as usize] == labels[node]
    };
    (280..300).filter(is_correct).count() as f64 / 20.0
}

fn select_old_nodes(graph: &Graph) -> Graph {
    graph.subgraph(&Vec::from_iter(0..280))
}

#[test]
fn new_nodes_are_embedded_near_their_community_in_the_old_space() {
    for (full_graph, options) in
        [with_features(generate_communities()), generate_communities().graph].iter().flat_map(
            |input| list_method_options().into_iter().map(move |options| (input, options)),
        )
    {
        let before = fit_model(&select_old_nodes(full_graph), &options);
        let features =
            full_graph.features().filter(|_| build_method(&[&options]).check_features().is_ok());
        let edit = Edit { add: Some(full_graph), features, ..Default::default() };
        let after = update_model(&before, edit);
        assert_eq!(format_edges(after.graph()), format_edges(full_graph));
        assert_eq!(after.graph().names(), full_graph.names());
        assert!(
            compute_new_node_accuracy(&before, &after) >= 0.75,
            "{options}: {}",
            compute_new_node_accuracy(&before, &after)
        );

        let (old, new) = (before.embedding().vectors(), after.embedding().vectors());
        let moved: f32 =
            (0..280).map(|node| compute_squared_distance(old.row(node), new.row(node))).sum();
        let pairwise: f32 = (0..280)
            .map(|node| compute_squared_distance(old.row(node), old.row((node + 97) % 280)))
            .sum();
        assert!(moved < 0.05 * pairwise, "{options}: {moved} of {pairwise}");
        assert!(
            with_workers(Some(7), || Ok(update_model(&before, edit))).unwrap() == after,
            "{options}"
        );
    }
}

#[test]
fn features_alone_embed_a_new_node_with_and_without_fine_tuning() {
    let full_graph = with_features(generate_communities());
    for options in list_method_options()
        .into_iter()
        .filter(|options| build_method(&[options]).info().supports_fine_tuning)
    {
        let (before, edit) = (
            fit_model(&select_old_nodes(&full_graph), &options),
            Edit { features: full_graph.features(), ..Default::default() },
        );
        let after = update_model(&before, edit);
        assert!(compute_new_node_accuracy(&before, &after) >= 0.75, "{options}");
        let tuned = before
            .updated(&edit, &UpdateOptions { fine_tune: 10, seed: None }, &Progress::default())
            .unwrap()
            .0;
        assert!(
            tuned.embedding() != after.embedding()
                && compute_new_node_accuracy(&before, &tuned) >= 0.75,
            "{options}"
        );
    }
}

#[test]
fn skip_gram_trains_only_the_nodes_whose_edges_changed() {
    let (old, add) = (generate_communities().graph, build_graph("new-7 new-12 x-y y-z z-x"));
    let before = fit_model(&old, &json!({"method": "deepwalk"}));
    let after = update_model(&before, Edit { add: Some(&add), ..Default::default() });
    let moved = old.names().iter().filter(|name| {
        before.embedding().vector(name).unwrap() != after.embedding().vector(name).unwrap()
    });
    assert_eq!(Vec::from_iter(moved), ["7", "12"]);
    let [x, y, new] = ["x", "y", "new"].map(|name| after.embedding().vector(name).unwrap());
    assert!(compute_squared_distance(x, y) < 0.5 * compute_squared_distance(x, new));
}

#[test]
fn every_model_survives_saving_and_any_edit_of_a_degenerate_graph() {
    let (directory, progress) = (tempfile::tempdir().unwrap(), Progress::default());
    let (add, removed) = (build_graph("n>a n>m lone"), Names::from_unique(["b"]).unwrap());
    for (edges, options) in ["a>b:2 b>c:1 d", "a-b b-b", "a b"]
        .into_iter()
        .flat_map(|input| list_method_options().into_iter().map(move |options| (input, options)))
    {
        let model = fit_model(&build_graph(edges), &options);
        model.save(&directory, &progress).unwrap();
        assert!(
            Model::load(&directory, &progress).unwrap() == model
                && fs::read_dir(&directory).unwrap().count() == 3
        );
        assert!(update_model(&model, Edit::default()) == model, "{options}");
        let changed = update_model(
            &model,
            Edit { add: Some(&add), remove_nodes: Some(&removed), ..Default::default() },
        );
        assert!(
            changed.embedding().vector("lone").is_ok() && changed.embedding().vector("b").is_err()
        );
        assert_eq!(
            update_model(&changed, Edit { remove: Some(&add), ..Default::default() })
                .graph()
                .edge_count(),
            0
        );
    }
}

#[test]
fn edits_follow_the_graphs_weights_direction_and_node_types() {
    let edited = |old: &Graph, add: &Graph, remove: &str| {
        let edit =
            Edit { add: Some(add), remove: Some(&build_graph(remove)), ..Default::default() };
        let edited = old.apply_edit(&edit).unwrap().0;
        (format_edges(&edited.graph), edited.changed_fractions)
    };
    assert_eq!(
        edited(&build_graph("a-b:3 b-c:1 c-d:1"), &build_graph("b>a:1"), "d>c"),
        ("a-b:4 b-c:1 d".into(), vec![0.25, 0.2, 0.5, 1.0])
    );
    assert_eq!(edited(&build_graph("a>b b>a"), &build_graph("a-c"), "b>a").0, "a>b a>c c>a");
    assert_eq!(
        edited(&build_graph("a-b"), &build_graph("a-b"), "x-y"),
        ("a-b".into(), vec![0.0, 0.0])
    );

    let read_bipartite = |text| {
        read_with("g.csv", text, &hopvec::ReadOptions { bipartite: true, ..Default::default() })
            .unwrap()
            .0
    };
    let bare = Edit { add: Some(&build_graph("2-1")), ..Default::default() };
    assert_mentions(
        &read_bipartite("user,item\n1,1\n").apply_edit(&bare).unwrap_err().to_string(),
        &["type prefix"],
    );
    for add in ["2,1\n", "item,user\n1,2\n", "user:2,item:1\n"] {
        assert_eq!(
            edited(&read_bipartite("user,item\n1,1\n"), &read_bipartite(add), "x").0,
            "item:1-user:1 item:1-user:2"
        );
    }
}

#[test]
fn a_gcn_labels_new_nodes() {
    let (full_graph, truth, progress) =
        (with_features(generate_communities()), generate_communities().labels, Progress::default());
    let (old, options) =
        (select_old_nodes(&full_graph), GcnOptions { seed: Some(1), ..Default::default() });
    let labels = build_attributes(&old, 5, |node| vec![(truth[node as usize], 1.0)]);
    let (model, summary) =
        Model::fit_with_labels(&Method::Gcn(options), old, Some(&labels), None, &progress).unwrap();
    let predict = |edit, fine_tune| {
        model
            .updated(&edit, &UpdateOptions { fine_tune, seed: None }, &progress)
            .unwrap()
            .1
            .predictions
            .unwrap()
    };
    assert_eq!(predict(Edit::default(), 0), summary.predictions.unwrap());
    for fine_tune in [0, 10] {
        let predicted =
            predict(Edit { features: full_graph.features(), ..Default::default() }, fine_tune)
                .labels;
        assert!((280..300).filter(|&node| predicted[node] == truth[node]).count() >= 17);
    }
}

#[test]
fn every_registered_method_is_seeded_and_unaffected_by_keeping_its_state() {
    let graph = build_graph("a-b:2 b-c:1 c-a:1 c-d:3");
    let labels = build_attributes(&graph, 2, |node| vec![(node % 2, 1.0)]);
    let data = Dataset { labels: Some(&labels), ..(&graph).into() };
    let progress = Progress::default();
    for method in Method::all().iter().map(|method| method.with_seed(Some(7))) {
        assert_eq!(json!(method)["seed"], 7);
        let (model, _) =
            Model::fit_with_labels(&method, graph.clone(), Some(&labels), None, &progress).unwrap();
        assert_eq!(
            method.fit_dataset(data, None, &progress).unwrap().embedding,
            **model.embedding()
        );
        assert_eq!(model.labels().is_some(), method.info().is_supervised);
    }
}

#[test]
fn a_damaged_or_newer_model_is_rejected_with_its_path() {
    let directory = tempfile::tempdir().unwrap();
    let progress = Progress::default();
    let model = fit_model(&build_graph("a-b"), &json!({"method": "deepwalk"}));
    type Corruption = fn(String) -> String;
    let cases: [(&str, Corruption, &str); 5] = [
        ("json", |text| text.replace("\"version\": 2", "\"version\": 3"), "version 3"),
        ("json", |text| text.replace("\"window\": 10", "\"window\": 11"), "damaged"),
        ("json", |text| text.replace("tensors-", "../tensors-"), "damaged"),
        ("json", |text| text[..40].into(), "damaged"),
        ("safetensors", |text| text[..8].into(), "damaged"),
    ];
    for (extension, corrupt, message) in cases {
        model.save(&directory, &progress).unwrap();
        let mut paths = fs::read_dir(&directory).unwrap().map(|entry| entry.unwrap().path());
        let path = paths.find(|path| path.extension() == Some(extension.as_ref())).unwrap();
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into();
        fs::write(&path, corrupt(text)).unwrap();
        let error = Model::load(&directory, &progress).map(drop).unwrap_err().to_string();
        assert_mentions(&error, &[directory.path().to_str().unwrap(), message]);
    }
}

/// These were saved by the release of format version 1, and must never be regenerated.
#[test]
fn version_1_models_load_completely_and_can_be_updated() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/version-1");
    let entries = Vec::from_iter(fs::read_dir(root).unwrap().map(Result::unwrap));
    assert_eq!(entries.len(), 12);
    for entry in entries {
        let name = entry.file_name().into_string().unwrap();
        let model = Model::load(entry.path(), &Progress::default()).unwrap();
        let graph = model.graph();
        let mut isolated = GraphBuilder::new(&Default::default()).unwrap();
        isolated.node("user:new").unwrap();
        match name.as_str() {
            "auto-propagated-features" => {
                assert_eq!((graph.node_count(), graph.edge_count()), (40, 160));
                assert_eq!(graph.features().unwrap().columns().len(), 40);
            }
            "deepwalk-bipartite" => {
                let expected = "item:1-user:1:5 item:1-user:2:4 item:2-user:1:3 item:2-user:3:1 item:图-user:3:2";
                assert_eq!(format_edges(graph), expected);
                let types = graph.node_types().unwrap();
                assert_eq!(types.names(), ["user", "item"]);
                assert_eq!(
                    Vec::from_iter(graph.nodes().map(|node| types.type_of(node))),
                    [0, 1, 1, 0, 0, 1]
                );
            }
            _ => assert_eq!(format_edges(graph), "a-b:2 a-c:1 b-c:1 c-d:1 d-e:1 d-图:1 e-图:3"),
        }
        // An isolated node makes the update run, and must not move the other nodes.
        let add = isolated.finish().unwrap().0;
        let updated = update_model(&model, Edit { add: Some(&add), ..Default::default() });
        let [old, new] = [&model, &updated].map(|model| model.embedding().vectors().values());
        assert!(new.len() > old.len() && old.iter().any(|&value| value != 0.0), "{name}");
        assert!(compute_squared_distance(old, new) < 1e-6, "{name}");
        let directory = tempfile::tempdir().unwrap();
        updated.save(&directory, &Progress::default()).unwrap();
        assert!(Model::load(&directory, &Progress::default()).unwrap() == updated, "{name}");
        assert!(model.save(&directory, &Progress::default()).is_err(), "{name}");
    }
}
