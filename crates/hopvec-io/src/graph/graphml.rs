//! Reads and writes GraphML.

use hopvec_core::{Error, NodeId, Progress, Report, Result};
use hopvec_graph::{Direction, Graph, GraphBuilder};

use super::xml::{self, Element, XmlEvent};
use super::{
    edge_chunks::write_edges, node_titles::NodeTitles, node_types, options::ReadOptions,
    weights::parse_weight,
};
use crate::{Output, format::format_error, table::push_float, text::TextDocument};

struct WeightKey {
    /// Lower is better. Keys that are declared for nodes come last, since Cytoscape uses them on edges.
    rank: (bool, usize),
    /// networkx declares one key for each numeric type of an attribute.
    ids: Vec<String>,
    name: String,
    default: Option<f64>,
    is_used: bool,
}

const NODE_TYPES_KEY: &str = "node_types";

#[derive(Default)]
struct GraphMlParser {
    weight_key: Option<WeightKey>,
    /// The key under which igraph stores node names; its IDs are only numbers.
    name_key: Option<String>,
    titles: NodeTitles,
    /// Whether edges are directed by default, for each open `graph` element.
    open_graphs: Vec<bool>,
    has_seen_graph: bool,
    /// The `id` of the most recent `key` element, or the `key` of the most recent `data` element.
    key: String,
    node: Option<NodeId>,
    /// The open edges. An edge may contain a graph.
    edges: Vec<(NodeId, NodeId, Direction, Option<f64>)>,
}

pub fn read(
    document: &TextDocument,
    options: &ReadOptions,
    builder: &mut GraphBuilder,
) -> Result<Report> {
    let mut parser = GraphMlParser::default();
    xml::visit_elements(document, |event| match event {
        XmlEvent::Open(name, element) => parser.open_element(name, &element, options, builder),
        XmlEvent::Close(name, text) => parser.close_element(name, text, builder),
    })?;
    let mut report = Report::default();
    parser.titles.apply("name", builder, &mut report);
    let weight_key = parser.weight_key.filter(|key| key.is_used);
    options.report_weight(weight_key.as_ref().map(|key| key.name.as_str()), &mut report)?;
    Ok(report)
}

impl GraphMlParser {
    fn open_element(
        &mut self,
        tag: &str,
        element: &Element,
        options: &ReadOptions,
        builder: &mut GraphBuilder,
    ) -> Result<()> {
        match tag {
            "key" => {
                self.key = element.require("id")?.into();
                let name = element.get("attr.name")?.map_or(self.key.clone(), String::from);
                let applies_to = |domain| {
                    Ok::<_, Error>(
                        element.get("for")?.is_none_or(|value| value == domain || value == "all"),
                    )
                };
                let is_for_edges = applies_to("edge")?;
                if applies_to("node")? && name == "name" {
                    self.name_key = Some(self.key.clone());
                } else if let Some(rank) = options.rank_weight_name(&name) {
                    let rank = (!is_for_edges, rank);
                    match &mut self.weight_key {
                        Some(best) if best.rank == rank && best.name == name => {
                            best.ids.push(self.key.clone())
                        }
                        Some(best) if best.rank <= rank => {}
                        best => {
                            let ids = vec![self.key.clone()];
                            *best = Some(WeightKey {
                                rank,
                                ids,
                                name,
                                default: None,
                                is_used: is_for_edges,
                            });
                        }
                    }
                }
            }
            "graph" if self.has_seen_graph && self.open_graphs.is_empty() => {
                return Err(Error::data(
                    "a second graph begins here; save each graph in a separate file",
                ));
            }
            "graph" => {
                self.open_graphs.push(element.has_value("edgedefault", "directed")?);
                if !std::mem::replace(&mut self.has_seen_graph, true) {
                    builder.declare_direction(Direction::from_is_directed(self.open_graphs[0]));
                }
            }
            "node" => self.node = Some(builder.node(&element.require("id")?)?),
            "edge" => {
                let is_directed_by_default = self.open_graphs.last() == Some(&true);
                let is_directed = element
                    .get("directed")?
                    .map_or(is_directed_by_default, |value| value == "true" || value == "1");
                let [source, target] =
                    ["source", "target"].map(|endpoint| builder.node(&element.require(endpoint)?));
                let default = self.weight_key.as_ref().and_then(|key| key.default);
                self.edges.push((
                    source?,
                    target?,
                    Direction::from_is_directed(is_directed),
                    default,
                ));
            }
            "data" => self.key = element.require("key")?.into(),
            "hyperedge" => {
                return Err(format_error("a hyperedge", "replace it with edges"));
            }
            _ => {}
        }
        Ok(())
    }

