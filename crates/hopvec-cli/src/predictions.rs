//! The table of predicted labels.

use std::path::Path;

use clap::Args;
use hopvec::{
    Column, Error, Names, NodeId, NodeLabels, PART_NAMES, Predictions, Result, TableWriter,
};

use crate::job::Job;

#[derive(Args, Clone, Default, PartialEq)]
pub struct PredictionFormat {
    /// Write every node's probability for each label, in a column of its own
    #[arg(long)]
    probabilities: bool,

    /// Rank every node by its probability for this label
    #[arg(
        long,
        value_name = "LABEL",
        allow_negative_numbers = true,
        conflicts_with = "probabilities"
    )]
    positive_label: Option<String>,
}

pub struct PredictionWriter {
    table: TableWriter,
    format: PredictionFormat,
}

impl PredictionWriter {
    pub fn create(path: Option<&Path>, format: &PredictionFormat) -> Result<Self> {
        Ok(Self { table: TableWriter::create(path)?, format: format.clone() })
    }

    /// Fails if the positive label is not among `classes`, or one of them cannot name a column.
    pub fn check_labels(&self, classes: &Names) -> Result<()> {
        if self.format.probabilities && classes.get("node").is_some() {
            return Err(Error::option(
                "probabilities",
                r#"would repeat the column "node"; rename that label"#,
            ));
        }
        self.find_positive_class(classes).map(drop)
    }

    fn find_positive_class(&self, classes: &Names) -> Result<Option<u32>> {
        self.format
            .positive_label
            .as_deref()
            .map(|name| NodeLabels::find_class(classes, name))
            .transpose()
    }

    /// Writes rows of node, label, probability and, if the labeled nodes are included, their split.
    pub fn write(
        mut self,
        job: &mut Job,
        node_names: &Names,
        classes: &Names,
        predictions: &Predictions,
    ) -> Result<()> {
        self.check_labels(classes)?;
        let ranked =
            self.find_positive_class(classes)?.map(|class| predictions.rank_by_label(class));
        let predictions = ranked.as_ref().unwrap_or(predictions);
        let distribution = predictions.distribution.as_ref().filter(|_| self.format.probabilities);
        let class_columns = Vec::from_iter(distribution.into_iter().flat_map(|rows| {
            classes.iter().enumerate().map(move |(class, name)| {
                (name, Vec::from_iter(rows.rows().map(|row| f64::from(row[class]))))
            })
        }));
        let nodes = if distribution.is_some() {
            &Vec::from_iter(0..node_names.len() as NodeId)
        } else {
            &predictions.nodes
        };
        let mut columns = vec![("node", Column::Names(node_names, nodes))];
        match distribution {
            Some(_) => columns
                .extend(class_columns.iter().map(|(name, values)| (*name, Column::Floats(values)))),
            None => columns.extend([
                ("label", Column::Names(classes, &predictions.labels)),
                ("probability", Column::Floats(&predictions.probabilities)),
            ]),
        }
        let part_names = Names::from_unique(PART_NAMES.map(|names| names[0]))?;
        let parts = predictions.split.as_ref().filter(|_| distribution.is_none()).map(|split| {
            let parts = split.list_parts(node_names.len());
            Vec::from_iter(nodes.iter().map(|&node| parts[node as usize]))
        });
        columns.extend(parts.as_ref().map(|parts| ("split", Column::Names(&part_names, parts))));
        job.write(|progress| {
            self.table.write(&columns, progress).and_then(|()| self.table.finish())
        })
    }
}
