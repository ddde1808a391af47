//! Arguments for input files that several commands share.

use std::path::{Path, PathBuf};

use clap::Args;
use hopvec::commands::OptionalInputs;
use hopvec::{
    AttributeOptions, Attributes, Embedding, Error, FileLocation, Graph, InteractionOptions,
    Interactions, Names, Progress, ReadOptions, Report, Result, TableOptions, Titles,
};

use crate::job::Job;

#[derive(Args)]
pub struct GraphInput {
    /// The graph's file, or - for standard input
    pub graph: PathBuf,

    #[command(flatten, next_help_heading = "Reading the graph")]
    pub options: ReadOptions,
}

impl GraphInput {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        [self.graph.as_path()].into_iter().chain(self.options.nodes.as_deref())
    }

    /// The options for a node table that accompanies the graph: the graph's encoding, and no columns.
    pub fn attribute_options(&self) -> AttributeOptions {
        AttributeOptions::default().with_encoding_of(&self.options)
    }

    pub fn read(&self, job: &mut Job) -> Result<Graph> {
        let graph =
            job.read(|progress| hopvec::read_graph(&self.graph, &self.options, progress))?;
        job.record_graph_statistics(&graph);
        Ok(graph)
    }
}

/// A graph whose nodes may have features.
#[derive(Args)]
pub struct AttributedGraphInput {
    #[command(flatten)]
    attributes: AttributeInput,

    #[command(flatten)]
    pub graph: GraphInput,
}

impl AttributedGraphInput {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.graph.paths().chain(self.attributes.features.as_deref())
    }

    pub fn optional_inputs(&self) -> OptionalInputs {
        OptionalInputs { has_features: self.attributes.features.is_some(), ..Default::default() }
    }

    pub fn read(&self, job: &mut Job) -> Result<Graph> {
        Ok(self.read_with_labels(job, None)?.0)
    }

    /// The graph gets the nodes of the labels too.
    pub fn read_with_labels(
        &self,
        job: &mut Job,
        labels_path: Option<&Path>,
    ) -> Result<(Graph, Option<Attributes>)> {
        let AttributeInput { features, columns } = &self.attributes;
        if features.is_none() && labels_path.is_none() && *columns != AttributeOptions::default() {
            return Err(Error::Usage(
                "`node_column` and `label_column` need a table of labels or features".into(),
            ));
        }
        let mut graph = self.graph.read(job)?;
        let labels =
            self.attributes.read_into(job, &mut graph, labels_path, &self.graph.options)?;
        Ok((graph, labels))
    }
}

#[derive(Args)]
pub struct AttributeInput {
    /// The nodes' features, for the methods that use them
    #[arg(long, value_name = "FILE")]
    pub features: Option<PathBuf>,

    #[command(flatten)]
    pub columns: AttributeOptions,
}

impl AttributeInput {
    /// Gives `graph` the features, and the nodes of the features and the labels. Returns the labels.
    pub fn read_into(
        &self,
        job: &mut Job,
        graph: &mut Graph,
        labels_path: Option<&Path>,
        read_options: &ReadOptions,
    ) -> Result<Option<Attributes>> {
        let options = self.columns.with_encoding_of(read_options);
        if let Some(path) = &self.features {
            let read = |progress: &_| read_features(path, labels_path, &options, progress);
            Self::read_attributes(job, graph, path, read, Graph::set_features)?;
        }
        let read_labels = |path| {
            let read = |progress: &_| hopvec::read_labels(path, &options, progress);
            Self::read_attributes(job, graph, path, read, |graph, labels| {
                graph.adopt(labels, "labels")
            })
        };
        labels_path.map(read_labels).transpose()
    }

    /// An error of `join` gets the location `path`.
    fn read_attributes(
        job: &mut Job,
        graph: &mut Graph,
        path: &Path,
        read: impl FnOnce(&Progress) -> Result<(Attributes, Report)>,
        join: impl FnOnce(&mut Graph, &Attributes) -> Result<Report>,
    ) -> Result<Attributes> {
        let attributes = job.read(|progress| {
            let (attributes, mut report) = read(progress)?;
            let location = FileLocation { file: path.display().to_string(), line: None };
            report.append(join(graph, &attributes).map_err(|error| error.with_location(location))?);
            Ok((attributes, report))
        })?;
        job.record_graph_statistics(graph);
        Ok(attributes)
    }
}

/// With labels from another file, `label_column` refers to that file.
pub fn read_features(
    path: &Path,
    labels_path: Option<&Path>,
    options: &AttributeOptions,
    progress: &Progress,
) -> Result<(Attributes, Report)> {
    let label_column =
        options.label_column.clone().filter(|_| labels_path.is_none_or(|labels| labels == path));
    hopvec::read_features(path, &AttributeOptions { label_column, ..options.clone() }, progress)
}

#[derive(Args)]
pub struct VectorInput {
    /// The vectors' file, or - for standard input
    pub vectors: PathBuf,

    /// The encoding of text that is not UTF-8, such as windows-1252 or gbk
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

impl VectorInput {
    /// The options for the vectors and for any other table of the command.
    pub fn attribute_options(&self) -> AttributeOptions {
        AttributeOptions { encoding: self.encoding.clone(), ..Default::default() }
    }

    pub fn read(&self, job: &mut Job) -> Result<Embedding> {
        read_vectors(job, &self.vectors, &self.attribute_options())
    }
}

/// How to read the logs of a recommender.
#[derive(Args)]
#[command(next_help_heading = "Reading the log")]
pub struct InteractionInput {
    #[command(flatten)]
    pub columns: InteractionOptions,

    #[command(flatten)]
    pub table: TableOptions,
}

impl InteractionInput {
    pub fn read(&self, job: &mut Job, path: &Path) -> Result<Interactions> {
        job.read(|progress| hopvec::read_interactions(path, &self.columns, &self.table, progress))
    }

    /// Reads a log that accompanies `training_log`. If `is_training_log_given`, the options describe that log.
    pub fn read_additional(
        &self,
        job: &mut Job,
        path: &Path,
        training_log: &Interactions,
        is_training_log_given: bool,
    ) -> Result<Interactions> {
        let table = TableOptions { encoding: self.table.encoding.clone(), ..Default::default() };
        let options = if is_training_log_given {
            (&Default::default(), &table)
        } else {
            (&self.columns, &self.table)
        };
        job.read(|progress| {
            hopvec::io::read_additional_interactions(path, training_log, options, progress)
        })
    }
}

/// Reads vectors, and records their shape.
pub fn read_vectors(job: &mut Job, path: &Path, options: &AttributeOptions) -> Result<Embedding> {
    let embedding = job.read(|progress| hopvec::read_vectors(path, options, progress))?;
    job.record_statistic("nodes", embedding.names().len());
    job.record_statistic("dimensions", embedding.dimensions());
    Ok(embedding)
}

#[derive(Args, Clone, Default)]
pub struct TitleInput {
    /// A table of node and title, to show beside the ids
    #[arg(long, value_name = "FILE")]
    pub names: Option<PathBuf>,

    /// The column of the titles in that table: a name, or a number from 1
    #[arg(long, value_name = "COLUMN", requires = "names")]
    title_column: Option<String>,
}

impl TitleInput {
    pub fn read(
        &self,
        job: &mut Job,
        nodes: &Names,
        options: &AttributeOptions,
    ) -> Result<Option<Titles>> {
        job.read_optional(self.names.as_deref(), |path, progress| {
            hopvec::io::read_titles(path, nodes, self.title_column.as_deref(), options, progress)
        })
    }
}
