use std::path::PathBuf;

use clap::{Args, Subcommand};
use hopvec::{Embedding, Method, Result, SkipGramOptions, TableOptions, VectorWriter, commands};

use crate::method_subcommand::{MethodArguments, MethodSubcommand};
use crate::model_output::{
    ResultWriter, create_model_directory, record_losses, save_model_outputs,
};
use crate::{help::format_example, inputs::AttributedGraphInput, job::Job};

const OUTPUT_HELP: &str = "Where to write the vectors: .emb or .txt (word2vec text), .bin, .npz, .parquet, .csv or .tsv [default: word2vec text on standard output, unless there is a --model]";

/// Turn the nodes of a graph into vectors
#[derive(Args)]
#[command(subcommand_value_name = "METHOD", subcommand_help_heading = "Methods")]
#[command(after_help = format_example(&EmbedGraph::build_example("auto")))]
pub struct Embed {
    #[command(subcommand)]
    subcommand: EmbedSubcommand,
}

#[derive(Subcommand)]
enum EmbedSubcommand {
    #[command(flatten)]
    Graph(Box<MethodSubcommand<EmbedGraph>>),
    Sequences(Box<EmbedSequences>),
}

impl Embed {
    pub fn run(self, job: &mut Job) -> Result<()> {
        match self.subcommand {
            EmbedSubcommand::Graph(command) => command.arguments.run(&command.method, job),
            EmbedSubcommand::Sequences(command) => command.run(job),
        }
    }
}

#[derive(Args)]
struct EmbedGraph {
    #[arg(short, long, value_name = "FILE", help = OUTPUT_HELP)]
    output: Option<PathBuf>,

    /// Also save the model in this directory, for `hopvec update`
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,

    #[command(flatten)]
    input: AttributedGraphInput,
}

impl MethodArguments for EmbedGraph {
    fn build_example(method_name: &str) -> String {
        let options = match method_name {
            "auto" => "-o vectors.npz",
            "node2vec" => "--p 0.25 --q 0.25 -o vectors.npz --model graph.model",
            "line" => "--order first --samples 1000000 -o vectors.npz",
            _ => "--dimensions 16 -o vectors.npz",
        };
        format!("embed {method_name} edges.tsv {options}")
    }
}

impl EmbedGraph {
    fn run(&self, method: &Method, job: &mut Job) -> Result<()> {
        commands::check_method(method, self.input.optional_inputs())?;
        job.protect_paths(self.input.paths());
        let Some(directory) = create_model_directory(job, self.model.as_deref())? else {
            return self.run_without_model(method, job);
        };
        let writer = job.open_optional_output(self.output.as_deref(), |path| {
            ResultWriter::create(method, path, &Default::default())
        })?;
        let graph = self.input.read(job)?;
        writer.iter().try_for_each(|writer| writer.check_names(graph.names()))?;
        let (model, summary) =
            job.compute(|progress| commands::fit_model(method, graph, None, None, progress))?;
        save_model_outputs(job, &model, &summary, Some(&directory), writer)?;
        if self.output.is_some() {
            job.record_statistic("dimensions", model.embedding().dimensions());
        }
        Ok(())
    }

    /// Needs less memory, because the learned parameters are not kept.
    fn run_without_model(&self, method: &Method, job: &mut Job) -> Result<()> {
        let writer = job.open_output(self.output.as_deref(), VectorWriter::create)?;
        let graph = self.input.read(job)?;
        writer.check_names(graph.names())?;
        let result = job.compute(|progress| commands::embed(method, &graph, progress))?;
        job.print_report(&result.report);
        record_losses(job, &result.losses);
        write_vectors(job, writer, &result.embedding)
    }
}

/// Skip-gram on your own sequences, one a line
#[derive(Args)]
#[command(after_help = format_example("embed sequences walks.txt --window 5 -o vectors.npz"))]
struct EmbedSequences {
    /// The sequences' file, or - for standard input
    file: PathBuf,

    #[arg(short, long, value_name = "FILE", help = OUTPUT_HELP)]
    output: Option<PathBuf>,

    #[command(flatten)]
    options: SkipGramOptions,

    #[command(flatten, next_help_heading = "Reading the file")]
    table: TableOptions,
}

impl EmbedSequences {
    fn run(self, job: &mut Job) -> Result<()> {
        self.options.check()?;
        job.protect_paths([&self.file]);
        let writer = job.open_output(self.output.as_deref(), VectorWriter::create)?;
        let (names, sequences) =
            job.read(|progress| hopvec::read_sequences(&self.file, &self.table, progress))?;
        job.record_statistic("nodes", names.len());
        writer.check_names(&names)?;
        let embedding = job.compute(|progress| {
            commands::embed_sequences(names, &sequences, &self.options, progress)
        })?;
        write_vectors(job, writer, &embedding)
    }
}

fn write_vectors(job: &mut Job, writer: VectorWriter, embedding: &Embedding) -> Result<()> {
    job.record_statistic("dimensions", embedding.dimensions());
    job.write(|progress| writer.write(embedding, progress))
}
