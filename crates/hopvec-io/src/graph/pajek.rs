//! Reads Pajek .net and .paj files, whose sections start with `*`.

use std::borrow::Cow;

use hopvec_core::{Error, Names, NodeId, Report, Result};
use hopvec_graph::{Direction, GraphBuilder};

use super::{node_titles::NodeTitles, weights::parse_weight};
use crate::{format::check_declared_size, table::split_words, text::TextReader};

#[derive(Clone, Copy, Default)]
enum Section {
    #[default]
    Other,
    Vertices,
    Edges {
        is_directed: bool,
    },
    Lists {
        is_directed: bool,
    },
    Matrix {
        next_row: NodeId,
    },
}

#[derive(Default)]
struct PajekParser {
    section: Section,
    /// The vertex count, and the size of the first mode in a two-mode network.
    vertex_counts: Option<(NodeId, NodeId)>,
    /// Set at the partitions and vectors of a project file, which have their own `*Vertices` lines.
    is_past_network: bool,
    titles: NodeTitles,
    data_line_count: usize,
}

pub fn read(mut text: TextReader, builder: &mut GraphBuilder) -> Result<Report> {
    let mut parser = PajekParser::default();
    text.for_each_line(|line| parser.parse_line(line, builder))?;
    let (vertex_count, first_mode_size) =
        parser.vertex_counts.ok_or_else(|| Error::data("the line \"*Vertices N\" is missing"))?;
    builder.set_names(Names::from_range(
        1,
        check_declared_size(vertex_count.into(), parser.data_line_count)?,
    ));
    let mut report = Report::default();
    parser.titles.apply("label", builder, &mut report);
    if (1..vertex_count).contains(&first_mode_size) {
        builder.prefix_names(["row".into(), "column".into()], |node| {
            (node >= first_mode_size).into()
        })?;
    }
    Ok(report)
}

impl PajekParser {
    fn parse_line(&mut self, line: &str, builder: &mut GraphBuilder) -> Result<()> {
        if line.starts_with('%') {
            return Ok(());
        }
        let tokens =
            split_words(line).ok_or_else(|| Error::data("a quote is never closed; close it"))?;
        if line.starts_with('*') {
            return self.begin_section(&tokens);
        }
        self.data_line_count += 1;
        let vertex_at =
            |index: usize| self.parse_vertex(tokens.get(index).map_or("", |token| token));
        match self.section {
            Section::Other => {}
            Section::Vertices => {
                let node = vertex_at(0)?;
                tokens.get(1).inspect(|title| {
                    self.titles.set(node, &html_escape::decode_html_entities(title))
                });
            }
            Section::Edges { is_directed } => {
                // Drawing options, such as `c Red`, may follow the endpoints without a weight.
                let is_weight = |token: &&Cow<str>| {
                    token.parse::<f64>().is_ok() || !token.starts_with(char::is_alphabetic)
                };
                let weight =
                    tokens.get(2).filter(is_weight).filter(|_| builder.options().uses_weights());
                builder.declare_direction(Direction::from_is_directed(is_directed));
                builder.add_edge_by_id(
                    vertex_at(0)?,
                    vertex_at(1)?,
                    weight.map(|token| parse_weight(token)).transpose()?,
                )?;
            }
            Section::Lists { is_directed } => {
                builder.declare_direction(Direction::from_is_directed(is_directed));
                (1..tokens.len()).try_for_each(|index| {
                    builder.add_edge_by_id(vertex_at(0)?, vertex_at(index)?, None)
                })?;
            }
            Section::Matrix { next_row } => {
                let first_mode_size = self.vertex_counts.unwrap_or_default().1;
                builder.declare_direction(Direction::Matrix);
                for (token, column) in tokens.iter().zip(u64::from(first_mode_size) + 1..) {
                    let target = self.parse_vertex(&column.to_string())?;
                    let weight = parse_weight(token)?;
                    if weight != 0.0 {
                        builder.add_edge_by_id(
                            next_row,
                            target,
                            Some(weight).filter(|&weight| weight != 1.0),
                        )?;
                    }
                }
                self.section = Section::Matrix { next_row: next_row.saturating_add(1) };
            }
        }
        Ok(())
    }

    fn begin_section(&mut self, tokens: &[Cow<str>]) -> Result<()> {
        let parse_count = |index: usize| tokens.get(index).and_then(|token| token.parse().ok());
        self.section = match tokens[0].to_lowercase().as_str() {
            "*network" if self.vertex_counts.is_some() => {
                return Err(Error::data(
                    "a second network begins here; save each network in a separate file",
                ));
            }
            _ if self.is_past_network => Section::Other,
            "*network" => Section::Other,
            "*vertices" if self.vertex_counts.is_none() => {
                let vertex_count = parse_count(1).ok_or_else(|| {
                    Error::data("\"*Vertices\" requires a vertex count of at most 4,294,967,295")
                })?;
                self.vertex_counts = Some((vertex_count, parse_count(2).unwrap_or(0)));
                Section::Vertices
            }
            name @ ("*arcs" | "*edges") => Section::Edges { is_directed: name == "*arcs" },
            name @ ("*arcslist" | "*edgeslist") => {
                Section::Lists { is_directed: name == "*arcslist" }
            }
            "*matrix" => Section::Matrix { next_row: 0 },
            "*partition" | "*vector" | "*permutation" | "*cluster" | "*hierarchy" => {
                self.is_past_network = self.vertex_counts.is_some();
                Section::Other
            }
            other => {
                return Err(Error::data(format!(
                    "the section {other} is not expected here; remove it"
                )));
            }
        };
        Ok(())
    }

    fn parse_vertex(&self, token: &str) -> Result<NodeId> {
        let vertex_count = self.vertex_counts.unwrap_or_default().0;
        let number = token.parse().ok().filter(|number| (1..=vertex_count).contains(number));
        number.map(|number| number - 1).ok_or_else(|| {
            Error::data(format!(
                "{token:?} is not the number of a vertex, from 1 to {vertex_count}; correct the line"
            ))
        })
    }
}
