use std::path::PathBuf;
use std::sync::Arc;

use clap::{ArgGroup, Args};
use hopvec::json::flatten_scores;
use hopvec::{
    AttributeOptions, Attributes, ClassifierOptions, Graph, Method, Model, ReadOptions, Result,
    commands,
};

use crate::inputs::{AttributeInput, GraphInput, read_vectors};
use crate::model_output::{ResultWriter, create_model_directory, save_model_outputs};
use crate::predictions::{PredictionFormat, PredictionWriter};
use crate::{help::format_example, job::Job, json_result::ResultKind};

/// Label nodes from the graph, their features and the known labels, or from vectors alone
#[derive(Args)]
#[command(after_help = format_example("classify --graph edges.tsv --labels some-labels.tsv"))]
#[command(group = ArgGroup::new("ensemble").multiple(true).args(["graph", "features"]))]
pub struct Classify {
    /// The vectors' file, or - for standard input
    #[arg(required_unless_present = "ensemble")]
    vectors: Option<PathBuf>,

    /// The known labels: one or several for each node
    #[arg(long, value_name = "FILE")]
    labels: PathBuf,

    /// The graph's file
    #[arg(long, value_name = "FILE")]
    graph: Option<PathBuf>,

    /// A table of node and part (train, val or test); the test nodes are scored
    #[arg(long, value_name = "FILE")]
    split: Option<PathBuf>,

    /// Where to write the table [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Also save the model in this directory, for `hopvec update`
    #[arg(long, value_name = "DIR", requires = "ensemble")]
    model: Option<PathBuf>,

    #[command(flatten)]
    format: PredictionFormat,

    #[command(flatten)]
    options: ClassifierOptions,

    #[command(flatten)]
    attributes: AttributeInput,

    #[command(flatten, next_help_heading = "Reading the graph")]
    read_options: ReadOptions,
}

impl Classify {
    pub fn run(self, job: &mut Job) -> Result<()> {
        let inputs = [
            &self.vectors,
            &self.graph,
            &self.split,
            &self.attributes.features,
            &self.read_options.nodes,
        ];
        job.protect_paths(inputs.into_iter().flatten().chain([&self.labels]));
        let directory = create_model_directory(job, self.model.as_deref())?;
        let writer = job.open_result(self.output.as_deref(), ResultKind::Table, |path| {
            PredictionWriter::create(path, &self.format)
        })?;
        let options = AttributeOptions::default().with_encoding_of(&self.read_options);
        let embedding =
            self.vectors.as_deref().map(|path| read_vectors(job, path, &options)).transpose()?;
        let split = job.read_optional(self.split.as_deref(), |path, progress| {
            hopvec::read_labels(path, &options, progress)
        })?;

        let mut graph = match (&self.graph, &embedding) {
            (Some(path), _) => {
                GraphInput { graph: path.clone(), options: self.read_options.clone() }.read(job)?
            }
            (None, Some(embedding)) if self.attributes.features.is_none() => {
                let labels = self.read_labels(job)?;
                writer.check_labels(labels.columns())?;
                let (predictions, scores) = job.compute_and_report(|progress| {
                    commands::classify_with_split(embedding, &labels, split.as_ref(), progress)
                })?;
                job.record_statistics(flatten_scores(&scores));
                job.record_statistic("predictions", predictions.nodes.len());
                return writer.write(job, embedding.names(), labels.columns(), &predictions);
            }
            (None, Some(embedding)) => Graph::from_nodes(embedding.names().clone(), None)?,
            (None, None) => Graph::from_nodes(Arc::clone(self.read_labels(job)?.nodes()), None)?,
        };
        let labels =
            self.attributes.read_into(job, &mut graph, Some(&self.labels), &self.read_options)?;
        labels.iter().try_for_each(|labels| writer.check_labels(labels.columns()))?;
        let method = Method::Classifier(self.options);
        let (model, summary) = job.compute(|progress| {
            Model::fit_with_vectors(
                &method,
                graph,
                labels.as_ref(),
                split.as_ref(),
                embedding.as_ref(),
                progress,
            )
        })?;
        save_model_outputs(
            job,
            &model,
            &summary,
            directory.as_ref(),
            Some(ResultWriter::Predictions(writer.into())),
        )
    }

    fn read_labels(&self, job: &mut Job) -> Result<Attributes> {
        let options = self.attributes.columns.with_encoding_of(&self.read_options);
        job.read(|progress| hopvec::read_labels(&self.labels, &options, progress))
    }
}
