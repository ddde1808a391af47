//! The shaders, on a software GPU.

use hopvec::{Bias, Device, Error, Method, Progress, Seed, Sequences, WalkOptions, Walker};
use hopvec_core::random::AliasSampler;
use hopvec_gpu::{Gpu, SequenceSampler};
use hopvec_graph::{NeighborSampler, SequenceSource};
use serde_json::{Value, json};

use crate::helpers::{
    assert_mentions, build_graph, build_random_graph, compute_neighbor_accuracy,
    generate_communities,
};

fn parse_software_gpu_method(mut options: Value) -> Method {
    options["device"] = json!(Device::SoftwareGpu);
    serde_json::from_value(options).unwrap()
}

fn sample_sequences(
    gpu: &Gpu,
    source: SequenceSource,
    keep_thresholds: &[u32],
    count: u64,
) -> Sequences {
    SequenceSampler::new(gpu, source, keep_thresholds, Seed::new(Some(1)))
        .unwrap()
        .sample_sequences(0..count)
        .unwrap()
}

#[test]
#[ignore = "needs a software GPU"]
fn every_step_has_its_exact_frequency() {
    let gpu = Gpu::open_software().unwrap();
    crate::walks::assert_exact_frequencies(|walker| {
        sample_sequences(&gpu, SequenceSource::Walks(walker), &[], walker.walk_count())
    });
}

#[test]
#[ignore = "needs a software GPU"]
fn stars_and_subsampled_walks_have_the_expected_frequencies() {
    let gpu = Gpu::open_software().unwrap();
    let graph = build_graph("a-b:3 a-c:1 d");
    let compute_frequency = |nodes: &[u32], node| {
        nodes.iter().filter(|&&other| other == node).count() as f64 / nodes.len() as f64
    };
    let sampler = &NeighborSampler::new(graph.arcs());
    let centers = &AliasSampler::new([4.0, 1.0, 0.0, 0.0].into_iter());
    let stars = sample_sequences(
        &gpu,
        SequenceSource::Stars { sampler, centers, leaf_count: 4 },
        &[],
        20_000,
    );
    let leaves_of_a = Vec::from_iter(
        stars.iter().filter(|star| star[0] == 0).flat_map(|star| &star[1..]).copied(),
    );
    assert!(
        (leaves_of_a.len() as f64 / 80_000.0 - 0.8).abs() < 0.01
            && (compute_frequency(&leaves_of_a, 1) - 0.75).abs() < 0.01
    );

    let walker =
        Walker::new(&graph, &WalkOptions::default(), &Bias::default(), Seed::new(Some(1))).unwrap();
    let walks = sample_sequences(
        &gpu,
        SequenceSource::Walks(&walker),
        &[u32::MAX / 4, u32::MAX, u32::MAX, 0],
        1000,
    );
    assert!(
        (compute_frequency(walks.nodes(), 0) - 0.2).abs() < 0.01
            && compute_frequency(walks.nodes(), 3) == 0.0
    );
}

#[test]
#[ignore = "needs a software GPU"]
fn a_graph_in_several_bindings_has_the_same_walks() {
    let graph = build_random_graph(300, 1000, false, true, 1);
    let bias = Bias { p: 0.5, q: 2.0, plus: true };
    let options = WalkOptions { num_walks: 1, walk_length: 9 };
    let walker = Walker::new(&graph, &options, &bias, Seed::new(Some(1))).unwrap();
    let [unsharded, sharded] = [u64::MAX, 4096].map(|bytes| {
        sample_sequences(
            &Gpu::open_software().unwrap().with_max_binding_bytes(bytes),
            SequenceSource::Walks(&walker),
            &[],
            100,
        )
    });
    assert_eq!(unsharded, sharded);
    let small_gpu = Gpu::open_software().unwrap().with_max_binding_bytes(64);
    let error =
        SequenceSampler::new(&small_gpu, SequenceSource::Walks(&walker), &[], Seed::new(None))
            .err()
            .unwrap();
    assert_mentions(&error.to_string(), &["cannot allocate", "--device cpu"]);
}

