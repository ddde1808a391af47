//! The dense inputs of the classifier's models, in blocks of columns.

use std::{borrow::Cow, sync::Arc};

use hopvec_core::{Matrix, NodeId, Progress, Result, SparseMatrix, random::Seed};
use hopvec_graph::Graph;
use hopvec_linalg::dense::{compute_moments, normalize_l2};
use hopvec_linalg::products::{apply_polynomial, spmm};
use hopvec_linalg::{AlignedMatrix, CsrMatrix, SparseOperator};
use itertools::izip;

use super::structure::compute_structure;
use super::targets::Targets;
use crate::persist::invalid_parameter;

pub const MAX_LABEL_COLUMNS: usize = 64;
const DIFFUSION_DECAY: f32 = 0.92;
/// Shrinks the label shares of a node with few labeled neighbors.
const LABEL_SMOOTHING: f32 = 0.1;
const MIN_NORMALIZED_WIDTH: usize = 32;
/// In a block's units, in which a typical row has the length 1.
const MAX_MAGNITUDE: f32 = 5.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InputKind {
    Features,
    /// The means of the features over one and two hops.
    NeighborFeatures,
    /// The features, diffused over many hops.
    SmoothFeatures,
    Vectors,
    Structure,
    /// The known labels within two hops, without a node's own.
    NeighborLabels,
}

/// The most columns to take from each block of a kind.
pub type ColumnLimits = fn(InputKind) -> usize;

/// The operators that average over neighbors.
pub struct Neighborhood<'a> {
    graph: &'a Graph,
    /// Without direction and self-loops.
    pub undirected: Cow<'a, Graph>,
    pub transition: SparseOperator,
    /// Over the successors and over the predecessors, in a directed graph.
    directed: Vec<CsrMatrix>,
}

impl<'a> Neighborhood<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let mut undirected = graph.undirected();
        if graph.self_loop_count() > 0 {
            undirected = Cow::Owned(undirected.filter_arcs(|a, b| a != b));
        }
        let matrix = build_transition(undirected.arcs());
        let transition = SparseOperator {
            transposed: matrix.transposed(graph.node_count(), |node| node),
            matrix,
        };
        let directions =
            graph.is_directed().then(|| [graph.arcs(), graph.incoming()].map(build_transition));
        Self { graph, undirected, transition, directed: directions.into_iter().flatten().collect() }
    }

    /// Returns the means of `rows` over one hop, over two, and in each direction.
    fn aggregate(&self, rows: &AlignedMatrix) -> Vec<AlignedMatrix> {
        let multiply = |matrix, rows: &AlignedMatrix| {
            let mut product = AlignedMatrix::default();
            spmm(&mut product, matrix, rows);
            product
        };
        let one_hop = multiply(&self.transition.matrix, rows);
        let two_hops = multiply(&self.transition.matrix, &one_hop);
        [one_hop, two_hops]
            .into_iter()
            .chain(self.directed.iter().map(|matrix| multiply(matrix, rows)))
            .collect()
    }

    /// Averages `rows` over walks whose lengths suit the graph's density. An isolated node keeps its row.
    pub fn diffuse(
        &self,
        rows: AlignedMatrix,
        step_count: usize,
        progress: &Progress,
    ) -> Result<AlignedMatrix> {
        let weights =
            Vec::from_iter((0..=step_count as i32).map(|step| DIFFUSION_DECAY.powi(step)));
        let total: f32 = weights.iter().sum();
        let coefficients = Vec::from_iter(weights.iter().map(|weight| weight / total));
        let mut rows = apply_polynomial(&self.transition.matrix, &coefficients, rows, progress)?;
        for node in self.undirected.isolated_nodes() {
            rows.row_mut(node).iter_mut().for_each(|value| *value *= total);
        }
        Ok(rows)
    }

    /// A denser graph mixes in fewer steps.
    pub fn choose_step_count(&self) -> usize {
        let mean_degree = self.undirected.arcs().len() as f64 / self.graph.node_count() as f64;
        (30.0 / mean_degree.sqrt().max(2.0)).max(3.0) as usize
    }

    /// The probability that a walk of two steps ends where it began.
    fn compute_return_probability(&self, node: NodeId) -> f32 {
        let [out, back] = [&self.transition.matrix, &self.transition.transposed]
            .map(|matrix| matrix.row_slices(node).1);
        out.iter().zip(back).map(|(out, back)| out * back).sum()
    }
}

/// `D^-1 A` without self-loops. The weights' square roots are used, since weights are often heavy-tailed.
fn build_transition(arcs: &SparseMatrix) -> CsrMatrix {
    CsrMatrix::from_rows((0..arcs.row_count() as NodeId).map(|node| {
        let row = arcs
            .row(node)
            .filter(move |arc| arc.0 != node)
            .map(|(other, weight)| (other, weight.sqrt()));
        let total: f64 = row.clone().map(|arc| arc.1).sum();
        row.map(move |(other, weight)| (other, (weight / total) as f32))
    }))
}

pub struct Inputs {
    blocks: Vec<(InputKind, AlignedMatrix)>,
    /// For each block, a row of means and a row of scales. Missing ones are fitted.
    pub scalings: Vec<Arc<Matrix>>,
}

/// The per-node data from which the inputs are computed.
pub struct Sources {
    pub features: Option<AlignedMatrix>,
    pub vectors: AlignedMatrix,
    pub step_count: usize,
    pub weight_unit: f64,
}