    fn close_element(&mut self, tag: &str, text: &str, builder: &mut GraphBuilder) -> Result<()> {
        let weight_key = self.weight_key.as_mut().filter(|key| key.ids.contains(&self.key));
        match (tag, weight_key, self.edges.last_mut(), self.node) {
            ("default", Some(key), ..) if !key.rank.0 => key.default = Some(parse_weight(text)?),
            ("data", Some(key), Some((.., weight)), _) => {
                (*weight, key.is_used) = (Some(parse_weight(text)?), true)
            }
            ("data", _, _, Some(node)) if self.name_key.as_ref() == Some(&self.key) => {
                self.titles.set(node, text)
            }
            ("data", ..) if self.key == NODE_TYPES_KEY => node_types::declare(text, builder),
            ("edge", _, Some(&mut (source, target, direction, weight)), _) => {
                self.edges.pop();
                builder.declare_direction(direction);
                builder.add_edge_by_id(source, target, weight)?;
            }
            ("node", ..) => self.node = None,
            ("graph", ..) => drop(self.open_graphs.pop()),
            _ => {}
        }
        Ok(())
    }
}

pub fn write(mut output: Output, graph: &Graph, progress: &Progress) -> Result<()> {
    let is_forbidden = |character: char| {
        character < ' ' && !"\t\n\r".contains(character)
            || character == '\u{fffe}'
            || character == '\u{ffff}'
    };
    if let Some(name) = graph.names().iter().find(|name| name.contains(is_forbidden)) {
        return Err(output.unsupported_content_error(&format!(
            "the name {name:?}, since XML forbids control characters; use .tsv"
        )));
    }
    // XML parsers normalize literal tabs and line terminators in an attribute to spaces.
    let escape = |name| {
        quick_xml::escape::escape(name)
            .replace('\t', "&#9;")
            .replace('\n', "&#10;")
            .replace('\r', "&#13;")
    };
    let ids: Vec<String> = graph.names().iter().map(escape).collect();

    output.write(b"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n")?;
    if graph.is_weighted() {
        output.write(
            b"<key id=\"weight\" for=\"edge\" attr.name=\"weight\" attr.type=\"double\"/>\n",
        )?;
    }
    let direction = if graph.is_directed() { "directed" } else { "undirected" };
    let mut start_tag = format!("<graph edgedefault=\"{direction}\">\n");
    if let Some(types) = node_types::format(graph) {
        start_tag = format!(
            "<key id=\"{NODE_TYPES_KEY}\" for=\"graph\" attr.name=\"{NODE_TYPES_KEY}\" attr.type=\"string\"/>\n\
             {start_tag}<data key=\"{NODE_TYPES_KEY}\">{}</data>\n",
            quick_xml::escape::escape(types)
        );
    }
    output.write(start_tag.as_bytes())?;
    ids.iter().try_for_each(|id| output.write(format!("<node id=\"{id}\"/>\n").as_bytes()))?;
    write_edges(&mut output, graph, progress, |source, target, weight, buffer| {
        for part in
            ["<edge source=\"", &ids[source as usize], "\" target=\"", &ids[target as usize]]
        {
            buffer.extend_from_slice(part.as_bytes());
        }
        if graph.is_weighted() {
            buffer.extend_from_slice(b"\"><data key=\"weight\">");
            push_float(buffer, weight);
            buffer.extend_from_slice(b"</data></edge>\n");
        } else {
            buffer.extend_from_slice(b"\"/>\n");
        }
    })?;
    output.write(b"</graph>\n</graphml>\n")?;
    output.finish()
}
