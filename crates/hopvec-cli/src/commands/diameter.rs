use clap::Args;
use hopvec::{DiameterOptions, Report, Result, commands};

use crate::{help::format_example, inputs::GraphInput, job::Job};

/// Find the exact diameter, and two nodes at that distance
#[derive(Args)]
#[command(after_help = format_example("diameter edges.tsv"))]
pub struct Diameter {
    #[command(flatten)]
    options: DiameterOptions,

    #[command(flatten)]
    input: GraphInput,
}

impl Diameter {
    pub fn run(mut self, job: &mut Job) -> Result<()> {
        let edges = &mut self.input.options.edges;
        edges.min_repeats |= self.options.weighted && !edges.count_repeats;
        let graph = self.input.read(job)?;
        let diameter =
            job.compute(|progress| commands::diameter(&graph, &self.options, progress))?;
        if !diameter.all_reachable {
            let mut report = Report::default();
            report.add_line("some pairs have no path, so this is the longest finite distance");
            job.print_report(&report);
        }
        if self.options.weighted {
            job.record_statistic("diameter", diameter.length);
        } else {
            job.record_statistic("diameter", diameter.length as u64);
        }
        job.record_statistic("source", &graph.names()[diameter.source]);
        job.record_statistic("target", &graph.names()[diameter.target]);
        job.record_statistic("all_reachable", diameter.all_reachable);
        job.print_statistics()
    }
}
