use hopvec::ReadOptions;

use crate::helpers::{assert_mentions, format_edges, read_edges, read_with};

pub const PAJEK: &str = "% note\r\n*Network x\r\n*Vertices 4\r\n1 \"Li, A\" 0.1 0.2\r\n2 b\r\n3 c\r\n4 d\r\n*Arcs\r\n1 2 2.5 c Red\r\n*Edges\r\n2 3 1\r\n";
pub const GML: &str = "Creator \"me\"\ngraph [ directed 1 # note\n node [ id 1 label \"a &amp; &#22270;\" graphics [ x 1 ] ] node [ id 2 label \"b\" ] node [ id 3 label \"c\" ]\n edge [ source 1 target 2 value 3 ] ]";
pub const GRAPHML: &str = r#"<?xml version="1.0"?><graphml xmlns="x">
<key id="n" for="node" attr.name="name"/><key id="w" for="edge" attr.name="Weight"><default>7</default></key>
<graph edgedefault="undirected"><node id="n0"><data key="n">a &amp; b</data></node><node id="n1"><data key="n"><![CDATA[<c>]]></data></node>
<node id="n2"><data key="n">d</data></node><edge source="n0" target="n1"/><edge source="n1" target="n2" directed="true"><data key="w"> 2 </data></edge></graph></graphml>"#;
pub const GEXF: &str = "\u{feff}<?xml version=\"1.0\"?>\n<gexf><graph defaultedgetype=\"directed\"><nodes><node id=\"0.0\" label=\"x\"/><node id=\"1.0\"/><node id=\"z\"/></nodes>\n<edges><edge source=\"1.0\" target=\"0.0\"/><edge source=\"0.0\" target=\"1.0\" weight=\"8.0\"/></edges></graph></gexf>";
pub const MATRIX_MARKET: &str =
    "%%MatrixMarket matrix coordinate real symmetric\n% note\n3 3 2\n2 1 0.5\n2 2 4\n";

#[test]
fn formats_are_detected_by_content_regardless_of_suffix() {
    let cases = [
        (PAJEK, "Li, A>b:2.5 b>c:1 c>b:1 d"),
        (GML, "a & 图>b:3 c"),
        (GRAPHML, "<c>>a & b:7 <c>>d:2 a & b><c>:7"),
        (GEXF, "0.0>1.0:8 1.0>0.0:1 z"),
        (MATRIX_MARKET, "1-2:0.5 2-2:4 3"),
        ("*vertices 3\n*edgeslist\n1 2 3\n", "1-2 1-3"),
        ("*Vertices 2\n1 same\n2 same\n*Matrix\n0 1\n0 0\n", "1>2"),
        ("*Vertices 2\n*Edges\n1 2\n*Partition p\n*Vertices 2\n7\n9\n", "1-2"),
    ];
    for (content, expected) in cases {
        assert_eq!(read_edges("download.txt", content), expected);
    }
    assert_eq!(read_edges("g.txt", "PAR1 PAR2\ngraph node"), "PAR1-PAR2 graph-node");
    assert_eq!(read_edges("g.nt", "<a> <b>"), "<a>-<b>");
}

