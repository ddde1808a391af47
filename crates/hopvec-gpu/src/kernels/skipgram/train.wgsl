// Each workgroup trains one minibatch: a segment of a walk, or some stars. Each thread handles four
// columns.
//
// A block of centers stays in workgroup memory while its contexts, and then its negatives, are
// processed in groups of eight. So each row is read and written once per block. A step takes a tile
// of four centers `U` and the targets `C`, with the signed weight `w` of each pair:
//
//     G = w * sigmoid(-sign(w) U'C)        U += C G'        C += U G
//
// Rows are overwritten, not accumulated. If two minibatches hold one row, the updates of one are
// lost; their sum would overshoot at a hub, which dozens hold concurrently. Likewise, in a tied
// model a center loses the updates that it receives as a target of its own block.

const BLOCK_SIZE = 4u * TILES_PER_BLOCK;
const GROUP_SIZE = 8u;
const PAIRS_PER_STEP = 4u * GROUP_SIZE;
// How many target row indices are resolved at a time.
const TARGET_CACHE_SIZE = 32u;
const LEAF_COUNT = MAX_LENGTH - 1u;

struct Block {
    sequence: u32,
    // An index into the walk, like `first_context`.
    first_center: u32,
    center_count: u32,
    // Of the windows.
    radius: u32,
    first_context: u32,
    context_count: u32,
    negative_count: u32,
    key: vec4u,
}

// A range of a block's contexts, excluding `self_index`.
struct Window {
    start: u32,
    end: u32,
    self_index: u32,
}

var<private> thread: u32;
var<private> learning_rate: f32;
var<workgroup> walk_length: u32;
var<workgroup> center_rows: array<u32, BLOCK_SIZE>;
// Duplicate centers share the slot of the first.
var<workgroup> center_slots: array<u32, BLOCK_SIZE>;
var<workgroup> centers: array<array<vec4f, WORKGROUP_SIZE>, BLOCK_SIZE>;
var<workgroup> target_rows: array<u32, TARGET_CACHE_SIZE>;
// Each thread's term of each dot product. The odd length avoids bank conflicts.
var<workgroup> partial_dots: array<array<vec4f, WORKGROUP_SIZE + 1u>, GROUP_SIZE>;
var<workgroup> coefficients: array<f32, PAIRS_PER_STEP>;

fn load_chunk(row: u32) -> vec4f {
    return select(vec4f(), get_model(row, min(thread, CHUNKS_PER_ROW - 1u)), thread < CHUNKS_PER_ROW);
}

fn store_chunk(row: u32, chunk: vec4f) {
    if thread < CHUNKS_PER_ROW {
        set_model(row, thread, chunk);
    }
}

fn get_center_row(block: Block, center: u32) -> u32 {
    if HAS_STARS {
        return get_token(block.sequence + center, 1u);
    }
    return get_token(block.sequence, 1u + block.first_center + center);
}

fn get_context_row(block: Block, context: u32) -> u32 {
    if HAS_STARS {
        return batch.first_context_row + get_token(block.sequence + context / LEAF_COUNT, 2u + context % LEAF_COUNT);
    }
    return batch.first_context_row + get_token(block.sequence, 1u + block.first_context + context);
}

fn sample_negative_row(block: Block, index: u32) -> u32 {
    let words = hash_key(block.key + vec4u(0u, index << 16u, 0u, 1u));
    let column = sample_index(words.x, batch.node_count);
    return batch.first_context_row + resolve_alias(get_noise_alias(column), column, words.y);
}

fn get_window(block: Block, center: u32) -> Window {
    if HAS_STARS {
        return Window(center * LEAF_COUNT, center * LEAF_COUNT + LEAF_COUNT, 0xffffffffu);
    }
    let self_index = block.first_center + center - block.first_context;
    return Window(max(self_index, block.radius) - block.radius, min(self_index + block.radius + 1u, block.context_count), self_index);
}

// Returns the bit mask of the group's targets whose index is below `end`.
fn get_mask_before(group: u32, end: u32) -> u32 {
    return (1u << (clamp(end, group, group + GROUP_SIZE) - group)) - 1u;
}

