//! Reads and writes graph files.

mod archive;
mod dense_matrix;
mod edge_chunks;
mod edge_table;
mod edit;
mod gexf;
mod gml;
mod graphml;
mod lists;
mod matrix_market;
mod networkx_list;
mod node_link;
mod node_titles;
mod node_types;
mod options;
mod pajek;
mod unsupported_formats;
mod weights;
mod writer;
mod xml;

use hopvec_core::{Progress, Report, Result, matching::respell_ids};
use hopvec_graph::{Graph, GraphBuilder, InputLayout};

use crate::arrays::Archive;
use crate::roles::{EdgeColumns, EndpointTypes, WeightSource};
use crate::source::{Source, build_report};
use crate::table::{RowShape, resembles_missing};
use crate::{AttributeOptions, Frame, Input, format::Format, read_nodes, text::TextReader};
pub use edit::{EditKind, read_edit};
pub use options::ReadOptions;
pub use writer::GraphWriter;

/// Reads a graph. The report lists the detected layout and the merged and dropped edges.
pub fn read_graph(
    input: impl Into<Input>,
    options: &ReadOptions,
    progress: &Progress,
) -> Result<(Graph, Report)> {
    options.check()?;
    let mut builder = GraphBuilder::new(&options.edges)?;
    let explicit_format = options.format.as_deref().map(Format::from_name).transpose()?;
    let source = Source::open(input, progress)?;
    let location = source.location();
    let format = explicit_format.map_or_else(|| Format::detect(&source), Ok)?;
    options.check_applicable(format)?;
    let mut layout = InputLayout {
        options: options.list_layout_options(),
        suffix: source.suffix.clone(),
        ..Default::default()
    };
    let read_report = read_edges(source, format, options, &mut builder, &mut layout)
        .map_err(|error| error.with_location(location.clone()))?;
    progress.begin("sorting", None, "edges");
    let (mut graph, builder_report) =
        builder.finish().map_err(|error| error.with_location(location.clone()))?;
    graph.origin_mut().layout = layout;
    let mut details = Report::default();
    if !matches!(format, Format::Table | Format::DenseMatrix) {
        details.add_line(format.describe());
    }
    details.append(read_report);
    details.append(builder_report);
    report_null_markers(&graph, &mut details);
    if let Some(path) = &options.nodes {
        let nodes =
            read_nodes(path, &AttributeOptions::default().with_encoding_of(options), progress)?;
        let names = graph.names().clone();
        let (nodes, report) = respell_ids(&nodes, &names, &Default::default(), "list")?;
        details.append(report);
        details.add_count(graph.add_nodes(&nodes)?, "node", "added {} without edges from `nodes`");
    }
    let report = build_report(&location, &graph, details);
    Ok((graph, report))
}

/// Names stay exact, but a null marker that became a node joins unrelated nodes.
fn report_null_markers(graph: &Graph, report: &mut Report) {
    for name in graph.names().iter() {
        let bare_name = graph
            .node_types()
            .and_then(|types| types.parse_name(name))
            .map_or(name, |parsed| parsed.1);
        if resembles_missing(bare_name) {
            report.add_line(format!(
                "the node {name:?} looks like a missing value; if it is one, remove its rows"
            ));
        }
    }
}

/// The roles of a frame's columns, for a caller that reads the rows itself.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FrameEdgeColumns {
    pub source: usize,
    pub target: usize,
    pub weight: Option<usize>,
    /// Whether the header says that a name in both columns is one node, or `None` if it is unclear.
    pub has_one_node_type: Option<bool>,
}

/// Returns `None` if `frame` is an adjacency matrix.
pub fn resolve_edge_columns(
    frame: Frame,
    options: &ReadOptions,
    progress: &Progress,
) -> Result<Option<FrameEdgeColumns>> {
    let mut table = options.open_table(Source::open(frame, progress)?, RowShape::Columns)?;
    if options.format.as_deref() == Some("matrix")
        || dense_matrix::is_detected(&mut table, options)?
    {
        return Ok(None);
    }
    let EdgeColumns { source, target, weight, endpoint_types, .. } =
        EdgeColumns::resolve(&mut table, options)?;
    let weight = if let WeightSource::Column(column) = weight { Some(column) } else { None };
    let has_one_node_type = (endpoint_types != EndpointTypes::Unknown)
        .then_some(endpoint_types != EndpointTypes::Different);
    Ok(Some(FrameEdgeColumns { source, target, weight, has_one_node_type }))
}

fn read_edges(
    source: Source,
    format: Format,
    options: &ReadOptions,
    builder: &mut GraphBuilder,
    layout: &mut InputLayout,
) -> Result<Report> {
    let open_text = |source| TextReader::new(source, options.table.encoding.as_deref());
    let open_lists = |source| options.open_table(source, RowShape::Lists);
    if options.bipartite {
        builder.set_node_types(["source".into(), "target".into()]);
    }
    match format {
        Format::Table if source.head.starts_with(networkx_list::HEADER_PREFIX.as_bytes()) => {
            networkx_list::read(source, builder)
        }
        Format::Table => {
            let table = options.open_table(source, RowShape::Columns)?;
            layout.width = table.width();
            layout.header = table.layout.header.clone();
            edge_table::read(table, options, builder)
        }
        Format::DenseMatrix => {
            dense_matrix::read(options.open_table(source, RowShape::Columns)?, builder)
        }
        Format::AdjacencyList => lists::read_adjacency(open_lists(source)?, builder),
        Format::Sif => lists::read_sif(open_lists(source)?, builder),
        Format::MatrixMarket => matrix_market::read(open_text(source)?, builder),
        Format::Pajek => pajek::read(open_text(source)?, builder),
        Format::Gml => gml::read(&open_text(source)?.into_document()?, options, builder),
        Format::GraphMl => graphml::read(&xml::decode(source, options)?, options, builder),
        Format::Gexf => gexf::read(&xml::decode(source, options)?, options, builder),
        Format::Json => {
            node_link::read(&open_text(source)?.into_document()?.text, options, builder)
        }
        Format::Npz | Format::Mat => archive::read(Archive::open(source, format)?, builder),
    }
}
