use hopvec::{EdgeOptions, ReadOptions, TableOptions};

use crate::helpers::{assert_mentions, format_edges, read_edges, read_with};

fn read_with_edge_options(content: &str, edges: EdgeOptions) -> (String, String) {
    let (graph, report) =
        read_with("g.txt", content, &ReadOptions { edges, ..Default::default() }).unwrap();
    (format_edges(&graph), report)
}

#[track_caller]
fn assert_all_read_as(expected: &str, contents: &[&str]) {
    for content in contents {
        assert_eq!(read_edges("g.txt", content), expected, "{content:?}");
    }
}

#[test]
fn node_names_are_preserved_exactly() {
    let names = ["007", "7", "7.0", "NA", "null", "18446744073709551616", "-1", "图", "C#"];
    for (separator, first) in [",", "\t", " "]
        .into_iter()
        .flat_map(|separator| (0..9).map(move |first| (separator, first)))
    {
        let name = |index: usize| names[(first + index) % 9];
        let content: String = (0..8)
            .map(|index| format!("{}{separator}{}\n", name(index), name(index + 1)))
            .collect();
        let (graph, _) = read_with("g.csv", &content, &ReadOptions::default()).unwrap();
        assert!(graph.names().iter().eq((0..9).map(name)), "{content}");
    }
    assert_eq!(read_edges("g.txt", "1 4000000000"), "1-4000000000");
}

#[test]
fn names_may_contain_spaces_delimiters_and_quotes() {
    assert_all_read_as(
        "Boston-New York",
        &["New York,Boston", "New York\tBoston", " New York | Boston ", "\"New York\" Boston"],
    );
    assert_eq!(read_edges("g.csv", "\" a \", b \n\"c,\"\"d\"\"\",\"e\nf\""), " a -b c,\"d\"-e\nf");
    assert_eq!(read_edges("g.tsv", "\"Weird Al\" Y\t5\" disk"), "\"Weird Al\" Y-5\" disk");
    assert_eq!(
        read_edges("g.txt", "sp|P1|A sp|P2|B\nsp|P2|B sp|P3|C"),
        "sp|P1|A-sp|P2|B sp|P2|B-sp|P3|C"
    );
}

#[test]
fn table_dialects_give_the_same_graph() {
    assert_all_read_as(
        "a-b:1.5 b-c:2",
        &[
            "a b 1.5\nb c 2\n",
            "  a   b\t1.5  \r\n\r\nb c 2",
            "a,b,1.5\rb,c,2\r",
            "a;b;1,5\nb;c;2",
            "a b 1,5\nb c 2",
            "a\tb\t1,5\nb\tc\t2",
            "\u{feff}a|b|1.5\nb|c|2",
            "# made by hand, \"2020\n% more\na b 1.5\n# between\nb c 2",
            "from to weight\na b 1.5\nb c 2",
            "WEIGHT,Target,Source\n1.5,b,a\n2,c,b",
            "Friends of 2020\n\nsource,target,weight\na,b,1.5\n,,\nb,c,2",
            "My small graph\nfrom to weight\na b 1.5\nb c 2",
            "Report,,\nExported today,,\n,,\nwho,whom,score\na,b,1.5\nb,c,2",
            "A list of friends\na,b,1.5\nb,c,2",
            "sep=;\nsource;target;weight;;\na;b;1,5;;\nb;c;2;;",
            "source,target,weight\na,b,1.5\nsource,target,weight\nb,c,2",
            ",source,target,weight\n0,a,b,1.5\n1,b,c,2",
            ",0,1,2\n0,a,b,1.5\n1,b,c,2",
            "0,1,2\na,b,1.5\nb,c,2",
            "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",\"a\",\"b\",1.5\n\"2\",\"b\",\"c\",2",
            "\"from\" \"to\" \"weight\"\n\"1\" \"a\" \"b\" 1.5\n\"2\" \"b\" \"c\" 2",
            "from\tto\tweight\n1\ta\tb\t1.5\n2\tb\tc\t2",
            ",Unnamed: 0,who,whom,n\n0,0,a,b,1.5\n1,1,b,c,2",
            "node1,node2,source,score\na,b,BioGRID,1.5\nb,c,IntAct,2",
            "sender,receiver,subject,count\na,b,hi,1.5\nb,c,re,2",
            "who,whom,start,end,weight\na,b,2001,2005,1.5\nb,c,2003,2004,2",
            "head,relation,tail,weight\na,likes,b,1.5\nb,likes,c,2",
            "a b {'weight': 1.5, 'kind': 'x'}\nb c {'kind': 'y', 'weight': np.int64(2)}",
            "#node1\tnode2\thomology\tcombined_score\na\tb\t0\t1.5\nb\tc\t0\t2",
            "id,time,gene_a,gene_b,count\n1,9,a,b,1.5\n2,9,b,c,2",
        ],
    );
}