impl Inputs {
    /// The blocks of labels are added by [`set_labels`](Self::set_labels).
    pub fn new(
        neighborhood: &Neighborhood,
        sources: Sources,
        scalings: Vec<Arc<Matrix>>,
        progress: &Progress,
    ) -> Result<Self> {
        progress.begin("aggregating", None, "nodes");
        let Neighborhood { graph, undirected, transition, .. } = neighborhood;
        let mut inputs = Self { blocks: Vec::new(), scalings };
        if let Some(features) = sources.features {
            inputs.push(InputKind::Features, features)?;
            let mut copy = AlignedMatrix::default();
            copy.copy_from(&inputs.blocks[0].1);
            for block in neighborhood.aggregate(&copy) {
                inputs.push(InputKind::NeighborFeatures, block)?;
            }
            let mut smooth = neighborhood.diffuse(copy, sources.step_count, progress)?;
            // The length of a wide row mostly says how many nodes were averaged.
            if smooth.column_count() >= MIN_NORMALIZED_WIDTH {
                smooth.for_each_row(|_, row| normalize_l2(row));
            }
            inputs.push(InputKind::SmoothFeatures, smooth)?;
        }
        inputs.push(InputKind::Vectors, sources.vectors)?;
        progress.check()?;
        inputs.push(
            InputKind::Structure,
            compute_structure(graph, undirected, &transition.matrix, sources.weight_unit),
        )?;
        Ok(inputs)
    }

    /// Replaces the blocks of labels by those of the nodes in `known`.
    pub fn set_labels(
        &mut self,
        neighborhood: &Neighborhood,
        targets: &Targets,
        known: &[NodeId],
    ) -> Result<()> {
        // Rounding removes what the subtraction leaves of a node's own label.
        const RESOLUTION: f32 = 3001.0;
        self.blocks.retain(|block| block.0 != InputKind::NeighborLabels);
        let width = targets.class_count().min(MAX_LABEL_COLUMNS);
        // The last column marks the known nodes.
        let mut labels = AlignedMatrix::zeros(neighborhood.graph.node_count(), width + 1);
        for &node in known {
            targets.encode_labels(node, &mut labels.row_mut(node)[..width]);
            labels.row_mut(node)[width] = 1.0;
        }
        for (index, mut block) in neighborhood.aggregate(&labels).into_iter().enumerate() {
            block.for_each_row(|node, row| {
                let own_share =
                    if index == 1 { neighborhood.compute_return_probability(node) } else { 0.0 };
                for (value, own) in row.iter_mut().zip(labels.row(node)) {
                    *value = ((*value - own_share * own) * RESOLUTION).round() / RESOLUTION;
                }
                let total = row[width] + LABEL_SMOOTHING;
                row[..width].iter_mut().for_each(|value| *value /= total);
            });
            self.push(InputKind::NeighborLabels, block)?;
        }
        Ok(())
    }

    fn push(&mut self, kind: InputKind, mut rows: AlignedMatrix) -> Result<()> {
        if self.scalings.len() == self.blocks.len() {
            self.scalings.push(fit_scaling(kind, &rows).into());
        }
        let scaling = &self.scalings[self.blocks.len()];
        if (scaling.row_count(), scaling.column_count()) != (2, rows.column_count()) {
            return Err(invalid_parameter("scalings"));
        }
        rows.for_each_row(|_, row| {
            for (value, mean, scale) in izip!(row, scaling.row(0), scaling.row(1)) {
                *value = ((*value - mean) * scale).clamp(-MAX_MAGNITUDE, MAX_MAGNITUDE);
            }
        });
        self.blocks.push((kind, rows));
        Ok(())
    }

    pub fn node_count(&self) -> usize {
        self.blocks[0].1.row_count()
    }

    pub fn has_kind(&self, kind: InputKind) -> bool {
        self.blocks.iter().any(|block| block.0 == kind)
    }

    /// Returns a row for each of `nodes`, with `extra_width` further zeros. The blocks of the `shuffled`
    /// kinds come from other nodes, which shows how much they matter.
    pub fn gather(
        &self,
        nodes: &[NodeId],
        limits: ColumnLimits,
        extra_width: usize,
        shuffled: &[InputKind],
    ) -> AlignedMatrix {
        let get_width =
            |(kind, rows): &(InputKind, AlignedMatrix)| rows.column_count().min(limits(*kind));
        let width = self.blocks.iter().map(get_width).sum::<usize>() + extra_width;
        AlignedMatrix::from_fn(nodes.len(), width, |index, mut row| {
            for block in &self.blocks {
                let node = if shuffled.contains(&block.0) {
                    sample_node(nodes, index)
                } else {
                    nodes[index as usize]
                };
                let columns = row.split_off_mut(..get_width(block)).unwrap_or_default();
                columns.copy_from_slice(&block.1.row(node)[..columns.len()]);
            }
        })
    }
}

/// A fixed random choice for each `index`.
pub fn sample_node(nodes: &[NodeId], index: u32) -> NodeId {
    nodes[(Seed::new(Some(index.into())).bits() % nodes.len() as u64) as usize]
}

/// Centers the columns, and scales the block to a mean squared row length of 1. The measures of
/// structure have different units, so each is standardized first.
fn fit_scaling(kind: InputKind, rows: &AlignedMatrix) -> Matrix {
    let (means, variances) = compute_moments(
        (0..rows.row_count() as u32).map(|node| &rows.row(node)[..rows.column_count()]),
        rows.column_count(),
    );
    let total = variances.iter().sum::<f64>();
    let to_scale = |&variance: &f64| match kind {
        _ if variance < 1e-10 => 0.0,
        InputKind::Structure => (variance * rows.column_count() as f64).powf(-0.5),
        _ => total.powf(-0.5),
    };
    let scales = variances.iter().map(to_scale);
    Matrix::new(
        rows.column_count(),
        means.iter().copied().chain(scales).map(|value| value as f32).collect(),
    )
}