// Returns the bit mask of the group's targets with the same row as target `index`, or 0 unless
// `index` is the first of them.
fn find_duplicates(group: u32, index: u32) -> u32 {
    var duplicates = 0u;
    for (var other = 0u; other < GROUP_SIZE; other++) {
        duplicates |= u32(target_rows[group % TARGET_CACHE_SIZE + other] == target_rows[group % TARGET_CACHE_SIZE + index]) << other;
    }
    return select(0u, duplicates, firstTrailingBit(duplicates) == index);
}

// Returns the total weight of a center's pairs with the bit mask `targets`, at a learning rate of 1.
fn compute_pair_weight(block: Block, center: u32, group: u32, targets: u32) -> f32 {
    let window = get_window(block, center);
    if center >= block.center_count {
        return 0.0;
    } else if group >= block.context_count {
        let pairs = window.end - window.start - u32(!HAS_STARS);
        return -NEGATIVE * f32(pairs * countOneBits(targets)) / f32(block.negative_count);
    }
    let self_mask = get_mask_before(group, window.self_index + 1u) & ~get_mask_before(group, window.self_index);
    let paired = get_mask_before(group, window.end) & ~get_mask_before(group, window.start) & ~self_mask;
    return f32(countOneBits(targets & paired));
}

fn get_learning_rate_cap(s: vec4u) -> f32 {
    let equal = vec3u(s.xxx == s.yzw) + vec3u(s.yyz == s.zww);
    return LEARNING_RATE_CAPS[equal.x + equal.y + equal.z];
}

fn load_coefficient_vector(first: u32) -> vec4f {
    return vec4f(coefficients[first], coefficients[first + 1u], coefficients[first + 2u], coefficients[first + 3u]);
}

fn load_coefficient_matrix(first: u32) -> mat4x4f {
    return mat4x4f(load_coefficient_vector(first), load_coefficient_vector(first + 4u), load_coefficient_vector(first + 8u), load_coefficient_vector(first + 12u));
}

// Thread `4 j + i` computes the coefficient of center `i` and target `j`, whose weight is `w`.
fn train_tile(tile: u32, c: ptr<function, array<mat4x4f, 2>>, w: f32) {
    let s = vec4u(center_slots[4u * tile], center_slots[4u * tile + 1u], center_slots[4u * tile + 2u], center_slots[4u * tile + 3u]);
    let u = mat4x4f(centers[s.x][thread], centers[s.y][thread], centers[s.z][thread], centers[s.w][thread]);
    for (var j = 0u; j < GROUP_SIZE; j++) {
        partial_dots[j][thread] = (*c)[j / 4u][j % 4u] * u;
    }
    workgroupBarrier();
    if thread < PAIRS_PER_STEP {
        var sums = vec2f();
        for (var source_thread = 0u; source_thread < WORKGROUP_SIZE; source_thread += 2u) {
            sums += vec2f(partial_dots[thread / 4u][source_thread][thread % 4u], partial_dots[thread / 4u][source_thread + 1u][thread % 4u]);
        }
        let rate = min(learning_rate, get_learning_rate_cap(s));
        coefficients[thread] = rate * w / (1.0 + exp(min(sign(w) * (sums.x + sums.y), 60.0)));
    }
    workgroupBarrier();
    let g = array(load_coefficient_matrix(0u), load_coefficient_matrix(16u));
    let du = (*c)[0] * transpose(g[0]) + (*c)[1] * transpose(g[1]);
    (*c)[0] += u * g[0];
    (*c)[1] += u * g[1];
    for (var i = 0u; i < 4u; i++) {
        centers[s[i]][thread] += du[i];
    }
}

fn train_group(block: Block, group: u32) {
    var c: array<mat4x4f, 2>;
    for (var j = 0u; j < GROUP_SIZE; j++) {
        c[j / 4u][j % 4u] = load_chunk(target_rows[group % TARGET_CACHE_SIZE + j]);
    }
    let targets = find_duplicates(group, thread / 4u % GROUP_SIZE);
    for (var tile = 0u; 4u * tile < block.center_count; tile++) {
        let overlaps_window = get_window(block, 4u * tile).start < group + GROUP_SIZE && group < get_window(block, 4u * tile + 3u).end;
        if overlaps_window || group >= block.context_count {
            train_tile(tile, &c, compute_pair_weight(block, 4u * tile + thread % 4u, group, targets));
        }
    }
    // The first of a set of duplicates holds all their updates, so it is written last.
    for (var j = GROUP_SIZE; j > 0u; j--) {
        store_chunk(target_rows[group % TARGET_CACHE_SIZE + j - 1u], c[(j - 1u) / 4u][(j - 1u) % 4u]);
    }
}

