use std::path::Path;

use hopvec_core::{Error, NameTable, Names, Progress, Report, Result, format_count};
use hopvec_graph::Query;

use crate::roles::Resolver;
use crate::table::vocabulary::WEIGHT;
use crate::{
    AttributeOptions,
    source::{Source, build_report},
};

/// Reads rows of query, node and optional weight, and returns the query names and the queries. In a
/// single-column file, each node is a separate query.
pub fn read_queries(
    path: &Path,
    nodes: &Names,
    options: &AttributeOptions,
    progress: &Progress,
) -> Result<((Names, Vec<Query>), Report)> {
    let source = Source::open(path, progress)?;
    let location = source.location();
    let mut table = options.open_table(source, "queries")?;
    if table.is_empty() {
        return Err(table.error("there are no rows in the file"));
    }
    let mut resolver = Resolver::new(&mut table);
    let [named_query, named_node, named_weight] =
        ["query", "node", WEIGHT].map(|keywords| resolver.take_named(keywords));
    let mut remaining = resolver.list_data_columns().into_iter();
    let query = named_query.or_else(|| remaining.next());
    let node = named_node.or_else(|| remaining.next());
    let weight = named_weight.or_else(|| {
        remaining.next().filter(|&column| !table.has_header() || table.column(column).is_numeric())
    });
    let (query, node) = (query.or(node).unwrap_or(0), node.or(query).unwrap_or(0));

    let weight_description = weight.map_or("equal weights".into(), |column| {
        format!("weights in {}", table.describe_column(column))
    });
    let mut names = NameTable::default();
    let mut start_nodes = Vec::<Vec<_>>::new();
    let scan_report = table.for_each_row(|row| {
        let query = names.intern(&row.name(query)?)? as usize;
        let node = nodes.id(&row.name(node)?).map_err(|error| Error::data(error.to_string()))?;
        let weight = weight.map_or(Ok(1.0), |column| row.number(column))?;
        Query::check_weight(weight)?;
        start_nodes.resize_with(names.len(), Vec::new);
        start_nodes[query].push((node, weight));
        Ok(())
    })?;
    let names = names.finish();
    let build_query = |(name, start_nodes)| {
        Query::new(start_nodes).map_err(|error| {
            error.with_context(format_args!("{name:?}")).with_location(location.clone())
        })
    };
    let queries: Vec<_> = names.iter().zip(start_nodes).map(build_query).collect::<Result<_>>()?;
    let summary =
        format!("{}, with {weight_description}", format_count(queries.len(), "start set"));
    Ok(((names, queries), build_report(&location, summary, scan_report)))
}
