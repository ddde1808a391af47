//! The saved form of a model of a graph.

use std::sync::Arc;

use hopvec_core::{Attributes, Embedding, Result, StateDict};
use hopvec_graph::{Graph, GraphOrigin};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::tensors::{TensorReader, TensorWriter, to_data_error};
use super::{Lineage, ModelKind, Stored};

/// The complete serializable state of a model.
#[derive(Debug, Clone, PartialEq)]
pub struct SavedModel {
    /// The method and its options.
    pub recipe: Value,
    pub graph: Graph,
    pub embedding: Arc<Embedding>,
    pub labels: Option<Attributes>,
    pub state: StateDict,
    /// Whether the program that created the model uses integer node IDs rather than strings.
    pub has_integer_nodes: bool,
    /// The name of the labels' type in that program, if they are not strings.
    pub label_type: Option<String>,
    pub lineage: Lineage,
}

/// The non-array fields. The field names are keys of `model.json`.
#[derive(Serialize, Deserialize)]
struct Contents {
    recipe: Value,
    directed: bool,
    sides: Option<Vec<String>>,
    integer_nodes: bool,
    /// Absent in version 1.
    #[serde(default)]
    origin: GraphOrigin,
    label_type: Option<String>,
}

impl Stored for SavedModel {
    const KIND: ModelKind = ModelKind::Graph;

    fn lineage(&self) -> &Lineage {
        &self.lineage
    }

    fn encode(&self) -> Result<(Value, Vec<u8>)> {
        let graph = &self.graph;
        let mut writer = TensorWriter::default();
        writer.add_names("nodes", graph.names());
        writer.add_sparse("arcs", graph.arcs());
        writer.add_matrix("vectors".into(), self.embedding.vectors());
        writer.add_attributes("features", graph.features());
        writer.add_attributes("labels", self.labels.as_ref());
        writer.add_state(&self.state);
        let contents = Contents {
            recipe: self.recipe.clone(),
            directed: graph.is_directed(),
            sides: graph.node_types().map(|types| types.names().to_vec()),
            integer_nodes: self.has_integer_nodes,
            origin: graph.origin().clone(),
            label_type: self.label_type.clone(),
        };
        Ok((json!(contents), writer.finish()?))
    }

    fn decode(contents: &str, tensors: &[u8], lineage: Lineage) -> Result<Self> {
        let Contents { recipe, directed, sides, integer_nodes, origin, label_type } =
            serde_json::from_str(contents).map_err(to_data_error)?;
        let reader = TensorReader::new(tensors)?;
        let nodes = Arc::new(reader.read_names("nodes")?);
        let arcs = reader.read_sparse("arcs", nodes.len())?;
        let features = reader.read_attributes("features", &nodes)?;
        let mut graph = Graph::from_parts(nodes.clone(), arcs, directed, sides, features)?;
        *graph.origin_mut() = origin;
        Ok(Self {
            recipe,
            graph,
            lineage,
            labels: reader.read_attributes("labels", &nodes)?,
            embedding: Embedding::new(nodes, reader.read_matrix("vectors")?)?.into(),
            state: reader.read_state()?,
            has_integer_nodes: integer_nodes,
            label_type,
        })
    }
}
