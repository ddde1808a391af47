//! Reads GML, which consists of key-value pairs and bracketed lists of them.

use std::borrow::Cow;

use hopvec_core::{Error, Report, Result};
use hopvec_graph::{Direction, GraphBuilder};

use super::{node_titles::NodeTitles, options::ReadOptions, weights::parse_weight};
use crate::text::{TextDocument, line_length};

const MAX_DEPTH: usize = 256;

/// The key-value pairs of a node or an edge, and its byte offset.
struct GmlElement<'a> {
    offset: usize,
    values: Vec<(&'a str, Cow<'a, str>)>,
}

impl GmlElement<'_> {
    fn get(&self, key: &str) -> Option<&str> {
        self.values
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(key))
            .map(|(_, value)| &**value)
    }

    fn require(&self, key: &str) -> Result<&str> {
        self.get(key).ok_or_else(|| Error::data(format!("the key {key:?} is missing; add it")))
    }
}

#[derive(Default)]
struct GmlGraph<'a> {
    is_directed: bool,
    nodes: Vec<GmlElement<'a>>,
    edges: Vec<GmlElement<'a>>,
}

pub fn read(
    document: &TextDocument,
    options: &ReadOptions,
    builder: &mut GraphBuilder,
) -> Result<Report> {
    let mut tokenizer = Tokenizer { text: &document.text, offset: 0 };
    let graph = parse_graph(&mut tokenizer)
        .map_err(|error| error.with_location(document.location_at(tokenizer.offset)))?;
    let is_on_every_node = |key: &&str| graph.nodes.iter().all(|node| node.get(key).is_some());
    // igraph stores node names in `name`, and networkx in `label`.
    let title_key = ["name", "label"].into_iter().find(is_on_every_node).unwrap_or("label");
    let keys = graph.edges.iter().flat_map(|edge| &edge.values).map(|(key, _)| *key);
    let weight_key = options.choose_weight_key(keys);

    let mut titles = NodeTitles::default();
    let mut add_node = |node: &GmlElement| {
        let id = builder.node(node.require("id")?)?;
        node.get(title_key).inspect(|title| titles.set(id, title));
        Ok(())
    };
    let add_location = |element: &GmlElement, result: Result<()>| {
        result.map_err(|error| error.with_location(document.location_at(element.offset)))
    };
    graph.nodes.iter().try_for_each(|node| add_location(node, add_node(node)))?;
    builder.declare_direction(Direction::from_is_directed(graph.is_directed));
    let mut add_edge = |edge: &GmlElement| {
        let weight = weight_key.and_then(|key| edge.get(key)).map(parse_weight).transpose()?;
        builder.edge(edge.require("source")?, edge.require("target")?, weight)
    };
    graph.edges.iter().try_for_each(|edge| add_location(edge, add_edge(edge)))?;

    let mut report = Report::default();
    titles.apply(title_key, builder, &mut report);
    options.report_weight(weight_key, &mut report)?;
    Ok(report)
}

fn parse_graph<'a>(tokenizer: &mut Tokenizer<'a>) -> Result<GmlGraph<'a>> {
    let mut graph = GmlGraph::default();
    let mut open_lists = Vec::<String>::new();
    let mut graph_count = 0;
    while let Some(key) = tokenizer.next()? {
        if key == "]" {
            open_lists.pop().ok_or_else(|| {
                Error::data("the closing bracket has no opening bracket; remove it")
            })?;
            continue;
        }
        let value = tokenizer.next()?.filter(|&value| value != "]" && key != "[");
        let value =
            value.ok_or_else(|| Error::data(format!("the key {key:?} has no value; add one")))?;
        if value == "[" {
            open_lists.push(key.to_ascii_lowercase());
        }
        let path = (
            open_lists.first().map(String::as_str),
            open_lists.get(1).map(String::as_str),
            open_lists.len(),
        );
        let elements = if path.1 == Some("node") { &mut graph.nodes } else { &mut graph.edges };
        match (path, value) {
            ((.., MAX_DEPTH), _) => {
                return Err(Error::data("lists are nested 256 deep, which is the limit"));
            }
            ((Some("graph"), _, 1), "[") => graph_count += 1,
            ((Some("graph"), _, 1), _) if key == "directed" => graph.is_directed = value != "0",
            ((Some("graph"), Some("node" | "edge"), 2), "[") => {
                elements.push(GmlElement { offset: tokenizer.offset, values: Vec::new() })
            }
            ((Some("graph"), Some("node" | "edge"), 2), _) => elements
                .last_mut()
                .into_iter()
                .for_each(|element| element.values.push((key, unquote(value)))),
            _ => {}
        }
        if graph_count > 1 {
            return Err(Error::data(
                "a second graph begins here; save each graph in a separate file",
            ));
        }
    }
    if open_lists.is_empty() {
        Ok(graph)
    } else {
        Err(Error::data("the file ends inside a bracket; fetch or save it again"))
    }
}

fn unquote(token: &str) -> Cow<'_, str> {
    html_escape::decode_html_entities(token.trim_matches('"'))
}

struct Tokenizer<'a> {
    text: &'a str,
    offset: usize,
}

impl<'a> Tokenizer<'a> {
    /// Returns the next token: a bracket, a word, or a string including its quotes.
    fn next(&mut self) -> Result<Option<&'a str>> {
        let mut rest = self.text[self.offset..].trim_ascii_start();
        while rest.starts_with('#') {
            rest = rest[line_length(rest)..].trim_ascii_start();
        }
        self.offset = self.text.len() - rest.len();
        let length = match rest.bytes().next() {
            None => return Ok(None),
            Some(b'[' | b']') => 1,
            Some(b'"') => {
                2 + rest[1..]
                    .find('"')
                    .ok_or_else(|| Error::data("a quote is never closed; close it"))?
            }
            _ => rest
                .find(|character: char| {
                    character.is_ascii_whitespace() || character == '[' || character == ']'
                })
                .unwrap_or(rest.len()),
        };
        self.offset += length;
        Ok(Some(&rest[..length]))
    }
}
