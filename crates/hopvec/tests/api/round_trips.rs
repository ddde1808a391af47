//! Written files round-trip, and no input makes a reader panic.

use std::path::Path;

use hopvec::{
    EdgeOptions, Embedding, Error, Graph, GraphBuilder, GraphWriter, Matrix, Names, Progress,
    Result, VectorWriter,
};
use proptest::collection::{btree_set, vec};
use proptest::prelude::*;

use crate::formats::{GEXF, GML, GRAPHML, MATRIX_MARKET, PAJEK};
use crate::helpers::{
    assert_mentions, build_graph, build_proptest_config, format_edges, read_edges, read_with,
    with_file,
};

const GRAPH_FILES: [&str; 8] =
    ["g.tsv", "g.csv", "g.edgelist", "g.parquet", "g.mtx", "g.graphml", "g.tsv.gz", "g.csv.zst"];
const VECTOR_FILES: [&str; 7] =
    ["v.emb", "v.txt.gz", "v.bin", "v.npz", "v.parquet", "v.csv", "v.tsv"];

fn write_to_bytes(name: &str, write: impl FnOnce(&Path) -> Result<()>) -> Result<Vec<u8>> {
    with_file(name, "", |path| write(path).map(|()| std::fs::read(path).unwrap()))
}

fn serialize_graph(name: &str, graph: &Graph) -> Result<Vec<u8>> {
    write_to_bytes(name, |path| GraphWriter::create(Some(path))?.write(graph, &Progress::default()))
}

fn serialize_vectors(name: &str, embedding: &Embedding) -> Result<Vec<u8>> {
    write_to_bytes(name, |path| {
        VectorWriter::create(Some(path))?.write(embedding, &Progress::default())
    })
}

fn read_vectors(name: &str, bytes: &[u8]) -> Result<Embedding> {
    with_file(name, bytes, |path| {
        hopvec::read_vectors(path, &Default::default(), &Progress::default())
    })
    .map(|result| result.0)
}

fn generate_names() -> impl Strategy<Value = Vec<String>> {
    let name = prop_oneof![
        "[ a1,;|\t\n\r\"'#%=+@{}<&.\\\\\u{feff}-]{1,5}",
        "(source|target|weight|type|node|Node|x0|NA|0|1|2|007|1,5|-1|1e9|PAR1|\\*Vertices)",
        "\\PC{1,12}",
    ];
    btree_set(name, 1..7).prop_map(Vec::from_iter).prop_shuffle()
}

proptest! {
    #![proptest_config(build_proptest_config(200))]

    #[test]
    fn graphs_round_trip(
        names in generate_names(),
        edges in vec((0..6_usize, 0..6_usize, prop_oneof![Just(1.0), Just(1.5e9), 1e-9..1e3]), 0..8),
        (directed, weighted) in any::<(bool, bool)>(),
    ) {
        let mut builder = GraphBuilder::new(&EdgeOptions { directed: directed && !edges.is_empty(), ..Default::default() }).unwrap();
        names.iter().for_each(|name| drop(builder.node(name)));
        for (source, target, weight) in edges {
            builder.edge(&names[source % names.len()], &names[target % names.len()], weighted.then_some(weight)).unwrap();
        }
        let graph = builder.finish().unwrap().0;
        let has_unit_weights = graph.edges().all(|edge| edge.2 == 1.0) && graph.is_weighted();
        for file in GRAPH_FILES.into_iter().filter(|&file| !(file == "g.mtx" && has_unit_weights)) {
            prop_assert_eq!(read_edges(file, serialize_graph(file, &graph).unwrap()), format_edges(&graph), "{}", file);
        }
    }

    #[test]
    fn vectors_round_trip(names in generate_names(), dimensions in 1..4_usize, values in vec(prop::num::f32::NORMAL | prop::num::f32::ZERO, 18)) {
        let vectors = Matrix::new(dimensions, values[..names.len() * dimensions].to_vec());
        let embedding = Embedding::new(Names::from_unique(&names).unwrap(), vectors).unwrap();
        for file in VECTOR_FILES {
            match serialize_vectors(file, &embedding) {
                Err(Error::Usage(problem)) => prop_assert!(problem.contains("word2vec") && names.concat().contains(char::is_whitespace)),
                result => prop_assert_eq!(read_vectors(file, &result.unwrap()).map_err(|error| error.to_string()), Ok(embedding.clone()), "{}", file),
            }
        }
    }
}

