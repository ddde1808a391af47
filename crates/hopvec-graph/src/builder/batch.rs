//! Parallel edge ingestion: workers fill batches, and the builder appends them in order.

use hopvec_core::{NameBatch, Progress, Result, process_in_batches};
use itertools::Itertools;

use crate::{Direction, EdgeOptions, GraphBuilder, NodeTypes};

/// Edges that one worker collects, for [`GraphBuilder::extend`].
#[derive(Debug)]
pub struct EdgeBatch {
    options: EdgeOptions,
    /// The type prefixes of sources and targets. They are empty unless the graph is bipartite.
    source_prefix: String,
    target_prefix: String,
    /// Two names for each row.
    names: NameBatch,
    rows: Vec<BatchRow>,
}

#[derive(Debug, Clone, Copy)]
enum BatchRow {
    Node,
    Edge(Option<Direction>),
    WeightedEdge(Option<Direction>, f64),
}

impl EdgeBatch {
    /// If `direction` is `None`, the edge inherits that of the preceding edges.
    #[inline]
    pub fn edge(
        &mut self,
        source: &str,
        target: &str,
        weight: Option<f64>,
        direction: Option<Direction>,
    ) -> Result<()> {
        weight.map_or(Ok(()), |weight| self.options.check_weight(weight))?;
        self.names.push(&self.source_prefix, source);
        self.names.push(&self.target_prefix, target);
        self.rows.push(match weight {
            Some(weight) => BatchRow::WeightedEdge(direction, weight),
            None => BatchRow::Edge(direction),
        });
        Ok(())
    }

    pub fn node(&mut self, name: &str) {
        (0..2).for_each(|_| self.names.push("", name));
        self.rows.push(BatchRow::Node);
    }
}

impl GraphBuilder {
    /// Returns a thread-safe factory of empty batches for this builder.
    pub fn batch_factory(&self) -> impl Fn() -> EdgeBatch + Sync + use<> {
        let options = self.options.clone();
        let [source_prefix, target_prefix] =
            [NodeTypes::SOURCE, NodeTypes::TARGET].map(|type_id| {
                self.node_types.as_ref().map_or_default(|types| types.format_name(type_id, ""))
            });
        move || EdgeBatch {
            options: options.clone(),
            source_prefix: source_prefix.clone(),
            target_prefix: target_prefix.clone(),
            names: NameBatch::default(),
            rows: Vec::new(),
        }
    }

    /// Appends `batches` in order. Equivalent to calling [`edge`](Self::edge), with parallel name
    /// lookups.
    pub fn extend(&mut self, batches: &[EdgeBatch]) -> Result<()> {
        let ids = self.names.intern_all(&batches.iter().map(|batch| &batch.names).collect_vec())?;
        for (batch, ids) in batches.iter().zip(ids) {
            for (&row, &[source, target]) in batch.rows.iter().zip(ids.as_chunks().0) {
                let (source, target) = match (&mut self.sides, row) {
                    (Some(sides), BatchRow::Node) => {
                        (sides.intern(source, NodeTypes::SOURCE), target)
                    }
                    (Some(sides), _) => (
                        sides.intern(source, NodeTypes::SOURCE),
                        sides.intern(target, NodeTypes::TARGET),
                    ),
                    (None, _) => (source, target),
                };
                let (direction, weight) = match row {
                    BatchRow::Node => continue,
                    BatchRow::Edge(direction) => (direction, None),
                    BatchRow::WeightedEdge(direction, weight) => (direction, Some(weight)),
                };
                direction.inspect(|&direction| self.declare_direction(direction));
                self.add_edge_by_id(source, target, weight)?;
            }
        }
        Ok(())
    }

    /// Adds the edges of an in-memory table. `add_row` is called in parallel for each index below
    /// `row_count`.
    pub fn add_rows(
        &mut self,
        row_count: usize,
        progress: &Progress,
        add_row: impl Fn(usize, &mut EdgeBatch) -> Result<()> + Sync,
    ) -> Result<()> {
        let add_row = |row, batch: &mut _| {
            add_row(row, batch).map_err(|error| error.with_context(format_args!("edge {row}")))
        };
        progress.begin("reading", row_count as u64, "edges");
        process_in_batches(row_count, progress, self.batch_factory(), add_row, |batches| {
            self.extend(batches)
        })
    }
}
