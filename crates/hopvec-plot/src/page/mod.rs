//! Renders a map as a self-contained, interactive HTML page.

use hopvec_core::{NodeId, Ranking, SparseMatrix};

use crate::groups::LegendEntry;
use crate::map::Map;
use crate::marker::FOREGROUND_COLOR;
use crate::markup::{escape_text, render_document};

/// About 25 MB of JSON. Above this, all adjacency lists are truncated to the same length.
const MAX_ADJACENCY_ENTRIES: usize = 4_000_000;

impl Map {
    pub fn to_html(&self) -> String {
        let heading = self.heading.as_deref().unwrap_or("hopvec map");
        let body = format!(
            "<header><h1>{}</h1><p id=\"caption\">{}</p></header>\n{}<script id=\"data\" type=\"application/json\">{}</script>\n<script type=\"module\">\n{}{}{}</script>",
            escape_text(heading),
            escape_text(&self.caption),
            include_str!("map.html"),
            // In JSON, `<` occurs only in strings. Escaped, it cannot close the script element.
            self.serialize_page_data().replace('<', "\\u003c"),
            include_str!("viewport.js"),
            include_str!("renderer.js"),
            include_str!("map.js"),
        );
        render_document(heading, include_str!("map.css"), &body)
    }

    fn serialize_page_data(&self) -> String {
        let points = 0..self.names.len() as NodeId;
        let (positions, size) = self.normalize_points();
        let quantize_scores = |ranking: &Ranking| {
            ranking.scores.iter().map(|cosine| (cosine * 1e3).round() as i16).collect()
        };
        let groups = &self.groups;
        let data = PageData {
            names: self.names.iter().collect(),
            titles: &self.titles,
            positions: positions.as_flattened(),
            size,
            draw_order: &self.draw_order,
            foreground_color: FOREGROUND_COLOR,
            group_kind: groups.kind.name(),
            legend: &groups.legend,
            legend_indexes: points.clone().map(|point| groups.find_legend_indexes(point)).collect(),
            group_names: groups.names.iter().collect(),
            groups: points.map(|point| groups.memberships.row_columns(point)).collect(),
            nearest: self.nearest.iter().map(|ranking| &ranking.nodes[..]).collect(),
            cosines_in_thousandths: self.nearest.iter().map(quantize_scores).collect(),
            edges: self.edges.as_ref().map(truncate_adjacency_lists),
            degrees: &self.degrees,
        };
        serde_json::to_string(&data).expect("lists of numbers and strings are serializable")
    }
}

fn truncate_adjacency_lists(edges: &SparseMatrix) -> Vec<&[NodeId]> {
    let max_length = match edges.len() > MAX_ADJACENCY_ENTRIES {
        true => MAX_ADJACENCY_ENTRIES.div_ceil(edges.row_count()),
        false => usize::MAX,
    };
    let rows = (0..edges.row_count() as NodeId).map(|point| edges.row_columns(point));
    rows.map(|row| &row[..row.len().min(max_length)]).collect()
}

/// The object `data` in `map.js`.
#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
struct PageData<'a> {
    names: Vec<&'a str>,
    titles: &'a [String],
    /// Interleaved `x` and `y`, within `size`.
    positions: &'a [f32],
    size: [f32; 2],
    draw_order: &'a [NodeId],
    foreground_color: &'a str,
    group_kind: &'a str,
    legend: &'a [LegendEntry],
    /// Each point's indexes into `legend`.
    legend_indexes: Vec<Vec<usize>>,
    group_names: Vec<&'a str>,
    /// Each point's indexes into `group_names`.
    groups: Vec<&'a [u32]>,
    nearest: Vec<&'a [NodeId]>,
    cosines_in_thousandths: Vec<Vec<i16>>,
    edges: Option<Vec<&'a [NodeId]>>,
    degrees: &'a [usize],
}
