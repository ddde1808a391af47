use std::path::PathBuf;

use clap::Args;
use hopvec::json::tabulate_comparison;
use hopvec::{CompareOptions, Comparison, Result, commands, plot::ReportWriter};

use crate::{help::format_example, inputs::AttributedGraphInput, job::Job};

/// Run the methods on the same splits of your graph, and print their scores and times
#[derive(Args)]
#[command(after_help = format_example("compare edges.tsv --labels labels.tsv --methods auto,deepwalk -o report.html"))]
pub struct Compare {
    /// Score the classification of these labels; without them, link prediction
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,

    /// A table of node and part (train, val or test), in place of random splits of the labels
    #[arg(long, value_name = "FILE", requires = "labels")]
    split: Option<PathBuf>,

    /// Also write a report with charts and a map, as one .html file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    options: CompareOptions,

    #[command(flatten)]
    input: AttributedGraphInput,
}

impl Compare {
    pub fn run(self, job: &mut Job) -> Result<()> {
        self.options.check()?;
        self.labels.iter().try_for_each(|_| self.options.check_for_labels())?;
        job.protect_paths(
            self.input.paths().chain(self.labels.as_deref()).chain(self.split.as_deref()),
        );
        let writer = job.open_optional_output(self.output.as_deref(), ReportWriter::create)?;
        let (graph, labels) = self.input.read_with_labels(job, self.labels.as_deref())?;
        let labels = labels.as_ref();
        let split = job.read_optional(self.split.as_deref(), |path, progress| {
            hopvec::read_labels(path, &self.input.graph.attribute_options(), progress)
        })?;
        let (comparison, details) = job.compute_and_report(|progress| {
            commands::run_comparison(
                &graph,
                labels,
                split.as_ref(),
                &self.options,
                writer.is_some(),
                progress,
            )
        })?;
        let Some(writer) = writer else { return print_comparison(job, &comparison) };
        let command_line = job.invocation.command_line.clone();
        job.write(|progress| {
            let results = (&comparison, &details);
            writer.write(&hopvec::report_page(&graph, labels, results, &command_line, progress)?)
        })?;
        let is_report_on_stdout = self.output.is_some_and(|path| path.as_os_str() == "-");
        if is_report_on_stdout { Ok(()) } else { print_comparison(job, &comparison) }
    }
}

fn print_comparison(job: &mut Job, comparison: &Comparison) -> Result<()> {
    let rows = tabulate_comparison(comparison);
    let keys = rows[0].as_object().into_iter().flat_map(|row| row.keys().map(String::as_str));
    job.record_statistic("results", rows.clone());
    job.print_rows(&Vec::from_iter(keys), &rows)
}