#[test]
fn header_detection_distinguishes_headers_from_edges() {
    assert_all_read_as(
        "a-b b-c",
        &[
            "source,target\na,b\nb,c",
            "Node1 Node2\na b\nb c",
            "user_id,friend_id\na,b\nb,c",
            "a b {}\nb c {}",
        ],
    );
    assert_all_read_as(
        "1-2 2-3",
        &["u v\n1 2\n2 3", "# FromNodeId\tToNodeId\n1\t2\n#4\t5\n2\t3", "Edges\n1 2\n2 3"],
    );
    assert_eq!(read_edges("g.txt", "node1 node2\nnode3 node4"), "node1-node2 node3-node4");
    assert_eq!(read_edges("g.txt", "0 1\n1 2"), "0-1 1-2");
    assert_eq!(read_edges("g.txt", "u,v\nann,bob\n#_x,bob"), "#_x-bob ann-bob");
    assert_eq!(
        read_edges("g.txt", "(0, 0) (0, 1) {}\n(0, 1) (1, 1) {}"),
        "(0, 0)-(0, 1) (0, 1)-(1, 1)"
    );
    assert_eq!(read_edges("g.txt", "user item\nitem shelf"), "item-shelf item-user");
    let table = |header| TableOptions { header, no_header: !header, ..Default::default() };
    for (content, header, expected) in
        [("x y\na b", true, "a-b"), ("from to\na b", false, "a-b from-to")]
    {
        let (graph, _) = read_with(
            "g.txt",
            content,
            &ReadOptions { table: table(header), ..Default::default() },
        )
        .unwrap();
        assert_eq!(format_edges(&graph), expected);
    }
}

#[test]
fn hashtags_are_names_not_comments() {
    assert_all_read_as(
        "#python-#rust a-b",
        &[
            "a,b\n#rust,#python",
            "#rust,#python\na,b",
            "source,target\n#rust,#python\n# note\na,b",
            "a b\n#rust #python",
        ],
    );
    assert_eq!(read_edges("g.csv", "#rust,#python"), "#python-#rust");
}

#[test]
fn duplicate_edges_are_merged_and_reported() {
    for content in ["a b\na b", "a b\nb a"] {
        let (graph, report) = read_with_edge_options(content, EdgeOptions::default());
        assert_eq!(graph, "a-b");
        assert!(
            report.contains("merged 1 repeated edge") || report.contains("both directions"),
            "{report}"
        );
        assert_eq!(
            read_with_edge_options(
                content,
                EdgeOptions { count_repeats: true, ..Default::default() }
            )
            .0,
            "a-b:2"
        );
    }
    assert_eq!(read_edges("g.txt", "a b 3\nb a 3\nb c 5\nc b 5\nc c 1"), "a-b:3 b-c:5 c-c:1");
    let (graph, report) =
        read_with_edge_options("a b 2\nb a 4\nb c 5\nb c 1", EdgeOptions::default());
    assert_eq!(graph, "a-b:6 b-c:6");
    assert_mentions(&report, &["merged 2 repeated edges, summing weights", "weight in column 3"]);
}

#[test]
fn an_edge_in_both_directions_keeps_its_weight_beside_edges_listed_once() {
    assert_eq!(read_edges("g.txt", "a b 3\nb a 3\nb c 5"), "a-b:3 b-c:5");
    assert_eq!(read_edges("g.txt", "a b 3\nb a 3\nb c 5\nc b 1"), "a-b:6 b-c:6");
}

