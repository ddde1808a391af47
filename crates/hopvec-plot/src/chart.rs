//! Line and scatter charts for the HTML report.

use itertools::Itertools;

use crate::{marker::Marker, markup::escape_text};

const WIDTH: f64 = 500.0;
const HEIGHT: f64 = 320.0;
// The edges of the plot area, in pixels.
const LEFT: f64 = 64.0;
const RIGHT: f64 = 480.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 274.0;

pub struct Series {
    /// A series with an empty name has no legend entry.
    pub name: String,
    pub marker: Marker,
    pub points: Vec<[f64; 2]>,
}

impl Series {
    /// `index` selects the marker.
    pub fn new(index: usize, name: impl Into<String>, points: Vec<[f64; 2]>) -> Self {
        Self { name: name.into(), marker: Marker::from_index(index), points }
    }
}

/// The scale of an axis, with its title.
#[derive(Clone, Copy)]
pub enum Scale<'a> {
    Linear(&'a str),
    Log(&'a str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Points,
    Lines,
    LinesAndPoints,
}

struct Axis<'a> {
    title: &'a str,
    /// Maps a value to the space in which the axis is linear.
    transform: fn(f64) -> f64,
    /// The axis spans from the first tick to the last.
    ticks: Vec<f64>,
    pixel_range: [f64; 2],
}

impl<'a> Axis<'a> {
    fn new(scale: Scale<'a>, values: impl Iterator<Item = f64>, pixel_range: [f64; 2]) -> Self {
        let (title, transform): (_, fn(f64) -> f64) = match scale {
            Scale::Linear(title) => (title, std::convert::identity),
            Scale::Log(title) => (title, f64::log10),
        };
        let values = values.map(transform).filter(|value| value.is_finite());
        let (min, max) = values.minmax().into_option().unwrap_or_default();
        let step = match scale {
            Scale::Linear(_) => round_up_step((max - min).max(max.abs() / 100.0).max(1e-6) / 6.0),
            Scale::Log(_) => 1.0,
        };
        let first_index = (min / step).floor() as i64;
        let last_index = ((max / step).ceil() as i64).max(first_index + 1);
        let compute_tick = |index| match scale {
            Scale::Linear(_) => index as f64 * step,
            Scale::Log(_) => 10_f64.powf(index as f64),
        };
        let ticks = (first_index..=last_index).map(compute_tick).collect();
        Self { title, transform, ticks, pixel_range }
    }

    fn to_pixel(&self, value: f64) -> f64 {
        let [min, max] = [self.ticks[0], self.ticks[self.ticks.len() - 1]].map(self.transform);
        let [start, end] = self.pixel_range;
        start + (end - start) * ((self.transform)(value) - min) / (max - min)
    }
}

/// Rounds up to 1, 2 or 5 times a power of 10.
fn round_up_step(min_step: f64) -> f64 {
    let power = 10_f64.powf(min_step.log10().floor());
    power * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= min_step).unwrap_or(10.0)
}

/// Renders an HTML `figure`. On a log scale, points with a non-positive coordinate are omitted.
pub fn render_chart(
    caption: &str,
    [x_scale, y_scale]: [Scale; 2],
    style: Style,
    series: &[Series],
) -> String {
    let all_points = series.iter().flat_map(|series| &series.points);
    let x_axis = Axis::new(x_scale, all_points.clone().map(|&[x, _]| x), [LEFT, RIGHT]);
    let y_axis = Axis::new(y_scale, all_points.map(|&[_, y]| y), [BOTTOM, TOP]);
    let mut elements = render_axes(&x_axis, &y_axis);
    for Series { marker, points, .. } in series.iter().rev() {
        let pixels = points
            .iter()
            .map(|&[x, y]| [x_axis.to_pixel(x) as f32, y_axis.to_pixel(y) as f32])
            .filter(|[x, y]| x.is_finite() && y.is_finite())
            .collect_vec();
        let mut svg = String::new();
        if style != Style::Points {
            svg += &render_line(*marker, &pixels);
        }
        if style != Style::Lines {
            let radius = if style == Style::Points && points.len() == 1 { 6.0 } else { 3.0 };
            svg.extend(pixels.iter().map(|&pixel| marker.render_svg(pixel, radius)));
        }
        elements.push(svg);
    }
    let render_legend_entry = |Series { name, marker, .. }: &Series| {
        let symbol = match style {
            Style::Lines => render_line(*marker, &[[0.0, 6.0], [22.0, 6.0]]),
            _ => marker.render_svg([14.0, 6.0], 4.5),
        };
        format!(r#"<span><svg viewBox="0 0 22 12">{symbol}</svg>{}</span>"#, escape_text(name))
    };
    format!(
        "<figure><figcaption>{}</figcaption><svg viewBox=\"0 0 {WIDTH} {HEIGHT}\" role=\"img\">\n{}\n</svg><div class=\"key\">{}</div></figure>\n",
        escape_text(caption),
        elements.join("\n"),
        series.iter().filter(|series| !series.name.is_empty()).map(render_legend_entry).join(""),
    )
}

/// Renders the axis titles, grid lines and tick labels.
fn render_axes(x_axis: &Axis, y_axis: &Axis) -> Vec<String> {
    let mut elements = vec![
        format!(
            r#"<text x="{}" y="{}" text-anchor="middle">{}</text>"#,
            LEFT.midpoint(RIGHT),
            HEIGHT - 6.0,
            x_axis.title
        ),
        format!(
            r#"<text transform="translate(13 {}) rotate(-90)" text-anchor="middle">{}</text>"#,
            TOP.midpoint(BOTTOM),
            y_axis.title
        ),
    ];
    for (x, tick) in x_axis.ticks.iter().map(|&tick| (x_axis.to_pixel(tick), tick as f32)) {
        elements.push(format!(r#"<path class="grid" d="M{x:.1} {TOP}V{BOTTOM}"/><text x="{x:.1}" y="{}" text-anchor="middle">{tick}</text>"#, BOTTOM + 18.0));
    }
    for (y, tick) in y_axis.ticks.iter().map(|&tick| (y_axis.to_pixel(tick), tick as f32)) {
        elements.push(format!(r#"<path class="grid" d="M{LEFT} {y:.1}H{RIGHT}"/><text x="{}" y="{y:.1}" dy="4" text-anchor="end">{tick}</text>"#, LEFT - 6.0));
    }
    elements
}

fn render_line(marker: Marker, pixels: &[[f32; 2]]) -> String {
    let points = pixels.iter().map(|[x, y]| format!("{x:.1},{y:.1}")).join(" ");
    // Dashes distinguish lines whose markers differ only in shape.
    let dash_array = if marker.is_circle() { "none" } else { "5 3" };
    format!(
        r#"<polyline points="{points}" fill="none" stroke="{}" stroke-width="2" stroke-dasharray="{dash_array}"/>"#,
        marker.color
    )
}
