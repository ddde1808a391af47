//! The type of each node, such as user or item. A bipartite graph has two types.

use std::borrow::Cow;

use hopvec_core::{Error, Names, NodeId, Result};
use itertools::Itertools;

/// An index into [`NodeTypes::names`].
pub type TypeId = u16;

/// Each node's type. A typed node's name has the display form `type:name`, which keeps names distinct
/// across types; this module alone builds and parses that form.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NodeTypes {
    names: Vec<String>,
    ids: Vec<TypeId>,
}

impl NodeTypes {
    /// The type of a bipartite graph's edge sources.
    pub const SOURCE: TypeId = 0;
    /// The type of a bipartite graph's edge targets.
    pub const TARGET: TypeId = 1;

    /// A node whose name has none of the type prefixes gets the first type.
    pub fn new(type_names: Vec<String>, nodes: &Names) -> Self {
        Self { names: type_names, ids: Vec::new() }.with_appended_nodes(nodes)
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    #[inline]
    pub fn type_of(&self, node: NodeId) -> TypeId {
        self.ids[node as usize]
    }

    /// The nodes of type `type_id`, in ascending order.
    pub fn nodes_of_type(&self, type_id: TypeId) -> impl Iterator<Item = NodeId> {
        self.ids.iter().positions(move |&id| id == type_id).map(|node| node as NodeId)
    }

    pub fn format_name(&self, type_id: TypeId, name: &str) -> String {
        Self::format_prefix(&self.names[type_id as usize]) + name
    }

    /// What precedes the name in the display form.
    pub fn format_prefix(type_name: &str) -> String {
        format!("{type_name}:")
    }

    /// The type and the bare name, if `display_name` has the prefix of a type.
    pub fn parse_name<'a>(&self, display_name: &'a str) -> Option<(TypeId, &'a str)> {
        self.names.iter().enumerate().rev().find_map(|(id, type_name)| {
            Some((id as TypeId, display_name.strip_prefix(type_name)?.strip_prefix(':')?))
        })
    }

    /// Fails unless `display_name` has the prefix of a type.
    pub(crate) fn check_name(&self, display_name: &str) -> Result<()> {
        if self.parse_name(display_name).is_some() {
            return Ok(());
        }
        let alternatives = (0..self.names.len() as TypeId)
            .map(|type_id| format!("{:?}", self.format_name(type_id, display_name)))
            .join(" or ");
        Err(Error::data(format!(
            "the graph is bipartite, and node {display_name:?} has no type prefix; write it as {alternatives}"
        )))
    }

    /// Converts a display name from `other`'s type names to these.
    ///
    /// A name that already has one of these prefixes, before or after removing `other`'s, keeps that
    /// type. Otherwise the types correspond by index. A name without a prefix is unchanged.
    pub(crate) fn convert_name<'a>(&self, other: &Self, display_name: &'a str) -> Cow<'a, str> {
        let Some((type_id, bare_name)) = other.parse_name(display_name) else {
            return display_name.into();
        };
        [bare_name, display_name]
            .into_iter()
            .find(|name| self.parse_name(name).is_some())
            .map_or_else(|| self.format_name(type_id, bare_name).into(), Cow::from)
    }

    /// Returns the types of `nodes`, renumbered from 0. It reads no names, so they may be placeholders.
    pub(crate) fn select(&self, nodes: &[NodeId]) -> Self {
        let ids = nodes.iter().map(|&node| self.type_of(node)).collect();
        Self { names: self.names.clone(), ids }
    }

    /// Returns the types of `nodes`, which begin with the existing nodes. Only new names are parsed.
    pub(crate) fn with_appended_nodes(&self, nodes: &Names) -> Self {
        let new_ids = (self.ids.len() as NodeId..nodes.len() as NodeId)
            .map(|node| self.parse_name(&nodes[node]).map_or(Self::SOURCE, |(id, _)| id));
        Self { names: self.names.clone(), ids: self.ids.iter().copied().chain(new_ids).collect() }
    }
}
