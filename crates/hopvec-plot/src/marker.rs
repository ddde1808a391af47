//! The colors and shapes that distinguish groups.

/// Okabe and Ito's colorblind-safe palette, with a darker yellow for contrast on white.
const COLORS: [&str; 8] =
    ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#e3d21a", FOREGROUND_COLOR];
/// The text color of the light theme. `theme.css` replaces it in the dark theme.
pub const FOREGROUND_COLOR: &str = "#222222";
const CIRCLE: &str = "M-1 0a1 1 0 0 0 2 0a1 1 0 0 0-2 0";
/// SVG paths centered on the origin, each with about the area of a unit circle.
const SHAPES: [&str; 5] = [
    CIRCLE,
    "M0-1.45L1.3.9H-1.3z",
    "M-.9-.9H.9V.9H-.9z",
    "M0-1.3L1.3 0 0 1.3-1.3 0z",
    "M-.4-1.3H.4V-.4H1.3V.4H.4V1.3H-.4V.4H-1.3V-.4H-.4z",
];

#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
pub struct Marker {
    pub color: &'static str,
    pub shape: &'static str,
}

impl Marker {
    /// The number of distinct results of [`from_index`](Self::from_index).
    pub const COUNT: usize = COLORS.len() * SHAPES.len();
    pub const OTHER: Self = Self { color: "#8c8c8c", shape: CIRCLE };
    pub const UNLABELED: Self = Self { color: "#c4c4c4", shape: CIRCLE };

    pub fn from_index(index: usize) -> Self {
        Self {
            color: COLORS[index % COLORS.len()],
            shape: SHAPES[index / COLORS.len() % SHAPES.len()],
        }
    }

    pub fn is_circle(self) -> bool {
        self.shape == CIRCLE
    }

    pub fn render_svg(self, [x, y]: [f32; 2], radius: f32) -> String {
        let Self { color, shape } = self;
        if self.is_circle() {
            return format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.2}" fill="{color}"/>"#);
        }
        format!(
            r#"<path d="{shape}" transform="matrix({radius:.2} 0 0 {radius:.2} {x:.1} {y:.1})" fill="{color}"/>"#
        )
    }
}
