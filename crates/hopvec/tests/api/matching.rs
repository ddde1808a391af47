//! Joining labels and features to a graph: formatted IDs, files in node order, and leaked labels.

use hopvec::{Edit, Graph, ReadOptions, Result};

use crate::attributes::{format_entries, read_features, read_labels};
use crate::helpers::{assert_mentions, build_graph, format_edges, read_with};

fn join(mut graph: Graph, labels: &str) -> String {
    let result = read_labels("l.csv", labels).and_then(|labels| {
        graph.adopt(&labels, "labels")?;
        Ok(format_entries(&labels.for_nodes(graph.names())))
    });
    result.unwrap_or_else(|error| error.to_string())
}

fn build_user_item_graph() -> Graph {
    read_with("g.csv", "user,item\n1,1\n2,3", &ReadOptions::default()).unwrap().0
}

#[test]
fn ids_that_differ_in_formatting_are_matched() {
    assert_eq!(
        join(build_graph("7-100000 8"), "7.0,x\n1e+05,y\n008,x\n9,y"),
        "100000/y 7/x 8/x 9/y"
    );
    assert_eq!(join(build_graph("TP53-MYC"), "tp53,x\nMYC,y"), "MYC/y TP53/x");
    assert_eq!(
        join(build_user_item_graph(), "item_id,label\n1,x\n3.0,y\n4,y"),
        "item:1/x item:3/y item:4/y"
    );
    assert_eq!(join(build_graph("1-3"), "item:1,x\nitem:3,y"), "1/x 3/y");
}

#[test]
fn ambiguous_ids_are_refused_with_examples_from_both_sides() {
    assert_mentions(
        &join(build_user_item_graph(), "node,label\n1,x\n3,y"),
        &["\"1\"", "\"user:1\", \"item:1\""],
    );
    assert_mentions(
        &join(build_graph("Ab-aB"), "ab,x"),
        &["not clear", "\"ab\"", "\"Ab\", \"aB\""],
    );
}

#[test]
fn case_is_significant_among_ids_that_differ_only_in_it() {
    assert_eq!(join(build_graph("a-b c-d e"), "a,x\nb,x\nc,x\nA,y\nD,y"), "A/y D/y a/x b/x c/x");
}

#[test]
fn an_edit_uses_the_spelling_of_the_graph() {
    let apply = |edges| {
        let edit = Edit { add: Some(&build_graph(edges)), ..Default::default() };
        format_edges(&build_graph("1-2 2-a").apply_edit(&edit).unwrap().0.graph)
    };
    assert_eq!(apply("1.0-3.0 2.0-3.0"), "1-2 1-3.0 2-3.0 2-a");
    assert_eq!(apply("A-1"), "1-2 1-A 2-a");
}

#[test]
fn files_in_node_order_follow_the_numbering_of_the_graph() {
    assert_eq!(join(build_graph("2-0 0-1"), "5\n6\n5"), "0/5 1/6 2/5");
    assert_eq!(join(build_graph("3-1 1-2"), "label\nx\nNA\nx"), "1/x 3/x");
    assert_eq!(
        join(build_graph("0-3 1-2"), &"Case Based\n".repeat(4)).matches("/Case Based").count(),
        4
    );
    assert_mentions(&join(build_graph("a-b b-c"), "5\n6\n5"), &["no node column", "0 to 2"]);
    assert_mentions(&join(build_graph("0-1 2-3"), "5\n6\n5"), &["no node column"]);
    assert_mentions(&join(build_graph("0-1 1-2"), "5\n\n6\n5"), &["empty"]);
    assert_mentions(&join(build_graph("0-1 1-2"), "kind\nx\ny\nx"), &["header"]);
    let mut graph = build_graph("2-1");
    graph.set_features(&read_features("f.csv", "0.5,2\n1.5,0").unwrap().0).unwrap();
    assert_eq!(format_entries(graph.features().unwrap()), "1/0:0.5 1/1:2 2/0:1.5");
}

/// Returns the names of the features that remain beside labels of three classes in the column `fraud`.
fn exclude_labels(column: &str, format_cell: fn(usize) -> String) -> Result<Vec<String>> {
    let rows = |format_cells: &dyn Fn(usize) -> String| {
        String::from_iter((0..60).map(|node| format!("{node},{}\n", format_cells(node))))
    };
    let labels =
        read_labels("l.csv", &format!("node,fraud\n{}", rows(&|node| format!("c{}", node % 3))))?;
    let content = format!(
        "node,age,{column}\n{}",
        rows(&|node| format!("{},{}", 20 + node, format_cell(node)))
    );
    let mut graph = build_graph("0-1");
    graph.set_features(&read_features("f.csv", &content)?.0)?;
    let graph = graph.exclude_labels(&labels)?.0;
    Ok(graph.features().unwrap().columns().iter().map(String::from).collect())
}

#[test]
fn the_label_column_is_removed_from_the_features_and_a_copy_is_refused() {
    assert_eq!(exclude_labels("Fraud", |node| format!("c{}", node % 3)).unwrap(), ["age"]);
    for format_cell in
        [|node| format!("{}", node % 3 * 5), |node| format!("kind{}", (node + 1) % 3)]
    {
        assert_mentions(
            &exclude_labels("outcome", format_cell).unwrap_err().to_string(),
            &["\"outcome\" equals the labels"],
        );
    }
    assert_eq!(
        exclude_labels("score", |node| ((node + node / 59) % 3).to_string()).unwrap(),
        ["age", "score"]
    );
}
