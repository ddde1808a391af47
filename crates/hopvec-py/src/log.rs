use hopvec::commands::{self, ItemGraph, ItemGraphOptions};
use hopvec_io::{LogOptions, TableOptions};
use pyo3::prelude::*;

use crate::frame::{Frame, TableInput};
use crate::graph::Graph;
use crate::options::{Keywords, parse_options};
use crate::run::{Run, run_and_report, run_job};

/// Python's `item_graph` takes the options of the reader and of the command in one call.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct LogKeywords {
    #[serde(flatten)]
    pub graph: ItemGraphOptions,
    #[serde(flatten)]
    pub columns: LogOptions,
    #[serde(flatten)]
    pub table: TableOptions,
}

/// The indices of the user, session, item, time and time-of-day columns.
type LogColumns = (usize, Option<usize>, usize, Option<usize>, Option<usize>);

#[pyfunction]
pub fn find_log_columns(frame: Frame, options: &Keywords, run: &Run) -> PyResult<LogColumns> {
    let options: LogKeywords = parse_options(options)?;
    let columns = run_job(run, move |progress| {
        hopvec_io::resolve_log_columns(frame.0, &options.columns, None, progress)
    })?;
    Ok((columns.user, columns.session, columns.item, columns.time, columns.time_of_day))
}

/// Returns the graph and, if `with_visits` is set, the node indices of each visit.
#[pyfunction]
pub fn item_graph(
    input: TableInput,
    with_visits: bool,
    options: &Keywords,
    run: &Run,
) -> PyResult<(Graph, Vec<Vec<u32>>)> {
    let options: LogKeywords = parse_options(options)?;
    run_and_report(run, move |progress| {
        options.graph.check()?;
        let (log, mut report) =
            hopvec_io::read_log(input, &options.columns, &options.table, progress)?;
        let (ItemGraph { graph, visits, .. }, graph_report) =
            commands::item_graph(log, &options.graph, progress)?;
        report.append(graph_report);
        let sequences = with_visits.then(|| visits.sequences().iter().map(<[_]>::to_vec).collect());
        Ok((((graph, report.clone()).into(), sequences.unwrap_or_default()), report))
    })
}
