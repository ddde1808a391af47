use hopvec::{
    DeepWalkOptions, Embedding, Error, GenerateOptions, GeneratedGraph, Graph, Names,
    Node2VecOptions, Progress, Result, Sequences, SkipGramOptions, WalkOptions, with_workers,
};

use crate::helpers::{
    assert_mentions, build_graph, build_random_graph, compute_neighbor_accuracy, format_edges,
    generate_communities,
};

fn train_deepwalk(graph: &Graph, skipgram: SkipGramOptions) -> Result<Embedding> {
    let walks = WalkOptions { num_walks: 10, walk_length: 40 };
    hopvec::deepwalk(
        graph,
        &DeepWalkOptions { walks, skipgram, ..Default::default() },
        &Progress::default(),
    )
}

fn build_seeded_options() -> SkipGramOptions {
    SkipGramOptions { dimensions: 24, seed: Some(1), ..Default::default() }
}

#[test]
fn communities_are_recovered_with_and_without_a_seed_and_at_high_learning_rates() {
    let GeneratedGraph { graph, labels, .. } = generate_communities();
    for (seed, learning_rate) in [(Some(1), 0.024), (None, 0.022), (Some(1), 0.1), (None, 0.1)] {
        let embedding = train_deepwalk(
            &graph,
            SkipGramOptions { seed, learning_rate, ..build_seeded_options() },
        )
        .unwrap();
        assert!(compute_neighbor_accuracy(&embedding, &labels) > 0.9, "{seed:?}, {learning_rate}");
    }
}

/// The minibatches of a round share most rows of a small graph, and their summed updates once diverged.
#[test]
fn seeded_runs_are_as_stable_as_unseeded_runs_on_small_graphs() {
    for (nodes, edges) in [(12, 20), (60, 1000), (150, 300), (300, 1500), (700, 9000)] {
        let options = GenerateOptions { nodes, edges, communities: 5, mixing: 0.2, seed: Some(1) };
        let graph = hopvec::generate(&options, &Progress::default()).unwrap().graph;
        let compute_norm = |seed| {
            let embedding =
                train_deepwalk(&graph, SkipGramOptions { seed, ..Default::default() }).unwrap();
            embedding.vectors().values().iter().map(|value| value * value).sum::<f32>().sqrt()
        };
        let ratio = compute_norm(Some(1)) / compute_norm(None);
        assert!((0.4..1.5).contains(&ratio), "{nodes} nodes: {ratio}");
    }
}

#[test]
fn a_seed_gives_the_same_bytes_on_any_number_of_workers() {
    let options = GenerateOptions { nodes: 3000, edges: 9000, seed: Some(1), ..Default::default() };
    let graph = hopvec::generate(&options, &Progress::default()).unwrap().graph;
    let mut options = Node2VecOptions { skipgram: build_seeded_options(), ..Default::default() };
    options.bias.q = 0.5;
    options.walks.num_walks = 1;
    let train_on_workers = |workers| {
        with_workers(Some(workers), || hopvec::node2vec(&graph, &options, &Progress::default()))
            .unwrap()
    };
    let first = train_on_workers(1);
    assert!(first == train_on_workers(2) && first == train_on_workers(7));
}

#[test]
fn every_option_has_an_effect() {
    let graph = build_graph("a-b a-c a-d a-e a-f a-g b-c");
    let changed = [
        SkipGramOptions { seed: Some(2), ..build_seeded_options() },
        SkipGramOptions { window: 3, ..build_seeded_options() },
        SkipGramOptions { negative: 2, ..build_seeded_options() },
        SkipGramOptions { epochs: 2, ..build_seeded_options() },
        SkipGramOptions { learning_rate: 0.01, ..build_seeded_options() },
        SkipGramOptions { sample: 0.0, ..build_seeded_options() },
    ];
    for options in changed {
        assert!(
            train_deepwalk(&graph, options.clone()).unwrap()
                != train_deepwalk(&graph, build_seeded_options()).unwrap(),
            "{options:?}"
        );
    }
}