#[test]
fn weights_and_names_follow_the_specifications() {
    let graphml = |keys: &str, edges: &str| {
        format!("<graphml>{keys}<graph edgedefault='undirected'>{edges}</graph></graphml>")
    };
    let gexf = |attributes: &str, edges: &str| {
        format!(
            "<gexf><graph><attributes class='edge'>{attributes}</attributes><edges>{edges}</edges></graph></gexf>"
        )
    };
    let weighted = "<edge source='a' target='b'><data key='i'>3</data></edge><edge source='b' target='c'><data key='f'>2</data></edge>";
    let rated = |attributes, id, value| {
        format!(
            "<edge {attributes}><attvalues><attvalue for='{id}' value='{value}'/></attvalues></edge>"
        )
    };
    let (first, second) = ("source='a' target='b'", "source='b' target='c'");
    for content in [
        graphml("<key id='i' for='edge' attr.name='weight'/><key id='f' for='edge' attr.name='weight'/>", weighted),
        graphml("<key id='i' for='node' attr.name='weight'/>", &weighted.replace("'f'", "'i'")),
        gexf("<attribute id='0' title='rating'/><attribute id='1' title='Weight'><default>3</default></attribute>", &(rated(first, 0, 9) + &rated(second, 1, 2))),
        r#"{"nodes": [{"id": "a"}, {"id": "b"}, {"id": "c"}], "links": [{"source": "a", "target": "b", "weight": 3}, {"source": "b", "target": "c", "weight": 2}]}"#.into(),
        r#"{"nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}], "edges": [{"source": 0, "target": 1, "value": 3}, {"source": 1, "target": 2, "value": 2}]}"#.into(),
    ] {
        assert_eq!(read_edges("g.txt", &content), "a-b:3 b-c:2", "{content}");
    }
    for (content, expected) in [
        (
            gexf(
                "<attribute id='0' title='rating'/>",
                &(rated(first, 0, 9) + &rated("source='b' target='c' weight='2'", 0, 7)),
            ),
            "a-b:1 b-c:2",
        ),
        (
            graphml(
                "",
                "<edge source='a' target='b'><graph><edge source='c' target='d'/></graph></edge>",
            ),
            "a-b c-d",
        ),
        ("graph [ node [ id 1 label \"M&uuml;ller & Co\" ] ]".into(), "Müller & Co"),
        ("*Vertices 2 1\n1 \"&#34;a\"\n2 x\n*Edges\n1 2".into(), "column:x-row:\"a"),
        (
            "%MatrixMarket matrix coordinate real general\n3 3 3\n1 2 1\n2 1 1\n3 1 0".into(),
            "1-2 3",
        ),
    ] {
        assert_eq!(read_edges("g.txt", content), expected);
    }
    assert_eq!(read_edges("g.sif", "source\trelation\ttarget\na\tbinds\tb"), "a-b");
}

#[test]
fn list_formats_are_selected_by_suffix_or_option() {
    let lists = "#script.py\n# GMT today\n#\na b c\nb c\nd\ne a b c d\n";
    assert_eq!(read_edges("g.ADJLIST", lists), "a-b a-c a-e b-c b-e c-e d-e");
    assert_mentions(&read_edges("g.txt", lists), &["--format adjlist"]);
    let options = ReadOptions { format: Some("sif".into()), ..Default::default() };
    assert_eq!(
        format_edges(&read_with("g.txt", "a pp b c\nd\n", &options).unwrap().0),
        "a-b a-c d"
    );
    assert_eq!(read_edges("g.sif", "cell wall\tpart of\tcell\n"), "cell-cell wall");
}

#[test]
fn symmetric_matrix_is_undirected() {
    let build_general_matrix =
        |cells| format!("%%MatrixMarket matrix coordinate integer general\n{cells}");
    assert_eq!(read_edges("g.mtx", build_general_matrix("2 2 2\n1 2 1\n2 1 1")), "1-2");
    assert_eq!(read_edges("g.mtx", build_general_matrix("2 2 2\n1 2 1\n2 1 3")), "1>2:1 2>1:3");
    assert_eq!(
        read_edges("g.mtx", build_general_matrix("1 2 1\n1 1 1")),
        "column:1-row:1 column:2"
    );
    assert_eq!(
        read_edges("g.mtx", "%%MatrixMarket matrix array real general\n2 2\n0\n5\n0\n0"),
        "2>1:5"
    );
    assert_eq!(read_edges("g.csv", ",a,b,c\na,0,2,0\nb,2,0,0\nc,0,0,0"), "a-b:2 c");
    assert_eq!(read_edges("g.csv", "a,b,c\n0,1,0\n1,0,0\n0,0,0"), "a-b c");
    assert_eq!(
        read_edges("g.csv", "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",0,1,0\n\"2\",1,0,0\n\"3\",0,0,0"),
        "1-2 3"
    );
    assert_eq!(
        read_edges("g.csv", ",x,y,z\na,1,0,0\nb,0,1,0\nc,0,0,1"),
        "column:x-row:a column:y-row:b column:z-row:c"
    );
    assert_eq!(read_edges("g.txt", "0 1 1\n0 2 1\n0 3 1\n1 0 1"), "0-1:2 0-2:1 0-3:1");
    assert_eq!(read_edges("g.txt", "0 1 0\n0 0 1\n0 0 0"), "0>1 1>2");
}

#[test]
fn xml_encoding_declaration_is_applied() {
    let content = b"<?xml version='1.0' encoding='ISO-8859-1'?><graphml><graph><node id='caf\xe9'/></graph></graphml>";
    assert_eq!(read_edges("g.graphml", content), "café");
}

