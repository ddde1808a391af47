use hopvec::{AttributeOptions, Attributes, Progress, ReadOptions, Result};

use crate::helpers::{assert_mentions, build_graph, format_edges, read_with, with_file};

pub fn read_features(name: &str, content: &str) -> Result<(Attributes, String)> {
    let result = with_file(name, content, |path| {
        hopvec::read_features(path, &AttributeOptions::default(), &Progress::default())
    });
    result.map(|(features, report)| (features, report.to_string()))
}

pub fn read_labels(name: &str, content: &str) -> Result<Attributes> {
    with_file(name, content, |path| {
        hopvec::read_labels(path, &AttributeOptions::default(), &Progress::default())
    })
    .map(|result| result.0)
}

/// Formats each entry as `node/column`, with `:value` unless the value is 1.
pub fn format_entries(attributes: &Attributes) -> String {
    let format_entry = |(node, column, value): (u32, u32, f64)| {
        let key = format!("{}/{}", &attributes.nodes()[node], &attributes.columns()[column]);
        if value == 1.0 { key } else { format!("{key}:{}", (value * 100.0).round() / 100.0) }
    };
    let mut entries: Vec<_> = attributes.values().entries().map(format_entry).collect();
    entries.sort();
    entries.join(" ")
}

#[test]
fn sparse_feature_formats_give_the_same_matrix() {
    let cases = [
        ("f.tsv", "a\t0\t1\na\t2\t1\nb\t1\t1"),
        ("f.txt", "a 0\nb 1\na 2"),
        ("f.csv", "Node_ID,Feature_ID,Value\na,0,1\na,2,1\nb,1,1\nb,2,0"),
        ("f.json", r#"{"a": [0, 2], "b": [1]}"#),
        ("f.content", "a 1 0 1 red\nb 0 1 0 blue"),
        ("f.txt", "a 1 0 1\nb 0 1 0"),
        ("f.csv", ",0,1,2\na,1,0,1\nb,0,1,0"),
    ];
    for (name, content) in cases {
        assert_eq!(
            format_entries(&read_features(name, content).unwrap().0),
            "a/0 a/2 b/1",
            "{content}"
        );
    }
}

#[test]
fn mixed_table_is_one_hot_encoded_and_imputed() {
    let content =
        "People\n\nid;age;city;member;label\na;10,5;Oslo;1;x\nb;;Rome;0;y\nc;30,5;Oslo;1;x";
    let (features, report) = read_features("f.csv", content).unwrap();
    assert_eq!(
        format_entries(&features),
        "a/age:10.5 a/city=Oslo a/member b/age:20.5 b/city=Rome c/age:30.5 c/city=Oslo c/member"
    );
    assert_mentions(
        &report,
        &["1 text column one-hot", "filled 1 empty cell", "left out \"label\""],
    );
}

#[test]
fn invalid_features_report_their_location() {
    let read_error_message = |content| read_features("f.csv", content).unwrap_err().to_string();
    assert_mentions(
        &read_error_message("id,x,z,w\na,1,2,3\nb,one,2,3\nc,3,4,5"),
        &["line 3", "\"x\"", "\"one\" is not a number"],
    );
    assert_mentions(&read_error_message("id,x,z,w\na,1,2,3\na,1,2,4"), &["line 3", "listed twice"]);
    assert_mentions(&read_error_message("a,0,1\na,1,inf"), &["line 2", "not finite"]);
}

#[test]
fn label_formats_give_the_same_matrix() {
    for content in
        ["a x\na y\nb y", "a x y\nb y", "label,node\nx,a\ny,a\ny,b\n,c", "id,x,y\na,1,1\nb,0,1"]
    {
        assert_eq!(
            format_entries(&read_labels("l.txt", content).unwrap()),
            "a/x a/y b/y",
            "{content}"
        );
    }
    assert_eq!(
        format_entries(&read_labels("l.content", "a 1 0 red\nb 0 1 blue").unwrap()),
        "a/red b/blue"
    );
    assert_eq!(format_entries(&read_labels("l.csv", "id,class\na,1\nb,NA").unwrap()), "a/1");
    assert_eq!(format_entries(&read_labels("l.csv", "id,class\na,EU\nb,NA").unwrap()), "a/EU b/NA");
    assert_mentions(
        &read_labels("l.csv", "id,age,city\na,3,Oslo").unwrap_err().to_string(),
        &["--label-column"],
    );
}

#[test]
fn node_column_takes_precedence_over_row_index() {
    for content in
        [",user_id,label\n0,7,x\n1,0,y", "Id,Label,class\n7,ann,x\n0,bob,y", ",0\n7,x\n0,y"]
    {
        assert_eq!(format_entries(&read_labels("l.csv", content).unwrap()), "0/y 7/x", "{content}");
    }
    assert_eq!(
        format_entries(
            &read_features("f.csv", "Id,Label,member,class\n7,ann,1,1\n0,bob,0,2").unwrap().0
        ),
        "7/member"
    );
}

#[test]
fn attributes_match_by_name_and_add_unknown_nodes() {
    let (mut graph, labels) =
        (build_graph("a-b b-c"), read_labels("l.txt", "d 1\nc 2\na 3").unwrap());
    let report = graph.adopt(&labels, "labels").unwrap().to_string();
    assert_mentions(&report, &["labels for 1 unknown node", "no labels for 1 node"]);
    assert_eq!(format_edges(&graph), "a-b b-c d");
    let aligned = labels.for_nodes(graph.names());
    assert_eq!(
        (format_entries(&aligned).as_str(), aligned.values().row_count()),
        ("a/3 c/2 d/1", 4)
    );
}

#[test]
fn attributes_without_matching_nodes_are_rejected() {
    let error =
        build_graph("a-b").adopt(&read_labels("l.txt", "x 1\ny 2").unwrap(), "labels").unwrap_err();
    assert_mentions(&error.to_string(), &["0 of 2 IDs in the labels", "\"x\"", "\"a\""]);
}

#[test]
fn node_list_adds_edgeless_nodes() {
    for content in [
        "a\nNew York",
        "New York\na",
        "New York",
        "Id,Label\nNew York,big\na,small",
        "name\nNew York",
    ] {
        let read = |path: &std::path::Path| {
            read_with(
                "g.txt",
                "a b",
                &ReadOptions { nodes: Some(path.into()), ..Default::default() },
            )
        };
        assert_eq!(
            format_edges(&with_file("n.csv", content, read).unwrap().0),
            "New York a-b",
            "{content}"
        );
    }
}