fn build_sample_files() -> Vec<(&'static str, Vec<u8>)> {
    let graph = build_graph("a>b:2 b>c:3 d");
    let embedding = Embedding::new(graph.names().clone(), Matrix::new(2, vec![0.5; 8])).unwrap();
    let texts = [
        PAJEK,
        GML,
        GRAPHML,
        GEXF,
        MATRIX_MARKET,
        "Title\n\n,a,b,c\na,0,\"1\",0\nb,1,0,0\nc,0,0,0\n",
        "{\"a\": [1]}",
        "a b {'weight': 1}\n#c d\n",
    ];
    let fixtures = [
        ("g.mat", &include_bytes!("../fixtures/graph.mat")[..]),
        ("g.npz", include_bytes!("../fixtures/graph.npz")),
    ];
    let graphs = GRAPH_FILES.map(|file| (file, serialize_graph(file, &graph).unwrap()));
    let vectors = VECTOR_FILES.map(|file| (file, serialize_vectors(file, &embedding).unwrap()));
    let static_files = texts.map(|text| ("g.txt", text.as_bytes())).into_iter().chain(fixtures);
    static_files.map(|(file, bytes)| (file, bytes.to_vec())).chain(graphs).chain(vectors).collect()
}

#[test]
fn corrupt_files_parse_or_report_their_file_name() {
    let sample_files = build_sample_files();
    let bytes = prop_oneof![any::<u8>(), prop::sample::select(&b"\n\r\t \",#09-[]<>*\xff\0"[..])];
    let cases = std::env::var("HOPVEC_FUZZ_CASES").map_or(1500, |cases| cases.parse().unwrap());
    proptest!(build_proptest_config(cases), |(file_index in 0..sample_files.len(), edits in vec((any::<prop::sample::Index>(), bytes, 0..8), 1..4))| {
        let (file, mut content) = sample_files[file_index].clone();
        for (position, byte, mutation) in edits {
            let offset = position.index(content.len());
            match mutation {
                0 => content.truncate(offset + 1),
                1 => content.insert(offset, byte),
                _ => content[offset] = byte,
            }
        }
        let (options, progress) = (Default::default(), Progress::default());
        let errors = with_file(file, &content, |path| [
            hopvec::read_graph(path, &Default::default(), &progress).err(),
            hopvec::read_features(path, &options, &progress).err(),
            hopvec::read_labels(path, &options, &progress).err(),
            hopvec::read_vectors(path, &options, &progress).err(),
            hopvec::read_sequences(path, &Default::default(), &progress).err(),
        ]);
        for error in errors.into_iter().flatten() {
            prop_assert!(error.to_string().contains(file), "{}", error);
        }
    });
}

#[test]
fn every_format_keeps_direction_and_node_types() {
    let typed = read_with("g.csv", "user,item\n1,1\n2,1\n2,2", &Default::default()).unwrap().0;
    for graph in [typed, build_graph("a>b b>a")] {
        for file in GRAPH_FILES.into_iter().chain(["g.npz"]) {
            let copy = read_with(file, serialize_graph(file, &graph).unwrap(), &Default::default())
                .unwrap()
                .0;
            let get_types = |graph: &Graph| graph.node_types().map(|types| types.names().to_vec());
            assert_eq!(
                (format_edges(&copy), get_types(&copy)),
                (format_edges(&graph), get_types(&graph)),
                "{file}"
            );
        }
    }
}

#[test]
fn zstd_may_start_with_a_skippable_frame() {
    let frame = serialize_graph("g.tsv.zst", &build_graph("a-b")).unwrap();
    assert_eq!(
        read_edges("g.tsv.zst", [&b"\x50\x2a\x4d\x18\x01\0\0\0x"[..], &frame].concat()),
        "a-b"
    );
}

