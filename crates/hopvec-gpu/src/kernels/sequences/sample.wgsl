// Each thread samples one walk or one star.
//
// After `t -> v`, node2vec gives the arc `v -> x` the weight `w_vx * factor(t, v, x)`. Rejection
// sampling uses the envelope `MAX_FACTOR`; the return arc's excess over it is sampled separately.

const MIN_FACTOR = min(1.0, OUTWARD_FACTOR);
const MAX_FACTOR = max(1.0, OUTWARD_FACTOR);

var<private> stream_key: vec4u;

fn generate_words() -> vec4u {
    stream_key.w++;
    return hash_key(stream_key);
}

fn sample_arc(v: Node, words: vec2u) -> u32 {
    let index = sample_index(words.x, v.degree);
    if IS_WEIGHTED {
        return v.first_arc + resolve_alias(get_arc_alias(v.first_arc + index), index, words.y);
    }
    return v.first_arc + index;
}

fn get_weighted_degree(v: Node) -> f32 {
    if IS_WEIGHTED {
        return get_weight_sum(v.id);
    }
    return f32(v.degree);
}

// Returns an arc's weight divided by the mean of its row. node2vec+ calls the arc loose below 1.
fn compute_tightness(v: Node, arc: u32) -> f32 {
    return get_arc_weight(arc) * f32(v.degree) / get_weighted_degree(v) * (1.0 + 1e-6);
}

fn compute_bias_factor(t: Node, v: Node, arc: u32) -> f32 {
    let x = get_node(get_arc_target(arc));
    if x.id == t.id {
        return RETURN_FACTOR;
    }
    var row = x;
    var column = t.id;
    if !IS_DIRECTED && !IS_PLUS && t.degree < x.degree {
        row = t;
        column = x.id;
    }
    let closing_arc = find_arc(row, column);
    if !IS_PLUS {
        return select(1.0, OUTWARD_FACTOR, closing_arc == NO_ARC);
    }
    var closing_tightness = 0.0;
    if closing_arc != NO_ARC {
        closing_tightness = compute_tightness(x, closing_arc);
    }
    if closing_tightness >= 1.0 {
        return 1.0;
    }
    return select(mix(OUTWARD_FACTOR, 1.0, closing_tightness), MIN_FACTOR, compute_tightness(v, arc) < 1.0);
}

fn get_return_weight(t: Node, v: Node) -> f32 {
    if !IS_DIRECTED && !IS_WEIGHTED {
        return 1.0;
    }
    let arc = find_arc(v, t.id);
    if arc == NO_ARC {
        return 0.0;
    }
    return get_arc_weight(arc);
}

fn sample_biased_step(t: Node, v: Node) -> u32 {
    var return_excess = 0.0;
    if RETURN_FACTOR > MAX_FACTOR {
        return_excess = (RETURN_FACTOR - MAX_FACTOR) * get_return_weight(t, v) / get_weighted_degree(v);
    }
    for (var trial = 0u; trial < v.degree; trial++) {
        let words = generate_words();
        let threshold = sample_unit_float(words.z) * (MAX_FACTOR + return_excess) - return_excess;
        if threshold < 0.0 {
            return t.id;
        }
        let arc = sample_arc(v, words.xy);
        let x = get_arc_target(arc);
        if (x != t.id && threshold < MIN_FACTOR) || threshold < compute_bias_factor(t, v, arc) {
            return x;
        }
    }
    // After `degree` rejections, reservoir sampling over all arcs costs no more than they did.
    var selected_arc = v.first_arc;
    var total_weight = 0.0;
    for (var arc = v.first_arc; arc < v.first_arc + v.degree; arc++) {
        let weight = get_arc_weight(arc) * compute_bias_factor(t, v, arc);
        total_weight += weight;
        selected_arc = select(selected_arc, arc, sample_unit_float(generate_words().x) * total_weight < weight);
    }
    return get_arc_target(selected_arc);
}

fn sample_walk(sequence: u32) {
    let subsampling_key = get_stream_key(sequence, SUBSAMPLING_STREAM, batch.epoch);
    var t: Node;
    var v = get_node(get_start_node((batch.first_start_index + sequence) % batch.node_count));
    var kept_count = 0u;
    for (var length = 1u; ; length++) {
        if !IS_SUBSAMPLED || hash_key(subsampling_key + vec4u(0u, 0u, 0u, length)).x <= get_keep_threshold(v.id) {
            kept_count++;
            set_token(sequence, kept_count, v.id);
        }
        if length == MAX_LENGTH || v.degree == 0u {
            break;
        }
        var x: u32;
        if length == 1u || (RETURN_FACTOR == 1.0 && OUTWARD_FACTOR == 1.0) {
            x = get_arc_target(sample_arc(v, generate_words().xy));
        } else {
            x = sample_biased_step(t, v);
        }
        t = v;
        v = get_node(x);
    }
    set_token(sequence, 0u, kept_count);
}

fn sample_star(sequence: u32) {
    let words = generate_words();
    let index = sample_index(words.x, batch.node_count);
    let center = get_node(resolve_alias(get_center_alias(index), index, words.y));
    set_token(sequence, 0u, MAX_LENGTH);
    set_token(sequence, 1u, center.id);
    for (var column = 2u; column <= MAX_LENGTH; column++) {
        set_token(sequence, column, get_arc_target(sample_arc(center, generate_words().xy)));
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn sample_sequences(@builtin(global_invocation_id) thread: vec3u) {
    let sequence = batch.first_workgroup * WORKGROUP_SIZE + thread.x;
    if sequence >= batch.sequence_count {
        return;
    }
    // Every epoch has the same sequences.
    stream_key = get_stream_key(sequence, SEQUENCE_STREAM, 0u);
    if HAS_STARS {
        sample_star(sequence);
    } else {
        sample_walk(sequence);
    }
    detect_truncation();
}
