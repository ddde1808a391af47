//! Visualization: a two-dimensional [`Map`] of an embedding, and the HTML report of a comparison.

mod chart;
mod figure;
mod groups;
mod layout;
mod map;
mod marker;
mod markup;
mod page;
mod png;
mod report;
mod writer;

pub use layout::{LayoutOptions, Projection};
pub use map::{Context, Map, PlotOptions, plot};
pub use markup::wrap_in_iframe;
pub use report::{ReportWriter, report_page};
pub use writer::MapWriter;
