// Counter-based random numbers.

// Returns four random words for each key: pcg4d (Jarzynski and Olano 2020).
fn hash_key(key: vec4u) -> vec4u {
    let first = mix_words(key * 1664525u + 1013904223u);
    let second = mix_words(first ^ (first >> vec4u(16u)));
    return second ^ (second >> vec4u(16u));
}

fn mix_words(v: vec4u) -> vec4u {
    let x = v.x + v.y * v.w;
    let y = v.y + v.z * x;
    let z = v.z + x * y;
    return vec4u(x, y, z, v.w + y * z);
}

// Returns the high word of `word * count`, which is uniform in `0..count`.
fn sample_index(word: u32, count: u32) -> u32 {
    let a = vec2u(word & 0xffffu, word >> 16u);
    let b = vec2u(count & 0xffffu, count >> 16u);
    let cross = a.y * b.x + ((a.x * b.x) >> 16u);
    return a.y * b.y + (cross >> 16u) + ((a.x * b.y + (cross & 0xffffu)) >> 16u);
}

fn sample_unit_float(word: u32) -> f32 {
    return f32(word >> 8u) / 16777216.0;
}

// `entry` is the threshold and the alias at `index` of an alias table.
fn resolve_alias(entry: vec2u, index: u32, word: u32) -> u32 {
    return select(entry.y, index, word < entry.x);
}
