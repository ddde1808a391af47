// Each workgroup initializes the input vector of one node.

@compute @workgroup_size(WORKGROUP_SIZE)
fn initialize_model(@builtin(workgroup_id) workgroup_id: vec3u, @builtin(local_invocation_index) chunk: u32) {
    let node = batch.first_workgroup + workgroup_id.x;
    let words = hash_key(get_stream_key(node, INITIALIZATION_STREAM, 0u) + vec4u(0u, 0u, 0u, chunk));
    let values = (vec4f(words >> vec4u(8u)) / 8388608.0 - 1.0) * INITIAL_BOUND;
    let is_padding = 4u * chunk + vec4u(0u, 1u, 2u, 3u) >= vec4u(DIMENSIONS);
    if chunk < CHUNKS_PER_ROW {
        set_model(node, chunk, select(values, vec4f(), is_padding));
    }
}
