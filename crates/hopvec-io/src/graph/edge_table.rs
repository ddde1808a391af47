//! Reads tables with one edge per row: plain edge lists, SNAP, KONECT, Gephi, STRING and networkx.

use hopvec_core::{Error, Report, Result};
use hopvec_graph::{Direction, EdgeBatch, GraphBuilder};

use super::weights::{invalid_weight_error, parse_weight};
use super::{dense_matrix, options::ReadOptions, unsupported_formats};
use crate::roles::{EdgeColumns, EndpointTypes, WeightSource};
use crate::table::{Row, Table};

pub fn read(mut table: Table, options: &ReadOptions, builder: &mut GraphBuilder) -> Result<Report> {
    if table.is_empty() {
        return Err(table.error("there are no edges in the file"));
    } else if dense_matrix::is_detected(&mut table, options)? {
        return dense_matrix::read(table, builder);
    } else if options.format.is_none() && options.source.is_none() && options.target.is_none() {
        unsupported_formats::reject(&table)
            .map_err(|error| error.with_location(table.location()))?;
    }
    skip_count_line(&mut table, options)?;
    let mut options = options.clone();
    let mut report = Report::default();
    apply_first_comment(&table, &mut options, builder, &mut report);
    let columns = EdgeColumns::resolve(&mut table, &options)?;
    report.add_line(format!("{}: {}", table.layout.description, columns.describe(&table)));
    let float_column = find_float_id_column(&table, &columns);
    float_column.inspect(|&column| {
        report.add_line(format!("removed \".0\" from the IDs in {}", table.describe_column(column)))
    });
    let may_have_two_types = match columns.endpoint_types {
        _ if options.unipartite => false,
        EndpointTypes::Prefixed => {
            builder.declare_type_prefixes(columns.type_names.clone());
            false
        }
        _ if options.bipartite => {
            builder.set_node_types(columns.type_names.clone());
            false
        }
        types => types != EndpointTypes::Same,
    };
    if may_have_two_types {
        builder.track_sides();
    }

    let key = format!("'{}':", options.weight.as_deref().unwrap_or("weight"));
    let add_row = |batch: &mut EdgeBatch, row: &Row| {
        let source = row.name(columns.source)?;
        let mut direction = None;
        if let Some(edge_type) = columns.edge_type.map(|column| row.cell(column)) {
            if edge_type.eq_ignore_ascii_case("node") {
                batch.node(&source);
                return Ok(());
            }
            direction =
                Some(Direction::from_is_directed(edge_type.eq_ignore_ascii_case("directed")));
        }
        let target = row.name(columns.target)?;
        let (source, target) = match float_column {
            None => (&*source, &*target),
            Some(_) => (source.trim_suffix(".0"), target.trim_suffix(".0")),
        };
        batch.edge(source, target, read_weight(row, columns.weight, &key)?, direction)
    };
    report.append(table.process_in_batches(builder.batch_factory(), add_row, |batches, _| {
        builder.extend(batches)
    })?);
    if may_have_two_types {
        separate_node_types(columns, builder, &mut report)?;
    }
    Ok(report)
}

/// Prefixes the names with their types if a name is in both columns.
fn separate_node_types(
    columns: EdgeColumns,
    builder: &mut GraphBuilder,
    report: &mut Report,
) -> Result<()> {
    let [source_type, target_type] = &columns.type_names;
    let both = format!("both {source_type:?} and {target_type:?}");
    match (builder.find_name_on_both_sides(), columns.endpoint_types) {
        (Some(name), EndpointTypes::Different) => {
            report.add_line(format!(
                "{name:?} is in {both}, and is two nodes; if it is one, use `unipartite=true`"
            ));
            builder.separate_sides(columns.type_names)
        }
        (Some(name), _) => Err(Error::data(format!(
            "it is not clear whether {name:?}, which is in {both}, is one node or two; specify `unipartite=true` or `bipartite=true`"
        ))),
        (None, _) => {
            report.add_line(format!(
                "no name is in {both}, so the names have no type prefix; `bipartite=true` adds one"
            ));
            Ok(())
        }
    }
}

