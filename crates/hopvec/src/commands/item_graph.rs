use hopvec_core::{Error, Progress, Report, Result, options::inherit};
use hopvec_graph::{Graph, GraphOrigin, ItemGraphOptions, Log, Visits};
use hopvec_io::{Input, LogOptions, TableOptions, inherit_log_options, read_log};

use crate::model::Model;

/// The result of [`item_graph()`].
#[non_exhaustive]
pub struct ItemGraph {
    pub graph: Graph,
    /// Its [sequences](Visits::sequences) hold node IDs of `graph`.
    pub visits: Visits,
}

/// Splits each user's events into visits, and joins the consecutive items of each visit.
pub fn item_graph(
    log: Log,
    options: &ItemGraphOptions,
    progress: &Progress,
) -> Result<(ItemGraph, Report)> {
    let visits = Visits::new(log, options, progress)?;
    let (graph, report) = visits.graph(progress)?;
    Ok((ItemGraph { graph, visits }, report))
}

/// Reads a log as the [`add`](crate::Edit::add) of an update of `model`. Returns `None` if it has no new
/// events. An option that is at its default, and not among the `given` names, is that of the last log.
pub fn read_log_edit(
    input: impl Into<Input>,
    model: &Model,
    (columns, table, options): (&LogOptions, &TableOptions, &ItemGraphOptions),
    given: &[String],
    progress: &Progress,
) -> Result<(Option<Graph>, Report)> {
    options.check()?;
    if options.both_directions && model.graph().is_directed() {
        let problem = "cannot be used with this model, whose graph is directed";
        return Err(Error::option("both_directions", problem));
    }
    let GraphOrigin { log_options, logs, .. } = model.graph().origin();
    let mut stored = log_options.clone();
    stored.retain(|name, _| !given.contains(name));
    let input = input.into().buffer_pipe(progress)?;
    let (columns, mut inherited) =
        inherit_log_options(&input, (columns, table), &stored, progress)?;
    let options = inherit(options, &stored, |_| true, &mut inherited);
    let (mut log, mut report) = read_log(input, &columns, table, progress)?;
    report.append(inherited);
    report.add_count(
        log.remove_known_events(logs)?,
        "event",
        "skipped {} that the model already counts",
    );
    if log.event_count() == 0 {
        return Ok((None, report));
    }
    let (result, graph_report) = item_graph(log, &options, progress)?;
    report.append(graph_report);
    Ok((Some(result.graph), report))
}
