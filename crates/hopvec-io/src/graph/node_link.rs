//! Reads node-link JSON, as networkx and D3 write it.

use std::borrow::Cow;

use hopvec_core::{Error, Report, Result};
use hopvec_graph::{Direction, GraphBuilder};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{node_titles::NodeTitles, options::ReadOptions, weights::parse_weight};
use crate::format::format_error;

type Object = Map<String, Value>;

#[derive(Deserialize)]
struct NodeLinkGraph {
    directed: Option<bool>,
    nodes: Vec<Object>,
    #[serde(alias = "links")]
    edges: Vec<Object>,
}

pub fn read(text: &str, options: &ReadOptions, builder: &mut GraphBuilder) -> Result<Report> {
    let graph: NodeLinkGraph = serde_json::from_str(text).map_err(|cause| {
        let cause = cause.to_string().replace('`', "\"");
        format_error(
            &format!("JSON other than a node-link graph ({cause})"),
            "save it with networkx.node_link_data, or as CSV",
        )
    })?;
    // Without IDs, as in D3, an edge refers to the positions of its nodes.
    let mut titles = NodeTitles::default();
    for (position, node) in graph.nodes.iter().enumerate() {
        let id = builder.node(&node.get("id").map_or(position.to_string().into(), to_text))?;
        node.get("name")
            .filter(|_| !node.contains_key("id"))
            .inspect(|name| titles.set(id, &to_text(name)));
    }
    let node_count = builder.node_count();
    builder.declare_direction(
        graph.directed.map_or(Direction::Unspecified, Direction::from_is_directed),
    );
    let weight_key =
        options.choose_weight_key(graph.edges.iter().flat_map(Map::keys).map(String::as_str));
    let mut add_edge = |edge: &Object| {
        let [source, target] = ["source", "target"].map(|key| {
            let id = to_text(
                edge.get(key)
                    .ok_or_else(|| Error::data(format!("the key {key:?} is missing; add it")))?,
            );
            let node = builder.node(&id)?;
            ((node as usize) < node_count).then_some(node).ok_or_else(|| {
                Error::data(format!("{id:?} is not the ID of a node; add it to \"nodes\""))
            })
        });
        let weight = weight_key.and_then(|key| edge.get(key)).filter(|value| !value.is_null());
        builder.add_edge_by_id(
            source?,
            target?,
            weight.map(|value| parse_weight(&to_text(value))).transpose()?,
        )
    };
    for (index, edge) in graph.edges.iter().enumerate() {
        add_edge(edge).map_err(|error| error.with_context(format_args!("edge {}", index + 1)))?;
    }
    let mut report = Report::default();
    titles.apply("name", builder, &mut report);
    options.report_weight(weight_key, &mut report)?;
    Ok(report)
}

fn to_text(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::from)
}
