//! Node types that are decided after the edges are read.

use hopvec_core::{Names, NodeId, Result};

use crate::{GraphBuilder, NodeTypes, TypeId};

/// Gives a name one node as a source and another as a target. If no name is both, these nodes have the
/// IDs of their names.
#[derive(Debug, Default)]
pub(super) struct Sides {
    /// The source node and the target node of each name, or `NodeId::MAX`.
    nodes_of_name: Vec<[NodeId; 2]>,
    /// The name and the side of each node.
    nodes: Vec<(NodeId, TypeId)>,
}

impl Sides {
    #[inline]
    pub(super) fn intern(&mut self, name: NodeId, side: TypeId) -> NodeId {
        if name as usize >= self.nodes_of_name.len() {
            self.nodes_of_name.resize(name as usize + 1, [NodeId::MAX; 2]);
        }
        let node = &mut self.nodes_of_name[name as usize][side as usize];
        if *node == NodeId::MAX {
            *node = self.nodes.len() as NodeId;
            self.nodes.push((name, side));
        }
        *node
    }
}

impl GraphBuilder {
    /// Keeps the sources and the targets of [`extend`](Self::extend) apart. If a name is
    /// [on both sides](Self::find_name_on_both_sides), the caller must [separate](Self::separate_sides)
    /// them.
    pub fn track_sides(&mut self) {
        self.sides = Some(Sides::default());
    }

    pub fn find_name_on_both_sides(&self) -> Option<String> {
        let name = self
            .sides
            .as_ref()?
            .nodes_of_name
            .iter()
            .position(|nodes| !nodes.contains(&NodeId::MAX))?;
        Some(self.names.get_name(name as NodeId).into())
    }

    /// Makes the graph bipartite, with these names for the source and target types.
    pub fn separate_sides(&mut self, type_names: [String; 2]) -> Result<()> {
        let nodes = self.sides.take().unwrap_or_default().nodes;
        self.set_typed_names(type_names, nodes.into_iter())
    }

    /// Makes the graph bipartite, and prefixes each name with the type that `get_type` returns for it.
    pub fn prefix_names(
        &mut self,
        type_names: [String; 2],
        get_type: impl Fn(NodeId) -> TypeId,
    ) -> Result<()> {
        self.set_typed_names(
            type_names,
            (0..self.names.len() as NodeId).map(|node| (node, get_type(node))),
        )
    }

    fn set_typed_names(
        &mut self,
        type_names: [String; 2],
        nodes: impl Iterator<Item = (NodeId, TypeId)>,
    ) -> Result<()> {
        let types = NodeTypes::new(type_names.into(), &Names::default());
        let names =
            nodes.map(|(name, type_id)| types.format_name(type_id, self.names.get_name(name)));
        self.set_names(Names::from_unique(names)?);
        self.node_types = Some(types);
        Ok(())
    }

    /// Makes the graph bipartite if every name already has one of these types as its prefix, and every
    /// edge joins the two.
    pub fn declare_type_prefixes(&mut self, type_names: [String; 2]) {
        self.node_types = None;
        self.type_prefixes = Some(type_names);
    }
}
