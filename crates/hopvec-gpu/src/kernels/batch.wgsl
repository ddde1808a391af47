// The parameters and random streams of a batch of sequences.

struct BatchParameters {
    seed: vec2u,
    // The index of the first sequence within its epoch: the low word, then the high word.
    first_sequence: vec2u,
    epoch: u32,
    // `first_sequence` modulo `node_count`.
    first_start_index: u32,
    sequence_count: u32,
    first_workgroup: u32,
    node_count: u32,
    first_context_row: u32,
    // At the first sequence.
    learning_rate: f32,
    // Per sequence.
    learning_rate_decay: f32,
}

var<immediate> batch: BatchParameters;

const INITIALIZATION_STREAM = 0u;
const SEQUENCE_STREAM = 1u;
const SUBSAMPLING_STREAM = 2u;
const TRAINING_STREAM = 3u;

// Returns the key of a random stream for one sequence of the batch. Its last word is the counter.
fn get_stream_key(sequence: u32, stream: u32, epoch: u32) -> vec4u {
    let low = batch.first_sequence.x + sequence;
    let high = batch.first_sequence.y + u32(low < sequence);
    return vec4u(low, high + batch.seed.x, 4u * epoch + stream + batch.seed.y, 0u);
}

// Mesa's lavapipe allows a thread 65,535 loop iterations, and then silently exits every loop after
// one iteration. This loop normally runs at least twice.
fn detect_truncation() {
    var iterations = 0u;
    for (var bits = batch.node_count | 3u; (bits & 3u) != 0u && iterations < 3u; bits >>= 1u) {
        iterations++;
    }
    if iterations < 2u {
        set_truncation_flag(0u, 1u);
    }
}