#[test]
#[cfg(unix)]
fn output_creates_the_target_of_a_dangling_link() {
    let directory = tempfile::tempdir().unwrap();
    let link = directory.path().join("link.tsv");
    std::os::unix::fs::symlink("target.tsv", &link).unwrap();
    GraphWriter::create(Some(&link))
        .unwrap()
        .write(&build_graph("a-b"), &Progress::default())
        .unwrap();
    assert!(link.is_symlink() && directory.path().join("target.tsv").is_file());
}

#[test]
fn truncated_compressed_file_is_rejected() {
    let graph = build_graph(
        &(0..5000).map(|node| format!("{node}-{} ", node * 7919 % 5003)).collect::<String>(),
    );
    for file in ["g.tsv.gz", "g.tsv.zst"] {
        let bytes = serialize_graph(file, &graph).unwrap();
        for length in [bytes.len() / 2, bytes.len() - 1] {
            assert_mentions(&read_edges(file, &bytes[..length]), &[file, "line", "truncated"]);
        }
    }
}

#[test]
#[cfg(unix)]
fn os_error_is_not_reported_as_a_corrupt_file() {
    let directory = tempfile::tempdir().unwrap();
    // The first path fails in `open`, and the second in `read`.
    for path in [&directory.path().join("missing.npz"), directory.path()] {
        let result = hopvec::read_graph(path, &Default::default(), &Progress::default());
        assert!(matches!(result, Err(Error::Io { action: "read", .. })), "{path:?}");
    }
}

#[test]
fn formulas_are_escaped_only_in_csv() {
    let mut builder = GraphBuilder::new(&EdgeOptions::default()).unwrap();
    builder.edge("=SUM(A1)", "-1", None).unwrap();
    let graph = builder.finish().unwrap().0;
    assert_eq!(serialize_graph("g.tsv", &graph).unwrap(), b"source\ttarget\n=SUM(A1)\t-1\n");
    let csv = serialize_graph("g.csv", &graph).unwrap();
    assert_eq!(csv, b"source,target\n'=SUM(A1),-1\n");
    assert_mentions(
        &read_with("g.csv", csv, &Default::default()).unwrap().1,
        &["apostrophe from 1 cell"],
    );
}

#[test]
fn third_party_vectors_are_read_and_malformed_ones_rejected() {
    let expected = Embedding::new(
        Names::from_unique(["a", "7"]).unwrap(),
        Matrix::new(2, vec![0.5, -1.0, 2.0, 3.0]),
    )
    .unwrap();
    for content in [
        "2 2\r\na 0.5 -1 \r\n7 2 3e0\r\n\r\n",
        "a 0.5 -1\n7 2 3",
        ",0,1\na,0.5,-1\n7,2,3",
        "a 5e-01 -1\n7 2 3",
        "name,embedding\na,\"[0.5, -1]\"\n7,[2. 3.]",
        "id;x;y\na;0,5;-1\n7;2;3",
    ] {
        assert_eq!(read_vectors("v.txt", content.as_bytes()).unwrap(), expected, "{content}");
    }
    assert_eq!(
        read_vectors("v.txt", b"the 0.1 0.2\n# 0.1 0.1\n\" 0.2 0.2\n").unwrap().names().len(),
        3
    );
    assert_eq!(read_vectors("v.bin", b"2 2\na 0.5 -1\n7 2 3\n").unwrap(), expected);
    for (content, problem) in [
        ("0.5 0.1 0.2\n1.5 0.3 0.4", "no column names the nodes"),
        ("0,1,2,3,4\n0.5,0.1,1,1,1.5\n1.5,0,1,1,1", "--node-column"),
        ("3 2\na 1 2", "3 vectors are declared"),
        ("1 2\n\na 1", "line 3"),
        ("1 1\na nan", "line 2"),
        ("2 1\na 1\na 2", "twice"),
    ] {
        assert_mentions(
            &read_vectors("v.emb", content.as_bytes()).unwrap_err().to_string(),
            &[problem],
        );
    }
}
