use std::array::from_fn;

use fearless_simd::dispatch;
use hopvec_core::random::{AliasSampler, Seed};
use hopvec_graph::{Bias, EdgeOptions, Graph, GraphBuilder, WalkOptions, Walker};
use rand::RngExt;

use super::*;
use crate::skipgram::kernel::{MAX_TARGETS, Tile};
use crate::skipgram::{options::SkipGramOptions, shared_rows::SharedRows};

fn build_directed_graph(arcs: impl Iterator<Item = (u32, u32)>, node_count: u32) -> Graph {
    let mut builder =
        GraphBuilder::new(&EdgeOptions { directed: true, ..Default::default() }).unwrap();
    (0..node_count).for_each(|node| drop(builder.node(&node.to_string())));
    arcs.for_each(|(source, target)| builder.add_edge_by_id(source, target, None).unwrap());
    builder.finish().unwrap().0
}

fn build_walker(graph: &Graph, walk_length: usize) -> Walker<'_> {
    let options = WalkOptions { num_walks: 1, walk_length };
    Walker::new(graph, &options, &Bias::default(), Seed::new(Some(1))).unwrap()
}

/// A batch of the one walk that starts from node 0.
fn build_first_walk_batch(walker: &Walker, epoch: u32, rate: f32) -> SkipGramBatch {
    let index = walker.starts().iter().position(|&node| node == 0).unwrap() as u64;
    SkipGramBatch { epoch, indices: index..index + 1, learning_rates: rate..rate }
}

/// With a window of 1, out-degrees of 1 and one possible negative, the step is deterministic.
#[test]
#[ignore = "needs a software GPU"]
fn a_step_matches_the_cpu_kernel() {
    let rate = 0.02;
    let progress = Progress::default();
    let seed = Seed::new(Some(1));
    let gpu = Gpu::open_software().unwrap().with_max_binding_bytes(4096);
    for (dimensions, walk) in [
        (3, [0, 1, 2, 3]),
        (100, [0, 1, 0, 1]),
        (128, [0, 1, 2, 1]),
        (200, [0, 1, 2, 3]),
        (512, [0, 1, 2, 0]),
    ] {
        let graph = build_directed_graph(walk.windows(2).map(|step| (step[0], step[1])), 5);
        let walker = build_walker(&graph, 4);
        let options = SkipGramOptions {
            dimensions,
            window: 1,
            negative: 2,
            sample: 0.0,
            ..Default::default()
        };
        let mut schedule = TrainingSchedule::new(&walker, &options, &progress).unwrap();
        schedule.noise_sampler = AliasSampler::new([0.0, 0.0, 0.0, 0.0, 1.0].into_iter());
        schedule.max_frequency = 0.0;
        let mut expected = AlignedMatrix::from_fn(10, dimensions, |index, row| {
            let mut rng = seed.child(index.into()).rng();
            row.fill_with(|| rng.random_range(-0.5..0.5));
        });
        let trainer = create_trainer(&gpu, &schedule).unwrap();
        let mut actual = AlignedMatrix::zeros(10, dimensions);
        trainer.upload_model(expected.values()).unwrap();
        trainer.train_batch(&build_first_walk_batch(&walker, 0, rate)).unwrap();
        trainer.download_model(actual.values_mut(), &progress).unwrap();

        dispatch!(schedule.simd_level, simd => {
            let mut tile: Tile<_> = Tile::new(simd, SharedRows::new(&mut expected), MAX_TARGETS);
            tile.set_centers(walk);
            tile.add_targets(&walk.map(|node| 5 + node), |index| from_fn(|center| if center.abs_diff(index as usize) == 1 { rate } else { 0.0 }));
            tile.step();
            tile.add_targets(&[9], |_| [1.0, 2.0, 2.0, 1.0].map(|pairs| -rate * 2.0 * pairs));
            tile.step();
        });
        // On the CPU, a repeated target sees its own earlier update within a step.
        let tolerance = if walk == [0, 1, 2, 3] { 1e-5 } else { 5e-4 };
        for (actual, expected) in actual.values().iter().zip(expected.values()) {
            assert!((actual - expected).abs() < tolerance, "{dimensions}: {actual} != {expected}");
        }
    }
}

/// As in `minibatch`, a context vector accumulates the weights of its pairs with one-hot centers.
/// The walk is long enough to have several blocks and minibatches.
#[test]
#[ignore = "needs a software GPU"]
fn pairs_and_negatives_have_the_weights_of_word2vec() {
    let node_count = 16;
    let length = 135_usize;
    let repeat_count = 300;
    let rate = 1e-7;
    let progress = Progress::default();
    let graph = build_directed_graph(
        (0..node_count).map(|node| (node, (node + 1) % node_count)),
        node_count,
    );
    let walker = build_walker(&graph, length);
    let node_count = node_count as usize;
    let options = SkipGramOptions {
        dimensions: node_count,
        window: 6,
        negative: 2,
        seed: Some(1),
        ..Default::default()
    };
    let schedule = TrainingSchedule::new(&walker, &options, &progress).unwrap();
    let gpu = Gpu::open_software().unwrap();
    let trainer = create_trainer(&gpu, &schedule).unwrap();
    let mut table = AlignedMatrix::zeros(2 * node_count, node_count);
    (0..node_count).for_each(|node| table.row_mut(node as u32)[node] = 1.0);
    trainer.upload_model(table.values()).unwrap();
    (0..repeat_count).for_each(|epoch| {
        trainer.train_batch(&build_first_walk_batch(&walker, epoch, rate)).unwrap()
    });
    trainer.download_model(table.values_mut(), &progress).unwrap();

    let mut expected = vec![vec![0.0; node_count]; node_count];
    for (a, b) in itertools::iproduct!(0..length, 0..length).filter(|(a, b)| a != b) {
        let probability = 7_usize.saturating_sub(a.abs_diff(b)) as f32 / 6.0;
        expected[b % node_count][a % node_count] += probability;
        expected
            .iter_mut()
            .for_each(|row| row[a % node_count] -= 2.0 * probability / node_count as f32);
    }
    for (context, center) in itertools::iproduct!(0..node_count, 0..node_count) {
        let actual =
            table.row((node_count + context) as u32)[center] / (0.5 * rate * repeat_count as f32);
        let expected = expected[context][center];
        assert!((actual - expected).abs() < 0.6, "{center}, {context}: {actual} != {expected}");
    }
}