fn load_centers(block: Block) {
    workgroupBarrier();
    if thread < BLOCK_SIZE {
        center_rows[thread] = get_center_row(block, min(thread, block.center_count - 1u));
    }
    workgroupBarrier();
    var slot = thread;
    for (var center = 0u; center < BLOCK_SIZE; center++) {
        centers[center][thread] = load_chunk(center_rows[center]);
        slot = select(slot, min(slot, center), center_rows[center] == center_rows[thread % BLOCK_SIZE]);
    }
    if thread < BLOCK_SIZE {
        center_slots[thread] = slot;
    }
}

fn train_block(block: Block) {
    load_centers(block);
    let first_negative = (block.context_count + GROUP_SIZE - 1u) / GROUP_SIZE * GROUP_SIZE;
    for (var group = 0u; group < first_negative + block.negative_count; group += GROUP_SIZE) {
        if group % TARGET_CACHE_SIZE == 0u {
            workgroupBarrier();
            let index = group + thread;
            if thread < TARGET_CACHE_SIZE && index < first_negative {
                target_rows[thread] = get_context_row(block, min(index, block.context_count - 1u));
            } else if thread < TARGET_CACHE_SIZE && index < first_negative + block.negative_count {
                target_rows[thread] = sample_negative_row(block, index);
            }
            workgroupBarrier();
        }
        train_group(block, group);
    }
    for (var center = 0u; center < BLOCK_SIZE; center++) {
        store_chunk(center_rows[center], centers[center_slots[center]][thread]);
    }
}

fn count_negatives(pairs: u32) -> u32 {
    return (max(u32(NEGATIVES_PER_PAIR * f32(pairs)), 1u) + GROUP_SIZE - 1u) / GROUP_SIZE * GROUP_SIZE;
}

fn train_stars(minibatch: u32) {
    learning_rate = batch.learning_rate - batch.learning_rate_decay * f32(minibatch * MINIBATCH_SIZE);
    let end = min(minibatch * MINIBATCH_SIZE + MINIBATCH_SIZE, batch.sequence_count);
    for (var first = minibatch * MINIBATCH_SIZE; first < end; first += BLOCK_SIZE) {
        let count = min(BLOCK_SIZE, end - first);
        let key = get_stream_key(first, TRAINING_STREAM, batch.epoch);
        train_block(Block(first, 0u, count, 0u, 0u, count * LEAF_COUNT, count_negatives(LEAF_COUNT), key));
    }
}

fn train_walk(minibatch: u32) {
    const MINIBATCHES_PER_WALK = (MAX_LENGTH + MINIBATCH_SIZE - 1u) / MINIBATCH_SIZE;
    let sequence = minibatch / MINIBATCHES_PER_WALK;
    learning_rate = batch.learning_rate - batch.learning_rate_decay * f32(sequence);
    if thread == 0u {
        walk_length = get_token(sequence, 0u);
    }
    let length = workgroupUniformLoad(&walk_length);
    let start = minibatch % MINIBATCHES_PER_WALK * MINIBATCH_SIZE;
    for (var first = start; first < min(start + MINIBATCH_SIZE, length) && length > 1u; first += BLOCK_SIZE) {
        let key = get_stream_key(sequence, TRAINING_STREAM, batch.epoch) + vec4u(0u, 0u, 0u, 2u * first);
        let radius = sample_index(hash_key(key).x, WINDOW) + 1u;
        let count = min(BLOCK_SIZE, length - first);
        let first_context = max(first, radius) - radius;
        let contexts = min(first + count + radius, length) - first_context;
        let negatives = count_negatives(min(2u * radius, contexts - 1u));
        train_block(Block(sequence, first, count, radius, first_context, contexts, negatives, key));
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn train_minibatch(@builtin(workgroup_id) workgroup_id: vec3u, @builtin(local_invocation_index) index: u32) {
    thread = index;
    if HAS_STARS {
        train_stars(batch.first_workgroup + workgroup_id.x);
    } else {
        train_walk(batch.first_workgroup + workgroup_id.x);
    }
    detect_truncation();
}