#[test]
fn delimiter_detection_ignores_separators_inside_cells() {
    assert_all_read_as("a-b", &["a,b,2024-01-31 09:00", "a::b::x", "a,b,Ann Lee,x"]);
    assert_eq!(read_edges("g.csv", "1,Ann Lee,5\n2,Bo Li,4"), "1-Ann Lee:5 2-Bo Li:4");
    assert_eq!(read_edges("g.txt", "std::a::b std::c::d"), "std::a::b-std::c::d");
    assert_eq!(
        read_edges("g.adjlist", "(0, 0) (0, 1) (1, 0)\n(0, 1)"),
        "(0, 0)-(0, 1) (0, 0)-(1, 0)"
    );
}

#[test]
fn stray_quotes_do_not_join_rows() {
    let content = "user\titem\ttitle\nu\ta\t\"Large\nu\tb\tplain\nv\tc\t12\"\n";
    assert_mentions(&read_edges("g.tsv", content), &["line 2", "quote", "joins 3 lines"]);
}

#[test]
fn a_first_line_of_counts_is_skipped() {
    assert_all_read_as("1-2:5 2-3:1", &["3 2\n1 2 5\n2 3 1", "2\n1 2 5\n2 3 1"]);
    let ring = String::from_iter((0..300).map(|node| format!("{node} {}\n", (node + 1) % 300)));
    assert_eq!(read_edges("g.txt", format!("300 300\n{ring}")), read_edges("g.txt", ring));
    assert_eq!(read_edges("g.txt", "3 2\n1 2\n1 3"), "1-2 1-3 2-3");
}