#[test]
#[ignore = "needs a software GPU"]
fn communities_are_recovered() {
    let generated = generate_communities();
    for options in [
        json!({"method": "deepwalk", "num_walks": 3, "walk_length": 40, "epochs": 2}),
        json!({"method": "node2vec", "num_walks": 6, "walk_length": 40, "q": 0.5, "dimensions": 30}),
        json!({"method": "line", "samples": 300_000, "dimensions": 32}),
        json!({"method": "auto", "num_walks": 3, "dimensions": 32, "seed": 1}),
    ] {
        let result = parse_software_gpu_method(options.clone())
            .fit(&generated.graph, &Progress::default())
            .unwrap();
        let accuracy = compute_neighbor_accuracy(&result.embedding, &generated.labels);
        assert!(accuracy > 0.85, "{options}: {accuracy}");
        assert_mentions(&result.report.to_string(), &["trained on"]);
        assert_eq!(result.report.to_string().contains("seed"), options["seed"] == 1);
    }
}

#[test]
#[ignore = "needs a software GPU"]
fn degenerate_graphs_get_bounded_vectors() {
    for edges in ["a", "a-a", "a-b", "a>b", "a-b c-d e", "a-b:1e-30 b-c:1e30", "h-a h-b h-c h-d"] {
        for options in [
            json!({"method": "node2vec", "p": 0.1, "q": 3}),
            json!({"method": "line", "samples": 5000}),
        ] {
            let embedding = parse_software_gpu_method(options)
                .fit(&build_graph(edges), &Progress::default())
                .unwrap()
                .embedding;
            assert!(embedding.vectors().values().iter().all(|value| value.abs() < 5.0), "{edges}");
        }
    }
}

/// Some versions of lavapipe exit long loops early, which must be reported.
#[test]
#[ignore = "needs a software GPU"]
fn a_long_walk_is_complete_or_an_error() {
    let gpu = Gpu::open_software().unwrap();
    let graph = build_graph("a-b");
    let options = WalkOptions { num_walks: 1, walk_length: 100_000 };
    let walker = Walker::new(&graph, &options, &Bias::default(), Seed::new(Some(1))).unwrap();
    match SequenceSampler::new(&gpu, SequenceSource::Walks(&walker), &[], Seed::new(None))
        .unwrap()
        .sample_sequences(0..1)
    {
        Ok(walks) => assert_eq!(walks.nodes().len(), 100_000),
        Err(error) => {
            assert_mentions(&error.to_string(), &["loop iteration limit", "--walk-length"])
        }
    }
}

#[test]
#[ignore = "needs a software GPU"]
fn training_can_be_cancelled() {
    let progress = Progress::default();
    let method = parse_software_gpu_method(json!({"method": "deepwalk", "epochs": 100_000}));
    std::thread::scope(|scope| {
        let job = scope.spawn(|| method.fit(&generate_communities().graph, &progress));
        while !job.is_finished()
            && !matches!(progress.snapshot(), (stage, 1..) if stage.name == "training")
        {
            std::thread::yield_now();
        }
        progress.cancel();
        assert!(matches!(job.join().unwrap(), Err(Error::Cancelled)));
    });
}

#[test]
#[ignore = "needs a software GPU"]
fn an_evaluation_names_the_device() {
    let method =
        parse_software_gpu_method(json!({"method": "deepwalk", "num_walks": 1, "walk_length": 3}));
    let result = hopvec::evaluate_links(
        &generate_communities().graph,
        &method,
        None,
        &Default::default(),
        &Progress::default(),
    );
    assert_mentions(&result.unwrap().1.to_string(), &["trained on"]);
}

#[test]
fn options_beyond_gpu_limits_fail_validation() {
    for (options, expected) in [
        (json!({"method": "auto", "dimensions": 513}), "--dimensions must be at most 512"),
        (json!({"method": "line", "dimensions": 513}), "--dimensions must be at most 512"),
        (json!({"method": "node2vec", "q": 1e-4}), "--q must be from 0.001 to 1000"),
    ] {
        assert_mentions(
            &parse_software_gpu_method(options).check().unwrap_err().to_string(),
            &[expected],
        );
    }
}
