//! What an update takes from training: read options, scales, imputed values and applied logs.

use hopvec::io::{EditKind, read_edit};
use hopvec::{
    Edit, Graph, ItemGraphOptions, Model, Progress, ReadOptions, UpdateOptions, commands,
};
use serde_json::{Value, json};

use crate::attributes::{format_entries, read_features};
use crate::defaults::convert_communities;
use crate::helpers::{
    assert_mentions, build_graph, format_edges, generate_communities, read_with, with_features,
    with_file,
};
use crate::models::{fit_model, update_model};

/// Trains on `graph`, and returns the model after a round trip through its saved form.
fn fit_and_reload(graph: &Graph) -> Model {
    let [manifest, tensors] = fit_model(graph, &json!({"method": "deepwalk"})).to_bytes().unwrap();
    Model::from_bytes(&manifest, &tensors).unwrap()
}

fn read_edit_like(original: &[u8], options: Value, kind: EditKind, content: &[u8]) -> String {
    let model = fit_and_reload(
        &read_with("g.csv", original, &serde_json::from_value(options).unwrap()).unwrap().0,
    );
    let read = |path: &_| {
        read_edit(path, model.graph(), kind, &ReadOptions::default(), &Progress::default())
    };
    format_edges(&with_file("edit.csv", content, read).unwrap().0.unwrap())
}

#[test]
fn an_edit_is_read_with_the_options_that_fit_it() {
    let original = b"shop,who,whom,sum\ns,a,b,5\ns,b,c,1";
    let read = |kind, content: &str| {
        read_edit_like(
            original,
            json!({"source": "2", "target": "3", "weight": "sum", "min_weight": 2}),
            kind,
            content.as_bytes(),
        )
    };
    assert_eq!(read(EditKind::Add, "whom,sum,shop,who\nx,3,s,y\nz,1,s,y"), "x-y:3 z");
    assert_eq!(read(EditKind::Add, "source,target\nx,y"), "x-y");
    assert_eq!(read(EditKind::Remove, "shop,who,whom,sum\ns,b,c,1"), "b-c");
    for content in [&b"x,\xe9"[..], "x,é".as_bytes()] {
        assert_eq!(
            read_edit_like(b"a,\xe9", json!({"encoding": "latin1"}), EditKind::Add, content),
            "x-é"
        );
    }
}

#[test]
fn weights_are_reported_when_changed_and_refused_when_they_would_be_lost() {
    let added = build_graph("a-b:5 b-c:2");
    let edit = Edit { add: Some(&added), ..Default::default() };
    assert_mentions(
        &build_graph("a-b:1").apply_edit(&edit).unwrap().1.to_string(),
        &["reweighted 1 existing edge"],
    );
    assert_mentions(
        &build_graph("a-b").apply_edit(&edit).unwrap_err().to_string(),
        &["--unweighted"],
    );
}

#[test]
fn a_heavy_edge_elsewhere_moves_no_vector() {
    let mut graph = convert_communities(false, |source, _| Some(f64::from(1 + source % 3)));
    graph.set_features(with_features(generate_communities()).features().unwrap()).unwrap();
    let added = build_graph("x-y:100000");
    for method in [
        json!({"method": "auto"}),
        json!({"method": "gae", "epochs": 5}),
        json!({"method": "sdne", "epochs": 1}),
    ] {
        let before = fit_model(&graph, &method);
        let after = update_model(&before, Edit { add: Some(&added), ..Default::default() });
        let [old, new] = [&before, &after].map(|model| model.embedding().vectors().values());
        assert!(old.iter().zip(new).all(|(old, new)| (old - new).abs() < 1e-4), "{method}");
    }
}

#[test]
fn missing_values_get_the_mean_of_training() {
    let mut graph = build_graph("a-b");
    graph
        .set_features(
            &read_features("f.csv", "node,age,size,paid=True,paid=False\na,10,2,1,0\nb,30,4,0,1")
                .unwrap()
                .0,
        )
        .unwrap();
    let mut graph = fit_and_reload(&graph).graph().clone();
    for content in ["node,age,size,paid\nc,900,9,True", "node,age,paid\nc,,True\nd,500,False"] {
        let features = read_features("f.csv", content).unwrap().0;
        graph = graph
            .apply_edit(&Edit { features: Some(&features), ..Default::default() })
            .unwrap()
            .0
            .graph;
    }
    assert_mentions(
        &format_entries(graph.features().unwrap()),
        &["c/age:20 c/paid=True c/size:3", "d/paid=False"],
    );
}

#[test]
fn a_log_is_read_with_the_stored_options_and_counts_once() {
    let progress = Progress::default();
    let (first_day, second_day) = ("user,item,time\nu,a,0\nu,b,5000\n", "v,b,90000\nv,c,95000\n");
    let log = with_file("log.csv", first_day, |path| {
        hopvec::read_log(path, &Default::default(), &Default::default(), &progress)
    });
    let options = ItemGraphOptions { gap: "2h".into(), ..Default::default() };
    let graph = commands::item_graph(log.unwrap().0, &options, &progress).unwrap().0.graph;
    let mut model = fit_and_reload(&graph);
    for _ in 0..2 {
        let (columns, table, options) = Default::default();
        let read = |path: &_| {
            commands::read_log_edit(path, &model, (&columns, &table, &options), &[], &progress)
        };
        let added = with_file("log.csv", [first_day, second_day].concat(), read).unwrap().0;
        model = update_model(&model, Edit { add: added.as_ref(), ..Default::default() });
        assert_eq!(format_edges(model.graph()), "a>b:1 b>c:1");
    }
    let read_third_log = |content: &str, given: &[String]| {
        let (columns, table, options) = Default::default();
        let read = |path: &_| {
            commands::read_log_edit(path, &model, (&columns, &table, &options), given, &progress)
        };
        with_file("log.csv", format!("user,item,time\n{content}"), read)
            .map(|(edges, _)| edges.unwrap().edge_count())
    };
    assert_eq!(read_third_log("v,a,200000\nv,c,205000", &["gap".into()]).unwrap(), 0);
    assert_mentions(
        &read_third_log("u,a,0\nu,b,9\nu,a,20", &[]).unwrap_err().to_string(),
        &["period"],
    );
    let repeated = model.updated(
        &Edit { add: Some(&graph), ..Default::default() },
        &UpdateOptions::default(),
        &progress,
    );
    assert_mentions(&repeated.unwrap_err().to_string(), &["already counts"]);
}

#[test]
fn a_stale_copy_is_not_saved_but_a_new_model_is() {
    let (directory, progress) = (tempfile::tempdir().unwrap(), Progress::default());
    let original = fit_and_reload(&build_graph("a-b"));
    let [first, second] = ["a-x", "a-y"].map(|edge| {
        update_model(&original, Edit { add: Some(&build_graph(edge)), ..Default::default() })
    });
    for model in [&original, &first, &first] {
        model.save(&directory, &progress).unwrap();
    }
    assert_mentions(
        &second.save(&directory, &progress).unwrap_err().to_string(),
        &["load it again"],
    );
    assert!(Model::load(&directory, &progress).unwrap() == first);
    let loaded = Model::load(&directory, &progress).unwrap();
    fit_and_reload(&build_graph("a-b")).save(&directory, &progress).unwrap();
    assert!(loaded.save(&directory, &progress).is_err());
}
