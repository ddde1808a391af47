use std::path::PathBuf;

use clap::Args;
use hopvec::{AttributeOptions, Context, Error, MapWriter, PlotOptions, ReadOptions, Result};

use crate::json_result::ResultKind;
use crate::{
    help::format_example,
    inputs::{TitleInput, read_vectors},
    job::Job,
};

/// Draw a map of vectors, to explore or for a paper
#[derive(Args)]
#[command(after_help = format_example("plot vectors.npz --labels labels.tsv --graph edges.tsv -o map.html"))]
pub struct Plot {
    /// The vectors' file, or - for standard input
    vectors: PathBuf,

    /// Where to write the map: .html, .svg or .png, or .tsv, .csv or .parquet for its coordinates; may be repeated [default: the coordinates on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,

    /// Color by these labels; without them, by cluster
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,

    #[command(flatten)]
    columns: AttributeOptions,

    /// Show this graph's edges
    #[arg(long, value_name = "FILE")]
    graph: Option<PathBuf>,

    #[command(flatten)]
    titles: TitleInput,

    #[command(flatten)]
    options: PlotOptions,

    #[command(flatten, next_help_heading = "Reading the graph")]
    graph_options: ReadOptions,
}

impl Plot {
    pub fn run(self, job: &mut Job) -> Result<()> {
        self.check_options()?;
        let inputs = [&self.labels, &self.graph, &self.titles.names, &self.graph_options.nodes];
        job.protect_paths(inputs.into_iter().flatten().chain([&self.vectors]));
        let mut writers = Vec::new();
        for path in &self.output {
            writers.push(job.open_output(Some(path), MapWriter::create)?);
        }
        if writers.is_empty() {
            writers.push(job.open_result(None, ResultKind::Text, MapWriter::create)?);
        }

        let read_options = AttributeOptions::default().with_encoding_of(&self.graph_options);
        let embedding = read_vectors(job, &self.vectors, &read_options)?;
        let labels = job.read_optional(self.labels.as_deref(), |path, progress| {
            hopvec::read_labels(path, &self.columns.with_encoding_of(&self.graph_options), progress)
        })?;
        let graph = job.read_optional(self.graph.as_deref(), |path, progress| {
            hopvec::read_graph(path, &self.graph_options, progress)
        })?;
        let titles = self.titles.read(job, embedding.names(), &read_options)?;

        let context =
            Context { labels: labels.as_ref(), graph: graph.as_ref(), titles: titles.as_ref() };
        let map = job.compute_and_report(|progress| {
            MapWriter::plot_for_writers(&writers, &embedding, context, &self.options, progress)
        })?;
        job.record_statistic("shown", map.nodes().len());
        job.write(|progress| MapWriter::write_all(writers, &map, progress))
    }

    fn check_options(&self) -> Result<()> {
        self.options.check()?;
        self.labels.iter().try_for_each(|_| self.options.check_for_labels())?;
        let table_options_only =
            ReadOptions { table: self.graph_options.table.clone(), ..Default::default() };
        if self.graph.is_none() && self.graph_options != table_options_only {
            return Err(Error::Usage("the options for reading a graph need `graph`".into()));
        }
        Ok(())
    }
}