/// Skips a first row with the counts of nodes and edges, as contest and solver files have.
fn skip_count_line(table: &mut Table, options: &ReadOptions) -> Result<()> {
    let parse_integer = |cell: &String| cell.parse::<usize>().ok();
    let counts: Option<Vec<_>> = table.sample[0].iter().map(parse_integer).collect();
    let (node_count, edge_count, is_short) = match counts.as_deref() {
        _ if table.has_header() || options.table.no_header => return Ok(()),
        Some(&[edge_count]) => (usize::MAX, edge_count, table.width() > 1),
        Some(&[node_count, edge_count]) => (node_count, edge_count, table.width() > 2),
        _ => return Ok(()),
    };
    let mut ids = table.sample[1..].iter().flat_map(|row| row.iter().take(2));
    // With few rows of the same width, an edge may have these values by chance.
    let is_plausible = (is_short || edge_count >= 10 && table.width() == 2)
        && edge_count + 1 >= table.sample.len()
        && ids.all(|id| parse_integer(id).is_some_and(|id| id <= node_count));
    if is_plausible {
        table.load()?;
    }
    if is_plausible && table.profile.row_count == edge_count + 1 {
        table.skip_first_row()?;
        table.report.add_line("skipped the first row, which counts the others");
    }
    Ok(())
}

/// Returns the endpoint column that has `7.0` where the other has `7`, as pandas writes a column that
/// once had a missing value.
fn find_float_id_column(table: &Table, columns: &EdgeColumns) -> Option<usize> {
    let has_integers = |column, suffix| {
        let is_integer = |cell: &str| {
            cell.strip_suffix(suffix).is_some_and(|digits| digits.parse::<i64>().is_ok())
        };
        !table.column(column).is_blank() && table.sample_cells(column).all(is_integer)
    };
    let orders = [(columns.source, columns.target), (columns.target, columns.source)];
    orders
        .into_iter()
        .find(|&(float, integer)| has_integers(float, ".0") && has_integers(integer, ""))
        .map(|order| order.0)
}

/// Applies the graph type that a KONECT comment declares. A SNAP comment is unreliable, so it is
/// only reported.
fn apply_first_comment(
    table: &Table,
    options: &mut ReadOptions,
    builder: &mut GraphBuilder,
    report: &mut Report,
) {
    match Vec::from_iter(table.layout.first_comment.iter().map(String::as_str))[..] {
        [graph_type @ ("sym" | "asym" | "bip"), weight_type] => {
            report.add_line(format!("KONECT declares the graph {graph_type} and {weight_type}"));
            options.bipartite |= graph_type == "bip";
            options.edges.unweighted |= weight_type == "unweighted" && options.weight.is_none();
            match graph_type {
                "sym" => builder.declare_direction(Direction::Undirected),
                "asym" => builder.declare_direction(Direction::Directed),
                _ => {}
            }
        }
        ["Directed", "graph", ..] if !options.edges.directed && !options.edges.undirected => {
            report.add_line(
                "a comment declares the graph directed; to apply that, use `directed=true`",
            );
        }
        _ => {}
    }
}

#[inline]
fn read_weight(row: &Row, weight_source: WeightSource, key: &str) -> Result<Option<f64>> {
    match weight_source {
        WeightSource::None => Ok(None),
        WeightSource::Column(column) => row.number(column).map(Some).map_err(invalid_weight_error),
        WeightSource::Dictionary(column) => parse_dictionary_weight(&row.cell(column), key),
    }
}

/// Parses the number after `key` in a Python dictionary literal.
pub fn parse_dictionary_weight(dictionary: &str, key: &str) -> Result<Option<f64>> {
    let Some((_, rest)) = dictionary.split_once(key) else { return Ok(None) };
    let value = rest.split([',', '}']).next().unwrap_or_default();
    // NumPy 2 prints its numbers as `np.float64(0.5)`.
    let digits = value.rsplit('(').next().unwrap_or_default().trim_matches([' ', ')', '\'']);
    parse_weight(digits).map(Some)
}
