use std::path::PathBuf;

use clap::Args;
use hopvec::commands::{self, OptionalInputs};
use hopvec::{GcnOptions, Method, Result};

use crate::json_result::ResultKind;
use crate::model_output::{ResultWriter, create_model_directory, save_model_outputs};
use crate::predictions::PredictionFormat;
use crate::{help::format_example, inputs::AttributedGraphInput, job::Job};

/// Label every node with a graph convolutional network
#[derive(Args)]
#[command(after_help = format_example("gcn edges.tsv --labels labels.tsv --features features.tsv -o predictions.tsv"))]
pub struct Gcn {
    /// The known labels: one or several for each node
    #[arg(long, value_name = "FILE")]
    labels: PathBuf,

    /// A table of node and part (train, val or test), in place of a random split
    #[arg(long, value_name = "FILE")]
    split: Option<PathBuf>,

    /// Where to write the predictions [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Also save the model in this directory, for `hopvec update`
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,

    #[command(flatten)]
    format: PredictionFormat,

    #[command(flatten)]
    options: GcnOptions,

    #[command(flatten)]
    input: AttributedGraphInput,
}

impl Gcn {
    pub fn run(self, job: &mut Job) -> Result<()> {
        let method = Method::Gcn(self.options);
        let inputs = OptionalInputs {
            has_labels: true,
            has_split: self.split.is_some(),
            ..self.input.optional_inputs()
        };
        commands::check_method(&method, inputs)?;
        job.protect_paths(self.input.paths());
        job.protect_paths(self.split.iter().chain([&self.labels]));
        let directory = create_model_directory(job, self.model.as_deref())?;
        let writer = job.open_result(self.output.as_deref(), ResultKind::Table, |path| {
            ResultWriter::create(&method, path, &self.format)
        })?;
        let (graph, labels) = self.input.read_with_labels(job, Some(&self.labels))?;
        let split = job.read_optional(self.split.as_deref(), |path, progress| {
            hopvec::read_labels(path, &self.input.graph.attribute_options(), progress)
        })?;
        let (model, summary) = job.compute(|progress| {
            commands::fit_model(&method, graph, labels.as_ref(), split.as_ref(), progress)
        })?;
        save_model_outputs(job, &model, &summary, directory.as_ref(), Some(writer))
    }
}