#[test]
fn null_markers_stay_names_and_are_reported() {
    let (graph, report) = read_with_edge_options("a \\N\nb -", EdgeOptions::default());
    assert_eq!(graph, "--b \\N-a");
    assert_mentions(&report, &[r#""\\N" looks like a missing"#, r#""-" looks like a missing"#]);
}

#[test]
fn a_decimal_comma_after_the_sample_applies_to_earlier_rows() {
    let content = "a;b;1\n".repeat(300) + "c;d;1.234\ne;f;0,5";
    assert_eq!(read_edges("g.csv", content), "a-b:300 c-d:1234 e-f:0.5");
}

#[test]
fn direction_comes_from_the_file_or_the_options() {
    assert_eq!(
        read_with_edge_options(
            "a b\nb a\nb c",
            EdgeOptions { directed: true, ..Default::default() }
        )
        .0,
        "a>b b>a b>c"
    );
    assert_eq!(read_edges("out.x", "% asym unweighted\n% 1 2 2\n2 1 1 99"), "2>1");
    assert_eq!(
        read_edges("g.csv", "Source,Target,Type\nb,a,Directed\nb,c,Undirected"),
        "b>a b>c c>b"
    );
    assert_eq!(
        read_with_edge_options(
            "Source,Target,Type\nb,a,Directed",
            EdgeOptions { undirected: true, ..Default::default() }
        )
        .0,
        "a-b"
    );
}

#[test]
fn bipartite_nodes_get_distinct_types() {
    let options = ReadOptions { bipartite: true, ..Default::default() };
    let (graph, _) = read_with("g.csv", "user,item,rating\n1,1,5\n2,1,3", &options).unwrap();
    assert_eq!(format_edges(&graph), "item:1-user:1:5 item:1-user:2:3");
    assert_eq!([0, 1, 2].map(|node| graph.node_types().unwrap().type_of(node)), [0, 1, 0]);
    assert_eq!(read_edges("out.x", "% bip unweighted\n1 1"), "source:1-target:1");
}

#[test]
fn weight_detection_excludes_times_and_text() {
    assert_eq!(read_edges("g.csv", "source,target,year\na,b,1999"), "a-b");
    let options = ReadOptions { weight: Some("YEAR".into()), ..Default::default() };
    assert_eq!(
        format_edges(&read_with("g.csv", "source,target,year\na,b,1999", &options).unwrap().0),
        "a-b:1999"
    );
    assert_mentions(
        &read_edges("g.txt", "a b 1407470400\nb c 1376539200"),
        &["line 1", "Unix times", "--weight", "--unweighted"],
    );
    assert_mentions(&read_edges("g.txt", "New York Boston\nLos Angeles Reno"), &["--source"]);
}

#[test]
fn low_weight_edges_are_dropped_and_their_nodes_kept() {
    let (graph, report) = read_with_edge_options("a b 0\nb c 2", EdgeOptions::default());
    assert_eq!(graph, "a b-c:2");
    assert_mentions(&report, &["dropped 1 edge of weight 0", "kept 1 node with no edge"]);
    assert_eq!(
        read_with_edge_options(
            "a b -1\nb c 2",
            EdgeOptions { min_weight: Some(2.0), unweighted: true, ..Default::default() }
        )
        .0,
        "a b-c"
    );
}

#[test]
fn invalid_weight_reports_its_location() {
    for value in ["-2", "NaN", "inf", "heavy"] {
        let content = format!("a b 1\n\n# note\r\nb c {value}\nc d 1");
        assert_mentions(&read_edges("g.txt", &content), &["g.txt, line 4", value, "--unweighted"]);
        assert_eq!(
            read_with_edge_options(
                &content,
                EdgeOptions { unweighted: true, ..Default::default() }
            )
            .0,
            "a-b b-c c-d"
        );
    }
    assert_mentions(&read_edges("g.tsv", "a\tb\t1,234"), &["line 1", "could be 1234 or 1.234"]);
}

#[test]
fn malformed_table_reports_its_location() {
    let cases = [
        ("a b\nc\nd e", "line 2: the row has 1 field"),
        ("c\na b\nd e", "line 1: the row has 1 field"),
        ("a,b\nc,\nd,e", "line 2: column 2 is empty"),
        ("\t2\n2\t3\n3\t4", "line 1: column 1 is empty"),
        (",b,1.5\nb,c,2\nc,d,3", "line 1: column 1 is empty"),
        ("a,b\nc,d,e\nd,e", "line 2: the row has 3 fields"),
        ("a,b\n\"c,d\nd,e", "line 2: a quote"),
        ("a\nb", "line 1: an edge needs two columns"),
        ("", "line 1: there are no edges"),
        ("source,target\n", "there are no edges"),
    ];
    for (content, expected) in cases {
        assert_mentions(&read_edges("g.txt", content), &["g.txt", expected]);
    }
}

#[test]
fn numeric_row_after_the_sample_may_use_spaces_for_tabs() {
    assert_eq!(read_edges("g.txt", "1\t2\n".repeat(300) + "2 3\n"), "1-2 2-3");
    assert_mentions(&read_edges("g.txt", "a\tb\n".repeat(300) + "New York\n"), &["line 301"]);
}

#[test]
fn name_after_the_sample_may_contain_a_space() {
    assert_eq!(
        read_edges("g.txt", "a\tb\t1\n".repeat(300) + "New York\tb\t2"),
        "New York-b:2 a-b:300"
    );
}

#[test]
fn quoted_newlines_are_preserved_across_chunk_boundaries() {
    let content = "a,\"x\ny,z\n\"\n".repeat(200_000);
    assert_eq!(read_edges("g.csv", &content), "a-x\ny,z\n");
    assert_mentions(&read_edges("g.csv", content + "oops"), &["line 600001:"]);
}

#[test]
fn lines_are_counted_across_blocks() {
    for terminator in ["\n", "\r\n", "\r"] {
        let content = format!("10 200{terminator}").repeat(400_000) + "oops";
        assert_mentions(&read_edges("g.txt", content), &["line 400001:"]);
    }
}

#[test]
fn non_utf8_text_requires_a_bom_or_the_encoding_option() {
    let latin1_bytes = b"a b\nb caf\xe9\n";
    assert_mentions(&read_edges("g.txt", latin1_bytes), &["line 2", "--encoding"]);
    let table = TableOptions { encoding: Some("latin-1".into()), ..Default::default() };
    assert_eq!(
        format_edges(
            &read_with("g.txt", latin1_bytes, &ReadOptions { table, ..Default::default() })
                .unwrap()
                .0
        ),
        "a-b b-café"
    );
    let utf16: Vec<u8> = "\u{feff}a\t图\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read_edges("g.txt", &utf16), "a-图");
    assert_mentions(&read_edges("g.txt", &utf16[2..]), &["--encoding"]);
}

#[test]
fn line_over_the_length_limit_is_rejected() {
    assert_mentions(&read_edges("g.txt", "a".repeat(66 << 20)), &["line 1", "64 MiB"]);
}