#[test]
fn degenerate_graphs_get_a_bounded_vector_for_every_node() {
    let complete: String = (0..12).flat_map(|a| (0..a).map(move |b| format!("{a}-{b} "))).collect();
    let star: String = (0..300).map(|leaf| format!("hub-{leaf} ")).collect();
    for edges in [
        "a",
        "a-a",
        "a-b",
        "a>b",
        "a>a b>a",
        "a-b c d-d",
        "a b c",
        "a-b:1e-30 b-c:1e30",
        &complete,
        &star,
    ] {
        for (seed, window, negative) in
            [(Some(1), 10, 5), (None, 10, 5), (Some(1), 1, 1), (Some(1), 40, 15)]
        {
            let graph = build_graph(edges);
            let options = SkipGramOptions { seed, window, negative, ..Default::default() };
            let embedding = train_deepwalk(&graph, options)
                .unwrap_or_else(|error| panic!("{edges}, {window}: {error}"));
            assert_eq!(embedding.names(), graph.names());
            assert!(
                embedding.vectors().values().iter().all(|value| value.abs() < 3.0),
                "{edges}, {window}"
            );
        }
    }
}

#[test]
fn nodes_without_edges_keep_their_small_initial_vectors() {
    let embedding =
        train_deepwalk(&build_graph("a-b b-c c-a x y"), SkipGramOptions::default()).unwrap();
    for node in ["x", "y"] {
        assert!(
            embedding.vector(node).unwrap().iter().map(|value| value * value).sum::<f32>() < 0.03
        );
    }
}

#[test]
fn every_positive_dimension_count_is_accepted() {
    let graph = build_graph("a-b b-c c-a c-d");
    for dimensions in [1, 2, 100, 130, 512] {
        let embedding =
            train_deepwalk(&graph, SkipGramOptions { dimensions, ..build_seeded_options() })
                .unwrap();
        assert_eq!(embedding.vector("d").unwrap().len(), dimensions);
        assert!(embedding.vectors().values().iter().all(|&value| value != 0.0));
    }
    let error = train_deepwalk(&graph, SkipGramOptions { dimensions: 0, ..build_seeded_options() })
        .unwrap_err();
    assert_mentions(&error.to_string(), &["--dimensions", "not 0"]);
}

/// A walk that cannot leave one or two nodes once diverged at twice the default rate.
#[test]
fn tiny_components_beside_a_large_one_are_stable() {
    let large = format_edges(&build_random_graph(1000, 6000, false, false, 1));
    let tiny: String =
        (0..20).map(|index| format!(" x{index}-x{index} y{index}-z{index}")).collect();
    for learning_rate in [0.05, 0.1] {
        let options = SkipGramOptions { learning_rate, ..Default::default() };
        let vectors = train_deepwalk(&build_graph(&(large.clone() + &tiny)), options).unwrap();
        assert!(vectors.vectors().values().iter().all(|value| value.abs() < 5.0));
    }
}

#[test]
fn divergence_is_an_error() {
    for (seed, learning_rate) in [(Some(1), 10.0), (None, 1e6)] {
        let error = train_deepwalk(
            &generate_communities().graph,
            SkipGramOptions { seed, learning_rate, ..build_seeded_options() },
        )
        .unwrap_err();
        assert_mentions(&error.to_string(), &["diverged", "--learning-rate"]);
    }
}

#[test]
fn a_cancelled_job_stops() {
    let progress = Progress::default();
    progress.cancel();
    let result = hopvec::deepwalk(&build_graph("a-b"), &DeepWalkOptions::default(), &progress);
    assert!(matches!(result, Err(Error::Cancelled)));
}

#[test]
fn nodes_that_share_sequences_get_similar_vectors() {
    let mut sequences = Sequences::default();
    for index in 0..3000 {
        let group = index % 4 * 10;
        sequences
            .push(&[index / 4 % 10, index / 40 % 10, index / 7 % 10].map(|member| group + member));
    }
    sequences.push(&(0..25_000).map(|index| index * 7 % 10).collect::<Vec<_>>());
    let names = Names::from_range(0, 40);
    let embedding =
        hopvec::embed_sequences(names, &sequences, &build_seeded_options(), &Progress::default())
            .unwrap();
    assert_eq!(
        compute_neighbor_accuracy(&embedding, &(0..40).map(|node| node / 10).collect::<Vec<_>>()),
        1.0
    );
}
