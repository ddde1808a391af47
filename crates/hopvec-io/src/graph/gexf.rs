//! Reads GEXF, the format of Gephi.

use hopvec_core::{Report, Result};
use hopvec_graph::{Direction, GraphBuilder};

use super::xml::{self, XmlEvent};
use super::{options::ReadOptions, weights::parse_weight};
use crate::text::TextDocument;

/// A declared edge attribute that may be the weight.
struct WeightAttribute {
    rank: usize,
    id: String,
    title: String,
    default: Option<f64>,
}

pub fn read(
    document: &TextDocument,
    options: &ReadOptions,
    builder: &mut GraphBuilder,
) -> Result<Report> {
    let mut is_directed = false;
    let mut is_edge_class = false;
    let mut edge = None;
    let mut attribute: Option<WeightAttribute> = None;
    let mut is_inside_best_attribute = false;
    let mut used_attribute = None;
    let uses_builtin_weight = options.rank_weight_name("weight").is_some();
    xml::visit_elements(document, |event| {
        match event {
            XmlEvent::Open("graph", graph) => {
                is_directed = graph.has_value("defaultedgetype", "directed")?;
                builder.declare_direction(Direction::from_is_directed(is_directed));
            }
            XmlEvent::Open("attributes", group) => {
                is_edge_class = group.has_value("class", "edge")?
            }
            XmlEvent::Open("attribute", declared) => {
                let title = declared.get("title")?.unwrap_or_default();
                let is_best = |rank: &usize| {
                    is_edge_class && attribute.as_ref().is_none_or(|best| *rank < best.rank)
                };
                let rank = options.rank_weight_name(&title).filter(is_best);
                is_inside_best_attribute = rank.is_some();
                if let Some(rank) = rank {
                    let id = declared.require("id")?.into();
                    attribute =
                        Some(WeightAttribute { rank, id, title: title.into(), default: None });
                }
            }
            XmlEvent::Close("default", text)
                if is_inside_best_attribute && let Some(attribute) = &mut attribute =>
            {
                attribute.default = Some(parse_weight(text)?);
            }
            // Gephi omits a weight of 1, so an edge without one does not fall back to the attribute.
            XmlEvent::Open("edges", _)
                if attribute.is_some() && uses_builtin_weight && has_builtin_weights(document)? =>
            {
                attribute = None
            }
            XmlEvent::Open("node", node) => builder.node(&node.require("id")?).map(drop)?,
            XmlEvent::Open("edge", element) => {
                builder.declare_direction(Direction::from_is_directed(
                    element.get("type")?.map_or(is_directed, |edge_type| edge_type == "directed"),
                ));
                let [source, target] =
                    ["source", "target"].map(|endpoint| builder.node(&element.require(endpoint)?));
                let weight = element.get("weight")?.filter(|_| uses_builtin_weight);
                if weight.is_some() {
                    used_attribute = Some("weight");
                }
                let weight = weight.map(|text| parse_weight(&text)).transpose()?;
                edge = Some((
                    source?,
                    target?,
                    weight.or(attribute.as_ref().and_then(|best| best.default)),
                ));
            }
            XmlEvent::Open("attvalue", value) => {
                if let (Some((.., weight)), Some(attribute)) = (&mut edge, &attribute)
                    && value.has_value("for", &attribute.id)?
                {
                    *weight = Some(parse_weight(&value.require("value")?)?);
                }
            }
            XmlEvent::Close("edge", _) => {
                edge.take().map_or(Ok(()), |(source, target, weight)| {
                    builder.add_edge_by_id(source, target, weight)
                })?
            }
            _ => {}
        }
        Ok(())
    })?;
    let mut report = Report::default();
    options.report_weight(
        attribute.as_ref().map(|best| best.title.as_str()).or(used_attribute),
        &mut report,
    )?;
    Ok(report)
}

fn has_builtin_weights(document: &TextDocument) -> Result<bool> {
    let mut has_weight = false;
    xml::visit_elements(document, |event| {
        if let XmlEvent::Open("edge", edge) = event {
            has_weight |= edge.get("weight")?.is_some();
        }
        Ok(())
    })?;
    Ok(has_weight)
}
