// Access to a `DeviceGraph`, in addition to `get_arc_target(arc)`.

const NO_ARC = 0xffffffffu;

struct Node {
    id: u32,
    first_arc: u32,
    degree: u32,
}

fn get_node(id: u32) -> Node {
    let first_arc = get_row_offset(id);
    return Node(id, first_arc, get_row_offset(id + 1u) - first_arc);
}

fn get_arc_weight(arc: u32) -> f32 {
    if HAS_STORED_WEIGHTS {
        return get_stored_weight(arc);
    }
    return 1.0;
}

// Returns the arc `v -> x`, or `NO_ARC`, by binary search.
fn find_arc(v: Node, x: u32) -> u32 {
    var arc = v.first_arc;
    var remaining = v.degree;
    while remaining > 1u {
        let half = remaining / 2u;
        arc += select(0u, half, get_arc_target(arc + half) <= x);
        remaining -= half;
    }
    return select(NO_ARC, arc, remaining == 1u && get_arc_target(arc) == x);
}
