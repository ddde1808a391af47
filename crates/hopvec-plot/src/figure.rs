//! Renders a map as a static SVG figure.

use hopvec_core::{NodeId, SparseMatrix, format_thousands};
use itertools::{Itertools, iproduct};
use unicode_width::UnicodeWidthStr;

use crate::groups::{Groups, LegendEntry};
use crate::map::Map;
use crate::marker::FOREGROUND_COLOR;
use crate::markup::{escape_text, truncate_middle};

const FONT_FAMILY: &str = "DejaVu Sans";
/// The longer side of the plot area, in pixels.
const PLOT_SIZE: f32 = 640.0;
const MARGIN: f32 = 24.0;
const FONT_SIZE: f32 = 14.0;
const ANNOTATION_FONT_SIZE: f32 = 11.0;
const LEGEND_LINE_HEIGHT: f32 = 22.0;
const MAX_LEGEND_ROWS: usize = 21;
/// Above these limits, names or edges would occlude the points, so they are omitted.
const MAX_ANNOTATED_POINTS: usize = 100;
const MAX_EDGES: usize = 20_000;

type Point = [f32; 2];

impl Map {
    pub fn to_svg(&self) -> String {
        let point_count = self.names.len();
        let is_annotated = point_count <= MAX_ANNOTATED_POINTS;
        let radius = (135.0 / (point_count as f32).sqrt()).clamp(0.8, 7.0);
        let (unit_points, unit_size) = self.normalize_points();
        let [plot_width, plot_height] = unit_size.map(|length| PLOT_SIZE * length);
        // The padding leaves space for the annotations of the outermost points.
        let padding = if is_annotated { 32.0 } else { 0.0 };
        let left = MARGIN + padding;
        let top = MARGIN + if self.heading.is_some() { 32.0 } else { 0.0 };
        let entry_count = self.groups.legend.len();
        let legend_rows = entry_count.div_ceil(entry_count.div_ceil(MAX_LEGEND_ROWS));
        let body_height =
            (plot_height + padding).max(LEGEND_LINE_HEIGHT * (legend_rows + 1) as f32);
        let plot_top = top + (body_height - plot_height) / 2.0;
        let to_pixels = |[x, y]: Point| [left + PLOT_SIZE * x, plot_top + PLOT_SIZE * y];
        let points = unit_points.into_iter().map(to_pixels).collect_vec();

        let render_marker = |&point: &NodeId| {
            let entry = &self.groups.legend[self.groups.find_legend_indexes(point)[0]];
            entry.marker.render_svg(points[point as usize], radius)
        };
        let markers = self.draw_order.iter().map(render_marker).join("\n");
        let annotated_points = 0..if is_annotated { point_count as NodeId } else { 0 };
        let names = annotated_points.map(|point| self.format_annotation(point)).collect_vec();
        let annotations = render_annotations(&names, &points, radius);
        let legend_left = 1.5 * MARGIN + annotations.right.max(left + plot_width);
        let legend_top = top + (body_height - LEGEND_LINE_HEIGHT * legend_rows as f32) / 2.0;
        let legend = render_legend(&self.groups, [legend_left, legend_top], legend_rows);
        let mut caption = self.caption.clone();
        let mut edges = String::new();
        match &self.edges {
            // The adjacency matrix has two entries for each edge.
            Some(matrix) if matrix.len() > 2 * MAX_EDGES => caption += "; too many edges to draw",
            Some(matrix) => edges = render_edges(matrix, &points),
            None => {}
        }

        let heading = self.heading.as_deref().unwrap_or_default();
        let text_width =
            estimate_text_width(heading, 19.0).max(estimate_text_width(&caption, 12.0));
        let width = legend.right.max(2.0 * MARGIN + text_width).ceil();
        let height = (top + body_height + 2.0 * MARGIN).ceil();
        [
            format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="{FONT_FAMILY}, Helvetica, Arial, sans-serif" font-size="{FONT_SIZE}" fill="{FOREGROUND_COLOR}">"#),
            format!("<title>{}</title>", escape_text(&self.caption)),
            r##"<rect width="100%" height="100%" fill="#ffffff"/>"##.into(),
            render_text([MARGIN, MARGIN + 8.0], r#"font-size="19""#, heading),
            edges,
            format!("<g fill-opacity=\"{}\">\n{markers}\n</g>", if is_annotated { 1.0 } else { 0.85 }),
            annotations.svg,
            legend.svg,
            render_text([MARGIN, height - 14.0], r##"font-size="12" fill="#666666""##, &caption),
            "</svg>\n".into(),
        ]
        .join("\n")
    }

    fn format_annotation(&self, point: NodeId) -> String {
        let title = &self.titles[point as usize];
        truncate_middle(if title.is_empty() { &self.names[point] } else { title }, 24).into()
    }
}

/// SVG elements, and the `x` of their right edge.
struct Fragment {
    svg: String,
    right: f32,
}

fn render_edges(edges: &SparseMatrix, points: &[Point]) -> String {
    let render_edge = |(a, b, _): (u32, u32, _)| {
        let ([x1, y1], [x2, y2]) = (points[a as usize], points[b as usize]);
        format!(r#"<path d="M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}"/>"#)
    };
    let paths = edges.entries().filter(|(a, b, _)| a < b).map(render_edge).join("\n");
    let density = (edges.len() as f32).sqrt();
    let opacity = (12.0 / density).min(0.5);
    let width = (30.0 / density).clamp(0.5, 1.0);
    format!(
        "<g stroke=\"#777777\" stroke-opacity=\"{opacity:.2}\" stroke-width=\"{width:.2}\">\n{paths}\n</g>"
    )
}

fn render_legend(groups: &Groups, [mut left, top]: Point, row_count: usize) -> Fragment {
    let format_entry = |entry: &LegendEntry| {
        let count = format!("({})", format_thousands(entry.point_count));
        (entry.marker, truncate_middle(&entry.name, 32).into_owned(), count)
    };
    let count_attributes = r##"text-anchor="end" font-size="11" fill="#666666""##;
    let mut elements =
        vec![render_text([left - 6.0, top], r##"fill="#666666""##, groups.kind.name())];
    for column in groups.legend.chunks(row_count) {
        let rows = column.iter().map(format_entry).collect_vec();
        let widths = rows.iter().map(|(_, name, count)| {
            estimate_text_width(name, FONT_SIZE) + estimate_text_width(count, 11.0)
        });
        let right = left + 26.0 + widths.fold(0.0, f32::max);
        for ((marker, name, count), row) in rows.into_iter().zip(1_u16..) {
            let y = top + LEGEND_LINE_HEIGHT * f32::from(row);
            elements.extend([
                marker.render_svg([left, y - 5.0], 5.5),
                render_text([left + 14.0, y], "", &name),
                render_text([right, y], count_attributes, &count),
            ]);
        }
        left = right + MARGIN;
    }
    Fragment { svg: elements.join("\n"), right: left }
}

struct BoundingBox {
    left: f32,
    top: f32,
    right: f32,
    bottom: f32,
}

impl BoundingBox {
    fn compute_overlap_area(&self, other: &Self) -> f32 {
        let width = self.right.min(other.right) - self.left.max(other.left);
        let height = self.bottom.min(other.bottom) - self.top.max(other.top);
        width.max(0.0) * height.max(0.0)
    }
}

/// A candidate position for the annotation of a point.
struct Placement {
    bounds: BoundingBox,
    /// Where the leader line meets the text.
    anchor: Point,
    /// The value of `text-anchor`.
    alignment: &'static str,
    leader_length: f32,
}

impl Placement {
    const LEADER_LENGTHS: [f32; 3] = [0.0, 12.0, 24.0];
    const DIRECTIONS: [Point; 8] = [
        [1.0, 0.0],
        [-1.0, 0.0],
        [0.0, -1.0],
        [0.0, 1.0],
        [0.7, -0.7],
        [0.7, 0.7],
        [-0.7, -0.7],
        [-0.7, 0.7],
    ];

    fn list_candidates([x, y]: Point, radius: f32, text_width: f32) -> impl Iterator<Item = Self> {
        iproduct!(Self::LEADER_LENGTHS, Self::DIRECTIONS).map(move |(leader_length, [dx, dy])| {
            let distance = radius + 2.0 + leader_length;
            let anchor = [x + dx * distance, y + dy * distance];
            // The fractions of the text that are left of and above the anchor: 0, 0.5 or 1.
            let [x_fraction, y_fraction] = [dx, dy].map(|delta| (1.0 - delta.round()) / 2.0);
            let left = anchor[0] - x_fraction * text_width;
            let top = anchor[1] - y_fraction * ANNOTATION_FONT_SIZE;
            let (right, bottom) = (left + text_width, top + ANNOTATION_FONT_SIZE);
            let alignment = ["start", "middle", "end"][(2.0 * x_fraction) as usize];
            let bounds = BoundingBox { left, top, right, bottom };
            Self { bounds, anchor, alignment, leader_length }
        })
    }

    /// Penalizes overlap with `obstacles`, the leader length, and negative coordinates.
    fn compute_cost(&self, obstacles: &[BoundingBox]) -> f32 {
        let overlap: f32 =
            obstacles.iter().map(|other| self.bounds.compute_overlap_area(other)).sum();
        let overflow = -(self.bounds.left.min(0.0) + self.bounds.top.min(0.0));
        overlap + self.leader_length / 2.0 + 100.0 * overflow
    }
}

/// Greedily gives each name the lowest-cost placement: next to its point, or with a leader line.
fn render_annotations(names: &[String], points: &[Point], radius: f32) -> Fragment {
    let compute_marker_bounds = |&[x, y]: &Point| BoundingBox {
        left: x - radius,
        top: y - radius,
        right: x + radius,
        bottom: y + radius,
    };
    let mut obstacles = points.iter().map(compute_marker_bounds).collect_vec();
    let render_annotation = |(name, &[x, y]): (&String, &Point)| {
        let text_width = estimate_text_width(name, ANNOTATION_FONT_SIZE);
        let Placement { bounds, anchor: [anchor_x, anchor_y], alignment, leader_length } =
            Placement::list_candidates([x, y], radius, text_width)
                .min_by(|a, b| a.compute_cost(&obstacles).total_cmp(&b.compute_cost(&obstacles)))
                .expect("the list of candidates is not empty");
        let baseline = bounds.top + 0.85 * ANNOTATION_FONT_SIZE;
        obstacles.push(bounds);
        let mut svg =
            render_text([anchor_x, baseline], &format!(r#"text-anchor="{alignment}""#), name);
        if leader_length > 0.0 {
            svg += &format!(
                r#"<path d="M{x:.1} {y:.1}L{anchor_x:.1} {anchor_y:.1}" stroke="{FOREGROUND_COLOR}" stroke-width="0.5"/>"#
            );
        }
        svg
    };
    let elements = names.iter().zip(points).map(render_annotation).join("\n");
    let outline =
        r##"stroke="#ffffff" stroke-width="2.5" stroke-linejoin="round" paint-order="stroke""##;
    Fragment {
        svg: format!("<g font-size=\"{ANNOTATION_FONT_SIZE}\" {outline}>\n{elements}\n</g>"),
        right: obstacles.iter().map(|bounds| bounds.right).fold(0.0, f32::max),
    }
}

fn render_text([x, y]: Point, attributes: &str, content: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" {attributes}>{}</text>"#, escape_text(content))
}

/// Overestimates slightly, because the viewer's font is unknown.
fn estimate_text_width(text: &str, font_size: f32) -> f32 {
    let wide_char_count = text.chars().filter(|&c| c.is_uppercase() || "mw".contains(c)).count();
    font_size * (0.62 * text.width() as f32 + 0.2 * wide_char_count as f32)
}