#[test]
fn unsupported_formats_are_rejected_by_name() {
    let cases: [(&str, &[u8], &str); 11] = [
        ("g.graph", b"4 4\n2 3\n1 3\n1 2 4\n3\n", "METIS"),
        ("g.lgl", b"# a\nb 1\n", "LGL"),
        ("g.txt", b"a 1\nb {}\nb 0\n", "multiline"),
        ("g.metis", b"3 3\n2 3\n1 3\n1 2\n", "METIS"),
        ("g.graph", b"3 3\n2 3\n1 3\n1 2\n", "METIS"),
        ("g.csv", b"\xd0\xcf\x11\xe0\xa1\xb1", "Excel"),
        ("g.txt", b"digraph G {\na -> b\n}", "Graphviz"),
        ("g.csv", b"<!DOCTYPE html>\n<html>Not found", "HTML"),
        ("g.csv", b"version https://git-lfs.github.com/spec/v1\nsize 1\n", "LFS"),
        ("g.adjlist", b"a 1\nb {}\nb 0\n", "multiline"),
        ("g.txt", b"{\"nodes\": [1, 2],\n\"links\": []}", "JSON"),
    ];
    for (name, content, format) in cases {
        assert_mentions(&read_edges(name, content), &[name, format, "not read"]);
    }
    assert_eq!(read_edges("g.graph", "1 2\n2 3\n3 4\n"), "1-2 2-3 3-4");
}

#[test]
fn malformed_files_report_their_location() {
    let cases = [
        (PAJEK.replace("2 3 1", "2 9 1"), "line 11: \"9\" is not the number of a vertex"),
        (GML.replace("value 3 ] ]", "value -3 ] ]"), "line 4: the weight -3"),
        (GML.replace("] ]", "]"), "inside a bracket"),
        (GRAPHML.replace("</graph></graphml>", ""), "line 4: the XML is malformed"),
        (GEXF.replace("target=\"1.0\" ", ""), "line 3: the attribute \"target\""),
        (MATRIX_MARKET.replace("0.5", "-1"), "line 4: the weight -1"),
        (MATRIX_MARKET.replace("3 3 2", "3 3 5"), "5 entries are declared and 2 follow"),
    ];
    for (content, expected) in cases {
        assert_mentions(&read_edges("g.txt", content), &["g.txt", expected]);
    }
}

#[test]
fn sizes_and_nesting_over_the_limits_are_rejected() {
    let entity_expansion = "<?xml version='1.0'?><!DOCTYPE g [<!ENTITY a 'aaaa'>]><graphml><graph><node id='&a;'/></graph></graphml>";
    assert_mentions(&read_edges("g.graphml", entity_expansion), &["malformed"]);
    for content in [
        "*Vertices 4000000000".to_owned(),
        MATRIX_MARKET.replace("3 3 2", "900000000 900000000 2"),
        "graph [ ".to_owned() + &"a [ ".repeat(1000),
        "<graphml>".to_owned() + &"<a>".repeat(1000),
    ] {
        assert_mentions(&read_edges("g.txt", content), &["limit"]);
    }
}

/// Both files contain the arcs 0>1:2 and 1>2:3, the features [[1, 0], [0, 0], [0, 5]] and the
/// classes 1, 0, 1. `fixtures/make.py` generates them with SciPy.
#[test]
fn array_archives_provide_graph_features_and_labels() {
    let (options, progress) = (Default::default(), Default::default());
    for (file, graph, classes) in
        [("graph.mat", "0>1:2 1>2:3", ["1", "0"]), ("graph.npz", "a>图:2 图>c:3", ["blue", "red"])]
    {
        let path = format!("{}/tests/fixtures/{file}", env!("CARGO_MANIFEST_DIR"));
        assert_eq!(
            format_edges(&hopvec::read_graph(&path, &Default::default(), &progress).unwrap().0),
            graph
        );
        let features = hopvec::read_features(&path, &options, &progress).unwrap().0;
        assert!(features.values().entries().eq([(0, 0, 1.0), (2, 1, 5.0)]));
        let labels = hopvec::read_labels(&path, &options, &progress).unwrap().0;
        assert!(
            labels
                .values()
                .entries()
                .map(|cell| &labels.columns()[cell.1])
                .eq([classes[0], classes[1], classes[0]])
        );
    }
}
